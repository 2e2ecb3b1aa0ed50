//! What becomes of verdicts that are no pass: feedback while a retry is left, and flags otherwise.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::RaisedFlag;
use crate::engine::context::Site;
use crate::gate::{BindingMode, Flag, Outcome, Trigger, Verdict, wording};
use crate::run::CheckId;
use crate::workspace::Binding;

/// One binding's verdict.
pub struct Judgement<'a> {
    pub check: CheckId,
    /// The binding's index among the run's bindings.
    pub index: usize,
    pub binding: &'a Binding,
    pub verdict: Verdict,
}

/// The required bindings of one trigger that did not pass.
#[derive(Default)]
pub struct Objections<'a> {
    judgements: Vec<Judgement<'a>>,
    /// The content that they object to.
    judged: Arc<str>,
}

impl<'a> Objections<'a> {
    pub(super) fn among(mut judgements: Vec<Judgement<'a>>, judged: Arc<str>) -> Self {
        judgements.retain(|judgement| {
            judgement.binding.mode == BindingMode::Required
                && judgement.verdict.outcome != Outcome::Pass
        });
        Self { judgements, judged }
    }

    pub fn flags(&self, site: Site<'_>) -> Vec<RaisedFlag> {
        let raise = |Judgement {
                         binding, verdict, ..
                     }: &Judgement<'_>| RaisedFlag {
            flag: Flag::of_check(
                &binding.skill.id,
                &site.agent().id,
                binding.trigger,
                verdict,
            ),
            path: site.assignment.path.clone(),
            judged: self.judged.clone(),
        };
        self.judgements.iter().map(raise).collect()
    }

    /// All of them, with those that could give no verdict.
    pub fn all(&self) -> &[Judgement<'a>] {
        &self.judgements
    }

    /// Those that ran and objected.
    pub fn failures(&self) -> impl Iterator<Item = &Judgement<'a>> {
        self.judgements
            .iter()
            .filter(|judgement| judgement.verdict.outcome.is_failure())
    }
}

/// How many retries each binding has spent on one task.
#[derive(Default)]
pub struct Retries(HashMap<usize, u32>);

/// Another try, which a failing binding has paid for.
pub struct RetryRequest {
    pub trigger: Trigger,
    /// The checks that objected.
    pub objections: Vec<CheckId>,
    /// Their verdicts, as instructions to the agent.
    pub feedback: String,
    /// How many more retries could follow this one.
    pub left: u32,
}

impl Retries {
    /// Spends a retry of every failing binding, and asks for another try if any had one left.
    pub fn spend(&mut self, trigger: Trigger, objections: &Objections<'_>) -> Option<RetryRequest> {
        let mut most_left = None;
        for failure in objections.failures() {
            let spent = self.0.entry(failure.index).or_default();
            *spent = spent.saturating_add(1);
            most_left = most_left.max(failure.binding.max_retries.checked_sub(*spent));
        }
        let verdicts = objections
            .failures()
            .map(|failure| (failure.binding.skill.id.as_str(), &failure.verdict));
        most_left.map(|left| RetryRequest {
            trigger,
            objections: objections.failures().map(|failure| failure.check).collect(),
            feedback: wording::feedback(trigger, verdicts),
            left,
        })
    }
}

/// The objections that a task has been told of, and whose trigger has not judged it since. All that
/// the task and the tasks below it spend meanwhile is the price of those objections.
#[derive(Default)]
pub struct OpenObjections {
    of_coordinator: Option<Arc<Self>>,
    own: Mutex<Vec<(Trigger, CheckId)>>,
}

impl OpenObjections {
    pub fn below(coordinator: &Arc<Self>) -> Self {
        Self {
            of_coordinator: Some(coordinator.clone()),
            own: Mutex::default(),
        }
    }

    pub fn open(&self, retry: &RetryRequest) {
        let opened = retry.objections.iter().map(|check| (retry.trigger, *check));
        self.own.lock().extend(opened);
    }

    pub(super) fn close(&self, judged: Trigger) {
        self.own.lock().retain(|(trigger, _)| *trigger != judged);
    }

    pub fn all(&self) -> Vec<CheckId> {
        let mut all = self
            .of_coordinator
            .as_ref()
            .map_or_else(Vec::new, |above| above.all());
        all.extend(self.own.lock().iter().map(|(_, check)| check));
        all
    }
}
