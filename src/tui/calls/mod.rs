//! Model calls and tool calls, exactly as they went out and came back. They have no pane of their
//! own: Output, a verdict and the pager all add them to their documents from here.

use crate::report::trace::Spot;
use crate::report::tree::{CallNode, ToolNode};
use crate::run::{Call, TimeSpan, ToolUse};
use crate::text::duration;
use crate::tui::base::{Block, Doc, Ink, JsonText, Scene, Styled, add_marked, brief, live_mark};
use crate::tui::trace::{self, Shown};

/// How long something took, or has taken so far.
pub fn took(scene: &Scene, span: TimeSpan) -> String {
    let time = span.until(scene.now_us());
    duration(time.end - time.start)
}

/// What an unfinished call is waiting for: its next try, or the model.
pub fn waiting_line(scene: &Scene, call: &Call) -> Option<Styled> {
    if let Some(retry) = call.retrying() {
        let next = call.exchanges.len() + 1;
        let seconds = scene.seconds_until(retry.due_us);
        let text = format!("↻ try {next} in {seconds} s: {}", brief(&retry.reason));
        Some(Styled::new(text, Ink::Warn))
    } else if call.span.is_open() {
        let text = format!(" waiting for {}", CallNode::new(call).model().as_str());
        Some(scene.spinner().with(text, Ink::Dim))
    } else {
        None
    }
}

pub fn add_call<'a>(doc: &mut Doc<'a>, scene: &'a Scene, call: &'a Call) {
    let node = CallNode::new(call);
    doc.heading(format!(
        "{} → {}",
        node.speaker().as_str(),
        node.model().as_str()
    ));
    doc.say(
        format!("{} · {}", took(scene, call.span), node.long_tokens()),
        Ink::Dim,
    );
    if call.redacted {
        doc.say(
            "A secret was taken out of the reply, so a rerun cannot replay it.",
            Ink::Warn,
        );
    }
    if let Some(source) = node.long_source() {
        doc.say(source, Ink::Dim);
    }
    // A verdict is short and its request long, so for a judge the reply comes first.
    if call.start.owner.for_check.is_some() {
        add_reply(doc, scene, call);
        add_exchanges(doc, scene, call);
    } else {
        add_exchanges(doc, scene, call);
        add_reply(doc, scene, call);
    }
}

fn add_exchanges<'a>(doc: &mut Doc<'a>, scene: &'a Scene, call: &'a Call) {
    for (index, exchange) in call.exchanges.iter().enumerate() {
        let request = &exchange.request;
        doc.gap();
        let label = if call.exchanges.len() > 1 {
            format!("Sent, try {} ", index + 1)
        } else {
            "Sent ".to_owned()
        };
        doc.item(
            0,
            Styled::new(label, Ink::Accent).with(&request.url, Ink::Plain),
        );
        for note in &request.notes {
            doc.item(0, Styled::new(format!("• {note}"), Ink::Warn));
        }
        for (name, value) in &request.headers {
            doc.item(0, Styled::new(format!("{name}: {value}"), Ink::Dim));
        }
        let name = JsonText::Request {
            call: call.start.call,
            exchange: index,
        };
        doc.push(scene.viewed.cache.json_or_text(name, &request.body));
        if let Some((status, body)) = &exchange.response {
            doc.gap();
            let status = format!("HTTP {status}");
            doc.item(
                0,
                Styled::new("Received ", Ink::Accent).with(status, Ink::Plain),
            );
            doc.text(body, Ink::Dim);
        }
        if let Some(retry) = &exchange.retry {
            doc.item(0, Styled::new(format!("↻ {}", retry.reason), Ink::Warn));
        }
    }
}

fn add_reply<'a>(doc: &mut Doc<'a>, scene: &'a Scene, call: &'a Call) {
    doc.gap();
    doc.say("Reply", Ink::Accent);
    doc.text(&call.reply.text, Ink::Plain);
    for tool_call in &call.reply.tool_calls {
        doc.say(format!("→ {}", tool_call.name), Ink::Key);
        doc.push(Block::new(&tool_call.arguments, Ink::Plain).indented(2));
    }
    if let Some(error) = &call.error {
        doc.text(error, Ink::Bad);
    }
    if let Some(state) = waiting_line(scene, call) {
        doc.item(0, state);
    }
}

pub fn tool_title(scene: &Scene, tool: &ToolUse) -> Styled {
    let tool = ToolNode::new(tool);
    let mut title = live_mark(scene, tool.state());
    title.push(format!(" {}", tool.name().as_str()), Ink::Key);
    if let Some(source) = tool.source() {
        title.push(format!(" {source}"), Ink::Dim);
    }
    title
}

/// The arguments in the model's own words, with their values marked.
fn add_written_arguments<'a>(doc: &mut Doc<'a>, scene: &'a Scene, tool: &'a ToolUse, spot: Spot) {
    let viewed = &scene.viewed;
    let name = JsonText::WrittenArguments(tool.start.tool);
    let text = viewed.run.written_arguments(tool);
    let mut block = viewed.cache.json_or_text(name.clone(), text).indented(2);
    let shown = Shown {
        spot,
        left_out: 0,
        layout: Some(name),
    };
    let mut notes = Vec::new();
    trace::mark_values(viewed, shown, &mut block, &mut notes);
    doc.item(2, Styled::new("arguments", Ink::Dim));
    add_marked(doc, block, notes);
}

/// A skill may fix some arguments itself. Another spelling of the same JSON is no change.
fn were_arguments_changed(scene: &Scene, tool: &ToolUse) -> bool {
    let viewed = &scene.viewed;
    let parsed = |text| serde_json::from_str::<serde_json::Value>(text).ok();
    viewed.cache.changed_arguments.get(tool.start.tool, || {
        parsed(viewed.run.written_arguments(tool)) != parsed(&tool.start.arguments)
    })
}

pub fn add_tool<'a>(doc: &mut Doc<'a>, scene: &'a Scene, tool: &'a ToolUse) {
    let id = tool.start.tool;
    let cache = &scene.viewed.cache;
    doc.gap();
    let time = format!(" · {}", took(scene, tool.span));
    doc.item(0, tool_title(scene, tool).with(time, Ink::Dim));
    let sent_title = match Spot::arguments_of(tool) {
        Some(spot) => {
            add_written_arguments(doc, scene, tool, spot);
            were_arguments_changed(scene, tool).then_some("sent as")
        }
        None => Some("arguments"),
    };
    let mut section = |title, block: Block<'a>| {
        if !block.text().is_empty() {
            doc.item(2, Styled::new(title, Ink::Dim));
            doc.push(block.indented(2));
        }
    };
    if let Some(title) = sent_title {
        section(
            title,
            cache.json_or_text(JsonText::Arguments(id), &tool.start.arguments),
        );
    }
    if let Some(end) = &tool.end {
        if let Some(error) = &end.error {
            section("error", Block::new(error, Ink::Bad));
        }
        section(
            "result",
            cache.json_or_text(JsonText::Result(id), &end.result),
        );
        section("log", Block::new(&end.log, Ink::Dim));
    }
    for part in scene.viewed.run.tools_in(&tool.steps) {
        add_tool(doc, scene, part);
    }
}
