//! What is known of a run before anything happens in it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::TopologySnapshot;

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
    pub work: Work,
    /// The topology's `metadata.version`. Format 1 did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topology_version: Option<String>,
    /// Format 1 did not record the overrides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overrides: Option<Overrides>,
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
pub enum Work {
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
    Server,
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
}
