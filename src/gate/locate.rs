//! Finds where the value that a JSON pointer names is written.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::value::RawValue;

use super::json::{entries, range_within};

/// Where a value is written: its key, if it has one, and the value itself.
pub(super) struct MemberSpan {
    pub key: Option<Range<usize>>,
    pub value: Range<usize>,
}

/// A value as it is written, after its key if it has one.
type Member<'a> = (Option<&'a str>, &'a str);

/// Finds pointers in a JSON text. It reads each array and object once, however many lead into it.
pub(super) struct Locator<'a> {
    text: &'a str,
    /// The members of each array and object that has been read, by the offset where it starts.
    members: BTreeMap<usize, Vec<Member<'a>>>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            members: BTreeMap::new(),
        }
    }

    pub fn locate(&mut self, pointer: &str) -> Option<MemberSpan> {
        let text = self.text;
        let mut member: Member<'a> = (None, text.trim());
        for step in pointer.split('/').skip(1) {
            let (_, parent) = member;
            let members = self.members.entry(range_within(text, parent).start);
            let members = members.or_insert_with(|| members_of(parent).unwrap_or_default());
            member = if parent.starts_with('[') {
                *members.get(step.parse::<usize>().ok()?)?
            } else {
                *members
                    .iter()
                    .find(|(key, _)| key.is_some_and(|key| is_step(key, step)))?
            };
        }
        let (key, value) = member;
        Some(MemberSpan {
            key: key.map(|key| range_within(text, key)),
            value: range_within(text, value),
        })
    }
}

fn members_of(value: &str) -> Option<Vec<Member<'_>>> {
    if value.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(value).ok()?;
        return Some(items.into_iter().map(|item| (None, item.get())).collect());
    }
    let members = entries(value)?.into_iter();
    Some(members.map(|(key, value)| (Some(key), value)).collect())
}

/// Whether a key, with its quotes and escapes, is the one that a pointer's step names.
fn is_step(key: &str, step: &str) -> bool {
    if !key.contains('\\') && !step.contains('~') {
        return &key[1..key.len() - 1] == step;
    }
    serde_json::from_str::<String>(key)
        .is_ok_and(|key| key == step.replace("~1", "/").replace("~0", "~"))
}
