//! Finding the next failure, or the next match.

use regex::RegexBuilder;

use super::{Attempted, dialogs, navigate};
use crate::run::{Status, Task, TaskState};
use crate::tui::content::{self, Content, agents, output, reader};
use crate::tui::layout::{self, Areas};
use crate::tui::state::{App, Node, Overlay, Pane, Prompt, PromptUse, Reader, View};
use crate::tui::text::{Scroll, Viewport};

/// A task, and one of its attempts if it has made any.
type Stop<'a> = (&'a Task, Option<usize>);

pub fn open_prompt(app: &mut App, under: Option<Reader>) {
    let filter = app
        .project
        .as_ref()
        .filter(|_| app.screen.focus == Pane::Runs && under.is_none());
    let (purpose, text) = filter.map_or((PromptUse::Search, ""), |project| {
        (PromptUse::Filter, &project.filter)
    });
    app.overlay = Some(Overlay::Prompt(Box::new(Prompt {
        purpose,
        area: dialogs::text_area(text),
        under,
    })));
}

/// A search with a capital in it minds case.
pub fn begin(app: &mut App, words: &str) -> Attempted {
    let pattern = RegexBuilder::new(&regex::escape(words))
        .case_insensitive(!words.contains(char::is_uppercase))
        .build();
    app.search = pattern.ok().filter(|_| !words.is_empty());
    next_match(app, true)
}

pub fn next_match(app: &mut App, forward: bool) -> Attempted {
    let Some(pattern) = app.search.clone() else {
        return Ok(());
    };
    let missing = || "No match.".to_owned();
    let find = |doc: &_, area, from| Viewport::new(doc, area).find(&pattern, from, forward);
    if let Some(Overlay::Reader(open)) = &app.overlay {
        let (doc, area) = (
            reader::doc(app, &open.topic),
            layout::inside(layout::reader(app)),
        );
        let found = find(&doc, area, open.scroll)
            .or_else(|| find(&doc, area, Scroll::Home))
            .ok_or_else(missing)?;
        drop(doc);
        if let Some(open) = app.reader_mut() {
            open.scroll = found;
        }
        return Ok(());
    }
    let pane = if app.screen.focus == Pane::Final {
        Pane::Final
    } else {
        Pane::Output
    };
    let area = Areas::of(app).content(pane);
    let Content::Doc(doc) = content::of(app, pane, area.width.into()) else {
        return Ok(());
    };
    let here = |from| Some((None, find(&doc, area, from)?));
    let elsewhere = || {
        let mut stops = stops_after(app, forward)
            .into_iter()
            .filter(|_| pane == Pane::Output);
        stops.find_map(|(task, attempt)| {
            let node = Node::Task(task.start.task);
            Some((
                Some((node, attempt)),
                find(&output::doc(app, node, attempt), area, Scroll::Home)?,
            ))
        })
    };
    let (place, scroll) = here(app.screen.scroll(pane))
        .or_else(elsewhere)
        .or_else(|| here(Scroll::Home))
        .ok_or_else(missing)?;
    drop(doc);
    if let Some((node, attempt)) = place {
        navigate::show(app, node, attempt);
    }
    *(if pane == Pane::Final {
        &mut app.screen.final_scroll
    } else {
        &mut app.screen.output_scroll
    }) = scroll;
    Ok(())
}

pub fn next_failure(app: &mut App, forward: bool) -> Attempted {
    let (task, attempt) = stops_after(app, forward)
        .into_iter()
        .find(|stop| is_failure(app, *stop))
        .ok_or("Nothing failed in this run.")?;
    let node = Node::Task(task.start.task);
    navigate::show(app, node, attempt);
    app.screen.view = View::Answer;
    Ok(())
}

fn is_failure(app: &App, (task, attempt): Stop<'_>) -> bool {
    let run = &app.shown.run;
    let is_last = attempt == task.attempts.len().checked_sub(1);
    let gave_no_answer = is_last && task.error.is_some() && task.state != TaskState::Skipped;
    gave_no_answer
        || attempt.is_some_and(|index| {
            let objects = |check: &crate::run::Check| {
                check
                    .outcome()
                    .is_some_and(|outcome| outcome != crate::gate::Outcome::Pass)
            };
            run.attempt_status(task, index)
                .is_some_and(|status| status != Status::Passed)
                || app
                    .shown
                    .today(&task.attempts[index])
                    .is_some_and(|shape| !shape.is_valid())
                || (task.delivered == attempt && content::reviews_of(run, task).any(objects))
        })
}

/// Every attempt of the run in the tree's order, from the one after the selected one round to it.
fn stops_after(app: &App, forward: bool) -> Vec<Stop<'_>> {
    let run = &app.shown.run;
    let tasks = agents::tree(run).into_iter().filter_map(|branch| {
        if let Node::Task(task) = branch.node {
            Some(&run.tasks[task])
        } else {
            None
        }
    });
    let mut stops: Vec<Stop<'_>> = tasks
        .flat_map(|task| {
            (0..task.attempts.len().max(1))
                .map(move |index| (task, task.attempts.get(index).map(|_| index)))
        })
        .collect();
    if !forward {
        stops.reverse();
    }
    let selected = (
        app.shown.node(),
        app.shown.attempt().map(|(_, attempt)| attempt),
    );
    if let Some(at) = stops
        .iter()
        .position(|(task, attempt)| (Node::Task(task.start.task), *attempt) == selected)
    {
        stops.rotate_left(at + 1);
    }
    stops
}
