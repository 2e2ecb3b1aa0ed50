//! The events of a run in which a coordinator and its workers all stream at once.

use gatewatch::run::{CallId, Event, EventKind, Status, Summary};
use serde_json::{Value, json};

use super::inputs::{findings, prose, with};

const AGENTS: usize = 50;

#[derive(Default)]
pub struct StreamingRun {
    /// The events that have not been taken yet.
    pub events: Vec<Event>,
    clock_us: u64,
    calls: usize,
    tools: usize,
    /// Each task's latest call.
    open: Vec<usize>,
}

/// A long reply of each form, with its name.
pub fn long_replies(bytes: usize) -> [(&'static str, String); 4] {
    let lines: Vec<_> = (0..bytes / 80).map(|line| prose(line, 76)).collect();
    let json = findings(0, bytes);
    [
        ("prose, one line", lines.join(" ")),
        ("prose, many lines", lines.join("\n")),
        ("JSON, one line", json.to_string()),
        ("JSON, many lines", format!("{json:#}")),
    ]
}

impl StreamingRun {
    /// A run with about `events` so far: calls of 16 words, each followed by a tool call.
    pub fn of(events: usize) -> Self {
        let mut run = Self {
            open: vec![0; AGENTS],
            ..Self::default()
        };
        let name = |task| format!("agent-{task}");
        let agent = |task| {
            json!({
                "id": name(task),
                "parent": (task > 0).then(|| name(0)),
                "role": "worker",
                "provider": "ollama",
                "model": "small",
                "prompt": "",
                "prompt_location": {"file": "main.yaml", "line": 1, "column": 1},
                "skills": [], "depends_on": [],
            })
        };
        let outline = json!({"agents": Vec::from_iter((0..AGENTS).map(agent)), "bindings": []});
        let header = json!({"run_id": "0123456789abcdef", "topology": "main", "input": "Report."});
        let started_ms = jiff::Timestamp::now().as_millisecond();
        run.add(
            "run.started",
            with(
                header,
                json!({"started_ms": started_ms, "origin": {"kind": "direct"}, "outline": outline}),
            ),
        );
        for task in 0..AGENTS {
            let plan = json!({
                "task": task,
                "parent": (task > 0).then_some(0),
                "instruction": "Report.",
                "waits_for": [],
            });
            run.add(
                "task.planned",
                with(plan, json!({"agent": name(task), "name": name(task)})),
            );
            run.add("task.started", json!({"task": task}));
            run.add(
                "attempt.started",
                json!({"task": task, "attempt": 0, "cause": {"kind": "first"}}),
            );
            run.start_call(task);
        }
        while run.events.len() < events {
            for _ in 0..16 {
                run.stream(0);
            }
            for task in 0..AGENTS {
                run.use_tool(task);
            }
        }
        run
    }

    /// One more word from each agent, starting at the task `first`.
    pub fn stream(&mut self, first: usize) {
        for task in first..AGENTS {
            self.say(task, prose(self.clock_us as usize, 1) + " ");
        }
    }

    pub fn say(&mut self, task: usize, text: String) {
        self.push(EventKind::CallText {
            call: CallId::new(self.open[task]),
            text,
        });
    }

    /// The coordinator answers `text`, and the run passes.
    pub fn end(&mut self, text: &str) {
        self.end_call(0, json!({"text": text}));
        self.add(
            "attempt.answered",
            json!({"task": 0, "attempt": 0, "call": self.open[0]}),
        );
        self.add(
            "task.ended",
            json!({"task": 0, "status": "passed", "attempt": 0}),
        );
        let (output, shaped) = (Some(text.to_owned()), text.starts_with('{'));
        self.push(EventKind::RunEnded(Box::new(Summary {
            output,
            shaped,
            ..Summary::unanswered(Status::Passed, None)
        })));
    }

    fn use_tool(&mut self, task: usize) {
        let call = json!({"id": "1", "name": "look-up", "arguments": "{}"});
        self.end_call(
            task,
            json!({"text": prose(task, 100), "tool_calls": [call]}),
        );
        let tool = self.tools;
        self.tools += 1;
        self.add(
            "tool.started",
            json!({"tool": tool, "task": task, "attempt": 0, "name": "look-up", "arguments": "{}"}),
        );
        let end =
            json!({"result": prose(tool, 200), "log": "", "replayed": false, "redacted": false});
        self.add("tool.ended", json!({"tool": tool, "end": end}));
        self.start_call(task);
    }

    fn start_call(&mut self, task: usize) {
        self.open[task] = self.calls;
        self.calls += 1;
        let owner = json!({
            "call": self.open[task],
            "task": task,
            "attempt": 0,
            "speaker": format!("agent-{task}"),
        });
        let model = json!({
            "provider": "ollama",
            "model": "small",
            "key": "",
            "slot": "",
            "source": "live",
        });
        self.add("call.started", with(owner, model));
    }

    fn end_call(&mut self, task: usize, said: Value) {
        let reply = with(json!(gatewatch::model::Reply::default()), said);
        self.add(
            "call.ended",
            json!({"call": self.open[task], "end": {"reply": reply, "redacted": false}}),
        );
    }

    fn add(&mut self, event: &str, fields: Value) {
        self.push(serde_json::from_value(with(json!({"event": event}), fields)).expect(event));
    }

    fn push(&mut self, kind: EventKind) {
        self.clock_us += 100;
        self.events.push(Event {
            kind,
            at_us: self.clock_us,
        });
    }
}
