//! In random runs, exit code 0 implies that each judge in scope approved the last draft.
//! The evidence is what the model server saw and said, and nothing else.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::model_server::{Recorded, Reply};
use crate::support::rig::*;

const TRIGGERS: [&str; 4] = ["pre_input", "post_output", "checkpoint", "pre_synthesis"];

/// A request, and what was said to it.
struct Turn {
    model: String,
    request: Recorded,
    said: Said,
}

enum Said {
    /// An answer holds a mark that no other has, and the marks of the results that it was built on.
    Answer {
        mark: String,
        is_json: bool,
        builds_on: Vec<String>,
    },
    Verdict {
        passed: bool,
    },
    Other,
}

struct Member {
    id: String,
    children: Vec<String>,
    is_shaped: bool,
}

struct World {
    rng: Rng,
    turns: Vec<Turn>,
}

fn grow(id: String, depth: usize, rng: &mut Rng, members: &mut Vec<Member>) -> Value {
    let is_shaped = rng.u8(..3) == 0;
    let ids: Vec<String> = (0..rng.usize([1..=3, 0..=2, 0..=0][depth].clone()))
        .map(|index| format!("{id}-{index}"))
        .collect();
    let mut children: Vec<Value> = ids
        .iter()
        .map(|id| grow(id.clone(), depth + 1, rng, members))
        .collect();
    if children.len() > 1 && rng.u8(..3) == 0 {
        children[1]["depends_on"] = json!([ids[0]]);
    }
    let node = with(
        if is_shaped { shaped(&id) } else { agent(&id) },
        json!({"children": children}),
    );
    members.push(Member {
        id,
        children: ids,
        is_shaped,
    });
    node
}

fn marks_in(text: &str) -> impl Iterator<Item = &str> {
    text.split('§').skip(1).step_by(2)
}

/// The latest result of each of `member`'s children that `request` holds.
fn results_given(member: &Member, request: &Recorded) -> Vec<String> {
    let messages = request.body["messages"].as_array().unwrap().iter().skip(2);
    let text: String = messages
        .filter_map(|message| message["content"].as_str())
        .collect();
    let latest: HashMap<&str, &str> = marks_in(&text)
        .map(|mark| (mark.split_once('#').unwrap().0, mark))
        .collect();
    member
        .children
        .iter()
        .filter_map(|child| Some((*latest.get(child.as_str())?).to_owned()))
        .collect()
}

fn act(member: &Member, request: &Recorded, rng: &mut Rng) -> (Reply, Said) {
    let is_first = request.body["messages"].as_array().unwrap().len() == 2;
    if let Some(tool) = request.body["tools"][0]["function"]["name"].as_str()
        && (is_first || rng.u8(..5) < 2)
    {
        let child = rng.choice(&member.children).unwrap();
        let chained = |(index, id): (usize, &String)| {
            let earlier: Vec<&str> = member.children[..index]
                .iter()
                .map(String::as_str)
                .filter(|_| rng.bool())
                .collect();
            task(id, &earlier)
        };
        let reply = match (tool, is_first) {
            ("create-task-plan", true) => plan(
                &member
                    .children
                    .iter()
                    .enumerate()
                    .map(chained)
                    .collect::<Vec<_>>(),
            ),
            ("create-task-plan", false) => redo(child),
            _ => delegate(child),
        };
        return (reply, Said::Other);
    }
    let (mark, is_json) = (format!("{}#{}", member.id, request.order), rng.u8(..5) > 0);
    let text = if is_json {
        json!({"depth": 1, "notes": [format!("§{mark}§")]}).to_string()
    } else {
        format!("§{mark}§")
    };
    match rng.u8(..40) {
        0 => (Reply::status(400), Said::Other),
        1 => (say(&text).truncated(), Said::Other),
        _ => (
            say(&text),
            Said::Answer {
                mark,
                is_json,
                builds_on: results_given(member, request),
            },
        ),
    }
}

