//! An MCP server behind streamable HTTP.

use std::collections::BTreeMap;
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use url::{Host, Url};

use super::MAX_MESSAGE_BYTES;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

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
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            return Err(format!("its header `{name}` holds a character that HTTP does not allow"));
        };
        value.set_sensitive(true);
        config.custom_headers.insert(name, value);
    }
    let client = client(&url).map_err(|error| format!("{:#}", anyhow::Error::new(error)))?;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

fn client(url: &Url) -> reqwest::Result<reqwest::Client> {
    // This fails only when a provider is installed already.
    #[allow(deprecated, reason = "ring is the provider that builds with only a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // A redirect would carry the credential headers to wherever it points.
    let mut builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    if is_loopback(url) {
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            // Reading the system's certificates takes longer than the whole handshake.
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build()
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => false,
    }
}
