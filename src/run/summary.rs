//! How a run ended.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::gate::{Flag, Trigger, annotate};
use crate::model::Usage;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    Rejected,
    Flagged,
    Unverified,
    Invalid,
    Cancelled,
    /// The run's process died before it ended.
    Interrupted,
}

impl Status {
    pub const ALL: [Self; 8] = [
        Self::Passed,
        Self::Failed,
        Self::Rejected,
        Self::Flagged,
        Self::Unverified,
        Self::Invalid,
        Self::Cancelled,
        Self::Interrupted,
    ];

    /// The status of an answer against which `flags` stand.
    pub fn of_answer(flags: &[Flag]) -> Self {
        match flags.iter().map(|flag| flag.verdict).max() {
            None => Self::Passed,
            Some(worst) if worst.is_failure() => Self::Flagged,
            Some(_) => Self::Unverified,
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed | Self::Interrupted => 1,
            Self::Rejected => 3,
            Self::Flagged => 4,
            Self::Unverified => 5,
            Self::Invalid => 6,
            Self::Cancelled => 130,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Rejected => "rejected",
            Self::Flagged => "flagged",
            Self::Unverified => "unverified",
            Self::Invalid => "invalid",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
        }
    }

    /// A mark, one cell wide, that tells the statuses apart without colour.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Passed => "✓",
            Self::Failed => "!",
            Self::Rejected => "⊘",
            Self::Flagged => "⚑",
            Self::Unverified => "?",
            Self::Invalid => "✗",
            Self::Cancelled | Self::Interrupted => "■",
        }
    }

    /// The status as a mark and a name. A pass in which nothing was `checked` has not earned a tick.
    pub fn label(self, checked: bool) -> (&'static str, &'static str) {
        if self == Self::Passed && !checked {
            ("•", "passed, unchecked")
        } else {
            (self.mark(), self.name())
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Every call that was paid for, judges and retries included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct RunUsage {
    pub model_calls: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// How many of `input_tokens` came from a provider's cache.
    #[serde(default)]
    pub cached_tokens: u64,
    /// The sum of the costs that providers reported, if any did.
    pub cost_usd: Option<f64>,
}

impl RunUsage {
    pub fn add_tokens(&mut self, usage: &Usage) {
        self.input_tokens = self.input_tokens.saturating_add(usage.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(usage.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(usage.cached_tokens);
        self.cost_usd = self
            .cost_usd
            .into_iter()
            .chain(usage.cost_usd)
            .reduce(|sum, cost| sum + cost);
    }

    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub status: Status,
    /// The answer without its annotation, or what a refused input is told.
    pub output: Option<String>,
    /// The output is JSON that met the root's schema.
    pub shaped: bool,
    /// A schema or a required check judged something in the run.
    pub checked: bool,
    /// A scripted model spoke in the run.
    pub scripted: bool,
    pub flags: Vec<Flag>,
    pub warnings: Vec<String>,
    /// The skills of required bindings that had nothing to judge for some agent in their scope.
    pub never_fired: Vec<String>,
    /// Those bindings, once for each agent that they did not judge. Format 1 did not record them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub silent_checks: Vec<SilentCheck>,
    pub error: Option<String>,
    pub duration_ms: u64,
    pub usage: RunUsage,
}

/// A required binding that had nothing to judge.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SilentCheck {
    pub skill: String,
    pub trigger: Trigger,
    /// The agent that it did not judge. There is none if it applies to no agent that had a task.
    pub agent: Option<String>,
}

impl Summary {
    /// A run that ended with no answer.
    pub fn unanswered(status: Status, error: Option<String>) -> Self {
        Self {
            status,
            output: None,
            shaped: false,
            checked: false,
            scripted: false,
            flags: Vec::new(),
            warnings: Vec::new(),
            never_fired: Vec::new(),
            silent_checks: Vec::new(),
            error,
            duration_ms: 0,
            usage: RunUsage::default(),
        }
    }

    /// What `run` prints: the answer with its annotation.
    pub fn annotated(&self) -> Option<String> {
        let flags = if self.status == Status::Rejected {
            &[]
        } else {
            self.flags.as_slice()
        };
        Some(annotate(self.output.as_ref()?, flags))
    }

    /// The object that `run --json` prints. It holds raw JSON, so that numbers keep their digits:
    /// write it out directly, not by way of a `Value`.
    pub fn result<'a>(&'a self, run_id: Option<&'a str>, topology: &'a str) -> impl Serialize + 'a {
        #[derive(Serialize)]
        struct RunResult<'a> {
            run_id: Option<&'a str>,
            topology: &'a str,
            status: Status,
            checked: bool,
            output: Option<&'a str>,
            value: Option<Box<RawValue>>,
            flags: &'a [Flag],
            warnings: &'a [String],
            never_fired: &'a [String],
            silent_checks: &'a [SilentCheck],
            error: Option<&'a str>,
            duration_ms: u64,
            usage: RunUsage,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            scripted: bool,
        }
        // In valid JSON, a line break can only be whitespace between tokens.
        let on_one_line = |json: &String| {
            RawValue::from_string(json.split(['\n', '\r']).map(str::trim).collect()).ok()
        };
        RunResult {
            run_id,
            topology,
            status: self.status,
            checked: self.checked,
            output: self.output.as_deref(),
            value: self
                .output
                .as_ref()
                .filter(|_| self.shaped)
                .and_then(on_one_line),
            flags: &self.flags,
            warnings: &self.warnings,
            never_fired: &self.never_fired,
            silent_checks: &self.silent_checks,
            error: self.error.as_deref(),
            duration_ms: self.duration_ms,
            usage: self.usage,
            scripted: self.scripted,
        }
    }
}
