//! A backend wired to a loopback server, and short ways to call it.

use std::sync::{Arc, Mutex};

use gatewatch::model::{
    Backend, Connections, Message, ModelChoice, Pace, Progress, ProviderFault, Providers, Reply,
    Request, Sent, ToolSpec,
};
use serde_json::{Value, json};

use super::shapes::Family;
use crate::support::model_server::{self, ModelServer, Recorded};

pub const KEY: &str = "sk-loopback-4c1d9e77";

pub struct Rig {
    pub family: Family,
    pub server: ModelServer,
    pub backend: Arc<dyn Backend>,
}

impl Rig {
    pub fn new(family: Family) -> Self {
        Self::with(family, json!({}), &[])
    }

    /// With more keys in the provider's `spec`, and more variables set.
    pub fn with(family: Family, mut spec: Value, variables: &[(&str, &str)]) -> Self {
        let server = ModelServer::start();
        spec["extends"] = family.name().into();
        if spec["base_url"].is_null() {
            spec["base_url"] = server
                .url()
                .trim_end_matches(family.pick(["/", "/v1", "/v1", "/v1", "/"]))
                .into();
        }
        spec["auth"]["api_key_env"] = "LOCAL_KEY".into();
        let (providers, faults) = providers(
            json!({"local": spec}),
            &[variables, &[("LOCAL_KEY", KEY)]].concat(),
        );
        assert!(faults.is_empty(), "{faults:?}");
        Self {
            family,
            server,
            backend: backend(providers),
        }
    }

    pub fn says(&self, replies: impl IntoIterator<Item = model_server::Reply>) -> &Self {
        self.server.says("m", replies);
        self
    }

    /// Answers every request with "Fine.".
    pub fn agrees(&self) -> &Self {
        self.says([self.family.answer("Fine.")])
    }

    pub async fn call(&self, request: &Request) -> Outcome {
        call(&*self.backend, request).await
    }

    pub async fn ask(&self) -> Outcome {
        self.call(&request()).await
    }

    pub fn requests(&self) -> Vec<Recorded> {
        self.server.requests("m")
    }

    pub fn last_body(&self) -> Value {
        self.requests().pop().unwrap().body
    }
}

/// Runs `test` for all families at once, since some tests wait out a backoff.
pub async fn each_family(test: impl AsyncFn(Rig)) {
    futures::future::join_all(Family::ALL.map(|family| test(Rig::new(family)))).await;
}

pub fn providers(declared: Value, variables: &[(&str, &str)]) -> (Providers, Vec<ProviderFault>) {
    let specs = declared.as_object().unwrap().iter();
    let specs = specs.map(|(id, spec)| (id.clone(), serde_json::from_value(spec.clone()).unwrap()));
    let variable = |name: &str| {
        variables
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value.to_string())
    };
    Providers::in_environment(specs.collect(), variable)
}

pub fn backend(providers: Providers) -> Arc<dyn Backend> {
    Connections::default().backend(Arc::new(providers), None, Pace::Instant)
}

pub fn model(provider: &str) -> ModelChoice {
    ModelChoice {
        provider: provider.to_owned(),
        name: "m".to_owned(),
        ..ModelChoice::default()
    }
}

pub fn request() -> Request {
    conversation([user("How is the tide?")])
}

pub fn conversation(messages: impl IntoIterator<Item = Message>) -> Request {
    Request {
        model: model("local"),
        system: "You watch the harbour.".to_owned(),
        messages: messages.into_iter().map(Arc::new).collect(),
        speaker: "pilot".to_owned(),
        ..Request::default()
    }
}

pub fn user(text: &str) -> Message {
    Message::User(text.to_owned())
}

pub fn tool(name: &str) -> ToolSpec {
    let parameters = json!({"type": "object", "properties": {"port": {"type": "string"}}});
    ToolSpec {
        name: name.to_owned(),
        description: "Reads a gauge.".to_owned(),
        parameters,
    }
}

/// `request`, then `reply`, then a result for each of its calls.
pub fn continued(request: &Request, reply: &Reply) -> Request {
    let Reply {
        text,
        tool_calls,
        provider_state,
        ..
    } = reply.clone();
    let results = reply.tool_calls.iter().map(|call| Message::ToolResult {
        call_id: call.id.clone(),
        name: call.name.clone(),
        text: "2.4 m".to_owned(),
        is_error: false,
    });
    let mut next = request.clone();
    next.messages.extend(
        [Message::Assistant {
            text,
            tool_calls,
            provider_state,
        }]
        .into_iter()
        .chain(results)
        .map(Arc::new),
    );
    next
}

pub async fn call(backend: &dyn Backend, request: &Request) -> Outcome {
    let events = Mutex::new(Vec::new());
    let result = backend
        .complete(request, &|event| events.lock().unwrap().push(event))
        .await;
    Outcome {
        result: result.map_err(|error| error.to_string()),
        events: events.into_inner().unwrap(),
    }
}

pub struct Outcome {
    pub result: Result<Reply, String>,
    pub events: Vec<Progress>,
}

impl Outcome {
    #[track_caller]
    pub fn reply(&self) -> &Reply {
        self.result.as_ref().unwrap()
    }

    #[track_caller]
    pub fn fails_with(&self, words: &str) -> &str {
        let error = self.result.as_ref().unwrap_err();
        assert!(error.contains(words), "{error}");
        error
    }

    pub fn sent(&self) -> Vec<&Sent> {
        self.events
            .iter()
            .filter_map(|event| {
                if let Progress::Sent(sent) = event {
                    Some(sent)
                } else {
                    None
                }
            })
            .collect()
    }

    /// The notes on the last request.
    pub fn notes(&self) -> String {
        self.sent().last().unwrap().notes.join("\n")
    }

    pub fn waits(&self) -> Vec<u64> {
        let wait = |event: &Progress| {
            if let Progress::Retrying { wait_ms, .. } = event {
                Some(*wait_ms)
            } else {
                None
            }
        };
        self.events.iter().filter_map(wait).collect()
    }

    /// The reasoning and the text that a viewer would have on screen.
    pub fn streamed(&self) -> (String, String) {
        let mut reasoning = String::new();
        let mut text = String::new();
        for event in &self.events {
            match event {
                Progress::Sent(_) => {
                    reasoning.clear();
                    text.clear();
                }
                Progress::Reasoning(piece) => reasoning += piece,
                Progress::Text(piece) => text += piece,
                _ => {}
            }
        }
        (reasoning, text)
    }

    pub fn received(&self) -> Vec<(u16, &str)> {
        let responses = self.events.iter().filter_map(|event| match event {
            Progress::Received { status, body } => Some((*status, body.as_str())),
            _ => None,
        });
        responses.collect()
    }
}
