//! An MCP server behind streamable HTTP.

use std::collections::BTreeMap;
use std::sync::Arc;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use url::Url;

use super::{MAX_MESSAGE_BYTES, StartError};
use crate::http::Route;

pub(super) fn transport(
    endpoint: &str,
    headers: &BTreeMap<String, String>,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, StartError> {
    let url = Url::parse(endpoint)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| StartError::BadEndpoint(endpoint.to_owned()))?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(endpoint);
    config.max_sse_event_size = MAX_MESSAGE_BYTES;
    config.max_json_response_size = MAX_MESSAGE_BYTES;
    for (name, value) in headers {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
        else {
            return Err(StartError::BadHeader(name.clone()));
        };
        value.set_sensitive(true);
        config.custom_headers.insert(name, value);
    }
    let client = Route::to(&url)
        .client()
        .map_err(|error| StartError::NoHttpClient(Arc::new(error.into())))?;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}
