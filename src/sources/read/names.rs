//! Ids, codes, URLs and e-mail addresses.

use super::cursor::{Cursor, is_one_of};
use super::numerals::numeral;
use super::words::Word;
use super::{Reader, Role};
use crate::sources::figure::Figure;
use crate::sources::units::Unit;
use crate::sources::value::{Meaning, ValueKind, hash};

/// A name of more bytes than this ends at its next separator, which keeps reading linear.
const LONGEST: usize = 128;
/// The lengths to which a commit's hash is usually cut.
const SHORT_HASHES: [usize; 4] = [7, 8, 10, 12];

/// Terms that have the look of a code.
const TERMS: &str = "covid-19 covid19 sars-cov-2 sha-256 sha256 sha-512 aes-256 utf-16 base64 \
                     iso-8601 iso8601 rfc3339 x86_64 x86-64 arm64";

/// An id in any case and with any separators, except that digits that are apart stay apart.
pub fn name_of(id: &str) -> Meaning {
    let is_version = Cursor::new(id, 0).peek(1).is_ascii_digit() && id.contains('.');
    let id = if is_version {
        id.trim_start_matches(['v', 'V'])
    } else {
        id
    }
    .as_bytes();
    let kept = id.iter().enumerate().filter_map(|(at, byte)| match byte {
        b'.' if id.get(at + 1).is_some_and(u8::is_ascii_digit) => Some(b'.'),
        _ => byte
            .is_ascii_alphanumeric()
            .then(|| byte.to_ascii_lowercase()),
    });
    Meaning::Name(ValueKind::Id, hash(kept))
}

fn lower(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().map(|byte| byte.to_ascii_lowercase())
}

/// The end of the letters and digits at `start`, with the `joiners` between them.
fn token<'a>(start: Cursor<'a>, joins: impl Fn(Cursor) -> bool) -> Cursor<'a> {
    let mut end = start;
    loop {
        end = end.skip_while(|byte| byte.is_ascii_alphanumeric());
        if end.at - start.at > LONGEST || !end.peek(1).is_ascii_alphanumeric() || !joins(end) {
            return end;
        }
        end.at += 1;
    }
}

