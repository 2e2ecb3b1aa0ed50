//! The HTTP client that models, MCP servers and trace collectors are all reached through.

use std::time::{Duration, SystemTime};

use reqwest::Client;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use url::{Host, Url};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

/// All that a client needs to know of a URL. URLs with the same route can share a client.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Route {
    is_encrypted: bool,
    is_local: bool,
}

impl Route {
    pub fn to(url: &Url) -> Self {
        let is_local = match url.host() {
            Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
            Some(Host::Ipv6(address)) => {
                address.to_canonical().is_loopback() || address.is_unspecified()
            }
            None => false,
        };
        Self {
            is_encrypted: url.scheme() == "https",
            is_local,
        }
    }

    pub fn client(self) -> reqwest::Result<Client> {
        // Installing the provider fails only if it is installed already.
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds with a C compiler alone"
        )]
        rustls::crypto::ring::default_provider()
            .install_default()
            .ok();
        // A redirect could take a key to another host.
        let mut builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_LIMIT)
            .tcp_nodelay(true);
        if !self.is_encrypted {
            // Loading the system's root certificates takes longer than a local call.
            builder = builder.tls_certs_only([]);
        }
        if self.is_local {
            builder = builder.no_proxy();
        }
        builder.build()
    }
}

/// The wait that a response asks for, as seconds or as a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = text.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = httpdate::parse_http_date(text).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}
