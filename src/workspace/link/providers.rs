//! Declared model providers, and the `model` blocks that name them.

use std::collections::HashMap;
use std::sync::Arc;

use super::Linker;
use crate::model::{ProviderSpec, Providers};
use crate::suggest::did_you_mean;
use crate::workspace::ModelSettings;
use crate::workspace::catalog::{Catalog, Lookup};
use crate::workspace::findings::Findings;
use crate::workspace::format::Kind;
use crate::workspace::source::Node;

const CODE: &str = "provider.invalid";

pub struct Declared {
    pub providers: Arc<Providers>,
    /// By id, with the faults of all that it extends.
    pub findings: HashMap<String, Findings>,
}

impl Declared {
    /// `shared` gets the faults that no topology may run with.
    pub fn of(catalog: &Catalog<'_>, shared: &mut Findings) -> Self {
        let (mut own, mut specs) = (HashMap::<String, Findings>::new(), Vec::new());
        let spec_of = |id: &str| catalog.get(Kind::Provider, id)?.value.root()?.get("spec");
        for artifact in catalog.all(Kind::Provider) {
            let id = &artifact.value.id;
            let findings = own.entry(id.clone()).or_default();
            catalog.admit(artifact, findings);
            let Some(spec) = spec_of(id).filter(|_| !findings.has_errors()) else {
                continue;
            };
            for (part, name) in spec
                .descendants()
                .filter_map(|part| Some((part, part.marks.unresolved.as_ref()?)))
            {
                let message = format!("the provider `{id}` needs `{name}`, which is not set");
                let warning = part.warning("workspace.unresolved", message);
                findings.push(warning.help("set it in the environment or in workspace.env.yaml"));
            }
            match spec.deserialize::<ProviderSpec>(CODE) {
                Ok(spec) => specs.push((id.clone(), spec)),
                Err(error) => findings.push(*error),
            }
        }
        let ancestors = |id: &str| {
            let parent = |id: &&str| spec_of(id)?.text("extends");
            let chain =
                std::iter::successors(parent(&id), parent).take(catalog.all(Kind::Provider).len());
            chain.filter(|ancestor| *ancestor != id).collect::<Vec<_>>()
        };
        specs.retain(|(id, _)| {
            !ancestors(id)
                .iter()
                .any(|other| own.get(*other).is_some_and(Findings::has_errors))
        });
        let (providers, faults) = Providers::new(specs);
        for fault in faults {
            if let (Some(spec), Some(findings)) =
                (spec_of(&fault.provider), own.get_mut(&fault.provider))
            {
                findings.push(spec.nearest(&fault.pointer).error(CODE, fault.message));
            }
        }
        let mut all = HashMap::new();
        for (id, reported) in &own {
            let mut findings = Findings::default();
            findings.reported.clone_from(&reported.reported);
            let lineage = ancestors(id)
                .into_iter()
                .filter_map(|ancestor| own.get(ancestor));
            lineage
                .chain([reported])
                .for_each(|other| findings.refer_to(other));
            // A run may pick any provider, and would get the built-in one in place of the broken one.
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

/// The value of `block.key` in the first layer that has the key.
pub fn layered<'a>(layers: &[Node<'a>], block: &str, key: &str) -> Option<Node<'a>> {
    layers
        .iter()
        .find_map(|layer| layer.get(block)?.child(key))
        .filter(|node| !node.value.is_null())
}

impl Linker<'_> {
    pub(super) fn model(&self, layers: &[Node<'_>], findings: &mut Findings) -> ModelSettings {
        let get = |key| layered(layers, "model", key);
        let text = |key| get(key).and_then(Node::as_str).map(str::to_owned);
        ModelSettings {
            provider: self.provider(get("provider"), findings),
            name: text("name"),
            temperature: get("temperature").and_then(|node| node.value.as_f64()),
            max_tokens: get("max_tokens").and_then(|node| node.value.as_u64()),
            tool_provider: self.provider(get("tool_provider"), findings),
            tool_model: text("tool_model"),
            options: get("options")
                .and_then(|node| node.value.as_object())
                .cloned()
                .unwrap_or_default(),
        }
    }

    pub(super) fn provider(
        &self,
        node: Option<Node<'_>>,
        findings: &mut Findings,
    ) -> Option<String> {
        let (node, declared) = (node?, &self.context.value.providers);
        let id = node.as_str()?;
        if let Some(provider) = declared.findings.get(id) {
            findings.refer_to(provider);
        } else if !declared.providers.ids().contains(&id)
            && matches!(
                self.catalog.find(Kind::Provider, id, findings),
                Lookup::Unknown
            )
        {
            let help = did_you_mean(
                id,
                declared.providers.ids(),
                &format!("declare it in providers/{id}.yaml"),
            );
            findings.push(
                node.warning("provider.unknown", format!("unknown provider `{id}`"))
                    .help(help),
            );
        }
        Some(id.to_owned())
    }
}
