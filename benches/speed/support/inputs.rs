//! Generated text and workspaces. The same seed gives the same bytes.

use serde_json::{Value, json};

use super::lab::Lab;
use super::model_server::ModelServer;

/// About `bytes` of words from a made-up vocabulary, which compress much as English does.
pub fn prose(seed: usize, bytes: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let mut text = String::new();
    while text.len() < bytes {
        let mut word = fastrand::Rng::with_seed(5000_f64.powf(random.f64()) as u64);
        text.extend((0..word.usize(2..9)).map(|_| word.lowercase()));
        text.push(' ');
    }
    text.trim_end().to_owned()
}

/// About `bytes` of JSON that meets `report_schema(_, 1.0)`. Only its first confidence is above
/// 0.5.
pub fn findings(seed: usize, bytes: usize) -> Value {
    let finding = |index| {
        let seed = seed * 1_000_003 + index * 2;
        json!({
            "claim": prose(seed, 60),
            "evidence": prose(seed + 1, 90),
            "confidence": if index == 0 { 0.9 } else { 0.4 },
        })
    };
    json!({"status": "ok", "findings": Vec::from_iter((0..bytes / 200).map(finding))})
}

pub fn report_schema(title: &str, most_confidence: f64) -> Value {
    let finding = json!({
        "type": "object",
        "required": ["claim", "evidence", "confidence"],
        "additionalProperties": false,
        "properties": {
            "claim": {"type": "string", "minLength": 1},
            "evidence": {"type": "string", "pattern": "^[a-z]"},
            "confidence": {"type": "number", "minimum": 0, "maximum": most_confidence},
        },
    });
    json!({
        "title": title,
        "type": "object",
        "required": ["status", "findings"],
        "additionalProperties": false,
        "properties": {
            "status": {"enum": ["ok", "unknown"]},
            "findings": {"type": "array", "items": finding},
        },
    })
}

pub fn agent(id: &str, role: &str, provider: &str) -> Value {
    let model = json!({"provider": provider, "name": id});
    json!({
        "id": id,
        "role": role,
        "model": model,
        "prompt": {"system": prose(0, 400)},
        "output_schema": null,
    })
}

/// `base` with the keys of `more`.
pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    base
}

impl Lab {
    pub fn yaml(&self, path: &str, value: &Value) {
        self.write(path, serde_saphyr::to_string(value).unwrap());
    }

    fn artifact(&self, path: &str, kind: &str, metadata: Value, keys: Value) {
        self.yaml(
            path,
            &with(
                json!({"apiVersion": "swarmkit/v1", "kind": kind, "metadata": metadata}),
                keys,
            ),
        );
    }

    fn authored(&self, folder: &str, kind: &str, id: &str, keys: Value) {
        let metadata = json!({"id": id, "name": id, "description": prose(1, 150)});
        let provenance =
            json!({"provenance": {"authored_by": "vendor_published", "version": "1.0.0"}});
        self.artifact(
            &format!("{folder}/{id}.yaml"),
            kind,
            metadata,
            with(keys, provenance),
        );
    }

    /// Writes `workspace.yaml` with memory off, or SwarmKit would make a model call that gatewatch
    /// does not.
    pub fn workspace(&self, name: &str) {
        let limits = json!({"max_steps_per_agent": 1000, "max_steps_per_run": 10_000});
        let keys = json!({
            "memory": {"enabled": false},
            "governance": {"provider": "mock", "limits": limits},
        });
        self.artifact(
            "workspace.yaml",
            "Workspace",
            json!({"id": "bench", "name": name}),
            keys,
        );
    }

    /// Each of `judges` checks the root's answer.
    pub fn topology(&self, name: &str, root: Value, judges: &[&str]) {
        let bind = |id| json!({"id": id, "trigger": "post_output", "scope": root["id"]});
        let governance = json!({"decision_skills": Vec::from_iter(judges.iter().map(bind))});
        let keys = json!({"agents": {"root": root}, "governance": governance});
        let metadata = json!({"name": name, "version": "1.0.0"});
        self.artifact(
            &format!("topologies/{name}.yaml"),
            "Topology",
            metadata,
            keys,
        );
    }

