//! The inspector in a terminal: keys, idling, memory and search.

use std::time::Duration;

use serde_json::json;

use crate::support::inputs::{agent, prose, with};
use crate::support::lab::Lab;
use crate::support::model_server::ModelServer;
use crate::support::process::{memory, processor_time};
use crate::support::streaming::{StreamingRun, long_replies};
use crate::support::terminal::Terminal;
use crate::support::timing::{Times, millis, report};

const IDLE: Duration = Duration::from_secs(5);

pub fn measure() {
    demo();
    for megabytes in [1, 10] {
        search(megabytes);
    }
    long_session();
}

fn demo() {
    let lab = Lab::new();
    let mut terminal = Terminal::launch(&lab, &["demo"]);
    terminal.wait_for("Timeline");
    let key = |_| {
        terminal.watch(Duration::from_millis(20));
        terminal.toggle_zoom()
    };
    report("key to screen, while the demo plays", Times::of(99, key));
    terminal.wait_for("FLAGGED");
    terminal.watch(Duration::from_secs(1));
    let process = terminal.process();
    let before = processor_time(process);
    let written = terminal.watch(IDLE);
    let share = 100.0
        * processor_time(process)
            .saturating_sub(before)
            .div_duration_f64(IDLE);
    report(
        format!("idle for {IDLE:?}"),
        format!("{written} bytes drawn, {share:.4}% of a core"),
    );
    report(
        "peak memory on the demo",
        format!("{:.1} MiB", memory(process, "VmHWM").unwrap()),
    );
}

/// The only match is halfway through the reply.
fn search(megabytes: usize) {
    for (form, mut text) in long_replies(megabytes * 1_000_000)
        .into_iter()
        .skip(1)
        .take(2)
    {
        let middle = text.len() / 2;
        text.insert_str(
            middle + text[middle..].find(' ').unwrap(),
            " needle-1-found",
        );
        let mut run = StreamingRun::of(0);
        run.end(&text);
        let lab = Lab::new();
        lab.write(
            "run.jsonl",
            String::from_iter(run.events.iter().map(|event| format!("{}\n", json!(event)))),
        );
        let mut terminal = Terminal::launch(&lab, &["run.jsonl"]);
        let opened = terminal.wait_for("Timeline") - terminal.launched;
        report(
            format!("open an export with {megabytes} MB of {form}"),
            millis(opened),
        );
        terminal.press("g2");
        let times = Times::of(10, |_| {
            terminal.press("g/needle-1");
            terminal.wait_until("-1-found", false);
            terminal.watch(Duration::from_millis(50));
            let pressed = terminal.press("\r");
            terminal.wait_for("-1-found") - pressed
        });
        report("  search it", times);
    }
}

/// Each round saves a new prompt and schema, waits for the reload, and runs again.
fn long_session() {
    let (mut lab, server) = (Lab::new(), ModelServer::start());
    lab.connect(&server);
    server.answers("lead", |request| {
        let round = format!("answer-{}-x", request.turn);
        json!({"round": round, "text": prose(request.turn, 300)})
    });
    let save = |round: usize| {
        let keys = json!({
            "prompt": {"system": prose(round, 400)},
            "output_schema": {"type": "object", "title": format!("round {round}")},
        });
        lab.topology("main", with(agent("lead", "root", "lemonade"), keys), &[]);
        lab.workspace(&format!("name-{round}-x"));
    };
    save(0);
    let mut terminal = Terminal::launch(&lab, &["--run", "main", "--input", "Report."]);
    for round in 0..=2000 {
        terminal.wait_for(&format!("answer-{round}-x"));
        terminal.wait_for("PASSED");
        if [100, 1000, 2000].contains(&round) {
            let [resident, data] =
                ["VmRSS", "RssAnon"].map(|field| memory(terminal.process(), field).unwrap());
            report(
                format!("memory after {round} runs and reloads"),
                format!("{resident:.1} MiB, of which {data:.1} is data"),
            );
        }
        save(round + 1);
        terminal.wait_for(&format!("name-{}-x", round + 1));
        terminal.press("R");
    }
}
