//! The features of SwarmKit that guard nothing, and that a run goes ahead without.

use super::Linker;
use crate::workspace::arrange::left_out;
use crate::workspace::findings::Findings;
use crate::workspace::format::{ArtifactKind, key};
use crate::workspace::source::Node;

/// SwarmKit gives memory to a workspace that does not mention it. A file without `apiVersion` was
/// not written for SwarmKit.
pub fn note_default_memory(workspace: Node<'_>, findings: &mut Findings) {
    if let Some(at) = workspace.get(key!(WORKSPACE.apiVersion))
        && workspace.get(key!(WORKSPACE.memory)).is_none()
    {
        findings.push(left_out("memory", at.key()));
    }
}

impl Linker<'_> {
    /// Checks the ids and references of the files that gatewatch does not run.
    pub(super) fn check_unrun_files(&self, findings: &mut Findings) {
        for kind in [
            ArtifactKind::Funnel,
            ArtifactKind::Trigger,
            ArtifactKind::Roles,
            ArtifactKind::Contract,
            ArtifactKind::Adapter,
        ] {
            for artifact in self.catalog.all(kind) {
                self.catalog.start_findings(artifact, findings);
            }
        }
        let triggers = self.catalog.all(ArtifactKind::Trigger).iter();
        for trigger in triggers.filter_map(|trigger| trigger.value.root()) {
            findings.push(left_out("triggers", trigger));
            for (name, at) in trigger.names(key!(TRIGGER_FILE.targets)) {
                self.find_topology(name, at, "trigger.unknown-target", findings);
            }
        }
    }
}
