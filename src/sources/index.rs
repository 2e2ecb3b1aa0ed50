//! One text's values, sorted so that any of them is found at once.

use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use super::context::tells_of_a_fall;
use super::figure::{Figure, Sign};
use super::phrases::{DigitRuns, Phrases, find_ending};
use super::read::{self, List, Reading};
use super::schedule::Schedule;
use super::units::Dimension;
use super::value::{Date, Meaning, TextValue, Time, ValueKind};

/// The most readings that one look-up goes through, so that its cost has a bound.
pub(super) const MAX_CANDIDATES: usize = 1000;
/// How many of the readings before it a reading is compared with, to drop it as a repeat.
const REPEATS: usize = 8;

/// Figures sort by their bits, which leave the top one clear. The other kinds follow.
const DATES: u64 = 0b100 << 61;
const TIMES: u64 = 0b101 << 61;
const NAMES: u64 = 0b110 << 61;

/// One text's values, read once.
#[derive(Debug)]
pub struct SourceIndex {
    pub(super) text: String,
    pub(super) readings: Vec<Reading>,
    pub(super) lists: Vec<List>,
    /// Each reading's key and its position in `readings`, sorted.
    order: Vec<(u64, usize)>,
    phrases: OnceLock<Phrases>,
    digit_runs: OnceLock<DigitRuns>,
    schedule: OnceLock<Schedule>,
    arguments: Option<Box<SourceIndex>>,
}

/// How closely a source's value matches, the closest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Exact,
    /// One side leaves out a unit or a sign, or sets out the words differently.
    Loose,
    Rounded,
}

impl SourceIndex {
    pub fn new(text: &str) -> Self {
        Self::build(text, None)
    }

    /// As `new`, for a tool's result: a value that it merely echoes from `arguments` is left out.
    pub fn of_result(text: &str, arguments: &str) -> Self {
        Self::build(text, Some(Box::new(Self::new(arguments))))
    }

    fn build(text: &str, arguments: Option<Box<Self>>) -> Self {
        let read::Found {
            mut readings,
            mut lists,
        } = read::source(text);
        if let Some(arguments) = &arguments {
            readings.retain(|reading| !arguments.is_echoed_by(&reading.meaning));
        }
        lists.sort_by_key(|list| list.length);
        lists.dedup_by(|list, kept| list.length == kept.length && list.names == kept.names);
        let mut sorted: Vec<_> = (readings.iter().map(|it| key(&it.meaning)))
            .zip(0..)
            .collect();
        sorted.sort_unstable();
        let mut order: Vec<(u64, usize)> = Vec::with_capacity(sorted.len());
        for (key, position) in sorted {
            let mut same_key = order
                .iter()
                .rev()
                .take(REPEATS)
                .take_while(|kept| kept.0 == key);
            if !same_key.any(|kept| readings[kept.1].meaning == readings[position].meaning) {
                order.push((key, position));
            }
        }
        Self {
            text: text.to_owned(),
            readings,
            lists,
            order,
            phrases: OnceLock::new(),
            digit_runs: OnceLock::new(),
            schedule: OnceLock::new(),
            arguments,
        }
    }

    /// Where the text holds this value, in any spelling.
    pub fn find(&self, value: &TextValue) -> Option<Range<usize>> {
        self.best_match(value).map(|(_, range)| range)
    }

    /// Whether the text states this very value: not rounded, and with its sign and any `%`.
    pub fn states(&self, value: &TextValue) -> bool {
        value.meanings.iter().any(|meaning| match meaning {
            Meaning::Figure(ours) => self.figures(ours.size..=ours.size).any(|(theirs, range)| {
                let relative = |figure: &Figure| figure.unit.is_some_and(|it| it.is_relative());
                ours.has_the_size_of(theirs)
                    && ours.unit_fits(theirs)
                    && relative(ours) == relative(theirs)
                    && self.signs_agree(ours, theirs, range)
            }),
            _ => self.matching(meaning).is_some(),
        })
    }

    pub(super) fn best_match(&self, value: &TextValue) -> Option<(Fit, Range<usize>)> {
        if self.other_hour(value).is_some() || self.echoed_number(value).is_some() {
            return None;
        }
        self.any_match(value)
    }

