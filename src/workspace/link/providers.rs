//! Declared model providers, and the `model` blocks that name them.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::Linker;
use crate::model::{ProviderSpec, Providers};
use crate::suggest::did_you_mean;
use crate::workspace::ModelSettings;
use crate::workspace::catalog::{Catalog, Lookup};
use crate::workspace::findings::Findings;
use crate::workspace::format::{ArtifactKind, KeyPath, NO_EFFECT, key, layered};
use crate::workspace::source::Node;

const CODE: &str = "provider.invalid";
const SAMPLING: [KeyPath; 12] = [
    key!(AGENT.model.top_p),
    key!(AGENT.model.min_p),
    key!(AGENT.model.top_k),
    key!(AGENT.model.seed),
    key!(AGENT.model.stop),
    key!(AGENT.model.stop_sequences),
    key!(AGENT.model.frequency_penalty),
    key!(AGENT.model.presence_penalty),
    key!(AGENT.model.repeat_penalty),
    key!(AGENT.model.repetition_penalty),
    key!(AGENT.model.logit_bias),
    key!(AGENT.model.reasoning_effort),
];

pub struct DeclaredProviders {
    pub providers: Arc<Providers>,
    /// The findings of each provider by its id, with the errors of all that it extends.
    pub findings: HashMap<String, Findings>,
}

impl DeclaredProviders {
    /// `shared` gets the errors that no topology may run with.
    pub fn of(catalog: &Catalog<'_>, shared: &mut Findings) -> Self {
        let mut own = HashMap::<String, Findings>::new();
        let mut specs = Vec::new();
        for artifact in catalog.all(ArtifactKind::Provider) {
            let id = &artifact.value.id;
            let findings = own.entry(id.clone()).or_default();
            catalog.start_findings(artifact, findings);
            if !findings.has_errors()
                && let Some(node) = spec_node(catalog, id)
            {
                let unresolved = node.unresolved_references(&format!("the provider `{id}`"));
                findings.reported.extend(unresolved);
                if let Some(spec) = findings.ok_or_report(node.deserialize::<ProviderSpec>(CODE)) {
                    specs.push((id.clone(), spec));
                }
            }
        }
        let is_broken = |id: &str| own.get(id).is_some_and(Findings::has_errors);
        specs.retain(|(id, _)| !ancestors(catalog, id).into_iter().any(is_broken));
        let (providers, faults) = Providers::new(specs);
        for fault in faults {
            if let Some(node) = spec_node(catalog, &fault.provider)
                && let Some(findings) = own.get_mut(&fault.provider)
            {
                findings.push(node.nearest(&fault.pointer).error(CODE, fault.message));
            }
        }
        let mut all = HashMap::new();
        for (id, own_findings) in &own {
            let mut findings = Findings::default();
            findings.reported.clone_from(&own_findings.reported);
            for ancestor in ancestors(catalog, id) {
                if let Some(inherited) = own.get(ancestor) {
                    findings.refer_to(inherited);
                }
            }
            findings.refer_to(own_findings);
            // A run may pick any provider, and would get the built-in one in place of a broken one.
            if findings.has_errors() && providers.ids().contains(&id.as_str()) {
                shared.refer_to(&findings);
            }
            all.insert(id.clone(), findings);
        }
        Self {
            providers: Arc::new(providers),
            findings: all,
        }
    }
}

fn spec_node<'a>(catalog: &Catalog<'a>, id: &str) -> Option<Node<'a>> {
    let file = catalog.get(ArtifactKind::Provider, id)?.value.root()?;
    file.get(key!(PROVIDER.spec))
}

/// The ids of the providers that `id` extends, nearest first.
fn ancestors<'a>(catalog: &Catalog<'a>, id: &str) -> Vec<&'a str> {
    let parent = |id: &str| spec_node(catalog, id)?.text(key!(PROVIDER_SPEC.extends));
    // The chain may be a cycle, so it is cut at the number of providers.
    std::iter::successors(parent(id), |id| parent(id))
        .take(catalog.all(ArtifactKind::Provider).len())
        .filter(|ancestor| *ancestor != id)
        .collect()
}

/// `model.options`, with the sampling options that are written beside it.
fn options(layers: &[Node<'_>], findings: &mut Findings) -> Map<String, Value> {
    let block = key!(AGENT.model.options);
    let source = layers.iter().position(|layer| block.is_in(layer.value));
    let mut options = Map::new();
    for (index, layer) in layers.iter().enumerate().rev() {
        if source == Some(index) {
            options.extend(layer.object(block));
        }
        for key in SAMPLING {
            let Some(at) = layer.get_or_null(key) else {
                continue;
            };
            if layer
                .get(block)
                .is_some_and(|own| own.child(key.name()).is_some())
            {
                let message = format!("`{key}` is in `options` too");
                findings.push(
                    at.key()
                        .error("model.option-twice", message)
                        .help("keep one of them"),
                );
            }
            match at.value {
                Value::Null => options.shift_remove(key.name()),
                // Every family takes a list, and only some take one text.
                Value::String(_) if key.name() == key!(AGENT.model.stop).name() => {
                    options.insert(key.name().to_owned(), json!([at.value]))
                }
                value => options.insert(key.name().to_owned(), value.clone()),
            };
        }
    }
    options
}

impl Linker<'_> {
    /// Merges the `model` blocks of `layers`, key by key. An earlier layer wins.
    pub(super) fn model(&self, layers: &[Node<'_>], findings: &mut Findings) -> ModelSettings {
        let get = |key| layered(layers, key);
        let text = |key| get(key).and_then(Node::as_str).map(str::to_owned);
        if let Some(at) = get(key!(AGENT.model.tool_provider))
            && get(key!(AGENT.model.tool_model)).is_none()
        {
            let message = "without `tool_model`, `tool_provider` has no effect";
            let warning = at.key().warning(NO_EFFECT, message);
            findings.push(warning.help("name the model for the turns after a tool's result"));
        }
        ModelSettings {
            provider: self.provider(get(key!(AGENT.model.provider)), findings),
            name: text(key!(AGENT.model.name)),
            temperature: get(key!(AGENT.model.temperature)).and_then(|node| node.value.as_f64()),
            max_tokens: get(key!(AGENT.model.max_tokens)).and_then(|node| node.value.as_u64()),
            tool_provider: self.provider(get(key!(AGENT.model.tool_provider)), findings),
            tool_model: text(key!(AGENT.model.tool_model)),
            options: options(layers, findings),
        }
    }

    /// The provider id at `node`. An unknown one is only a warning, since a run may override it.
    pub(super) fn provider(
        &self,
        node: Option<Node<'_>>,
        findings: &mut Findings,
    ) -> Option<String> {
        let node = node?;
        let id = node.as_str()?;
        let declared = &self.shared.value.providers;
        if let Some(provider) = declared.findings.get(id) {
            findings.refer_to(provider);
        } else if !declared.providers.ids().contains(&id)
            && let Lookup::Unknown = self.catalog.find(ArtifactKind::Provider, id, findings)
        {
            let otherwise = format!("declare it in providers/{id}.yaml");
            let help = did_you_mean(id, declared.providers.ids(), &otherwise);
            let warning = node.warning("provider.unknown", format!("unknown provider `{id}`"));
            findings.push(warning.help(help));
        }
        Some(id.to_owned())
    }
}
