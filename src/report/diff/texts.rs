//! Two texts as one, with the words that changed marked.

use super::CONTEXT;
use crate::report::lines::{Line, Report, Tone};
use crate::report::word_diff::{Tag, word_diff};

/// Adds the lines with a change in them, and a few around each.
pub(super) fn add_changes(report: &mut Report, old: &str, new: &str) {
    let lines = marked_lines(old, new);
    let changed: Vec<bool> = lines
        .iter()
        .map(|line| line.iter().any(|span| span.tone != Tone::Plain))
        .collect();
    let is_shown = |index: usize| {
        let near = index.saturating_sub(CONTEXT)..changed.len().min(index + CONTEXT + 1);
        changed[near].contains(&true)
    };
    for (index, line) in lines.into_iter().enumerate() {
        if is_shown(index) {
            report.line(2, [Tone::Dim.of("│ ")].into_iter().chain(line));
        } else if index == 0 || is_shown(index - 1) {
            report.line(2, [Tone::Dim.of("⋮")]);
        }
    }
}

fn marked_lines(old: &str, new: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut line = Line::new();
    for piece in word_diff(old, new) {
        for part in piece.text.split_inclusive('\n') {
            let text = part.strip_suffix('\n').unwrap_or(part);
            let shown = if text.is_empty() { "↵" } else { text };
            line.push(match piece.tag {
                Tag::Same => Tone::Plain.of(text),
                Tag::Removed => Tone::Removed.of(format!("[-{shown}-]")),
                Tag::Added => Tone::Added.of(format!("{{+{shown}+}}")),
            });
            if part.ends_with('\n') {
                lines.push(std::mem::take(&mut line));
            }
        }
    }
    if !line.is_empty() {
        lines.push(line);
    }
    lines
}
