//! What agents and judges are told. The same arguments always give the same words.

use serde_json::Value;

use super::{Schema, ShapeError, Trigger, Verdict};
use crate::text::fingerprint;

pub const JUDGE_INSTRUCTION: &str = include_str!("../../assets/prompts/judge.txt");
pub const JUDGE_AGAIN: &str = include_str!("../../assets/prompts/judge-again.txt");
pub const SYNTHESIS: &str = include_str!("../../assets/prompts/synthesis.txt");
const CONTRACT: &str = include_str!("../../assets/prompts/contract.txt");

/// The part of a system prompt that states the output schema.
pub fn contract(schema: &Schema) -> String {
    let unknown = if allows_unknown_status(schema) {
        "- If you lack the information to answer, set \"status\" to \"unknown\" and say why. \
         Do not guess.\n"
    } else {
        ""
    };
    format!(
        "{}\n{unknown}\nSchema:\n{}",
        CONTRACT.trim_end(),
        schema.document()
    )
}

fn allows_unknown_status(schema: &Schema) -> bool {
    let declared = schema.document().pointer("/properties/status").is_some();
    let probe = serde_json::json!({"status": "unknown"});
    declared
        && schema
            .validator()
            .iter_errors(&probe)
            .all(|error| error.instance_path().as_str() != "/status")
}

pub fn correction(errors: &[ShapeError]) -> String {
    let list: String = errors.iter().map(|error| format!("- {error}\n")).collect();
    format!(
        "Your reply does not meet the output schema:\n{list}\n\
         Send the whole corrected JSON value, and nothing else."
    )
}

/// The failing verdicts of `trigger`, by skill, as instructions to the agent.
pub fn feedback<'a>(
    trigger: Trigger,
    failures: impl Iterator<Item = (&'a str, &'a Verdict)>,
) -> String {
    let (subject, request) = match trigger {
        Trigger::PreInput | Trigger::PostOutput => (
            "Your answer",
            "Send the whole revised answer. Mend what is named above, and keep the rest.",
        ),
        Trigger::Checkpoint | Trigger::PreSynthesis => (
            "The task results",
            "Send the work that is at fault back to be done again, with what to change.",
        ),
    };
    let mut text = format!("{subject} did not pass review.\n");
    for (skill, verdict) in failures {
        text += &format!("\n[{skill}]: {}\n", verdict.reasoning);
        for item in &verdict.items {
            text += &match &item.issue {
                Some(issue) => format!("  - {}: {issue}\n", item.text),
                None => format!("  - {}\n", item.text),
            };
        }
    }
    format!("{text}\n{request}")
}

/// Titled texts, each between tags that end in a hash of them all. No text can close its own
/// section, because it would have to contain that hash.
pub fn sections(parts: &[(&str, &str)]) -> String {
    let hashes: String = parts
        .iter()
        .flat_map(|(title, text)| [title, text])
        .map(fingerprint)
        .collect();
    let seal = &fingerprint(hashes)[..12];
    let section = |(title, text): &(&str, &str)| {
        let (tag, attributes) = title.split_at(title.find(' ').unwrap_or(title.len()));
        format!("<{tag}-{seal}{attributes}>\n{text}\n</{tag}-{seal}>")
    };
    parts.iter().map(section).collect::<Vec<_>>().join("\n\n")
}

/// A section title with attributes, which are quoted so that they stay on its line.
pub fn titled(tag: &str, attributes: &[(&str, &str)]) -> String {
    attributes
        .iter()
        .fold(tag.to_owned(), |title, (name, value)| {
            format!("{title} {name}={}", Value::from(*value))
        })
}

/// The `input` argument that SwarmKit gives a tool-backed check.
pub fn envelope(trigger: &str, agent: &str, content: &str) -> String {
    format!(
        "Trigger: {trigger}\nAgent: {agent}\n\n\
         --- CONTENT TO EVALUATE ---\n{content}\n--- END CONTENT ---"
    )
}
