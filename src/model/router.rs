//! The backend that the engine uses: it sends each request to the provider that it names.

use std::sync::Arc;

use async_trait::async_trait;

use super::http::HttpCaller;
use super::scripted::{Scripted, perform};
use super::{
    Backend, MOCK, ModelChoice, ModelError, Pace, Progress, Providers, Reply, Request, SCRIPTED,
    Script, mock,
};

/// What outlives a run: open connections, and what each model was found to refuse.
#[derive(Default)]
pub struct Connections {
    http: Arc<HttpCaller>,
}

impl Connections {
    /// A backend that sends each request to the provider that it names.
    pub fn backend(
        &self,
        providers: Arc<Providers>,
        script: Option<Arc<Script>>,
        pace: Pace,
    ) -> Arc<dyn Backend> {
        Arc::new(Router {
            providers,
            scripted: Scripted { script },
            pace,
            http: self.http.clone(),
        })
    }
}

struct Router {
    providers: Arc<Providers>,
    scripted: Scripted,
    pace: Pace,
    http: Arc<HttpCaller>,
}

#[async_trait]
impl Backend for Router {
    fn ready(&self, model: &ModelChoice) -> Result<(), ModelError> {
        match model.provider.as_str() {
            SCRIPTED => self.scripted.script().map(drop),
            MOCK => Ok(()),
            _ => self.providers.endpoint(model).map(drop),
        }
    }

    fn identity(&self, request: &Request) -> String {
        match request.model.provider.as_str() {
            SCRIPTED => self.scripted.identity(request),
            MOCK => MOCK.to_owned(),
            id => self
                .providers
                .get(id)
                .map(|provider| provider.identity())
                .unwrap_or_default(),
        }
    }

    async fn complete(
        &self,
        request: &Request,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Reply, ModelError> {
        match request.model.provider.as_str() {
            SCRIPTED => {
                let reply = self.scripted.reply(request)?;
                Ok(perform(reply, request, self.pace, progress).await)
            }
            MOCK => Ok(perform(&mock::reply(request), request, self.pace, progress).await),
            _ => {
                self.http
                    .complete(&self.providers.endpoint(&request.model)?, request, progress)
                    .await
            }
        }
    }
}
