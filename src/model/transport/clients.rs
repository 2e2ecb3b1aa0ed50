//! HTTP clients, each built when a call first needs it.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use reqwest::Client;
use url::{Host, Url};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Clients(Mutex<HashMap<Route, Client>>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Route {
    is_encrypted: bool,
    is_local: bool,
}

impl Clients {
    pub fn for_url(&self, url: &Url) -> reqwest::Result<Client> {
        let route = Route { is_encrypted: url.scheme() == "https", is_local: is_local(url) };
        let mut clients = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = clients.get(&route) {
            return Ok(client.clone());
        }
        let client = build(route)?;
        clients.insert(route, client.clone());
        Ok(client)
    }
}

fn build(route: Route) -> reqwest::Result<Client> {
    // This fails only if it has been done already.
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds with a C compiler alone"
    )]
    rustls::crypto::ring::default_provider().install_default().ok();
    // A redirect could take the key to another host.
    let mut builder = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_LIMIT)
        .tcp_nodelay(true);
    if !route.is_encrypted {
        // Loading the system's root certificates takes longer than a local call.
        builder = builder.tls_certs_only([]);
    }
    if route.is_local {
        builder = builder.no_proxy();
    }
    builder.build()
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => false,
    }
}
