//! The English words and the symbols that make up figures. Every function takes lower case.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    /// Changes what the number means, so both sides must state it: 40% is not 40.
    Ratio(&'static str),
    /// May go unstated on one side, as in a table, but may not differ: 40 ms is not 40 s.
    Measure(&'static str),
}

pub(super) const TIMES: Unit = Unit::Ratio("times");
pub(super) const POINTS: Unit = Unit::Ratio("points");

pub(super) fn unit(word: &str) -> Option<Unit> {
    let measure = match word {
        "%" | "％" | "percent" | "pct" => return Some(Unit::Ratio("%")),
        "pp" => return Some(POINTS),
        "x" | "×" | "fold" => return Some(TIMES),
        "ns" | "nanosecond" | "nanoseconds" => "ns",
        "µs" | "μs" | "microsecond" | "microseconds" => "µs",
        "ms" | "millisecond" | "milliseconds" => "ms",
        "s" | "sec" | "secs" | "second" | "seconds" => "s",
        "min" | "mins" | "minute" | "minutes" => "min",
        "h" | "hr" | "hrs" | "hour" | "hours" => "h",
        "day" | "days" => "day",
        "week" | "weeks" => "week",
        "month" | "months" => "month",
        "year" | "years" => "year",
        "kb" | "kib" | "kilobytes" => "kB",
        "mb" | "mib" | "megabytes" => "MB",
        "gb" | "gib" | "gigabytes" => "GB",
        "tb" | "tib" | "terabytes" => "TB",
        _ => return currency(word),
    };
    Some(Unit::Measure(measure))
}

pub(super) fn currency(word: &str) -> Option<Unit> {
    Some(Unit::Measure(match word {
        "$" | "usd" | "dollar" | "dollars" => "$",
        "€" | "eur" | "euro" | "euros" => "€",
        "£" | "gbp" => "£",
        "¥" | "jpy" | "yen" => "¥",
        _ => return None,
    }))
}

/// The power of ten that a word multiplies by.
pub(super) fn scale(word: &str) -> Option<i32> {
    match word {
        "hundred" => Some(2),
        "thousand" | "k" => Some(3),
        "million" | "mn" => Some(6),
        "billion" | "bn" => Some(9),
        "trillion" => Some(12),
        _ => None,
    }
}

/// The value of a number below a hundred that is one word.
pub(super) fn spelled(word: &str) -> Option<usize> {
    const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve \
                         thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
    const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
    let place = |list: &str| list.split(' ').position(|name| name == word);
    place(SMALL).or_else(|| Some(20 + 10 * place(TENS)?))
}

/// The factor that one word states, as a numeral.
pub(super) fn multiple(word: &str) -> Option<String> {
    match word {
        "halved" | "halves" | "halving" => Some("0.5".into()),
        "twice" | "doubled" | "doubles" | "doubling" => Some("2".into()),
        "tripled" | "triples" | "tripling" | "trebled" => Some("3".into()),
        "quadrupled" | "quadruples" | "quadrupling" => Some("4".into()),
        _ => spelled(word.strip_suffix("fold")?).map(|factor| factor.to_string()),
    }
}

/// Whether a word can do the work of a minus sign.
pub(super) fn is_decline(word: &str) -> bool {
    const STEMS: [&str; 8] = [
        "declin", "decreas", "drop", "fall", "lower", "reduc", "shrink", "loss",
    ];
    const WORDS: [&str; 11] = [
        "below", "cut", "cuts", "down", "fell", "fewer", "less", "lost", "minus", "negative",
        "shrank",
    ];
    WORDS.contains(&word) || STEMS.iter().any(|stem| word.starts_with(stem))
}

pub(super) fn starts_clause(word: &str) -> bool {
    [
        "after", "although", "amid", "as", "because", "but", "despite", "though", "whereas",
        "while", "yet",
    ]
    .contains(&word)
}
