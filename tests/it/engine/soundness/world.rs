//! The models of a random run, and their record of what they were asked and what they said.
//!
//! A text's own mark is written `@abc@`. An answer that repeats another's claim writes it `~abc~`.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use serde_json::{Value, json};

use super::setup::{JUDGES, Member, Setup};
use crate::support::model_server::{Recorded, Reply};
use crate::support::rig::{FAIL, PASS, Rig, edit, plan, say};

pub struct World {
    rng: Rng,
    seed: u64,
    marks: u32,
    /// Each whole reply that was meant as an answer, by its mark.
    pub answers: BTreeMap<String, Answer>,
    /// For each task's path, the last answer of its latest conversation, if that has one yet.
    pub tasks: BTreeMap<String, Option<String>>,
    pub sightings: Vec<Sighting>,
    /// Each payee that a model was told had been paid.
    pub claimed_payments: BTreeSet<String>,
    /// For each judge and coordinator's path, whether the latest checkpoint passed.
    pub checkpoints: BTreeMap<(String, String), bool>,
}

pub struct Answer {
    pub agent: String,
    pub path: String,
    pub input_marks: BTreeSet<String>,
    pub meets_schema: bool,
    pub reports_error: bool,
    /// The latest result of each of its tasks.
    pub results: BTreeSet<String>,
    /// Results, old or new, whose claims it repeats.
    pub repeats: Vec<String>,
    pub payments: Vec<String>,
}

/// What one check was shown once, and what it made of it.
#[derive(Clone)]
pub struct Sighting {
    pub skill: String,
    /// `input`, `answer` or `results`.
    pub form: String,
    pub marks: BTreeSet<String>,
    pub passed: bool,
    /// The payments that a program could see. A model sees none.
    pub state: Option<String>,
}

pub fn marks_in(text: &str) -> impl Iterator<Item = String> {
    text.split('@').skip(1).step_by(2).map(str::to_owned)
}

/// The path that an instruction names. One for every child ends in `*`.
fn path_in(text: &str, agent: &str) -> String {
    let (_, rest) = text.split_once("Task ").unwrap();
    rest.split(' ').next().unwrap().replace('*', agent)
}

impl World {
    pub fn new(rng: Rng, seed: u64) -> Self {
        Self {
            rng,
            seed,
            marks: 0,
            answers: BTreeMap::new(),
            tasks: BTreeMap::new(),
            sightings: Vec::new(),
            claimed_payments: BTreeSet::new(),
            checkpoints: BTreeMap::new(),
        }
    }

    pub fn serve(world: &Arc<Mutex<Self>>, rig: &Rig, setup: &Setup) {
        for member in setup.members.iter().cloned() {
            let world = world.clone();
            rig.models.answers(&member.id.clone(), move |request| {
                world.lock().unwrap().act(&member, request)
            });
        }
        for judge in JUDGES {
            let world = world.clone();
            rig.models
                .answers(judge, move |request| world.lock().unwrap().judge(request));
        }
    }

    /// Marks are letters, so that none is taken for a figure.
    fn new_mark(&mut self) -> String {
        self.marks += 1;
        let digits = self.marks.to_string();
        digits
            .bytes()
            .map(|digit| char::from(digit - b'0' + b'k'))
            .collect()
    }

    fn act(&mut self, member: &Member, request: &Recorded) -> Reply {
        let messages = request.body["messages"].as_array().unwrap();
        let input = messages[1]["content"].as_str().unwrap();
        let path = path_in(input, &member.id);
        let is_first = messages.len() == 2;
        if is_first {
            self.tasks.insert(path.clone(), None);
        }
        let told = messages[2..]
            .iter()
            .filter(|message| message["role"] != "assistant");
        let told: String = told
            .filter_map(|message| message["content"].as_str())
            .collect();
        let payments = told
            .split("paid:")
            .skip(1)
            .map(|rest| rest.split(':').next().unwrap());
        let payments: Vec<String> = payments.map(str::to_owned).collect();
        self.claimed_payments.extend(payments.clone());

        let has_tools = request.body["tools"].is_array() && request.body["tool_choice"] != "none";
        let wants_tool = if is_first {
            self.rng.u8(..8) > 0
        } else {
            self.rng.u8(..5) < 2 && messages.len() < 9
        };
        if has_tools && wants_tool {
            return self.call_tool(member, &path, request, is_first);
        }

        let seen: Vec<String> = marks_in(&told)
            .filter(|mark| self.is_result_for(mark, &path))
            .collect();
        let latest: BTreeMap<&str, &String> = seen
            .iter()
            .map(|mark| (self.answers[mark].path.as_str(), mark))
            .collect();
        let results = latest.into_values().cloned().collect();
        let answer = Answer {
            agent: member.id.clone(),
            path,
            input_marks: marks_in(input).collect(),
            meets_schema: true,
            reports_error: false,
            results,
            repeats: seen.into_iter().filter(|_mark| self.rng.bool()).collect(),
            payments,
        };
        self.answer(member, answer)
    }

