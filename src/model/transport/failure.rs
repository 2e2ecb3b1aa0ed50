//! Why a try gave no reply, and whether another could do better.

use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::frames::parse_or_text;
use crate::model::providers::Endpoint;
use crate::text::{one_line, shorten};

/// A server that asks for a longer wait is not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const LONGEST_QUOTE: usize = 400;
/// Codes, and not wording: Gemini also says "exceeded your quota" of a limit per minute.
const SPENT_QUOTA: [&str; 4] = [
    "insufficient_quota",
    "billing_hard_limit",
    "spend_limit_reached",
    "PerDay",
];

#[derive(Default)]
pub struct Failure {
    pub reason: String,
    pub is_transient: bool,
    /// How long the server asked us to wait.
    pub wait: Option<Duration>,
    /// The status, and what the server says is wrong, in lower case.
    pub complaint: Option<(u16, String)>,
}

impl Failure {
    pub fn transient(reason: impl Into<String>) -> Self {
        Self {
            is_transient: true,
            ..Self::permanent(reason)
        }
    }

    pub fn permanent(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            ..Self::default()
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
        Self::transient(match (error.is_connect(), error.is_timeout()) {
            (true, true) => format!("cannot connect to {url}: timed out"),
            (true, false) => format!("cannot connect to {url}: {cause}"),
            (false, _) => format!("lost the connection to {url}: {cause}"),
        })
    }

    /// The failure that an event reports after HTTP 200, if it is an error.
    pub fn of_event(event: &Value, endpoint: &Endpoint) -> Option<Self> {
        let is_error = event["object"] == "error" || event["type"] == "error";
        let has_error =
            |holder: &&Value| holder["error"].is_object() || holder["error"].as_str() > Some("");
        let holder = [event, &event["choices"][0]]
            .into_iter()
            .find(has_error)
            .or(is_error.then_some(event))?;
        let message = message_in(holder);
        Some(Self {
            complaint: (holder["error"]["code"] == 400).then(|| (400, message.to_lowercase())),
            is_transient: !is_spent_quota(&holder.to_string()),
            ..Self::permanent(format!(
                "the server failed during its reply: {}",
                quote(&message, endpoint)
            ))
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
        let mut reason = format!("HTTP {code}");
        if !message.is_empty() {
            reason += &format!(": {}", quote(&message, endpoint).trim_end_matches('.'));
        }
        let mut is_transient = matches!(code, 408 | 409 | 429 | 500..) && !is_spent_quota(text);
        let wait = requested_wait(headers, body);
        if let Some(wait) = wait.filter(|wait| is_transient && *wait > LONGEST_WAIT) {
            reason += &format!(". It asks for a wait of {} s", wait.as_secs());
            is_transient = false;
        }
        if let Some(advice) = advice(code, headers, text, endpoint) {
            reason += &format!(". {advice}");
        }
        let parameter = body["error"]["param"].as_str().unwrap_or_default();
        Self {
            reason,
            is_transient,
            wait,
            complaint: Some((code, format!("{message} {parameter}").to_lowercase())),
        }
    }
}

fn advice(code: u16, headers: &HeaderMap, text: &str, endpoint: &Endpoint) -> Option<String> {
    // Gemini refuses a key with a 400.
    if matches!(code, 401 | 403) || text.contains("API_KEY_INVALID") {
        return Some(match &endpoint.provider.key {
            Some(key) => format!("Check the key in {}", key.variable),
            None => {
                "No key was sent: name its variable in the provider's `auth.api_key_env`".to_owned()
            }
        });
    }
    match code {
        404 | 405 => Some(format!(
            "Check the model's name, and that {} is the right URL",
            endpoint.shown_url()
        )),
        300..400 => {
            let target = headers.get("location")?.to_str().ok()?.split('?').next()?;
            Some(format!(
                "Redirects are not followed: if you trust {target}, change `base_url`"
            ))
        }
        _ if text.contains("exceeds the context length") => {
            Some("Give the model more room with `model.options.num_ctx`".to_owned())
        }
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

/// A server's words on one short line. The key goes first, or the cut could leave half of it.
pub fn quote(message: &str, endpoint: &Endpoint) -> String {
    let key = endpoint
        .provider
        .key
        .as_ref()
        .and_then(|key| key.value.as_deref())
        .filter(|key| key.len() >= 8);
    let message = key.map_or_else(
        || message.to_owned(),
        |key| message.replace(key, "[hidden]"),
    );
    shorten(&one_line(&message), LONGEST_QUOTE).into_owned()
}

fn requested_wait(headers: &HeaderMap, body: &Value) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until = |date| {
        Some(
            httpdate::parse_http_date(date)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    };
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
        .or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| until(text))))
        .or_else(in_body)
}
