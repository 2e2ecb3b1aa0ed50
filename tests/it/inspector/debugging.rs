//! History, replay, forks, diffs and proof, from the keys.

use super::{LARGE, REPLIES, demo_lab, replace_in, served_lab};
use crate::support::lab::Lab;
use crate::support::terminal::{CTRL_C, DOWN, ENTER, ESCAPE, Terminal};

/// The count comes a moment after the status, once the answer is traced.
const FLAGGED_AND_TRACED: &str = "FLAGGED  ✗ 1 value in no source";

/// The demo, with a stored run of `failing-claim` on screen.
fn on_the_failing_claim(lab: &Lab) -> Terminal {
    assert_eq!(
        lab.gatewatch(&["run", ".", "failing-claim", "-i", "Did it help?"])
            .code,
        4
    );
    let mut terminal = Terminal::open(lab, &[], LARGE);
    terminal
        .loses("No run yet")
        .sees("⚑ ")
        .press("4")
        .press(ENTER)
        .sees("FLAGGED")
        .press("1");
    terminal
}

#[test]
fn a_run_draws_the_same_screen_from_history_and_from_its_export() {
    let lab = demo_lab();
    let mut live = Terminal::open(
        &lab,
        &["--run", "failing-claim", "--input", "Did it help?"],
        LARGE,
    );
    let ended = live.sees(FLAGGED_AND_TRACED).loses("▶").settled();
    assert_eq!(live.press("q").exit_code(), 0);

    let mut reopened = Terminal::open(&lab, &[], LARGE);
    assert_eq!(
        reopened
            .sees("⚑ ")
            .press("4")
            .press(ENTER)
            .sees(FLAGGED_AND_TRACED)
            .press("1")
            .settled(),
        ended
    );

    let elsewhere = Lab::new();
    elsewhere.write(
        "run.jsonl",
        lab.gatewatch(&["export", ".", "last", "--format", "jsonl"])
            .out,
    );
    let exported = Terminal::open(&elsewhere, &["run.jsonl"], LARGE)
        .sees(FLAGGED_AND_TRACED)
        .settled();
    // Only the workspace's name, its history and the keys that need it are missing.
    let of_the_run = |screen: &str| -> Vec<String> {
        let lines: Vec<&str> = screen.lines().collect();
        let panes = lines[1..lines.len() - 1].iter().map(|line| {
            if line.contains("◂") || line.contains("No workspace") {
                line.chars().skip(32).collect()
            } else {
                (*line).to_owned()
            }
        });
        panes
            .chain(
                lines[0]
                    .split_once("failing-claim")
                    .map(|(_, rest)| rest.split_whitespace().collect()),
            )
            .collect()
    };
    assert_eq!(of_the_run(&exported), of_the_run(&ended));
}

#[test]
fn editing_a_scripted_reply_changes_the_verdict_on_save() {
    let lab = demo_lab();
    let mut terminal = on_the_failing_claim(&lab);
    terminal.press("a").sees("every save reruns");
    replace_in(
        &lab.root.join(REPLIES),
        "claim: Latency fell about 40%",
        "claim: Latency fell to 690 ms",
    );
    terminal.sees("PASSED").sees("replayed");
    terminal
        .press("D")
        .sees("Diff of two runs")
        .sees("690 ms+}");
}

#[test]
fn a_run_says_when_a_check_has_been_edited_since() {
    let lab = demo_lab();
    let mut terminal = on_the_failing_claim(&lab);
    replace_in(
        &lab.root.join("skills/grounded.yaml"),
        "Does each",
        "Does every",
    );
    terminal
        .sees("Edited since this run: skills/grounded.yaml")
        .press("R");
    terminal
        .loses("Edited since")
        .sees("FLAGGED")
        .sees("11 replayed · 3 calls");
}