    pub fn tool(&self, id: &str) {
        let implementation = json!({"type": "llm_prompt", "prompt": prose(2, 800)});
        self.authored(
            "skills",
            "Skill",
            id,
            json!({"category": "capability", "implementation": implementation}),
        );
    }

    pub fn judge(&self, id: &str) {
        let outputs = json!({
            "type": "object",
            "required": ["verdict", "confidence", "reasoning"],
            "properties": {
                "verdict": {"type": "string", "enum": ["pass", "fail", "needs-revision"]},
                "confidence": {"type": "number"},
                "reasoning": {"type": "string", "description": format!("Why {id} says so.")},
            },
        });
        let implementation = json!({"type": "llm_prompt", "prompt": prose(3, 800)});
        let keys =
            json!({"category": "decision", "outputs": outputs, "implementation": implementation});
        self.authored("skills", "Skill", id, keys);
    }

    pub fn schema(&self, name: &str, most_confidence: f64) {
        self.write(
            &format!("schemas/{name}.json"),
            format!("{:#}", report_schema(name, most_confidence)),
        );
    }

    /// Makes `server` the provider `lemonade`, which SwarmKit has too, and which needs no key.
    pub fn connect(&mut self, server: &ModelServer) {
        self.set_env("LEMONADE_URL", &server.url());
    }

    /// Teams of five files each: a topology, an archetype, a schema, a tool and a judge.
    pub fn of_files(files: usize) -> Self {
        let lab = Self::new();
        lab.workspace("Bench");
        for team in 0..files / 5 {
            let [archetype, schema, tool, judge] =
                ["analyst", "report", "tool", "judge"].map(|name| format!("{name}-{team}"));
            lab.tool(&tool);
            lab.judge(&judge);
            lab.schema(&schema, 1.0);
            let defaults = json!({
                "model": {"provider": "ollama", "name": "small"},
                "prompt": {"system": prose(team, 1200)},
                "skills": [tool],
            });
            lab.authored(
                "archetypes",
                "Archetype",
                &archetype,
                json!({"role": "worker", "defaults": defaults}),
            );
            lab.team(team, "lead");
        }
        lab
    }

    pub fn team(&self, team: usize, lead: &str) {
        let worker =
            |id| json!({"id": id, "role": "worker", "archetype": format!("analyst-{team}")});
        let keys = json!({
            "output_schema": format!("../schemas/report-{team}.json"),
            "children": (["one", "two", "three"].map(worker)),
        });
        self.topology(
            &format!("team-{team}"),
            with(agent(lead, "root", "ollama"), keys),
            &[&format!("judge-{team}")],
        );
    }

    /// The scripted topology `main`, with a schema and a judge, and the eval set `cases`. Its
    /// answers are 2 KB of JSON, of a hundred kinds.
    pub fn of_cases(cases: usize) -> Self {
        let lab = Self::new();
        lab.schema("report", 1.0);
        lab.judge("judge");
        let schema = json!({"output_schema": "../schemas/report.json"});
        lab.topology(
            "main",
            with(agent("analyst", "root", "scripted"), schema),
            &["judge"],
        );
        let answer =
            |kind| json!({"when": question(kind), "text": findings(kind, 2000).to_string()});
        let replies = json!({"analyst": Vec::from_iter((0..100).map(answer)), "judge": [PASS]});
        lab.yaml("replies/main.yaml", &replies);
        let case = |case| {
            json!({
                "id": format!("case-{case}"),
                "input": question(case),
                "expect": {"contains": ["claim"]},
            })
        };
        let keys = json!({"target": "main", "cases": Vec::from_iter((0..cases).map(case))});
        lab.artifact("evals/cases.yaml", "EvalSet", json!({"id": "cases"}), keys);
        lab
    }
}

pub const PASS: &str = r#"{"verdict":"pass","confidence":0.9,"reasoning":"Supported."}"#;

pub fn question(number: usize) -> String {
    format!("What happened on day {}?", number % 100)
}
