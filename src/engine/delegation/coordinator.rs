//! Answers a coordinator's calls of the delegation, plan and scope tools.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::plan::{Plan, PlanEdit, PlanError, Reported, TaskEdit};
use super::review::Reviews;
use super::schedule::{Extent, run_plan};
use super::scope::{Scope, ScopeError};
use super::tools::{DELEGATE, Mode};
use crate::engine::agent::{AskedCall, ToolCallError};
use crate::engine::context::{Context, Site};
use crate::engine::effects::ToolOutcome;
use crate::engine::evidence::Evidence;
use crate::engine::judging::{LiftedFlag, RaisedFlag, RetryRequest, bound};
use crate::gate::Trigger;
use crate::model::ToolSpec;
use crate::run::{CallId, EventKind, Given, TaskId, TaskStart};
use crate::workspace::{Agent, Synthesis};

pub struct Coordinator<'a> {
    context: &'a Context<'a>,
    agent: &'a Agent,
    task: TaskId,
    mode: Mode,
    plan: Plan<'a>,
    /// The plan's revision when the coordinator was last given results.
    told_revision: usize,
    reviews: Reviews,
}

/// One turn's calls, answered.
pub struct HandledCalls {
    /// Each call's outcome in their order, with the task results or the scope that it holds.
    pub outcomes: Vec<(ToolOutcome, Given)>,
    /// What a checkpoint wants done again.
    pub retry: Option<RetryRequest>,
}

/// Words for the coordinator's model.
pub struct Briefing {
    pub text: String,
    /// The task results or the scope in those words.
    pub holds: Given,
}

impl From<String> for Briefing {
    fn from(text: String) -> Self {
        Self {
            text,
            holds: Given::default(),
        }
    }
}

/// What one tool call is answered with.
enum Response {
    Now(Briefing),
    /// The new results, once the plan has run. A `delegate_to_` call asks for those of one child.
    Results {
        child: Option<String>,
    },
}

