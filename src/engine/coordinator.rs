//! An agent's delegating side: its calls of the delegation, plan and scope tools.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::context::{Context, Site};
use super::delegation_tools::{DELEGATE, Mode};
use super::plan::{Entry, Plan, PlanEdit, TaskEdit};
use super::review::Reviews;
use super::scope::Scope;
use super::subject::Evidence;
use super::task::Assignment;
use super::toolbox::{arguments_of, not_offered};
use crate::gate::Flag;
use crate::model::{ToolCall, ToolSpec};
use crate::run::{EventKind, TaskId, ToolEnd};
use crate::workspace::{Agent, Synthesis};

pub(super) struct Coordinator<'a> {
    context: &'a Context<'a>,
    agent: &'a Agent,
    task: TaskId,
    mode: Mode,
    plan: Plan<'a>,
    /// The plan's revision when the coordinator was last given results.
    told: usize,
    reviews: Reviews<'a>,
}

/// What one tool call is answered with.
enum Answer {
    Now(Result<String, String>),
    /// The results, once the plan has run; for `delegate_to_`, first of all this child's.
    Results(Option<String>),
}

impl<'a> Coordinator<'a> {
    pub fn new(context: &'a Context<'a>, assignment: &Assignment<'a>) -> Option<Self> {
        Some(Self {
            context,
            agent: assignment.agent,
            task: assignment.task,
            mode: Mode::of(assignment.agent)?,
            plan: Plan::default(),
            told: 0,
            reviews: Reviews::new(context, assignment),
        })
    }

    pub fn tools(&self) -> Vec<ToolSpec> {
        if self.mode == Mode::Delegate && self.is_done() {
            Vec::new()
        } else {
            self.mode.tools(self.agent)
        }
    }

    pub fn has_pending(&self) -> bool {
        self.plan.has_pending()
    }

    pub fn lacks_scope(&self) -> bool {
        self.mode == Mode::Plan
            && self.context.topology.scope_required
            && self.context.ledger().scope.value().is_none()
    }

