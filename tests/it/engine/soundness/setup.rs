//! A random workspace: nested agents, a tool that writes, and checks of every kind on every
//! trigger.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::rig::{Rig, agent, bind, with};

const PROGRAMS: [(&str, &str); 3] = [
    (
        "check.sh",
        include_str!("../../../fixtures/soundness/check.sh"),
    ),
    (
        "server.sh",
        include_str!("../../../fixtures/soundness/server.sh"),
    ),
    ("pay.sh", include_str!("../../../fixtures/soundness/pay.sh")),
];

pub const JUDGES: [&str; 2] = ["judge", "critic"];

/// Each skill that can be bound, with the parts of it that give a verdict.
const SKILLS: [(&str, &[&str]); 6] = [
    ("judge", &["judge"]),
    ("critic", &["critic"]),
    ("command", &["command"]),
    ("server", &["server"]),
    ("together", &["judge", "command"]),
    ("in-turn", &["server", "critic", "command"]),
];

#[derive(Clone)]
pub struct Member {
    pub id: String,
    pub children: Vec<String>,
    /// It must answer in JSON, with a status and a date.
    pub is_shaped: bool,
    pub can_pay: bool,
}

pub struct Bound {
    pub skill: &'static str,
    pub parts: &'static [&'static str],
    pub trigger: &'static str,
    pub scope: String,
    in_workspace: bool,
}

pub struct Setup {
    pub members: Vec<Member>,
    /// The bindings that apply, so without a workspace's that its topology replaces.
    pub bindings: Vec<Bound>,
}

impl Setup {
    pub fn random(seed: u64, rng: &mut Rng) -> (Rig, Self) {
        let mut members = Vec::new();
        let root = grow("root".to_owned(), 0, rng, &mut members);
        let mut bindings: Vec<Bound> = Vec::new();
        for _ in 0..rng.u8(1..4) {
            // One skill is often bound twice, since one binding may then be taken for the other.
            let again = bindings.last().map(|last| (last.skill, last.parts));
            let bound = Bound::random(again, &members, rng);
            if !bindings
                .iter()
                .any(|other| other.is_like(&bound) && other.in_workspace == bound.in_workspace)
            {
                bindings.push(bound);
            }
        }
        let rig = Rig::plain();
        write_workspace(&rig, seed, root, &bindings, rng);

        let of_topology: Vec<_> = bindings
            .iter()
            .filter(|bound| !bound.in_workspace)
            .map(|bound| (bound.skill, bound.trigger))
            .collect();
        bindings.retain(|bound| {
            !bound.in_workspace || !of_topology.contains(&(bound.skill, bound.trigger))
        });
        (rig, Self { members, bindings })
    }

    pub fn member(&self, id: &str) -> &Member {
        self.members.iter().find(|member| member.id == id).unwrap()
    }

    /// Makes a rerun ask one agent afresh, which may then act otherwise.
    pub fn reword_a_prompt(&self, rig: &Rig, rng: &mut Rng) {
        let prompt = format!("You are {}.", rng.choice(&self.members).unwrap().id);
        let topology = rig.read("topologies/main.yaml");
        rig.write(
            "topologies/main.yaml",
            topology.replace(&prompt, &format!("{prompt} Now.")),
        );
    }
}

impl Bound {
    fn random(
        again: Option<(&'static str, &'static [&'static str])>,
        members: &[Member],
        rng: &mut Rng,
    ) -> Self {
        let (skill, parts) = match again {
            Some(again) if rng.bool() => again,
            _ => rng.choice(SKILLS).unwrap(),
        };
        let trigger = match rng.u8(..8) {
            0 => "pre_input",
            // Only a model is told which coordinator's results it judges.
            1 if JUDGES.contains(&skill) => "checkpoint",
            1 | 2 => "pre_synthesis",
            _ => "post_output",
        };
        let in_workspace = rng.u8(..3) == 0;
        let scope = match rng.u8(..12) {
            0 if in_workspace => "nobody",
            0..7 => "*",
            _ => &rng.choice(members).unwrap().id,
        };
        Self {
            skill,
            parts,
            trigger,
            scope: scope.to_owned(),
            in_workspace,
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        self.skill == other.skill && self.trigger == other.trigger
    }

    pub fn covers(&self, member: &Member) -> bool {
        self.scope == "*" || self.scope == member.id
    }
}

fn grow(id: String, depth: usize, rng: &mut Rng, members: &mut Vec<Member>) -> Value {
    let count = match depth {
        0 => rng.usize(1..=2),
        1 => rng.usize(0..=2),
        _ => 0,
    };
    let ids: Vec<String> = (0..count).map(|index| format!("{id}-{index}")).collect();
    let mut children: Vec<Value> = ids
        .iter()
        .map(|id| grow(id.clone(), depth + 1, rng, members))
        .collect();
    if count > 1 && rng.u8(..4) == 0 {
        children[1]["depends_on"] = json!([ids[0]]);
    }
    let member = Member {
        id,
        children: ids,
        is_shaped: rng.u8(..3) == 0,
        can_pay: count == 0 && rng.u8(..3) == 0,
    };
    let mut node = with(agent(&member.id), json!({"children": children}));
    if member.is_shaped {
        let properties = json!({
            "status": {"enum": ["ok", "error"]},
            "day": {"type": "string", "format": "date"},
        });
        node["output_schema"] =
            json!({"type": "object", "required": ["status"], "properties": properties});
    }
    if member.can_pay {
        node["skills"] = json!(["pay"]);
    }
    members.push(member);
    node
}

fn write_workspace(rig: &Rig, seed: u64, root: Value, bindings: &[Bound], rng: &mut Rng) {
    let (mut of_workspace, mut of_topology) = (Vec::new(), Vec::new());
    for bound in bindings {
        let list = if bound.in_workspace {
            &mut of_workspace
        } else {
            &mut of_topology
        };
        list.push(bind(
            bound.skill,
            bound.trigger,
            &bound.scope,
            rng.u32(..3) / 2,
        ));
    }
    rig.topology("main", root, &of_topology);
    let seed = seed.to_string();
    let commands = json!([
        {"id": "check", "argv": ["sh", "check.sh", "command", seed], "effects": "read"},
        {"id": "pay", "argv": ["sh", "pay.sh", "{payee}"], "effects": "write"},
    ]);
    rig.workspace(json!({
        "governance": {"decision_skills": of_workspace},
        "command_packs": [{"id": "shell", "permission": "open", "commands": commands}],
        "mcp_servers": [{"id": "server", "command": ["sh", "server.sh", "server", seed]}],
    }));
    for (name, text) in PROGRAMS
        .into_iter()
        .chain([(".seen", ""), (".payments", "")])
    {
        rig.write(name, text);
    }

    for judge in JUDGES {
        rig.prompt_skill(judge, "decision");
    }
    let command = |id| json!({"type": "command", "pack": "shell", "command": id});
    let composed = |strategy, parts: [&str; 2]| json!({"type": "composed", "strategy": strategy, "composes": parts});
    rig.skill("pay", "capability", command("pay"));
    rig.skill("command", "decision", command("check"));
    rig.skill(
        "server",
        "decision",
        json!({"type": "mcp_tool", "server": "server", "tool": "check"}),
    );
    rig.skill(
        "together",
        "decision",
        composed("parallel-consensus", ["judge", "command"]),
    );
    rig.skill(
        "inner",
        "capability",
        composed("sequential", ["server", "critic"]),
    );
    rig.skill(
        "in-turn",
        "decision",
        composed("sequential", ["inner", "command"]),
    );
}
