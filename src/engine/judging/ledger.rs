//! What has been judged so far, across all the tasks of a run.

use std::collections::HashSet;

use crate::gate::{BindingMode, FlagKey};
use crate::workspace::Binding;

#[derive(Default)]
pub struct Ledger {
    /// A schema or a required binding has judged something.
    pub checked: bool,
    fired_bindings: HashSet<usize>,
    /// Each time that what a flag would have objected to went well, with the path of that task.
    clearances: Vec<(String, FlagKey)>,
}

/// A moment in the ledger's list of clearances.
#[derive(Clone, Copy)]
pub struct LedgerMark(usize);

impl Ledger {
    pub fn note_fired(&mut self, binding: usize) {
        self.fired_bindings.insert(binding);
    }

    /// The skills of the required bindings that had nothing to judge.
    pub fn never_fired(&self, bindings: &[Binding]) -> Vec<String> {
        let mut skills = Vec::new();
        for (index, binding) in bindings.iter().enumerate() {
            let is_silent =
                binding.mode == BindingMode::Required && !self.fired_bindings.contains(&index);
            if is_silent && !skills.contains(&binding.skill.id) {
                skills.push(binding.skill.id.clone());
            }
        }
        skills
    }

    pub fn note_clearance(&mut self, path: &str, flag: FlagKey) {
        self.clearances.push((path.to_owned(), flag));
    }

    pub fn mark(&self) -> LedgerMark {
        LedgerMark(self.clearances.len())
    }

    /// What `flag` objects to has gone well since `since`, in the task at `path` or in one below it.
    pub fn has_cleared(&self, flag: &FlagKey, path: &str, since: LedgerMark) -> bool {
        let is_within = |other: &str| {
            other
                .strip_prefix(path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.clearances[since.0..]
            .iter()
            .any(|(at, cleared)| cleared == flag && is_within(at))
    }
}
