//! A model server on loopback. It speaks the OpenAI-compatible format, or sends any raw body.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{ConnectInfo, DefaultBodyLimit, State};
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use axum::serve::ListenerExt;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::oneshot;

/// Long enough for a loaded machine; only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

/// Serves on its own thread until it is dropped.
pub struct ModelServer {
    address: SocketAddr,
    shared: Arc<Shared>,
    _stop: oneshot::Sender<()>,
}

type Answerer = Arc<dyn Fn(&Recorded) -> Reply + Send + Sync>;

#[derive(Default)]
struct Shared {
    answerers: Mutex<HashMap<String, Answerer>>,
    log: Mutex<Log>,
    changed: Condvar,
}

#[derive(Default)]
struct Log {
    requests: Vec<Recorded>,
    hang_ups: usize,
}

impl ModelServer {
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let shared = Arc::<Shared>::default();
        let app = Router::new()
            .fallback(respond)
            .layer(DefaultBodyLimit::disable())
            .with_state(shared.clone());
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap();
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
                let service = app.into_make_service_with_connect_info::<SocketAddr>();
                tokio::select! {
                    _ = axum::serve(listener, service) => {}
                    _ = stopped => {}
                }
            });
        });
        Self {
            address,
            shared,
            _stop: stop,
        }
    }

    /// The base URL of an `openai-compatible` provider.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Gives `model` these replies in turn. The last one repeats.
    pub fn says<R: Into<Reply>>(&self, model: &str, replies: impl IntoIterator<Item = R>) -> &Self {
        let replies: Vec<Reply> = replies.into_iter().map(Into::into).collect();
        let earlier = self.requests(model).len();
        self.answers(model, move |request| {
            replies[(request.turn - earlier).min(replies.len() - 1)].clone()
        })
    }

    pub fn answers<R: Into<Reply>>(
        &self,
        model: &str,
        answer: impl Fn(&Recorded) -> R + Send + Sync + 'static,
    ) -> &Self {
        let answerer: Answerer = Arc::new(move |request| answer(request).into());
        self.shared
            .answerers
            .lock()
            .unwrap()
            .insert(model.to_owned(), answerer);
        self
    }

    /// The requests for `model` so far, oldest first.
    pub fn requests(&self, model: &str) -> Vec<Recorded> {
        let log = self.shared.log.lock().unwrap();
        log.requests
            .iter()
            .filter(|request| request.model == model)
            .cloned()
            .collect()
    }

    /// Blocks until a client has hung up on a reply that had no end.
    pub fn wait_for_hang_up(&self) {
        let log = self.shared.log.lock().unwrap();
        let (log, _) = self
            .shared
            .changed
            .wait_timeout_while(log, PATIENCE, |log| log.hang_ups == 0)
            .unwrap();
        assert!(log.hang_ups > 0, "the connection is still open");
    }
}

/// A request as it arrived.
#[derive(Debug, Clone)]
pub struct Recorded {
    pub model: String,
    /// The path, with its query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
    /// How many requests came before it for the same model.
    pub turn: usize,
    /// The client's address, which is the same for requests that share a connection.
    pub client: SocketAddr,
}

