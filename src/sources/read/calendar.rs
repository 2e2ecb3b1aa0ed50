//! Dates and times of day.

use std::ops::Range;

use super::cursor::{Cursor, is_one_of};
use super::words::Word;
use super::{Reader, Role};
use crate::sources::figure::Figure;
use crate::sources::units::Unit;
use crate::sources::value::{Date, Meaning, Time};

const HALF_DAY: u16 = 12 * 60;

impl Reader<'_> {
    /// Reads a date that starts with digits.
    pub(super) fn digits_first<'a>(&mut self, start: Cursor<'a>) -> Option<Cursor<'a>> {
        let (first, end) = start.number(1..5)?;
        if end.at - start.at > 2 {
            return self.year_first(start, first, end);
        }
        if let Some(end) = self.all_digits(start, first, end) {
            return Some(end);
        }
        if let Some((day, end)) = end.eat("月").and_then(|next| next.number(1..3)) {
            let end = end.eat("日")?;
            return self
                .date(start.to(end), [0, first, day], Role::Stated)
                .then_some(end);
        }
        // In "9-12 March" the month is that of both days.
        let day_end = ordinal_end(end);
        let last_day = day_end
            .range_joint()
            .and_then(day)
            .map_or(day_end, |(_, end)| end);
        let next = last_day.eat(".").unwrap_or(last_day).joint();
        let (month, end) = month(next.keyword("of").map_or(next, Cursor::space))?;
        // The 3 of "3 March 9" belongs to something else.
        if day(end.space()).is_some() {
            return None;
        }
        let (year, end) = year(end).unwrap_or((0, end));
        let end = if last_day.at == day_end.at {
            end
        } else {
            day_end
        };
        self.date(start.to(end), [year, month, first], Role::Stated)
            .then_some(end)
    }

    fn year_first<'a>(
        &mut self,
        start: Cursor<'a>,
        year: u16,
        end: Cursor<'a>,
    ) -> Option<Cursor<'a>> {
        let joint = end.byte();
        let (month, month_end) = end.eat_any(&["-", "/", ".", "年"])?.number(1..3)?;
        let next = if joint.is_ascii() {
            (month_end.byte() == joint).then(|| month_end.skip(1))
        } else {
            month_end.eat("月")
        };
        let (day, end) = match next.and_then(|next| next.number(1..3)) {
            Some((day, end)) => (day, end.eat("日").unwrap_or(end)),
            None if !joint.is_ascii() => (0, next?),
            // 2011-12 may be two years.
            None if joint == b'-' && month_end.back(2) == b'0' && month != year % 100 + 1 => {
                (0, month_end)
            }
            None => return None,
        };
        if !(1000..3000).contains(&year)
            || !self.date(start.to(end), [year, month, day], Role::Stated)
        {
            return None;
        }
        Some(end.eat("T").and_then(|time| self.time(time)).unwrap_or(end))
    }

    /// Reads 3/9/2024, which is in March or in September.
    fn all_digits<'a>(
        &mut self,
        start: Cursor<'a>,
        first: u16,
        end: Cursor<'a>,
    ) -> Option<Cursor<'a>> {
        let joint = end.byte();
        let (second, end) = end.eat_any(&["/", "-", "."])?.number(1..3)?;
        if end.byte() != joint {
            // Without its year, 5/22 is a date only where a date is due.
            if joint == b'/' && is_one_of(start.word_before().0, "on until") {
                return self
                    .either_order(start.to(end), [0, first, second])
                    .then_some(end);
            } else if joint == b'/' {
                self.date(start.to(end), [0, first, second], Role::Implied);
            }
            return None;
        }
        let (year, end) = match end.skip(1).number(2..5)? {
            (year @ 1000..3000, end) => (year, end),
            (year @ ..100, end) if joint == b'/' => {
                (year + if year < 70 { 2000 } else { 1900 }, end)
            }
            _ => return None,
        };
        self.either_order(start.to(end), [year, first, second])
            .then_some(end)
    }

    fn either_order(&mut self, range: Range<usize>, [year, first, second]: [u16; 3]) -> bool {
        let is_american = self.date(range.clone(), [year, first, second], Role::Stated);
        let role = if is_american {
            Role::Alternative
        } else {
            Role::Stated
        };
        self.date(range, [year, second, first], role) || is_american
    }

    /// Reads a date that starts with the name of its month.
    pub(super) fn month_first<'a>(&mut self, start: Cursor<'a>, number: u8) -> Option<Cursor<'a>> {
        let (_, name_end) = month(start)?;
        let month = u16::from(number);
        let name_end = if name_end.at - start.at <= 4 {
            name_end.eat(".").unwrap_or(name_end)
        } else {
            name_end
        };
        let next = name_end.joint();
        let Some((first, first_end)) = day(next.keyword("the").map_or(next, Cursor::space)) else {
            let (year, end) = year(name_end).unwrap_or((0, name_end));
            let role = if year == 0 {
                Role::Implied
            } else {
                Role::Stated
            };
            return self
                .date(start.to(end), [year, month, 0], role)
                .then_some(end);
        };
        if let Some(next) = first_end.range_joint()
            && let Some((last, end)) = day(next)
            && last > first
            && self::month(end.space()).is_none()
            && Unit::named(end.space().word().0).is_none()
        {
            let (year, end) = year(end).unwrap_or((0, end));
            self.date(start.to(first_end), [year, month, first], Role::Stated);
            self.date(next.to(end), [year, month, last], Role::Stated);
            return Some(end);
        }
        let (year, end) = year(first_end).unwrap_or((0, first_end));
        self.date(start.to(end), [year, month, first], Role::Stated)
            .then_some(end)
    }

    /// Adds a date, if it is one, with the year and the day that it holds.
    fn date(&mut self, range: Range<usize>, [year, month, day]: [u16; 3], role: Role) -> bool {
        if !(1..=12).contains(&month) || day > 31 {
            return false;
        }
        let date = Date {
            year,
            month: month as u8,
            day: day as u8,
        };
        self.add(range.clone(), Meaning::Date(date), role);
        if year != 0 && role == Role::Stated {
            self.add(
                range,
                Meaning::Figure(Figure::whole(year.into()).into_label()),
                Role::Implied,
            );
        }
        true
    }

    pub(super) fn named_hour<'a>(&mut self, start: Cursor<'a>, hour: u8) -> Cursor<'a> {
        let end = start.word().1;
        // With a capital, it is more likely part of a name.
        let role = if start.byte().is_ascii_lowercase() {
            Role::Stated
        } else {
            Role::Implied
        };
        self.add_time(start.to(end), u16::from(hour) * 60, 0, role);
        end
    }

    pub(super) fn time<'a>(&mut self, start: Cursor<'a>) -> Option<Cursor<'a>> {
        let clock = Clock::at(start)?;
        let Clock {
            hour,
            minute,
            seconds,
            end,
            ..
        } = clock;
        let on_dial = hour % 12 * 60 + minute;
        if let Some((is_late, end)) = half_of_day(end) {
            let is_late = is_late || hour > 12;
            self.add_time(
                start.to(end),
                on_dial + u16::from(is_late) * HALF_DAY,
                seconds,
                Role::Stated,
            );
            return Some(end);
        }
        let range_end = end.range_joint().and_then(Clock::at);
        let shares_a_half = hour <= 12 && range_end.is_some_and(|it| half_of_day(it.end).is_some());
        let oclock = end.space().eat_any(&["o'clock", "o’clock"]);
        let is_time = clock.has_colon || shares_a_half || oclock.is_some();
        let may_be_time = || {
            is_one_of(
                start.word_before().0,
                "at until till by before after around",
            )
        };
        if !(is_time || hour <= 12 && may_be_time()) {
            return None;
        }
        let end = oclock.unwrap_or(end);
        let role = if is_time { Role::Stated } else { Role::Implied };
        self.add_time(start.to(end), hour % 24 * 60 + minute, seconds, role);
        let is_24_hour =
            clock.is_24_hour || range_end.is_some_and(|it| it.is_24_hour && it.has_colon);
        if !is_24_hour {
            let role = if is_time {
                Role::Alternative
            } else {
                Role::Implied
            };
            self.add_time(
                start.to(end),
                (hour * 60 + minute + HALF_DAY) % (2 * HALF_DAY),
                seconds,
                role,
            );
        }
        is_time.then(|| zone_end(end))
    }

    fn add_time(&mut self, range: Range<usize>, minutes: u16, seconds: u8, role: Role) {
        self.add(range, Meaning::Time(Time { minutes, seconds }), role);
    }
}

