//! Puts patterns from other engines into the ECMAScript that JSON Schema asks for.
//!
//! Only what is an error in ECMAScript, or could hardly be meant there, is rewritten.

const POSIX_CLASSES: [(&str, &str); 14] = [
    ("alnum", "0-9A-Za-z"),
    ("alpha", "A-Za-z"),
    ("ascii", r"\x00-\x7F"),
    ("blank", r" \t"),
    ("cntrl", r"\x00-\x1F\x7F"),
    ("digit", "0-9"),
    ("graph", "!-~"),
    ("lower", "a-z"),
    ("print", " -~"),
    ("punct", r"!-/:-@\[-`{-~"),
    ("space", r"\t-\r "),
    ("upper", "A-Z"),
    ("word", "0-9A-Za-z_"),
    ("xdigit", "0-9A-Fa-f"),
];

#[derive(Debug, thiserror::Error)]
pub enum Untranslatable {
    #[error("the slashes around this pattern would have to be in the value, so nothing matches")]
    Delimited,
    #[error("`[:{0}:]` is a class only inside brackets")]
    BareClass(String),
    #[error("there is no class `[:{0}:]` here")]
    UnknownClass(String),
    #[error("classes cannot be intersected with `&&` here")]
    Intersection,
}

impl Untranslatable {
    pub fn help(&self) -> String {
        match self {
            Self::Delimited => "remove them; for the flag `i`, write `(?i:…)`".to_owned(),
            Self::BareClass(name) => format!("write `[[:{name}:]]`"),
            Self::UnknownClass(_) | Self::Intersection => {
                "list the characters, as in `[A-Z]` or `[^A-Z]`".to_owned()
            }
        }
    }
}

pub fn translated(pattern: &str) -> Result<String, Untranslatable> {
    let body = pattern.trim_end_matches(['g', 'i', 'm', 's', 'u']);
    if pattern.starts_with("/^") && body.ends_with('/')
        || pattern.starts_with('/') && body.ends_with("$/")
    {
        return Err(Untranslatable::Delimited);
    }
    let mut out = String::with_capacity(pattern.len());
    let mut rest = pattern;
    while !rest.is_empty() {
        if let Some((name, _)) = posix_class(rest)
            && ranges_of(name).is_some()
        {
            return Err(Untranslatable::BareClass(name.to_owned()));
        }
        if let Some(members) = rest.strip_prefix('[') {
            rest = copy_class(members, &mut out)?;
        } else if let Some(after) = rest.strip_prefix("(?P<") {
            out.push_str("(?<");
            rest = after;
        } else if let Some((name, after)) = enclosed(rest, "(?P=", ")") {
            out.extend([r"\k<", name, ">"]);
            rest = after;
        } else if let Some((most, after)) = enclosed(rest, "{,", "}")
            && most.parse::<u32>().is_ok()
        {
            out.extend(["{0,", most, "}"]);
            rest = after;
        } else {
            let (atom, after) = first_atom(rest);
            out.push_str(match atom {
                r"\A" => "^",
                r"\Z" | r"\z" => "$",
                // The engine would take these for the edges of a word.
                r"\<" => "<",
                r"\>" => ">",
                other => other,
            });
            rest = after;
        }
    }
    Ok(out)
}

/// Copies a class whose `[` has been read, and returns what follows its `]`.
fn copy_class<'p>(mut rest: &'p str, out: &mut String) -> Result<&'p str, Untranslatable> {
    let is_set = |text: &str| {
        let escapes = [r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", r"\p{", r"\P{"];
        posix_class(text).is_some() || escapes.iter().any(|escape| text.starts_with(escape))
    };
    out.push('[');
    if let Some(after) = rest.strip_prefix('^') {
        out.push('^');
        rest = after;
    }
    let mut is_first = true;
    let mut follows_set = false;
    while !rest.is_empty() {
        let (mut member, mut after) = first_atom(rest);
        if let Some((name, beyond)) = posix_class(rest) {
            member =
                ranges_of(name).ok_or_else(|| Untranslatable::UnknownClass(name.to_owned()))?;
            after = beyond;
        }
        // A set cannot be an end of a range, so a hyphen beside one is a hyphen.
        let is_between = !is_first && !after.starts_with(']');
        if member == "-" && is_between && (follows_set || is_set(after)) {
            member = r"\-";
        }
        if rest.starts_with("&&[") {
            return Err(Untranslatable::Intersection);
        }
        // Most engines take a leading `]` as a member. ECMAScript would leave a later one unpaired.
        if member == "]" && is_first && has_unpaired_bracket(after) {
            member = r"\]";
        }
        out.push_str(member);
        if member == "]" {
            return Ok(after);
        }
        (is_first, follows_set) = (false, is_set(rest));
        rest = after;
    }
    Ok(rest)
}

/// Whether a `]` comes before any `[`.
fn has_unpaired_bracket(mut rest: &str) -> bool {
    loop {
        match first_atom(rest) {
            ("]", _) => return true,
            ("[" | "", _) => return false,
            (_, after) => rest = after,
        }
    }
}

/// Splits off one character, or one escape.
fn first_atom(text: &str) -> (&str, &str) {
    if let Some((_, after)) = enclosed(text, r"\p{", "}").or(enclosed(text, r"\P{", "}")) {
        return text.split_at(text.len() - after.len());
    }
    let characters = if text.starts_with('\\') { 2 } else { 1 };
    text.split_at(text.chars().take(characters).map(char::len_utf8).sum())
}

/// What is between `open` and `close` at the start of `text`, and what follows.
fn enclosed<'p>(text: &'p str, open: &str, close: &str) -> Option<(&'p str, &'p str)> {
    text.strip_prefix(open)?.split_once(close)
}

/// The name in a leading `[:name:]`, and what follows.
fn posix_class(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix("[:")?;
    let end = inside.find(|c: char| !c.is_ascii_alphabetic() && c != '^')?;
    let after = inside[end..].strip_prefix(":]")?;
    if end == 0 {
        None
    } else {
        Some((&inside[..end], after))
    }
}

fn ranges_of(name: &str) -> Option<&'static str> {
    let (_, ranges) = POSIX_CLASSES.iter().find(|(known, _)| *known == name)?;
    Some(ranges)
}
