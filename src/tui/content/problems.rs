//! The Problems pane: the workspace's diagnostics, from the selected one on.

use crate::tui::state::{App, Pane};
use crate::tui::text::{Block, Doc, Mark, Styled, Tone};
use crate::workspace::{Diagnostic, Severity};

/// More than any screen holds.
const MOST_SHOWN: usize = 40;
/// The most of a source line that is shown on either side of the fault, in characters.
const CONTEXT: usize = 60;

pub fn all(app: &App) -> &[Diagnostic] {
    app.project
        .as_ref()
        .map_or(&[], |project| &project.workspace.diagnostics)
}

pub fn selected(app: &App) -> Option<&Diagnostic> {
    all(app).get(app.screen.cursor(Pane::Problems).selected)
}

pub fn doc(app: &App) -> Doc<'_> {
    let mut doc = Doc::default();
    let from_selected = all(app)
        .iter()
        .skip(app.screen.cursor(Pane::Problems).selected)
        .take(MOST_SHOWN);
    for (index, problem) in from_selected.enumerate() {
        add_problem(
            &mut doc,
            problem,
            index == 0 && app.screen.focus == Pane::Problems,
        );
    }
    if doc.blocks.is_empty() {
        doc.text(
            if app.project.is_some() {
                "✓ The workspace has no problems."
            } else {
                "No workspace is open."
            },
            Tone::Dim,
        );
    }
    doc
}

pub fn tone(problem: &Diagnostic) -> Tone {
    match problem.severity {
        Severity::Error => Tone::Bad,
        Severity::Warning => Tone::Warn,
        Severity::Note => Tone::Dim,
    }
}

pub fn add_problem(doc: &mut Doc<'_>, problem: &Diagnostic, is_selected: bool) {
    let (at, tone) = (&problem.location, tone(problem));
    // The list of a schema's users can be long, and the source line matters more.
    let (message, users) = problem.fault_and_users().unwrap_or((&problem.message, ""));
    doc.gap();
    let title = Styled::new(if is_selected { "▸ " } else { "" }, Tone::Accent)
        .with(format!("{}: ", problem.severity.name()), tone);
    doc.item(0, title.with(message, Tone::Strong));
    doc.item(
        2,
        Styled::new(format!("{at}:{}", at.column), Tone::Key)
            .with(format!("  {}", problem.code), Tone::Dim),
    );
    if !problem.source_line.trim().is_empty() {
        let column = at.column.saturating_sub(1);
        let part = |skip: usize, take: usize| {
            problem
                .source_line
                .chars()
                .skip(skip)
                .take(take)
                .collect::<String>()
        };
        let (before, width) = (
            part(column.saturating_sub(CONTEXT), column.min(CONTEXT)),
            problem.width.clamp(1, 2 * CONTEXT),
        );
        let line = Styled::new(format!("{} │ ", at.line), Tone::Dim)
            .with(before.trim_start(), Tone::Plain);
        let start = line.text().len();
        let line = line.with(part(column, width), Tone::Plain);
        let range = start..line.text().len();
        let mut block = Block::from(line.with(part(column + width, CONTEXT), Tone::Plain))
            .indented(2)
            .hanging(4);
        block.marks.push(Mark { range, tone });
        doc.push(block);
    }
    if let Some(help) = &problem.suggestion {
        doc.item(2, Styled::new("help: ", Tone::Good).with(help, Tone::Plain));
    }
    if !users.is_empty() {
        doc.item(2, Styled::new(format!("(used by {users})"), Tone::Dim));
    }
}
