//! Why a try gave no reply, and whether another could do better.

use std::time::Duration;

use reqwest::Response;
use reqwest::header::{HeaderMap, HeaderValue};

use super::error::{Advice, StatusError, TryError};
use crate::http::retry_after;
use crate::model::providers::{Endpoint, HIDDEN};
use crate::model::wire::Fault;
use crate::text::{one_line, shorten};

/// A server that asks for a longer wait is not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const LONGEST_QUOTE: usize = 400;
/// Hiding a shorter key would garble ordinary words.
const SHORTEST_HIDDEN_KEY: usize = 8;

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

    /// The failure that an event reports after HTTP 200.
    pub fn of_event(fault: &Fault, endpoint: &Endpoint) -> Self {
        Self {
            complaint: fault.is_bad_request().then(|| (400, fault.complaint())),
            is_transient: !fault.is_spent_quota(),
            ..Self::permanent(TryError::ErrorEvent {
                message: quote(&fault.message(), endpoint),
            })
        }
    }

    /// `fault` is what `text`, the body of the response, says.
    pub fn of_status(response: &Response, text: &str, fault: &Fault, endpoint: &Endpoint) -> Self {
        let (code, headers) = (response.status().as_u16(), response.headers());
        let message = fault.message();
        let may_pass = match headers.get("x-should-retry").map(HeaderValue::as_bytes) {
            _ if fault.is_slip() => true,
            Some(b"false") => false,
            Some(b"true") => true,
            _ => matches!(code, 408 | 409 | 429 | 500..) && !fault.is_spent_quota(),
        };
        let wait = requested_wait(headers, fault);
        let is_wait_excessive = may_pass && wait.is_some_and(|wait| wait > LONGEST_WAIT);
        let error = StatusError {
            code,
            message: (!message.is_empty()).then(|| quote(&message, endpoint)),
            excessive_wait: if is_wait_excessive { wait } else { None },
            advice: advice(code, headers, text, endpoint),
        };
        Self {
            error: Box::new(TryError::Status(error)),
            is_transient: may_pass && !is_wait_excessive,
            wait,
            complaint: (!fault.is_slip()).then(|| (code, fault.complaint())),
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

/// A server's words on one short line. The key is hidden first, or the cut could leave half of it.
pub fn quote(message: &str, endpoint: &Endpoint) -> String {
    let key = endpoint.provider.key.as_ref();
    let message = match key.and_then(|key| key.value.as_deref()) {
        Some(key) if key.len() >= SHORTEST_HIDDEN_KEY => message.replace(key, HIDDEN),
        _ => message.to_owned(),
    };
    shorten(&one_line(&message), LONGEST_QUOTE).into_owned()
}

fn requested_wait(headers: &HeaderMap, fault: &Fault) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let milliseconds = header("retry-after-ms")
        .and_then(seconds)
        .map(|wait| wait / 1000);
    milliseconds
        .or_else(|| retry_after(headers))
        .or_else(|| seconds(fault.retry_delay()?))
}
