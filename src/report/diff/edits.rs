//! The edits to the workspace's files between two runs.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::time::Instant;

use similar::{ChangeTag, group_diff_ops};

use super::{CONTEXT, Files};
use crate::report::lines::{Report, Tone};
use crate::report::word_diff::{BUDGET, changes, lines};

pub(super) fn add_edits(report: &mut Report, files: [Result<Files, impl Display>; 2]) {
    report.heading("Workspace edits");
    let note = match files {
        [Err(error), _] | [_, Err(error)] => format!("unknown: {error}"),
        [Ok(old), Ok(new)] if old.is_empty() || new.is_empty() => {
            "unknown: this history lacks the files of one of the runs".to_owned()
        }
        [Ok(old), Ok(new)] if old == new => "none".to_owned(),
        [Ok(old), Ok(new)] => return add_files(report, &old, &new),
    };
    report.line(2, [Tone::Dim.of(note)]);
}

fn add_files(report: &mut Report, old: &Files, new: &Files) {
    let paths: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    for path in paths {
        match (old.get(path), new.get(path)) {
            (Some(was), Some(is)) => add_hunks(report, path, was, is),
            (None, _) => {
                let note = format!("{path} (used only by the second run)");
                report.line(2, [Tone::Added.of(note)]);
            }
            (_, None) => {
                let note = format!("{path} (used only by the first run)");
                report.line(2, [Tone::Removed.of(note)]);
            }
        }
    }
}

fn add_hunks(report: &mut Report, path: &str, old: &str, new: &str) {
    let (old, new) = (lines(old), lines(new));
    for hunk in group_diff_ops(changes(&old, &new, Instant::now() + BUDGET), CONTEXT) {
        let first_line = hunk[0].new_range().start + 1;
        report.line(2, [Tone::Plain.of(format!("{path}:{first_line}"))]);
        for change in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
            let (tone, sign) = match change.tag() {
                ChangeTag::Equal => (Tone::Dim, ' '),
                ChangeTag::Delete => (Tone::Removed, '-'),
                ChangeTag::Insert => (Tone::Added, '+'),
            };
            let text = change.value().trim_end_matches(['\r', '\n']);
            report.line(2, [tone.of(format!("{sign} {text}"))]);
        }
    }
}
