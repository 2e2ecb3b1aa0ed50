//! `delegate_to_` tools, and what stands against a task's result.

use serde_json::json;

use crate::support::model_server::Reply;
use crate::support::rig::*;

fn chain(first: serde_json::Value, bindings: &[serde_json::Value]) -> Rig {
    let rig = Rig::new(
        leader("root", &[after("first", agent("second")), first]),
        bindings,
    );
    rig.says("first", ["Eleven metres.", "Twelve metres."])
        .says("second", ["Sandy floor."]);
    rig
}

#[test]
fn the_first_call_runs_every_child_in_order_and_then_the_tools_are_withdrawn() {
    let rig = chain(agent("first"), &[]);
    rig.says(
        "root",
        [delegate("second"), delegate("first"), say("Done.")],
    )
    .run(0);
    assert_has(&rig.heard("first"), &["Sound it, second."]);
    assert_has(&rig.heard("second"), &["Eleven metres."]);
    assert_has(
        &rig.heard("root"),
        &[
            "Eleven metres.",
            "Sandy floor.",
            "no tool `delegate_to_first` on offer",
        ],
    );
    assert_eq!(
        (rig.tools("root", 0).len(), rig.tools("root", 1).len()),
        (2, 0)
    );
    assert_eq!(rig.calls(["first", "second"]), [1, 1]);
}

#[test]
fn a_failed_or_invalid_child_is_an_error_result_and_its_dependents_are_skipped() {
    for (reply, code) in [
        (Reply::status(401), "model_error"),
        (say("Forty leagues."), "invalid_output"),
    ] {
        let rig = chain(shaped("first"), &[]);
        let run = rig
            .says("first", [reply])
            .says("root", [delegate("first"), say("All is well.")])
            .run(4);
        assert!(
            run.out
                .starts_with(&format!("All is well.{FLAGS}[task]: (first) ")),
            "{run:#?}"
        );
        assert_has(
            &rig.heard("root"),
            &[
                &format!(r#"{{"status":"error","error":{{"code":"{code}""#),
                "skipped",
            ],
        );
        assert!(!(rig.heard("root") + &run.out).contains("leagues"));
        assert_eq!(rig.calls(["second"]), [0]);
    }
}

#[test]
fn a_flag_clears_only_when_that_task_gives_a_clean_result() {
    let judged = || chain(agent("first"), &[bind("judge", "post_output", "first", 0)]);
    let rig = judged();
    rig.says("judge", [FAIL, PASS])
        .says(
            "root",
            [delegate("first"), delegate("second"), say("Done.")],
        )
        .run(4);

    let rig = judged();
    rig.says("judge", [FAIL, PASS])
        .says("root", [delegate("first"), delegate("first"), say("Done.")])
        .run(0);
    assert_has(&rig.heard("second"), &["Twelve metres."]);
}

#[test]
fn a_passing_root_does_not_launder_its_child() {
    let rig = chain(agent("first"), &[bind("judge", "post_output", "*", 0)]);
    let result = rig
        .says("judge", [FAIL, PASS])
        .says("root", [delegate("first"), say("Done.")])
        .result();
    assert_eq!(
        json!([result["status"], result["flags"][0]["agent"]]),
        json!(["flagged", "first"])
    );
    assert_eq!(rig.calls(["judge"]), [3]);
}

#[test]
fn an_error_in_the_root_fails_the_run_whatever_its_children_did() {
    let rig = chain(agent("first"), &[]);
    assert_eq!(
        rig.says("root", [delegate("first"), Reply::status(401)])
            .run(1)
            .out,
        ""
    );
}

#[test]
fn a_leader_that_answers_again_without_its_flagged_worker_lifts_nothing() {
    let rig = Rig::new(
        leader("root", &[leader("lead", &[agent("deep")])]),
        &[bind("judge", "post_output", "deep", 0)],
    );
    rig.says("root", [delegate("lead"), delegate("lead"), say("Done.")])
        .says("deep", ["Eleven metres."]);
    rig.says("lead", [delegate("deep"), say("Eleven metres.")])
        .says("judge", [FAIL]);
    assert_has(&rig.run(4).out, &["[judge]: (deep) No chart says so."]);

    let rig = Rig::new(
        leader("root", &[leader("lead", &[agent("deep")])]),
        &[bind("judge", "post_output", "deep", 0)],
    );
    rig.says("root", [delegate("lead"), delegate("lead"), say("Done.")])
        .says("deep", ["Some metres."]);
    rig.says(
        "lead",
        [
            delegate("deep"),
            say("Eleven."),
            delegate("deep"),
            say("Twelve."),
        ],
    )
    .says("judge", [FAIL, PASS])
    .run(0);
}

#[test]
fn a_judge_that_is_down_the_second_time_leaves_its_first_objection_standing() {
    let rig = Rig::new(
        leader("root", &[agent("first")]),
        &[bind("judge", "post_output", "first", 0)],
    );
    rig.says("root", [delegate("first"), delegate("first"), say("Done.")])
        .says("first", ["Eleven metres."]);
    assert_has(
        &rig.says("judge", [say(FAIL), Reply::status(400)])
            .run(4)
            .out,
        &["could not run", "No chart says so."],
    );
}
