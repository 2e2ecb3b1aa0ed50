//! Ids, codes, URLs and e-mail addresses.

use super::cursor::{Cursor, is_one_of};
use super::words::Word;
use super::{Reader, Role};
use crate::sources::figure::Figure;
use crate::sources::units::Unit;
use crate::sources::value::{Meaning, ValueKind, hash};

/// The most bytes that an id or the parts of an address have. It keeps reading linear.
const LONGEST: usize = 128;
/// The lengths to which a commit's hash is usually cut.
const SHORT_HASHES: [usize; 4] = [7, 8, 10, 12];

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
    while end.at - start.at < LONGEST
        && (end.byte().is_ascii_alphanumeric()
            || (end.peek(1).is_ascii_alphanumeric() && joins(end)))
    {
        end.at += 1;
    }
    end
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
            self.url(end.skip(1), end.skip(1).to(last), Role::Implied);
            return Some(last);
        }
        let host = match end.eat("://") {
            Some(host) => host,
            None => {
                let (_, ending) = first.rsplit_once('.')?;
                let is_site = matches!(ending, "com" | "org" | "net" | "gov" | "edu" | "io");
                (is_site || first.starts_with("www.")).then_some(start)?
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
        // Names such as p95, Q3 and omega-3 are words of the language.
        let has_capital = id.bytes().any(|byte| byte.is_ascii_uppercase());
        let is_code = digits > 2
            || (digits == 2 && (has_capital || id.contains(['.', '_'])))
            || (id.len() > 5 && !id.bytes().any(|byte| byte.is_ascii_lowercase()));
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
        Some(end)
    }

    /// A name holds the long numbers and the shorter ids in it, as ORD-7731 holds 7731.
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
                let figure = Meaning::Figure(Figure::whole(number));
                self.add(letters_end.to(digits_end), figure, Role::Implied);
            }
            let is_mixed = !digits.is_empty() && part_end.at - part.at > digits.len();
            if is_mixed && part.to(part_end) != (start.at..end) {
                self.add(
                    part.to(part_end),
                    name_of(&part.text[part.to(part_end)]),
                    Role::Implied,
                );
            }
            part = part_end.skip_while(|byte| !byte.is_ascii_alphanumeric());
        }
    }
}

/// Whether a token with this many digits is a figure with its trimmings, such as `10ms-20ms`.
fn is_amount(token: &str, digits: usize) -> bool {
    let start = Cursor::new(token, 0);
    let (word, word_end) = start.word();
    if !word.is_empty() {
        let is_prefix = Unit::named(word).is_some_and(Unit::is_money) && word.len() <= 3
            || (word_end.byte() == b'-'
                && (is_one_of(word, "sub mid pre post top under over late early to by")
                    || matches!(Word::of(word), Some(Word::Month(_) | Word::Number(_)))));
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
        let is_product = matches!(suffix, "x" | "e" | "E" | "h") && end.digits().0.len() <= 4;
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
