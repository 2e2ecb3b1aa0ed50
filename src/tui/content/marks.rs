//! Marks schema errors and flagged claims in the text of a reply, each with a note under its line.

use crate::gate::{BindingMode, FlaggedItem, ShapeError};
use crate::run::{Attempt, CallId, Check, Run, Task};
use crate::tui::state::{App, Places};
use crate::tui::text::{Block, Doc, Home, Mark, Styled, Tone};

/// A note goes after the end of its line, unless that is further off than this.
const NEAR_BYTES: usize = 600;
const MOST_ITEMS: usize = 50;

pub struct Note {
    /// In the reply, until the caller places it in the text that is shown.
    pub mark: Mark,
    lines: Vec<Styled>,
}

/// The checks that did the judging: a composed skill's parts, or else the check itself.
pub fn leaves<'a>(run: &'a Run, check: &'a Check) -> Vec<&'a Check> {
    let parts = run.checks_in(&check.steps);
    let leaves: Vec<&Check> = parts.flat_map(|part| leaves(run, part)).collect();
    if leaves.is_empty() {
        vec![check]
    } else {
        leaves
    }
}

/// The checks of its coordinator's that judged a task's result beside the others.
pub fn reviews_of<'a>(run: &'a Run, task: &'a Task) -> impl Iterator<Item = &'a Check> {
    let coordinator = task.start.parent.map(|parent| &run.tasks[parent]);
    let siblings = coordinator
        .iter()
        .flat_map(|parent| &parent.children)
        .map(|sibling| &run.tasks[*sibling]);
    let redone = siblings
        .filter(|other| other.start.task > task.start.task && other.start.name == task.start.name);
    let stood = task.span.end_us.unwrap_or(u64::MAX)
        ..redone
            .map(|other| other.span.start_us)
            .min()
            .unwrap_or(u64::MAX);
    let checks = coordinator
        .into_iter()
        .flat_map(|parent| &parent.checks)
        .map(|check| &run.checks[*check]);
    checks.filter(move |check| {
        run.binding_of(check).trigger.judges_tasks() && stood.contains(&check.span.start_us)
    })
}

/// Schema errors come first.
pub fn notes(app: &App, task: &Task, index: usize) -> Vec<Note> {
    let (run, attempt): (_, &Attempt) = (&app.shown.run, &task.attempts[index]);
    let Some(call) = attempt.answer else {
        return Vec::new();
    };
    let errors = app
        .shown
        .shape(attempt)
        .into_iter()
        .flat_map(|shape| &shape.errors);
    let mut notes: Vec<Note> = errors.map(error_note).collect();
    let reviews = reviews_of(run, task).filter(|_| task.delivered == Some(index));
    for check in run
        .verdicts_on(attempt)
        .chain(reviews)
        .flat_map(|check| leaves(run, check))
    {
        let Some(verdict) = check
            .verdict
            .as_ref()
            .filter(|verdict| verdict.outcome.is_failure())
        else {
            continue;
        };
        let found = places(app, call, check, &verdict.items);
        let advisory = if run.binding_of(check).mode == BindingMode::Advisory {
            " (advisory)"
        } else {
            ""
        };
        for (item, range) in verdict
            .items
            .iter()
            .zip(found.iter())
            .filter_map(|(item, range)| Some((item, range.clone()?)))
        {
            let issue = item
                .issue
                .as_ref()
                .map(|issue| format!(": {issue}"))
                .unwrap_or_default();
            let line = Styled::new(
                format!("⚑ {}{advisory}{issue}", check.start.skill),
                Tone::Warn,
            );
            notes.push(Note {
                mark: Mark {
                    range,
                    tone: Tone::Warn,
                },
                lines: vec![line],
            });
        }
    }
    notes
}

fn error_note(error: &ShapeError) -> Note {
    let at = if error.pointer.is_empty() {
        String::new()
    } else {
        format!(" at {}", error.pointer)
    };
    let mut lines = vec![Styled::new(
        format!("✗ {}{at}: {}", error.kind.name(), error.message),
        Tone::Bad,
    )];
    lines.extend(error.rule.as_ref().map(|rule| {
        Styled::new(format!("  {} │ ", rule.location), Tone::Dim)
            .with(crate::text::shorten(rule.text.trim(), 160), Tone::Literal)
    }));
    Note {
        mark: Mark {
            range: error.span.clone(),
            tone: Tone::Bad,
        },
        lines,
    }
}

fn places(app: &App, call: CallId, check: &Check, items: &[FlaggedItem]) -> Places {
    let reply = &app.shown.run.calls[call];
    let (text, start) = (reply.text(), reply.reply.text.len() - reply.text().len());
    let find = |words: &str| {
        text.find(words)
            .map(|at| start + at..start + at + words.len())
    };
    let place = |item: &FlaggedItem| {
        let escaped = serde_json::Value::from(item.text.as_str()).to_string();
        find(&item.text).or_else(|| find(&escaped[1..escaped.len() - 1]))
    };
    app.shown.memo.items.get((call, check.start.check), || {
        items.iter().take(MOST_ITEMS).map(place).collect()
    })
}

/// Adds `block` with its notes, whose marks index its text, and brings the first note into view.
pub fn add_marked<'a>(doc: &mut Doc<'a>, mut block: Block<'a>, mut notes: Vec<Note>) {
    let first = notes.first().map(|note| note.mark.range.clone());
    notes.sort_by_key(|note| note.mark.range.end);
    block.marks = notes.iter().map(|note| note.mark.clone()).collect();
    let text = block.text();
    let mut done = 0;
    let mut indent = 0;
    for note in notes {
        let end = text.ceil_char_boundary(note.mark.range.end);
        if end > done || done == 0 {
            let near = &text[end..text.floor_char_boundary(end + NEAR_BYTES)];
            let line_end = end
                + near.find('\n').unwrap_or(if near.len() < NEAR_BYTES - 4 {
                    near.len()
                } else {
                    0
                });
            let before = &text[text.floor_char_boundary(end.saturating_sub(NEAR_BYTES))..end];
            indent = before.rsplit_once('\n').map_or(0, |(_, line)| {
                line.len() - line.trim_start_matches(' ').len()
            });
            if line_end > done {
                doc.push(block.slice(done..line_end));
            }
            done = line_end + usize::from(text[line_end..].starts_with('\n'));
        }
        note.lines
            .into_iter()
            .for_each(|line| doc.item(indent, line));
        if first == Some(note.mark.range) {
            doc.home = Home::Block(doc.blocks.len() - 1);
        }
    }
    if done < text.len() {
        doc.push(block.slice(done..text.len()));
    }
}
