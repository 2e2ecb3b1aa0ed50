//! Posting a trace to a collector, over OTLP/HTTP.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use opentelemetry_proto::tonic::trace::v1::TracesData;
use percent_encoding::percent_decode_str;
use prost::Message;
use url::Url;

use crate::http::Route;
use crate::text::glimpse;

const PATIENCE: Duration = Duration::from_secs(30);
const HEADER_VARIABLES: [&str; 2] = [
    "OTEL_EXPORTER_OTLP_TRACES_HEADERS",
    "OTEL_EXPORTER_OTLP_HEADERS",
];

/// An `endpoint` with no path gets the standard one.
pub async fn post_trace(trace: &TracesData, mut endpoint: Url) -> anyhow::Result<()> {
    ensure!(
        matches!(endpoint.scheme(), "http" | "https"),
        "the endpoint must start with http:// or https://"
    );
    if endpoint.path() == "/" {
        endpoint.set_path("/v1/traces");
    }
    let collector = endpoint.origin().ascii_serialization();
    let mut request = Route::to(&endpoint)
        .client()?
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
    let mut response = sent
        .map_err(reqwest::Error::without_url)
        .with_context(|| format!("cannot post to {collector}"))?;
    let (status, body) = (
        response.status(),
        response.chunk().await.ok().flatten().unwrap_or_default(),
    );
    ensure!(
        status.is_success(),
        "{collector} answered {status}: {}",
        glimpse(&String::from_utf8_lossy(&body), 200)
    );
    let partly = ExportTraceServiceResponse::decode(body)
        .ok()
        .and_then(|response| response.partial_success);
    if let Some(partly) = partly.filter(|partly| partly.rejected_spans > 0) {
        bail!(
            "{collector} refused {} of the spans: {}",
            partly.rejected_spans,
            partly.error_message
        );
    }
    Ok(())
}
