//! Short forms of long texts and large numbers.

use crate::text::glimpse;

/// The start of a text on one line, at a cost that does not depend on its length.
pub fn brief(text: &str) -> String {
    glimpse(text, 200)
}

/// Writes a count as "840", "3.1k" or "1.2M".
pub fn compact(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..1_000_000 => format!("{}.{}k", count / 1000, count % 1000 / 100),
        _ => format!("{}.{}M", count / 1_000_000, count % 1_000_000 / 100_000),
    }
}
