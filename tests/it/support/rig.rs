//! A workspace whose every agent and judge has a model of its own name on a loopback server.

use std::ops::Deref;

use serde_json::{Value, json};

use crate::support::lab::{Finished, Lab};
use crate::support::model_server::{ModelServer, Recorded, Reply};
pub use crate::support::with;

pub const KEY: &str = "key-4be1c07a/55d2+e9==";
pub const QUESTION: &str = "How deep is the harbour?";
pub const FLAGS: &str = "\n\n---\nGOVERNANCE FLAGS:\n";
pub const PASS: &str = r#"{"verdict": "pass"}"#;
pub const FAIL: &str = r#"{"verdict": "fail", "reasoning": "No chart says so."}"#;

pub struct Rig {
    pub lab: Lab,
    pub models: ModelServer,
}

impl Deref for Rig {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.lab
    }
}

impl Rig {
    pub fn new(root: Value, bindings: &[Value]) -> Self {
        let (mut lab, models) = (Lab::new(), ModelServer::start());
        let spec = json!({
            "extends": "openai-compatible",
            "base_url": models.url(),
            "auth": {"api_key_env": "LAB_KEY"},
        });
        lab.write("providers/lab.yaml", json!({"spec": spec}).to_string());
        lab.set_env("LAB_KEY", KEY);
        let rig = Self { lab, models };
        rig.topology("main", root, bindings);
        rig
    }

    /// One agent, `root`, with the model judge `judge` on its answers.
    pub fn judged(retries: u32) -> Self {
        Self::new(
            agent("root"),
            &[bind("judge", "post_output", "root", retries)],
        )
    }

    /// Each bound skill is a model judge until [`Self::skill`] says otherwise.
    pub fn topology(&self, name: &str, root: Value, bindings: &[Value]) {
        for binding in bindings {
            self.prompt_skill(binding["id"].as_str().unwrap(), "decision");
        }
        let topology =
            json!({"agents": {"root": root}, "governance": {"decision_skills": bindings}});
        self.lab
            .write(&format!("topologies/{name}.yaml"), topology.to_string());
    }

    /// Sets top-level keys of a file that the rig wrote.
    pub fn amend(&self, path: &str, keys: Value) {
        self.lab.write(
            path,
            with(serde_json::from_str(&self.lab.read(path)).unwrap(), keys).to_string(),
        );
    }

    pub fn amend_topology(&self, keys: Value) {
        self.amend("topologies/main.yaml", keys);
    }

    pub fn workspace(&self, keys: Value) {
        self.lab.write(
            "workspace.yaml",
            with(json!({"metadata": {"id": "lab", "name": "Lab"}}), keys).to_string(),
        );
    }

    pub fn skill(&self, id: &str, category: &str, implementation: Value) {
        let skill = json!({"category": category, "implementation": implementation});
        self.lab
            .write(&format!("skills/{id}.yaml"), skill.to_string());
    }

    pub fn prompt_skill(&self, id: &str, category: &str) {
        self.prompted(id, category, &format!("Act as {id}."));
    }

    pub fn prompted(&self, id: &str, category: &str, prompt: &str) {
        let model = json!({"provider": "lab", "name": id});
        self.skill(
            id,
            category,
            json!({"type": "llm_prompt", "prompt": prompt, "model": model}),
        );
    }

    /// One pack of shell commands, as (skill id, category, script).
    pub fn commands(&self, permission: &str, commands: &[(&str, &str, &str)]) {
        let declared = commands.iter().map(|(id, category, script)| {
            self.skill(
                id,
                category,
                json!({"type": "command", "pack": "shell", "command": id}),
            );
            self.lab.write(&format!("{id}.sh"), script);
            json!({"id": id, "argv": ["sh", format!("{id}.sh")], "effects": "write"})
        });
        let pack = json!({
            "id": "shell",
            "permission": permission,
            "commands": declared.collect::<Vec<_>>(),
        });
        self.workspace(json!({"command_packs": [pack]}));
    }

    pub fn says<R: Into<Reply>>(&self, model: &str, replies: impl IntoIterator<Item = R>) -> &Self {
        self.models.says(model, replies);
        self
    }

    pub fn run_with(&self, flags: &[&str]) -> Finished {
        self.lab
            .gatewatch(&[&["run", ".", "main", "-i", QUESTION], flags].concat())
    }

    #[track_caller]
    pub fn run(&self, code: i32) -> Finished {
        let run = self.run_with(&[]);
        assert_eq!(run.code, code, "{run:#?}");
        run
    }

    pub fn result(&self) -> Value {
        self.run_with(&["--json"]).rows().remove(0)
    }

    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.run_with(&["--events"])
            .rows()
            .into_iter()
            .filter(|event| event["event"] == kind)
            .collect()
    }

    pub fn calls<const N: usize>(&self, models: [&str; N]) -> [usize; N] {
        models.map(|model| self.models.requests(model).len())
    }

    #[track_caller]
    pub fn request(&self, model: &str, turn: usize) -> Recorded {
        self.models.requests(model).remove(turn)
    }

    /// Everything that `model` was sent in its last request.
    #[track_caller]
    pub fn heard(&self, model: &str) -> String {
        self.models.requests(model).pop().expect("a request").text()
    }

    pub fn tools(&self, model: &str, turn: usize) -> Vec<String> {
        let tools = self.request(model, turn).body["tools"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        tools
            .iter()
            .map(|tool| tool["function"]["name"].as_str().unwrap().to_owned())
            .collect()
    }
}

pub fn agent(id: &str) -> Value {
    json!({
        "id": id,
        "model": {"provider": "lab", "name": id},
        "prompt": {"system": format!("You are {id}.")},
    })
}

pub fn leader(id: &str, children: &[Value]) -> Value {
    with(agent(id), json!({"children": children}))
}

pub fn after(earlier: &str, agent: Value) -> Value {
    with(agent, json!({"depends_on": [earlier]}))
}

/// An agent that must answer like `{"depth": 12}`.
pub fn shaped(id: &str) -> Value {
    with(agent(id), json!({"output_schema": depth_schema()}))
}

pub fn depth_schema() -> Value {
    let properties = json!({"depth": {"type": "number", "minimum": 0}, "notes": {"type": "array"}});
    json!({
        "type": "object",
        "required": ["depth"],
        "additionalProperties": false,
        "properties": properties,
    })
}

pub fn bind(skill: &str, trigger: &str, scope: &str, retries: u32) -> Value {
    json!({"id": skill, "trigger": trigger, "scope": scope, "config": {"max_retries": retries}})
}

pub fn say(text: &str) -> Reply {
    text.into()
}

pub fn delegate(child: &str) -> Reply {
    Reply::call(
        &format!("delegate_to_{child}"),
        json!({"task": format!("Sound it, {child}.")}),
    )
}

/// A task named after its agent.
pub fn task(agent: &str, depends_on: &[&str]) -> Value {
    json!({
        "id": agent,
        "agent": agent,
        "instruction": format!("Sound it, {agent}."),
        "depends_on": depends_on,
    })
}

pub fn plan(tasks: &[Value]) -> Reply {
    Reply::call("create-task-plan", json!({"tasks": tasks}))
}

pub fn edit(changes: Value) -> Reply {
    Reply::call("update-task-plan", changes)
}

pub fn redo(task: &str) -> Reply {
    edit(json!({"update": [{"id": task, "instruction": "Once more."}]}))
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// A proptest configuration that tries the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