/// Digits that could be a time of day.
#[derive(Clone, Copy)]
struct Clock<'a> {
    hour: u16,
    minute: u16,
    seconds: u8,
    has_colon: bool,
    /// Whether it is written as only a 24-hour clock would write it.
    is_24_hour: bool,
    end: Cursor<'a>,
}

impl<'a> Clock<'a> {
    fn at(start: Cursor<'a>) -> Option<Self> {
        let (hour, end) = start.number(1..3)?;
        let is_24_hour = hour > 12 || start.byte() == b'0';
        let mut clock = Self {
            hour,
            minute: 0,
            seconds: 0,
            has_colon: false,
            is_24_hour,
            end,
        };
        if let Some((minute, after)) = end.eat_any(&[":", "."]).and_then(|next| next.number(1..3)) {
            // 3:1 is a ratio, but a program that does not pad its minutes writes 9:0.
            let is_padded = after.at - end.at == 3;
            clock.has_colon = end.byte() == b':';
            if !(is_padded || clock.has_colon && minute == 0) {
                return None;
            }
            (clock.minute, clock.end) = (minute, after);
            clock.is_24_hour |= !is_padded;
        }
        if let Some((seconds @ ..=60, end)) = clock.end.eat(":").and_then(|next| next.number(2..3))
        {
            (clock.seconds, clock.is_24_hour) = (seconds as u8, true);
            clock.end = match end.eat(".") {
                Some(fraction) if fraction.byte().is_ascii_digit() => fraction.digits().1,
                _ => end,
            };
        }
        (hour <= 24 && clock.minute < 60).then_some(clock)
    }
}

