//! A client's message, in either version.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::error::{Code, RpcError};

/// The parameters of a request to send a message.
#[derive(Deserialize)]
pub(super) struct Sending<'a> {
    #[serde(borrow)]
    message: Message<'a>,
    configuration: Option<Configuration>,
    #[serde(default)]
    metadata: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    #[serde(default, alias = "message_id")]
    message_id: String,
    #[serde(borrow)]
    parts: Vec<Part<'a>>,
    context_id: Option<String>,
    task_id: Option<String>,
    #[serde(default)]
    metadata: Value,
}

#[derive(Deserialize)]
struct Part<'a> {
    text: Option<String>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Configuration {
    return_immediately: Option<bool>,
    blocking: Option<bool>,
    #[serde(alias = "pushNotificationConfig")]
    task_push_notification_config: Option<IgnoredAny>,
}

impl Sending<'_> {
    pub fn has_an_id(&self) -> Result<(), RpcError> {
        if self.message.message_id.is_empty() {
            return Err(RpcError::new(
                Code::InvalidParams,
                "message.messageId is required",
            ));
        }
        Ok(())
    }

    /// The run's input: each part on a line of its own, with data as it is written.
    pub fn input(&self) -> Result<String, RpcError> {
        if self
            .configuration
            .as_ref()
            .is_some_and(|wishes| wishes.task_push_notification_config.is_some())
        {
            return Err(RpcError::no_push());
        }
        let texts = self
            .message
            .parts
            .iter()
            .map(|part| part.text.as_deref().or(part.data.map(RawValue::get)));
        match texts.collect::<Option<Vec<_>>>() {
            None => Err(RpcError::new(
                Code::ContentTypeNotSupported,
                "only text and data parts are supported",
            )),
            Some(texts) if texts.is_empty() => {
                Err(RpcError::new(Code::InvalidParams, "message.parts is empty"))
            }
            Some(texts) => Ok(texts.join("\n")),
        }
    }

    /// The topology that it names.
    pub fn skill(&self) -> Option<String> {
        [&self.message.metadata, &self.metadata]
            .into_iter()
            .find_map(|metadata| Some(metadata["skill"].as_str()?.to_owned()))
    }

    /// Whether the reply is to wait for the task's end.
    pub fn waits(&self) -> bool {
        self.configuration.as_ref().is_none_or(|wishes| {
            wishes.return_immediately != Some(true) && wishes.blocking != Some(false)
        })
    }

    pub fn context(&self) -> Option<&str> {
        self.message
            .context_id
            .as_deref()
            .filter(|id| !id.is_empty())
    }

    /// The task that it means to continue.
    pub fn task(&self) -> Option<&str> {
        self.message.task_id.as_deref().filter(|id| !id.is_empty())
    }
}
