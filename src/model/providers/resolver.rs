//! Checks each declared provider, and lays it over the one that it extends.

use indexmap::{IndexMap, IndexSet};

use super::endpoint::{parse_url, unresolved_variable};
use super::provider::default_of;
use super::{DeclarationError, Environment, Provider, ProviderSpec};
use crate::model::is_stand_in;
use crate::model::wire::Family;

pub(super) struct Resolver<'a> {
    pub built_in: IndexMap<String, Provider>,
    pub declared: IndexMap<String, ProviderSpec>,
    pub environment: Environment<'a>,
}

impl Resolver<'_> {
    /// The declared provider `id`. `heirs` are the providers whose `extends` led to it.
    pub fn resolve(&self, id: &str, heirs: &[&str]) -> Result<Provider, DeclarationError> {
        let spec = &self.declared[id];
        if is_stand_in(id) {
            return Err(DeclarationError::ReservedId(id.to_owned()));
        }
        if let Some(need) = &spec.requires {
            return Err(DeclarationError::Requires(need.clone()));
        }
        if let Some(url) = &spec.base_url
            && unresolved_variable(url).is_none()
        {
            parse_url(url).map_err(DeclarationError::BaseUrl)?;
        }
        if let Some(variable) = &spec.auth.api_key_env
            && !is_variable_name(variable)
        {
            return Err(DeclarationError::KeyInPlaceOfVariable);
        }
        let parent = self.parent(id, &spec.extends, heirs)?;
        if spec.options.lift_to_root.is_some() && parent.dialect.family != Family::Ollama {
            return Err(DeclarationError::LiftToRootWithoutOllama);
        }
        Ok(parent.extended(id, spec, self.environment))
    }

    fn parent(
        &self,
        id: &str,
        extends: &str,
        heirs: &[&str],
    ) -> Result<Provider, DeclarationError> {
        if let Some(family) = Family::ALL
            .into_iter()
            .find(|family| family.name() == extends)
        {
            let mut parent = self.built_in[default_of(family)].clone();
            parent.dialect.family = family;
            return Ok(parent);
        }
        // A file may refine the built-in provider whose id it takes.
        if let Some(built_in) = self.built_in.get(extends)
            && (extends == id || !self.declared.contains_key(extends))
        {
            return Ok(built_in.clone());
        }
        let chain = [heirs, &[id]].concat();
        if chain.contains(&extends) {
            let circle = chain.into_iter().chain([extends]).map(str::to_owned);
            return Err(DeclarationError::Circle(circle.collect()));
        }
        if !self.declared.contains_key(extends) {
            return Err(DeclarationError::UnknownParent {
                parent: extends.to_owned(),
                known: self.possible_parents(id),
            });
        }
        self.resolve(extends, &chain)
            .map_err(|cause| DeclarationError::BrokenParent {
                parent: extends.to_owned(),
                cause: Box::new(cause),
            })
    }

    fn possible_parents(&self, id: &str) -> Vec<String> {
        let mut names = IndexSet::from(Family::ALL.map(Family::name));
        names.extend(self.declared.keys().map(String::as_str));
        names.extend(self.built_in.keys().map(String::as_str));
        names.shift_remove(id);
        names.into_iter().map(str::to_owned).collect()
    }
}

fn is_variable_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
