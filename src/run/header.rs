//! What is known of a run before anything happens in it.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::TopologySnapshot;
use crate::text::fingerprint;
use crate::tools::SideEffects;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub run_id: String,
    pub topology: String,
    pub input: String,
    /// Milliseconds since the Unix epoch.
    pub started_ms: i64,
    pub origin: Origin,
    #[serde(rename = "outline")]
    pub snapshot: TopologySnapshot,
    /// The format of this run's events. Format 1 did not state itself.
    #[serde(default = "Format::first")]
    pub format: Format,
    /// The format in which the run was recorded, if that was an earlier one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub migrated_from: Option<Format>,
    #[serde(default)]
    pub work: RunWork,
    /// The topology's `metadata.version`. Format 1 did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topology_version: Option<String>,
    /// Format 1 did not record the overrides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overrides: Option<Overrides>,
    /// What the runs that this one repeats may have written. It is handed on, so that a rerun of a
    /// rerun still knows of a write that the run between them never reached.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_writes: Vec<EarlierWrite>,
}

/// A call of a tool that may write.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EarlierWrite {
    pub skill: String,
    /// A fingerprint of the arguments, whatever the order of their keys.
    pub arguments: String,
    /// Format 1 did not record a tool's effects.
    pub effects: Option<SideEffects>,
}

impl EarlierWrite {
    pub fn new(skill: &str, arguments: &str, effects: Option<SideEffects>) -> Self {
        let mut arguments =
            serde_json::from_str(arguments).unwrap_or_else(|_| Value::from(arguments));
        arguments.sort_all_objects();
        Self {
            skill: skill.to_owned(),
            arguments: fingerprint(arguments.to_string()),
            effects,
        }
    }
}

/// A version of the stored format, which the history, exports and events share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Format(pub u32);

impl Format {
    pub const CURRENT: Self = Self(2);

    pub const fn first() -> Self {
        Self(1)
    }
}

impl Default for Format {
    fn default() -> Self {
        Self::CURRENT
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a run does with its input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunWork {
    /// The topology's agents answer it.
    #[default]
    Topology,
    /// A given answer to it goes straight to the checks, and no agent is called.
    DirectCheck,
}

/// Why a run was made.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Origin {
    #[default]
    Direct,
    Server {
        /// The conversation that an A2A client put the run in.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        context: Option<String>,
    },
    Rerun {
        of: String,
    },
    Fork {
        of: String,
        /// A person typed one of its replies.
        edited: bool,
    },
    Rejudge {
        of: String,
    },
    Eval {
        set: String,
        case: String,
    },
    Canary {
        file: String,
    },
}

/// The models that a run uses in place of those that its workspace names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overrides {
    /// From `--provider` and `--model`, or from the inspector's picker.
    #[serde(skip_serializing_if = "ModelSwap::is_empty")]
    pub chosen: ModelSwap,
    /// From `SWARMKIT_PROVIDER` and `SWARMKIT_MODEL`.
    #[serde(skip_serializing_if = "ModelSwap::is_empty")]
    pub environment: ModelSwap,
    /// From `SWARMKIT_JUDGE_MODEL`.
    #[serde(skip_serializing_if = "ModelSwap::is_empty")]
    pub judge: ModelSwap,
}

/// A provider and a model name, either of which may be left as it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelSwap {
    pub provider: Option<String>,
    pub model: Option<String>,
}

impl ModelSwap {
    pub fn is_empty(&self) -> bool {
        self.provider.is_none() && self.model.is_none()
    }

    /// This swap with the parts that `newer` gives. A model's name does not outlive its provider.
    pub fn updated(self, newer: Self) -> Self {
        if newer.provider.is_some() && newer.provider != self.provider {
            return newer;
        }
        Self {
            provider: self.provider,
            model: newer.model.or(self.model),
        }
    }
}
