//! What still stands against an answer, and the annotation that says so.

use serde::{Deserialize, Serialize};

use super::{Outcome, Trigger, Verdict};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    /// The check that objects, or the word `task` for a task that gave no answer.
    pub skill: String,
    pub agent: String,
    pub trigger: Option<Trigger>,
    pub verdict: Outcome,
    pub reasoning: String,
    pub items: Vec<String>,
    /// The delegated task that it comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
}

/// The skill, agent and trigger of a flag: what has to go well for it to be lifted.
pub type FlagKey = (String, String, Option<Trigger>);

impl Flag {
    pub fn key(&self) -> FlagKey {
        (self.skill.clone(), self.agent.clone(), self.trigger)
    }

    pub fn of_check(skill: &str, agent: &str, trigger: Trigger, verdict: &Verdict) -> Self {
        Self {
            skill: skill.to_owned(),
            agent: agent.to_owned(),
            trigger: Some(trigger),
            verdict: verdict.outcome,
            reasoning: match verdict.outcome {
                Outcome::Error => format!("the check could not run: {}", verdict.reasoning),
                _ => verdict.reasoning.clone(),
            },
            items: verdict.items.iter().map(|item| item.text.clone()).collect(),
            task: None,
        }
    }

    pub fn of_failed_task(agent: &str, message: &str) -> Self {
        Self {
            skill: "task".to_owned(),
            agent: agent.to_owned(),
            trigger: None,
            verdict: Outcome::Fail,
            reasoning: message.to_owned(),
            items: Vec::new(),
            task: None,
        }
    }

    /// An unrecognised verdict makes a run unverified, but lets its answer through unannotated.
    pub fn is_annotated(&self) -> bool {
        self.verdict != Outcome::Unrecognised
    }
}

/// The `GOVERNANCE FLAGS:` block, if any flag belongs in it.
pub fn annotation(flags: &[Flag]) -> Option<String> {
    let mut entries = String::new();
    for flag in flags.iter().filter(|flag| flag.is_annotated()) {
        entries += &format!("\n[{}]: ", flag.skill);
        if flag.task.is_some() {
            entries += &format!("({}) ", flag.agent);
        }
        entries += &flag.reasoning;
        for item in &flag.items {
            entries += &format!("\n  - {item}");
        }
    }
    (!entries.is_empty()).then(|| format!("GOVERNANCE FLAGS:{entries}"))
}

pub fn annotate(answer: &str, flags: &[Flag]) -> String {
    match annotation(flags) {
        Some(annotation) => format!("{}\n\n---\n{annotation}", answer.trim_end_matches('\n')),
        None => answer.to_owned(),
    }
}
