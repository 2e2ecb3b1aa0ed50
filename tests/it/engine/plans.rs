//! The plan and scope tools, `planning` and `synthesis`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::model_server::Reply;
use crate::support::rig::*;

fn team(bindings: &[Value]) -> Rig {
    let rig = Rig::new(
        leader("root", &[agent("first"), agent("second"), agent("third")]),
        bindings,
    );
    rig.says("first", ["Eleven metres.", "Twelve metres."])
        .says("second", ["Sandy floor."])
        .says("third", ["Calm water."]);
    rig
}

fn scope() -> Reply {
    Reply::call(
        "create-scope",
        json!({"source": "request", "requirements": ["Give metres"], "solution_approach": []}),
    )
}

#[test]
fn a_bad_plan_is_an_error_that_the_model_can_mend() {
    let rig = team(&[]);
    let mistakes = [
        (plan(&[task("fourth", &[])]), "no agent `fourth`"),
        (
            plan(&[task("first", &["second"]), task("second", &["first"])]),
            "cycle",
        ),
        (
            plan(&[task("first", &["ninth"])]),
            "`ninth`, which is no task",
        ),
        (
            plan(&[task("first", &[]), task("first", &[])]),
            "used twice",
        ),
        (plan(&[]), "at least one task"),
        (
            Reply::call("create-task-plan", json!({"tasks": "all"})),
            "not as the tool declares",
        ),
        (redo("first"), "no task `first` to update"),
    ];
    let replies = mistakes
        .iter()
        .map(|(reply, _)| reply.clone())
        .chain([plan(&[task("second", &[])]), say("Done.")]);
    rig.says("root", replies).run(0);
    assert_has(&rig.heard("root"), &mistakes.map(|(_, words)| words));
    assert_eq!(rig.calls(["first", "second"]), [0, 1]);
}

