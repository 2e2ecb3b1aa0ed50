//! The English words for numbers, scales and months.

use std::sync::LazyLock;

use crate::sources::value::hash;

/// A table of words in lower case that is looked up in any case, without copying.
pub struct Lexicon<T> {
    slots: Vec<Option<(&'static str, T)>>,
}

impl<T: Copy> Lexicon<T> {
    /// Several times the entries of any table, so that most misses take one step.
    const SLOTS: usize = 2048;

    pub fn new(entries: impl Iterator<Item = (&'static str, T)>) -> Self {
        let mut lexicon = Self {
            slots: vec![None; Self::SLOTS],
        };
        for (word, meaning) in entries {
            let slot = lexicon.slot(word);
            lexicon.slots[slot] = Some((word, meaning));
        }
        lexicon
    }

    pub fn get(&self, word: &str) -> Option<T> {
        self.slots[self.slot(word)].map(|(_, meaning)| meaning)
    }

    fn slot(&self, word: &str) -> usize {
        let mut slot = hash(word.bytes().map(|byte| byte | 0x20)) as usize % Self::SLOTS;
        while self.slots[slot].is_some_and(|(other, _)| !other.eq_ignore_ascii_case(word)) {
            slot = (slot + 1) % Self::SLOTS;
        }
        slot
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Word {
    Number(u8),
    Ordinal(u8),
    /// The power of ten that it multiplies by.
    Scale(i16),
    /// A factor in halves, as in "halved" and "tripled".
    Multiple(u8),
    /// A number in quarters that a word holds without stating it, as in "half" and "pair".
    Quantity(u8),
    Month(u8),
    /// An hour of the day.
    Hour(u8),
    /// It comes before the number of a step or of a cited text.
    Label,
    /// It follows a figure without saying what the figure is of.
    Filler,
}

static WORDS: LazyLock<Lexicon<Word>> = LazyLock::new(|| {
    // Spaces separate the entries of a series, and bars the words of an entry.
    let series = |words: &'static str, meaning: fn(u8) -> Word| {
        let entries = words.split(' ').zip(0..);
        entries.flat_map(move |(entry, at)| entry.split('|').map(move |word| (word, meaning(at))))
    };
    let all = [
        series(
            "zero one two three four five six seven eight nine ten eleven twelve thirteen \
             fourteen fifteen sixteen seventeen eighteen nineteen",
            Word::Number,
        ),
        series(
            "twenty thirty forty fifty sixty seventy eighty ninety",
            |at| Word::Number(20 + 10 * at),
        ),
        series(
            "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth \
             thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
            |at| Word::Ordinal(at + 1),
        ),
        series(
            "hundred thousand|k lakh|lakhs|lac|lacs million|millions|mn|mil|mln crore|crores|cr \
             billion|billions|bn|bln trillion|trillions|tn",
            |at| Word::Scale([2, 3, 5, 6, 7, 9, 12][usize::from(at)]),
        ),
        series(
            "halved|halves|halving twice|doubled|doubles|doubling \
             tripled|triples|tripling|trebled quadrupled|quadruples|quadrupling",
            |at| Word::Multiple([1, 4, 6, 8][usize::from(at)]),
        ),
        series(
            "quarter half single|once both|pair|couple|double dozen",
            |at| Word::Quantity([1, 2, 4, 8, 48][usize::from(at)]),
        ),
        series(
            "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug \
             september|sep|sept october|oct november|nov december|dec",
            |at| Word::Month(at + 1),
        ),
        series("midnight noon|midday", |at| Word::Hour(12 * at)),
        series(
            "step steps option method tip passage passages source sources document documents",
            |_| Word::Label,
        ),
        series(
            "a an and are as at but by for from has in is of on or than that the to was were \
             with plus minus versus vs across towards does its this",
            |_| Word::Filler,
        ),
    ];
    Lexicon::new(all.into_iter().flatten())
});

impl Word {
    pub fn of(word: &str) -> Option<Self> {
        WORDS.get(word)
    }
}
