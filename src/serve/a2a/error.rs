//! JSON-RPC errors, with A2A's codes.

use axum::http::StatusCode;
use axum::response::Response;
use serde_json::{Value, json};

use crate::serve::problem::{Problem, refusal};

#[derive(Clone, Copy)]
pub(super) enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    TaskNotFound = -32001,
    TaskNotCancelable = -32002,
    PushNotSupported = -32003,
    UnsupportedOperation = -32004,
    ContentTypeNotSupported = -32005,
    VersionNotSupported = -32009,
}

pub(super) struct RpcError {
    code: Code,
    message: String,
    /// The HTTP status is 200, except at the limits that clients and proxies know by their status.
    status: StatusCode,
}

impl RpcError {
    pub fn new(code: Code, message: impl ToString) -> Self {
        Self {
            code,
            message: message.to_string(),
            status: StatusCode::OK,
        }
    }

    pub fn no_push() -> Self {
        Self::new(
            Code::PushNotSupported,
            "push notifications are not supported",
        )
    }

    /// A problem with a task that was asked for by its id.
    pub fn of_lookup(problem: Problem) -> Self {
        match problem.status {
            StatusCode::NOT_FOUND => Self::new(Code::TaskNotFound, problem.detail),
            StatusCode::CONFLICT => Self::new(Code::TaskNotCancelable, problem.detail),
            _ => problem.into(),
        }
    }

    pub fn reply(self, id: &Value) -> Response {
        let error = json!({"code": self.code as i32, "message": self.message});
        refusal(
            self.status,
            json!({"jsonrpc": "2.0", "id": id, "error": error}),
        )
    }
}

impl From<Problem> for RpcError {
    fn from(Problem { status, detail, .. }: Problem) -> Self {
        match status {
            StatusCode::NOT_FOUND | StatusCode::UNPROCESSABLE_ENTITY => {
                Self::new(Code::InvalidParams, detail)
            }
            StatusCode::PAYLOAD_TOO_LARGE => Self {
                status,
                ..Self::new(Code::InvalidRequest, detail)
            },
            StatusCode::TOO_MANY_REQUESTS => Self {
                status,
                ..Self::new(Code::Internal, detail)
            },
            _ => Self::new(Code::Internal, detail),
        }
    }
}
