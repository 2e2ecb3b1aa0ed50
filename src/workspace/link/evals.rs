//! Eval sets, with their cases and what each case expects.

use std::collections::HashSet;
use std::sync::Arc;

use regex::Regex;
use serde_json::Value;

use super::{Linked, Linker};
use crate::workspace::artifact::{Artifact, CheckedArtifact};
use crate::workspace::findings::Findings;
use crate::workspace::format::{KeyPath, key};
use crate::workspace::source::Node;
use crate::workspace::{EvalCase, EvalSet, Expectation};

/// The value at `key` as text. Text stays as it is, and any other value becomes its JSON.
pub fn sample_text(parent: Node<'_>, key: KeyPath) -> Option<String> {
    let node = parent.get(key)?;
    Some(match node.value {
        Value::String(text) => text.clone(),
        Value::Number(_) => node.spelling().to_owned(),
        other => other.to_string(),
    })
}

impl<'a> Linker<'a> {
    pub(super) fn eval_set(&mut self, artifact: &'a CheckedArtifact) -> Linked<EvalSet> {
        self.cached(
            |cache| &mut cache.evals,
            artifact,
            |linker, findings| {
                linker
                    .read_eval_set(&artifact.value, findings)
                    .map(Arc::new)
            },
        )
    }

    fn read_eval_set(&mut self, artifact: &Artifact, findings: &mut Findings) -> Option<EvalSet> {
        let file = artifact.root()?;
        let cases = self.cases(file, findings);
        let (target, at) = file.named(key!(EVAL_SET.target))?;
        self.find_topology(target, at, "eval.unknown-target", findings);
        if findings.has_errors() {
            return None;
        }
        Some(EvalSet {
            id: artifact.id.clone(),
            target: target.to_owned(),
            cases,
            location: artifact.id_node()?.location(),
        })
    }

    fn cases(&mut self, file: Node<'_>, findings: &mut Findings) -> Vec<EvalCase> {
        let list = key!(EVAL_SET.cases);
        if file.items(list).next().is_none() {
            let message = "this eval set has no case, so it could never fail";
            let error = file.at(list).error("eval.empty", message);
            findings.push(error.help("add a case with an `id` and an `input`"));
        }
        let mut seen = HashSet::new();
        let mut cases = Vec::new();
        for case in file.items(list) {
            let Some((id, at)) = case.named(key!(EVAL_CASE.id)) else {
                continue;
            };
            if !seen.insert(id) {
                let error = at.error("eval.duplicate-id", format!("two cases have the id `{id}`"));
                findings.push(error.help("rename one"));
            }
            let expect = self.expectation(case, findings);
            if let Some(input) = sample_text(case, key!(EVAL_CASE.input)) {
                let id = id.to_owned();
                cases.push(EvalCase { id, input, expect });
            }
        }
        cases
    }

    fn expectation(&mut self, case: Node<'_>, findings: &mut Findings) -> Expectation {
        let regex = expected_pattern(case, findings);
        let judge_key = key!(EVAL_CASE.expect.judge);
        let rubric_key = key!(EVAL_CASE.expect.rubric);
        let confidence_key = key!(EVAL_CASE.expect.min_confidence);
        let judge = case.named(judge_key).and_then(|(id, at)| {
            let linked = self.find_skill_or_report(id, at, "eval.unknown-skill", findings)?;
            linked.needed_by(findings)
        });
        let has_judge = case.get(judge_key).is_some() || case.get(rubric_key).is_some();
        if !has_judge && let Some(at) = case.get(confidence_key) {
            let message = "without a judge, `min_confidence` checks nothing";
            let warning = at.key().warning("eval.idle-confidence", message);
            findings.push(warning.help("add `judge` or `rubric`, or remove it"));
        }
        let status = case.text(key!(EVAL_CASE.expect.status));
        Expectation {
            status: status.unwrap_or("passed").to_owned(),
            contains: case.strings(key!(EVAL_CASE.expect.contains)),
            not_contains: case.strings(key!(EVAL_CASE.expect.not_contains)),
            regex,
            equals: case.string(key!(EVAL_CASE.expect.equals)),
            not_empty: case.flag(key!(EVAL_CASE.expect.not_empty)).unwrap_or(false),
            used_skills: case.strings(key!(EVAL_CASE.expect.used_skills)),
            judge,
            rubric: case.string(rubric_key),
            min_confidence: case.number(confidence_key),
        }
    }
}

fn expected_pattern(case: Node<'_>, findings: &mut Findings) -> Option<Regex> {
    let (pattern, at) = case.named(key!(EVAL_CASE.expect.regex))?;
    match Regex::new(pattern) {
        Ok(regex) => Some(regex),
        Err(error) => {
            // The lines before the last only repeat the pattern.
            let error = error.to_string();
            let reason = error.lines().last().unwrap_or_default();
            let message = format!("invalid `regex`: {}", reason.replace("error: ", ""));
            findings.push(at.error("eval.regex", message));
            None
        }
    }
}
