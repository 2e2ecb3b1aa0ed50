//! An MCP server behind streamable HTTP.

use std::collections::BTreeMap;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use url::Url;

use super::MAX_MESSAGE_BYTES;
use crate::http::Route;

pub(super) fn transport(
    endpoint: &str,
    headers: &BTreeMap<String, String>,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, String> {
    let url = Url::parse(endpoint)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| format!("its endpoint `{endpoint}` is not an http or https URL"))?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(endpoint);
    config.max_sse_event_size = MAX_MESSAGE_BYTES;
    config.max_json_response_size = MAX_MESSAGE_BYTES;
    for (name, value) in headers {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
        else {
            return Err(format!(
                "its header `{name}` holds a character that HTTP does not allow"
            ));
        };
        value.set_sensitive(true);
        config.custom_headers.insert(name, value);
    }
    let client = Route::to(&url)
        .client()
        .map_err(|error| format!("{:#}", anyhow::Error::new(error)))?;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}