/// Why one of a coordinator's calls failed, worded for the model to mend it.
#[derive(Debug, thiserror::Error)]
enum CoordinationError {
    #[error(transparent)]
    Call(#[from] ToolCallError),
    #[error("`{name}` is not as the tool declares it: {error}")]
    Argument {
        name: &'static str,
        error: serde_json::Error,
    },
    #[error("`tasks` must list at least one task")]
    NoTasks,
    #[error("`task` must say what to do")]
    NoInstruction,
    #[error("there is no task `{0}`")]
    UnknownTask(String),
    #[error("the task `{0}` has not run yet")]
    NotRunYet(String),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Scope(#[from] ScopeError),
}

/// One call of a `delegate_to_` tool.
struct Delegation {
    child: String,
    instruction: String,
    planned_by: CallId,
}

impl<'a> Coordinator<'a> {
    /// The task's delegating side, if it has children to delegate to.
    pub fn new(site: Site<'a>) -> Option<Self> {
        if site.assignment.is_own {
            return None;
        }
        Some(Self {
            context: site.context,
            agent: site.agent(),
            task: site.owner.task,
            mode: Mode::of(site.agent())?,
            plan: Plan::default(),
            told_revision: 0,
            reviews: Reviews::default(),
        })
    }

    pub fn tools(&self) -> Vec<ToolSpec> {
        if self.mode == Mode::Delegate && self.is_done() {
            return Vec::new();
        }
        self.mode.tools(self.agent)
    }

    pub fn has_pending(&self) -> bool {
        self.plan.has_pending()
    }

    pub fn lacks_scope(&self) -> bool {
        self.mode == Mode::Plan
            && self.context.topology.scope_required
            && self.context.scope.lock().value().is_none()
    }

    /// The model that writes the answer in the coordinator's place, if there is one.
    pub fn synthesis(&self) -> Option<&'a Synthesis> {
        match self.mode {
            Mode::Plan => self.context.topology.synthesis.as_ref(),
            Mode::Delegate => None,
        }
    }

    /// A coordinator that must write a scope may always want to plan a second phase.
    pub fn has_nothing_to_decide(&self) -> bool {
        self.is_done() && !self.context.topology.scope_required
    }

    /// Whatever stands against its tasks' results.
    pub fn flags(&self) -> Vec<RaisedFlag> {
        let of_tasks = self
            .plan
            .results()
            .flat_map(|(_, _, reported)| &reported.result.flags);
        self.reviews.flags().chain(of_tasks).cloned().collect()
    }

    /// The flags that redos have lifted from its tasks' results.
    pub fn lifted(&self) -> Vec<LiftedFlag> {
        let of_tasks = self
            .plan
            .results()
            .flat_map(|(_, _, reported)| &reported.result.lifted);
        self.reviews
            .lifted
            .iter()
            .chain(of_tasks)
            .cloned()
            .collect()
    }

    /// No task has run or is waiting to.
    pub fn has_delegated_nothing(&self) -> bool {
        self.plan.revision == 0 && !self.has_pending()
    }

    pub fn evidence(&self) -> Vec<Evidence> {
        self.plan.evidence(|_, _| true)
    }

    /// Fires `pre_synthesis` if it is due, and asks for a retry if it fails with one left.
    pub async fn review_results(&mut self, site: Site<'_>) -> Option<RetryRequest> {
        self.reviews.before_synthesis(site, &self.plan).await
    }

    /// Adds a skill's result to what the judges of its tasks' results are shown.
    pub fn note_skill_result(&mut self, result: Evidence) {
        self.reviews.skill_results.push(result);
    }

    /// Answers one turn's calls, after running the tasks that they plan.
    pub async fn handle(&mut self, site: Site<'a>, calls: &[AskedCall<'_>]) -> HandledCalls {
        let offered = self.tools();
        let tools: Vec<_> = calls.iter().map(|asked| asked.start(site, None)).collect();
        let mut delegations = Vec::new();
        let mut responses = Vec::new();
        for asked in calls {
            if offered.iter().any(|tool| tool.name == asked.call.name) {
                responses.push(self.take_call(*asked, &mut delegations));
            } else {
                responses.push(Err(asked.not_offered().into()));
            }
        }
        self.delegate(&delegations);

        let mut waiting = Vec::new();
        for response in &responses {
            if let Ok(Response::Results { child }) = response {
                waiting.push(child.as_deref());
            }
        }
        // The first call that waits for results gets all the news that no later call asks for.
        let mut retry = None;
        let mut news = None;
        if let [first, later @ ..] = waiting.as_slice() {
            retry = self.run_tasks(site).await;
            news = Some(self.news(*first, later));
        }

        let mut outcomes = Vec::new();
        for (tool, response) in tools.into_iter().zip(responses) {
            let briefing = response.map(|response| match response {
                Response::Now(briefing) => briefing,
                Response::Results { child } => news
                    .take()
                    .unwrap_or_else(|| self.result_for_later_call(child)),
            });
            let (text, holds) = match briefing {
                Ok(Briefing { text, holds }) => (Ok(text), holds),
                Err(error) => (Err(error), Given::default()),
            };
            outcomes.push((site.effects().end_tool(tool, text), holds));
        }
        HandledCalls { outcomes, retry }
    }

    /// Runs the tasks that the coordinator left pending, and gives their results.
    pub async fn catch_up(&mut self, site: Site<'a>) -> (Briefing, Option<RetryRequest>) {
        let retry = self.run_tasks(site).await;
        (self.news(None, &[]), retry)
    }

    fn is_done(&self) -> bool {
        self.plan.revision > 0
            && !self.has_pending()
            && !self
                .reviews
                .flags()
                .any(|raised| raised.flag.verdict.is_failure())
            && self
                .plan
                .results()
                .all(|(_, _, reported)| reported.result.is_clean())
    }

