//! A source's words, ready to be searched for values.

use std::sync::{Arc, OnceLock};

use serde::Serialize;

use super::{Run, Source, SourceKind, TaskId, ToolEnd};
use crate::sources::{SourceIndex, TraceOptions, TracedValue, trace};
use crate::tools::ToolError;

#[derive(Serialize)]
pub struct SourceText {
    #[serde(skip)]
    pub class: SourceClass,
    pub name: String,
    pub text: String,
    /// What a tool was called with. A value that its result only echoes is not sourced by it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
    #[serde(skip)]
    index: OnceLock<SourceIndex>,
}

/// Where several sources hold a value, the one that comes first in this order is named.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceClass {
    Input,
    Tool,
    /// A prompt, a schema or a tool's declaration.
    Prompt,
}

impl SourceText {
    pub fn new(class: SourceClass, name: &str, text: String) -> Self {
        Self {
            class,
            name: name.to_owned(),
            text,
            arguments: None,
            index: OnceLock::new(),
        }
    }

    /// A tool's own words, without what gatewatch says of a failure. `arguments` are those that
    /// it may have echoed.
    pub fn of_result(name: &str, end: &ToolEnd, arguments: Option<String>) -> Self {
        let text = match end.error.as_deref().and_then(ToolError::quoted_in) {
            Some(account) => format!("{account}\n{}", end.result).trim_end().to_owned(),
            None => end.result.clone(),
        };
        Self {
            arguments,
            ..Self::new(SourceClass::Tool, name, text)
        }
    }

    pub fn recorded(run: &Run, source: &Source) -> Self {
        let name = &source.name;
        match &source.kind {
            SourceKind::Input => Self::new(SourceClass::Input, name, run.header.input.clone()),
            SourceKind::Prompt { text }
            | SourceKind::Schema { text }
            | SourceKind::Declaration { text } => {
                Self::new(SourceClass::Prompt, name, text.clone())
            }
            SourceKind::Tool { tool, never_echoes } => {
                let tool = &run.tools[*tool];
                let arguments = (!never_echoes).then(|| tool.start.arguments.clone());
                match &tool.end {
                    Some(end) => Self::of_result(name, end, arguments),
                    None => Self::new(SourceClass::Tool, name, String::new()),
                }
            }
        }
    }

    /// The sources of a task's agent at the time of its attempt's answer, or else in the end.
    pub fn of_task(run: &Run, task: TaskId, attempt: Option<usize>) -> Vec<Arc<Self>> {
        let held = run.holdings.of(task);
        let answer = attempt.and_then(|attempt| run.tasks[task].attempts.get(attempt)?.answer);
        let count = answer.map_or(held.len(), |call| run.calls[call].sources_held);
        let texts = held
            .iter()
            .take(count)
            .map(|source| Arc::new(Self::recorded(run, &run.sources[*source])));
        let mut texts: Vec<_> = texts.collect();
        texts.sort_by_key(|text| text.class);
        texts
    }

    /// The values of `content`, each with its place among `sources`. A source is read only once,
    /// and only if there is a value to look for.
    pub fn trace(content: &str, sources: &[Arc<Self>]) -> Vec<TracedValue> {
        let options = TraceOptions::default();
        if trace(content, &[], &options).is_empty() {
            return Vec::new();
        }
        let indexes: Vec<&SourceIndex> = sources.iter().map(|source| source.index()).collect();
        trace(content, &indexes, &options)
    }

    fn index(&self) -> &SourceIndex {
        self.index.get_or_init(|| match &self.arguments {
            Some(arguments) => SourceIndex::of_result(&self.text, arguments),
            None => SourceIndex::new(&self.text),
        })
    }
}

impl std::fmt::Debug for SourceText {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SourceText")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
