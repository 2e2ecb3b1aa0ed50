//! Runs a plan's tasks, each as soon as its own dependencies have ended.

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::context::{Context, Site};
use super::plan::Plan;
use super::subject::task_input;
use super::task::{Assignment, TaskError, TaskResult};
use crate::gate::{Flag, Trigger};
use crate::run::{EventKind, TaskId};

impl<'a> Context<'a> {
    /// Runs every pending task, or with `one_batch` only those that can start now.
    pub(super) async fn run_plan(&'a self, site: Site<'_>, plan: &mut Plan<'a>, one_batch: bool) {
        let mut running = FuturesUnordered::new();
        let mut may_start = true;
        loop {
            self.skip_doomed(plan);
            for name in plan.ready().into_iter().filter(|_| may_start) {
                let assignment = assign(site, plan, &name);
                let (task, path, since) = (
                    assignment.task,
                    assignment.path.clone(),
                    self.ledger().clearances.len(),
                );
                let work = self.run_task(assignment);
                running.push(async move { (task, name, path, since, work.await) });
            }
            may_start = !one_batch;
            let Some((task, name, path, since, mut result)) = running.next().await else {
                return;
            };
            let agent = &plan.tasks[&name].agent.id;
            if let Err(error) = &result.answer {
                // The task's own flag says it all; the verdict that refused its input would repeat it.
                result
                    .flags
                    .retain(|flag| flag.trigger != Some(Trigger::PreInput));
                result
                    .flags
                    .insert(0, Flag::of_failed_task(agent, &error.message));
            } else {
                self.ledger().clear(&path, &Flag::of_failed_task(agent, ""));
            }
            let earlier = plan.tasks[&name]
                .result
                .as_ref()
                .map_or(&[][..], |earlier| &earlier.flags);
            result
                .flags
                .extend(self.still_standing(earlier, &result.flags, &path, since));
            result
                .flags
                .iter_mut()
                .for_each(|flag| _ = flag.task.get_or_insert_with(|| name.clone()));
            self.report(plan, task, &name, result);
        }
    }

    /// The flags of a task's last result that doing it again has neither lifted nor replaced. A leader
    /// that answers without its flagged worker, or a judge that is down this time, lifts nothing.
    fn still_standing(
        &self,
        earlier: &[Flag],
        now: &[Flag],
        path: &str,
        since: usize,
    ) -> Vec<Flag> {
        let ledger = self.ledger();
        let is_below = |other: &str| {
            other
                .strip_prefix(path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let is_lifted = |flag: &Flag| {
            ledger.clearances[since..]
                .iter()
                .any(|(at, key)| is_below(at) && *key == flag.key())
        };
        let is_replaced = |flag: &Flag| {
            now.iter().any(|new| {
                new.key() == flag.key() && (new.verdict.is_failure() || !flag.verdict.is_failure())
            })
        };
        earlier
            .iter()
            .filter(|flag| !is_lifted(flag) && !is_replaced(flag))
            .cloned()
            .collect()
    }

    fn report(&self, plan: &mut Plan<'_>, task: TaskId, name: &str, result: TaskResult) {
        let failure = result.answer.is_err().then(|| result.raw());
        self.recorder.emit(EventKind::TaskReported {
            task,
            failure,
            flags: result.flags.clone(),
        });
        plan.finish(name, result);
    }

    /// Skips each task that depends on one with no answer.
    fn skip_doomed(&self, plan: &mut Plan<'_>) {
        let doomed = |plan: &Plan<'_>| {
            let has_no_answer = |name: &&String| {
                plan.tasks[*name]
                    .result
                    .as_ref()
                    .is_some_and(|result| result.answer.is_err())
            };
            plan.ready().into_iter().find_map(|name| {
                Some((
                    plan.tasks[&name]
                        .depends_on
                        .iter()
                        .find(has_no_answer)?
                        .clone(),
                    name,
                ))
            })
        };
        while let Some((cause, name)) = doomed(plan) {
            let reason = format!("skipped, because `{cause}` gave no answer");
            let entry = &mut plan.tasks[&name];
            let task = entry
                .announced
                .take()
                .expect("a ready task has been announced");
            self.recorder.emit(EventKind::TaskSkipped {
                task,
                reason: reason.clone(),
            });
            let flags = entry
                .result
                .take()
                .map(|earlier| earlier.flags)
                .unwrap_or_default();
            self.report(
                plan,
                task,
                &name,
                TaskResult {
                    answer: Err(TaskError::new("skipped", reason)),
                    flags,
                },
            );
        }
    }
}

fn assign<'a>(site: Site<'_>, plan: &mut Plan<'a>, name: &str) -> Assignment<'a> {
    let task = plan.tasks[name]
        .announced
        .take()
        .expect("a ready task has been announced");
    let entry = &plan.tasks[name];
    let results =
        plan.evidence(|earlier, _| entry.depends_on.iter().any(|needed| needed == earlier));
    let input = task_input(&entry.instruction, &results);
    let is_own = entry.agent.id == site.agent.id;
    Assignment {
        task,
        agent: entry.agent,
        path: format!("{}/{name}", site.path),
        input,
        is_own,
    }
}