    fn take_call(
        &mut self,
        asked: AskedCall<'_>,
        delegations: &mut Vec<Delegation>,
    ) -> Result<Response, CoordinationError> {
        let mut arguments = asked.arguments()?;
        let planned_by = asked.request.call;
        let edit = match asked.call.name.as_str() {
            "read-scope" => return Ok(Response::Now(self.read_scope()?)),
            "create-scope" => return self.write_scope(|scope| scope.create(arguments)),
            "update-scope" => return self.write_scope(|scope| scope.update(arguments)),
            "read-task-result" => {
                let name: String = take(&mut arguments, "task_id")?;
                return Ok(Response::Now(self.read_result(&name)?));
            }
            "create-task-plan" => {
                let add: Vec<TaskEdit> = take(&mut arguments, "tasks")?;
                if add.is_empty() {
                    return Err(CoordinationError::NoTasks);
                }
                PlanEdit {
                    add,
                    ..PlanEdit::default()
                }
            }
            "update-task-plan" => PlanEdit {
                add: take(&mut arguments, "add")?,
                update: take(&mut arguments, "update")?,
                remove: take(&mut arguments, "remove")?,
                drop_unstarted: take(&mut arguments, "complete")?,
            },
            name => {
                let instruction: String = take(&mut arguments, "task")?;
                if instruction.trim().is_empty() {
                    return Err(CoordinationError::NoInstruction);
                }
                let child = name.strip_prefix(DELEGATE).unwrap_or(name).to_owned();
                delegations.push(Delegation {
                    child: child.clone(),
                    instruction,
                    planned_by,
                });
                return Ok(Response::Results { child: Some(child) });
            }
        };
        self.edit_plan(edit, &self.context.topology.synthesis_roles, planned_by)?;
        Ok(Response::Results { child: None })
    }

    /// Turns one turn's `delegate_to_` calls into tasks. The first such turn plans every child, and
    /// a child that it does not name gets its first instruction.
    fn delegate(&mut self, delegations: &[Delegation]) {
        let Some(first) = delegations.first() else {
            return;
        };
        let mut edit = PlanEdit::default();
        for child in &self.agent.children {
            let own = delegations
                .iter()
                .filter(|delegation| delegation.child == child.id);
            let own: Vec<&str> = own
                .map(|delegation| delegation.instruction.as_str())
                .collect();
            let instruction = if !own.is_empty() {
                own.join("\n\n")
            } else if self.plan.tasks.is_empty() {
                first.instruction.clone()
            } else {
                continue;
            };
            edit.add.push(TaskEdit {
                id: child.id.clone(),
                agent: Some(child.id.clone()),
                instruction: Some(instruction),
                depends_on: Some(child.depends_on.clone()),
            });
        }
        if let Err(error) = self.edit_plan(edit, &[], first.planned_by) {
            self.context
                .recorder
                .warn(format!("`{}` cannot delegate: {error}", self.agent.id));
        }
    }

    fn edit_plan(
        &mut self,
        edit: PlanEdit,
        last_roles: &[String],
        planned_by: CallId,
    ) -> Result<(), PlanError> {
        let recorder = self.context.recorder;
        let mut plan = self.plan.edited(edit, self.agent, last_roles)?;
        for (name, before) in &self.plan.tasks {
            let Some(task) = before.announced else {
                continue;
            };
            let reason = match plan.tasks.get(name) {
                Some(after) if after.announced == Some(task) => continue,
                Some(_) => "replaced before it ran",
                None => "removed from the plan",
            };
            recorder.emit(EventKind::TaskSkipped {
                task,
                reason: reason.to_owned(),
            });
        }
        for (name, planned) in &mut plan.tasks {
            if planned.is_pending && planned.announced.is_none() {
                let task = recorder.introduce(|task| {
                    EventKind::TaskPlanned(TaskStart {
                        task,
                        parent: Some(self.task),
                        agent: planned.agent.id.clone(),
                        name: name.clone(),
                        instruction: planned.instruction.clone(),
                        waits_for: planned.depends_on.clone(),
                        planned_by: Some(planned_by),
                        own_step: planned.agent.id == self.agent.id,
                    })
                });
                planned.announced = Some(task);
            }
        }
        self.plan = plan;
        self.reviews.note_edit();
        Ok(())
    }

