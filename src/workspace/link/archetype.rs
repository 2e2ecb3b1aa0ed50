//! Archetypes: the defaults that agents start from.

use std::sync::Arc;

use super::Linker;
use crate::suggest::did_you_mean;
use crate::workspace::artifact::CheckedArtifact;
use crate::workspace::catalog::Lookup;
use crate::workspace::findings::{Findings, WithFindings};
use crate::workspace::format::{ArtifactKind, key};
use crate::workspace::source::Node;

/// The harnesses that SwarmKit has adapters for.
const HARNESSES: [&str; 5] = ["claude-code", "codex", "copilot", "gemini-cli", "opencode"];

impl<'a> Linker<'a> {
    /// Checks what is wrong with an archetype whether or not an agent uses it.
    pub(super) fn archetype(&mut self, artifact: &'a CheckedArtifact) -> Arc<WithFindings<()>> {
        self.cached(
            |cache| &mut cache.archetypes,
            artifact,
            |linker, findings| {
                if let Some(file) = artifact.value.root() {
                    linker.check_executor(&artifact.value.id, file, findings);
                    linker.check_defaults(file, findings);
                }
            },
        )
    }

    /// The file of the archetype that an agent names, if it names one that can be read.
    pub(super) fn archetype_of(
        &mut self,
        agent: Node<'_>,
        findings: &mut Findings,
    ) -> Option<Node<'a>> {
        let (id, at) = agent.named(key!(AGENT.archetype))?;
        match self.catalog.find(ArtifactKind::Archetype, id, findings) {
            Lookup::Found(artifact) => {
                findings.need(&self.archetype(artifact).findings);
                artifact.value.root()
            }
            Lookup::Hidden => None,
            Lookup::Unknown => {
                let message = format!("unknown archetype `{id}`");
                let help = self.catalog.suggestion(ArtifactKind::Archetype, id);
                findings.push(at.error("agent.unknown-archetype", message).help(help));
                None
            }
        }
    }

    fn check_defaults(&mut self, archetype: Node<'_>, findings: &mut Findings) {
        let Some(defaults) = archetype.get(key!(ARCHETYPE.defaults)) else {
            return;
        };
        self.schema(
            archetype.get(key!(ARCHETYPE.defaults.output_schema)),
            findings,
        );
        // An agent may replace the model, prompt and skills, so only this file's faults are kept.
        let mut replaceable = Findings::default();
        self.model(&[defaults], &mut replaceable);
        self.agent_prompt(&[defaults], &mut replaceable);
        for (id, entry) in archetype.names(key!(ARCHETYPE.defaults.skills)) {
            let is_bulk_grant = id.contains(':');
            if !is_bulk_grant && let Err(unknown) = self.find_skill(id, &mut replaceable) {
                self.unknown_grant(unknown, entry, &mut replaceable);
            }
        }
        findings.read_all_of(&replaceable);
        findings.reported.append(&mut replaceable.reported);
    }

    fn check_executor(&self, id: &str, archetype: Node<'_>, findings: &mut Findings) {
        let Some((kind, at)) = archetype.named(key!(ARCHETYPE.executor.kind)) else {
            return;
        };
        if kind == "model" {
            return;
        }
        let mut known = vec!["model", "harness"];
        known.extend(HARNESSES);
        known.extend(self.catalog.ids(ArtifactKind::Adapter));
        if known.contains(&kind)
            || self
                .catalog
                .is_hidden(ArtifactKind::Adapter, kind, findings)
        {
            let message = format!("`{id}` runs in a coding harness, which gatewatch cannot start");
            let warning = at.warning("archetype.harness", message);
            findings.block(warning.help("remove `executor` to run it as a model"));
        } else {
            let message = format!("unknown executor kind `{kind}`");
            let error = at.error("archetype.executor-invalid", message);
            findings.push(error.help(did_you_mean(kind, known, "use `model` or `harness`")));
        }
    }
}
