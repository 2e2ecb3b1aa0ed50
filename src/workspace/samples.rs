//! Eval sets and canaries: inputs whose right outcome is known.

use std::sync::Arc;

use super::Skill;
use crate::gate::Trigger;
use crate::location::Location;

#[derive(Debug)]
pub struct EvalSet {
    pub id: String,
    pub target: String,
    pub cases: Vec<EvalCase>,
    pub location: Location,
}

#[derive(Debug)]
pub struct EvalCase {
    pub id: String,
    pub input: String,
    pub expect: Expectation,
}

#[derive(Debug, Default)]
pub struct Expectation {
    /// The status that the run must end with, which is `passed` unless the case gives one.
    pub status: String,
    pub contains: Vec<String>,
    pub not_contains: Vec<String>,
    pub regex: Option<regex::Regex>,
    pub equals: Option<String>,
    pub not_empty: bool,
    pub used_skills: Vec<String>,
    pub judge: Option<Arc<Skill>>,
    pub rubric: Option<String>,
    pub min_confidence: Option<f64>,
}

#[derive(Debug)]
pub struct Canary {
    pub topology: String,
    pub skill: String,
    pub content: String,
    pub request: Option<String>,
    pub sources: Option<Vec<CanarySource>>,
    pub agent: Option<String>,
    pub trigger: Option<Trigger>,
    pub expect_pass: bool,
    pub location: Location,
}

/// A text that a canary's agent had from a tool, a prompt or the input.
#[derive(Debug, serde::Serialize)]
pub struct CanarySource {
    pub name: String,
    pub text: String,
    /// What the tool was called with, if it is a tool's result.
    pub arguments: Option<String>,
}
