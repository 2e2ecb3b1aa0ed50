//! A call's arguments: the content to judge, and the check's own settings.

use rmcp::model::{JsonObject, object};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::error::CheckError;
use super::verdict::plain;
use crate::gate::Trigger;

const ENVELOPE_START: &str = "--- CONTENT TO EVALUATE ---\n";
const ENVELOPE_END: &str = "\n--- END CONTENT ---";
/// What a runtime may tell any check. It is no setting.
const CONTEXT: [&str; 4] = ["request", "agent", "trigger", "scope"];

pub(super) struct Arguments {
    content: Option<String>,
    settings: Value,
    /// Whether the content may be the results of tasks, as it may when no trigger is named.
    pub may_judge_tasks: bool,
}

impl Arguments {
    pub fn new(mut given: JsonObject) -> Self {
        let trigger = given.get("trigger").and_then(Value::as_str);
        let may_judge_tasks = trigger.is_none_or(|name| {
            Trigger::ALL
                .into_iter()
                .any(|it| it.judges_tasks() && it.name() == name)
        });
        given.retain(|name, value| !value.is_null() && !CONTEXT.contains(&name.as_str()));
        let input = given.remove("input");
        let content = match given.remove("content") {
            Some(content) => Some(plain(&content)),
            None => input.map(|input| unwrap_envelope(&plain(&input)).to_owned()),
        };
        Self {
            content,
            settings: given.into(),
            may_judge_tasks,
        }
    }

    /// The input schema of a tool with these `parameters` of its own.
    pub fn schema(parameters: JsonObject) -> JsonObject {
        let mut properties = object(json!({
            "content": {"type": "string", "description": "The text to judge."},
            "input": {
                "type": "string",
                "description": "In place of content: the text in SwarmKit's envelope.",
            },
        }));
        properties.extend(parameters);
        object(json!({"type": "object", "properties": properties}))
    }

    pub fn content(&self) -> Result<&str, CheckError> {
        self.content.as_deref().ok_or(CheckError::NoContent)
    }

    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, CheckError> {
        serde_path_to_error::deserialize(&self.settings).map_err(CheckError::WrongArguments)
    }
}

/// The content inside an envelope, or all of an input that is not one. It reads from the first
/// start marker to the last end marker, so content that quotes them stays whole.
fn unwrap_envelope(input: &str) -> &str {
    let is_envelope = input.starts_with("Trigger:") || input.starts_with(ENVELOPE_START);
    if is_envelope
        && let Some((_, rest)) = input.split_once(ENVELOPE_START)
        && let Some((content, _)) = rest.rsplit_once(ENVELOPE_END)
    {
        return content;
    }
    input
}
