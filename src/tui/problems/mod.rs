//! The Problems pane: the workspace's diagnostics. It moves like a list, one problem at a time, but
//! is drawn as a document that starts at the selected one, since each problem takes several lines.

use crate::tui::base::{Block, Doc, Ink, Pane, Scene, Styled, Underline};
use crate::workspace::{Diagnostic, Severity};

/// No screen holds this many problems.
const MOST_SHOWN: usize = 40;
/// The most of a source line that is shown on either side of the fault, in characters.
const CONTEXT: usize = 60;

pub fn all(scene: &Scene) -> &[Diagnostic] {
    scene
        .project
        .as_ref()
        .map_or(&[], |project| &project.workspace.diagnostics)
}

pub fn selected(scene: &Scene) -> Option<&Diagnostic> {
    all(scene).get(scene.screen.cursor(Pane::Problems).selected)
}

/// The tab's name with the count, which has the colour of the worst problem.
pub fn tab_name(scene: &Scene, ink: Ink) -> Styled {
    let problems = all(scene);
    let count_ink = problems.first().map_or(ink, ink_of);
    Styled::new("Problems ", ink).with(format!("({})", problems.len()), count_ink)
}

pub fn caption(scene: &Scene) -> Styled {
    scene
        .screen
        .cursor(Pane::Problems)
        .caption(all(scene).len())
}

pub fn doc(scene: &Scene) -> Doc<'_> {
    let mut doc = Doc::default();
    let selected = scene.screen.cursor(Pane::Problems).selected;
    let has_focus = scene.screen.focus == Pane::Problems;
    for (index, problem) in all(scene)
        .iter()
        .skip(selected)
        .take(MOST_SHOWN)
        .enumerate()
    {
        add_problem(&mut doc, problem, index == 0 && has_focus);
    }
    if scene.project.is_none() {
        doc.text("No workspace is open.", Ink::Dim);
    } else if doc.blocks.is_empty() {
        doc.text("✓ The workspace has no problems.", Ink::Dim);
    }
    doc
}

fn ink_of(problem: &Diagnostic) -> Ink {
    match problem.severity {
        Severity::Error => Ink::Bad,
        Severity::Warning => Ink::Warn,
        Severity::Note => Ink::Dim,
    }
}

pub fn add_problem(doc: &mut Doc<'_>, problem: &Diagnostic, is_selected: bool) {
    // The list of a schema's users can be long, so it goes after the source line.
    doc.gap();
    let mut title = Styled::default();
    if is_selected {
        title.push("▸ ", Ink::Accent);
    }
    title.push(format!("{}: ", problem.severity.name()), ink_of(problem));
    doc.item(0, title.with(&problem.message, Ink::Strong));
    let at = &problem.location;
    let place = Styled::new(format!("{at}:{}", at.column), Ink::Key);
    doc.item(2, place.with(format!("  {}", problem.code), Ink::Dim));
    if !problem.source_line.trim().is_empty() {
        doc.push(source_line(problem));
    }
    if let Some(help) = &problem.suggestion {
        doc.item(2, Styled::new("help: ", Ink::Good).with(help, Ink::Plain));
    }
    if let Some(users) = problem.users_remark() {
        doc.item(2, Styled::new(users, Ink::Dim));
    }
}

/// The line of the file, with the fault underlined.
fn source_line(problem: &Diagnostic) -> Block<'static> {
    let part =
        |skip, take| -> String { problem.source_line.chars().skip(skip).take(take).collect() };
    let column = problem.location.column.saturating_sub(1);
    let width = problem.width.clamp(1, 2 * CONTEXT);
    let before = part(column.saturating_sub(CONTEXT), column.min(CONTEXT));
    let mut line = Styled::new(format!("{} │ ", problem.location.line), Ink::Dim);
    line.push(before.trim_start(), Ink::Plain);
    let start = line.text().len();
    line.push(part(column, width), Ink::Plain);
    let range = start..line.text().len();
    line.push(part(column + width, CONTEXT), Ink::Plain);
    let mut block = Block::from(line).indented(2).hanging(4);
    block.underlines.push(Underline {
        range,
        ink: ink_of(problem),
    });
    block
}
