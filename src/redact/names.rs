//! Which names say that their value is a secret.

use percent_encoding::percent_decode_str;

/// Last words that make a name one of where a secret is kept, not of the secret.
const POINTERS: [&str; 10] = ["file", "path", "dir", "url", "uri", "endpoint", "name", "id", "type", "mode"];

fn words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_ascii_alphabetic())
        .filter(|word| !word.is_empty())
        .map(str::to_ascii_lowercase)
        .collect()
}

/// For a variable or a property. `API_KEY` and `db.authToken` do; `KEYWORDS`, `TOKENIZER` and
/// `max_tokens` do not.
pub fn looks_secret(name: &str) -> bool {
    let is_secret = |word: &String| {
        word.ends_with("key") || word.ends_with("token") || word.contains("secret") || word.contains("passw")
    };
    words(name).iter().any(is_secret)
}

/// For a header, a query parameter or an `env` entry: also `Cookie` and `X-Auth`, but not `TOKEN_FILE`.
pub fn holds_credential(name: &str) -> bool {
    let words = words(name);
    let signs_in = |word: &String| {
        matches!(word.as_str(), "auth" | "authorization" | "authentication" | "cookie" | "sig" | "signature")
    };
    (looks_secret(name) || words.iter().any(signs_in))
        && !words.last().is_some_and(|last| POINTERS.contains(&last.as_str()))
}

/// The password and the credential parameters in a URL, as written and as decoded.
pub fn credentials_in_url(url: &str) -> Vec<String> {
    let Ok(url) = url::Url::parse(url) else { return Vec::new() };
    let parameters =
        url.query().into_iter().flat_map(|query| query.split('&')).filter_map(|pair| pair.split_once('='));
    let written =
        parameters.filter(|(name, _)| holds_credential(name)).map(|(_, value)| value).chain(url.password());
    written
        .flat_map(|value| [value.to_owned(), percent_decode_str(value).decode_utf8_lossy().into_owned()])
        .collect()
}
