//! Resolves the references between artifacts.
//!
//! Each result is kept until a file that it was made from changes. The loader drops them all when
//! an id comes or goes, because any reference may then lead somewhere else.

mod agent;
mod binding;
mod checklist;
mod credentials;
mod grants;
mod ordering;
mod providers;
mod samples;
mod settings;
mod skill;
mod topology;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;

use self::settings::Settings;
use super::artifact::Checked;
use super::catalog::Catalog;
use super::findings::{Findings, Found, Memo, drop_stale};
use super::format::Kind;
use super::schemas::{self, Reader, SchemaMemo};
use super::source::{Files, Node};
use super::{Canary, Diagnostic, EvalSet, Skill, Topology, TopologyEntry, Workspace, summary};
use crate::gate::Schema;
use crate::redact::{Redactor, credentials_in_url};

/// `None` if the findings hold an error.
type Linked<T> = Arc<Found<Option<Arc<T>>>>;

impl<T> Found<Option<Arc<T>>> {
    fn needed_by(&self, findings: &mut Findings) -> Option<Arc<T>> {
        findings.need(&self.findings);
        self.value.clone()
    }
}

/// What every topology is resolved against. An error in its findings blocks them all.
pub struct Context {
    settings: Settings,
    providers: providers::Declared,
    command_skills: IndexMap<String, Linked<Skill>>,
}

impl Context {
    pub fn of(
        workspace: &Checked,
        properties: &Findings,
        catalog: &Catalog<'_>,
        files: &mut Files,
    ) -> Arc<Found<Self>> {
        Found::by(|findings| {
            findings.refer_to(&workspace.findings);
            findings.refer_to(properties);
            let root = workspace.value.root();
            let settings = root
                .map(|root| Settings::of(root, files, findings))
                .unwrap_or_default();
            let mut command_skills = IndexMap::new();
            for (pack, id, command) in settings.commands() {
                let other = catalog
                    .get(Kind::Skill, &id)
                    .and_then(|skill| skill.value.id_node());
                let twin = command_skills
                    .insert(id.clone(), command.as_skill(&id))
                    .and(root);
                if let Some(at) = other.or(twin) {
                    let message =
                        format!("`{id}` is also the skill id of a command in the pack `{pack}`");
                    findings.push(
                        at.error("command-pack.id-collision", message)
                            .help("rename one of them"),
                    );
                }
            }
            for (key, feature) in UNGUARDED {
                note_if_used(feature, root.and_then(|root| root.get(key)), findings);
            }
            Self {
                settings,
                command_skills,
                providers: providers::Declared::of(catalog, findings),
            }
        })
    }
}

/// Blocks of `workspace.yaml` that guard nothing, and that a run goes ahead without.
const UNGUARDED: [(&str, &str); 4] = [
    ("memory", "memory"),
    ("context_compression", "compression"),
    ("storage", "storage"),
    ("events", "event sinks"),
];

/// One mention of such a feature. The summary joins them all into one note.
fn left_out(feature: &str, at: Node<'_>) -> Diagnostic {
    at.note(summary::LEFT_OUT, feature)
}

fn note_if_used(feature: &str, block: Option<Node<'_>>, findings: &mut Findings) {
    let is_on = |block: &Node<'_>| {
        block.flag("enabled") != Some(false) && block.text("backend") != Some("off")
    };
    findings.reported.extend(
        block
            .filter(is_on)
            .map(|block| left_out(feature, block.key())),
    );
}

#[derive(Default)]
pub struct Links {
    skills: Memo<Option<Arc<Skill>>>,
    archetypes: Memo<()>,
    topologies: Memo<Option<Arc<Topology>>>,
    evals: Memo<Option<Arc<EvalSet>>>,
    canaries: Memo<Option<Arc<Canary>>>,
    secrets: BTreeSet<String>,
}

impl Links {
    pub fn drop_stale(&mut self) {
        drop_stale(&mut self.skills);
        drop_stale(&mut self.archetypes);
        drop_stale(&mut self.topologies);
        drop_stale(&mut self.evals);
        drop_stale(&mut self.canaries);
    }
}

pub struct Linker<'a> {
    pub workspace: &'a Checked,
    pub catalog: &'a Catalog<'a>,
    pub context: &'a Found<Context>,
    pub schemas: &'a SchemaMemo,
    pub reader: Reader<'a>,
    pub links: &'a mut Links,
    /// The composed skills being resolved, outermost first.
    pub composing: Vec<&'a str>,
}