impl Recorded {
    /// The text of every message, the system prompt included, joined by newlines.
    pub fn text(&self) -> String {
        let messages = self.body["messages"].as_array().into_iter().flatten();
        messages
            .filter_map(|message| message["content"].as_str())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

#[derive(Debug, Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    delay: Duration,
    content: Content,
    ending: Ending,
}

#[derive(Debug, Clone)]
enum Content {
    Said {
        text: String,
        calls: Vec<(String, Value)>,
        finish: &'static str,
    },
    Raw(Vec<Bytes>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Ending {
    Close,
    Break,
    Stall,
    Repeat(Duration),
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        Self::new(Content::Said {
            text: text.to_owned(),
            calls: Vec::new(),
            finish: "stop",
        })
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

/// The value as JSON text.
impl From<Value> for Reply {
    fn from(value: Value) -> Self {
        value.to_string().into()
    }
}

impl Reply {
    fn new(content: Content) -> Self {
        Self {
            status: 200,
            headers: Vec::new(),
            delay: Duration::ZERO,
            content,
            ending: Ending::Close,
        }
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::calls([(tool, arguments)])
    }

    pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let calls = calls
            .into_iter()
            .map(|(tool, arguments)| (tool.to_owned(), arguments))
            .collect();
        Self::new(Content::Said {
            text: String::new(),
            calls,
            finish: "tool_calls",
        })
    }

    /// An HTTP error. If the client retries it, it need not wait.
    pub fn status(status: u16) -> Self {
        Self::error(status, json!({"error": {"message": "scripted failure"}}))
            .header("retry-after", "0")
    }

    pub fn error(status: u16, body: Value) -> Self {
        Self {
            status,
            ..Self::raw([body.to_string()])
        }
        .header("content-type", "application/json")
    }

    /// Exactly these bytes, one chunk at a time.
    pub fn raw<B: AsRef<[u8]>>(chunks: impl IntoIterator<Item = B>) -> Self {
        Self::new(Content::Raw(
            chunks
                .into_iter()
                .map(|chunk| Bytes::copy_from_slice(chunk.as_ref()))
                .collect(),
        ))
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn delayed(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Ends as if it had reached `max_tokens`.
    pub fn truncated(mut self) -> Self {
        if let Content::Said { finish, .. } = &mut self.content {
            *finish = "length";
        }
        self
    }

    /// Sends its words, and then nothing until the client hangs up.
    pub fn stalled(self) -> Self {
        Self {
            ending: Ending::Stall,
            ..self
        }
    }

    /// Drops the connection after its last chunk, with the HTTP body left open.
    pub fn broken_off(self) -> Self {
        Self {
            ending: Ending::Break,
            ..self
        }
    }

    /// Sends its last chunk again and again until the client hangs up.
    pub fn endless(self, pause: Duration) -> Self {
        Self {
            ending: Ending::Repeat(pause),
            ..self
        }
    }

    fn chunks(&self, request: &Recorded) -> Vec<Bytes> {
        let (text, calls, finish) = match &self.content {
            Content::Raw(chunks) => return chunks.clone(),
            Content::Said {
                text,
                calls,
                finish,
            } => (text, calls, finish),
        };
        let delta = |delta: Value| json!({"choices": [{"index": 0, "delta": delta}]});
        let mut events: Vec<Value> = text
            .split_inclusive(' ')
            .map(|word| delta(json!({"content": word})))
            .collect();
        let position = request.body["messages"].as_array().map_or(0, Vec::len);
        events.extend(calls.iter().enumerate().map(|(index, (name, arguments))| {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            let id = format!("call_{position}_{index}");
            let call = json!({"index": index, "id": id, "type": "function", "function": function});
            delta(json!({"tool_calls": [call]}))
        }));
        let mut lines: Vec<String> = events.iter().map(Value::to_string).collect();
        if self.ending == Ending::Close {
            lines.push(
                json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
                    .to_string(),
            );
            lines.push(
                json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})
                    .to_string(),
            );
            lines.push("[DONE]".to_owned());
        }
        lines
            .iter()
            .map(|line| format!("data: {line}\n\n").into())
            .collect()
    }
}

/// Lives as long as a reply without an end is being sent.
struct OpenReply(Arc<Shared>);

impl Drop for OpenReply {
    fn drop(&mut self) {
        self.0.log.lock().unwrap().hang_ups += 1;
        self.0.changed.notify_all();
    }
}

async fn respond(
    State(shared): State<Arc<Shared>>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    // Gemini names the model in the path, as `models/<name>:<method>`.
    let in_path = uri
        .path()
        .rsplit('/')
        .next()
        .and_then(|last| last.split(':').next());
    let model = body["model"]
        .as_str()
        .or(in_path)
        .unwrap_or_default()
        .to_owned();
    let request = {
        let requests = &mut shared.log.lock().unwrap().requests;
        let turn = requests
            .iter()
            .filter(|earlier| earlier.model == model)
            .count();
        let request = Recorded {
            model,
            path: uri.to_string(),
            headers,
            body,

            turn,
            client,
        };
        requests.push(request.clone());
        request
    };
    let answerer = shared
        .answerers
        .lock()
        .unwrap()
        .get(&request.model)
        .cloned();
    let reply = match answerer {
        Some(answer) => answer(&request),
        None => Reply::error(
            404,
            json!({"error": {"message": format!("no model {}", request.model)}}),
        ),
    };
    if !reply.delay.is_zero() {
        tokio::time::sleep(reply.delay).await;
    }

    let chunks = reply.chunks(&request);
    let last = chunks.last().cloned().unwrap_or_default();
    let open = (reply.ending != Ending::Close).then(|| OpenReply(shared));
    let tail = stream::unfold((open, last), move |(open, last)| async move {
        match reply.ending {
            Ending::Close => return None,
            Ending::Break => {
                // Lets the chunks before it go out.
                tokio::task::yield_now().await;
                return Some((Err(std::io::Error::other("broken off")), (open, last)));
            }
            Ending::Stall => std::future::pending().await,
            Ending::Repeat(pause) => tokio::time::sleep(pause).await,
        }
        Some((Ok(last.clone()), (open, last)))
    });
    let mut response = Response::builder().status(reply.status);
    if !reply.headers.iter().any(|(name, _)| name == "content-type") {
        response = response.header("content-type", "text/event-stream");
    }
    for (name, value) in &reply.headers {
        response = response.header(name, value);
    }
    response
        .body(Body::from_stream(stream::iter(chunks).map(Ok).chain(tail)))
        .unwrap()
}