    /// The number in an id, if the tool was given that number and only put letters to it.
    pub(super) fn echoed_number(&self, value: &TextValue) -> Option<Figure> {
        let (ValueKind::Id, Some(arguments)) = (value.kind, &self.arguments) else {
            return None;
        };
        let digits = value.spelling.trim_matches(|c: char| !c.is_ascii_digit());
        let number = Figure::whole(digits.parse().ok()?).into_label();
        let mut given = arguments.figures(number.size..=number.size);
        // A short number is as likely a limit or a count.
        (number.size >= 100.0 && given.any(|(theirs, _)| !theirs.is_label)).then_some(number)
    }

    /// As `best_match`, whatever the weekday, and even for an id made of an echoed number.
    pub(super) fn any_match(&self, value: &TextValue) -> Option<(Fit, Range<usize>)> {
        let matches = value.meanings.iter().filter_map(|it| self.matching(it));
        matches.min_by_key(|(fit, _)| *fit).or_else(|| {
            let range = self.wording(value)?;
            let is_echo = self
                .arguments
                .as_ref()
                .is_some_and(|it| it.wording(value).is_some());
            (!is_echo).then_some((Fit::Loose, range))
        })
    }

    /// The time that the text gives instead, on a day that `value` is given for.
    pub(super) fn other_hour(&self, value: &TextValue) -> Option<Range<usize>> {
        if value.days == 0 {
            return None;
        }
        let schedule = self.schedule.get_or_init(|| {
            let times = self
                .readings
                .iter()
                .filter_map(|reading| match reading.meaning {
                    Meaning::Time(time) => Some((reading.range.clone(), time)),
                    _ => None,
                });
            Schedule::new(&self.text, &Vec::from_iter(times))
        });
        schedule.instead_of(&value.meanings, value.days)
    }

    fn wording(&self, value: &TextValue) -> Option<Range<usize>> {
        let phrases = || self.phrases.get_or_init(|| Phrases::new(&self.text));
        match value.kind {
            ValueKind::Quotation => phrases().find_quotation(&value.spelling),
            ValueKind::Id if value.spelling.contains(|c: char| c.is_ascii_digit()) => {
                let runs = self.digit_runs.get_or_init(|| DigitRuns::new(&self.text));
                runs.find_id(&self.text, &value.spelling)
            }
            ValueKind::Id => phrases().find(&value.spelling),
            ValueKind::Figure if value.is_ending => find_ending(&self.text, &value.spelling),
            _ => None,
        }
    }

    pub(super) fn matching(&self, meaning: &Meaning) -> Option<(Fit, Range<usize>)> {
        let own = key(meaning);
        let keys = match meaning {
            Meaning::Figure(figure) => {
                return self
                    .matching_figure(figure)
                    .or_else(|| self.matching_day(figure));
            }
            Meaning::Date(date) if date.day == 0 => own & !0xff_ffff..=own | 0xff_ffff,
            Meaning::Date(date) if date.year == 0 => own..=own | 0xffff,
            Meaning::Time(time) if time.seconds == 0 => own..=own | 0xff,
            Meaning::Quotation => return None,
            _ => own..=own,
        };
        let found = self
            .between(keys)
            .find(|reading| match (meaning, reading.meaning) {
                (Meaning::Date(ours), Meaning::Date(theirs)) => {
                    [0, theirs.year].contains(&ours.year)
                }
                _ => true,
            })?;
        Some((Fit::Exact, found.range.clone()))
    }

    fn matching_figure(&self, ours: &Figure) -> Option<(Fit, Range<usize>)> {
        let fits = |(theirs, range): &(&Figure, &Range<usize>)| {
            // An unsigned figure may be the size of a debit, but a written sign must be right.
            ours.unit_fits(theirs)
                && (ours.sign == Sign::Unstated || self.signs_agree(ours, theirs, range))
        };
        let same = self.figures(ours.size..=ours.size).filter(fits);
        let exact = same
            .filter(|(theirs, _)| ours.has_the_size_of(theirs))
            .min_by_key(|(theirs, _)| {
                let stem = |figure: &Figure| figure.noun.map(|noun| noun.stem);
                (ours.unit != theirs.unit, stem(ours) != stem(theirs))
            });
        if let Some((theirs, range)) = exact {
            let fit = if ours.unit == theirs.unit {
                Fit::Exact
            } else {
                Fit::Loose
            };
            return Some((fit, range.clone()));
        }
        let sizes = ours.rounded_from();
        let (_, range) = self
            .figures(sizes.start..=sizes.end)
            .filter(|(theirs, _)| theirs.exponent < ours.exponent && sizes.contains(&theirs.size))
            .filter(|(theirs, _)| !theirs.is_label && !theirs.is_year())
            .filter(|(theirs, _)| !theirs.is_a(Dimension::Rank))
            .filter(fits)
            .min_by_key(|(theirs, _)| ours.unit != theirs.unit)?;
        Some((Fit::Rounded, range.clone()))
    }

