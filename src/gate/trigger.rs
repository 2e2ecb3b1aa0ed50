//! When a bound check fires, and whether its verdict counts.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    PreInput,
    Checkpoint,
    PreSynthesis,
    PostOutput,
}

impl Trigger {
    /// Every trigger, in the order in which they fire.
    pub const ALL: [Self; 4] = [
        Self::PreInput,
        Self::Checkpoint,
        Self::PreSynthesis,
        Self::PostOutput,
    ];

    /// Whether it judges a coordinator's task results, and so fires only for agents with children.
    pub fn judges_tasks(self) -> bool {
        matches!(self, Self::Checkpoint | Self::PreSynthesis)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::PreInput => "pre_input",
            Self::Checkpoint => "checkpoint",
            Self::PreSynthesis => "pre_synthesis",
            Self::PostOutput => "post_output",
        }
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BindingMode {
    Required,
    /// Its verdict is recorded, and changes nothing.
    Advisory,
    /// A topology has set `required: false` on a binding of the workspace.
    OptedOut,
    /// The binding has `enabled: false`.
    Disabled,
}

impl BindingMode {
    pub fn is_evaluated(self) -> bool {
        matches!(self, Self::Required | Self::Advisory)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Required => "required",
            Self::Advisory => "advisory",
            Self::OptedOut => "opted out",
            Self::Disabled => "disabled",
        }
    }
}
