//! Posting a trace to a collector, over OTLP/HTTP.

use std::time::Duration;

use bytes::Bytes;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use opentelemetry_proto::tonic::trace::v1::TracesData;
use percent_encoding::percent_decode_str;
use prost::Message;
use reqwest::{RequestBuilder, Response, StatusCode};
use url::Url;

use crate::http::{Route, retry_after};
use crate::text::glimpse;
use crate::timer::within;

/// How long all the tries may take together.
const PATIENCE: Duration = Duration::from_secs(60);
const RETRIES: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// OTLP allows a retry after these statuses, and after no other.
const PASSING_TROUBLES: [u16; 4] = [429, 502, 503, 504];
const HEADER_VARIABLES: [&str; 2] = [
    "OTEL_EXPORTER_OTLP_TRACES_HEADERS",
    "OTEL_EXPORTER_OTLP_HEADERS",
];

/// A `collector` is named by its origin alone, because the rest of its URL may hold a key.
#[derive(Debug, thiserror::Error)]
pub enum PostError {
    #[error("the endpoint must start with http:// or https://")]
    Scheme,
    #[error(transparent)]
    Client(reqwest::Error),
    #[error("cannot post to {collector}")]
    Unreachable {
        collector: String,
        source: reqwest::Error,
    },
    #[error("{collector} did not take the trace in {PATIENCE:?}")]
    TimedOut { collector: String },
    #[error("{collector} answered {status}: {}", glimpse(body, 200))]
    Status {
        collector: String,
        status: StatusCode,
        body: String,
    },
    #[error("{collector} refused {count} of the spans: {reason}")]
    SpansRefused {
        collector: String,
        count: i64,
        reason: String,
    },
}

/// An `endpoint` with no path gets the standard one.
pub async fn post_trace(trace: &TracesData, mut endpoint: Url) -> Result<(), PostError> {
    if !matches!(endpoint.scheme(), "http" | "https") {
        return Err(PostError::Scheme);
    }
    if endpoint.path() == "/" {
        endpoint.set_path("/v1/traces");
    }
    let collector = endpoint.origin().ascii_serialization();
    let mut request = Route::to(&endpoint)
        .client()
        .map_err(PostError::Client)?
        .post(endpoint);
    let headers = HEADER_VARIABLES
        .into_iter()
        .find_map(|name| std::env::var(name).ok())
        .unwrap_or_default();
    for (name, value) in headers
        .split(',')
        .filter_map(|header| header.split_once('='))
    {
        request = request.header(
            name.trim(),
            percent_decode_str(value.trim()).collect::<Vec<u8>>(),
        );
    }
    let request = request
        .header("content-type", "application/x-protobuf")
        .header(
            "user-agent",
            concat!("gatewatch/", env!("CARGO_PKG_VERSION")),
        )
        .body(trace.encode_to_vec());
    let Ok(sent) = within(PATIENCE, send_with_retries(request)).await else {
        return Err(PostError::TimedOut { collector });
    };
    let mut response = match sent {
        Ok(response) => response,
        Err(error) => {
            let source = error.without_url();
            return Err(PostError::Unreachable { collector, source });
        }
    };
    let status = response.status();
    let body = match within(PATIENCE, response.chunk()).await {
        Ok(Ok(Some(body))) => body,
        _ => Bytes::new(),
    };
    if !status.is_success() {
        let body = String::from_utf8_lossy(&body).into_owned();
        return Err(PostError::Status {
            collector,
            status,
            body,
        });
    }
    let partly = ExportTraceServiceResponse::decode(body)
        .ok()
        .and_then(|response| response.partial_success);
    if let Some(partly) = partly
        && partly.rejected_spans > 0
    {
        return Err(PostError::SpansRefused {
            collector,
            count: partly.rejected_spans,
            reason: partly.error_message,
        });
    }
    Ok(())
}

/// Sends again after a lost connection or a passing trouble, and gives the last outcome.
async fn send_with_retries(request: RequestBuilder) -> reqwest::Result<Response> {
    for retry in 0..RETRIES {
        // Only a request that is malformed has no copy, and sending it says how.
        let Some(copy) = request.try_clone() else {
            break;
        };
        let backoff = (FIRST_WAIT * 2_u32.pow(retry)).mul_f64(0.5 + fastrand::f64() / 2.0);
        let wait = match copy.send().await {
            Ok(response) if PASSING_TROUBLES.contains(&response.status().as_u16()) => {
                match retry_after(response.headers()) {
                    Some(wait) if wait >= PATIENCE => return Ok(response),
                    asked => asked.unwrap_or(backoff),
                }
            }
            Ok(response) => return Ok(response),
            Err(_) => backoff,
        };
        tokio::time::sleep(wait).await;
    }
    request.send().await
}
