//! Calls a provider over HTTP, in the same way for every wire format.
//!
//! A call is one or more tries, each a `round_trip` that reads the response within the limits and
//! saves a `kept_body` for the record. `failure` says whether another try could do better. If
//! so, it is made after a wait, or at once with an adaptation that answers the server's complaint.

mod clients;
mod error;
mod failure;
mod kept_body;
mod round_trip;

use std::collections::HashSet;
use std::time::Duration;

use clients::Clients;
pub use error::TryError;
use failure::FailedTry;
use parking_lot::Mutex;
use round_trip::RoundTrip;
use serde_json::json;

use super::backend::Listener;
use super::providers::Endpoint;
use super::wire::{Adaptation, Family};
use super::{Finish, ModelError, Progress, Reply, Request, Sent, Usage};
use crate::text::fingerprint;

const RETRIES: u32 = 2;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct HttpCaller {
    clients: Clients,
    /// Adaptations that led to a reply, each with its `scope`.
    learned: Mutex<HashSet<(Adaptation, String)>>,
}

impl HttpCaller {
    pub async fn complete(
        &self,
        endpoint: &Endpoint<'_>,
        request: &Request,
        progress: Listener<'_>,
    ) -> Result<Reply, ModelError> {
        let failed = |cause| ModelError::Failed {
            provider: endpoint.provider.id.clone(),
            model: request.model.name.clone(),
            cause,
        };
        let client = self
            .clients
            .for_url(&endpoint.url)
            .map_err(|error| failed(FailedTry::of_connection(&error, endpoint).error))?;
        let mut adaptations = self.recall(endpoint, request);
        let mut retries = 0;
        let mut discarded = Usage::default();
        loop {
            let adopted = adaptations
                .contains(&Adaptation::ResponsesApi)
                .then(|| endpoint.speaking(Family::Responses, &request.model));
            let target = adopted.as_ref().unwrap_or(endpoint);
            let dialect = &endpoint.provider.dialect;
            let body = dialect
                .write(target.family, request, &adaptations)
                .map_err(|error| failed(Box::new(TryError::ToolsUnsupported(error))))?;
            progress(Progress::Sent(Sent {
                url: target.shown_url(),
                headers: target.shown_headers(),
                body: body.json.clone(),
                notes: body.notes,
                is_streamed: body.is_streamed,
                asks_for_json: body.asks_for_json,
            }));
            let round_trip = RoundTrip {
                client: &client,
                endpoint: target,
                request,
                progress,
            };
            let unschemed = Adaptation::NoSchemaOverReasoning;
            let failure = match round_trip.run(body.json).await {
                Ok(reply) if is_all_reasoning(&reply) && body.adaptable.contains(&unschemed) => {
                    discarded = reply.usage;
                    adaptations.push(unschemed);
                    continue;
                }
                Ok(mut reply) => {
                    if is_all_reasoning(&reply) {
                        adaptations.retain(|adaptation| *adaptation != unschemed);
                    }
                    self.learn(adaptations, endpoint, request);
                    reply.usage += discarded;
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let answers_it = |adaptation: &Adaptation| {
                failure
                    .complaint
                    .as_ref()
                    .is_some_and(|(status, words)| adaptation.answers(*status, words))
            };
            if let Some(adaptation) = body.adaptable.into_iter().find(answers_it) {
                adaptations.push(adaptation);
                continue;
            }
            if !failure.is_transient {
                return Err(failed(failure.error));
            }
            if retries == RETRIES {
                return Err(ModelError::OutOfTries {
                    provider: endpoint.provider.id.clone(),
                    model: request.model.name.clone(),
                    cause: failure.error,
                    tries: RETRIES + 1,
                });
            }
            let backoff = (FIRST_BACKOFF * 2u32.pow(retries)).mul_f64(0.75 + fastrand::f64() / 2.0);
            let wait = failure.wait.unwrap_or(backoff);
            progress(Progress::Retrying {
                reason: failure.error.to_string(),
                wait_ms: wait.as_millis() as u64,
            });
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    /// The adaptations that earlier requests like this one needed.
    fn recall(&self, endpoint: &Endpoint, request: &Request) -> Vec<Adaptation> {
        let learned = self.learned.lock();
        let applies = |(adaptation, learned_for): &&(Adaptation, String)| {
            scope(*adaptation, endpoint, request).as_ref() == Some(learned_for)
        };
        learned
            .iter()
            .filter(applies)
            .map(|(adaptation, _)| *adaptation)
            .collect()
    }

    fn learn(&self, adaptations: Vec<Adaptation>, endpoint: &Endpoint, request: &Request) {
        for adaptation in adaptations {
            if let Some(scope) = scope(adaptation, endpoint, request) {
                self.learned.lock().insert((adaptation, scope));
            }
        }
    }
}

/// LM Studio applies a schema from the first token, when its template has already opened the
/// reasoning, so the model can never close it.
fn is_all_reasoning(reply: &Reply) -> bool {
    reply.finish == Finish::Complete
        && reply.text.trim().is_empty()
        && reply.tool_calls.is_empty()
        && !reply.reasoning.trim().is_empty()
}

/// Names the requests that will need `adaptation` again, if any will.
fn scope(adaptation: Adaptation, endpoint: &Endpoint, request: &Request) -> Option<String> {
    let detail = match adaptation {
        Adaptation::ToolHistoryAsText => return None,
        Adaptation::NoSchema => fingerprint(request.schema.as_ref()?.to_string()),
        // The value may have been refused, and not the parameter.
        Adaptation::NoTemperature | Adaptation::NoTopP | Adaptation::NoTopK => {
            json!([request.model.temperature, request.model.options]).to_string()
        }
        // Another agent's options may be what the provider would not have beside it.
        Adaptation::NoSummaries => json!(request.model.options).to_string(),
        _ => String::new(),
    };
    Some(format!("{} {} {detail}", endpoint.url, request.model.name))
}
