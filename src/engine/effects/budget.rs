//! What a run has spent, held against its limits.

use parking_lot::Mutex;

use crate::model::{ModelChoice, Usage, is_stand_in};
use crate::run::RunUsage;
use crate::workspace::Limits;

pub(super) struct Budget<'a> {
    limits: &'a Limits,
    spending: Mutex<Spending>,
}

#[derive(Clone, Copy, Default)]
pub struct Spending {
    pub usage: RunUsage,
    /// A scripted model has spoken.
    pub scripted: bool,
    /// Replayed and typed calls count here too, so that a loop ends whoever answers it.
    calls: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum OverBudget {
    #[error("the run reached its limit of {limit} model calls (max_steps_per_run)")]
    Calls { limit: usize },
    #[error("the run has cost ${spent:.4}, and its limit is ${limit} (max_cost_per_run_usd)")]
    Cost { spent: f64, limit: f64 },
}

impl<'a> Budget<'a> {
    pub fn new(limits: &'a Limits) -> Self {
        Self {
            limits,
            spending: Mutex::default(),
        }
    }

    pub fn spending(&self) -> Spending {
        *self.spending.lock()
    }

    pub fn check_calls(&self) -> Result<(), OverBudget> {
        let limit = self.limits.calls_per_run;
        if self.spending().calls >= limit {
            return Err(OverBudget::Calls { limit });
        }
        Ok(())
    }

    pub fn check_cost(&self) -> Result<(), OverBudget> {
        match (self.spending().usage.cost_usd, self.limits.cost_usd) {
            (Some(spent), Some(limit)) if spent >= limit => Err(OverBudget::Cost { spent, limit }),
            _ => Ok(()),
        }
    }

    pub fn count_call(&self, model: &ModelChoice, is_live: bool) {
        let mut spending = self.spending.lock();
        spending.calls += 1;
        spending.scripted |= is_stand_in(&model.provider);
        if is_live {
            spending.usage.model_calls += 1;
        }
    }

    pub fn add_usage(&self, usage: &Usage) {
        self.spending.lock().usage.add_tokens(usage);
    }

    /// The run has a cost limit, and this call's cost is unknown.
    pub fn is_blind_to(&self, usage: &Usage) -> bool {
        self.limits.cost_usd.is_some() && usage.cost_usd.is_none()
    }
}
