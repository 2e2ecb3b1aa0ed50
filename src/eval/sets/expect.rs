//! A case's expectations, held against its run.

use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::CaseRunner;
use crate::eval::direct::{direct_check, verdict_of};
use crate::gate::{BindingMode, Outcome, Trigger};
use crate::run::{Run, TaskId};
use crate::session::RunRequest;
use crate::session::evidence::sources;
use crate::text::glimpse;
use crate::workspace::{Binding, EvalCase, Expectation, Implementation, ModelSettings, Skill};

const RUBRIC: &str = include_str!("../../../assets/prompts/rubric.txt");
/// SwarmKit's default for `min_confidence`, and for a verdict that states no confidence.
const EVEN_ODDS: f64 = 0.5;

impl CaseRunner<'_> {
    /// Why the case fails. Judges are paid for only once everything else is met.
    pub(super) async fn unmet(&self, case: &EvalCase, run: &Run) -> Vec<String> {
        let expect = &case.expect;
        let output = run.summary.as_ref().and_then(|end| end.output.as_deref());
        let mut reasons = Vec::new();
        if let Some(reason) = wrong_status(expect, run) {
            reasons.push(reason);
        }
        // A wrong status with no answer explains everything else.
        if output.is_some() || reasons.is_empty() {
            reasons.extend(wrong_text(expect, output.unwrap_or_default()));
            for skill in &expect.used_skills {
                if !was_used(run, skill) {
                    reasons.push(format!("the skill `{skill}` was not used"));
                }
            }
        }
        if !reasons.is_empty() {
            return reasons;
        }
        let mut objections = Vec::new();
        if let Some(judge) = &expect.judge {
            objections.push(self.objection(case, run, judge.clone(), output));
        }
        if let Some(rubric) = &expect.rubric {
            objections.push(self.objection(case, run, self.rubric(rubric), output));
        }
        let objections = futures::future::join_all(objections).await;
        objections.into_iter().flatten().collect()
    }

    /// Why the judge `skill` does not pass the answer, if it does not.
    async fn objection(
        &self,
        case: &EvalCase,
        run: &Run,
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
            direct_check: Some(direct_check(
                self.root,
                output,
                binding,
                sources(run, TaskId::ROOT, None),
            )),
            ..self.request(case)
        };
        let verdict = verdict_of(self.session, request, self.cancel).await.verdict;
        let confidence = verdict.confidence.unwrap_or(EVEN_ODDS);
        let least = case.expect.min_confidence.unwrap_or(EVEN_ODDS);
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
    if end.status.name() == expect.status {
        return None;
    }
    let reason = format!("it ended {}, not {}", end.status, expect.status);
    let why = match (&end.error, end.flags.first()) {
        (Some(error), _) => brief(error),
        (None, Some(flag)) => brief(&format!("[{}] {}", flag.skill, flag.reasoning)),
        (None, None) => return Some(reason),
    };
    Some(format!("{reason}: {why}"))
}

fn wrong_text(expect: &Expectation, output: &str) -> Vec<String> {
    let plain = without_typography(output);
    let mut reasons = Vec::new();
    for text in &expect.contains {
        if !plain.contains(&without_typography(text)) {
            reasons.push(format!("the answer lacks {text:?}"));
        }
    }
    for text in &expect.not_contains {
        if plain.contains(&without_typography(text)) {
            reasons.push(format!("the answer contains {text:?}"));
        }
    }
    if let Some(regex) = &expect.regex
        && !matches_as_in_python(regex, output)
    {
        reasons.push(format!("the answer does not match /{regex}/"));
    }
    if let Some(text) = &expect.equals
        && text.trim() != output.trim()
    {
        reasons.push(format!(
            "the answer is {:?}, not {:?}",
            brief(output),
            brief(text)
        ));
    }
    if expect.not_empty && output.trim().is_empty() {
        reasons.push("the answer is empty".to_owned());
    }
    reasons
}

/// The text in small letters, with each quote, dash, space and accent in its plainest form.
fn without_typography(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").to_lowercase().nfc() {
        match character {
            '‘' | '’' | '‚' | '‛' | 'ʼ' | '′' | '‹' | '›' => plain.push('\''),
            '“' | '”' | '„' | '‟' | '″' | '«' | '»' => plain.push('"'),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => plain.push('-'),
            '…' => plain.push_str("..."),
            // These are the ligatures, and the full-width forms of ASCII.
            '\u{fb00}'..='\u{fb06}' | '\u{ff01}'..='\u{ff5e}' => plain.extend(character.nfkc()),
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {}
            space if space.is_whitespace() && !space.is_ascii() => plain.push(' '),
            other => plain.push(other),
        }
    }
    plain
}

/// In Python, `$` also matches before a final line break.
fn matches_as_in_python(regex: &regex::Regex, text: &str) -> bool {
    regex.is_match(text)
        || text
            .strip_suffix('\n')
            .is_some_and(|line| regex.is_match(line))
}

/// The skill did its work, as an agent's tool, as a check, or as a part of either.
fn was_used(run: &Run, skill: &str) -> bool {
    let as_tool = run.tools.iter().any(|tool| {
        tool.start.name == skill && tool.end.as_ref().is_some_and(|end| end.error.is_none())
    });
    let as_check = run.checks.iter().any(|check| {
        check.start.skill == skill
            && (check.gave_data || check.outcome().is_some_and(Outcome::is_usable))
    });
    let as_part_of_tool = run.calls.iter().any(|call| {
        call.start.owner.for_tool.is_some() && call.start.speaker == skill && call.replied
    });
    as_tool || as_check || as_part_of_tool
}

fn brief(text: &str) -> String {
    glimpse(text, 300)
}
