//! What has been judged so far, across all the tasks of a run.

use std::collections::HashSet;
use std::sync::Arc;

use super::RaisedFlag;
use crate::gate::{BindingMode, Flag, FlagKey};
use crate::run::SilentCheck;
use crate::workspace::{Agent, Binding, Topology};

#[derive(Default)]
pub struct JudgingLedger {
    /// A schema or a required binding has judged something.
    pub checked: bool,
    /// The ids of the agents that have started a task.
    agents_at_work: HashSet<String>,
    /// The index of each binding, with the id of each agent that it has judged.
    fired: HashSet<(usize, String)>,
    clearances: Vec<Clearance>,
    /// Flags against the whole run, which no redo lifts.
    pub doubts: Vec<Flag>,
}

/// A time that what a flag would have objected to went well.
struct Clearance {
    /// The path of the task for which it went well.
    path: String,
    flag: FlagKey,
    judged: Arc<str>,
}

/// A moment in the ledger's list of clearances.
#[derive(Clone, Copy)]
pub struct LedgerMark(usize);

impl JudgingLedger {
    pub fn note_task(&mut self, agent: &Agent) {
        self.agents_at_work.insert(agent.id.clone());
    }

    pub fn note_fired(&mut self, binding: usize, agent: &Agent) {
        self.fired.insert((binding, agent.id.clone()));
    }

    /// Each required binding with each agent that it should have judged and did not: one that had a
    /// task, or that the binding's scope names.
    pub fn silent_checks(&self, bindings: &[Binding], topology: &Topology) -> Vec<SilentCheck> {
        let agents = topology.root.walk();
        let mut silent = Vec::new();
        for (index, binding) in bindings.iter().enumerate() {
            if binding.mode != BindingMode::Required {
                continue;
            }
            let is_expected = |agent: &&&Agent| {
                binding.covers(&agent.id)
                    && (binding.scope.is_some() || self.agents_at_work.contains(&agent.id))
                    && (!binding.trigger.judges_tasks() || !agent.children.is_empty())
            };
            let has_judged = |agent: &&&Agent| self.fired.contains(&(index, agent.id.clone()));
            let unjudged = agents
                .iter()
                .filter(is_expected)
                .filter(|agent| !has_judged(agent));
            let mut unjudged: Vec<_> = unjudged.map(|agent| Some(agent.id.clone())).collect();
            if unjudged.is_empty() && !agents.iter().any(|agent| has_judged(&agent)) {
                unjudged.push(None);
            }
            silent.extend(unjudged.into_iter().map(|agent| SilentCheck {
                skill: binding.skill.id.clone(),
                trigger: binding.trigger,
                agent,
            }));
        }
        silent
    }

    pub fn note_clearance(&mut self, path: &str, flag: FlagKey, judged: Arc<str>) {
        self.clearances.push(Clearance {
            path: path.to_owned(),
            flag,
            judged,
        });
    }

    pub fn mark(&self) -> LedgerMark {
        LedgerMark(self.clearances.len())
    }

    /// The text on which the check behind `raised` has passed since `since`, in a redo of its task.
    pub fn passed_redo(&self, raised: &RaisedFlag, since: LedgerMark) -> Option<&str> {
        let key = raised.flag.key();
        let mut later = self.clearances[since.0..].iter();
        let found = later.rfind(|clearance| clearance.path == raised.path && clearance.flag == key);
        found.map(|clearance| &*clearance.judged)
    }
}
