//! The journal's record of a tool call, whether a program, a model or the engine answers it.

use std::fmt::Display;

use super::Effects;
use crate::run::{EventKind, Given, Owner, SourceId, ToolEnd, ToolId, ToolRequest, ToolStart};
use crate::workspace::Skill;

pub struct ToolCallStart<'a> {
    pub name: &'a str,
    /// The arguments as JSON text.
    pub arguments: &'a str,
    /// A coordinator's own tools, and tools that are not on offer, have no skill.
    pub skill: Option<&'a Skill>,
    pub request: Option<ToolRequest>,
}

/// What a later run needs to tell whether it makes the same call.
#[derive(Default)]
pub(super) struct ReplayRecord {
    pub key: Option<String>,
    pub files: Option<String>,
}

/// A tool call that has ended.
pub struct ToolOutcome {
    pub tool: ToolId,
    /// It is redacted, so that a secret that a tool prints is not passed on to a model.
    pub end: ToolEnd,
    /// What a program returned to an agent is a source.
    pub source: Option<SourceId>,
}

impl ToolOutcome {
    /// What a model has been given once it is told this outcome.
    pub fn ids(&self) -> Given {
        Given {
            sources: Vec::from_iter(self.source),
            tools: vec![self.tool],
            ..Given::default()
        }
    }
}

impl Effects<'_> {
    /// Records the start of a tool call that runs no program of its own.
    pub fn start_tool(&self, owner: Owner, start: ToolCallStart<'_>) -> ToolId {
        self.record_tool_start(owner, start, ReplayRecord::default())
    }

    pub fn end_tool(&self, tool: ToolId, outcome: Result<String, impl Display>) -> ToolOutcome {
        let end = match outcome {
            Ok(result) => ToolEnd {
                result,
                ..ToolEnd::default()
            },
            Err(error) => ToolEnd {
                error: Some(error.to_string()),
                ..ToolEnd::default()
            },
        };
        self.record_tool_end(tool, end)
    }

    /// Ends a skill's call that was never carried out.
    pub fn refuse_tool(&self, tool: ToolId, reason: impl Display) -> ToolOutcome {
        let end = ToolEnd {
            error: Some(reason.to_string()),
            refused: true,
            ..ToolEnd::default()
        };
        self.record_tool_end(tool, end)
    }

    pub(super) fn record_tool_start(
        &self,
        owner: Owner,
        start: ToolCallStart<'_>,
        replay: ReplayRecord,
    ) -> ToolId {
        let effects = start.skill.and_then(|skill| self.side_effects(skill));
        self.recorder.introduce(|tool| {
            EventKind::ToolStarted(ToolStart {
                tool,
                owner,
                name: start.name.to_owned(),
                arguments: start.arguments.to_owned(),
                key: replay.key,
                files: replay.files,
                is_skill: start.skill.is_some(),
                request: start.request,
                effects,
            })
        })
    }

    pub(super) fn record_tool_end(&self, tool: ToolId, mut end: ToolEnd) -> ToolOutcome {
        end.redact(&self.recorder.redactor);
        self.recorder.emit(EventKind::ToolEnded {
            tool,
            end: end.clone(),
        });
        ToolOutcome {
            tool,
            end,
            source: None,
        }
    }
}
