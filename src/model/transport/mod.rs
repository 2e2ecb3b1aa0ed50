//! The HTTP layer that every wire format shares: tries, retries and what servers refuse.

mod clients;
mod excerpt;
mod exchange;
mod failure;
mod frames;

use std::collections::HashSet;
use std::time::Duration;

use clients::Clients;
use exchange::Exchange;
use failure::Failure;
use parking_lot::{Mutex, MutexGuard};

use super::backend::Listener;
use super::providers::Endpoint;
use super::wire::Adaptation;
use super::{ModelError, Progress, Reply, Request, Sent};
use crate::text::fingerprint;

const RETRIES: u32 = 2;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Transport {
    clients: Clients,
    /// Adaptations that led to a reply, each with its `scope`.
    learned: Mutex<HashSet<(Adaptation, String)>>,
}

impl Transport {
    pub async fn complete(
        &self,
        endpoint: &Endpoint<'_>,
        request: &Request,
        progress: Listener<'_>,
    ) -> Result<Reply, ModelError> {
        self.keep_trying(endpoint, request, progress)
            .await
            .map_err(|reason| {
                ModelError(format!(
                    "{}/{}: {reason}",
                    endpoint.provider.id, request.model.name
                ))
            })
    }

    async fn keep_trying(
        &self,
        endpoint: &Endpoint<'_>,
        request: &Request,
        progress: Listener<'_>,
    ) -> Result<Reply, String> {
        let client = self
            .clients
            .for_url(&endpoint.url)
            .map_err(|error| Failure::of_connection(&error, endpoint).reason)?;
        let exchange = Exchange {
            client: &client,
            endpoint,
            request,
            progress,
        };
        let mut adaptations = self.recall(endpoint, request);
        let mut retries = 0;
        loop {
            let written = endpoint.provider.format.write(request, &adaptations)?;
            progress(Progress::Sent(Sent {
                url: endpoint.shown_url(),
                headers: endpoint.shown_headers(),
                body: written.body.clone(),
                notes: written.notes,
            }));
            let failure = match exchange.run(written.body).await {
                Ok(reply) => {
                    let scoped =
                        |adaptation| Some((adaptation, scope(adaptation, endpoint, request)?));
                    self.learned()
                        .extend(adaptations.into_iter().filter_map(scoped));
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
            if let Some(adaptation) = written.adaptable.into_iter().find(answers_it) {
                adaptations.push(adaptation);
                continue;
            }
            if !failure.is_transient {
                return Err(failure.reason);
            }
            if retries == RETRIES {
                return Err(format!("{} (tried {} times)", failure.reason, RETRIES + 1));
            }
            let backoff = (FIRST_BACKOFF * 2u32.pow(retries)).mul_f64(0.75 + fastrand::f64() / 2.0);
            let wait = failure.wait.unwrap_or(backoff);
            progress(Progress::Retrying {
                reason: failure.reason,
                wait_ms: wait.as_millis() as u64,
            });
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    fn recall(&self, endpoint: &Endpoint, request: &Request) -> Vec<Adaptation> {
        let learned = self.learned();
        let applies = |(adaptation, learned_for): &&(Adaptation, String)| {
            scope(*adaptation, endpoint, request).as_ref() == Some(learned_for)
        };
        learned
            .iter()
            .filter(applies)
            .map(|(adaptation, _)| *adaptation)
            .collect()
    }

    fn learned(&self) -> MutexGuard<'_, HashSet<(Adaptation, String)>> {
        self.learned.lock()
    }
}

/// Names the requests that will need `adaptation` again, if any will.
fn scope(adaptation: Adaptation, endpoint: &Endpoint, request: &Request) -> Option<String> {
    let detail = match adaptation {
        Adaptation::ToolHistoryAsText => return None,
        Adaptation::NoSchema => fingerprint(request.schema.as_ref()?.to_string()),
        // The value may have been refused, and not the parameter.
        Adaptation::NoTemperature => {
            format!(
                "{:?} {:?}",
                request.model.temperature,
                request.model.options.get("temperature")
            )
        }
        Adaptation::MaxCompletionTokens | Adaptation::NoStreamOptions => String::new(),
    };
    Some(format!("{} {} {detail}", endpoint.url, request.model.name))
}
