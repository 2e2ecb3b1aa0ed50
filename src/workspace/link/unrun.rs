//! The features of SwarmKit that guard nothing, and that a run goes ahead without.

use super::Linker;
use crate::workspace::Diagnostic;
use crate::workspace::arrange::LEFT_OUT;
use crate::workspace::findings::Findings;
use crate::workspace::format::{ArtifactKind, key};
use crate::workspace::source::Node;

/// Notes one use of a feature. `arranged` joins all such notes into one.
pub fn left_out(feature: &str, at: Node<'_>) -> Diagnostic {
    at.note(LEFT_OUT, feature)
}

/// Notes the feature if its block is there and does not switch it off.
pub fn note_if_used(feature: &str, block: Option<Node<'_>>, findings: &mut Findings) {
    if let Some(block) = block
        && block.flag(key!(UNRUN_FEATURE.enabled)) != Some(false)
        && block.text(key!(UNRUN_FEATURE.backend)) != Some("off")
    {
        findings.push(left_out(feature, block.key()));
    }
}

pub fn note_workspace_features(workspace: Node<'_>, findings: &mut Findings) {
    for (key, feature) in [
        (key!(WORKSPACE.memory), "memory"),
        (key!(WORKSPACE.context_compression), "compression"),
        (key!(WORKSPACE.storage), "storage"),
        (key!(WORKSPACE.events), "event sinks"),
    ] {
        note_if_used(feature, workspace.get(key), findings);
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
