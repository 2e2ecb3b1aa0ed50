//! An attempt's answer: how it came about, its text with marks, and what each gate said.

use super::marks::notes_on;
use crate::gate::{Outcome, Trigger};
use crate::report::trace::Spot;
use crate::report::tree::{AttemptNode, CallNode, CheckNode, ShapeNode, TaskNode, ToolNode};
use crate::run::{Attempt, Call, Task};
use crate::text::counted;
use crate::tui::base::{
    Action, Block, Doc, Home, Ink, JsonText, OutputView, Scene, Styled, add_marked, brief, key_of,
    opens_as_json,
};
use crate::tui::trace::{self, Shown};
use crate::tui::{calls, gates};

/// Only this many tool calls stand above an answer. The Tools view lists them all.
const RECENT_TOOLS: usize = 6;

pub fn add_answer<'a>(doc: &mut Doc<'a>, scene: &'a Scene, task: &'a Task, index: usize) {
    let run = &scene.viewed.run;
    let attempt = TaskNode::new(run, task).attempt(index);
    add_cause(doc, attempt);
    add_recent_tools(doc, scene, attempt.record);
    if let Some(call) = run.latest_call(attempt.record) {
        add_provenance(doc, scene, call);
        add_reply(doc, scene, task, index, call);
    }
    doc.gap();
    add_shape(doc, scene, attempt);
    let mut checks: Vec<_> = run.checks_in(&attempt.record.steps).collect();
    if attempt.is_delivered() {
        checks.extend(run.reviews_of(task));
    }
    for check in checks {
        let check = CheckNode::new(run, check);
        let is_on_this_text = check.trigger() == Trigger::PostOutput;
        if is_on_this_text || check.record.outcome() != Some(Outcome::Pass) {
            for leaf in check.leaves() {
                gates::add_verdict_line(doc, scene, leaf);
            }
        }
    }
    if index + 1 == task.attempts.len() {
        add_error(doc, task);
        if task.span.is_open() {
            doc.home = Home::Tail;
        }
    }
}

pub fn add_error<'a>(doc: &mut Doc<'a>, task: &'a Task) {
    if let Some(error) = &task.error {
        doc.gap();
        doc.text(error, Ink::Bad);
        if matches!(doc.home, Home::Top) {
            doc.home = Home::Tail;
        }
    }
}

fn add_cause(doc: &mut Doc<'_>, attempt: AttemptNode<'_>) {
    let Some(cause) = attempt.long_cause() else {
        return;
    };
    let line = match attempt.sent_back_with() {
        Some(feedback) => format!("↳ {cause}: {}", brief(feedback.as_str())),
        None => format!("↳ {cause}"),
    };
    doc.item(0, Styled::new(line, Ink::Dim));
}

fn add_recent_tools(doc: &mut Doc<'_>, scene: &Scene, attempt: &Attempt) {
    let tools: Vec<_> = scene.viewed.run.tools_in(&attempt.steps).collect();
    let hidden = tools.len().saturating_sub(RECENT_TOOLS);
    if hidden > 0 {
        let earlier = counted(hidden, "earlier tool call");
        let key = key_of(Action::Show(OutputView::Tools));
        doc.say(format!("… {earlier}; {key} shows them"), Ink::Dim);
    }
    for tool in &tools[hidden..] {
        let mut line = calls::tool_title(scene, tool);
        if let Some(error) = ToolNode::new(tool).error() {
            line.push(format!(" {}", brief(error.as_str())), Ink::Bad);
        }
        if let Some(spot) = Spot::arguments_of(tool)
            && let Some(count) = trace::unsourced_count(&scene.viewed, spot)
        {
            line = line.with(" called with ", Ink::Dim).then(&count);
        }
        doc.item(0, line);
    }
}

/// The text that the view shows of a reply. The raw view keeps a leading reasoning block.
fn text_in_view<'a>(scene: &Scene, call: &'a Call) -> &'a str {
    match scene.screen.view {
        OutputView::Raw => &call.reply.text,
        _ => call.text(),
    }
}

/// What there is to know about a reply before reading it.
fn add_provenance<'a>(doc: &mut Doc<'a>, scene: &Scene, call: &'a Call) {
    if CallNode::new(call).is_given() {
        doc.say(format!("↳ this reply was {}", CallNode::GIVEN), Ink::Dim);
    }
    if text_in_view(scene, call).is_empty() && call.span.is_open() {
        for reasoning in call.reasoning() {
            doc.text(reasoning, Ink::Dim);
        }
    } else if call.reasoning().next().is_some() && scene.screen.view != OutputView::Raw {
        let key = key_of(Action::Show(OutputView::Reasoning));
        doc.say(format!("↳ it reasoned first; {key} shows how"), Ink::Dim);
    }
    if call.redacted {
        doc.say(
            "↳ a secret was taken out, so a rerun asks the model again",
            Ink::Dim,
        );
    }
}

fn add_reply<'a>(doc: &mut Doc<'a>, scene: &'a Scene, task: &Task, index: usize, call: &'a Call) {
    let viewed = &scene.viewed;
    let text = text_in_view(scene, call);
    let left_out = call.reply.text.len() - text.len();
    let mut notes = notes_on(viewed, task, index);
    for note in &mut notes {
        let range = &mut note.range;
        *range = range.start.saturating_sub(left_out)..range.end.saturating_sub(left_out);
    }
    let agent = viewed.run.header.snapshot.agent(&task.start.agent);
    let is_json = agent.is_some_and(|agent| agent.schema.is_some()) || opens_as_json(text);
    let is_laid_out = is_json && scene.screen.view != OutputView::Raw;
    let mut block = if is_laid_out {
        let layout = viewed.cache.json_layout(JsonText::reply_of(call), text);
        for note in &mut notes {
            note.range = layout.place(note.range.clone());
        }
        Block::from(layout.styled()).hanging(2)
    } else {
        Block::new(text, Ink::Plain)
    };
    if task.attempts[index].answer == Some(call.start.call) {
        let shown = Shown {
            spot: Spot::Answer(call.start.call),
            left_out,
            layout: is_laid_out.then(|| JsonText::reply_of(call)),
        };
        trace::mark_values(viewed, shown, &mut block, &mut notes);
    }
    add_marked(doc, block, notes);
    if (text.is_empty() || call.retrying().is_some())
        && let Some(line) = calls::waiting_line(scene, call)
    {
        doc.item(0, line);
    }
}

fn add_shape(doc: &mut Doc<'_>, scene: &Scene, attempt: AttemptNode<'_>) {
    let line_of = |shape: ShapeNode<'_>| {
        let state = shape.state();
        Styled::new(format!("{} ", state.mark), state.meaning).with(shape.long_name(), Ink::Plain)
    };
    let today = scene.viewed.today(attempt.record).map(ShapeNode::new);
    if let Some(recorded) = attempt.shape() {
        let mut line = line_of(recorded);
        if today.is_some() {
            line.push(" when it ran", Ink::Dim);
        }
        if let Some(removed) = recorded.removed() {
            line.push(format!(", {removed}"), Ink::Dim);
        }
        doc.item(0, line);
    }
    if let Some(today) = today {
        doc.item(0, line_of(today).with(" as the schema is now", Ink::Accent));
    }
}
