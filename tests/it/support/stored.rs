//! What the tests of stored runs ask of a rig.

use std::process::{Child, Stdio};
use std::sync::{Arc, mpsc};

use gatewatch::model::Pace;
use gatewatch::run::Run;
use gatewatch::session::{RunRequest, Session};
use gatewatch::store::History;
use serde_json::{Value, json};

use super::rig::{Rig, agent, bind, with};

impl Rig {
    /// One agent, `root`, which says "Fine." It needs no key, so that a session in this process can
    /// call it.
    pub fn plain() -> Self {
        let rig = Self::new(agent("root"), &[]);
        rig.amend(
            "providers/lab.yaml",
            json!({"spec": {"extends": "openai-compatible", "base_url": rig.models.url()}}),
        );
        rig.says("root", ["Fine."]);
        rig
    }

    /// Binds the judge `check` to every answer under `root`.
    pub fn checked(&self, root: Value, retries: u32) {
        self.topology("main", root, &[bind("check", "post_output", "*", retries)]);
    }

    /// The object that `run --json` prints.
    pub fn ask(&self, input: &str) -> Value {
        self.json(&["run", ".", "main", "-i", input])
    }

    pub fn json(&self, args: &[&str]) -> Value {
        let finished = self.gatewatch(&[args, &["--json"]].concat());
        finished
            .rows()
            .pop()
            .unwrap_or_else(|| panic!("{finished:#?}"))
    }

    pub fn spawn(&self, input: &str) -> Child {
        let mut command = self.command(&["run", ".", "main", "-i", input, "--json"]);
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// One field of each run that `runs` lists.
    pub fn listed(&self, field: &str, flags: &[&str]) -> Vec<Value> {
        let finished = self.gatewatch(&[&["runs", "--json"], flags].concat());
        assert_eq!(finished.code, 0, "{finished:#?}");
        finished
            .rows()
            .iter()
            .map(|row| row[field].clone())
            .collect()
    }

    pub fn calls_to(&self, model: &str) -> usize {
        self.models.requests(model).len()
    }

    pub fn history(&self) -> History {
        History::of(&self.root)
    }

    pub fn session(&self) -> Arc<Session> {
        Session::open(&self.root, Pace::Instant).0
    }
}

/// `root`, whose answer is `{"score": n}` with n at least `minimum`.
pub fn scorer(minimum: i64) -> Value {
    let properties = json!({"score": {"type": "integer", "minimum": minimum}});
    with(
        agent("root"),
        json!({
            "output_schema": {"type": "object", "required": ["score"], "properties": properties},
        }),
    )
}

pub fn verdict(word: &str, reasoning: &str) -> Value {
    json!({"verdict": word, "confidence": 0.8, "reasoning": reasoning})
}

pub fn asking(input: &str) -> RunRequest {
    RunRequest {
        topology: "main".to_owned(),
        input: input.to_owned(),
        ..RunRequest::default()
    }
}

/// The run as someone watching it live has it.
pub async fn watch(session: &Session, request: RunRequest) -> Run {
    let (sender, events) = mpsc::channel();
    session
        .prepare(request)
        .unwrap()
        .run(Box::new(move |event| sender.send(event).unwrap()))
        .await;
    events.try_iter().collect()
}
