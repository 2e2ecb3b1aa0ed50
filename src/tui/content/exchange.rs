//! Model calls and tool calls, exactly as they went out and came back.

use super::{brief, json_or_text};
use crate::report::model_name;
use crate::run::{Call, ReplySource, TimeSpan, ToolUse};
use crate::text::duration;
use crate::tui::state::{App, JsonText};
use crate::tui::text::{Block, Doc, Styled, Tone};

pub fn took(app: &App, span: TimeSpan) -> String {
    let time = span.until(app.now_us());
    duration(time.end - time.start)
}

/// What an unfinished or failed call is doing.
pub fn call_state(app: &App, call: &Call) -> Option<Styled> {
    if let Some(retry) = call.retrying() {
        let seconds = retry
            .due_us
            .saturating_sub(app.now_us())
            .div_ceil(1_000_000);
        return Some(Styled::new(
            format!(
                "↻ try {} in {seconds} s: {}",
                call.exchanges.len() + 1,
                brief(&retry.reason)
            ),
            Tone::Warn,
        ));
    }
    let model = model_name(&call.start.provider, &call.start.model);
    call.span.is_open().then(|| {
        Styled::new(app.spinner(), Tone::Accent).with(format!(" waiting for {model}"), Tone::Dim)
    })
}

pub fn add_call<'a>(doc: &mut Doc<'a>, app: &'a App, call: &'a Call) {
    let usage = call.reply.usage;
    doc.heading(format!(
        "{} → {}",
        call.start.speaker,
        model_name(&call.start.provider, &call.start.model)
    ));
    let cached = if usage.cached_tokens > 0 {
        format!(" ({} cached)", usage.cached_tokens)
    } else {
        String::new()
    };
    let tokens = match (usage.input_tokens, usage.output_tokens) {
        (0, 0) => "no token count reported".to_owned(),
        (input, output) => format!("{input} tokens in{cached}, {output} out"),
    };
    doc.say(format!("{} · {tokens}", took(app, call.span)), Tone::Dim);
    if call.redacted {
        doc.say(
            "A secret was taken out of the reply, so a rerun cannot replay it.",
            Tone::Warn,
        );
    }
    match call.start.source {
        ReplySource::Live => {}
        ReplySource::Replayed => doc.say(
            "Replayed from the earlier run, whose request was the same. Nothing was sent.",
            Tone::Dim,
        ),
        ReplySource::Typed => doc.say(
            "This reply was given, not generated. Nothing was sent.",
            Tone::Dim,
        ),
    }
    // A verdict is short and its request long, so for a judge the reply comes first.
    if call.start.owner.for_check.is_some() {
        add_reply(doc, app, call);
        add_exchanges(doc, app, call);
    } else {
        add_exchanges(doc, app, call);
        add_reply(doc, app, call);
    }
}

fn add_exchanges<'a>(doc: &mut Doc<'a>, app: &'a App, call: &'a Call) {
    let id = call.start.call;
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
            Styled::new(label, Tone::Accent).with(&request.url, Tone::Plain),
        );
        request
            .notes
            .iter()
            .for_each(|note| doc.item(0, Styled::new(format!("• {note}"), Tone::Warn)));
        request.headers.iter().for_each(|(name, value)| {
            doc.item(0, Styled::new(format!("{name}: {value}"), Tone::Dim))
        });
        doc.push(json_or_text(
            app,
            JsonText::Request {
                call: id,
                exchange: index,
            },
            &request.body,
        ));
        if let Some((status, body)) = &exchange.response {
            doc.gap();
            doc.item(
                0,
                Styled::new("Received ", Tone::Accent).with(format!("HTTP {status}"), Tone::Plain),
            );
            doc.text(body, Tone::Dim);
        }
        if let Some(retry) = &exchange.retry {
            doc.item(0, Styled::new(format!("↻ {}", retry.reason), Tone::Warn));
        }
    }
}

fn add_reply<'a>(doc: &mut Doc<'a>, app: &'a App, call: &'a Call) {
    doc.gap();
    doc.say("Reply", Tone::Accent);
    doc.text(&call.reply.text, Tone::Plain);
    for tool_call in &call.reply.tool_calls {
        doc.say(format!("→ {}", tool_call.name), Tone::Key);
        doc.push(Block::new(&tool_call.arguments, Tone::Plain).indented(2));
    }
    if let Some(error) = &call.error {
        doc.text(error, Tone::Bad);
    }
    if let Some(state) = call_state(app, call) {
        doc.item(0, state);
    }
}

pub fn tool_title(app: &App, tool: &ToolUse) -> Styled {
    let mark = match &tool.end {
        Some(end) if end.error.is_some() => Styled::new("!", Tone::Bad),
        Some(_) => Styled::new("→", Tone::Dim),
        None if tool.span.is_open() => Styled::new(app.spinner(), Tone::Accent),
        None => Styled::new("■", Tone::Dim),
    };
    let replayed = if tool.end.as_ref().is_some_and(|end| end.replayed) {
        " replayed"
    } else {
        ""
    };
    mark.with(format!(" {}", tool.start.name), Tone::Key)
        .with(replayed, Tone::Dim)
}

pub fn add_tool<'a>(doc: &mut Doc<'a>, app: &'a App, tool: &'a ToolUse) {
    let id = tool.start.tool;
    doc.gap();
    doc.item(
        0,
        tool_title(app, tool).with(format!(" · {}", took(app, tool.span)), Tone::Dim),
    );
    let mut part = |title, block: Block<'a>| {
        if !block.text().is_empty() {
            doc.item(2, Styled::new(title, Tone::Dim));
            doc.push(block.indented(2));
        }
    };
    part(
        "arguments",
        json_or_text(app, JsonText::Arguments(id), &tool.start.arguments),
    );
    if let Some(end) = &tool.end {
        part(
            "error",
            Block::new(end.error.as_deref().unwrap_or_default(), Tone::Bad),
        );
        part(
            "result",
            json_or_text(app, JsonText::Result(id), &end.result),
        );
        part("log", Block::new(&end.log, Tone::Dim));
    }
    for part in app.shown.run.tools_in(&tool.steps) {
        add_tool(doc, app, part);
    }
}
