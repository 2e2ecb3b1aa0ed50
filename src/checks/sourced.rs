//! `sourced`: every value in the content must be in a source, or follow from ones that are.

use indexmap::IndexSet;
use serde::Deserialize;

use super::arguments::Arguments;
use super::error::CheckError;
use super::given::{Sources, is_task_result};
use super::verdict::{Decision, Span, ToolVerdict, listed};
use crate::gate::json;
use crate::sources::{TextValue, TraceOptions, ValueKind, passage};
use crate::text::counted;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    sources: Option<Sources>,
    #[serde(default)]
    ignore: Vec<String>,
    kinds: Option<Vec<ValueKind>>,
}

pub(super) fn check(arguments: Arguments) -> Decision {
    let content = arguments.content()?;
    let Settings {
        sources,
        mut ignore,
        kinds,
    } = arguments.settings()?;
    let sources = sources.ok_or(CheckError::NoSources)?;
    if kinds.as_ref().is_some_and(Vec::is_empty) {
        return Err(CheckError::NoKinds);
    }
    if arguments.may_judge_tasks && lists_task_results(content) {
        ignore.extend(["/results/*/task".into(), "/results/*/agent".into()]);
    }
    let mut values = sources.trace(content, &TraceOptions { ignore });
    values.retain(|traced| match &kinds {
        Some(kinds) => kinds.contains(&traced.value.kind),
        None => traced.value.kind != ValueKind::Quotation,
    });
    let (unsourced, problems): (Vec<_>, IndexSet<_>) = values
        .iter()
        .filter_map(|traced| Some((&traced.value, sources.problem(traced)?)))
        .unzip();
    let verdict = if values.is_empty() {
        ToolVerdict::pass("No value is stated.".to_owned())
    } else if unsourced.is_empty() {
        ToolVerdict::pass(format!(
            "Every value is in a source, or follows from ones that are ({}).",
            counted(values.len(), "value")
        ))
    } else {
        let quotes: IndexSet<_> = unsourced
            .iter()
            .map(|value| &content[passage(content, value.range.clone())])
            .collect();
        ToolVerdict::fail(
            format!(
                "{} Use the value that a source gives, state the figures that yours is worked \
                 out from, or remove it.",
                listed(problems.into_iter(), " ")
            ),
            quotes.into_iter().map(str::to_owned).collect(),
        )
    };
    Ok(ToolVerdict {
        unsourced: Some(spans(content, &unsourced)),
        ..verdict
    })
}

fn lists_task_results(content: &str) -> bool {
    json::parse(content).is_ok_and(|content| {
        let rows = content["results"].as_array();
        rows.is_some_and(|rows| rows.iter().all(is_task_result))
    })
}

/// The places of `values`, which are in the content's order, counted in characters.
fn spans(content: &str, values: &[&TextValue]) -> Vec<Span> {
    let (mut byte, mut start) = (0, 0);
    let span = |value: &&TextValue| {
        start += content[byte..value.range.start].chars().count();
        byte = value.range.start;
        let text = content[value.range.clone()].to_owned();
        Span {
            start,
            end: start + text.chars().count(),
            text,
        }
    };
    values.iter().map(span).collect()
}
