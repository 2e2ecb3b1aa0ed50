//! Finds the secrets that nobody declared, by their names and by their looks.
//!
//! A wrong guess cuts an ordinary word out of answers. So it takes a name that means a credential
//! or a value that looks like one, and the value must be long enough.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::is_long_enough;
use super::names::{Meaning, Name};

/// How the keys of well-known services start. The last is any JSON Web Token.
const KEY_STARTS: [&str; 20] = [
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "hf_",
    "gsk_",
    "npm_",
    "eyJ",
];
const SHORTEST_KNOWN_KEY: usize = 20;

/// Whether the value of a variable, a property or a flag is taken for a secret.
pub fn looks_secret(name: &str, value: &str) -> bool {
    match Name::new(name).meaning() {
        Meaning::Credential => true,
        Meaning::Doubtful => {
            has_known_start(value)
                || looks_random(value)
                || looks_like_password(value)
                || is_known_key(value)
        }
        Meaning::Ordinary => is_known_key(value),
    }
}

fn has_known_start(value: &str) -> bool {
    KEY_STARTS.iter().any(|start| value.starts_with(start))
}

fn is_known_key(value: &str) -> bool {
    let is_token = has_known_start(value)
        && value.len() >= SHORTEST_KNOWN_KEY
        && !value.trim_end().contains(char::is_whitespace)
        && looks_random(value);
    is_token || (value.contains("-----BEGIN ") && value.contains("PRIVATE KEY-----"))
}

/// Whether `value` mixes letters, digits and a sign that no name, path or address has.
fn looks_like_password(value: &str) -> bool {
    value.contains(char::is_alphabetic)
        && value.contains(char::is_numeric)
        && value.contains(['!', '@', '$', '^', '&', '*'])
        && !value.contains([' ', '.', '/', '{'])
}

/// Whether some part of `value` is neither a word, a number, nor a word with a number after it.
fn looks_random(value: &str) -> bool {
    value
        .split(|character: char| !character.is_ascii_alphanumeric())
        .any(|part| {
            let runs = part
                .as_bytes()
                .chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit())
                .count();
            let capitals = part.bytes().filter(u8::is_ascii_uppercase).count();
            let is_jumbled = capitals > 3 && capitals < part.len() && capitals * 3 > part.len();
            runs > 3 || part.len() >= 24 || (part.len() >= 12 && (runs > 1 || is_jumbled))
        })
}

/// The secrets in a variable or a property: its whole value, or those of the URL, the JSON or the
/// connection string in it.
pub fn secrets_in_value(name: &str, value: &str) -> Vec<String> {
    let mut secrets = credentials_in_url(value);
    if value.starts_with('{')
        && let Ok(json) = serde_json::from_str(value)
    {
        secrets.extend(secrets_in_json("", &json));
    } else if value.contains(';') {
        secrets.extend(secrets_in_pairs(value.split(';'), &['=']));
    }
    if looks_secret(name, value) {
        secrets.push(value.trim().to_owned());
    }
    long_enough(secrets)
}

/// The secrets inside a credential that is a document, such as `TOKEN=X` or a client's JSON.
pub fn secrets_in_credential(text: &str) -> Vec<String> {
    let mut secrets = secrets_in_value("", text);
    secrets.extend(secrets_in_pairs(text.lines(), &['=', ':']));
    secrets
}

fn secrets_in_json(name: &str, json: &Value) -> Vec<String> {
    match json {
        Value::String(text) => secrets_in_setting(name, text),
        Value::Array(items) => items
            .iter()
            .flat_map(|item| secrets_in_json(name, item))
            .collect(),
        Value::Object(members) => members
            .iter()
            .flat_map(|(key, member)| secrets_in_json(key, member))
            .collect(),
        _ => Vec::new(),
    }
}

fn secrets_in_pairs<'t>(pairs: impl Iterator<Item = &'t str>, signs: &[char]) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in pairs.filter_map(|pair| pair.split_once(signs)) {
        let name = name.split_whitespace().last().unwrap_or_default();
        let value = value.trim().trim_matches(['"', '\'']);
        secrets.extend(credentials_in_url(value));
        // A connection string calls its password `Pwd`.
        if looks_secret(name, value) || name == "Pwd" {
            secrets.push(value.to_owned());
        }
    }
    long_enough(secrets)
}

