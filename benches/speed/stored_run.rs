//! Work that could grow with the size of one run: its bytes on disk, `show`, `diff`, `rerun` and
//! `export`.

use serde_json::json;

use crate::support::inputs::{PASS, agent, prose, with};
use crate::support::lab::Lab;
use crate::support::process::times;
use crate::support::timing::report;

const TURN_BYTES: usize = 1000;

pub fn measure() {
    for (turns, answer_bytes) in [(20, 20_000), (200, 200_000)] {
        let lab = Lab::new();
        lab.workspace("Bench");
        lab.tool("look-up");
        lab.judge("judge");
        lab.topology(
            "main",
            with(
                agent("lead", "root", "scripted"),
                json!({"skills": ["look-up"]}),
            ),
            &["judge"],
        );
        let database = || {
            lab.root
                .join(".gatewatch/runs.db")
                .metadata()
                .unwrap()
                .len()
        };
        let first = run(&lab, turns, prose(0, answer_bytes));
        let before = database();
        // Every tenth word differs.
        let edit = |(index, word)| if index % 10 == 0 { "edited" } else { word };
        let second = run(
            &lab,
            turns,
            Vec::from_iter(prose(0, answer_bytes).split(' ').enumerate().map(edit)).join(" "),
        );
        let (stored, said) = (database() - before, 2 * turns * TURN_BYTES + answer_bytes);
        let size = format!("{turns} tool calls, {} KB said", said / 1000);
        report(
            format!("on disk, with its script, {size}"),
            format!("{} KB", stored / 1000),
        );
        report("  show", times(&lab, 10, &["show", ".", &second]));
        report("  diff", times(&lab, 10, &["diff", ".", &first, &second]));
        for format in ["jsonl", "markdown", "otlp", "cases"] {
            report(
                format!("  export {format}"),
                times(&lab, 10, &["export", ".", &second, "--format", format]),
            );
        }
        let exported = lab
            .gatewatch(&["export", ".", &second, "--format", "jsonl"])
            .out
            .len();
        report(
            "  its events as JSON Lines",
            format!("{} KB", exported / 1000),
        );
        report(
            "  rerun --offline",
            times(&lab, 10, &["rerun", ".", &second, "--offline"]),
        );
    }
}

/// Runs one conversation, all of which each request repeats, and gives the run's id.
fn run(lab: &Lab, turns: usize, answer: String) -> String {
    let call =
        |turn| json!({"call": "look-up", "arguments": {"input": prose(1000 + turn, TURN_BYTES)}});
    let lead = Vec::from_iter((0..turns).map(call).chain([json!(answer)]));
    let results = Vec::from_iter((0..turns).map(|turn| prose(2000 + turn, TURN_BYTES)));
    lab.yaml(
        "replies/main.yaml",
        &json!({"lead": lead, "look-up": results, "judge": [PASS]}),
    );
    let finished = lab.gatewatch(&["run", ".", "main", "-i", "Report.", "--json"]);
    assert_eq!(finished.code, 0, "{finished:?}");
    finished.rows()[0]["run_id"].as_str().unwrap().to_owned()
}
