//! Where the words that a model or a check sees come from.

use serde::{Deserialize, Serialize};

use super::{SourceId, TaskId, ToolId};

/// A text that reached an agent and that no model wrote.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub source: SourceId,
    /// The agent whose prompt or schema it is, the tool that it declares or came from, or `input`.
    pub name: String,
    #[serde(flatten)]
    pub kind: SourceKind,
}

/// A source carries its text only if no other event does.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum SourceKind {
    /// The run's input, which is in the header.
    Input,
    Prompt {
        text: String,
    },
    /// An `output_schema`, as JSON.
    Schema {
        text: String,
    },
    /// A tool's description and parameters, as JSON.
    Declaration {
        text: String,
    },
    /// What an MCP tool or a command returned, which is in that tool call's end.
    Tool {
        tool: ToolId,
        /// The tool is known not to repeat its arguments, so all that it says is its own.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        never_echoes: bool,
    },
}

/// The sources and results that were put before a model or a check, each kind in its order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Given {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceId>,
    /// The tool calls whose results it got, whether a program, a model or the engine wrote them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolId>,
    /// The tasks whose reported results it got.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<TaskId>,
    /// The version of the scope that it got. Versions count the run's `scope.written` from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<usize>,
}

impl Given {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn add(&mut self, more: &Self) {
        self.sources.extend(&more.sources);
        self.tools.extend(&more.tools);
        self.tasks.extend(&more.tasks);
        self.scope = more.scope.or(self.scope);
    }
}
