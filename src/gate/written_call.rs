//! Knowing a reply that is only a tool call written out as text.
//!
//! A server that fails to parse a model's own syntax for calls passes it on as the reply. It is no
//! answer, and it is never run either, since it may be quoted from something that the model read.

use serde_json::Value;

use super::harmony;
use super::packaging::unwrap;

/// The names of the markers that open a call, in the syntax of one model family or another.
const MARKERS: [&str; 13] = [
    "tool_call",
    "tool_calls",
    "tool_calls_begin",
    "tool_calls_section_begin",
    "tool_use",
    "tool_code",
    "function",
    "function_call",
    "function_calls",
    "invoke",
    "python_tag",
    "channel",
    "start",
];

/// The one of `tools` that `reply` calls, if the call is all that it says.
pub fn written_call<'a>(reply: &str, tools: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let text = unwrap(reply).0.trim();
    // A Harmony message to a tool is taken out with the reasoning.
    if text.is_empty() {
        let recipient = harmony::recipient(reply)?;
        return tools.into_iter().find(|tool| *tool == recipient);
    }
    if !text.ends_with(['>', '}', ']', ')']) {
        return None;
    }
    let value = serde_json::from_str::<Value>(text).ok();
    tools.into_iter().find(|tool| match &value {
        Some(value) => is_json_call(value, tool),
        None => is_marked_up_call(text, tool) || is_code_call(text, tool),
    })
}

fn is_json_call(value: &Value, tool: &str) -> bool {
    if let Some(first) = value.get(0).or_else(|| value.pointer("/tool_calls/0")) {
        return is_json_call(first, tool);
    }
    let call = value
        .get("function")
        .filter(|call| call.is_object())
        .unwrap_or(value);
    let names_it = ["name", "tool", "tool_name", "function", "action"]
        .iter()
        .any(|key| call[key] == tool);
    let mut arguments = ["arguments", "parameters", "args", "input", "action_input"].iter();
    names_it && arguments.any(|key| call.get(key).is_some())
}

/// The text opens with a marker such as `<tool_call>` or `[TOOL_CALLS]`, and names the tool.
fn is_marked_up_call(text: &str, tool: &str) -> bool {
    let Some((marker, _)) = text
        .strip_prefix(['<', '['])
        .and_then(|rest| rest.split_once(['>', ']']))
    else {
        return false;
    };
    let marker = marker
        .trim_matches(['|', '｜'])
        .replace('▁', "_")
        .to_lowercase();
    // A marker may have attributes after its name, and a vendor's prefix before it.
    let marker = marker
        .split([' ', '='])
        .next()
        .and_then(|name| name.rsplit(':').next());
    let mut names = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
    marker.is_some_and(|marker| MARKERS.contains(&marker)) && names.any(|name| name == tool)
}

/// The text is `tool(…)`, perhaps in a list, or `tool{…}`.
fn is_code_call(text: &str, tool: &str) -> bool {
    let text = text
        .trim_start_matches('[')
        .trim_start_matches("functions.");
    text.strip_prefix(tool)
        .is_some_and(|rest| rest.starts_with(['(', '{']))
}
