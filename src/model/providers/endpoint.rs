//! Where a call goes and with which headers, and how those are shown without their secrets.

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::Provider;
use super::error::{EndpointError, UrlError};
use crate::model::ModelChoice;
use crate::model::wire::Family;
use crate::redact::holds_credential;

/// Stands for a credential in a request or an error that is shown.
pub const HIDDEN: &str = "[hidden]";

/// A provider that is ready to be called for one model.
#[derive(Clone)]
pub struct Endpoint<'a> {
    pub provider: &'a Provider,
    /// The format that is spoken at `url`.
    pub family: Family,
    pub url: Url,
    pub headers: HeaderMap,
    base: Url,
}

impl<'a> Endpoint<'a> {
    pub(super) fn new(provider: &'a Provider, model: &ModelChoice) -> Result<Self, EndpointError> {
        if model.name.trim().is_empty() {
            return Err(EndpointError::NoModel);
        }
        let mut settings = std::iter::once(&provider.base_url).chain(provider.headers.values());
        if let Some(name) = settings.find_map(|setting| unresolved_variable(setting)) {
            let variable = name.to_owned();
            return Err(EndpointError::UnsetVariable { variable });
        }
        let base = parse_url(&provider.base_url).map_err(EndpointError::Url)?;
        let family = provider.dialect.family_at(&base, model);

        let mut headers = HeaderMap::new();
        let standard = [
            ("content-type", "application/json"),
            (
                "user-agent",
                concat!("gatewatch/", env!("CARGO_PKG_VERSION")),
            ),
        ];
        let declared = provider
            .headers
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        for (name, value) in standard
            .into_iter()
            .chain(family.wire().headers().iter().copied())
            .chain(declared)
        {
            let Some((name, value)) = header(name, value, holds_credential(name)) else {
                let name = name.to_owned();
                return Err(EndpointError::BadHeader { name });
            };
            headers.insert(name, value);
        }
        if let Some(key) = &provider.key {
            let variable = key.variable.clone();
            let Some(secret) = &key.value else {
                return Err(EndpointError::UnsetKey { variable });
            };
            let credential = format!("{} {secret}", provider.key_scheme);
            let Some((name, value)) = header(&provider.key_header, &credential, true) else {
                let header = provider.key_header.clone();
                return Err(EndpointError::BadKey { variable, header });
            };
            headers.insert(name, value);
        }
        Ok(Self {
            provider,
            family,
            url: routed(&base, family, provider, model),
            headers,
            base,
        })
    }

    /// Where the same server takes the format of `family`, with the same headers.
    pub fn speaking(&self, family: Family, model: &ModelChoice) -> Self {
        Self {
            family,
            url: routed(&self.base, family, self.provider, model),
            ..self.clone()
        }
    }

    pub fn shown_url(&self) -> String {
        without_credentials(&self.url)
    }

    pub fn shown_headers(&self) -> Vec<(String, String)> {
        let shown = |value: &HeaderValue| {
            if value.is_sensitive() {
                HIDDEN.to_owned()
            } else {
                String::from_utf8_lossy(value.as_bytes()).into_owned()
            }
        };
        self.headers
            .iter()
            .map(|(name, value)| (name.to_string(), shown(value)))
            .collect()
    }
}

fn routed(base: &Url, family: Family, provider: &Provider, model: &ModelChoice) -> Url {
    let mut url = base.clone();
    let streaming = provider.dialect.streaming;
    family.wire().route(&mut url, model.name.trim(), streaming);
    url
}

/// A header, if HTTP allows its name and its value.
fn header(name: &str, value: &str, sensitive: bool) -> Option<(HeaderName, HeaderValue)> {
    let mut value = HeaderValue::from_str(value.trim()).ok()?;
    value.set_sensitive(sensitive);
    Some((HeaderName::try_from(name).ok()?, value))
}

/// The name in a `${NAME}` that the loader had no value for.
pub(super) fn unresolved_variable(setting: &str) -> Option<&str> {
    Some(setting.split_once("${")?.1.split_once('}')?.0)
}

pub(super) fn parse_url(text: &str) -> Result<Url, UrlError> {
    let has_scheme = |scheme: &str| text.trim_start().to_lowercase().starts_with(scheme);
    if !has_scheme("http://") && !has_scheme("https://") {
        return Err(UrlError::NotHttp);
    }
    Url::parse(text).map_err(UrlError::Invalid)
}

pub(super) fn without_credentials(url: &Url) -> String {
    let mut shown = url.clone();
    // These fail only for a URL without a host, which has no credentials either.
    shown
        .set_username("")
        .and_then(|()| shown.set_password(None))
        .ok();
    let hide = |pair: &str| match pair.split_once('=') {
        Some((name, _)) if holds_credential(name) => format!("{name}={HIDDEN}"),
        _ => pair.to_owned(),
    };
    let query = url
        .query()
        .map(|query| query.split('&').map(hide).collect::<Vec<_>>().join("&"));
    shown.set_query(query.as_deref());
    shown.into()
}
