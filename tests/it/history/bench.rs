//! A workspace whose agents and judges are models of the same names on a loopback server.

use std::ops::Deref;
use std::process::{Child, Stdio};
use std::sync::{Arc, mpsc};

use gatewatch::model::Pace;
use gatewatch::ops::{RunRequest, Session};
use gatewatch::run::Run;
use gatewatch::store::History;
use serde_json::{Value, json};

use crate::support::lab::Lab;
use crate::support::model_server::ModelServer;
pub use crate::support::{PATIENCE, eventually, noise, with};

pub struct Bench {
    pub lab: Lab,
    pub models: ModelServer,
}

impl Deref for Bench {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.lab
    }
}

impl Bench {
    /// With the topology `main`: one agent, `root`, which says "Fine."
    pub fn new() -> Self {
        let bench = Self { lab: Lab::new(), models: ModelServer::start() };
        let spec = json!({"extends": "openai-compatible", "base_url": bench.models.url(), "models": {"accept_any": true}});
        bench.artifact("providers", "ModelProvider", "bench", json!({"spec": spec}));
        bench.topology(agent("root"), &[]);
        bench.models.says("root", ["Fine."]);
        bench
    }

    pub fn artifact(&self, folder: &str, kind: &str, id: &str, body: Value) {
        let metadata = json!({"id": id, "name": id, "description": format!("The {id} of this test.")});
        let provenance = json!({"authored_by": "human", "version": "1.0.0"});
        let head = json!({"apiVersion": "swarmkit/v1", "kind": kind, "metadata": metadata, "provenance": provenance});
        self.write(&format!("{folder}/{id}.yaml"), format!("{:#}", with(head, body)));
    }

    pub fn topology(&self, root: Value, bindings: &[Value]) {
        let topology = json!({
            "apiVersion": "swarmkit/v1", "kind": "Topology", "metadata": {"name": "main", "version": "1.0.0"},
            "agents": {"root": root}, "governance": {"decision_skills": bindings},
        });
        self.write("topologies/main.yaml", format!("{topology:#}"));
    }

    pub fn skill(&self, id: &str, category: &str, prompt: &str) {
        let implementation =
            json!({"type": "llm_prompt", "prompt": prompt, "model": {"provider": "bench", "name": id}});
        let outputs = json!({"type": "object", "properties": {"verdict": {"type": "string"}, "confidence": {"type": "number"}, "reasoning": {"type": "string"}}});
        let skill = json!({"category": category, "implementation": implementation});
        let outputs = if category == "decision" { json!({"outputs": outputs}) } else { json!({}) };
        self.artifact("skills", "Skill", id, with(skill, outputs));
    }

    /// Binds the judge `check` to `root`'s output.
    pub fn judged(&self, root: Value, retries: u32) {
        self.skill("check", "decision", "Judge it.");
        self.topology(
            root,
            &[json!({"id": "check", "trigger": "post_output", "config": {"max_retries": retries}})],
        );
    }

    /// The object that `run --json` prints.
    pub fn run(&self, input: &str) -> Value {
        self.json(&["run", ".", "main", "-i", input])
    }

    pub fn json(&self, args: &[&str]) -> Value {
        let finished = self.gatewatch(&[args, &["--json"]].concat());
        finished.rows().pop().unwrap_or_else(|| panic!("{finished:#?}"))
    }

    pub fn spawn(&self, input: &str) -> Child {
        let mut command = self.command(&["run", ".", "main", "-i", input, "--json"]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// One field of each run that `runs` lists.
    pub fn listed(&self, field: &str, flags: &[&str]) -> Vec<Value> {
        let finished = self.gatewatch(&[&["runs", "--json"], flags].concat());
        assert_eq!(finished.code, 0, "{finished:#?}");
        finished.rows().iter().map(|row| row[field].clone()).collect()
    }

    pub fn calls(&self, model: &str) -> usize {
        self.models.requests(model).len()
    }

    pub fn history(&self) -> History {
        History::of(&self.root)
    }

    pub fn session(&self) -> Arc<Session> {
        Session::open(&self.root, Pace::Instant).0
    }
}

pub fn agent(id: &str) -> Value {
    let role = if id == "root" { "root" } else { "worker" };
    let model = json!({"provider": "bench", "name": id});
    json!({"id": id, "role": role, "model": model, "prompt": {"system": "Answer."}, "output_schema": null})
}

/// `root`, whose answer is `{"score": n}` with n at least `minimum`.
pub fn scorer(minimum: i64) -> Value {
    let properties = json!({"score": {"type": "integer", "minimum": minimum}});
    with(
        agent("root"),
        json!({"output_schema": {"type": "object", "required": ["score"], "properties": properties}}),
    )
}

pub fn verdict(word: &str, reasoning: &str) -> Value {
    json!({"verdict": word, "confidence": 0.8, "reasoning": reasoning})
}

pub fn asking(input: &str) -> RunRequest {
    RunRequest { topology: "main".to_owned(), input: input.to_owned(), ..RunRequest::default() }
}

/// The run as someone watching it live has it.
pub async fn watch(session: &Session, request: RunRequest) -> Run {
    let (sender, events) = mpsc::channel();
    session.prepare(request).unwrap().run(Box::new(move |event| sender.send(event).unwrap())).await;
    events.try_iter().collect()
}
