//! Hours that are given for named weekdays. Saturday's closing time is not Sunday's.

use std::collections::BTreeMap;
use std::ops::Range;

use super::context::{has_stem, sides, words};
use super::read::cursor::is_one_of;
use super::value::{Meaning, Time};

pub(super) const WEEKDAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];
const STOPS: [&str; 5] = [". ", "\n", "\\n", ";", "}"];
const LONGEST_GAP: usize = 120;
/// Words that show that hours are not meant to hold on all of their days.
const PROVISOS: &str = "except extend vary varie longer shorter later earlier typical general \
                        usual most";

/// A set of weekdays, with Monday as the lowest bit.
pub(super) type Days = u8;

/// The day with this name, in full or short, in the singular or the plural.
pub(super) fn weekday(word: &str) -> Option<usize> {
    let word = word.strip_suffix('s').unwrap_or(word);
    let is_short_for = |name: &&str| {
        name.get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    WEEKDAYS
        .iter()
        .position(|name| word.len() >= 3 && is_short_for(name))
}

pub(super) fn each_day(days: Days) -> impl Iterator<Item = usize> {
    (0..7).filter(move |day| days >> day & 1 == 1)
}

/// The times that a source gives for each weekday.
#[derive(Debug)]
pub(super) struct Schedule(BTreeMap<(usize, u16), Range<usize>>);

impl Schedule {
    pub fn new(text: &str, times: &[(Range<usize>, Time)]) -> Self {
        let mut places = Vec::from_iter(times.iter().map(|(range, _)| range.clone()));
        places.dedup();
        let days = days_of(text, &places);
        let mut schedule = BTreeMap::new();
        for (range, time) in times {
            for day in each_day(days[places.partition_point(|it| it.start < range.start)]) {
                schedule.entry((day, time.minutes)).or_insert(range.clone());
            }
        }
        Self(schedule)
    }

    /// The nearest time on the first of `days` that has times, but none of `meanings`.
    pub fn instead_of(&self, meanings: &[Meaning], days: Days) -> Option<Range<usize>> {
        let distance = |minutes: u16| {
            let apart = meanings.iter().filter_map(|meaning| match meaning {
                Meaning::Time(time) => Some(time.minutes.abs_diff(minutes)),
                _ => None,
            });
            apart.map(|apart| apart.min(24 * 60 - apart)).min()
        };
        each_day(days).find_map(|day| {
            let times = self.0.range((day, 0)..(day + 1, 0));
            let ((_, minutes), range) = times.min_by_key(|((_, minutes), _)| distance(*minutes))?;
            (distance(*minutes) != Some(0)).then(|| range.clone())
        })
    }
}

/// For each of the `times` of `text`, the days that it is given for. Only the two ends of a span
/// of hours have any, and only if the days stand right beside it.
pub(super) fn days_of(text: &str, times: &[Range<usize>]) -> Vec<Days> {
    let joins = |first: &usize| {
        let between = text.get(times[*first].end..times[first + 1].start);
        between.is_some_and(|it| it.len() < 8 && is_one_of(it.trim(), "- – — to until till"))
    };
    let firsts = Vec::from_iter((0..times.len().saturating_sub(1)).filter(joins));
    let mut all = vec![0; times.len()];
    let mut took_following = false;
    for (position, first) in firsts.iter().enumerate() {
        let span = times[*first].start..times[first + 1].end;
        let [before, after] = sides(text, &span, &STOPS);
        let to_previous = position.checked_sub(1).map(|it| times[firsts[it] + 1].end);
        let to_next = firsts.get(position + 1).map(|next| times[*next].start);
        let gap_before = to_previous.and_then(|end| text.get(end..span.start));
        // Days that stand alone between two spans belong to one of them only.
        let is_taken = took_following && gap_before.is_some_and(has_only_days);
        let following = tokens(after);
        let mut run = following
            .split(|token| !token.is_of_days())
            .next()
            .unwrap_or_default();
        let last = run.iter().rfind(|token| **token != Token::Link);
        let has_next = to_next.is_some_and(|start| start <= span.end + after.len());
        // The days after an "and" may be those of the hours that come next.
        if words(after).next() == Some("and")
            || (has_next && (last != Some(&Token::And) || run[0] == Token::And))
        {
            run = run
                .split(|token| *token == Token::And)
                .next()
                .unwrap_or_default();
        }
        let says_on = words(after).next() == Some("on") && days_in(run) != 0;
        let earlier = match tokens(before).rsplit(|token| !token.is_of_days()).next() {
            Some(run) if !is_taken && !says_on => days_in(run),
            _ => 0,
        };
        let days = if earlier == 0 { days_in(run) } else { earlier };
        took_following = earlier == 0 && days != 0;
        let has_proviso = words(before)
            .chain(words(after))
            .any(|word| has_stem(word, PROVISOS));
        if !has_proviso && words(after).next() != Some("or") {
            // In "daily from 9 to 5, and until 8 on Friday", Friday is set apart.
            let set_apart = following
                .iter()
                .skip(if earlier == 0 { run.len() } else { 0 });
            let days = set_apart.fold(days, |days, token| match token {
                Token::Days(other) => days & !other,
                _ => days,
            });
            all[*first..=first + 1].fill(days);
        }
    }
    all
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Days(Days),
    Through,
    And,
    /// It may stand between days and their hours.
    Link,
    Other,
}

impl Token {
    fn is_of_days(self) -> bool {
        self != Self::Other
    }
}

fn tokens(text: &str) -> Vec<Token> {
    let mut text = text.to_lowercase();
    for phrase in [
        "seven days a week",
        "7 days a week",
        "every day of the week",
        "every day",
    ] {
        text = text.replace(phrase, "daily");
    }
    let text = text
        .replace(['-', '–'], " to ")
        .replace([',', '&', '/'], " and ");
    let token = |word| match word {
        "daily" => Token::Days(0b111_1111),
        "weekday" | "weekdays" => Token::Days(0b001_1111),
        "weekend" | "weekends" => Token::Days(0b110_0000),
        "to" | "through" | "thru" => Token::Through,
        "and" => Token::And,
        "on" | "from" | "open" | "the" => Token::Link,
        _ => weekday(word).map_or(Token::Other, |day| Token::Days(1 << day)),
    };
    words(&text).map(token).collect()
}

fn has_only_days(gap: &str) -> bool {
    gap.len() <= LONGEST_GAP && tokens(gap).iter().all(|token| token.is_of_days())
}

fn days_in(run: &[Token]) -> Days {
    let (mut all, mut last, mut is_through) = (0, 0, false);
    for &token in run {
        if let Token::Days(days) = token {
            while is_through && last != 0 && last & days == 0 {
                last = (last << 1 | last >> 6) & 0b111_1111;
                all |= last;
            }
            (all, last) = (all | days, days);
        }
        is_through = token == Token::Through;
    }
    all
}