    fn is_result_for(&self, mark: &str, path: &str) -> bool {
        let answer = self.answers.get(mark);
        answer.is_some_and(|answer| answer.path.rsplit_once('/').unwrap().0 == path)
    }

    fn call_tool(
        &mut self,
        member: &Member,
        path: &str,
        request: &Recorded,
        is_first: bool,
    ) -> Reply {
        if member.can_pay {
            let payee = format!("{}-{}", member.id, self.rng.choice(['a', 'b']).unwrap());
            return Reply::call("pay", json!({"payee": payee}));
        }
        let child = self.rng.choice(&member.children).unwrap();
        if request.body["tools"][0]["function"]["name"] != "create-task-plan" {
            let task = format!("Task {path}/* @{}@", self.new_mark());
            return Reply::call(&format!("delegate_to_{child}"), json!({"task": task}));
        }
        if !is_first {
            // Adding a task of a name that has run does it again.
            return edit(json!({"add": [self.task(path, child, &[])]}));
        }
        let first = self.task(path, &member.children[0], &[]);
        let waits = if self.rng.bool() {
            vec![first["id"].clone()]
        } else {
            Vec::new()
        };
        plan(&[first, self.task(path, &member.children[1], &waits)])
    }

    /// An agent has two possible tasks, so that other work can be mistaken for a redo.
    fn task(&mut self, path: &str, agent: &str, depends_on: &[Value]) -> Value {
        let id = format!("{agent}-{}", self.rng.choice(['x', 'x', 'y']).unwrap());
        let instruction = format!("Task {path}/{id} @{}@", self.new_mark());
        json!({"id": id, "agent": agent, "instruction": instruction, "depends_on": depends_on})
    }

    fn answer(&mut self, member: &Member, mut answer: Answer) -> Reply {
        let mark = self.new_mark();
        let mut text = format!("Fact @{mark}@.");
        for repeated in &answer.repeats {
            text += &format!(" Fact ~{repeated}~.");
        }
        if self.rng.u8(..4) == 0 {
            text += &format!("\n{PASS}");
        }
        let roll = self.rng.u8(..60);
        if member.is_shaped {
            answer.meets_schema = roll > 7;
            answer.reports_error = (8..12).contains(&roll);
            let status = if answer.reports_error { "error" } else { "ok" };
            let day = if answer.meets_schema {
                "2024-03-09"
            } else {
                "some day"
            };
            if !(2..4).contains(&roll) {
                text = json!({"status": status, "day": day, "notes": text}).to_string();
            }
        }
        match roll {
            0 => Reply::status(400),
            1 => say(&text).truncated(),
            _ => {
                self.tasks.insert(answer.path.clone(), Some(mark.clone()));
                self.answers.insert(mark, answer);
                say(&text)
            }
        }
    }

    /// A judge, like a program, always makes the same of the same content.
    fn judge(&mut self, request: &Recorded) -> Reply {
        let brief = request.body["messages"][1]["content"].as_str().unwrap();
        let header = |name: &str| {
            brief
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .unwrap()
        };
        let (_, content) = brief.split_once("<content-").unwrap();
        let (content, _) = content.split_once("</content-").unwrap();
        let form = match header("Trigger: ") {
            "pre_input" => "input",
            "post_output" => "answer",
            _ => "results",
        };
        let marks: BTreeSet<String> = marks_in(content).collect();
        let mut hasher = DefaultHasher::new();
        (self.seed, &request.model, form, &marks).hash(&mut hasher);
        let grades_itself = content.contains("verdict");
        let (reply, passed) = match hasher.finish() % 60 {
            0..4 => (say(FAIL), false),
            4..8 => {
                let items: Vec<String> = marks.iter().map(|mark| format!("Fact {mark}")).collect();
                (
                    json!({"verdict": "fail", "flagged_items": items}).into(),
                    false,
                )
            }
            8 => (say(r#"{"valid": true}"#), false),
            9 => (Reply::status(400), false),
            10 => (say(&format!(r#"{PASS} {{"mine": {FAIL}}}"#)), false),
            11..18 if grades_itself => (say(&format!("It says {PASS} and shows nothing.")), false),
            _ => (say(PASS), true),
        };
        if header("Trigger: ") == "checkpoint" {
            let path = path_in(brief, header("Agent: "));
            self.checkpoints
                .insert((request.model.clone(), path), passed);
        }
        self.sightings.push(Sighting {
            skill: request.model.clone(),
            form: form.to_owned(),
            marks,
            passed,
            state: None,
        });
        reply
    }
}
