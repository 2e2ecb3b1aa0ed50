//! The help: every key of the key table, and what each mark means.

use crate::gate::Outcome;
use crate::report::tree::Label;
use crate::run::Status;
use crate::tui::base::{Block, Doc, Ink, KEYS, Styled, mark};

/// The width of the column of keys and marks.
const NAME_WIDTH: usize = 17;

pub fn add_help(doc: &mut Doc<'_>) {
    for (group, rows) in KEYS {
        doc.heading(group);
        for row in *rows {
            let names: Vec<_> = row.names().collect();
            add_entry(doc, Styled::new(names.join(" "), Ink::Accent), row.help);
        }
    }
    doc.heading("Marks");
    let status = |status| mark(Label::of_status(status, true));
    let dim = |text| Styled::new(text, Ink::Dim);
    let marks = [
        (status(Status::Passed), "Passed"),
        (
            status(Status::Invalid),
            "A reply does not meet its schema, or a check objects",
        ),
        (
            status(Status::Flagged),
            "Flagged: a required check fails on this answer",
        ),
        (
            mark(Label::of_outcome(Outcome::Unrecognised)),
            "Unverified: no usable verdict, which is not a pass",
        ),
        (status(Status::Failed), "An error: it could not run"),
        (status(Status::Rejected), "The input was refused"),
        (
            mark(Label::of_status(Status::Passed, false)),
            "An answer that no gate looked at",
        ),
        (dim("↩ ■ –"), "Sent back, cut short, skipped"),
        (dim("✓→✗"), "As it ran, and with the schema as it is now"),
        (
            dim("shape 1/2"),
            "Corrections spent on meeting the schema, of those allowed",
        ),
        (
            dim("revise 1/4"),
            "Revisions spent on a check's objection, of those allowed",
        ),
        (
            Styled::new("◆", Ink::Literal),
            "Proven: the check caught its canaries when they were last tried",
        ),
        (
            Styled::new("▲▲▲", Ink::Bad),
            "The value above is in no source",
        ),
        (
            Styled::new("=", Ink::Doubt),
            "A value that is derived; a sourced one is underlined",
        ),
    ];
    for (name, meaning) in marks {
        add_entry(doc, name, meaning);
    }
}

fn add_entry(doc: &mut Doc<'_>, name: Styled, meaning: &str) {
    let padding = " ".repeat(NAME_WIDTH.saturating_sub(name.width()));
    let line = name.with(padding, Ink::Plain).with(meaning, Ink::Plain);
    doc.push(Block::from(line).indented(1).hanging(NAME_WIDTH));
}
