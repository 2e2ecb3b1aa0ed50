//! Puts diagnostics in order, each problem once.

use indexmap::IndexSet;

use super::Diagnostic;
use super::schemas::USED_BY;
use crate::redact::Redactor;
use crate::suggest::joined;

/// The code of the note about features that a run goes ahead without.
pub const LEFT_OUT: &str = "workspace.left-out";

pub fn arranged(mut all: Vec<Diagnostic>, redactor: &Redactor) -> Vec<Diagnostic> {
    let left_out: Vec<_> = all
        .extract_if(.., |diagnostic| diagnostic.code == LEFT_OUT)
        .collect();
    if let Some(first) = left_out.first() {
        let features =
            IndexSet::<_>::from_iter(left_out.iter().map(|mention| mention.message.clone()));
        let message = format!(
            "runs go ahead without {}",
            joined(Vec::from_iter(features), "and")
        );
        all.push(
            Diagnostic {
                message,
                ..first.clone()
            }
            .help("gatewatch does not run these, and no check depends on them"),
        );
    }
    all.sort_by(|a, b| {
        (a.severity, &a.location, &a.message).cmp(&(b.severity, &b.location, &b.message))
    });
    all.dedup();
    let mut arranged = Vec::with_capacity(all.len());
    let mut all = all.into_iter().peekable();
    while let Some(mut diagnostic) = all.next() {
        if let Some((fault, user)) = diagnostic.fault_and_users() {
            let is_same = |other: &Diagnostic| {
                other.location == diagnostic.location
                    && other
                        .fault_and_users()
                        .is_some_and(|other| other.0 == fault)
            };
            let mut users = vec![user.to_owned()];
            while let Some(other) = all.next_if(is_same) {
                users.extend(other.fault_and_users().map(|(_, user)| user.to_owned()));
            }
            diagnostic.message = format!("{fault}{USED_BY}{})", joined(users, "and"));
        }
        arranged.push(diagnostic.redacted(redactor));
    }
    arranged
}