    /// A date that "the 9th" may stand for.
    fn matching_day(&self, ours: &Figure) -> Option<(Fit, Range<usize>)> {
        if !ours.is_a(Dimension::Rank) || !(1.0..=31.0).contains(&ours.size) {
            return None;
        }
        let date = |month| {
            Meaning::Date(Date {
                year: 0,
                month,
                day: ours.size as u8,
            })
        };
        let (_, range) = (1..=12).find_map(|month| self.matching(&date(month)))?;
        Some((Fit::Loose, range))
    }

    fn signs_agree(&self, ours: &Figure, theirs: &Figure, range: &Range<usize>) -> bool {
        match (ours.sign, theirs.sign) {
            (Sign::Minus, Sign::Unstated) => tells_of_a_fall(&self.text, range),
            (Sign::Unstated, Sign::Minus) => ours.falls,
            (ours, theirs) => (ours == Sign::Minus) == (theirs == Sign::Minus),
        }
    }

    /// Whether a result that says `meaning` may only be repeating these arguments.
    fn is_echoed_by(&self, meaning: &Meaning) -> bool {
        let Meaning::Figure(ours) = meaning else {
            return self.matching(meaning).is_some();
        };
        let [low, high] = [-2, 2].map(|scale| ours.scaled(scale).size);
        let rounded = ours.rounded_from();
        let mut near = [low..=low, rounded.start..=rounded.end, high..=high]
            .into_iter()
            .flat_map(|sizes| self.figures(sizes));
        let is_reformatted = near.any(|(theirs, _)| ours.reformats(theirs));
        is_reformatted
            || self.figures(ours.size..=ours.size).any(|(theirs, _)| {
                // A small number under another name, such as `limit` and `stock`, is a coincidence.
                let is_chance = matches!(ours.count(), Some(..=10))
                    && matches!((ours.noun, theirs.noun), (Some(a), Some(b)) if a.stem != b.stem);
                ours.has_the_size_of(theirs) && !is_chance
            })
    }

    pub(super) fn figures(
        &self,
        sizes: RangeInclusive<f64>,
    ) -> impl Iterator<Item = (&Figure, &Range<usize>)> {
        let bits = |size: f64| size.max(0.0).abs().to_bits();
        let readings = self.between(bits(*sizes.start())..=bits(*sizes.end()));
        readings.filter_map(|reading| match &reading.meaning {
            Meaning::Figure(figure) => Some((figure, &reading.range)),
            _ => None,
        })
    }

    fn between(&self, keys: RangeInclusive<u64>) -> impl Iterator<Item = &Reading> {
        let first = self.order.partition_point(|(key, _)| key < keys.start());
        self.order[first..]
            .iter()
            .take(MAX_CANDIDATES)
            .take_while(move |(key, _)| key <= keys.end())
            .map(|(_, position)| &self.readings[*position])
    }

    /// The readings that sort within `reach` places of `meaning`.
    pub(super) fn around(&self, meaning: &Meaning, reach: usize) -> impl Iterator<Item = &Reading> {
        let own = key(meaning);
        let middle = self.order.partition_point(|(key, _)| *key < own);
        let near = self.order[middle.saturating_sub(reach)..]
            .iter()
            .take(2 * reach);
        near.map(|(_, position)| &self.readings[*position])
    }
}

fn key(meaning: &Meaning) -> u64 {
    match *meaning {
        Meaning::Figure(figure) => figure.size.to_bits(),
        Meaning::Date(Date { year, month, day }) => {
            DATES | u64::from(month) << 24 | u64::from(day) << 16 | u64::from(year)
        }
        Meaning::Time(Time { minutes, seconds }) => {
            TIMES | u64::from(minutes) << 8 | u64::from(seconds)
        }
        Meaning::Name(_, hash) => NAMES | hash & u64::MAX >> 3,
        Meaning::Quotation => u64::MAX,
    }
}
