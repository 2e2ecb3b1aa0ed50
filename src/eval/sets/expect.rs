//! A case's expectations, held against its run.

use std::sync::Arc;

use super::CaseRunner;
use crate::eval::direct::{probe, verdict_of};
use crate::gate::{BindingMode, Outcome, Trigger};
use crate::run::Run;
use crate::session::RunRequest;
use crate::text::glimpse;
use crate::workspace::{Binding, EvalCase, Expectation, Implementation, ModelSettings, Skill};

const RUBRIC: &str = include_str!("../../../assets/prompts/rubric.txt");
/// SwarmKit's default for `min_confidence`, and for a verdict that states no confidence.
const EVEN_ODDS: f64 = 0.5;

impl CaseRunner<'_> {
    /// Why the case fails. Judges are paid for only once everything else is met.
    pub(super) async fn unmet(&self, case: &EvalCase, run: &Run) -> Vec<String> {
        let (expect, output) = (
            &case.expect,
            run.summary.as_ref().and_then(|end| end.output.as_deref()),
        );
        let mut reasons: Vec<String> = wrong_status(expect, run).into_iter().collect();
        if output.is_some() || reasons.is_empty() {
            reasons.extend(wrong_text(expect, output.unwrap_or_default()));
            let unused = expect
                .used_skills
                .iter()
                .filter(|skill| !was_used(run, skill));
            reasons.extend(unused.map(|skill| format!("the skill `{skill}` was not used")));
        }
        if reasons.is_empty() {
            let judges = expect
                .judge
                .clone()
                .into_iter()
                .chain(expect.rubric.as_deref().map(|rubric| self.rubric(rubric)));
            let objections: Vec<_> = judges
                .map(|judge| self.objection(case, judge, output))
                .collect();
            reasons.extend(
                futures::future::join_all(objections)
                    .await
                    .into_iter()
                    .flatten(),
            );
        }
        reasons
    }

    async fn objection(
        &self,
        case: &EvalCase,
        skill: Arc<Skill>,
        output: Option<&str>,
    ) -> Option<String> {
        let id = skill.id.clone();
        let Some(output) = output else {
            return Some(format!("`{id}` had no answer to judge"));
        };
        let binding = Binding {
            skill,
            trigger: Trigger::PostOutput,
            scope: None,
            mode: BindingMode::Required,
            max_retries: 0,
            config: serde_json::Map::new(),
            location: self.set.location.clone(),
        };
        let request = RunRequest {
            probe: Some(probe(self.root, output, binding)),
            ..self.request(case)
        };
        let (_, verdict) = verdict_of(self.session, request, self.cancel).await;
        let (confidence, least) = (
            verdict.confidence.unwrap_or(EVEN_ODDS),
            case.expect.min_confidence.unwrap_or(EVEN_ODDS),
        );
        match verdict.outcome {
            Outcome::Pass if confidence >= least => None,
            Outcome::Pass => Some(format!(
                "`{id}` passed it with confidence {confidence}, below {least}"
            )),
            outcome if outcome.is_failure() => Some(format!(
                "`{id}` says {}: {}",
                outcome.name(),
                brief(&verdict.reasoning)
            )),
            _ => Some(format!(
                "`{id}` gave no verdict: {}",
                brief(&verdict.reasoning)
            )),
        }
    }

    fn rubric(&self, rubric: &str) -> Arc<Skill> {
        Arc::new(Skill {
            id: "rubric".to_owned(),
            description: String::new(),
            is_decision: true,
            inputs: None,
            outputs: None,
            timeout: None,
            required_scopes: Vec::new(),
            implementation: Implementation::Prompt {
                prompt: format!("{RUBRIC}{rubric}"),
                model: ModelSettings::default(),
            },
            location: self.set.location.clone(),
        })
    }
}

fn wrong_status(expect: &Expectation, run: &Run) -> Option<String> {
    let Some(end) = &run.summary else {
        return Some("the run did not end".to_owned());
    };
    let flag = end
        .flags
        .first()
        .map(|flag| format!("[{}] {}", flag.skill, flag.reasoning));
    let why = end
        .error
        .clone()
        .or(flag)
        .map(|why| format!(": {}", brief(&why)))
        .unwrap_or_default();
    (end.status.name() != expect.status)
        .then(|| format!("it ended {}, not {}{why}", end.status, expect.status))
}

fn wrong_text(expect: &Expectation, output: &str) -> Vec<String> {
    let lower = output.to_lowercase();
    let is_present = |text: &&String| lower.contains(&text.to_lowercase());
    let missing = expect
        .contains
        .iter()
        .filter(|text| !is_present(text))
        .map(|text| format!("the answer lacks {text:?}"));
    let present = expect
        .not_contains
        .iter()
        .filter(is_present)
        .map(|text| format!("the answer contains {text:?}"));
    // As in Python, `$` also matches before a final line break.
    let matches = |regex: &regex::Regex| {
        regex.is_match(output)
            || output
                .strip_suffix('\n')
                .is_some_and(|line| regex.is_match(line))
    };
    let others = [
        expect
            .regex
            .as_ref()
            .filter(|regex| !matches(regex))
            .map(|regex| format!("the answer does not match /{regex}/")),
        (expect
            .equals
            .as_ref()
            .filter(|text| text.trim() != output.trim()))
        .map(|text| format!("the answer is {:?}, not {:?}", brief(output), brief(text))),
        (expect.not_empty && output.trim().is_empty()).then(|| "the answer is empty".to_owned()),
    ];
    missing
        .chain(present)
        .chain(others.into_iter().flatten())
        .collect()
}

/// It did its work, as an agent's tool, as a check, or as a part of either.
fn was_used(run: &Run, skill: &str) -> bool {
    let mut parts = run
        .calls
        .iter()
        .filter(|call| call.start.owner.for_tool.is_some());
    run.tools.iter().any(|tool| {
        tool.start.name == skill && tool.end.as_ref().is_some_and(|end| end.error.is_none())
    }) || run.checks.iter().any(|check| {
        check.start.skill == skill
            && (check.gave_data || check.outcome().is_some_and(Outcome::is_usable))
    }) || parts.any(|call| call.start.speaker == skill && call.replied)
}

fn brief(text: &str) -> String {
    glimpse(text, 300)
}
