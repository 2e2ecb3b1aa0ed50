//! Where an eval's retries and tokens went, by agent, check and kind of failure.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;

use crate::gate::{Outcome, Trigger};
use crate::run::{Call, Cause, Check, Owner, Run, RunUsage, Task};

#[derive(Debug, Default, Serialize)]
pub(super) struct Tally {
    pub gates: Vec<GateTally>,
    pub usage: RunUsage,
}

/// One agent's record with its `output_schema`, or with one check.
#[derive(Debug, Default, Serialize)]
pub(super) struct GateTally {
    pub agent: String,
    pub check: String,
    pub trigger: Option<Trigger>,
    /// How many tasks the gate judged.
    pub judged: usize,
    /// How many of those it passed at the first try.
    pub passed_first: usize,
    pub failures: BTreeMap<&'static str, usize>,
    pub retries: usize,
    pub retry_tokens: u64,
}

impl Tally {
    pub fn add(&mut self, run: &Run) {
        self.usage.model_calls += run.usage.model_calls;
        for call in &run.calls {
            self.usage.add_tokens(&call.reply.usage);
        }
        for task in &run.tasks {
            self.add_shapes(run, task);
            let mut by_binding: IndexMap<usize, Vec<&Check>> = IndexMap::new();
            for check in task.checks.iter().map(|check| &run.checks[*check]) {
                by_binding
                    .entry(check.start.binding)
                    .or_default()
                    .push(check);
            }
            for checks in by_binding.values() {
                self.add_checks(run, task, checks);
            }
        }
    }

    fn add_shapes(&mut self, run: &Run, task: &Task) {
        let shapes = || {
            task.attempts
                .iter()
                .filter_map(|attempt| attempt.shape.as_ref())
        };
        let Some(first) = shapes().next() else {
            return;
        };
        let gate = self.count_task(task, "output_schema", None, first.is_valid());
        for shape in shapes() {
            let kinds: BTreeSet<_> = shape.errors.iter().map(|error| error.kind.name()).collect();
            for kind in kinds {
                *gate.failures.entry(kind).or_default() += 1;
            }
        }
        for (index, attempt) in task.attempts.iter().enumerate() {
            if matches!(attempt.cause, Cause::Correction { .. }) {
                let is_its_own = |owner: Owner| {
                    owner.task == task.start.task
                        && owner.attempt == Some(index)
                        && owner.for_check.is_none()
                };
                gate.add_retry(run.calls.iter().filter(|call| is_its_own(call.start.owner)));
            }
        }
    }

    /// Adds the checks that one binding made of one task.
    fn add_checks(&mut self, run: &Run, task: &Task, checks: &[&Check]) {
        let binding = run.binding_of(checks[0]);
        let passed_first = checks[0].outcome() == Some(Outcome::Pass);
        let gate = self.count_task(task, &binding.skill, Some(binding.trigger), passed_first);
        for check in checks {
            if let Some(outcome) = check.outcome()
                && outcome != Outcome::Pass
            {
                *gate.failures.entry(outcome.name()).or_default() += 1;
            }
            if check.feedback.is_some() {
                let answers_it = |call: &&Call| call.start.retry_for.contains(&check.start.check);
                gate.add_retry(run.calls.iter().filter(answers_it));
            }
        }
    }

    /// Counts one more task for the gate that judged it, and gives that gate.
    fn count_task(
        &mut self,
        task: &Task,
        check: &str,
        trigger: Option<Trigger>,
        passed_first: bool,
    ) -> &mut GateTally {
        let key = (&*task.start.agent, trigger, check);
        let found = self
            .gates
            .binary_search_by_key(&key, |gate| (&gate.agent, gate.trigger, &gate.check));
        let index = found.unwrap_or_else(|index| {
            let gate = GateTally {
                agent: task.start.agent.clone(),
                check: check.to_owned(),
                trigger,
                ..GateTally::default()
            };
            self.gates.insert(index, gate);
            index
        });
        let gate = &mut self.gates[index];
        gate.judged += 1;
        gate.passed_first += usize::from(passed_first);
        gate
    }
}

impl GateTally {
    fn add_retry<'a>(&mut self, calls: impl Iterator<Item = &'a Call>) {
        let tokens = calls.flat_map(|call| {
            [
                call.reply.usage.input_tokens,
                call.reply.usage.output_tokens,
            ]
        });
        self.retries += 1;
        self.retry_tokens = tokens.fold(self.retry_tokens, u64::saturating_add);
    }
}
