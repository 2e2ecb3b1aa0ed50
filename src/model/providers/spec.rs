//! Providers as files describe them.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

/// The `spec` block of a `providers/*.yaml` file.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProviderSpec {
    pub(super) extends: String,
    pub(super) base_url: Option<String>,
    #[serde(default)]
    pub(super) auth: Auth,
    #[serde(default)]
    pub(super) headers: IndexMap<String, String>,
    #[serde(default)]
    pub(super) extra_body: Map<String, Value>,
    #[serde(default)]
    pub(super) capabilities: Capabilities,
    #[serde(default)]
    pub(super) options: Options,
    pub(super) requires: Option<String>,
    /// This is accepted and ignored, since the server knows best which models it has.
    #[serde(default, rename = "models")]
    _models: serde::de::IgnoredAny,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Auth {
    pub api_key_env: Option<String>,
    pub header: Option<String>,
    pub scheme: Option<String>,
}

/// What a provider can do. Each capability is assumed unless it is turned off.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Capabilities {
    pub tools: Option<bool>,
    pub streaming: Option<bool>,
    pub structured_output: Option<bool>,
    /// This is accepted and ignored, since no request holds an image.
    #[serde(default, rename = "images")]
    _images: serde::de::IgnoredAny,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    pub lift_to_root: Option<Vec<String>>,
}

/// An entry of `assets/providers.json`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BuiltIn {
    pub family: crate::model::wire::Family,
    pub base_url: String,
    pub url_variable: Option<String>,
    /// This is read if `url_variable` is not set, and may hold as little as a host or a port.
    pub host_variable: Option<String>,
    pub key_variable: Option<String>,
    /// This is read if `key_variable` is not set.
    pub other_key_variable: Option<String>,
    #[serde(default)]
    pub extra_body: Map<String, Value>,
    #[serde(default)]
    pub capabilities: Capabilities,
}

pub(super) fn built_in() -> IndexMap<String, BuiltIn> {
    serde_json::from_str(include_str!("../../../assets/providers.json"))
        .expect("the built-in providers parse")
}
