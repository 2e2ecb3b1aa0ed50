//! What SwarmKit asks of a value, and gatewatch does not.
//!
//! Each function names what a value has against the rule, in words that fit "it has … in `key`".

use std::collections::HashSet;

use serde_json::Value;

use super::types::ValueType;

type Breach = Option<&'static str>;

fn unless(holds: bool, breach: &'static str) -> Breach {
    if holds { None } else { Some(breach) }
}

/// Whether `text` is a small letter, then small letters, digits and the `marks`.
fn is_word(text: &str, marks: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || marks.contains(c);
    text.starts_with(|c: char| c.is_ascii_lowercase()) && text.chars().all(is_allowed)
}

fn is_version(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.split('.').count() == 3 && text.split('.').all(is_digits)
}

fn has(value: &Value, key: &str) -> bool {
    !value[key].is_null()
}

/// Why SwarmKit would refuse this text, if it would.
pub fn refused_text(text: &str, expected: ValueType) -> Option<String> {
    match expected {
        ValueType::Id if !is_word(text, "-") => {
            Some(format!("an id that is not kebab-case (`{text}`)"))
        }
        ValueType::Version if !is_version(text) => {
            Some("a `version` that is not like 1.2.3".into())
        }
        ValueType::Description if text.chars().count() < 10 => {
            Some("a `description` under ten characters".into())
        }
        _ => None,
    }
}

pub fn filled(value: &Value) -> Breach {
    let is_empty = value == "" || value.as_array().is_some_and(Vec::is_empty);
    unless(!is_empty, "nothing")
}

pub fn distinct(value: &Value) -> Breach {
    let items = value.as_array()?;
    let texts: HashSet<_> = items.iter().map(Value::as_str).collect();
    unless(texts.len() == items.len(), "a repeat")
}

pub fn grant(value: &Value) -> Breach {
    let text = value.as_str()?;
    let id = text.strip_prefix("pack:").or(text.strip_prefix("server:"));
    unless(
        is_word(id.unwrap_or(text), "-"),
        "an id that is not kebab-case",
    )
}

pub fn iam_scope(value: &Value) -> Breach {
    let halves = value.as_str()?.split_once(':');
    let fits = halves.is_some_and(|(area, action)| {
        is_word(area, "_-") && is_word(&action.replace('*', "a"), "_-")
    });
    unless(fits, "a scope that is not like `repo:read`")
}

pub fn date(value: &Value) -> Breach {
    let text = value.as_str()?;
    let fits = text
        .parse::<jiff::civil::Date>()
        .is_ok_and(|date| date.to_string() == text);
    unless(fits, "a date that is not like 2031-12-25")
}

pub fn least_version(value: &Value) -> Breach {
    let version = value.as_str()?.strip_prefix(">=");
    unless(
        version.is_some_and(is_version),
        "a bound that is not like >=1.2.3",
    )
}

pub fn variable(value: &Value) -> Breach {
    let text = value.as_str()?;
    let fits = text == text.to_ascii_uppercase() && is_word(&text.to_ascii_lowercase(), "_");
    unless(fits, "a name that is not in capitals")
}

pub fn whole_synthesis(value: &Value) -> Breach {
    unless(
        has(value, "provider") && has(value, "model"),
        "no `provider` or no `model`",
    )
}

pub fn credential(value: &Value) -> Breach {
    if value["identity"] == "per-user" && has(&value["config"], "owner") {
        return Some("an `owner` with `per-user`");
    }
    unless(
        value["source"] != "plugin" || has(value, "provider_id"),
        "no `provider_id`",
    )
}

pub fn agent_skill(value: &Value) -> Breach {
    let is_web = |url: &str| url.starts_with("http://") || url.starts_with("https://");
    if !value["card_url"].as_str().is_none_or(is_web) {
        return Some("a `card_url` that is not HTTP");
    }
    let has_one = has(value, "topology") != has(value, "card_url");
    unless(has_one, "both or neither of `topology` and `card_url`")
}

pub fn event_sink(value: &Value) -> Breach {
    unless(
        value["sink"] != "webhook" || has(value, "url"),
        "a webhook without `url`",
    )
}

pub fn compression(value: &Value) -> Breach {
    unless(
        value["backend"] != "plugin" || has(value, "backend_class"),
        "no `backend_class`",
    )
}

pub fn compression_override(value: &Value) -> Breach {
    unless(
        has(value, "match") || has(value, "match_server"),
        "no `match`",
    )
}

pub fn sign_in(value: &Value) -> Breach {
    match value["provider"].as_str()? {
        "api_key" => unless(has(&value["config"], "keys"), "no `config.keys`"),
        "jwt" => unless(has(&value["config"], "issuer"), "no `config.issuer`"),
        _ => None,
    }
}

pub fn api_key(value: &Value) -> Breach {
    unless(
        !has(value, "tier") || !has(value, "scopes"),
        "both `tier` and `scopes`",
    )
}

pub fn two_or_more(value: &Value) -> Breach {
    unless(value.as_array()?.len() >= 2, "fewer than two entries")
}
