//! Runs a plan's tasks, each as soon as its own dependencies have ended.

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::context::{Context, Site};
use super::plan::Plan;
use super::subject::task_input;
use super::task::{Assignment, Role, TaskError, TaskResult};
use crate::gate::{Flag, Trigger};
use crate::run::{Kind, TaskId};

impl<'a> Context<'a> {
    /// Runs every pending task, or with `one_batch` only those that can start now.
    pub(super) async fn run_plan(&'a self, site: Site<'_>, plan: &mut Plan<'a>, one_batch: bool) {
        let mut running = FuturesUnordered::new();
        let mut may_start = true;
        loop {
            self.skip_doomed(plan);
            for name in plan.ready().into_iter().filter(|_| may_start) {
                let assignment = assign(site, plan, &name);
                let (task, work) = (assignment.task, self.run_task(assignment));
                running.push(async move { (task, name, work.await) });
            }
            may_start = !one_batch;
            let Some((task, name, mut result)) = running.next().await else { return };
            if let Err(error) = &result.answer {
                // The task's own flag says it all; the verdict that refused its input would repeat it.
                result.flags.retain(|flag| flag.trigger != Some(Trigger::PreInput));
                result.flags.insert(0, Flag::of_failed_task(&plan.tasks[&name].agent.id, &error.message));
            }
            result.flags.iter_mut().for_each(|flag| _ = flag.task.get_or_insert_with(|| name.clone()));
            self.report(plan, task, &name, result);
        }
    }

    fn report(&self, plan: &mut Plan<'_>, task: TaskId, name: &str, result: TaskResult) {
        let failure = result.answer.is_err().then(|| result.raw());
        self.recorder.emit(Kind::TaskReported { task, failure, flags: result.flags.clone() });
        plan.finish(name, result);
    }

    /// Skips each task that depends on one with no answer.
    fn skip_doomed(&self, plan: &mut Plan<'_>) {
        let doomed = |plan: &Plan<'_>| {
            let has_no_answer = |name: &&String| {
                plan.tasks[*name].result.as_ref().is_some_and(|result| result.answer.is_err())
            };
            plan.ready().into_iter().find_map(|name| {
                Some((plan.tasks[&name].depends_on.iter().find(has_no_answer)?.clone(), name))
            })
        };
        while let Some((cause, name)) = doomed(plan) {
            let reason = format!("skipped, because `{cause}` gave no answer");
            let entry = &mut plan.tasks[&name];
            let task = entry.announced.take().expect("a ready task has been announced");
            self.recorder.emit(Kind::TaskSkipped { task, reason: reason.clone() });
            let flags = entry.result.take().map(|earlier| earlier.flags).unwrap_or_default();
            self.report(
                plan,
                task,
                &name,
                TaskResult { answer: Err(TaskError::new("skipped", reason)), flags },
            );
        }
    }
}

fn assign<'a>(site: Site<'_>, plan: &mut Plan<'a>, name: &str) -> Assignment<'a> {
    let task = plan.tasks[name].announced.take().expect("a ready task has been announced");
    let entry = &plan.tasks[name];
    let results = plan.evidence(|earlier, _| entry.depends_on.iter().any(|needed| needed == earlier));
    let input = task_input(&entry.instruction, &results);
    let role = if entry.agent.id == site.agent.id { Role::Own } else { Role::Delegated };
    Assignment { task, agent: entry.agent, path: format!("{}/{name}", site.path), input, role }
}
