//! What the engine gives the checks that read values: sources, and the results of tasks.

use serde::Deserialize;
use serde_json::Value;

use crate::sources::{Provenance, SourceIndex, TraceOptions, TracedValue, passage, trace};
use crate::text::glimpse;

/// How many characters of a value the reasoning repeats, and how many of a source.
const QUOTED_VALUE: usize = 120;
const QUOTED_SOURCE: usize = 400;

#[derive(Deserialize)]
struct Source {
    name: String,
    text: String,
    /// For a tool's result, the JSON that the tool was called with.
    arguments: Option<String>,
}

#[derive(Deserialize)]
#[serde(from = "Vec<Source>")]
pub(super) struct Sources {
    given: Vec<Source>,
    indexes: Vec<SourceIndex>,
}

impl From<Vec<Source>> for Sources {
    fn from(given: Vec<Source>) -> Self {
        let index = |source: &Source| match &source.arguments {
            Some(arguments) => SourceIndex::of_result(&source.text, arguments),
            None => SourceIndex::new(&source.text),
        };
        Self {
            indexes: given.iter().map(index).collect(),
            given,
        }
    }
}

impl Sources {
    pub fn trace(&self, text: &str, options: &TraceOptions) -> Vec<TracedValue> {
        trace(text, &Vec::from_iter(&self.indexes), options)
    }

    /// For an unsourced value, a sentence that says so, with what a source says instead.
    pub fn problem(&self, traced: &TracedValue) -> Option<String> {
        let Provenance::Unsourced { nearest } = &traced.provenance else {
            return None;
        };
        let value = glimpse(&traced.value.description(), QUOTED_VALUE);
        let Some(place) = nearest else {
            return Some(format!("{value} is in no source."));
        };
        let Source { name, text, .. } = &self.given[place.source];
        Some(format!(
            "{value} is in no source; the nearest is {}, where {name} says `{}`.",
            glimpse(&text[place.range.clone()], QUOTED_VALUE),
            glimpse(&text[passage(text, place.range.clone())], QUOTED_SOURCE),
        ))
    }
}

/// Whether this is one of the task results that `checkpoint` and `pre_synthesis` judge. The names
/// of its task and agent claim nothing.
pub(super) fn is_task_result(value: &Value) -> bool {
    value
        .as_object()
        .is_some_and(|fields| fields.keys().eq(["task", "agent", "result"]))
}
