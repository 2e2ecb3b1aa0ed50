//! One MCP tool call, through the rounds in which its server answers `input_required`.
//!
//! gatewatch offers a server no input. rmcp would therefore fail a call that asks the user a
//! question, whereas a refusal lets the tool go on without an answer.

use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, InputRequest, InputResponses,
};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::json;

use super::UnmetNeed;
use super::log::Log;

const MOST_ROUNDS: usize = 10;
/// A server that asks for nothing but another round is still at work.
const BUSY_PAUSE: Duration = Duration::from_millis(250);

/// The outer error is the connection's. After the inner one, the connection is still sound.
pub(super) async fn call(
    peer: &Peer<RoleClient>,
    mut request: CallToolRequestParams,
    log: &Log,
) -> Result<Result<CallToolResult, UnmetNeed>, ServiceError> {
    for _ in 0..MOST_ROUNDS {
        let wanted = match peer.call_tool_once(request.clone()).await? {
            CallToolResponse::Complete(result) => return Ok(Ok(result)),
            CallToolResponse::InputRequired(wanted) => wanted,
            _ => return Err(ServiceError::UnexpectedResponse),
        };
        let mut answers = InputResponses::new();
        for (name, question) in wanted.input_requests.unwrap_or_default() {
            let answer = match question {
                InputRequest::Elicitation(_) => {
                    log.write_line("gatewatch declined the server's question for the user");
                    json!({"action": "decline"})
                }
                InputRequest::ListRoots(_) => json!({"roots": []}),
                _ => return Ok(Err(UnmetNeed::Model)),
            };
            answers.insert(name, answer);
        }
        request.input_responses = if answers.is_empty() {
            if wanted.request_state.is_none() {
                return Ok(Err(UnmetNeed::Unnamed));
            }
            tokio::time::sleep(BUSY_PAUSE).await;
            None
        } else {
            Some(answers)
        };
        request.request_state = wanted.request_state;
    }
    Ok(Err(UnmetNeed::Endless))
}
