//! What a name says of whether its value is a secret.

/// A name that ends in one of these words tells about a secret, and does not hold it.
const ABOUT_A_SECRET: [&str; 25] = [
    "file", "path", "dir", "url", "uri", "endpoint", "name", "id", "type", "mode", "env", "var",
    "header", "field", "column", "prefix", "format", "policy", "length", "limit", "budget",
    "count", "ttl", "expiry", "stdin",
];

/// A word that ends in one of these means a credential, as `PGPASSWORD` does.
const CREDENTIALS: [&str; 6] = [
    "secret",
    "secrets",
    "password",
    "passwords",
    "passwd",
    "passphrase",
];

/// The keys that only find something.
const FINDING_KEYS: [&str; 30] = [
    "sort",
    "primary",
    "partition",
    "foreign",
    "unique",
    "range",
    "hash",
    "index",
    "join",
    "group",
    "order",
    "lookup",
    "search",
    "cache",
    "routing",
    "shard",
    "row",
    "object",
    "record",
    "item",
    "project",
    "issue",
    "space",
    "idempotency",
    "config",
    "id",
    "public",
    "redis",
    "s",
    "",
];

/// The keys that open something.
const OPENING_KEYS: [&str; 20] = [
    "api",
    "access",
    "private",
    "auth",
    "signing",
    "encryption",
    "license",
    "licence",
    "master",
    "subscription",
    "client",
    "app",
    "service",
    "account",
    "ssh",
    "deploy",
    "admin",
    "hmac",
    "webhook",
    "jwt",
];

/// The tokens that are pieces of text or places in a list.
const PLAIN_TOKENS: [&str; 13] = [
    "eos", "bos", "pad", "unk", "sep", "mask", "stop", "start", "end", "page", "next", "max",
    "design",
];

/// In a header, a URL or a program's environment, these words mean a credential too.
const SIGNS_IN: [&str; 6] = [
    "auth",
    "authorization",
    "authentication",
    "cookie",
    "sig",
    "signature",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Meaning {
    /// As `KEYWORDS` and `TOKENIZER`.
    Ordinary,
    /// As `sort_key`, `stripe_key` and `TOKEN_FILE`: the value must decide.
    Doubtful,
    /// As `api_key`, `STRIPE_KEY`, `db.authToken` and `GITHUB_PAT`.
    Credential,
}

/// The words of the name of a variable, a property, a flag, a header or a URL's parameter.
pub(super) struct Name {
    words: Vec<String>,
    /// It is in capitals. In the environment, a key is a credential unless its kind says otherwise.
    is_variable: bool,
    is_flag: bool,
}

impl Name {
    pub fn new(name: &str) -> Self {
        let in_one_word = |one: &u8, next: &u8| {
            one.is_ascii_alphabetic()
                && next.is_ascii_alphabetic()
                && !(one.is_ascii_lowercase() && next.is_ascii_uppercase())
        };
        let words = name
            .as_bytes()
            .chunk_by(in_one_word)
            .filter(|word| word[0].is_ascii_alphabetic())
            .map(|word| String::from_utf8_lossy(word).to_ascii_lowercase());
        Self {
            words: words.collect(),
            is_variable: !name.contains(char::is_lowercase),
            is_flag: name.starts_with('-'),
        }
    }

    pub fn meaning(&self) -> Meaning {
        let mut strongest = Meaning::Ordinary;
        let mut before = "";
        for word in &self.words {
            strongest = strongest.max(meaning_of(word, before, self.is_variable));
            before = word;
        }
        if self.is_about_a_secret() {
            strongest.min(Meaning::Doubtful)
        } else {
            strongest
        }
    }

    /// Whether a request signs in with it, as with `Cookie`, `X-Auth` or a bare `key`.
    pub fn signs_in(&self) -> bool {
        let has_the_word = self
            .words
            .iter()
            .any(|word| SIGNS_IN.contains(&word.as_str()));
        (has_the_word || self.words == ["key"]) && !self.is_about_a_secret()
    }

    fn is_about_a_secret(&self) -> bool {
        let words = Vec::from_iter(self.words.iter().map(String::as_str));
        match words[..] {
            // `--no-password` is a switch, and `NO_REPLY_PASSWORD` is not.
            ["no", _] => true,
            ["no", next, ..] if self.is_flag && next != "reply" => true,
            [.., "secret", "url" | "uri" | "endpoint"] => false,
            [.., last] => ABOUT_A_SECRET.contains(&last),
            [] => false,
        }
    }
}

fn meaning_of(word: &str, before: &str, is_variable: bool) -> Meaning {
    // The kind of key or token is the start of the word, or else the word before it.
    let kind = |noun: &str| match word.strip_suffix(noun)? {
        "" => Some(before),
        start => Some(start),
    };
    let means_credential = if let Some(kind) = kind("key").or_else(|| kind("keys")) {
        OPENING_KEYS.iter().any(|opens| kind.ends_with(opens))
            || kind == "secret"
            || (is_variable && !FINDING_KEYS.contains(&kind) && word.starts_with("key"))
    } else if let Some(kind) = kind("token") {
        !PLAIN_TOKENS.contains(&kind)
    } else if let Some(kind) = kind("tokens") {
        // Most names with the plural count a model's tokens.
        let opens = OPENING_KEYS.contains(&kind);
        if !opens && (!is_variable || PLAIN_TOKENS.contains(&kind)) {
            return Meaning::Ordinary;
        }
        opens
    } else if CREDENTIALS.iter().any(|noun| word.ends_with(noun)) || word == "pat" {
        true
    } else if matches!(word, "pwd" | "pass") && !before.is_empty() {
        // Alone, these are the working folder and a verdict.
        word == "pwd"
            || matches!(before, "db" | "smtp" | "redis" | "admin" | "user")
            || (is_variable && !matches!(before, "first" | "second" | "last" | "must" | "on"))
    } else if SIGNS_IN.contains(&word)
        || (word == "pass" && is_variable)
        || matches!(word, "credential" | "credentials")
    {
        false
    } else {
        return Meaning::Ordinary;
    };
    if means_credential {
        Meaning::Credential
    } else {
        Meaning::Doubtful
    }
}

/// Whether a header, a query parameter or a line of this name may hold a credential, and so is not
/// shown. That errs on the safe side, since it changes no answer.
pub fn holds_credential(name: &str) -> bool {
    let name = Name::new(name);
    name.meaning() != Meaning::Ordinary && !name.is_about_a_secret()
}
