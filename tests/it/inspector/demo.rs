//! The demo from start to end, and editing its schema while it is open.

use std::path::PathBuf;

use gatewatch::scaffold::demo;
use serde_json::Value;

use super::{LARGE, REPLIES, SMALL, demo_lab, replace_in};
use crate::support::lab::Lab;
use crate::support::terminal::{ENTER, Terminal};

fn snapshot(terminal: &mut Terminal, name: &str, (columns, rows): (u16, u16)) {
    let screen = terminal.settled();
    let varying = vec![
        (r"and save: .*", "and save: [path]"),
        (r" +scripted · (\d+ calls) · .*", "  scripted · $1 · [time]"),
        (r" \d\d[:-]\d\d ", " hh:mm "),
    ];
    insta::with_settings!({
        filters => varying,
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!(format!("{name}-{columns}x{rows}"), screen);
    });
}

fn copy_of_the_demo(lab: &Lab) -> PathBuf {
    let folders = lab
        .home()
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    folders
        .into_iter()
        .find(|path| path.to_string_lossy().contains("gatewatch-demo-"))
        .unwrap()
}

fn play_break_and_mend(size: (u16, u16)) {
    let lab = Lab::new();
    let mut terminal = Terminal::open(&lab, &["demo"], size);
    terminal
        .sees("RUNNING")
        .sees("FLAGGED  ✗ 1 value in no source")
        .loses("▶");
    snapshot(&mut terminal, "flagged", size);
    let flagged = terminal.screen();

    let copy = copy_of_the_demo(&lab);
    let schema = copy.join("topologies/schemas/report.json");
    replace_in(&schema, "\"required\"", "\"requried\"");
    terminal.sees("did you mean `required`?");
    snapshot(&mut terminal, "broken-schema", size);
    terminal
        .press("R")
        .sees("cannot run until its errors are mended");

    replace_in(&schema, "\"requried\"", "\"required\"");
    terminal.loses("stale").loses("Edited since");
    assert_eq!(terminal.settled(), flagged);

    replace_in(&schema, "\"maximum\": 1", "\"maximum\": 0.5");
    terminal
        .sees("breaks 1 stored output and mends 0")
        .press("b")
        .sees("next (1/1)");
    snapshot(&mut terminal, "tightened-schema", size);

    replace_in(&schema, "\"maximum\": 0.5", "\"maximum\": 1");
    terminal
        .loses("breaks 1")
        .loses("bad value")
        .loses("Edited since");
    assert_eq!(terminal.press(".").settled(), flagged);

    assert_eq!(terminal.press("q").exit_code(), 0);
    let runs = lab
        .gatewatch(&["runs", copy.to_str().unwrap(), "--json"])
        .rows();
    assert_eq!(
        runs.len(),
        1,
        "no edit may start a run, and so call a model"
    );
}

#[test]
fn the_demo_plays_and_follows_edits_on_a_small_screen() {
    play_break_and_mend(SMALL);
}

#[test]
fn the_demo_plays_and_follows_edits_on_a_large_screen() {
    play_break_and_mend(LARGE);
}

#[test]
fn a_topology_is_shown_as_resolved_before_any_run() {
    for size in [SMALL, LARGE] {
        let lab = demo_lab();
        snapshot(
            Terminal::open(&lab, &[], size).sees("No run yet"),
            "resolved",
            size,
        );
    }
}

#[test]
fn each_of_the_routers_faults_is_marked_and_n_walks_through_them() {
    let lab = demo_lab();
    let mut terminal = Terminal::open(&lab, &["--run", "router", "--input", "Why?"], LARGE);
    terminal.sees("PASSED");
    terminal
        .press("n")
        .sees("✗ extra text: \"Happy to help!\" stands before");
    terminal
        .press("n")
        .sees("✗ wrong type at /steps")
        .sees("steps: { type: array");
    terminal.press("n").sees("✗ broken JSON: a trailing comma");
    terminal
        .press("c")
        .sees("Storage is degraded while a disk array is repaired.");
}

#[test]
fn the_input_editor_shows_schema_errors_and_keeps_refused_text() {
    let lab = demo_lab();
    let mut terminal = Terminal::open(&lab, &["--run", "triage"], SMALL);
    terminal
        .sees("✓ meets input_schema")
        .sees("eval case outage");
    terminal.press(
        "\x1b[200~{\"ticket\": \"T-1\",\r\"severity\": \"dire\", \"text\": \"Help\"}\x1b[201~",
    );
    terminal
        .sees("bad value at /severity")
        .press(ENTER)
        .sees("the input does not meet input_schema")
        .sees("\"dire\", \"text\"");
    assert_eq!(lab.gatewatch(&["runs", "--json"]).out, "");
}

#[test]
fn every_demo_topology_does_what_its_eval_set_says() {
    let lab = demo_lab();
    assert!(
        lab.gatewatch(&["validate", "--require-verified"])
            .out
            .contains("0 errors, 0 warnings")
    );
    for set in lab.root.join("evals").read_dir().unwrap() {
        let eval = lab.gatewatch(&[
            "eval",
            ".",
            set.unwrap().path().file_stem().unwrap().to_str().unwrap(),
        ]);
        assert_eq!(eval.code, 0, "{eval:#?}");
    }
}

/// The exit code of `failing-claim`, and the values of its answer that are in no source.
fn run_the_failing_claim(lab: &Lab) -> (i32, Vec<Value>) {
    let run = lab.gatewatch(&["run", ".", demo::TOPOLOGY, "-i", demo::INPUT]);
    let mut values = lab.gatewatch(&["trace", ".", "last", "--json"]).rows();
    values.retain(|value| value["state"] == "unsourced");
    (run.code, values)
}

#[test]
fn the_demos_figure_is_traced_to_the_worker_that_made_it_up() {
    let (code, unsourced) = run_the_failing_claim(&demo_lab());
    assert_eq!((code, unsourced.len()), (4, 1), "{unsourced:#?}");
    assert_eq!(unsourced[0]["first"]["agent"], "metrics");
    assert_eq!(unsourced[0]["nearest"], "16%");
}

#[test]
fn inventing_the_evidence_too_does_not_help_the_demo() {
    let lab = demo_lab();
    let replies = lab.read(REPLIES).replace(
        "p95 went from 820 ms to 690 ms",
        "The dashboard shows a 40% drop",
    );
    lab.write(REPLIES, replies);
    assert_eq!(run_the_failing_claim(&lab).0, 4);

    replace_in(&lab.root.join("data/dashboard.txt"), "16%", "40%");
    assert_eq!(run_the_failing_claim(&lab), (0, Vec::new()));
}

#[test]
fn the_demos_other_answers_have_a_source_for_every_value() {
    let lab = demo_lab();
    for topology in ["release-notes", "router", "wrong-tally", "mapped-verdict"] {
        let run = lab.gatewatch(&["run", ".", topology, "-i", "Two lamps, please."]);
        assert_eq!(run.code, 0, "{run:#?}");
        let trace = lab.gatewatch(&["trace", ".", "last", "--json"]).out;
        assert!(!trace.contains("unsourced"), "{topology}: {trace}");
    }
}

#[test]
fn without_a_terminal_it_points_to_run() {
    for args in [&[][..], &["demo"]] {
        let refused = Lab::new().gatewatch(args);
        assert!(
            refused.code == 2 && refused.err.contains("gatewatch run"),
            "{refused:#?}"
        );
    }
}
