//! One try: a request goes out, and its response is read within the limits.

use std::time::Duration;

use reqwest::{Client, Response};

use super::error::TryError;
use super::failure::{FailedTry, quote};
use super::kept_body::KeptBody;
use crate::model::backend::Listener;
use crate::model::providers::Endpoint;
use crate::model::wire::{Fault, Interruption, Reader, Unfinished};
use crate::model::{Finish, Progress, Reply, Request};
use crate::timer::{Stopwatch, within};

/// The most bytes that a reply may hold, and the most that may arrive without adding to it.
const SIZE_LIMIT: usize = 16 << 20;
const DURATION_LIMIT: Duration = Duration::from_secs(3600);
/// How long what follows a finish reason or an error status is waited for.
const TRAILER_WAIT: Duration = Duration::from_secs(10);
/// A connection is used again only if its body was read to the end, which is worth a short wait.
const CLOSING_WAIT: Duration = Duration::from_millis(5);

pub struct RoundTrip<'a> {
    pub client: &'a Client,
    pub endpoint: &'a Endpoint<'a>,
    pub request: &'a Request,
    pub progress: Listener<'a>,
}

impl RoundTrip<'_> {
    pub async fn run(&self, body: String) -> Result<Reply, FailedTry> {
        let Endpoint {
            provider,
            url,
            headers,
            ..
        } = self.endpoint;
        let sending = self
            .client
            .post(url.clone())
            .headers(headers.clone())
            .body(body)
            .send();
        let sent = within(provider.idle_limit, sending)
            .await
            .map_err(|_| self.idle())?;
        let mut response = sent.map_err(|error| FailedTry::of_connection(&error, self.endpoint))?;

        let status = response.status();
        let mut kept = KeptBody::default();
        let outcome = if status.is_success() {
            self.read_reply(&mut response, &mut kept).await
        } else {
            read_rest(&mut response, &mut kept, TRAILER_WAIT).await;
            let text = kept.text();
            let fault = Fault::in_body(&text);
            self.refusal(&fault)
                .ok_or_else(|| FailedTry::of_status(&response, &text, &fault, self.endpoint))
        };
        (self.progress)(Progress::Received {
            status: status.as_u16(),
            body: kept.text(),
        });
        outcome
    }

    async fn read_reply(
        &self,
        response: &mut Response,
        kept: &mut KeptBody,
    ) -> Result<Reply, FailedTry> {
        let idle_limit = self.endpoint.provider.idle_limit;
        let mut reader = Reader::new(self.endpoint.family, self.progress);
        let mut lasted = Duration::ZERO;
        // Keep-alives are no sign of life unless the model is thinking, and never add to the reply.
        let mut silence = Stopwatch::default();
        let mut idle_bytes = 0;
        loop {
            let draft = reader.draft();
            let patience = if draft.has_finish_reason() {
                TRAILER_WAIT.min(idle_limit)
            } else {
                idle_limit
            };
            let chunk = match silence.within(patience, response.chunk()).await {
                Ok(Err(_)) | Err(_) if draft.has_finish_reason() => break,
                Ok(chunk) => {
                    chunk.map_err(|error| FailedTry::of_connection(&error, self.endpoint))?
                }
                Err(_) => return Err(self.idle()),
            };
            if let Some(bytes) = &chunk {
                kept.push(bytes);
                idle_bytes += bytes.len();
            }
            let size_before = draft.size();
            if let Err(interruption) = reader.read(chunk.as_deref()) {
                return self.interrupted(interruption);
            }
            let draft = reader.draft();
            let has_grown = draft.size() > size_before;
            if has_grown {
                idle_bytes = 0;
            }
            if has_grown || (draft.is_thinking && !draft.has_finish_reason()) {
                lasted += std::mem::take(&mut silence).spent();
            }
            if draft.size().max(idle_bytes) > SIZE_LIMIT {
                let mebibytes = SIZE_LIMIT >> 20;
                return Err(FailedTry::permanent(TryError::TooLarge { mebibytes }));
            }
            if chunk.is_none() {
                break;
            }
            if draft.ended {
                read_rest(response, kept, CLOSING_WAIT).await;
                break;
            }
            // Keep-alives in quick succession would never let a wait run out.
            if silence.spent() > patience {
                if draft.has_finish_reason() {
                    break;
                }
                return Err(self.idle());
            }
            if lasted > DURATION_LIMIT.max(idle_limit) {
                let minutes = lasted.as_secs() / 60;
                return Err(FailedTry::permanent(TryError::TooLong { minutes }));
            }
        }
        let reading = reader.finish();
        let reply = reading.and_then(|reading| reading.answering(self.request));
        reply.map_err(|unfinished| match unfinished {
            Unfinished::CutOff => FailedTry::transient(TryError::CutOff),
            Unfinished::Failed(ending) => FailedTry::transient(TryError::ModelFailed {
                ending: quote(&ending.to_string(), self.endpoint),
            }),
            Unfinished::Unknown(ending) => FailedTry::permanent(TryError::UnknownFinish {
                ending: quote(&ending.to_string(), self.endpoint),
            }),
        })
    }

    fn interrupted(&self, interruption: Interruption) -> Result<Reply, FailedTry> {
        match interruption {
            Interruption::Fault(fault) => self
                .refusal(&fault)
                .ok_or_else(|| FailedTry::of_event(&fault, self.endpoint)),
            Interruption::Unreadable(text) => Err(FailedTry::transient(TryError::NotAReply {
                url: self.endpoint.shown_url(),
                text: quote(&text, self.endpoint),
            })),
        }
    }

    /// The reply that `fault` stands for, if it is a content filter's.
    fn refusal(&self, fault: &Fault) -> Option<Reply> {
        fault.is_refusal().then(|| Reply {
            text: quote(&fault.message(), self.endpoint),
            finish: Finish::Refused,
            ..Reply::default()
        })
    }

    /// A silence is not retried, because a model that is slow or stuck would be so again.
    fn idle(&self) -> FailedTry {
        FailedTry::permanent(TryError::Idle {
            url: self.endpoint.shown_url(),
            limit: self.endpoint.provider.idle_limit,
        })
    }
}

async fn read_rest(response: &mut Response, kept: &mut KeptBody, wait: Duration) {
    let mut watch = Stopwatch::default();
    while let Ok(Ok(Some(bytes))) = watch.within(wait, response.chunk()).await {
        kept.push(&bytes);
        if kept.is_cut() {
            break;
        }
    }
}
