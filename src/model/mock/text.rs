//! Makes a string that has a schema's format, pattern and length.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::Value;

const LONGEST: usize = 10_000;

/// Chooses a number below the one that it is given.
type Chooser<'a> = &'a mut dyn FnMut(usize) -> usize;

/// `name` is that of the property that the string is for.
pub(super) fn string(schema: &Value, name: &str, below: Chooser) -> String {
    let bound = |keyword: &str| Some(schema[keyword].as_u64()? as usize);
    let least = bound("minLength").unwrap_or(0).min(LONGEST);
    let formatted = schema["format"].as_str().and_then(of_format);
    let pattern = schema["pattern"].as_str();
    let pattern = pattern.and_then(|pattern| regex_syntax::parse(pattern).ok());
    match (formatted, pattern) {
        (Some(text), None) => text.to_owned(),
        (Some(text), Some(_)) if below(2) == 0 => text.to_owned(),
        (_, Some(pattern)) => {
            let mut text = String::new();
            add_match(&pattern, least, &mut text, below);
            text
        }
        (None, None) => {
            let mut text = format!("mock {name}").trim_end().to_owned();
            // A list of unique items needs strings that differ, however short they are cut.
            if let letter @ 1.. = below(26) {
                text.insert(0, char::from(b'a' + letter as u8));
            }
            let longest = bound("maxLength").unwrap_or(usize::MAX);
            format!("{text:.<least$}").chars().take(longest).collect()
        }
    }
}

fn of_format(format: &str) -> Option<&'static str> {
    Some(match format {
        "date" => "2000-01-01",
        "time" => "00:00:00Z",
        "date-time" => "2000-01-01T00:00:00Z",
        "duration" => "P1D",
        "email" | "idn-email" => "mock@example.com",
        "hostname" | "idn-hostname" => "example.com",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => {
            "https://example.com/mock"
        }
        "uuid" => "00000000-0000-4000-8000-000000000000",
        "json-pointer" => "/mock",
        "relative-json-pointer" => "0",
        _ => return None,
    })
}

/// Adds a match of `pattern` to `text`, and repeats what it can until that is `least` long.
fn add_match(pattern: &Hir, least: usize, text: &mut String, below: Chooser) {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c: &char| {
                class
                    .iter()
                    .any(|range| (range.start()..=range.end()).contains(c))
            };
            let readable: Vec<_> = ('a'..='z')
                .chain('0'..='9')
                .chain('A'..='Z')
                .filter(has)
                .collect();
            let any = (' '..='~')
                .find(has)
                .or(class.iter().next().map(|range| range.start()));
            text.extend(readable.get(below(readable.len())).copied().or(any));
        }
        HirKind::Repetition(repetition) => {
            let most = repetition.max.map_or(LONGEST, |most| most as usize);
            for count in 0..most {
                let is_enough = count >= repetition.min as usize && text.chars().count() >= least;
                let before = text.len();
                if is_enough || before >= LONGEST {
                    break;
                }
                add_match(&repetition.sub, least, text, below);
                if text.len() == before {
                    break;
                }
            }
        }
        HirKind::Capture(group) => add_match(&group.sub, least, text, below),
        HirKind::Concat(parts) => {
            for part in parts {
                add_match(part, least, text, below);
            }
        }
        HirKind::Alternation(choices) => {
            add_match(&choices[below(choices.len())], least, text, below);
        }
    }
}
