//! Fits a reply, as it was read, to the request that it answers.

use std::collections::HashSet;

use super::draft::{Ending, Reading, Unfinished};
use super::history::stamped;
use super::parameters;
use super::tools::wire_name;
use crate::model::{Reply, Request, ToolCall};

impl Reading {
    pub fn answering(self, request: &Request) -> Result<Reply, Unfinished> {
        let mut reply = self.reply;
        // The words before a call that was lost are not an answer.
        if let Some(reason) = self.promised_calls
            && reply.tool_calls.is_empty()
            && !request.tools.is_empty()
        {
            return Err(Unfinished::Failed(Ending {
                reason: format!("{reason}, and no call"),
                message: String::new(),
            }));
        }
        let earlier = request
            .messages
            .iter()
            .flat_map(|message| message.tool_calls());
        let mut ids: HashSet<String> = earlier.map(|call| call.id.clone()).collect();
        // Providers want their reasoning back only in conversations with tool calls.
        if !ids.is_empty() || !reply.tool_calls.is_empty() {
            reply.provider_state = Some(stamped(&request.model, self.kept.into()));
        }
        for (index, call) in reply.tool_calls.iter_mut().enumerate() {
            if call.id.is_empty() || !ids.insert(call.id.clone()) {
                call.id = ToolCall::id_at(request.messages.len(), index);
            }
            let mut declared = request.tools.iter().chain(&request.withdrawn_tools);
            if let Some(tool) = declared.find(|tool| wire_name(&tool.name) == call.name) {
                call.name.clone_from(&tool.name);
                parameters::decode(&mut call.arguments, &tool.parameters);
            }
        }
        Ok(reply)
    }
}
