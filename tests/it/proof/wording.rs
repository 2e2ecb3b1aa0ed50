//! Every view of a run says the same about it.
#![cfg(unix)]

use gatewatch::interchange::read_export;
use gatewatch::report::progress;
use gatewatch::report::tree::{CheckNode, Meaning};
use gatewatch::run::{Event, Run};
use serde_json::json;

use crate::support::rig::{FAIL, PASS, Rig, assert_has};

#[test]
fn the_writers_agree_about_a_composed_check_with_a_data_step() {
    let rig = Rig::judged(0);
    rig.commands("open", &[("shout", "capability", "tr a-z A-Z")]);
    rig.prompt_skill("read", "decision");
    let steps =
        json!({"type": "composed", "strategy": "sequential", "composes": ["shout", "read"]});
    rig.skill("judge", "decision", steps);
    rig.says("root", ["Twelve."]).says("read", [PASS, FAIL]);
    let passed = rig.result()["run_id"].clone();
    let events = rig.run_with(&["--events"]).out;
    let export = |format| rig.gatewatch(&["export", ".", "--format", format]).out;

    let shown = rig.gatewatch(&["show", ".", "last"]).out;
    assert_has(
        &shown,
        &[
            "✗ post_output judge: fail",
            "· shout: gave data",
            "✗ read: fail",
        ],
    );
    let markdown = export("markdown");
    assert_has(
        &markdown,
        &[
            "- ✗ `post_output judge`: fail `No chart says so.`",
            "  - `post_output shout`: gave data",
            "  - ✗ `post_output read`: fail",
        ],
    );
    let diff = rig
        .gatewatch(&["diff", ".", passed.as_str().unwrap(), "last"])
        .out;
    assert_has(
        &diff,
        &[
            "- ✓ post_output judge: pass",
            "+ ✗ post_output judge: fail. No chart says so.",
        ],
    );
    let cases = export("cases");
    assert_has(&cases, &[r#""skill":"judge""#, r#""verdict":"fail""#]);
    for text in [shown, markdown, diff, cases, export("otlp")] {
        assert!(
            !text.contains("no verdict") && !text.contains("no_verdict"),
            "{text}"
        );
    }

    let mut live = Run::default();
    let mut milestones = Vec::new();
    for line in events.lines() {
        let event: Event = serde_json::from_str(line).unwrap();
        if let Some(milestone) = progress::milestone(&live, &event.kind) {
            milestones.push(milestone);
        }
        live.apply(event);
    }
    assert_eq!(
        milestones,
        ["✗ root · post_output judge: No chart says so."]
    );

    let run = read_export(&rig.write("run.jsonl", export("jsonl"))).unwrap();
    let data_step = CheckNode::new(&run, &run.checks[1]).long_state();
    assert_eq!(data_step.words, "gave data to the next part");
    assert_eq!(data_step.meaning, Meaning::Quiet);
}