impl Reader<'_> {
    /// Reads a URL or an e-mail address.
    pub(super) fn address<'a>(&mut self, start: Cursor<'a>) -> Option<Cursor<'a>> {
        let end = token(start, |at| matches!(at.byte(), b'.' | b'-' | b'_' | b'+'));
        let first = &start.text[start.to(end)];
        if end.byte() == b'@' {
            let last = token(end.skip(1), |at| matches!(at.byte(), b'.' | b'-'));
            let (_, ending) = start.text[end.to(last)].rsplit_once('.')?;
            if !ending.starts_with(char::is_alphabetic) {
                return None;
            }
            let address = hash(lower(&start.text[start.to(last)]));
            self.add(
                start.to(last),
                Meaning::Name(ValueKind::Email, address),
                Role::Stated,
            );
            self.parts(start, end.at);
            self.url(end.skip(1), end.skip(1).to(last), Role::Implied);
            return Some(last);
        }
        let host = match end.eat("://") {
            Some(host) => host,
            None => {
                let (_, ending) = first.rsplit_once('.')?;
                let is_site = matches!(ending, "com" | "org" | "net" | "gov" | "edu" | "io");
                let is_page = end.byte() == b'/' && may_end_a_host(ending);
                (is_site || is_page || first.starts_with("www.")).then_some(start)?
            }
        };
        let last = if host.at == start.at && end.byte() != b'/' {
            end
        } else {
            url_end(host)
        };
        (last.at > host.at).then(|| {
            self.url(host, start.to(last), Role::Stated);
            last
        })
    }

    /// Adds a URL without its scheme, `www.`, fragment and last slash, and the site that it is on.
    fn url(&mut self, host: Cursor, range: std::ops::Range<usize>, role: Role) {
        let url = host.text[host.at..range.end].trim_start_matches("www.");
        let url = url.split('#').next().unwrap_or(url).trim_end_matches('/');
        let (site, path) = url.split_at(url.find(['/', '?']).unwrap_or(url.len()));
        let name =
            |path: &str| Meaning::Name(ValueKind::Url, hash(lower(site).chain(path.bytes())));
        self.add(range.clone(), name(path), role);
        if let Some((page, _)) = path.split_once('?') {
            self.add(
                range.clone(),
                name(page.trim_end_matches('/')),
                Role::Implied,
            );
        }
        if !path.is_empty() {
            self.add(range.clone(), name(""), Role::Implied);
            self.parts(Cursor::new(host.text, host.at), range.end);
        }
    }

    /// Reads a telephone number, which is the same with or without its country's code.
    pub(super) fn telephone<'a>(&mut self, start: Cursor<'a>) -> Option<Cursor<'a>> {
        let is_international = start.back(1) == b'+';
        let (mut end, mut count, mut groups) = (start, 0, [0; 3]);
        let mut next = Some(start);
        while let Some(group) = next
            && group.byte().is_ascii_digit()
            && count < if is_international { 15 } else { 10 }
        {
            let (digits, after) = group.digits();
            (end, count) = (after, count + digits.len());
            groups = [groups[1], groups[2], digits.len()];
            next = match after.byte() {
                b'-' | b'.' => Some(after.skip(1)),
                b')' => Some(after.skip(1).space()),
                b' ' if is_international => after.eat_any(&[" (", " "]),
                _ => None,
            };
        }
        let goes_on =
            end.byte().is_ascii_alphabetic() || next.is_some_and(|it| it.byte().is_ascii_digit());
        if goes_on
            || !(10..=15).contains(&count)
            || !(groups == [3, 3, 4] || is_international && groups[0] > 0)
        {
            return None;
        }
        let range = start.at - usize::from(matches!(start.back(1), b'+' | b'('))..end.at;
        let digits = start.text[start.to(end)].replace(|c: char| !c.is_ascii_digit(), "");
        self.add(range.clone(), name_of(&digits), Role::Stated);
        for digits in [&digits, &digits[count - 10..]] {
            self.add(range.clone(), name_of(digits), Role::Alternative);
            self.add(
                range.clone(),
                Meaning::Figure(Figure::whole(digits.parse().ok()?).into_label()),
                Role::Alternative,
            );
        }
        self.parts(start, end.at);
        Some(end)
    }

    /// Reads letters and digits that make a name, not an amount.
    pub(super) fn id<'a>(&mut self, start: Cursor<'a>) -> Option<Cursor<'a>> {
        let mut end = token(start, |at| match at.byte() {
            b'.' => at.back(1).is_ascii_digit() && at.peek(1).is_ascii_digit(),
            byte => matches!(byte, b'-' | b'_'),
        });
        let mut id = &start.text[start.to(end)];
        let digits = id.bytes().filter(u8::is_ascii_digit).count();
        if digits == 0 || is_amount(id, digits) {
            return None;
        }
        // The word in "F-16-based" is no part of the id.
        while let Some((head, tail)) = id.rsplit_once('-')
            && tail.len() > 3
            && tail.bytes().all(|byte| byte.is_ascii_lowercase())
            && tail.bytes().any(|byte| byte > b'f')
        {
            (id, end) = (head, start.skip(head.len()));
        }
        let is_plural = end.back(1) == b's' && end.back(2).is_ascii_digit();
        if is_plural && start.byte().is_ascii_uppercase() {
            id = &id[..id.len() - 1];
        }
        // Names such as p95, Q3 and omega-3 are words of the language.
        let has_capital = id.bytes().any(|byte| byte.is_ascii_uppercase());
        let is_code = digits > 2
            || (digits == 2 && (has_capital || id.contains(['.', '_'])))
            || (id.len() > 5 && !id.bytes().any(|byte| byte.is_ascii_lowercase()));
        let is_code = is_code || (id.len() > 4 && is_announced(start));
        let is_code = is_code && !is_one_of(id, TERMS);
        self.add(
            start.to(end),
            name_of(id),
            if is_code { Role::Stated } else { Role::Implied },
        );
        if id.len() >= 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            for length in SHORT_HASHES {
                self.add(start.to(end), name_of(&id[..length]), Role::Implied);
            }
        } else {
            self.parts(start, end.at);
        }
        // Version 3.11.7 is also 3.11.
        if let Some((minor, _)) = id.trim_start_matches('v').rsplit_once('.')
            && id.matches('.').count() == 2
            && let Some((figure, _)) = numeral(Cursor::new(minor, 0))
        {
            self.add(
                start.to(end),
                Meaning::Figure(figure.into_label()),
                Role::Implied,
            );
        }
        Some(end)
    }

    /// Reads a code of capitals alone, which only the words before it tell from a word.
    pub(super) fn lettered_code<'a>(
        &mut self,
        start: Cursor<'a>,
        word: &str,
    ) -> Option<Cursor<'a>> {
        let end = start.skip(word.len());
        let is_capitals = word.len() > 4 && word.bytes().all(|byte| byte.is_ascii_uppercase());
        (is_capitals && is_announced(start)).then(|| {
            self.add(start.to(end), name_of(word), Role::Stated);
            end
        })
    }

    /// A name holds the long numbers in it, as ORD-7731 holds 7731.
    fn parts(&mut self, start: Cursor, end: usize) {
        let mut part = Cursor::new(&start.text[..end], start.at);
        while part.at < end {
            let part_end = part.skip_while(|byte| byte.is_ascii_alphanumeric());
            let letters_end = part.skip_while(|byte| byte.is_ascii_alphabetic());
            let (digits, digits_end) = letters_end.digits();
            if digits_end.at == part_end.at
                && (3..19).contains(&digits.len())
                && let Ok(number) = digits.parse()
            {
                let figure = Meaning::Figure(Figure::whole(number).into_label());
                self.add(letters_end.to(digits_end), figure, Role::Implied);
            }
            part = part_end.skip_while(|byte| !byte.is_ascii_alphanumeric());
        }
    }
}

