//! Which names say that their value is a secret.

use percent_encoding::percent_decode_str;

/// A name that ends in one of these words says where a secret is kept, and does not hold it.
const POINTERS: [&str; 10] = [
    "file", "path", "dir", "url", "uri", "endpoint", "name", "id", "type", "mode",
];

fn words(name: &str) -> Vec<String> {
    let in_one_word = |one: &u8, next: &u8| {
        one.is_ascii_alphabetic()
            && next.is_ascii_alphabetic()
            && !(one.is_ascii_lowercase() && next.is_ascii_uppercase())
    };
    let words = name
        .as_bytes()
        .chunk_by(in_one_word)
        .filter(|word| word[0].is_ascii_alphabetic());
    words
        .map(|word| String::from_utf8_lossy(word).to_ascii_lowercase())
        .collect()
}

/// Whether the name of a variable or a property suggests a secret. `API_KEY` and `db.authToken` do;
/// `KEYWORDS`, `TOKENIZER` and `max_tokens` do not.
pub fn looks_secret(name: &str) -> bool {
    let is_secret = |word: &String| {
        ["key", "keys", "token"]
            .iter()
            .any(|ending| word.ends_with(ending))
    };
    let whole = name.to_ascii_lowercase();
    words(name).iter().any(is_secret) || whole.contains("secret") || whole.contains("passw")
}

/// Whether a header, a query parameter or an `env` entry of this name holds a credential. Unlike
/// `looks_secret`, it counts `Cookie` and `X-Auth`, and not `TOKEN_FILE`.
pub fn holds_credential(name: &str) -> bool {
    let words = words(name);
    let signs_in = |word: &String| {
        matches!(
            word.as_str(),
            "auth" | "authorization" | "authentication" | "cookie" | "sig" | "signature"
        )
    };
    (looks_secret(name) || words.iter().any(signs_in))
        && !words
            .last()
            .is_some_and(|last| POINTERS.contains(&last.as_str()))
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
    let Ok(url) = url::Url::parse(&text[start..]) else {
        return Vec::new();
    };
    // In `postgres:postgres@`, the password is a plain word that the URL shows anyway.
    let password = url
        .password()
        .filter(|password| *password != url.username());
    let parameters = url
        .query()
        .into_iter()
        .flat_map(|query| query.split('&'))
        .filter_map(|pair| pair.split_once('='));
    let written = parameters
        .filter(|(name, _)| holds_credential(name))
        .map(|(_, value)| value)
        .chain(password);
    written
        .flat_map(|value| {
            [
                value.to_owned(),
                percent_decode_str(value).decode_utf8_lossy().into_owned(),
            ]
        })
        .collect()
}
