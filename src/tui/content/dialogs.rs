//! What the pickers, the editors, the approval prompt and the eval grid say.

use super::{List, ListRow, agents, brief, json_or_text};
use crate::engine::ApprovalRequest;
use crate::tui::state::{App, Editor, EditorUse, EvalGrid, JsonText, Overlay, Picker, Topic};
use crate::tui::text::{Block, Doc, Styled, Tone};

/// The keys of whatever is in front of the panes.
pub fn hints(app: &App) -> Option<Vec<(&'static str, &'static str)>> {
    if app.pending_approval().is_some() {
        return Some(vec![
            ("y", "run it"),
            ("n", "refuse"),
            ("↑↓", "scroll"),
            ("Ctrl-C", "cancel the run"),
        ]);
    }
    let close = ("Esc", "close");
    Some(match app.overlay.as_ref()? {
        Overlay::Reader(reader) => match reader.topic {
            Topic::Checks { .. } => vec![
                close,
                ("←→", "evaluation"),
                ("↑↓", "scroll"),
                ("e", "edit the skill"),
                ("/", "search"),
                ("y", "copy"),
            ],
            Topic::Binding(_) | Topic::Problem(_) => vec![close, ("e", "edit"), ("y", "copy")],
            _ => vec![close, ("↑↓", "scroll"), ("/", "search"), ("y", "copy")],
        },
        Overlay::Picker(_) => vec![("Enter", "choose"), ("↑↓", "select"), close],
        Overlay::Editor(editor) => match editor.purpose {
            EditorUse::Input { .. } => vec![
                ("Enter", "run"),
                ("Tab", "topology"),
                ("↑↓", "other inputs"),
                ("Ctrl-J", "new line"),
                close,
            ],
            EditorUse::Reply { .. } => vec![
                ("Enter", "fork with this reply"),
                ("Ctrl-J", "new line"),
                ("Ctrl-A", "select all"),
                close,
            ],
        },
        Overlay::Evals => {
            vec![
                ("Enter", "open the run"),
                ("←↑↓→", "case"),
                ("PgDn", "report"),
                ("E", "run a set"),
                close,
            ]
        }
        Overlay::Prompt(_) => return None,
    })
}

pub fn choices(picker: &Picker) -> List<'_> {
    let matching = picker.matching();
    let column = picker
        .choices
        .iter()
        .map(|choice| choice.name.chars().count())
        .max()
        .unwrap_or(0)
        .min(32);
    let length = matching.len();
    let row = move |index: usize| {
        let choice = matching[index].1;
        ListRow {
            left: Styled::new(format!("{:column$}  ", choice.name), Tone::Plain)
                .then(&choice.detail),
            ..ListRow::default()
        }
    };
    List {
        length,
        row: Box::new(row),
        empty: "Nothing matches.",
    }
}

/// Its title and its caption.
pub fn editor_title(app: &App, editor: &Editor) -> (String, Styled) {
    match &editor.purpose {
        EditorUse::Input {
            topology,
            offers,
            offered,
        } => {
            let offer = offers.get(*offered).filter(|_| editor.is_as_offered());
            let source =
                offer.map(|(source, _)| format!("{source} · {} of {}", offered + 1, offers.len()));
            (
                format!("Run ‹ {topology} ›"),
                Styled::new(source.unwrap_or_default(), Tone::Dim),
            )
        }
        EditorUse::Reply { task, attempt } => {
            let agent = app
                .shown
                .run
                .tasks
                .get(task.index())
                .map(agents::name)
                .unwrap_or_default();
            (
                format!("Reply for {}, attempt {}", agent.text(), attempt + 1),
                Styled::default(),
            )
        }
    }
}

pub fn remarks(editor: &Editor) -> Doc<'_> {
    let mut doc = Doc::default();
    editor
        .remarks
        .iter()
        .for_each(|remark| doc.item(0, remark.clone()));
    doc
}

pub fn approval<'a>(app: &App, request: &'a ApprovalRequest) -> Doc<'a> {
    let mut doc = Doc::default();
    doc.push(
        Styled::new(&request.agent, Tone::Strong)
            .with(" wants to call ", Tone::Plain)
            .with(&request.skill, Tone::Accent)
            .with(" with:", Tone::Plain),
    );
    doc.gap();
    doc.push(json_or_text(
        app,
        JsonText::Whole(request.arguments.clone()),
        &request.arguments,
    ));
    doc
}

pub fn eval_score(grid: &EvalGrid) -> Styled {
    let count = |passed| {
        grid.results
            .iter()
            .flatten()
            .filter(|result| result.passed == passed)
            .count()
    };
    Styled::new(
        if grid.is_outdated {
            "edited since · "
        } else {
            ""
        },
        Tone::Warn,
    )
    .with(
        format!("{} passed", count(true)),
        if grid.is_outdated {
            Tone::Dim
        } else {
            Tone::Good
        },
    )
    .with(", ", Tone::Dim)
    .with(
        format!("{} failed", count(false)),
        if count(false) > 0 {
            Tone::Bad
        } else {
            Tone::Dim
        },
    )
    .with(format!(" of {}", grid.results.len()), Tone::Dim)
}

pub fn eval_cell(app: &App, grid: &EvalGrid, case: usize) -> Styled {
    let mark = match &grid.results[case] {
        Some(result) if result.passed => Styled::new("✓", Tone::Good),
        Some(_) => Styled::new("✗", Tone::Bad),
        None if grid.is_running() => Styled::new(app.spinner(), Tone::Accent),
        None => Styled::new("■", Tone::Dim),
    };
    mark.with(format!(" {}", grid.set.cases[case].id), Tone::Plain)
}

/// The selected case, and under it the set's report.
pub fn eval_details(grid: &EvalGrid) -> Doc<'_> {
    let mut doc = Doc::default();
    if let Some(result) = grid.results.get(grid.selected) {
        doc.field("input", brief(&grid.inputs[grid.selected]));
        doc.field(
            "status",
            result.as_ref().map_or("not finished", |result| {
                result
                    .status
                    .map_or("input refused", |status| status.name())
            }),
        );
        result
            .iter()
            .flat_map(|result| &result.reasons)
            .for_each(|reason| doc.item(0, Styled::new(format!("✗ {reason}"), Tone::Bad)));
    }
    doc.gap();
    if let Some(report) = &grid.report {
        doc.push(Block::from(report.clone()).hanging(2));
    }
    doc
}
