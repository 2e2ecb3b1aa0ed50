//! Where an eval's retries and tokens went, by agent, check and kind of failure.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;

use crate::gate::{BindingMode, Outcome, Trigger};
use crate::run::{Call, Cause, Check, Run, RunUsage, Task, TaskId};

#[derive(Debug, Default, Serialize)]
pub(super) struct Tally {
    pub gates: Vec<Gate>,
    pub usage: RunUsage,
}

/// One agent's record with its `output_schema`, or with one check.
#[derive(Debug, Default, Serialize)]
pub(super) struct Gate {
    pub agent: String,
    pub check: String,
    pub trigger: Option<Trigger>,
    /// How many tasks it judged, and how many of those it passed at the first try.
    pub judged: usize,
    pub passed_first: usize,
    pub failures: BTreeMap<&'static str, usize>,
    pub retries: usize,
    pub retry_tokens: u64,
}

impl Tally {
    pub fn add(&mut self, run: &Run) {
        self.usage.model_calls += run.usage.model_calls;
        run.calls
            .iter()
            .for_each(|call| self.usage.add_tokens(&call.reply.usage));
        for task in &run.tasks {
            self.add_shapes(run, task);
            let mut by_binding: IndexMap<usize, Vec<&Check>> = IndexMap::new();
            for check in task.checks.iter().map(|check| &run.checks[*check]) {
                by_binding
                    .entry(check.start.binding)
                    .or_default()
                    .push(check);
            }
            by_binding
                .values()
                .for_each(|checks| self.add_checks(run, task, checks));
        }
    }

    fn add_shapes(&mut self, run: &Run, task: &Task) {
        let shapes = || {
            task.attempts
                .iter()
                .filter_map(|attempt| attempt.shape.as_ref())
        };
        let Some(first) = shapes().next() else { return };
        let gate = self.gate(task, "output_schema", None, first.is_valid());
        for shape in shapes() {
            let kinds: BTreeSet<_> = shape.errors.iter().map(|error| error.kind.name()).collect();
            kinds
                .into_iter()
                .for_each(|kind| *gate.failures.entry(kind).or_default() += 1);
        }
        for (index, attempt) in task.attempts.iter().enumerate() {
            if matches!(attempt.cause, Cause::Correction { .. }) {
                gate.add_retry(run.calls.iter().filter(|call| {
                    let owner = call.start.owner;
                    (owner.task, owner.attempt, owner.for_check)
                        == (task.start.task, Some(index), None)
                }));
            }
        }
    }

    /// A retry costs what the task and those below it spent from an objection to the next verdict.
    fn add_checks(&mut self, run: &Run, task: &Task, checks: &[&Check]) {
        let (binding, passed) = (
            run.binding_of(checks[0]),
            checks[0].outcome() == Some(Outcome::Pass),
        );
        let gate = self.gate(task, &binding.skill, Some(binding.trigger), passed);
        for (index, check) in checks.iter().enumerate() {
            let Some(outcome) = check.outcome().filter(|outcome| *outcome != Outcome::Pass) else {
                continue;
            };
            *gate.failures.entry(outcome.name()).or_default() += 1;
            let is_retried = outcome.is_failure() && binding.mode == BindingMode::Required;
            let Some(next) = checks.get(index + 1).filter(|_| is_retried) else {
                continue;
            };
            let between =
                check.span.until(run.elapsed_us).end..=next.span.until(run.elapsed_us).end;
            gate.add_retry(run.calls.iter().filter(|call| {
                let owner = call.start.owner;
                // Another judge of the same draft is no part of its revision.
                let is_same_draft = binding.trigger == Trigger::PostOutput
                    && (owner.task, owner.attempt) == (task.start.task, check.start.owner.attempt);
                between.contains(&call.span.start_us)
                    && !is_same_draft
                    && is_within(run, owner.task, task.start.task)
            }));
        }
    }

    /// Counts one more judged task.
    fn gate(
        &mut self,
        task: &Task,
        check: &str,
        trigger: Option<Trigger>,
        passed_first: bool,
    ) -> &mut Gate {
        let key = (&*task.start.agent, trigger, check);
        let index = self
            .gates
            .binary_search_by_key(&key, |gate| (&gate.agent, gate.trigger, &gate.check));
        let index = index.unwrap_or_else(|index| {
            let (agent, check) = (task.start.agent.clone(), check.to_owned());
            self.gates.insert(
                index,
                Gate {
                    agent,
                    check,
                    trigger,
                    ..Gate::default()
                },
            );
            index
        });
        let gate = &mut self.gates[index];
        gate.judged += 1;
        gate.passed_first += usize::from(passed_first);
        gate
    }
}

impl Gate {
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

fn is_within(run: &Run, task: TaskId, top: TaskId) -> bool {
    std::iter::successors(Some(task), |task| run.tasks[*task].start.parent).any(|task| task == top)
}
