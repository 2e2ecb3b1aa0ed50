//! The providers that a workspace can name.
//!
//! A `spec` is a provider as a file describes it, built in or declared. The `resolver` follows
//! `extends` to make each into a whole `provider`, and an `endpoint` is that provider made ready to
//! call one model. Keys are read once, when [`Providers`] is built, and are never shown. A
//! `destination` says where a declared provider sends them.

mod destination;
mod endpoint;
mod error;
mod provider;
mod resolver;
mod spec;

pub use destination::Destination;
use endpoint::parse_url;
pub(super) use endpoint::{Endpoint, HIDDEN};
pub(super) use error::{DeclarationError, EndpointError, suggestion};
use indexmap::IndexMap;
pub(super) use provider::{IDLE_VARIABLE, Provider};
use resolver::Resolver;
pub use spec::ProviderSpec;

use super::{ModelChoice, ModelError, STAND_INS};

/// Looks up an environment variable.
type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A fault in a declared provider.
#[derive(Debug)]
pub struct ProviderFault {
    pub provider: String,
    /// The JSON pointer to the fault, from the provider's `spec` block.
    pub pointer: String,
    pub message: String,
}

/// The built-in providers and those that a workspace declares.
#[derive(Debug)]
pub struct Providers {
    /// A faulty provider keeps its id, so that a built-in one never takes its calls.
    by_id: IndexMap<String, Result<Provider, DeclarationError>>,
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
            if let Err(error) = &resolved {
                faults.push(ProviderFault {
                    provider: id.clone(),
                    pointer: error.pointer().to_owned(),
                    message: error.to_string(),
                });
            }
            by_id.insert(id.clone(), resolved);
        }
        by_id.retain(|id, _| !STAND_INS.contains(&id.as_str()));
        for (id, provider) in resolver.built_in {
            by_id.entry(id).or_insert(Ok(provider));
        }
        (Self { by_id }, faults)
    }

    /// Every provider id, `scripted` and `mock` included, those of the workspace first.
    pub fn ids(&self) -> Vec<&str> {
        self.by_id
            .keys()
            .map(String::as_str)
            .chain(STAND_INS)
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
            Some(Err(cause)) => Err(ModelError::BrokenProvider {
                provider: id.to_owned(),
                cause: cause.clone(),
            }),
            None if id.is_empty() => Err(ModelError::NoProvider),
            None => Err(ModelError::UnknownProvider {
                provider: id.to_owned(),
                known: self.ids().into_iter().map(str::to_owned).collect(),
            }),
        }
    }

    pub(super) fn endpoint(&self, model: &ModelChoice) -> Result<Endpoint<'_>, ModelError> {
        let provider = self.get(&model.provider)?;
        Endpoint::new(provider, model).map_err(|cause| ModelError::NotReady {
            provider: provider.id.clone(),
            cause,
        })
    }
}