/// Whether the "am" or "pm" at `cursor` is the later one, and its end.
fn half_of_day(cursor: Cursor) -> Option<(bool, Cursor)> {
    let start = cursor.space();
    let letter = start.byte().to_ascii_lowercase();
    if !matches!(letter, b'a' | b'p') {
        return None;
    }
    let end = start.keyword("am pm").or_else(|| {
        let end = start.skip(1).eat(".")?.space().keyword("m")?;
        Some(end.eat(".").unwrap_or(end))
    })?;
    Some((letter == b'p', end))
}

/// Past the offset that ends a timestamp.
fn zone_end(time_end: Cursor) -> Cursor {
    // Without seconds, 09:00-17:00 is a range.
    let has_seconds = time_end.back(3) == b':' && time_end.back(6) == b':';
    let has_fraction = (2..8).any(|distance| time_end.back(distance) == b'.');
    let offset = || {
        time_end
            .eat_any(&["+", "-"])?
            .number(2..3)?
            .1
            .eat(":")?
            .number(2..3)
    };
    match offset() {
        Some((_, end)) if (has_seconds || has_fraction) && end.byte() != b':' => end,
        _ => time_end,
    }
}

/// The month that is named at `start`. In lower case, "may" needs an ordinal beside it.
fn month(start: Cursor) -> Option<(u16, Cursor)> {
    let (name, end) = start.word();
    let Word::Month(month) = Word::of(name)? else {
        return None;
    };
    let has_ordinal = || {
        let (digits, digits_end) = end.space().digits();
        is_one_of(start.word_before().0, "st nd rd th of")
            || (!digits.is_empty() && ordinal_end(digits_end).at > digits_end.at)
    };
    (name != "may" || has_ordinal()).then_some((month.into(), end))
}

fn day(start: Cursor) -> Option<(u16, Cursor)> {
    let (day, end) = start.number(1..3)?;
    let goes_on = matches!(end.byte(), b':' | b'.' | b',')
        && end.peek(1).is_ascii_digit()
        && end.skip(1).digits().0.len() != 4;
    let end = ordinal_end(end);
    let is_day = (1..=31).contains(&day) && !goes_on && !end.byte().is_ascii_alphabetic();
    (is_day && end.byte() != b'%' && half_of_day(end).is_none()).then_some((day, end))
}

/// The year that follows a day or a month.
fn year(cursor: Cursor) -> Option<(u16, Cursor)> {
    let next = cursor.space();
    let next = next
        .eat_any(&[",", "-"])
        .or_else(|| next.keyword("of"))
        .unwrap_or(next)
        .space();
    match next.number(4..5)? {
        (year @ 1000..2200, end) => Some((year, end)),
        _ => None,
    }
}

pub(super) fn ordinal_end(digits_end: Cursor) -> Cursor {
    digits_end.keyword("st nd rd th").unwrap_or(digits_end)
}