/// Whether words such as "code is" or "reference:" come before `start`.
fn is_announced(start: Cursor) -> bool {
    let before = start.before().trim_end_matches([' ', ':', '*', '`', '"']);
    let (last, rest) = Cursor::new(before, before.len()).word_before();
    let label = if is_one_of(last, "is was") {
        rest.word_before().0
    } else {
        last
    };
    // In a text that is all capitals, they mark nothing.
    is_one_of(label, "code reference password") && label.ends_with(char::is_lowercase)
}

/// Whether `ending`, before a path, is more likely a top-level domain than a file's or a unit.
fn may_end_a_host(ending: &str) -> bool {
    const GENERIC: &str = "app biz blog click cloud club dev help info link live online page \
                           pro shop site store support tech top xyz";
    let is_country = ending.len() == 2
        && Unit::named(ending).is_none()
        && !is_one_of(ending, "cs db go gz js md py rb rs sh ts");
    ending.bytes().all(|byte| byte.is_ascii_lowercase())
        && (is_country || is_one_of(ending, GENERIC))
}

/// Whether a token with this many digits is a figure with its trimmings, such as `10ms-20ms`.
fn is_amount(token: &str, digits: usize) -> bool {
    let start = Cursor::new(token, 0);
    let (word, word_end) = start.word();
    if !word.is_empty() {
        let is_currency = word.len() <= 3 && Unit::named(word).is_some_and(Unit::is_money);
        let is_prefix = is_currency
            || word_end.byte() == b'-'
                && (is_one_of(word, "sub mid pre post top under over late early to by")
                    || matches!(Word::of(word), Some(Word::Month(_) | Word::Number(_))));
        let rest = word_end.joint();
        return is_prefix && (!rest.byte().is_ascii_digit() || is_amount(rest.rest(), digits));
    }
    if token.len() == digits {
        return digits < 20;
    }
    let mut numbers = 0;
    let parts_fit = token.split('-').all(|part| {
        let numeral_end = Cursor::new(part, 0).skip_while(|it| it.is_ascii_digit() || it == b'.');
        let (numeral, (suffix, end)) = (numeral_end.before(), numeral_end.word());
        numbers += usize::from(!numeral.is_empty());
        // A few capitals after a number make a code, unless they are a unit.
        let is_suffix = Unit::named(suffix).is_some()
            || Word::of(suffix).is_some()
            || (suffix.len() < 2 && numeral.len() < 5)
            || !suffix.bytes().any(|byte| byte.is_ascii_uppercase());
        let is_product = match suffix {
            "x" => end.digits().0.len() <= 4,
            "e" | "E" | "h" => end.digits().0.len() <= 2,
            _ => false,
        };
        numeral.matches('.').count() < 2
            && (numeral.is_empty() && end.rest().is_empty()
                || !numeral.is_empty() && is_suffix && end.rest().is_empty()
                || !numeral.is_empty() && is_product && end.digits().1.rest().is_empty())
    });
    parts_fit && numbers <= 2
}

/// The end of a URL, without the punctuation of the sentence around it.
fn url_end(host: Cursor) -> Cursor {
    let end = host.skip_while(|byte| byte.is_ascii_graphic() && !b"\"<>\\`|]".contains(&byte));
    let mut url = &host.text[host.to(end)];
    let has_bracket = url.contains('(');
    url = url.trim_end_matches(|c| ".,;:!?'*_}".contains(c) || (c == ')' && !has_bracket));
    if url.ends_with("))") {
        url = &url[..url.len() - 1];
    }
    host.skip(url.len())
}
