//! The errors that servers report, in the body of a response or in the middle of a stream.

use serde_json::Value;

use super::frames::parse_or_text;
use super::json::text_of;

/// The codes of a quota that waiting will not restore. Wording cannot tell, since Gemini also says
/// "exceeded your quota" of a limit per minute.
const SPENT_QUOTA: [&str; 4] = [
    "insufficient_quota",
    "billing_hard_limit",
    "spend_limit_reached",
    "PerDay",
];
/// The codes with which a content filter turns a prompt down.
const FILTERED: [&str; 3] = ["content_filter", "content_policy_violation", "bio_policy"];
/// The codes with which Groq discards what the model wrote.
const SLIPS: [&str; 2] = ["tool_use_failed", "output_parse_failed"];

/// An error as a server wrote it.
pub struct Fault(Value);

impl Fault {
    /// The body of a response whose status is not a success.
    pub fn in_body(text: &str) -> Self {
        Self(match parse_or_text(text) {
            // Gemini wraps the error of a stream in a list.
            Value::Array(mut errors) if !errors.is_empty() => errors.swap_remove(0),
            body => body,
        })
    }

    /// The error that `event` reports after HTTP 200, if it reports one.
    pub(super) fn in_event(event: &Value) -> Option<Self> {
        let has_error = |holder: &&Value| match &holder["error"] {
            Value::String(message) => !message.is_empty(),
            other => other.is_object(),
        };
        let holders = [
            event,
            &event["choices"][0],
            &event["x_groq"],
            &event["response"],
        ];
        match holders.into_iter().find(has_error) {
            Some(holder) => Some(Self(holder.clone())),
            None if event["object"] == "error" || event["type"] == "error" => {
                Some(Self(event.clone()))
            }
            None => None,
        }
    }

    pub fn message(&self) -> String {
        message_in(&self.0)
    }

    /// The message and the parameter that it is about, in lower case.
    pub fn complaint(&self) -> String {
        format!("{} {}", self.message(), text_of(self.field("param"))).to_lowercase()
    }

    /// Whether an error in a stream stands for HTTP 400.
    pub fn is_bad_request(&self) -> bool {
        *self.field("code") == 400
    }

    pub fn is_spent_quota(&self) -> bool {
        let text = self.0.to_string();
        SPENT_QUOTA.iter().any(|code| text.contains(code))
    }

    pub fn is_refusal(&self) -> bool {
        FILTERED.contains(&text_of(self.field("code")))
    }

    /// Whether the model, and not the request, was at fault.
    pub fn is_slip(&self) -> bool {
        SLIPS.contains(&text_of(self.field("code")))
    }

    /// The seconds that Gemini asks a client to wait.
    pub fn retry_delay(&self) -> Option<&str> {
        let mut details = self.field("details").as_array()?.iter();
        details.find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s'))
    }

    fn field(&self, name: &str) -> &Value {
        self.0["error"].get(name).unwrap_or(&self.0[name])
    }
}

/// The wording of an error, wherever this kind of server keeps it.
fn message_in(error: &Value) -> String {
    match error {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(errors) => errors.iter().map(message_in).collect::<Vec<_>>().join("; "),
        // A field that a Python server's validation refused.
        _ if error["msg"].is_string() => {
            format!("{} at {}", message_in(&error["msg"]), error["loc"])
        }
        // OpenRouter's own message is only "Provider returned error".
        _ if let Some(upstream) = error["metadata"]["raw"].as_str() => {
            message_in(&parse_or_text(upstream))
        }
        _ => {
            let inner = ["error", "message", "detail"]
                .iter()
                .map(|key| &error[key])
                .find(|inner| !inner.is_null());
            inner.map_or_else(|| error.to_string(), message_in)
        }
    }
}
