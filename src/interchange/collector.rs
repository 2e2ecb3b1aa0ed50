//! Posting a trace to a collector, over OTLP/HTTP.

use std::time::Duration;

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use opentelemetry_proto::tonic::trace::v1::TracesData;
use percent_encoding::percent_decode_str;
use prost::Message;
use reqwest::StatusCode;
use url::Url;

use crate::http::Route;
use crate::text::glimpse;

const PATIENCE: Duration = Duration::from_secs(30);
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
        .post(endpoint)
        .timeout(PATIENCE);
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
    let sent = request
        .header("content-type", "application/x-protobuf")
        .body(trace.encode_to_vec())
        .send()
        .await;
    let mut response = match sent {
        Ok(response) => response,
        Err(error) => {
            let source = error.without_url();
            return Err(PostError::Unreachable { collector, source });
        }
    };
    let status = response.status();
    let body = response.chunk().await.ok().flatten().unwrap_or_default();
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