#[test]
fn a_typed_reply_is_judged_by_the_real_gates_in_a_run_marked_as_edited() {
    let lab = demo_lab();
    let mut terminal = on_the_failing_claim(&lab);
    terminal
        .press("F")
        .sees("Reply for coordinator, attempt 3")
        .press("\x01{}")
        .sees("missing key at /summary");
    terminal
        .press("\x01")
        .press(r#"{"summary": "It helped.", "findings": [], "confidence": 1}"#)
        .sees("✓ meets output_schema");
    terminal
        .press(ENTER)
        .sees("PASSED")
        .sees("· edited ·")
        .sees("this reply was given");
}

#[test]
fn a_fork_asks_the_model_again_and_a_rejudge_only_the_judge() {
    let (lab, server) = served_lab(
        "governance: {decision_skills: [{id: judge, trigger: post_output, \
         config: {max_retries: 0}}]}",
    );
    lab.write(
        "skills/judge.yaml",
        "category: decision\n\
         implementation: {type: llm_prompt, prompt: Judge., model: {provider: lab, name: judge}}",
    );
    server.says("writer", ["First try.", "Second try."]);
    server.says(
        "judge",
        [
            r#"{"verdict": "pass"}"#,
            r#"{"verdict": "pass"}"#,
            r#"{"verdict": "fail", "reasoning": "On reflection, no."}"#,
        ],
    );
    let mut terminal = Terminal::open(&lab, &["--run", "main", "--input", "Go"], LARGE);
    terminal
        .sees("PASSED")
        .press("f")
        .trusts()
        .sees("Second try.")
        .sees("PASSED");
    terminal
        .press("J")
        .sees("On reflection, no.")
        .sees("FLAGGED (writer only)");
    assert_eq!(
        (
            server.requests("writer").len(),
            server.requests("judge").len()
        ),
        (2, 3)
    );
    terminal
        .press("R")
        .sees("2 replayed")
        .sees("PASSED")
        .sees("Second try.");
}

#[test]
fn a_verdict_opens_with_its_parts_its_feedback_and_what_the_judge_was_sent() {
    let lab = demo_lab();
    let mut terminal = on_the_failing_claim(&lab);
    terminal
        .press("3")
        .press(ENTER)
        .sees("post_output on coordinator · 3 of 3")
        .press("hh")
        .sees("1 of 3");
    terminal
        .sees("grounded fail · confidence 0.9")
        .sees("- Customers love the new speed")
        .sees("Your answer did not pass review.");
    terminal
        .press("/Leave the figures")
        .press(ENTER)
        .sees("Does each claim follow from the evidence");
}

#[test]
fn attempts_are_diffed_searched_tiled_clicked_and_copied() {
    let lab = demo_lab();
    let mut terminal = on_the_failing_claim(&lab);
    terminal
        .press("d")
        .sees("Latency fell {+about +}40%")
        .press(ESCAPE);
    terminal
        .press("/support queue")
        .press(ENTER)
        .sees("tickets [✓1]")
        .press(ESCAPE);
    terminal
        .press("T")
        .sees("metrics  ✗1 [✓2]")
        .press("T")
        .loses("metrics  ✗1");
    terminal
        .click("metrics")
        .click("✗1")
        .sees("wrong type at /facts");
    terminal.click("Timeline").sees("retries:");
    terminal
        .press("2z")
        .loses("Agents")
        .press("y")
        .sees("to the clipboard");
    assert!(
        terminal
            .raw()
            .contains("\x1b]52;c;eyJzb3VyY2UiOiJsYXRlbmN5"),
        "the answer, in base64"
    );
}

#[cfg(unix)]
#[test]
fn e_opens_the_editor_at_the_line_of_the_broken_rule() {
    let mut lab = demo_lab();
    lab.write(
        ".editor",
        "echo \"editing $1 ${2##*/workspace/}\"; read -r _",
    );
    lab.set_env("EDITOR", "sh .editor");
    let mut terminal = on_the_failing_claim(&lab);
    terminal
        .press(DOWN)
        .press("[")
        .sees("wrong type at /facts")
        .press("e");
    terminal
        .sees("editing +7 archetypes/schemas/facts.yaml")
        .press(ENTER);
    terminal
        .sees("wrong type at /facts")
        .press("?")
        .sees("Help");
}

#[test]
fn another_processs_run_appears_and_runs_can_be_filtered() {
    let lab = demo_lab();
    let mut terminal = Terminal::open(&lab, &[], LARGE);
    terminal.sees("No run yet");
    lab.gatewatch(&["run", ".", "unmapped-verdict", "-i", "Lamps"]);
    terminal
        .sees("? UNVERIFIED")
        .sees("the check is not running");
    lab.gatewatch(&["run", ".", "off-topic", "-i", "banana bread"]);
    terminal.sees("⊘ REJECTED").sees("1 of 2");
    terminal
        .press("4/unverified")
        .press(ENTER)
        .loses("⊘ 1")
        .sees("/unverified");
}

#[test]
fn a_saved_canary_proves_its_binding() {
    let lab = demo_lab();
    std::fs::remove_dir_all(lab.root.join("canaries")).unwrap();
    let mut terminal = on_the_failing_claim(&lab);
    terminal
        .press("C")
        .sees("Saved in canaries/failing-claim-claims-hold-fail.yaml");
    // A topology whose name shows in the picker tells us that the save has been loaded.
    lab.write(
        "topologies/marker.yaml",
        "root: {id: nobody, model: {provider: scripted}}",
    );
    terminal
        .loses("Problems (0)")
        .press("P")
        .sees("Canaries")
        .press(ESCAPE)
        .sees("claims-hold ◆")
        .loses("on-topic ◆");
}

#[test]
fn an_eval_set_fills_a_grid_whose_cases_open() {
    let lab = demo_lab();
    replace_in(
        &lab.root.join("evals/triage.yaml"),
        "[accounts]",
        "[billing]",
    );
    let mut terminal = Terminal::open(&lab, &[], LARGE);
    terminal
        .sees("No run yet")
        .press("Etriage")
        .press(ENTER)
        .sees("1 passed, 1 failed of 2")
        .sees("✓ outage")
        .sees("✗ typo");
    terminal
        .press("l")
        .sees("billing")
        .press(ENTER)
        .sees("\"team\": \"accounts\"");
    terminal.press("E").sees("1 passed").loses("edited since");
    replace_in(
        &lab.root.join("evals/triage.yaml"),
        "[billing]",
        "[accounts]",
    );
    terminal.sees("edited since · 1 passed");
}

#[test]
fn a_typed_reply_that_is_never_judged_passes_nothing_and_is_kept() {
    let lab = demo_lab();
    let mut terminal = on_the_failing_claim(&lab);
    replace_in(
        &lab.root.join(REPLIES),
        "claim: Latency fell about 40%",
        "claim: Latency fell to 690 ms",
    );
    replace_in(
        &lab.root.join("topologies/failing-claim.yaml"),
        "max_retries: 2",
        "max_retries: 1",
    );
    terminal
        .sees("Edited since this run")
        .sees("and 1 more")
        .press("F\x01My own words")
        .press(ENTER);
    terminal
        .sees("FAILED")
        .sees("the typed reply was not judged");
    terminal
        .press("F")
        .sees("This is your draft")
        .sees("My own words");
    terminal
        .press("\x1a\x1a")
        .loses("My own words")
        .sees("✓ meets output_schema");
}

#[test]
fn closing_the_input_editor_keeps_what_was_typed() {
    let lab = demo_lab();
    let mut terminal = Terminal::open(&lab, &[], LARGE);
    terminal.sees("No run yet");
    for (text, close) in [("Half a thought", ESCAPE), ("Another one", CTRL_C)] {
        terminal
            .press("r")
            .press(text)
            .sees(text)
            .press(close)
            .loses(text);
        terminal
            .press("r")
            .sees("your draft")
            .sees(text)
            .press(ESCAPE)
            .loses(text);
    }
}

#[test]
fn what_a_schema_edit_breaks_elsewhere_hides_no_edit_to_the_run_on_screen() {
    let lab = demo_lab();
    lab.gatewatch(&["run", ".", "failing-claim", "-i", "Did it help?"]);
    let mut terminal = Terminal::open(
        &lab,
        &["--run", "off-topic", "--input", "banana bread"],
        LARGE,
    );
    terminal.sees("REJECTED");
    replace_in(
        &lab.root.join("topologies/schemas/report.json"),
        "\"maximum\": 1",
        "\"maximum\": 0.5",
    );
    terminal.sees("The schema edit breaks");
    replace_in(
        &lab.root.join("topologies/off-topic.yaml"),
        "version: 1.0.0",
        "version: 1.0.1",
    );
    terminal
        .sees("Edited since this run: topologies/off-topic.yaml")
        .sees("The schema edit breaks");
}
