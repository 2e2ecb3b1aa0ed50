//! The editor for a run's input or a typed reply, which checks its text as it changes.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui_textarea::{TextArea, WrapMode};

use super::{Attempted, dialogs, launch, running};
use crate::gate::{ShapeError, judge_shape};
use crate::run::{Run, TaskId};
use crate::text::stand_in;
use crate::tui::jobs::Jobs;
use crate::tui::state::{App, Editor, EditorUse, Overlay};
use crate::tui::text::{Styled, Tone};

/// Opens with `text` selected if it is only an offer, so that typing replaces it.
pub fn open(app: &mut App, purpose: EditorUse, text: &str, selected: bool) {
    let mut area = dialogs::text_area(text);
    area.set_wrap_mode(WrapMode::WordOrGlyph);
    area.set_placeholder_text("Type or paste here");
    if selected && !text.is_empty() {
        area.select_all();
    }
    app.overlay = Some(Overlay::Editor(Box::new(Editor {
        purpose,
        area,
        remarks: Vec::new(),
    })));
    remark(app);
}

pub fn open_reply(app: &mut App) -> Attempted {
    let (task, attempt) = running::forkable(app)?;
    let (agent, text) = reply_of(&app.shown.run, task, attempt).unwrap_or_default();
    open(app, EditorUse::Reply { task, attempt }, &text, false);
    if let Some((_, draft)) = app
        .drafts
        .reply
        .clone()
        .filter(|(speaker, _)| *speaker == agent)
    {
        edit(app, |area| {
            area.select_all();
            area.insert_str(draft);
        });
        app.notify(
            "This is your draft. Ctrl-Z twice brings back the agent's reply.",
            Tone::Dim,
        );
    }
    Ok(())
}

/// An attempt's agent, and what it said.
fn reply_of(run: &Run, task: TaskId, attempt: usize) -> Option<(String, String)> {
    let task = run.tasks.get(task.index())?;
    let text = run
        .latest_call(task.attempts.get(attempt)?)
        .map_or("", |call| call.text());
    Some((task.start.agent.clone(), text.to_owned()))
}

/// Closes the editor, and says whether that left a draft.
pub fn close(app: &mut App) -> bool {
    let Some(Overlay::Editor(editor)) = app
        .overlay
        .take_if(|open| matches!(open, Overlay::Editor(_)))
    else {
        return false;
    };
    let text = Some(editor.text()).filter(|text| !text.is_empty());
    match editor.purpose {
        EditorUse::Input { .. } if editor.is_as_offered() => false,
        EditorUse::Input { .. } => {
            app.drafts.input = text;
            app.drafts.input.is_some()
        }
        EditorUse::Reply { task, attempt } => {
            let (agent, said) = reply_of(&app.shown.run, task, attempt).unwrap_or_default();
            app.drafts.reply = text.filter(|text| *text != said).map(|text| (agent, text));
            app.drafts.reply.is_some()
        }
    }
}

pub fn take_key(app: &mut App, jobs: &mut Jobs, key: KeyEvent) -> Attempted {
    let Some(Overlay::Editor(editor)) = &app.overlay else {
        return Ok(());
    };
    let is_input = matches!(editor.purpose, EditorUse::Input { .. });
    let leaves_text = editor.area.is_empty() || editor.is_as_offered();
    match (key.code, key.modifiers) {
        (KeyCode::Esc, _) => _ = close(app),
        (KeyCode::Enter, KeyModifiers::NONE) => return submit(app, jobs),
        (KeyCode::Enter, _) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => {
            edit(app, TextArea::insert_newline)
        }
        (KeyCode::Char('a'), KeyModifiers::CONTROL) => edit(app, TextArea::select_all),
        (KeyCode::Char('u'), KeyModifiers::CONTROL) => {
            edit(app, |area| _ = area.delete_line_by_head())
        }
        (KeyCode::Char('z'), KeyModifiers::CONTROL) => edit(app, |area| _ = area.undo()),
        (KeyCode::Tab, _) if is_input => launch::step_topology(app, 1)?,
        (KeyCode::BackTab, _) if is_input => launch::step_topology(app, -1)?,
        // What the user typed is never lost to an arrow key: there, the arrows move the cursor.
        (KeyCode::Up, _) if is_input && leaves_text => launch::step_offer(app, -1),
        (KeyCode::Down, _) if is_input && leaves_text => launch::step_offer(app, 1),
        _ => edit(app, |area| _ = area.input(key)),
    }
    Ok(())
}

pub fn edit(app: &mut App, change: impl FnOnce(&mut TextArea<'static>)) {
    if let Some(Overlay::Editor(editor)) = &mut app.overlay {
        change(&mut editor.area);
        remark(app);
    }
}

/// Words anew what is said below the editor's text.
pub fn remark(app: &mut App) {
    let (Some(Overlay::Editor(editor)), Some(project)) = (&app.overlay, &app.project) else {
        return;
    };
    let text = editor.text();
    let mut remarks = match &editor.purpose {
        EditorUse::Input { topology, .. } => launch::remarks(project, topology, &text),
        EditorUse::Reply { task, .. } => {
            let run = &app.shown.run;
            let task = run.tasks.get(task.index());
            let agent = project
                .topology(&run.header.topology)
                .and_then(|topology| topology.agent(&task?.start.agent));
            let schema = agent.and_then(|agent| agent.output_schema.as_ref());
            let mut remarks = schema
                .map(|schema| verdict_lines("output_schema", &judge_shape(schema, &text).errors))
                .unwrap_or_default();
            remarks.push(Styled::new(
                "It makes a new run, marked as edited, in which the real gates judge this reply.",
                Tone::Dim,
            ));
            remarks
        }
    };
    if text.contains(|character| stand_in(character).is_some()) {
        remarks.push(Styled::new(
            "! The text holds control characters, which are not drawn here.",
            Tone::Warn,
        ));
    }
    let redactor = project.session.redactor();
    let hidden = |remark: Styled| {
        if redactor.finds(remark.text()) {
            Styled::new(redactor.text(remark.text()), Tone::Plain)
        } else {
            remark
        }
    };
    if let Some(Overlay::Editor(editor)) = &mut app.overlay {
        editor.remarks = remarks.into_iter().map(hidden).collect();
    }
}

pub fn verdict_lines(schema: &str, errors: &[ShapeError]) -> Vec<Styled> {
    match errors {
        [] => vec![Styled::new(format!("✓ meets {schema}"), Tone::Good)],
        _ => errors
            .iter()
            .map(|error| Styled::new(format!("✗ {error}"), Tone::Bad))
            .collect(),
    }
}

/// The editor stays open, with its text, if the run is refused.
fn submit(app: &mut App, jobs: &mut Jobs) -> Attempted {
    let Some(Overlay::Editor(editor)) = &app.overlay else {
        return Ok(());
    };
    let text = editor.text();
    match &editor.purpose {
        EditorUse::Input { topology, .. } => {
            running::run_now(app, jobs, topology.clone(), text)?;
            app.drafts.input = None;
        }
        &EditorUse::Reply { task, attempt } => {
            // It stays a draft until the fork has reached its call.
            app.drafts.reply =
                reply_of(&app.shown.run, task, attempt).map(|(agent, _)| (agent, text.clone()));
            running::fork_from(app, jobs, (task, attempt), Some(text))?;
        }
    }
    app.overlay = None;
    Ok(())
}