/// The secrets in a header or in an entry of a program's environment.
pub fn secrets_in_setting(name: &str, value: &str) -> Vec<String> {
    let mut secrets = secrets_in_value(name, value);
    if looks_secret(name, value) || Name::new(name).signs_in() {
        secrets.push(value.trim().to_owned());
        // A token may be shown without its `Bearer`, and each of several cookies is secret.
        let parts = value.split(';');
        secrets.extend(parts.filter_map(|part| Some(part.split_whitespace().last()?.to_owned())));
    }
    long_enough(secrets)
}

/// The secrets in a command line: `--api-key=X`, `--api-key X`, `API_KEY=X`, `Authorization: X`,
/// URLs and well-known keys, also where one argument is itself a command line.
pub fn secrets_in_command(words: &[String]) -> Vec<String> {
    let mut secrets = Vec::new();
    let mut before = "";
    for word in words {
        let is_flags_value =
            before.starts_with('-') && !before.contains('=') && !word.starts_with('-');
        secrets.extend(secrets_in_value(
            if is_flags_value { before } else { "" },
            word,
        ));
        if matches!(before, "-u" | "--user" | "--proxy-user")
            && let Some((user, password)) = word.split_once(':')
            && password != user
            && !password.starts_with("//")
            && is_long_enough(password)
        {
            secrets.push(password.to_owned());
        }
        let inner = shell_words::split(word).unwrap_or_default();
        if inner.len() > 1 {
            secrets.extend(secrets_in_command(&inner));
        }
        if let Some((name, value)) = word.split_once(['=', ':'])
            && !name.contains(char::is_whitespace)
        {
            if name.starts_with('-') {
                secrets.extend(secrets_in_command(&[name.to_owned(), value.to_owned()]));
            } else if word[name.len()..].starts_with(':') || inner.len() <= 1 || is_flags_value {
                secrets.extend(secrets_in_setting(name, value.trim()));
            }
        }
        before = word;
    }
    // A placeholder or a shell's variable only says where the value comes from.
    secrets.retain(|secret| !secret.starts_with('$') && !secret.ends_with('}'));
    secrets
}

/// The password and the credential parameters of the URL that `text` ends in, each as it is written
/// and as it is decoded.
pub fn credentials_in_url(text: &str) -> Vec<String> {
    let Some(scheme_end) = text.find("://") else {
        return Vec::new();
    };
    let start = text[..scheme_end]
        .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '+')
        .len();
    let parsed = url::Url::parse(&text[start..]);
    let (user, mut passwords, query) = match &parsed {
        Ok(url) => (url.username(), Vec::from_iter(url.password()), url.query()),
        Err(_) => loose_parts(&text[scheme_end + "://".len()..]),
    };
    // In `postgres:postgres@`, the password is a plain word that the URL shows anyway.
    passwords.retain(|password| *password != user);
    let parameters = query
        .into_iter()
        .flat_map(|query| query.split('&'))
        .filter_map(|pair| pair.split_once('='))
        .chain([("", user)]);
    let written = parameters
        .filter(|(name, value)| looks_secret(name, value) || Name::new(name).signs_in())
        .map(|(_, value)| value)
        .chain(passwords);
    let spellings = written.flat_map(|value| {
        [
            value.to_owned(),
            percent_decode_str(value).decode_utf8_lossy().into_owned(),
        ]
    });
    long_enough(spellings.collect())
}

/// The user, the possible passwords and the query of an address that only its own client can read,
/// such as one with several hosts. Any `@` may be the one that ends the password.
fn loose_parts(after_scheme: &str) -> (&str, Vec<&str>, Option<&str>) {
    let address = after_scheme.split_whitespace().next().unwrap_or_default();
    let query = address.rsplit_once('?').map(|(_, query)| query);
    match address.split_once(':') {
        Some((user, rest)) if !user.contains('/') => {
            let passwords = rest.match_indices('@').map(|(end, _)| &rest[..end]);
            (user, passwords.collect(), query)
        }
        _ => ("", Vec::new(), query),
    }
}

fn long_enough(mut guesses: Vec<String>) -> Vec<String> {
    guesses.retain(|guess| is_long_enough(guess));
    guesses
}
