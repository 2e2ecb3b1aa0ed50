//! Where each provider's calls go, and what its files make them carry.

use url::Origin;

use super::{Provider, Providers, parse_url};

pub struct Destination<'a> {
    pub base_url: &'a str,
    /// Whether a built-in provider has the same scheme, host and port.
    pub is_built_in_host: bool,
    /// The variable whose key is sent, unless this is that key's own service.
    pub foreign_key: Option<&'a str>,
    /// The headers and the body fields that go with every call.
    pub settings: Vec<String>,
}

impl Providers {
    /// Every provider but those that send what a built-in one does, to the same address.
    pub fn destinations(&self) -> Vec<Destination<'_>> {
        let built_in = Self::default();
        let mut all = Vec::new();
        for provider in self.by_id.values().flatten() {
            let services = built_in.by_id.values().flatten();
            let at_this_host: Vec<_> = services
                .filter(|service| origin(service) == origin(provider))
                .collect();
            let key = key_variable(provider);
            let is_own = at_this_host.iter().any(|own| key_variable(own) == key);
            let settings = settings(provider);
            let is_as_built_in = |service: &&Provider| {
                service.base_url == provider.base_url && self::settings(service) == settings
            };
            if (is_own || key.is_none()) && at_this_host.iter().any(is_as_built_in) {
                continue;
            }
            all.push(Destination {
                base_url: &provider.base_url,
                is_built_in_host: !at_this_host.is_empty(),
                foreign_key: if is_own { None } else { key },
                settings,
            });
        }
        all
    }

    /// The name of the variable that holds a provider's key.
    pub fn key_variable(&self, id: &str) -> Option<&str> {
        key_variable(self.get(id).ok()?)
    }
}

fn key_variable(provider: &Provider) -> Option<&str> {
    Some(&provider.key.as_ref()?.variable)
}

fn origin(provider: &Provider) -> Option<Origin> {
    Some(parse_url(&provider.base_url).ok()?.origin())
}

fn settings(provider: &Provider) -> Vec<String> {
    let mut settings: Vec<_> = provider.headers.values().cloned().collect();
    settings.extend([provider.key_header.clone(), provider.key_scheme.clone()]);
    for field in provider.dialect.extra_body.values() {
        add_texts(field, &mut settings);
    }
    settings
}

fn add_texts(value: &serde_json::Value, texts: &mut Vec<String>) {
    use serde_json::Value::{Array, Object, String};
    match value {
        String(text) => texts.push(text.clone()),
        Array(items) => items.iter().for_each(|item| add_texts(item, texts)),
        Object(map) => map.values().for_each(|member| add_texts(member, texts)),
        _ => {}
    }
}
