//! What every topology is resolved against.

use std::sync::Arc;

use indexmap::IndexMap;

use super::credentials::written_secrets;
use super::providers::DeclaredProviders;
use super::tools::DeclaredTools;
use super::{Linked, unrun};
use crate::redact::{credentials_in_url, is_long_enough};
use crate::workspace::Skill;
use crate::workspace::artifact::CheckedArtifact;
use crate::workspace::catalog::Catalog;
use crate::workspace::findings::{Findings, WithFindings};
use crate::workspace::format::{ArtifactKind, key};
use crate::workspace::source::{FileCache, Node};

/// An error in the findings of these declarations blocks every topology.
pub struct SharedDeclarations {
    pub(super) tools: DeclaredTools,
    pub(super) providers: DeclaredProviders,
    /// The skill that stands for each command of a pack, by its id.
    pub(super) command_skills: IndexMap<String, Linked<Skill>>,
}

impl SharedDeclarations {
    pub fn of(
        workspace_file: &CheckedArtifact,
        properties: &Findings,
        catalog: &Catalog<'_>,
        files: &mut FileCache,
    ) -> Arc<WithFindings<Self>> {
        WithFindings::gather(|findings| {
            findings.refer_to(&workspace_file.findings);
            findings.refer_to(properties);
            let mut tools = DeclaredTools::default();
            let mut command_skills = IndexMap::new();
            if let Some(file) = workspace_file.value.root() {
                tools = DeclaredTools::of(file, files, findings);
                command_skills = skills_of_commands(&tools, file, catalog, findings);
                unrun::note_default_memory(file, findings);
            }
            Self {
                tools,
                command_skills,
                providers: DeclaredProviders::of(catalog, findings),
            }
        })
    }

    /// The providers' keys, the credentials, and the secrets written in provider files.
    pub(super) fn secrets(&self, catalog: &Catalog<'_>) -> Vec<String> {
        let mut secrets = self.tools.credentials.secrets.clone();
        // A local server's key may be a plain word, such as `ollama`.
        let keys = self.providers.providers.keys().into_iter();
        secrets.extend(keys.filter(|key| is_long_enough(key)));
        let providers = catalog.all(ArtifactKind::Provider).iter();
        for file in providers.filter_map(|provider| provider.value.root()) {
            secrets.extend(written_secrets(file.get(key!(PROVIDER.spec.headers))));
            if let Some(url) = file.text(key!(PROVIDER.spec.base_url)) {
                secrets.extend(credentials_in_url(url));
            }
        }
        secrets
    }
}

fn skills_of_commands(
    tools: &DeclaredTools,
    workspace: Node<'_>,
    catalog: &Catalog<'_>,
    findings: &mut Findings,
) -> IndexMap<String, Linked<Skill>> {
    let mut skills = IndexMap::new();
    for (pack, id, command) in tools.commands() {
        let is_repeated = skills.insert(id.clone(), command.as_skill(&id)).is_some();
        let skill_file = catalog.get(ArtifactKind::Skill, &id);
        let at = match skill_file.and_then(|skill| skill.value.id_node()) {
            Some(other_id) => other_id,
            None if is_repeated => workspace,
            None => continue,
        };
        let message = format!("`{id}` is also the skill id of a command in the pack `{pack}`");
        let error = at.error("command-pack.id-collision", message);
        findings.push(error.help("rename one of them"));
    }
    skills
}
