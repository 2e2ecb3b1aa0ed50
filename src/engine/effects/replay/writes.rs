//! How a rerun treats tools. A write is never silently repeated, and never silently skipped.

use std::sync::atomic::Ordering;

use super::Replay;
use crate::run::{ApprovalReason, EarlierWrite, ToolEnd};
use crate::tools::SideEffects;
use crate::workspace::{Implementation, Skill, Topology};

impl Replay {
    /// A write is answered from the record however it ended, since making it again could do it
    /// twice.
    pub fn write_result(&self, key: &str) -> Option<ToolEnd> {
        if self.cache.live_tools {
            return None;
        }
        Some(self.cache.results.get(key)?.end.clone())
    }

    /// A read is answered from the record if it succeeded, is stored whole, and the files that its
    /// command line names are in the state `files` still. After a write of this run's own, none is.
    pub fn read_result(&self, key: &str, files: Option<&str>) -> Option<ToolEnd> {
        if self.cache.live_tools || self.has_written.load(Ordering::Relaxed) {
            return None;
        }
        let stored = self.cache.results.get(key)?;
        // Format 1 did not record the files, and offline its result is the only one to be had.
        let is_current =
            stored.files.as_deref() == files || (stored.files.is_none() && self.cache.offline);
        let is_whole = stored.end.error.is_none() && !stored.end.redacted;
        (is_current && is_whole).then(|| stored.end.clone())
    }

    pub fn note_skipped_write(&self) {
        self.has_skipped_a_write.store(true, Ordering::Relaxed);
    }

    /// After a refused write, a check would test what an earlier run wrote in its place.
    pub fn note_refused_write(&self) {
        if !self.cache.writes.is_empty() {
            self.note_skipped_write();
        }
    }

    pub fn note_live_write(&self) {
        self.has_written.store(true, Ordering::Relaxed);
    }

    /// A write has been replayed or refused, so the world may lack what the agent meant it to do.
    pub fn has_skipped_a_write(&self) -> bool {
        self.has_skipped_a_write.load(Ordering::Relaxed)
    }

    /// Why `write`, which the record cannot answer, must not be made unasked.
    pub fn doubt_about(&self, write: &EarlierWrite, topology: &Topology) -> Option<ApprovalReason> {
        if self.cache.live_tools {
            return None;
        }
        let earlier = &self.cache.writes;
        let is_same =
            |other: &EarlierWrite| other.skill == write.skill && other.arguments == write.arguments;
        if earlier.iter().any(is_same) {
            return Some(ApprovalReason::MayRepeat);
        }
        let is_declared = |write: &EarlierWrite| match write.effects {
            Some(effects) => effects == SideEffects::Write,
            None => is_declared_today(topology, &write.skill),
        };
        if is_declared(write) && earlier.iter().any(is_declared) {
            return Some(ApprovalReason::NewWrite);
        }
        None
    }
}

/// The skill `id` is declared to write, or is gone and so may have been.
fn is_declared_today(topology: &Topology, id: &str) -> bool {
    let granted = topology
        .root
        .walk()
        .into_iter()
        .flat_map(|agent| &agent.skills);
    let mut skills = granted.flat_map(|skill| skill.walk());
    skills
        .find(|skill| skill.id == id)
        .is_none_or(|skill: &Skill| {
            matches!(
                skill.implementation,
                Implementation::Mcp {
                    effects: SideEffects::Write,
                    ..
                } | Implementation::Command {
                    effects: SideEffects::Write,
                    ..
                }
            )
        })
}
