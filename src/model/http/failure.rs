//! Why a try gave no reply, and whether another could do better.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::error::{Advice, StatusError, TryError};
use super::frames::parse_or_text;
use crate::http::retry_after;
use crate::model::providers::{Endpoint, HIDDEN};
use crate::text::{one_line, shorten};

/// A server that asks for a longer wait is not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const LONGEST_QUOTE: usize = 400;
/// Hiding a shorter key would garble ordinary words.
const SHORTEST_HIDDEN_KEY: usize = 8;
/// The codes of a quota that waiting will not restore. Wording cannot tell, since Gemini also says
/// "exceeded your quota" of a limit per minute.
const SPENT_QUOTA: [&str; 4] = [
    "insufficient_quota",
    "billing_hard_limit",
    "spend_limit_reached",
    "PerDay",
];

pub struct FailedTry {
    pub error: Box<TryError>,
    pub is_transient: bool,
    /// How long the server asked us to wait.
    pub wait: Option<Duration>,
    /// The status, and what the server says is wrong, in lower case.
    pub complaint: Option<(u16, String)>,
}

impl FailedTry {
    pub fn transient(error: TryError) -> Self {
        Self {
            is_transient: true,
            ..Self::permanent(error)
        }
    }

    pub fn permanent(error: TryError) -> Self {
        Self {
            error: Box::new(error),
            is_transient: false,
            wait: None,
            complaint: None,
        }
    }

    pub fn of_connection(error: &reqwest::Error, endpoint: &Endpoint) -> Self {
        let first: &dyn std::error::Error = error;
        // The outer errors only repeat the URL, credentials included.
        let causes = std::iter::successors(first.source(), |error| error.source());
        let cause = causes
            .last()
            .map_or_else(|| "unknown cause".to_owned(), ToString::to_string);
        let url = endpoint.shown_url();
        Self::transient(if !error.is_connect() {
            TryError::ConnectionLost { url, cause }
        } else if error.is_timeout() {
            TryError::ConnectTimeout { url }
        } else {
            TryError::Connect { url, cause }
        })
    }

    /// The failure that an event reports after HTTP 200, if it is an error.
    pub fn of_event(event: &Value, endpoint: &Endpoint) -> Option<Self> {
        let is_error = event["object"] == "error" || event["type"] == "error";
        let has_error = |holder: &Value| match &holder["error"] {
            Value::String(message) => !message.is_empty(),
            other => other.is_object(),
        };
        let choice = &event["choices"][0];
        let holder = if has_error(event) {
            event
        } else if has_error(choice) {
            choice
        } else if is_error {
            event
        } else {
            return None;
        };
        let message = message_in(holder);
        Some(Self {
            complaint: (holder["error"]["code"] == 400).then(|| (400, message.to_lowercase())),
            is_transient: !is_spent_quota(&holder.to_string()),
            ..Self::permanent(TryError::ErrorEvent {
                message: quote(&message, endpoint),
            })
        })
    }

    pub fn of_status(
        status: StatusCode,
        headers: &HeaderMap,
        text: &str,
        endpoint: &Endpoint,
    ) -> Self {
        let body = parse_or_text(text);
        // Gemini wraps the error of a stream in a list.
        let body = body.get(0).unwrap_or(&body);
        let message = message_in(body);
        let code = status.as_u16();
        let may_pass = matches!(code, 408 | 409 | 429 | 500..) && !is_spent_quota(text);
        let wait = requested_wait(headers, body);
        let is_wait_excessive = may_pass && wait.is_some_and(|wait| wait > LONGEST_WAIT);
        let error = StatusError {
            code,
            message: (!message.is_empty()).then(|| quote(&message, endpoint)),
            excessive_wait: if is_wait_excessive { wait } else { None },
            advice: advice(code, headers, text, endpoint),
        };
        let parameter = body["error"]["param"].as_str().unwrap_or_default();
        Self {
            error: Box::new(TryError::Status(error)),
            is_transient: may_pass && !is_wait_excessive,
            wait,
            complaint: Some((code, format!("{message} {parameter}").to_lowercase())),
        }
    }
}

fn advice(code: u16, headers: &HeaderMap, text: &str, endpoint: &Endpoint) -> Option<Advice> {
    // Gemini refuses a key with a 400.
    if matches!(code, 401 | 403) || text.contains("API_KEY_INVALID") {
        return Some(match &endpoint.provider.key {
            Some(key) => Advice::CheckKey {
                variable: key.variable.clone(),
            },
            None => Advice::SendKey,
        });
    }
    match code {
        404 | 405 => Some(Advice::CheckModelAndUrl {
            url: endpoint.shown_url(),
        }),
        300..400 => {
            let target = headers.get("location")?.to_str().ok()?.split('?').next()?;
            Some(Advice::FollowRedirect {
                target: target.to_owned(),
            })
        }
        _ if text.contains("exceeds the context length") => Some(Advice::WidenContext),
        _ => None,
    }
}

fn is_spent_quota(text: &str) -> bool {
    SPENT_QUOTA.iter().any(|code| text.contains(code))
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

/// A server's words on one short line. The key is hidden first, or the cut could leave half of it.
pub fn quote(message: &str, endpoint: &Endpoint) -> String {
    let key = endpoint.provider.key.as_ref();
    let message = match key.and_then(|key| key.value.as_deref()) {
        Some(key) if key.len() >= SHORTEST_HIDDEN_KEY => message.replace(key, HIDDEN),
        _ => message.to_owned(),
    };
    shorten(&one_line(&message), LONGEST_QUOTE).into_owned()
}

fn requested_wait(headers: &HeaderMap, body: &Value) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let in_body = || {
        let delay = body["error"]["details"]
            .as_array()?
            .iter()
            .find_map(|detail| detail["retryDelay"].as_str())?;
        seconds(delay.strip_suffix('s')?)
    };
    let milliseconds = header("retry-after-ms")
        .and_then(seconds)
        .map(|wait| wait / 1000);
    milliseconds
        .or_else(|| retry_after(headers))
        .or_else(in_body)
}
