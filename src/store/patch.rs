//! One request body written in terms of the one before, which it mostly repeats.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// A line break inside a JSON string.
const LINE_BREAK: &str = "\\n";
/// A shorter line costs less than a reference to it.
const SHORTEST_COPY: usize = 16;
const BLOCK: usize = 256;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Patch {
    /// From and to a byte offset in the earlier body.
    Copy(usize, usize),
    New(String),
}

/// An agent's requests share their two ends. A judge's share lines, between tags that differ.
pub(super) fn between(old: &str, new: &str) -> Vec<Patch> {
    let prefix = new.floor_char_boundary(shared_start(old.as_bytes(), new.as_bytes()));
    let suffix = shared(old[prefix..].bytes().rev(), new[prefix..].bytes().rev());
    let new_end = new.ceil_char_boundary(new.len() - suffix);
    let old_end = old.len() - (new.len() - new_end);

    let (mut known, mut offset) = (HashMap::new(), prefix);
    for line in old[prefix..old_end].split_inclusive(LINE_BREAK) {
        if line.len() >= SHORTEST_COPY {
            known.entry(line).or_insert(offset);
        }
        offset += line.len();
    }
    let mut parts = vec![Patch::Copy(0, prefix)];
    for line in new[prefix..new_end].split_inclusive(LINE_BREAK) {
        match (parts.last_mut(), known.get(line)) {
            (Some(Patch::Copy(_, end)), _) if old[*end..].starts_with(line) => *end += line.len(),
            (_, Some(&start)) => parts.push(Patch::Copy(start, start + line.len())),
            (Some(Patch::New(text)), None) => text.push_str(line),
            (_, None) => parts.push(Patch::New(line.to_owned())),
        }
    }
    parts.push(Patch::Copy(old_end, old.len()));
    parts
}

/// None if the parts were not made from `old`.
pub(super) fn apply(old: &str, parts: &[Patch]) -> Option<String> {
    let texts = parts.iter().map(|part| match part {
        Patch::Copy(start, end) => old.get(*start..*end),
        Patch::New(text) => Some(text.as_str()),
    });
    texts.collect()
}

/// A request starts with nearly all of the one before, so whole blocks are compared first.
fn shared_start(one: &[u8], other: &[u8]) -> usize {
    let blocks = one.chunks_exact(BLOCK).zip(other.chunks_exact(BLOCK));
    let same = BLOCK * blocks.take_while(|(one, other)| one == other).count();
    same + shared(one[same..].iter().copied(), other[same..].iter().copied())
}

fn shared(one: impl Iterator<Item = u8>, other: impl Iterator<Item = u8>) -> usize {
    one.zip(other)
        .take_while(|(one, other)| one == other)
        .count()
}