    pub fn synthesis(&self) -> Option<&'a Synthesis> {
        self.context
            .topology
            .synthesis
            .as_ref()
            .filter(|_| self.mode == Mode::Plan)
    }

    /// Nothing is left for the coordinator to decide. One that writes a scope may plan a second phase.
    pub fn leaves_only_synthesis(&self) -> bool {
        self.synthesis().is_some() && self.is_done() && !self.context.topology.scope_required
    }

    /// Whatever stands against its tasks' results.
    pub fn flags(&self) -> Vec<Flag> {
        let of_tasks = self.plan.results().flat_map(|(_, _, result)| &result.flags);
        self.reviews.flags().chain(of_tasks).cloned().collect()
    }

    pub fn evidence(&self) -> Vec<Evidence> {
        self.plan.evidence(|_, _| true)
    }

    /// Fires `pre_synthesis` if it is due, and gives the feedback if it fails with a retry left.
    pub async fn review_results(&mut self, site: Site<'_>) -> Option<String> {
        self.reviews.before_synthesis(site, &self.plan).await
    }

    /// Adds a skill's result to what the judges of its tasks' results are shown.
    pub fn note_tool_result(&mut self, result: Evidence) {
        self.reviews.tool_results.push(result);
    }

    /// Answers one turn's calls, in order, after running the tasks that they plan. Feedback from a
    /// checkpoint comes beside the answers.
    pub async fn handle(
        &mut self,
        site: Site<'_>,
        calls: &[&ToolCall],
    ) -> (Vec<ToolEnd>, Option<String>) {
        let offered = self.tools();
        let tools: Vec<_> = calls
            .iter()
            .map(|call| {
                self.context
                    .start_tool(site.owner, &call.name, call.arguments.clone(), None)
            })
            .collect();
        let mut delegated = Vec::new();
        let mut answers = Vec::new();
        for call in calls {
            let is_offered = offered.iter().any(|tool| tool.name == call.name);
            let answer = if is_offered {
                self.take_call(call, &mut delegated)
            } else {
                Err(not_offered(call))
            };
            answers.push(answer.unwrap_or_else(|error| Answer::Now(Err(error))));
        }
        self.delegate(delegated);
        let must_run = answers
            .iter()
            .any(|answer| matches!(answer, Answer::Results(_)));
        let feedback = if must_run {
            self.run_tasks(site).await
        } else {
            None
        };

        let mut asking = answers.iter().filter_map(|answer| {
            if let Answer::Results(child) = answer {
                Some(child.as_deref())
            } else {
                None
            }
        });
        let mut news = asking
            .next()
            .map(|own| self.news(own, &asking.flatten().collect::<Vec<_>>()));
        let ends = tools.into_iter().zip(answers).map(|(tool, answer)| {
            let outcome = match answer {
                Answer::Now(outcome) => outcome,
                Answer::Results(child) => Ok(news.take().unwrap_or_else(|| match child {
                    Some(child) => self.read_result(&child).unwrap_or_else(|pending| pending),
                    None => "The results are in the reply to the earlier call.".to_owned(),
                })),
            };
            self.context.end_tool(tool, ToolEnd::of(outcome))
        });
        (ends.collect(), feedback)
    }

    /// Runs the tasks that the coordinator left pending, and gives their results and any feedback.
    pub async fn catch_up(&mut self, site: Site<'_>) -> (String, Option<String>) {
        let feedback = self.run_tasks(site).await;
        (self.news(None, &[]), feedback)
    }

    fn is_done(&self) -> bool {
        self.plan.revision > 0
            && !self.has_pending()
            && !self.reviews.flags().any(|flag| flag.verdict.is_failure())
            && self.plan.results().all(|(_, _, result)| result.is_clean())
    }

    fn take_call(
        &mut self,
        call: &ToolCall,
        delegated: &mut Vec<(String, String)>,
    ) -> Result<Answer, String> {
        let mut arguments = arguments_of(call)?;
        let edit = match call.name.as_str() {
            "read-scope" => return Ok(Answer::Now(self.context.ledger().scope.read())),
            "create-scope" => return self.write_scope(|scope| scope.create(arguments)),
            "update-scope" => return self.write_scope(|scope| scope.update(arguments)),
            "read-task-result" => {
                return Ok(Answer::Now(
                    self.read_result(&take::<String>(&mut arguments, "task_id")?),
                ));
            }
            "create-task-plan" => match take::<Vec<TaskEdit>>(&mut arguments, "tasks")? {
                add if add.is_empty() => {
                    return Err("`tasks` must list at least one task".to_owned());
                }
                add => PlanEdit {
                    add,
                    ..PlanEdit::default()
                },
            },
            "update-task-plan" => PlanEdit {
                add: take(&mut arguments, "add")?,
                update: take(&mut arguments, "update")?,
                remove: take(&mut arguments, "remove")?,
                drop_unstarted: take(&mut arguments, "complete")?,
            },
            name => {
                let task = Some(take::<String>(&mut arguments, "task")?)
                    .filter(|task| !task.trim().is_empty());
                let child = name.strip_prefix(DELEGATE).unwrap_or(name).to_owned();
                delegated.push((child.clone(), task.ok_or("`task` must say what to do")?));
                return Ok(Answer::Results(Some(child)));
            }
        };
        self.edit_plan(edit, &self.context.topology.synthesis_roles)?;
        Ok(Answer::Results(None))
    }

    /// Turns one turn's `delegate_to_` calls into tasks. The first turn plans every child.
    fn delegate(&mut self, calls: Vec<(String, String)>) {
        let Some((_, first_task)) = calls.first() else {
            return;
        };
        let task_for = |child: &Agent| {
            let own: Vec<&str> = calls
                .iter()
                .filter(|(id, _)| *id == child.id)
                .map(|(_, task)| task.as_str())
                .collect();
            let instruction = if own.is_empty() {
                self.plan.tasks.is_empty().then(|| first_task.clone())?
            } else {
                own.join("\n\n")
            };
            let (id, depends_on) = (child.id.clone(), Some(child.depends_on.clone()));
            Some(TaskEdit {
                agent: Some(id.clone()),
                id,
                instruction: Some(instruction),
                depends_on,
            })
        };
        let edit = PlanEdit {
            add: self.agent.children.iter().filter_map(task_for).collect(),
            ..PlanEdit::default()
        };
        if let Err(fault) = self.edit_plan(edit, &[]) {
            self.context
                .warn(format!("`{}` cannot delegate: {fault}", self.agent.id));
        }
    }

    fn edit_plan(&mut self, edit: PlanEdit, last_roles: &[String]) -> Result<(), String> {
        let mut plan = self.plan.edited(edit, self.agent, last_roles)?;
        for (name, entry) in &self.plan.tasks {
            let kept = plan.tasks.get(name).map(|entry| entry.announced);
            if let Some(task) = entry.announced.filter(|_| kept != Some(entry.announced)) {
                let reason = if kept.is_some() {
                    "replaced before it ran"
                } else {
                    "removed from the plan"
                };
                self.context.recorder.emit(EventKind::TaskSkipped {
                    task,
                    reason: reason.to_owned(),
                });
            }
        }
        for (name, entry) in plan
            .tasks
            .iter_mut()
            .filter(|(_, entry)| entry.is_pending && entry.announced.is_none())
        {
            entry.announced = Some(self.context.announce(
                Some(self.task),
                entry.agent,
                name,
                &entry.instruction,
                &entry.depends_on,
            ));
        }
        self.plan = plan;
        self.reviews.note_edit();
        Ok(())
    }

    fn write_scope(
        &self,
        write: impl FnOnce(&mut Scope) -> Result<(), String>,
    ) -> Result<Answer, String> {
        let scope = &mut self.context.ledger().scope;
        write(scope)?;
        self.context.recorder.emit(EventKind::ScopeWritten {
            scope: scope.read()?,
        });
        Ok(Answer::Now(Ok("The scope is saved.".to_owned())))
    }

    fn read_result(&self, name: &str) -> Result<String, String> {
        let entry = self
            .plan
            .tasks
            .get(name)
            .ok_or_else(|| format!("there is no task `{name}`"))?;
        let result = entry.result.as_ref().filter(|_| !entry.is_pending);
        result
            .map(|result| result.handed_on())
            .ok_or_else(|| format!("the task `{name}` has not run yet"))
    }

    /// The results that the coordinator has not seen, but for those that other calls ask for.
    fn news(&mut self, own: Option<&str>, answered_elsewhere: &[&str]) -> String {
        let told = std::mem::replace(&mut self.told, self.plan.revision);
        let is_new = |name: &str, entry: &Entry<'_>| {
            entry.result_revision > told
                && (Some(name) == own || !answered_elsewhere.contains(&name))
        };
        let new: Vec<_> = self
            .plan
            .results()
            .filter(|(name, entry, _)| is_new(name, entry))
            .collect();
        let results = match new.as_slice() {
            [] => "No task has a new result.".to_owned(),
            [(name, _, result)] if Some(*name) == own => result.handed_on(),
            _ => Evidence::sections(&self.plan.evidence(is_new)),
        };
        let pending: Vec<&str> = self
            .plan
            .tasks
            .iter()
            .filter(|(_, entry)| entry.is_pending)
            .map(|(name, _)| name.as_str())
            .collect();
        if pending.is_empty() {
            results
        } else {
            format!("{results}\n\nStill pending: {}.", pending.join(", "))
        }
    }

    /// Runs the plan to its end, or to a checkpoint whose feedback the coordinator must hear first.
    async fn run_tasks(&mut self, site: Site<'_>) -> Option<String> {
        let in_batches = self.reviews.has_checkpoint();
        while self.has_pending() {
            self.context
                .run_plan(site, &mut self.plan, in_batches)
                .await;
            if let Some(feedback) = self.reviews.after_batch(site, &self.plan).await {
                return Some(feedback);
            }
        }
        None
    }
}

/// Takes one argument out. A missing one is its type's default.
fn take<T: DeserializeOwned + Default>(
    arguments: &mut Map<String, Value>,
    name: &str,
) -> Result<T, String> {
    let value = Option::<T>::deserialize(arguments.shift_remove(name).unwrap_or_default());
    value
        .map(Option::unwrap_or_default)
        .map_err(|error| format!("`{name}` is not as the tool declares it: {error}"))
}