impl<'a> Linker<'a> {
    /// `secrets` and `reported` are what the files gave on their own.
    pub fn resolve(
        mut self,
        secrets: impl Iterator<Item = String>,
        mut reported: Vec<Diagnostic>,
    ) -> Workspace {
        let (catalog, context) = (self.catalog, self.context);
        self.links
            .secrets
            .extend(secrets.chain(context.value.providers.providers.keys()));
        self.links
            .secrets
            .extend(context.value.settings.credentials.secrets.iter().cloned());
        let providers = catalog
            .all(Kind::Provider)
            .iter()
            .filter_map(|provider| provider.value.root());
        for file in providers {
            self.links
                .secrets
                .extend(credentials::written_secrets(file.get("spec/headers")));
            self.links.secrets.extend(
                file.text("spec/base_url")
                    .into_iter()
                    .flat_map(credentials_in_url),
            );
        }
        let mut report = |findings: &Findings| reported.extend(findings.reported.iter().cloned());
        report(&context.findings);
        context
            .value
            .providers
            .findings
            .values()
            .for_each(&mut report);

        let mut skills = IndexMap::with_capacity(catalog.all(Kind::Skill).len());
        let in_files: Vec<_> = catalog
            .all(Kind::Skill)
            .iter()
            .map(|skill| self.skill(skill))
            .collect();
        for linked in in_files.iter().chain(context.value.command_skills.values()) {
            report(&linked.findings);
            skills.extend(
                linked
                    .value
                    .iter()
                    .map(|skill| (skill.id.clone(), skill.clone())),
            );
        }
        catalog
            .all(Kind::Archetype)
            .iter()
            .for_each(|archetype| report(&self.archetype(archetype).findings));
        let redactor = self.redactor();
        let topologies = catalog.all(Kind::Topology).iter().map(|artifact| {
            let linked = self.topology(artifact);
            report(&linked.findings);
            TopologyEntry {
                name: self.topology_name(&artifact.value),
                version: artifact.value.version.clone(),
                file: artifact.value.file.path.to_string(),
                resolved: linked.value.clone().ok_or_else(|| {
                    summary::arranged(linked.findings.errors().cloned().collect(), &redactor)
                }),
            }
        });
        let topologies: Vec<_> = topologies.collect();
        let evals = self.each(
            Kind::EvalSet,
            |links| &mut links.evals,
            Self::eval_set,
            &mut report,
        );
        let canaries = self.each(
            Kind::Canary,
            |links| &mut links.canaries,
            Self::canary,
            &mut report,
        );
        let mut rest = Findings::default();
        self.check_workspace_bindings(&topologies, &mut rest);
        self.check_unrun_files(&mut rest);
        report(&rest);

        let root = self.reader.files.root().to_owned();
        let stated = self
            .workspace
            .value
            .root()
            .and_then(|file| file.string("metadata/name").or(file.string("metadata/id")));
        Workspace {
            name: stated.unwrap_or_else(|| {
                root.file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned()
            }),
            root,
            topologies,
            skills,
            providers: context.value.providers.providers.clone(),
            evals,
            canaries,
            wants_sign_in: self
                .workspace
                .value
                .root()
                .and_then(|file| file.get("server/auth/provider"))
                .is_some_and(|provider| provider.value != "none"),
            diagnostics: summary::arranged(reported, &redactor),
            secrets: self
                .links
                .secrets
                .iter()
                .filter(|secret| !secret.is_empty())
                .cloned()
                .collect(),
        }
    }

    fn each<T>(
        &mut self,
        kind: Kind,
        memo: fn(&mut Links) -> &mut Memo<Option<Arc<T>>>,
        link: fn(&mut Self, &'a Checked) -> Linked<T>,
        report: &mut impl FnMut(&Findings),
    ) -> Vec<Arc<T>> {
        let all = self.catalog.all(kind).iter().filter_map(|artifact| {
            let path = &artifact.value.file.path;
            let linked = memo(self.links)
                .get(path)
                .cloned()
                .unwrap_or_else(|| link(self, artifact));
            report(&linked.findings);
            memo(self.links).insert(path.clone(), linked.clone());
            linked.value.clone()
        });
        all.collect()
    }

    fn redactor(&self) -> Redactor {
        Redactor::new(&Vec::from_iter(self.links.secrets.iter().cloned()))
    }

    fn redacted<'d>(
        &self,
        diagnostics: impl ExactSizeIterator<Item = &'d Diagnostic>,
    ) -> Vec<Diagnostic> {
        if diagnostics.len() == 0 {
            Vec::new()
        } else {
            summary::arranged(diagnostics.cloned().collect(), &self.redactor())
        }
    }

    /// The schema of an `output_schema` or `input_schema` key, which the loader has compiled already.
    fn schema(&self, key: Option<Node<'_>>, findings: &mut Findings) -> Option<Arc<Schema>> {
        let key = key.filter(|key| !key.value.is_null())?;
        let compiled = self
            .schemas
            .get(&(key.file().into(), key.pointer()))
            .expect("every schema key is compiled");
        findings.read_all_of(&compiled.findings);
        for fault in &compiled.findings.reported {
            let user = format!("{}{})", schemas::USED_BY, key.location());
            let message = format!(
                "{}{}",
                fault.message,
                if fault.location.file == key.file() {
                    ""
                } else {
                    &user
                }
            );
            findings.push(Diagnostic {
                code: schemas::CODE,
                message,
                ..fault.clone()
            });
        }
        compiled.value.schema.clone()
    }
}
