//! An agent's conversation with its model, which corrections and revisions continue.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::json;

use crate::engine::context::Site;
use crate::engine::effects::{ModelCall, Replied, ToolOutcome};
use crate::engine::evidence::capped;
use crate::gate::{split_reasoning, wording};
use crate::model::{Message, ModelChoice, Request, ToolCall, ToolSpec};
use crate::run::{CallId, Given, SourceKind};

pub(super) struct Conversation {
    model: ModelChoice,
    /// This model takes the turns that follow a skill's result.
    tool_model: Option<ModelChoice>,
    follows_a_skill: bool,
    system: String,
    messages: Vec<Arc<Message>>,
    last_call: Option<CallId>,
    /// The sources and results that have been added since `last_call`.
    news: Given,
    /// The tools that have been offered so far, by name.
    declared_tools: IndexMap<String, ToolSpec>,
}

impl Conversation {
    /// Starts with the agent's system prompt, which is `prompt` and its schema, and no message.
    pub fn new(
        site: Site<'_>,
        prompt: &str,
        model: ModelChoice,
        tool_model: Option<ModelChoice>,
    ) -> Self {
        let (agent, recorder) = (site.agent(), site.recorder());
        let mut system = Vec::new();
        let mut news = Given::default();
        let prompt = prompt.trim_end();
        if !prompt.is_empty() {
            system.push(prompt.to_owned());
            let text = prompt.to_owned();
            news.sources
                .push(recorder.prompt_source(&agent.id, text, |text| SourceKind::Prompt { text }));
        }
        if let Some(schema) = site.assignment.schema() {
            system.push(wording::contract(schema));
            let text = schema.document().to_string();
            news.sources
                .push(recorder.prompt_source(&agent.id, text, |text| SourceKind::Schema { text }));
        }
        Self {
            model,
            tool_model,
            follows_a_skill: false,
            system: system.join("\n\n"),
            messages: Vec::new(),
            last_call: None,
            news,
            declared_tools: IndexMap::new(),
        }
    }

    /// The conversation so far, as the next call to its model.
    pub fn next_call(&mut self, site: Site<'_>, tools: Vec<ToolSpec>) -> ModelCall {
        for tool in &tools {
            if !self.declared_tools.contains_key(&tool.name) {
                self.declared_tools.insert(tool.name.clone(), tool.clone());
                let declaration =
                    json!({"description": tool.description, "parameters": tool.parameters});
                let kind = |text| SourceKind::Declaration { text };
                self.news.sources.push(site.recorder().prompt_source(
                    &tool.name,
                    declaration.to_string(),
                    kind,
                ));
            }
        }
        let model = match &self.tool_model {
            Some(tool_model) if self.follows_a_skill => tool_model,
            _ => &self.model,
        };
        let is_withdrawn = |tool: &&ToolSpec| tools.iter().all(|offered| offered.name != tool.name);
        let withdrawn_tools = self.declared_tools.values().filter(is_withdrawn);
        // Providers refuse native structured output beside tools.
        let (schema, prompted_schema) = match site.assignment.schema() {
            Some(schema) if tools.is_empty() => (Some(schema.document().clone()), None),
            Some(schema) => (None, Some(schema.document().clone())),
            None => (None, None),
        };
        let request = Request {
            model: model.clone(),
            system: self.system.clone(),
            messages: self.messages.clone(),
            schema,
            prompted_schema,
            withdrawn_tools: withdrawn_tools.cloned().collect(),
            tools,
            speaker: site.agent().id.clone(),
            turn: 0,
        };
        ModelCall {
            request,
            timeout: None,
            continues: self.last_call,
            given: std::mem::take(&mut self.news),
        }
    }

    /// The names of the tools that the model has been offered at any turn.
    pub fn declared_tools(&self) -> impl Iterator<Item = &str> {
        self.declared_tools.keys().map(String::as_str)
    }

    /// Adds a message of the engine's, which holds the sources and results in `holds`.
    pub fn tell(&mut self, text: String, holds: &Given) {
        self.follows_a_skill = false;
        self.news.add(holds);
        self.messages.push(Arc::new(Message::User(text)));
    }

    pub fn add_reply(&mut self, replied: &Replied) {
        let Replied { call, reply } = replied;
        self.follows_a_skill = false;
        self.last_call = Some(*call);
        self.messages.push(Arc::new(Message::Assistant {
            text: split_reasoning(&reply.text).1.to_owned(),
            tool_calls: reply.tool_calls.clone(),
            provider_state: reply.provider_state.clone(),
        }));
    }

    pub fn add_skill_result(&mut self, call: &ToolCall, outcome: &ToolOutcome) {
        self.follows_a_skill = true;
        self.add_result(call, outcome, capped(&outcome.end.as_told()));
    }

    /// Adds the engine's own answer to a call. It is not capped, since each result in it has been.
    pub fn add_engine_result(&mut self, call: &ToolCall, outcome: &ToolOutcome, holds: &Given) {
        self.news.add(holds);
        self.add_result(call, outcome, outcome.end.as_told());
    }

    fn add_result(&mut self, call: &ToolCall, outcome: &ToolOutcome, text: String) {
        self.news.add(&outcome.ids());
        self.messages.push(Arc::new(Message::ToolResult {
            call_id: call.id.clone(),
            name: call.name.clone(),
            text,
            is_error: outcome.end.error.is_some(),
        }));
    }
}
