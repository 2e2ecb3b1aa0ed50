//! Puts diagnostics in order, with each problem once.

use indexmap::IndexSet;

use super::Diagnostic;
use super::source::Node;
use crate::redact::Redactor;
use crate::suggest::joined;

/// The code of a note whose message is the name of a feature that runs go ahead without.
const LEFT_OUT: &str = "workspace.left-out";

/// Notes one use of such a feature. `arranged` joins all these notes into one.
pub fn left_out(feature: &str, at: Node<'_>) -> Diagnostic {
    at.note(LEFT_OUT, feature)
}

/// Sorts, merges and redacts the diagnostics.
pub fn arranged(mut all: Vec<Diagnostic>, redactor: &Redactor) -> Vec<Diagnostic> {
    join_left_out_notes(&mut all);
    all.sort_by(|a, b| {
        let by_place = (a.severity, &a.location).cmp(&(b.severity, &b.location));
        by_place.then_with(|| a.full_message().cmp(&b.full_message()))
    });
    all.dedup();
    let mut arranged = Vec::with_capacity(all.len());
    let mut all = all.into_iter().peekable();
    while let Some(mut diagnostic) = all.next() {
        while let Some(other) = all.next_if(|other| is_same_schema_fault(&diagnostic, other)) {
            diagnostic.used_by.extend(other.used_by);
        }
        arranged.push(diagnostic.redacted(redactor));
    }
    arranged
}

/// Whether the two differ only in who uses the faulty schema.
fn is_same_schema_fault(a: &Diagnostic, b: &Diagnostic) -> bool {
    !a.used_by.is_empty()
        && !b.used_by.is_empty()
        && a.location == b.location
        && a.message == b.message
}

/// Replaces all `LEFT_OUT` notes with one, at the place of the first.
fn join_left_out_notes(all: &mut Vec<Diagnostic>) {
    let notes: Vec<_> = all
        .extract_if(.., |diagnostic| diagnostic.code == LEFT_OUT)
        .collect();
    let Some(first) = notes.first() else {
        return;
    };
    let features: IndexSet<_> = notes.iter().map(|note| note.message.clone()).collect();
    let mut help = "gatewatch does not run these, and no check depends on them".to_owned();
    if features.contains("memory") {
        help += "; SwarmKit has memory unless workspace.yaml says `memory: {enabled: false}`";
    }
    let features = joined(Vec::from_iter(features), "and");
    let note = Diagnostic {
        message: format!("runs go ahead without {features}"),
        ..first.clone()
    };
    all.push(note.help(help));
}
