//! One try: a request goes out, and its response is read within the limits.

use std::time::Duration;

use reqwest::{Client, Response};
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};

use super::excerpt::Excerpt;
use super::failure::{Failure, quote};
use super::frames::{Frame, Frames};
use crate::model::backend::Listener;
use crate::model::providers::{Endpoint, IDLE_VARIABLE};
use crate::model::wire::{Draft, Unfinished};
use crate::model::{Progress, Reply, Request};

/// For the reply itself, and for bytes that add nothing to it.
const SIZE_LIMIT: usize = 16 << 20;
const DURATION_LIMIT: Duration = Duration::from_secs(3600);
/// How long what follows a finish reason or an error status is waited for.
const TRAILER_WAIT: Duration = Duration::from_secs(10);
/// A connection is used again only if its body was read to the end, which is worth a short wait.
const CLOSING_WAIT: Duration = Duration::from_millis(5);

pub struct Exchange<'a> {
    pub client: &'a Client,
    pub endpoint: &'a Endpoint<'a>,
    pub request: &'a Request,
    pub progress: Listener<'a>,
}

impl Exchange<'_> {
    pub async fn run(&self, body: String) -> Result<Reply, Failure> {
        let Endpoint {
            provider,
            url,
            headers,
        } = self.endpoint;
        let sending = self
            .client
            .post(url.clone())
            .headers(headers.clone())
            .body(body)
            .send();
        let sent = timeout(provider.idle_limit, sending)
            .await
            .map_err(|_| self.idle())?;
        let mut response = sent.map_err(|error| Failure::of_connection(&error, self.endpoint))?;

        let status = response.status();
        let mut excerpt = Excerpt::default();
        let outcome = if status.is_success() {
            self.read_reply(&mut response, &mut excerpt).await
        } else {
            read_rest(&mut response, &mut excerpt, TRAILER_WAIT).await;
            Err(Failure::of_status(
                status,
                response.headers(),
                &excerpt.text(),
                self.endpoint,
            ))
        };
        (self.progress)(Progress::Received {
            status: status.as_u16(),
            body: excerpt.text(),
        });
        outcome
    }

    async fn read_reply(
        &self,
        response: &mut Response,
        excerpt: &mut Excerpt,
    ) -> Result<Reply, Failure> {
        let idle_limit = self.endpoint.provider.idle_limit;
        let mut draft = Draft::new(self.progress);
        let mut frames = Frames::default();
        let started = Instant::now();
        // Keep-alives are not progress, so both of these count from when the reply last grew.
        let (mut last_growth, mut idle_bytes) = (started, 0);
        loop {
            let patience = if draft.has_finish_reason() {
                TRAILER_WAIT.min(idle_limit)
            } else {
                idle_limit
            };
            let chunk = match timeout_at(last_growth + patience, response.chunk()).await {
                Ok(Err(_)) | Err(_) if draft.has_finish_reason() => break,
                Ok(chunk) => {
                    chunk.map_err(|error| Failure::of_connection(&error, self.endpoint))?
                }
                Err(_) => return Err(self.idle()),
            };
            match &chunk {
                Some(bytes) => {
                    excerpt.push(bytes);
                    frames.push(bytes);
                    idle_bytes += bytes.len();
                }
                None => frames.close(),
            }
            let size_before = draft.size();
            while !draft.ended
                && let Some(frame) = frames.next()
            {
                self.read_frame(frame, &mut draft)?;
            }
            if draft.size() > size_before {
                (last_growth, idle_bytes) = (Instant::now(), 0);
            }
            if draft.size().max(idle_bytes) > SIZE_LIMIT {
                return Err(Failure::permanent(format!(
                    "the reply is over the limit of {} MiB",
                    SIZE_LIMIT >> 20
                )));
            }
            if chunk.is_none() {
                break;
            }
            if draft.ended {
                read_rest(response, excerpt, CLOSING_WAIT).await;
                break;
            }
            if started.elapsed() > DURATION_LIMIT.max(idle_limit) {
                let minutes = started.elapsed().as_secs() / 60;
                return Err(Failure::permanent(format!(
                    "the reply had not ended after {minutes} minutes"
                )));
            }
        }
        draft
            .into_reply(self.request)
            .map_err(|unfinished| match unfinished {
                Unfinished::CutOff => {
                    Failure::transient("the stream closed before the reply was finished")
                }
                Unfinished::Failed(reason) => {
                    Failure::transient(format!("the model failed with `{reason}`"))
                }
                Unfinished::Unknown(reason) => Failure::permanent(format!(
                    "the model stopped with `{}`, so its reply may be incomplete",
                    quote(&reason, self.endpoint)
                )),
            })
    }

    fn read_frame(&self, frame: Frame, draft: &mut Draft) -> Result<(), Failure> {
        match frame {
            Frame::End => draft.ended = true,
            Frame::Unreadable(text) => {
                let (url, text) = (self.endpoint.shown_url(), quote(&text, self.endpoint));
                return Err(Failure::transient(format!(
                    "{url} sent something that is not a reply: {text}"
                )));
            }
            Frame::Event(Value::Array(events)) => {
                events
                    .into_iter()
                    .try_for_each(|event| self.read_frame(Frame::Event(event), draft))?;
            }
            Frame::Event(event) => match Failure::of_event(&event, self.endpoint) {
                Some(failure) => return Err(failure),
                None => self
                    .endpoint
                    .provider
                    .format
                    .family
                    .wire()
                    .read(&event, draft),
            },
        }
        Ok(())
    }

    /// Not retried: the model is slow or stuck, and would be again.
    fn idle(&self) -> Failure {
        let (url, seconds) = (
            self.endpoint.shown_url(),
            self.endpoint.provider.idle_limit.as_secs_f64(),
        );
        Failure::permanent(format!(
            "no words came from {url} for {seconds} s. {IDLE_VARIABLE} sets this limit"
        ))
    }
}

async fn read_rest(response: &mut Response, excerpt: &mut Excerpt, wait: Duration) {
    let deadline = Instant::now() + wait;
    while let Ok(Ok(Some(bytes))) = timeout_at(deadline, response.chunk()).await {
        excerpt.push(&bytes);
        if excerpt.is_cut() {
            break;
        }
    }
}
