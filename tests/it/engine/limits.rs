//! Limits, timeouts and the choice of model.

use serde_json::json;

use crate::support::model_server::Reply;
use crate::support::rig::*;

fn looping() -> Reply {
    Reply::call("nothing", json!({}))
}

#[test]
fn a_task_that_never_answers_ends_at_its_limit() {
    let rig = Rig::new(agent("root"), &[]);
    assert_has(
        &rig.says("root", [looping()]).run(1).err,
        &["max_steps_per_agent"],
    );
    assert_eq!(rig.calls(["root"]), [50]);
}

#[test]
fn a_childs_limit_is_its_result_and_the_runs_limit_fails_the_run() {
    let rig = Rig::new(leader("root", &[agent("diver")]), &[]);
    for (limit, code, calls) in [
        ("max_steps_per_agent", 4, 3),
        ("max_steps_per_run", 1, 3 + 2),
    ] {
        rig.workspace(json!({"governance": {"limits": {limit: 3}}}));
        let run = rig
            .says("root", [delegate("diver"), say("Done.")])
            .says("diver", [looping()])
            .run(code);
        assert_has(&(run.out + &run.err), &[limit]);
        assert_eq!(rig.calls(["diver"]), [calls]);
    }
}

#[test]
fn an_answer_whose_judge_cannot_be_afforded_is_not_given() {
    let rig = Rig::judged(0);
    rig.workspace(json!({"governance": {"limits": {"max_cost_per_run_usd": 0.5}}}));
    let dear = json!({"choices": [{"delta": {"content": "Twelve."}, "finish_reason": "stop"}], "usage": {"cost": 0.75}});
    let run = rig
        .says(
            "root",
            [Reply::raw([format!("data: {dear}\n\ndata: [DONE]\n\n")])],
        )
        .run(1);
    assert!(
        run.out.is_empty() && run.err.contains("max_cost_per_run_usd"),
        "{run:#?}"
    );
    assert_has(
        &rig.says("root", ["Twelve."])
            .says("judge", [PASS])
            .run(0)
            .err,
        &["cannot be enforced"],
    );
}

#[test]
fn a_judge_that_times_out_verifies_nothing() {
    let rig = Rig::judged(4);
    rig.amend(
        "skills/judge.yaml",
        json!({"constraints": {"timeout_seconds": 1}}),
    );
    assert_has(
        &rig.says("root", ["Twelve."])
            .says("judge", [say(PASS).stalled()])
            .run(5)
            .out,
        &["timeout"],
    );
}

#[test]
fn a_transport_retry_is_neither_a_correction_nor_a_revision() {
    let rig = Rig::new(shaped("root"), &[]);
    let busy = || Reply::status(503);
    let result = rig
        .says(
            "root",
            [
                busy(),
                say("a"),
                busy(),
                say("b"),
                busy(),
                say(r#"{"depth": 1}"#),
            ],
        )
        .result();
    assert_eq!(
        json!([result["status"], result["usage"]["model_calls"]]),
        json!(["passed", 3])
    );
}

#[test]
fn a_judges_model_is_its_own_else_the_variables_else_the_agents() {
    let mut rig = Rig::judged(0);
    rig.skill(
        "judge",
        "decision",
        json!({"type": "llm_prompt", "prompt": "Judge."}),
    );
    rig.says("root", [PASS])
        .says("bench", [PASS])
        .says("judge", [PASS])
        .run(0);
    rig.lab.set_env("SWARMKIT_JUDGE_MODEL", "lab/bench");
    rig.run(0);
    rig.prompt_skill("judge", "decision");
    rig.run(0);
    assert_eq!(rig.calls(["root", "bench", "judge"]), [4, 1, 1]);
}

#[test]
fn overrides_reach_agents_and_judges_and_only_a_flag_overrides_scripted() {
    let mut rig = Rig::judged(0);
    rig.lab.set_env("SWARMKIT_PROVIDER", "lab");
    rig.lab.set_env("SWARMKIT_MODEL", "ambient");
    rig.says("ambient", [PASS]).says("chosen", [PASS]).run(0);
    rig.run_with(&["--model", "chosen"]);
    assert_eq!(
        rig.calls(["ambient", "chosen", "root", "judge"]),
        [2, 2, 0, 0]
    );

    rig.topology(
        "main",
        json!({"id": "root", "model": {"provider": "scripted"}}),
        &[],
    );
    rig.lab
        .write("replies/main.yaml", "root: [From the script.]");
    assert_eq!(rig.run(0).out, "From the script.\n");
    assert_eq!(
        rig.run_with(&["--provider", "lab", "--model", "chosen"])
            .out
            .trim(),
        PASS
    );
}

#[test]
fn the_tool_model_takes_the_turns_after_a_tool_and_the_agents_own_revises() {
    let model = json!({"provider": "lab", "name": "root", "tool_model": "helper"});
    let root = with(agent("root"), json!({"model": model, "skills": ["sonar"]}));
    let rig = Rig::new(root, &[bind("judge", "post_output", "root", 1)]);
    rig.prompt_skill("sonar", "capability");
    rig.says(
        "root",
        [
            Reply::call("sonar", json!({"input": "pier"})),
            say("Revised."),
        ],
    )
    .says("helper", ["Draft."]);
    assert_eq!(
        rig.says("sonar", ["Echo at 12."])
            .says("judge", [FAIL, PASS])
            .run(0)
            .out,
        "Revised.\n"
    );
    assert_has(&rig.heard("helper"), &["Echo at 12."]);
}

#[test]
fn a_judge_that_could_not_be_reached_stops_the_run_before_any_call() {
    let rig = Rig::judged(0);
    rig.skill(
        "judge",
        "decision",
        json!({"type": "llm_prompt", "prompt": "Judge.", "model": {"provider": "nowhere"}}),
    );
    assert_has(&rig.run(1).err, &["nowhere"]);
    assert_eq!(rig.calls(["root"]), [0]);
}
