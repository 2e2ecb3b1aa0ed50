//! An agent's conversation with its model, which corrections and revisions continue.

use std::sync::Arc;

use super::subject::capped;
use crate::gate::{split_reasoning, wording};
use crate::model::{Message, ModelChoice, Reply, Request, ToolCall, ToolSpec};
use crate::run::ToolEnd;
use crate::workspace::Agent;

pub(super) struct Conversation {
    model: ModelChoice,
    /// Takes the turns that follow a skill's result.
    tool_model: Option<ModelChoice>,
    follows_a_skill: bool,
    system: String,
    messages: Vec<Arc<Message>>,
}

impl Conversation {
    pub fn new(
        agent: &Agent,
        prompt: &str,
        model: ModelChoice,
        tool_model: Option<ModelChoice>,
        input: String,
    ) -> Self {
        let contract = agent.output_schema.as_deref().map(wording::contract);
        let parts = [Some(prompt.trim_end()), contract.as_deref()]
            .into_iter()
            .flatten()
            .filter(|part| !part.is_empty());
        let system = parts.collect::<Vec<_>>().join("\n\n");
        Self {
            model,
            tool_model,
            follows_a_skill: false,
            system,
            messages: vec![Arc::new(Message::User(input))],
        }
    }

    pub fn request(&self, agent: &Agent, tools: Vec<ToolSpec>) -> Request {
        Request {
            model: self
                .tool_model
                .as_ref()
                .filter(|_| self.follows_a_skill)
                .unwrap_or(&self.model)
                .clone(),
            system: self.system.clone(),
            messages: self.messages.clone(),
            schema: agent
                .output_schema
                .as_ref()
                .filter(|_| tools.is_empty())
                .map(|schema| schema.document().clone()),
            tools,
            speaker: agent.id.clone(),
            turn: 0,
        }
    }

    pub fn tell(&mut self, text: String) {
        self.follows_a_skill = false;
        self.messages.push(Arc::new(Message::User(text)));
    }

    pub fn add_reply(&mut self, reply: &Reply) {
        self.follows_a_skill = false;
        self.messages.push(Arc::new(Message::Assistant {
            text: split_reasoning(&reply.text).1.to_owned(),
            tool_calls: reply.tool_calls.clone(),
            provider_state: reply.provider_state.clone(),
        }));
    }

    pub fn add_result(&mut self, call: &ToolCall, end: &ToolEnd, of_a_skill: bool) {
        self.follows_a_skill |= of_a_skill;
        // A plan's reply holds many results, each capped by itself.
        let text = if of_a_skill {
            capped(&end.as_told())
        } else {
            end.as_told()
        };
        let (call_id, name) = (call.id.clone(), call.name.clone());
        self.messages.push(Arc::new(Message::ToolResult {
            call_id,
            name,
            text,
            is_error: end.error.is_some(),
        }));
    }
}
