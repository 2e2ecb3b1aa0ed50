//! One provider, with all that it inherits.

use std::fmt;
use std::net::Ipv6Addr;
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::json;

use super::Environment;
use super::endpoint::{parse_url, without_credentials};
use super::spec::{BuiltIn, Capabilities, ProviderSpec};
use crate::model::wire::{Dialect, Family};
use crate::redact::holds_credential;
use crate::text::fingerprint;

/// The variable that sets how many seconds a reply may go without growing.
pub const IDLE_VARIABLE: &str = "SWARMKIT_MODEL_TIMEOUT";
const DEFAULT_IDLE_LIMIT: Duration = Duration::from_secs(300);

#[derive(Debug, Clone)]
pub struct Provider {
    pub id: String,
    pub dialect: Dialect,
    pub key: Option<ApiKey>,
    pub idle_limit: Duration,
    pub(super) base_url: String,
    pub(super) key_header: String,
    pub(super) key_scheme: String,
    pub(super) headers: IndexMap<String, String>,
}

#[derive(Clone)]
pub struct ApiKey {
    pub variable: String,
    pub value: Option<String>,
}

impl ApiKey {
    fn read(variable: &str, environment: Environment) -> Self {
        Self {
            variable: variable.to_owned(),
            value: environment(variable),
        }
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "${}", self.variable)
    }
}

impl Provider {
    pub(super) fn built_in(id: &str, entry: BuiltIn, environment: Environment) -> Self {
        let (key_header, key_scheme) = entry.family.wire().key_header();
        let idle_seconds =
            environment(IDLE_VARIABLE).and_then(|seconds| seconds.parse::<f64>().ok());
        let idle_limit = idle_seconds.filter(|seconds| (0.001..1e9).contains(seconds));
        let read_key = |variable: Option<String>| Some(ApiKey::read(&variable?, environment));
        let key = match (
            read_key(entry.key_variable),
            read_key(entry.other_key_variable),
        ) {
            (Some(key), Some(other)) if key.value.is_none() && other.value.is_some() => Some(other),
            (key, _) => key,
        };
        let from_host = || url_of_host(&environment(&entry.host_variable?)?, &entry.base_url);
        let set_url = entry.url_variable.and_then(|name| environment(&name));
        let set_url = set_url.or_else(from_host);
        let mut provider = Self {
            id: id.to_owned(),
            dialect: Dialect {
                extra_body: entry.extra_body,
                ..Dialect::of(entry.family)
            },
            key,
            idle_limit: idle_limit.map_or(DEFAULT_IDLE_LIMIT, Duration::from_secs_f64),
            base_url: set_url.unwrap_or(entry.base_url),
            key_header: key_header.to_owned(),
            key_scheme: key_scheme.to_owned(),
            headers: IndexMap::new(),
        };
        provider.set_capabilities(entry.capabilities);
        provider
    }

    /// This provider with `spec` laid over it.
    pub(super) fn extended(
        mut self,
        id: &str,
        spec: &ProviderSpec,
        environment: Environment,
    ) -> Self {
        self.id = id.to_owned();
        if let Some(base_url) = &spec.base_url
            && base_url.trim_end_matches('/') != self.base_url.trim_end_matches('/')
        {
            // Credentials are for the address that they were declared with.
            self.key = None;
            self.headers.retain(|name, _| !holds_credential(name));
            self.base_url.clone_from(base_url);
        }
        if let Some(variable) = &spec.auth.api_key_env {
            self.key = Some(ApiKey::read(variable, environment));
        }
        self.key_header = spec.auth.header.clone().unwrap_or(self.key_header);
        self.key_scheme = spec.auth.scheme.clone().unwrap_or(self.key_scheme);
        self.headers.extend(
            spec.headers
                .iter()
                .map(|(name, value)| (name.to_lowercase(), value.clone())),
        );
        self.dialect.extra_body.extend(spec.extra_body.clone());
        self.dialect.root_options = spec
            .options
            .lift_to_root
            .clone()
            .or(self.dialect.root_options);
        self.set_capabilities(spec.capabilities);
        self
    }

    fn set_capabilities(&mut self, declared: Capabilities) {
        let dialect = &mut self.dialect;
        dialect.tools = declared.tools.unwrap_or(dialect.tools);
        dialect.streaming = declared.streaming.unwrap_or(dialect.streaming);
        dialect.structured_output = declared
            .structured_output
            .unwrap_or(dialect.structured_output);
    }

    /// Everything about this provider that can change a reply, without its credentials.
    pub fn identity(&self) -> String {
        let url = parse_url(&self.base_url)
            .map(|url| without_credentials(&url))
            .unwrap_or_default();
        let headers: Vec<_> = self
            .headers
            .iter()
            .filter(|(name, _)| !holds_credential(name))
            .collect();
        format!(
            "{url} {}",
            fingerprint(json!([self.dialect, headers]).to_string())
        )
    }
}

/// Reads an address as Ollama's clients do. One without a scheme has the port of `usual`.
fn url_of_host(address: &str, usual: &str) -> Option<String> {
    let address = address.trim_matches(['"', '\'']);
    let (scheme, rest, usual_port) = match address.split_once("://") {
        Some((scheme, rest)) => (scheme, rest, String::new()),
        None => {
            let port = parse_url(usual).ok()?.port()?;
            ("http", address, format!(":{port}"))
        }
    };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let has_port = authority
        .rsplit_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let authority = match authority {
        _ if authority.parse::<Ipv6Addr>().is_ok() => format!("[{authority}]{usual_port}"),
        "" => format!("127.0.0.1{usual_port}"),
        _ if authority.starts_with(':') => format!("127.0.0.1{authority}"),
        _ if has_port => authority.to_owned(),
        _ => format!("{authority}{usual_port}"),
    };
    Some(format!("{scheme}://{authority}{path}"))
}

/// The built-in provider whose address and key a family has until a file changes them.
pub(super) fn default_of(family: Family) -> &'static str {
    match family {
        Family::OpenAi | Family::Responses => "openai",
        _ => family.name(),
    }
}