fn judge(rng: &mut Rng) -> (Reply, Said) {
    let (reply, passed) = match rng.u8(..48) {
        0..4 => (say(FAIL), false),
        4 => (say(r#"{"valid": true}"#), false),
        5 => (say("pass"), false),
        6 => (Reply::status(400), false),
        _ => (say(PASS), true),
    };
    (reply, Said::Verdict { passed })
}

struct Audit<'a> {
    members: &'a [Arc<Member>],
    bindings: &'a [Value],
    turns: &'a [Turn],
}

impl Audit<'_> {
    /// Checks the answer that bears `mark`, and each result below it.
    fn answer(&self, mark: &str) {
        let given = self
            .turns
            .iter()
            .enumerate()
            .find_map(|(at, turn)| match &turn.said {
                Said::Answer {
                    mark: own,
                    is_json,
                    builds_on,
                } if own == mark => Some((at, turn, *is_json, builds_on)),
                _ => None,
            });
        let (at, turn, is_json, builds_on) = given.expect("only a whole reply is an answer");
        let member = self
            .members
            .iter()
            .find(|member| member.id == turn.model)
            .unwrap();
        assert!(is_json || !member.is_shaped, "{mark} breaks its schema");
        assert_eq!(
            builds_on.len(),
            member.children.len(),
            "{mark} lacks a child's result"
        );
        let input = turn.request.body["messages"][1]["content"]
            .as_str()
            .unwrap();
        for binding in self
            .bindings
            .iter()
            .filter(|binding| binding["scope"] == "*" || binding["scope"] == *member.id)
        {
            let trigger = binding["trigger"].as_str().unwrap();
            let is_its = |turn: &&Turn| {
                binding["id"] == *turn.model
                    && turn
                        .request
                        .text()
                        .contains(&format!("Agent: {}\n", member.id))
            };
            let (before, mut behind) = (
                self.turns[..at].iter().rfind(is_its),
                self.turns[at..].iter().filter(is_its),
            );
            let (verdict, subject) = match trigger {
                "pre_input" => (before, vec![input.to_owned()]),
                "post_output" => (
                    behind.rfind(|turn| marks_in(&turn.request.text()).any(|seen| seen == mark)),
                    vec![format!("§{mark}§")],
                ),
                "pre_synthesis" if !builds_on.is_empty() => (
                    before,
                    builds_on.iter().map(|mark| format!("§{mark}§")).collect(),
                ),
                "checkpoint"
                    if before.is_some_and(|turn| turn.request.order > self.start_of(at)) =>
                {
                    (before, Vec::new())
                }
                _ => continue,
            };
            let verdict = verdict.unwrap_or_else(|| panic!("{trigger} never judged {mark}"));
            assert!(
                matches!(verdict.said, Said::Verdict { passed: true }),
                "{trigger} did not pass {mark}"
            );
            assert_has(
                &verdict.request.text(),
                &subject.iter().map(String::as_str).collect::<Vec<_>>(),
            );
        }
        builds_on.iter().for_each(|mark| self.answer(mark));
    }

    /// When the conversation that the turn `at` belongs to began.
    fn start_of(&self, at: usize) -> usize {
        let opens = |turn: &&Turn| {
            turn.model == self.turns[at].model && turn.request.body["messages"][2].is_null()
        };
        self.turns[..=at].iter().rfind(opens).unwrap().request.order
    }
}

/// The run's status, once a pass has been audited.
fn play(seed: u64) -> String {
    let (mut rng, mut members) = (Rng::with_seed(seed), Vec::new());
    let root = grow("root".to_owned(), 0, &mut rng, &mut members);
    let members: Vec<Arc<Member>> = members.into_iter().map(Arc::new).collect();
    let bindings: Vec<Value> = (0..rng.u8(2..6))
        .map(|index| {
            let scope = if rng.bool() {
                "*"
            } else {
                &rng.choice(&members).unwrap().id
            };
            bind(
                &format!("judge-{index}"),
                rng.choice(TRIGGERS).unwrap(),
                scope,
                rng.u32(..3),
            )
        })
        .collect();
    let rig = Rig::new(root, &bindings);
    let world = Arc::new(Mutex::new(World {
        rng,
        turns: Vec::new(),
    }));
    let judges = bindings
        .iter()
        .map(|binding| (binding["id"].as_str().unwrap(), None));
    for (model, member) in members
        .iter()
        .map(|member| (member.id.as_str(), Some(member.clone())))
        .chain(judges)
    {
        let world = world.clone();
        rig.models.answers(model, move |request| {
            let World { rng, turns } = &mut *world.lock().unwrap();
            let (reply, said) = match &member {
                Some(member) => act(member, request, rng),
                None => judge(rng),
            };
            turns.push(Turn {
                model: request.model.clone(),
                request: request.clone(),
                said,
            });
            reply
        });
    }
    let result = rig.result();
    if result["status"] == "passed" {
        let audit = Audit {
            members: &members,
            bindings: &bindings,
            turns: &world.lock().unwrap().turns,
        };
        audit.answer(marks_in(result["output"].as_str().unwrap()).next().unwrap());
    }
    result["status"].as_str().unwrap().to_owned()
}

/// `SOUNDNESS_RUNS=2000` makes it a longer search.
#[test]
fn a_run_passes_only_if_every_check_passed_on_the_final_text() {
    let runs = std::env::var("SOUNDNESS_RUNS").map_or(60, |runs| runs.parse().unwrap());
    let mut statuses: HashMap<String, u64> = HashMap::new();
    for seed in 0..runs {
        println!("seed {seed}");
        *statuses.entry(play(seed)).or_default() += 1;
    }
    println!("{statuses:?}");
    assert!(
        statuses["passed"] > runs / 5 && statuses.contains_key("flagged"),
        "the sample must try both"
    );
}
