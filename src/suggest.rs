//! Finds the name that was probably meant.

use strsim::osa_distance;

/// Longer text is not a name, and comparing it would be slow.
const LONGEST_NAME: usize = 100;
const MOST_LISTED: usize = 8;

/// The known name closest to `name`, if any is close.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let folded = |text: &str| text.to_lowercase().replace(['_', ' '], "-");
    let name = folded(name);
    let allowed = (name.chars().count() / 3).max(1);
    let scored = known
        .into_iter()
        .filter(|other| other.len().abs_diff(name.len()) <= allowed * 2);
    let scored = scored.map(|other| (osa_distance(&name, &folded(other)), other));
    scored
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, other)| other)
}

/// Whether the two are exactly one edit or one swap apart.
pub fn is_near_miss(name: &str, other: &str) -> bool {
    name.len() <= LONGEST_NAME
        && name.len().abs_diff(other.len()) <= 4
        && osa_distance(name, other) == 1
}

/// Names the nearest known name, else the choices if they are few, else says `otherwise`.
pub fn did_you_mean<'a>(
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
    otherwise: &str,
) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(name, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() || known.len() > MOST_LISTED => otherwise.to_owned(),
        None => format!("use {}", listed(known, "or")),
    }
}

/// "`a`, `b` or `c`".
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>, conjunction: &str) -> String {
    joined(
        names.into_iter().map(|name| format!("`{name}`")).collect(),
        conjunction,
    )
}

/// "a, b and c", with a long list cut short.
pub fn joined(mut items: Vec<String>, conjunction: &str) -> String {
    if items.len() > MOST_LISTED + 1 {
        let more = items.split_off(MOST_LISTED).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => items.concat(),
    }
}
