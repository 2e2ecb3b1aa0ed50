//! A run against a model server that takes a known time, set against its critical path.

use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::inputs::{PASS, agent, prose, with};
use crate::support::lab::Lab;
use crate::support::model_server::{ModelServer, Recorded, Reply};
use crate::support::process::{peak_memory, time};
use crate::support::swarmkit::SwarmKit;
use crate::support::timing::{Times, millis, report};

const QUICK: Duration = Duration::from_millis(200);
const SLOW: Duration = Duration::from_millis(600);
/// The least time that a run can take: the coordinator, a quick and a slow worker, the coordinator
/// again, and the judges side by side.
const CRITICAL_PATH: Duration = QUICK.saturating_mul(4).saturating_add(SLOW);
const ARGUMENTS: [&str; 5] = ["run", ".", "main", "--input", "Report."];

pub fn measure() {
    for scale in [1, 10] {
        let graph = Graph::new(scale);
        let times = Times::of(5, |_| graph.run(graph.lab.command(&ARGUMENTS)));
        assert_eq!(graph.calls.lock().unwrap().len(), 2 + 7 * scale);
        report(
            format!(
                "run, {} calls, critical path {}",
                2 + 7 * scale,
                millis(CRITICAL_PATH)
            ),
            &times,
        );
        report("  against the critical path", ratio(times.median()));
        report("  peak memory", graph.memory(graph.lab.command(&ARGUMENTS)));
        if scale == 1
            && let Some(swarmkit) = SwarmKit::find()
        {
            compare(&graph, &swarmkit);
        }
    }
}

fn compare(graph: &Graph, swarmkit: &SwarmKit) {
    let command = || swarmkit.command(&graph.lab, &ARGUMENTS);
    report("  SwarmKit, peak memory", graph.memory(command()));
    report("  SwarmKit, whole process", ratio(graph.run(command())));
    let calls = graph.calls.lock().unwrap();
    let busy = calls.iter().map(|call| call.1).max().unwrap() - calls[0].0;
    report(
        format!(
            "  SwarmKit, first request to last reply ({} calls)",
            calls.len()
        ),
        ratio(busy),
    );
}

fn ratio(time: Duration) -> String {
    format!(
        "{:.3}× ({})",
        time.div_duration_f64(CRITICAL_PATH),
        millis(time)
    )
}

/// Pairs of chains, quick then slow and slow then quick, so that running in waves loses time.
struct Graph {
    lab: Lab,
    /// When each call of the latest run came, and when its reply was due.
    calls: Arc<Mutex<Vec<(Instant, Instant)>>>,
    server: ModelServer,
}

impl Graph {
    fn new(scale: usize) -> Self {
        let mut graph = Self {
            lab: Lab::new(),
            calls: Arc::default(),
            server: ModelServer::start(),
        };
        graph.lab.connect(&graph.server);
        graph.lab.workspace("Bench");
        let mut workers = Vec::new();
        for (chain, delays) in [[QUICK, SLOW], [SLOW, QUICK]]
            .repeat(scale)
            .into_iter()
            .enumerate()
        {
            let [first, second] = ["first", "second"].map(|place| format!("{place}-{chain}"));
            workers.push(agent(&first, "worker", "lemonade"));
            workers.push(with(
                agent(&second, "worker", "lemonade"),
                json!({"depends_on": [first]}),
            ));
            graph.model(&first, delays[0], prose(chain, 500));
            graph.model(&second, delays[1], prose(chain, 500));
        }
        graph.model("lead", QUICK, prose(0, 500));
        graph.model("judge", QUICK, PASS.to_owned());
        let judges: Vec<_> = (0..3 * scale)
            .map(|judge| format!("judge-{judge}"))
            .collect();
        for judge in &judges {
            graph.lab.judge(judge);
        }
        graph.lab.set_env("SWARMKIT_JUDGE_MODEL", "lemonade/judge");
        let root = with(
            agent("lead", "root", "lemonade"),
            json!({"children": workers}),
        );
        graph.lab.topology(
            "main",
            root,
            &Vec::from_iter(judges.iter().map(String::as_str)),
        );
        let runtime = format!("\nruntime: {{max_concurrent_tasks: {}}}\n", 4 * scale);
        graph.lab.write(
            "topologies/main.yaml",
            graph.lab.read("topologies/main.yaml") + &runtime,
        );
        graph
    }

    /// The first call of a run delegates, and every other says `text`.
    fn model(&self, name: &str, delay: Duration, text: String) {
        let calls = self.calls.clone();
        self.server.answers(name, move |request| {
            let mut calls = calls.lock().unwrap();
            calls.push((Instant::now(), Instant::now() + delay));
            reply(request, (calls.len() > 1).then_some(text.as_str())).delayed(delay)
        });
    }

    fn run(&self, mut command: Command) -> Duration {
        self.calls.lock().unwrap().clear();
        time(&mut command, 0)
    }

    fn memory(&self, mut command: Command) -> String {
        self.calls.lock().unwrap().clear();
        format!("{:.1} MiB", peak_memory(&mut command))
    }
}

/// Says `text`, or without one delegates. SwarmKit asks for whole replies, not streams.
fn reply(request: &Recorded, text: Option<&str>) -> Reply {
    let (tool, arguments) = ("delegate_to_first-0", json!({"task": "Look into it."}));
    if request.body["stream"] == true {
        return text.map_or_else(|| Reply::call(tool, arguments), Reply::from);
    }
    let call = json!({
        "id": "1",
        "type": "function",
        "function": {"name": tool, "arguments": arguments.to_string()},
    });
    let (calls, finish) = if text.is_some() {
        (Value::Null, "stop")
    } else {
        (json!([call]), "tool_calls")
    };
    let message = json!({"role": "assistant", "content": text, "tool_calls": calls});
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110});
    let whole = json!({
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": usage,
    });
    Reply::raw([whole.to_string()]).header("content-type", "application/json")
}
