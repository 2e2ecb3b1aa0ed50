//! Resolves the references between artifacts.
//!
//! `shared` first gathers what every topology may use: the `tools` and `credentials` of
//! `workspace.yaml`, and the `providers`. The `Linker` then resolves each `skill`, each `archetype`
//! and each `topology`, with its `agent`s, their `prompt`, `grants` and `ordering`, its `binding`s
//! and its `replies`, and last the `evals` and `canaries`. `advice` and `overrides` warn of weak
//! checks, and `unrun` notes what gatewatch does not run. Each result is kept in the `LinkCache`
//! until a file that it was made from changes.

mod advice;
mod agent;
mod archetype;
mod binding;
mod canaries;
mod credentials;
mod evals;
mod grants;
mod ordering;
mod overrides;
mod prompt;
mod providers;
mod replies;
mod shared;
mod skill;
mod tools;
mod topology;
mod unrun;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;

pub use self::shared::SharedDeclarations;
use super::arrange::arranged;
use super::artifact::CheckedArtifact;
use super::catalog::Catalog;
use super::findings::{Findings, ResultsByFile, WithFindings, drop_stale};
use super::format::{ArtifactKind, key};
use super::schemas::{self, SchemaCache, SchemaLoader};
use super::source::Node;
use super::{Canary, Diagnostic, EvalSet, Skill, Topology, TopologyEntry, Workspace};
use crate::gate::Schema;
use crate::redact::Redactor;

/// A resolved artifact. Its value is `None` if its findings hold an error.
type Linked<T> = Arc<WithFindings<Option<Arc<T>>>>;

impl<T> WithFindings<Option<Arc<T>>> {
    fn needed_by(&self, findings: &mut Findings) -> Option<Arc<T>> {
        findings.need(&self.findings);
        self.value.clone()
    }
}

#[derive(Default)]
pub struct LinkCache {
    skills: ResultsByFile<Option<Arc<Skill>>>,
    archetypes: ResultsByFile<()>,
    topologies: ResultsByFile<Option<Arc<Topology>>>,
    evals: ResultsByFile<Option<Arc<EvalSet>>>,
    canaries: ResultsByFile<Option<Arc<Canary>>>,
    /// Every secret seen since the cache was made, since a kept result may still hold one.
    secrets: BTreeSet<String>,
}

impl LinkCache {
    pub fn drop_stale(&mut self) {
        drop_stale(&mut self.skills);
        drop_stale(&mut self.archetypes);
        drop_stale(&mut self.topologies);
        drop_stale(&mut self.evals);
        drop_stale(&mut self.canaries);
    }
}

pub struct Linker<'a> {
    pub workspace_file: &'a CheckedArtifact,
    pub catalog: &'a Catalog<'a>,
    pub shared: &'a WithFindings<SharedDeclarations>,
    pub schemas: &'a SchemaCache,
    pub schema_loader: SchemaLoader<'a>,
    pub cache: &'a mut LinkCache,
    /// The ids of the composed skills being resolved, outermost first.
    pub composing: Vec<&'a str>,
}

impl<'a> Linker<'a> {
    /// `secrets` and `reported` are what the files gave when each was read on its own.
    pub fn resolve(mut self, secrets: Vec<String>, mut reported: Vec<Diagnostic>) -> Workspace {
        let shared = &self.shared.value;
        self.cache.secrets.extend(secrets);
        self.cache.secrets.extend(shared.secrets(self.catalog));
        reported.extend_from_slice(&self.shared.findings.reported);
        for provider in shared.providers.findings.values() {
            reported.extend_from_slice(&provider.reported);
        }

        let skills = self.all_skills(&mut reported);
        for archetype in self.catalog.all(ArtifactKind::Archetype) {
            reported.extend_from_slice(&self.archetype(archetype).findings.reported);
        }
        let redactor = self.redactor();
        let topologies = self.all_topologies(&redactor, &mut reported);
        let evals = self.all(ArtifactKind::EvalSet, Self::eval_set, &mut reported);
        let canaries = self.all(ArtifactKind::Canary, Self::canary, &mut reported);
        let mut rest = Findings::default();
        let binding_faults = self.check_workspace_bindings(&topologies, &mut rest);
        self.check_unrun_files(&mut rest);
        self.check_unused_replies(&mut rest);
        reported.append(&mut rest.reported);

        let sign_in = self
            .workspace_file
            .value
            .root()
            .and_then(|file| file.get(key!(WORKSPACE.server.auth.provider)));
        let secrets = self
            .cache
            .secrets
            .iter()
            .filter(|secret| !secret.is_empty());
        let mut variables = self.schema_loader.properties.variables();
        variables.extend_from_slice(&shared.tools.credentials.variables);
        Workspace {
            variables,
            name: self.workspace_name(),
            root: self.schema_loader.files.root().to_owned(),
            topologies,
            skills,
            providers: shared.providers.providers.clone(),
            evals,
            canaries,
            binding_faults,
            wants_sign_in: sign_in.is_some_and(|provider| provider.value != "none"),
            diagnostics: arranged(reported, &redactor),
            secrets: secrets.cloned().collect(),
        }
    }