#[test]
fn a_task_waits_only_for_its_own_dependencies() {
    let rig = team(&[]);
    let tasks = [
        task("first", &[]),
        task("second", &[]),
        task("third", &["second"]),
    ];
    rig.says("root", [plan(&tasks)])
        .says("first", [say("Hm ").stalled()]);
    let mut command = rig.command(&["run", ".", "main", "-i", QUESTION, "--events"]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let events = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let ends = events.filter(|event| event["event"] == "task.ended");
    let ended: Vec<Value> = ends.take(2).map(|end| end["task"].clone()).collect();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(ended, [2, 3]);
}

/// The coordinator is scripted, so that its own turns take no time however busy the machine is.
#[test]
fn a_task_that_never_ends_times_out_and_its_coordinator_does_not() {
    let root = with(
        leader("root", &[agent("first")]),
        json!({"model": {"provider": "scripted"}}),
    );
    let rig = Rig::new(root, &[]);
    rig.amend_topology(json!({"runtime": {"task_timeout_seconds": 1}}));
    let script =
        json!({"root": [{"call": "delegate_to_first", "arguments": {"task": "Sound."}}, "Done."]});
    rig.write("replies/main.yaml", script.to_string());
    rig.says("first", [say("Hm ").stalled()]);
    let ends = rig.events("task.ended");
    assert_eq!(
        ends.iter().map(|end| &end["task"]).collect::<Vec<_>>(),
        [1, 0]
    );
    assert_has(&ends[0].to_string(), &["task_timeout_seconds"]);
    assert_eq!(
        ends[1]["status"], "flagged",
        "a coordinator's clock stands still while it waits"
    );
}

#[test]
fn max_concurrent_tasks_bounds_the_tasks_at_work() {
    let rig = team(&[]);
    rig.amend_topology(json!({"runtime": {"max_concurrent_tasks": 2}}));
    rig.says(
        "root",
        [
            plan(&["first", "second", "third"].map(|id| task(id, &[]))),
            say("Done."),
        ],
    );
    let (mut working, mut most) = (0, 0);
    for event in rig.run_with(&["--events"]).rows() {
        working +=
            i32::from(event["event"] == "call.started") - i32::from(event["event"] == "call.ended");
        most = most.max(working);
    }
    assert_eq!(most, 2);
}

#[test]
fn updating_a_finished_task_runs_it_and_its_dependents_again() {
    let rig = team(&[]);
    let start = plan(&[
        task("first", &[]),
        task("second", &["first"]),
        task("third", &[]),
    ]);
    let read = Reply::call("read-task-result", json!({"task_id": "third"}));
    rig.says("root", [start, redo("first"), read, say("Done.")])
        .run(0);
    assert_eq!(rig.calls(["first", "second", "third"]), [2, 2, 1]);
    assert_has(&rig.heard("first"), &["Once more."]);
    assert!(rig.heard("root").ends_with("Calm water."));
}

#[test]
fn no_edit_of_the_plan_sheds_a_flag() {
    let edits = [
        json!({"remove": ["first"]}),
        json!({"complete": true}),
        json!({"update": [{"id": "first", "agent": "second"}]}),
        json!({"add": [with(task("first", &[]), json!({"id": "again"}))]}),
    ];
    for changes in edits {
        let rig = team(&[bind("judge", "post_output", "first", 0)]);
        rig.says(
            "root",
            [plan(&[task("first", &[])]), edit(changes), say("Done.")],
        )
        .says("judge", [FAIL, PASS]);
        assert_has(&rig.run(4).out, &["[judge]: (first) No chart says so."]);
    }
}

#[test]
fn complete_drops_the_tasks_that_have_not_run() {
    let rig = team(&[bind("judge", "checkpoint", "root", 1)]);
    let start = plan(&[task("first", &[]), task("second", &["first"])]);
    rig.says(
        "root",
        [start, edit(json!({"complete": true})), say("Done.")],
    )
    .says("judge", [FAIL])
    .run(4);
    assert_eq!(rig.calls(["root", "second"]), [3, 0]);
}

#[test]
fn a_task_for_self_is_judged_and_cannot_delegate() {
    let rig = team(&[bind("judge", "post_output", "root", 0)]);
    rig.says(
        "root",
        [
            plan(&[task("self", &[])]),
            say("My own notes."),
            say("Done."),
        ],
    )
    .says("judge", [FAIL, PASS])
    .run(4);
    assert_eq!(rig.tools("root", 1), [""; 0]);
    assert_has(&rig.heard("root"), &["My own notes."]);
}

#[test]
fn a_changed_scope_is_judged_again() {
    let rig = team(&[bind("judge", "pre_synthesis", "root", 0)]);
    let widen = Reply::call(
        "update-scope",
        json!({"add_requirements": ["Name the tide"]}),
    );
    let read = Reply::call("read-scope", json!({}));
    rig.says(
        "root",
        [
            scope(),
            plan(&[task("first", &[])]),
            widen,
            read,
            say("Done."),
        ],
    )
    .says("judge", [PASS, FAIL])
    .run(4);
    for model in ["judge", "root"] {
        assert_has(&rig.heard(model), &[r#"["Give metres","Name the tide"]"#]);
    }
}

#[test]
fn planning_sends_back_an_answer_without_a_scope() {
    for key in ["scope_required", "two_phase"] {
        let rig = team(&[]);
        rig.workspace(json!({"planning": {key: true}}));
        assert_eq!(
            rig.says("root", [say("Too soon."), scope(), say("Done.")])
                .run(0)
                .out,
            "Done.\n"
        );
        assert_has(&rig.says("root", ["Never."]).run(1).err, &["scope"]);
        rig.topology("main", leader("root", &[agent("first")]), &[]);
        rig.run(0);
    }
}

#[test]
fn the_synthesis_model_writes_the_answer_under_the_same_gates() {
    let root = with(
        shaped("root"),
        json!({"children": [agent("first"), agent("second")]}),
    );
    let rig = Rig::new(root, &[bind("judge", "post_output", "root", 1)]);
    rig.workspace(
        json!({"synthesis": {"provider": "lab", "model": "writer", "prompt": "Write it up."}}),
    );
    rig.says("root", [plan(&[task("first", &[])])])
        .says("first", ["Twelve metres."])
        .says("judge", [FAIL, PASS]);
    assert_eq!(
        rig.says("writer", ["Prose.", r#"{"depth": 11}"#, r#"{"depth": 12}"#])
            .run(0)
            .out,
        "{\"depth\": 12}\n"
    );
    assert_has(
        &rig.heard("writer"),
        &[
            "Write it up.",
            QUESTION,
            "Twelve metres.",
            "No chart says so.",
        ],
    );
    assert_eq!(rig.calls(["root", "writer"]), [1, 3]);
}

#[test]
fn a_second_scope_takes_back_no_requirement() {
    let rig = team(&[bind("judge", "pre_synthesis", "root", 0)]);
    let anew = Reply::call(
        "create-scope",
        json!({"source": "me", "requirements": ["Be brief"]}),
    );
    rig.says(
        "root",
        [scope(), anew, plan(&[task("first", &[])]), say("Done.")],
    )
    .says("judge", [PASS])
    .run(0);
    assert_has(&rig.heard("judge"), &[r#"["Give metres","Be brief"]"#]);
}

#[test]
fn the_flags_of_a_long_result_reach_its_coordinator() {
    let rig = team(&[bind("judge", "post_output", "first", 0)]);
    rig.says("first", ["deep".repeat(30_000)])
        .says("judge", [FAIL]);
    rig.says("root", [plan(&[task("first", &[])]), say("Done.")])
        .run(4);
    assert_has(&rig.heard("root"), &["[cut here", "No chart says so."]);
}
