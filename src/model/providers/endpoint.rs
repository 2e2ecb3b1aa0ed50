//! Where a call goes and with which headers, and how those are shown without their secrets.

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::Provider;
use crate::redact::holds_credential;

const HIDDEN: &str = "[hidden]";

/// A provider that is ready to be called for one model.
pub struct Endpoint<'a> {
    pub provider: &'a Provider,
    pub url: Url,
    pub headers: HeaderMap,
}

impl<'a> Endpoint<'a> {
    /// The error continues a sentence that starts with the provider.
    pub(super) fn new(provider: &'a Provider, model: &str) -> Result<Self, String> {
        let mut settings = std::iter::once(&provider.base_url).chain(provider.headers.values());
        if let Some(name) = settings.find_map(|setting| unresolved_variable(setting)) {
            return Err(format!("needs {name}, which is not set"));
        }
        let wire = provider.format.family.wire();
        let mut url =
            parse_url(&provider.base_url).map_err(|fault| format!("has a URL that {fault}"))?;
        wire.route(&mut url, model, provider.format.streaming);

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
            .chain(wire.headers().iter().copied())
            .chain(declared)
        {
            insert(&mut headers, name, value, holds_credential(name))
                .ok_or_else(|| format!("has a header, `{name}`, that HTTP does not allow"))?;
        }
        if let Some(key) = &provider.key {
            let variable = &key.variable;
            let value = key
                .value
                .as_ref()
                .ok_or_else(|| format!("needs a key in {variable}, which is not set"))?;
            insert(
                &mut headers,
                &provider.key_header,
                &format!("{} {value}", provider.key_scheme),
                true,
            )
            .ok_or_else(|| {
                format!(
                    "cannot send the key in {variable} as the header `{}`",
                    provider.key_header
                )
            })?;
        }
        Ok(Self {
            provider,
            url,
            headers,
        })
    }

    pub fn shown_url(&self) -> String {
        without_credentials(&self.url)
    }

    pub fn shown_headers(&self) -> Vec<(String, String)> {
        let shown = |value: &HeaderValue| match value.is_sensitive() {
            true => HIDDEN.to_owned(),
            false => String::from_utf8_lossy(value.as_bytes()).into_owned(),
        };
        self.headers
            .iter()
            .map(|(name, value)| (name.to_string(), shown(value)))
            .collect()
    }
}

fn insert(headers: &mut HeaderMap, name: &str, value: &str, sensitive: bool) -> Option<()> {
    let mut value = HeaderValue::from_str(value.trim()).ok()?;
    value.set_sensitive(sensitive);
    headers.insert(HeaderName::try_from(name).ok()?, value);
    Some(())
}

/// The name in a `${NAME}` that the loader had no value for.
pub(super) fn unresolved_variable(setting: &str) -> Option<&str> {
    Some(setting.split_once("${")?.1.split_once('}')?.0)
}

/// The error continues "a URL that".
pub(super) fn parse_url(text: &str) -> Result<Url, String> {
    let has_scheme = |scheme: &str| text.trim_start().to_lowercase().starts_with(scheme);
    if !has_scheme("http://") && !has_scheme("https://") {
        return Err("does not start with http:// or https://".to_owned());
    }
    Url::parse(text).map_err(|error| format!("is not valid: {error}"))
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
