//! The scripted replies of a topology.

use std::sync::Arc;

use super::Linker;
use crate::model::{SCRIPTED, Script};
use crate::suggest::nearest;
use crate::workspace::Topology;
use crate::workspace::artifact::{Artifact, CheckedArtifact};
use crate::workspace::findings::Findings;
use crate::workspace::format::{ArtifactKind, key};
use crate::workspace::source::Node;

impl<'a> Linker<'a> {
    /// The replies file named `name@version`, or else the one named after the bare name.
    fn replies_file(&self, topology: &Artifact) -> Option<&'a CheckedArtifact> {
        let versioned = format!("{}@{}", topology.id, topology.version);
        let get = |id: &str| self.catalog.get(ArtifactKind::Replies, id);
        get(&versioned).or_else(|| get(&topology.id))
    }

    pub(super) fn script(
        &self,
        topology: &Artifact,
        findings: &mut Findings,
    ) -> Option<Arc<Script>> {
        let replies = self.replies_file(topology)?;
        self.catalog.start_findings(replies, findings);
        let script = replies.value.root()?.deserialize("replies.invalid");
        findings.ok_or_report(script).map(Arc::new)
    }

    /// Warns of a scripted agent without replies, and of replies for a misspelt speaker.
    pub(super) fn check_script(
        &self,
        artifact: &Artifact,
        topology: &Topology,
        root: Node<'_>,
        findings: &mut Findings,
    ) {
        let agents = topology.root.walk();
        let file = self
            .replies_file(artifact)
            .and_then(|replies| replies.value.root());
        let (Some(script), Some(file)) = (&topology.script, file) else {
            let scripted = agents
                .iter()
                .find(|agent| agent.model.provider.as_deref() == Some(SCRIPTED));
            if let Some(agent) = scripted {
                let id = &agent.id;
                let message = format!("`{id}` is scripted, but this topology has no replies");
                let warning = root.at(key!(AGENT.id)).warning("replies.missing", message);
                findings.push(warning.help(format!("write them in replies/{}.yaml", artifact.id)));
            }
            return;
        };
        // An eval may ask any skill of the workspace to judge this topology.
        let known = || {
            let agent_ids = agents.iter().map(|agent| agent.id.as_str());
            agent_ids.chain(
                self.catalog
                    .ids(ArtifactKind::Skill)
                    .map(|id| -> &str { id }),
            )
        };
        for speaker in script.speakers() {
            if !known().any(|id| id == speaker)
                && let Some(meant) = nearest(speaker, known())
            {
                let entry = file.descendants().find_map(|node| node.child(speaker));
                let at = entry.unwrap_or(file).key();
                let message = format!("no agent or skill is called `{speaker}`");
                let warning = at.warning("replies.unknown-speaker", message);
                findings.push(warning.help(format!("did you mean `{meant}`?")));
            }
        }
    }

    pub(super) fn check_unused_replies(&self, findings: &mut Findings) {
        for replies in self.catalog.all(ArtifactKind::Replies) {
            let id = &replies.value.id;
            if let Some(file) = replies.value.root()
                && self.topology_file(id).is_none()
                && !self.catalog.is_hidden(ArtifactKind::Topology, id, findings)
            {
                let warning =
                    file.warning("replies.unused", format!("no topology is called `{id}`"));
                findings.push(warning.help("name this file after its topology's `metadata.name`"));
            }
        }
    }
}
