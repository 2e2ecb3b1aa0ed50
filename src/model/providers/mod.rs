//! The providers that a workspace can name.

mod endpoint;
mod provider;
mod spec;

pub(super) use endpoint::Endpoint;
use endpoint::{parse_url, unresolved_variable};
use indexmap::IndexMap;
pub(super) use provider::{IDLE_VARIABLE, Provider};
pub use spec::ProviderSpec;

use super::wire::Family;
use super::{ModelChoice, ModelError, SCRIPTED};
use crate::suggest::did_you_mean;

type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A fault in a declared provider.
#[derive(Debug)]
pub struct ProviderFault {
    pub provider: String,
    /// Into its `spec` block.
    pub pointer: String,
    pub message: String,
}

/// The built-in providers and those that a workspace declares.
#[derive(Debug)]
pub struct Providers {
    /// A faulty provider keeps its id, so that a built-in one never takes its calls.
    by_id: IndexMap<String, Result<Provider, String>>,
}

impl Default for Providers {
    fn default() -> Self {
        Self::new(Vec::new()).0
    }
}

impl Providers {
    pub fn new(declared: Vec<(String, ProviderSpec)>) -> (Self, Vec<ProviderFault>) {
        Self::in_environment(declared, |name| std::env::var(name).ok())
    }

    /// As `new`, with keys and URLs from `variable`.
    pub fn in_environment(
        declared: Vec<(String, ProviderSpec)>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> (Self, Vec<ProviderFault>) {
        let environment =
            &|name: &str| Some(variable(name)?.trim().to_owned()).filter(|value| !value.is_empty());
        let built_in = spec::built_in().into_iter().map(|(id, entry)| {
            let provider = Provider::built_in(&id, entry, environment);
            (id, provider)
        });
        let resolver = Resolver {
            built_in: built_in.collect(),
            declared: declared.into_iter().collect(),
            environment,
        };

        let mut by_id = IndexMap::new();
        let mut faults = Vec::new();
        for id in resolver.declared.keys() {
            let resolved = resolver.resolve(id, &[]);
            by_id.insert(id.clone(), resolved.clone().map_err(|(_, message)| message));
            if let Err((pointer, message)) = resolved {
                faults.push(ProviderFault {
                    provider: id.clone(),
                    pointer: pointer.to_owned(),
                    message,
                });
            }
        }
        by_id.shift_remove(SCRIPTED);
        for (id, provider) in resolver.built_in {
            by_id.entry(id).or_insert(Ok(provider));
        }
        (Self { by_id }, faults)
    }

    /// Every provider id, `scripted` included, those of the workspace first.
    pub fn ids(&self) -> Vec<&str> {
        self.by_id
            .keys()
            .map(String::as_str)
            .chain([SCRIPTED])
            .collect()
    }

    /// The values of the providers' key variables that are set, for the redactor.
    pub fn keys(&self) -> Vec<String> {
        self.by_id
            .values()
            .flatten()
            .filter_map(|provider| provider.key.as_ref()?.value.clone())
            .collect()
    }

    /// The host and port that a provider's calls go to.
    pub fn host(&self, id: &str) -> Option<String> {
        let url = parse_url(&self.get(id).ok()?.base_url).ok()?;
        Some(url[url::Position::BeforeHost..url::Position::AfterPort].to_owned())
    }

    pub(super) fn get(&self, id: &str) -> Result<&Provider, ModelError> {
        match self.by_id.get(id) {
            Some(Ok(provider)) => Ok(provider),
            Some(Err(fault)) => Err(ModelError(format!(
                "provider `{id}` cannot be used: {fault}"
            ))),
            None if id.is_empty() => Err(ModelError(
                "no provider is named: set `model.provider`".to_owned(),
            )),
            None => Err(ModelError(format!(
                "unknown provider `{id}`; {}",
                suggestion(id, self.ids())
            ))),
        }
    }

    pub(super) fn endpoint(&self, model: &ModelChoice) -> Result<Endpoint<'_>, ModelError> {
        let provider = self.get(&model.provider)?;
        let endpoint = match model.name.trim() {
            "" => Err("needs a model: set `model.name`".to_owned()),
            name => Endpoint::new(provider, name),
        };
        endpoint.map_err(|fault| ModelError(format!("provider `{}` {fault}", provider.id)))
    }
}

/// Follows `extends`.
struct Resolver<'a> {
    built_in: IndexMap<String, Provider>,
    declared: IndexMap<String, ProviderSpec>,
    environment: Environment<'a>,
}

impl Resolver<'_> {
    /// `heirs` led here. A fault is a pointer and a message.
    fn resolve(&self, id: &str, heirs: &[&str]) -> Result<Provider, (&'static str, String)> {
        let spec = &self.declared[id];
        if id == SCRIPTED {
            return Err((
                "",
                format!("the id `{SCRIPTED}` is reserved: choose another"),
            ));
        }
        if let Some(need) = &spec.requires {
            return Err((
                "/requires",
                format!("it requires {need}, and providers can only be declared"),
            ));
        }
        if let Some(url) = spec
            .base_url
            .as_deref()
            .filter(|url| unresolved_variable(url).is_none())
        {
            parse_url(url).map_err(|fault| ("/base_url", format!("`base_url` {fault}")))?;
        }
        let is_name = |text: &str| {
            !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        if spec
            .auth
            .api_key_env
            .as_deref()
            .is_some_and(|variable| !is_name(variable))
        {
            let message = "`api_key_env` is the name of a variable, such as MY_API_KEY, and not the key itself";
            return Err(("/auth/api_key_env", message.to_owned()));
        }
        let parent = self
            .parent(id, &spec.extends, heirs)
            .map_err(|message| ("/extends", message))?;
        if spec.options.lift_to_root.is_some() && parent.format.family != Family::Ollama {
            return Err((
                "/options/lift_to_root",
                "only the `ollama` family has `lift_to_root`".to_owned(),
            ));
        }
        Ok(parent.extended(id, spec, self.environment))
    }

    fn parent(&self, id: &str, extends: &str, heirs: &[&str]) -> Result<Provider, String> {
        if let Some(family) = Family::ALL
            .into_iter()
            .find(|family| family.name() == extends)
        {
            return Ok(self.built_in[provider::default_of(family)].clone());
        }
        // A file may refine the built-in provider whose id it takes.
        if let Some(built_in) = self.built_in.get(extends)
            && (extends == id || !self.declared.contains_key(extends))
        {
            return Ok(built_in.clone());
        }
        let chain = [heirs, &[id]].concat();
        if chain.contains(&extends) {
            return Err(format!(
                "`extends` goes in a circle: {} → {extends}",
                chain.join(" → ")
            ));
        }
        if self.declared.contains_key(extends) {
            return self
                .resolve(extends, &chain)
                .map_err(|(_, fault)| format!("it extends `{extends}`: {fault}"));
        }
        let providers = self
            .declared
            .keys()
            .chain(self.built_in.keys())
            .map(String::as_str);
        let known: indexmap::IndexSet<_> = Family::ALL
            .map(Family::name)
            .into_iter()
            .chain(providers)
            .collect();
        let known = known.into_iter().filter(|known| *known != id).collect();
        Err(format!(
            "`{extends}` is neither a family nor a provider; {}",
            suggestion(extends, known)
        ))
    }
}

fn suggestion(unknown: &str, known: Vec<&str>) -> String {
    did_you_mean(
        unknown,
        known.iter().copied(),
        &format!("choose from {}", known.join(", ")),
    )
}