    fn workspace_name(&self) -> String {
        let stated = self.workspace_file.value.root().and_then(|file| {
            file.string(key!(WORKSPACE.metadata.name))
                .or_else(|| file.string(key!(WORKSPACE.metadata.id)))
        });
        stated.unwrap_or_else(|| {
            let folder = self.schema_loader.files.root().file_name();
            folder.unwrap_or_default().to_string_lossy().into_owned()
        })
    }

    /// Links every file of one kind, and returns those that have no error.
    fn all<T>(
        &mut self,
        kind: ArtifactKind,
        link: fn(&mut Self, &'a CheckedArtifact) -> Linked<T>,
        reported: &mut Vec<Diagnostic>,
    ) -> Vec<Arc<T>> {
        let mut sound = Vec::new();
        for artifact in self.catalog.all(kind) {
            let linked = link(self, artifact);
            reported.extend_from_slice(&linked.findings.reported);
            if let Some(value) = &linked.value {
                sound.push(value.clone());
            }
        }
        sound
    }

    fn all_skills(&mut self, reported: &mut Vec<Diagnostic>) -> IndexMap<String, Arc<Skill>> {
        let mut skills = self.all(ArtifactKind::Skill, Self::skill, reported);
        // The problems of a command are among the findings of `workspace.yaml`.
        let commands = self.shared.value.command_skills.values();
        skills.extend(commands.filter_map(|linked| linked.value.clone()));
        skills
            .into_iter()
            .map(|skill| (skill.id.clone(), skill))
            .collect()
    }

    fn all_topologies(
        &mut self,
        redactor: &Redactor,
        reported: &mut Vec<Diagnostic>,
    ) -> Vec<TopologyEntry> {
        let mut entries = Vec::new();
        for artifact in self.catalog.all(ArtifactKind::Topology) {
            let linked = self.topology(artifact);
            reported.extend_from_slice(&linked.findings.reported);
            let errors = || arranged(linked.findings.errors().cloned().collect(), redactor);
            entries.push(TopologyEntry {
                name: self.topology_name(&artifact.value),
                version: artifact.value.version.clone(),
                file: artifact.value.file.path.to_string(),
                resolved: linked.value.clone().ok_or_else(errors),
            });
        }
        entries
    }

    /// The kept result for `artifact` in one part of the cache, or else what `link` makes of it.
    fn cached<T>(
        &mut self,
        part: fn(&mut LinkCache) -> &mut ResultsByFile<T>,
        artifact: &'a CheckedArtifact,
        link: impl FnOnce(&mut Self, &mut Findings) -> T,
    ) -> Arc<WithFindings<T>> {
        let path = &artifact.value.file.path;
        if let Some(known) = part(self.cache).get(path) {
            return known.clone();
        }
        let linked = WithFindings::gather(|findings| {
            self.catalog.start_findings(artifact, findings);
            link(self, findings)
        });
        part(self.cache).insert(path.clone(), linked.clone());
        linked
    }

    fn redactor(&self) -> Redactor {
        Redactor::new(&Vec::from_iter(self.cache.secrets.iter().cloned()))
    }

    /// The schema of an `output_schema` or `input_schema` key, which the loader has compiled.
    fn schema(&self, key: Option<Node<'_>>, findings: &mut Findings) -> Option<Arc<Schema>> {
        let key = key?.non_null()?;
        let compiled = self.schemas.of_key(key);
        findings.read_all_of(&compiled.findings);
        for fault in &compiled.findings.reported {
            let mut fault = fault.clone();
            if fault.code != super::source::UNFILLED {
                fault.code = schemas::CODE;
            }
            if fault.location.file != key.file() {
                fault.used_by.push(key.location());
            }
            findings.push(fault);
        }
        compiled.value.schema.clone()
    }
}
