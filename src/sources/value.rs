//! A value in a text, and what it means apart from its spelling.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::context;
use super::figure::Figure;
use super::read::{self, Reading, Role, plain::unescaped};
use super::schedule::{self, Days, WEEKDAYS};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueKind {
    Figure,
    Date,
    Time,
    Id,
    Url,
    Email,
    Quotation,
}

impl ValueKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Figure => "figure",
            Self::Date => "date",
            Self::Time => "time",
            Self::Id => "id",
            Self::Url => "url",
            Self::Email => "email",
            Self::Quotation => "quotation",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct TextValue {
    /// Bytes of the text as it was given, with any JSON escapes.
    pub range: Range<usize>,
    pub kind: ValueKind,
    /// What it may mean, the likeliest first. There is at least one.
    pub(super) meanings: Vec<Meaning>,
    pub(super) spelling: String,
    /// A small count in words is as often a turn of phrase as a fact.
    pub(super) is_casual: bool,
    /// Whether it is given as the last digits of a longer number.
    pub(super) is_ending: bool,
    /// The weekdays that a time is given for.
    pub(super) days: Days,
}

impl TextValue {
    /// The value as it is written, without JSON escapes.
    pub fn spelling(&self) -> &str {
        &self.spelling
    }

    /// Its spelling, with the weekdays that a time is given for.
    pub fn description(&self) -> String {
        let days = Vec::from_iter(schedule::each_day(self.days).map(|day| WEEKDAYS[day]));
        match days[..] {
            [] => self.spelling.clone(),
            [day] => format!("{} on {day}", self.spelling),
            _ => format!("{} on each of {}", self.spelling, days.join(", ")),
        }
    }

    /// Whether it is a figure, a date, a time or an id without letters, such as a version.
    pub fn is_numeric(&self) -> bool {
        match self.kind {
            ValueKind::Figure | ValueKind::Date | ValueKind::Time => true,
            ValueKind::Id => !self.spelling.contains(char::is_alphabetic),
            ValueKind::Url | ValueKind::Email | ValueKind::Quotation => false,
        }
    }

    pub(super) fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.meanings.iter().filter_map(|meaning| match meaning {
            Meaning::Figure(figure) => Some(figure),
            _ => None,
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Figure(Figure),
    Date(Date),
    Time(Time),
    /// An id, a URL or an address, by the hash of its usual spelling.
    Name(ValueKind, u64),
    Quotation,
}

impl Meaning {
    pub fn kind(&self) -> ValueKind {
        match self {
            Self::Figure(_) => ValueKind::Figure,
            Self::Date(_) => ValueKind::Date,
            Self::Time(_) => ValueKind::Time,
            Self::Name(kind, _) => *kind,
            Self::Quotation => ValueKind::Quotation,
        }
    }
}

/// A year or a day that is not stated is 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Date {
    pub year: u16,
    pub month: u8,
    pub day: u8,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Time {
    /// Since midnight.
    pub minutes: u16,
    pub seconds: u8,
}

/// The figures, dates, times and version numbers that `text` states.
pub fn figures_in(text: &str) -> Vec<TextValue> {
    let mut values = values_of(text, read::reply(text, &[]).readings);
    values.retain(TextValue::is_numeric);
    values
}

/// The values that the readings of `text` state, in its order.
pub(super) fn values_of(text: &str, readings: Vec<Reading>) -> Vec<TextValue> {
    let mut values: Vec<TextValue> = Vec::new();
    for mut reading in readings {
        if reading.role == Role::Implied {
            continue;
        }
        if let Meaning::Figure(figure) = &mut reading.meaning {
            figure.hedge = context::hedge(text, &reading.range);
            figure.falls = context::tells_of_a_fall(text, &reading.range);
        }
        match values.last_mut() {
            Some(last) if reading.role == Role::Alternative && last.range == reading.range => {
                last.meanings.push(reading.meaning);
            }
            _ if reading.role == Role::Alternative => {}
            _ => values.push(TextValue {
                kind: reading.meaning.kind(),
                meanings: vec![reading.meaning],
                spelling: unescaped(&text[reading.range.clone()]),
                is_casual: reading.role == Role::Casual,
                is_ending: context::is_ending(text, &reading.range),
                range: reading.range,
                days: 0,
            }),
        }
    }
    values.sort_by_key(|value| (value.range.start, usize::MAX - value.range.end));
    let mut times = Vec::from_iter(values.iter_mut().filter(|it| it.kind == ValueKind::Time));
    let places = Vec::from_iter(times.iter().map(|time| time.range.clone()));
    for (time, days) in times.iter_mut().zip(schedule::days_of(text, &places)) {
        time.days = days;
    }
    values
}

/// FNV-1a, which is quick on short words.
pub(super) fn hash(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |sum, byte| {
        (sum ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