    fn read_scope(&self) -> Result<Briefing, ScopeError> {
        let scope = self.context.scope.lock();
        Ok(Briefing {
            text: scope.read()?,
            holds: Given {
                scope: scope.version(),
                ..Given::default()
            },
        })
    }

    fn write_scope(
        &self,
        write: impl FnOnce(&mut Scope) -> Result<(), ScopeError>,
    ) -> Result<Response, CoordinationError> {
        let mut scope = self.context.scope.lock();
        write(&mut scope)?;
        self.context.recorder.emit(EventKind::ScopeWritten {
            scope: scope.read()?,
        });
        Ok(Response::Now("The scope is saved.".to_owned().into()))
    }

    fn read_result(&self, name: &str) -> Result<Briefing, CoordinationError> {
        let Some(planned) = self.plan.tasks.get(name) else {
            return Err(CoordinationError::UnknownTask(name.to_owned()));
        };
        match &planned.latest {
            Some(reported) if !planned.is_pending => Ok(Briefing {
                text: reported.result.handed_on(),
                holds: reported.ids(),
            }),
            _ => Err(CoordinationError::NotRunYet(name.to_owned())),
        }
    }

    /// The answer to a call that waited for results, when an earlier call of its turn had the news.
    fn result_for_later_call(&self, child: Option<String>) -> Briefing {
        match child {
            Some(child) => self
                .read_result(&child)
                .unwrap_or_else(|pending| pending.to_string().into()),
            None => "The results are in the reply to the earlier call."
                .to_owned()
                .into(),
        }
    }

    /// The results that the coordinator has not seen, for a call that asks for those of `own`.
    /// Those of the children that `other_calls` ask for are left out.
    fn news(&mut self, own: Option<&str>, other_calls: &[Option<&str>]) -> Briefing {
        let told = std::mem::replace(&mut self.told_revision, self.plan.revision);
        let is_new = |name: &str, reported: &Reported| {
            reported.revision > told && (own == Some(name) || !other_calls.contains(&Some(name)))
        };
        let new: Vec<_> = self
            .plan
            .results()
            .filter(|(name, _, reported)| is_new(name, reported))
            .collect();
        let mut text = match new.as_slice() {
            [] => "No task has a new result.".to_owned(),
            [(name, _, reported)] if own == Some(name) => reported.result.handed_on(),
            _ => Evidence::sections(&self.plan.evidence(is_new)),
        };
        let pending = self
            .plan
            .tasks
            .iter()
            .filter(|(_, planned)| planned.is_pending);
        let pending: Vec<&str> = pending.map(|(name, _)| name.as_str()).collect();
        if !pending.is_empty() {
            text += &format!("\n\nStill pending: {}.", pending.join(", "));
        }
        let tasks = new.iter().map(|(_, _, reported)| reported.task).collect();
        Briefing {
            text,
            holds: Given {
                tasks,
                ..Given::default()
            },
        }
    }

    /// Runs the plan to its end, or to a checkpoint whose feedback the coordinator must hear first.
    async fn run_tasks(&mut self, site: Site<'a>) -> Option<RetryRequest> {
        let has_checkpoint = !bound(self.context, Trigger::Checkpoint, self.agent).is_empty();
        let extent = if has_checkpoint {
            Extent::OneBatch
        } else {
            Extent::ToTheEnd
        };
        while self.has_pending() {
            run_plan(site, &mut self.plan, extent).await;
            if let Some(retry) = self.reviews.after_batch(site, &self.plan).await {
                return Some(retry);
            }
        }
        None
    }
}

/// Takes one argument out. A missing one is its type's default.
fn take<T: DeserializeOwned + Default>(
    arguments: &mut Map<String, Value>,
    name: &'static str,
) -> Result<T, CoordinationError> {
    let value = arguments.shift_remove(name).unwrap_or_default();
    match Option::<T>::deserialize(value) {
        Ok(value) => Ok(value.unwrap_or_default()),
        Err(error) => Err(CoordinationError::Argument { name, error }),
    }
}
