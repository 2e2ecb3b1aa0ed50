//! Command and composed skills, as checks and as tools, and who may call them.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::support::model_server::Reply;
use crate::support::rig::*;

fn composed(parts: &[&str], strategy: &str) -> Value {
    json!({"type": "composed", "composes": parts, "strategy": strategy})
}

fn use_tool(name: &str) -> Reply {
    Reply::call(name, json!({"input": "north pier"}))
}

#[test]
fn a_commands_objection_counts_with_any_exit_code_and_its_pass_only_with_0() {
    let rig = Rig::judged(0);
    rig.says("root", ["Twelve."]);
    let cases = [
        (format!("grep -qx Twelve. && echo '{PASS}'"), 0),
        (format!("echo '{PASS}'; exit 1"), 5),
        (format!("echo '{FAIL}'; exit 1"), 4),
        (format!("echo '{FAIL}'"), 4),
        (format!("echo '{PASS}'; kill -9 $$"), 5),
        ("exit 3".to_owned(), 5),
        ("true".to_owned(), 5),
    ];
    for (script, code) in cases {
        rig.commands("open", &[("judge", "decision", &script)]);
        rig.run(code);
    }
}

#[test]
fn a_consensus_has_the_worst_outcome_of_its_parts() {
    let rig = Rig::judged(0);
    ["one", "two"]
        .into_iter()
        .for_each(|part| rig.prompt_skill(part, "decision"));
    rig.skill(
        "judge",
        "decision",
        composed(&["one", "two"], "parallel-consensus"),
    );
    rig.says("root", ["Twelve."]);
    let best_first = [
        (PASS, "pass"),
        ("{}", "unrecognised"),
        ("?", "error"),
        (r#"{"verdict": "needs-revision"}"#, "needs-revision"),
        (FAIL, "fail"),
    ];
    for pair in best_first.windows(2) {
        let ends = rig
            .says("one", [pair[1].0])
            .says("two", [pair[0].0])
            .events("check.ended");
        assert_eq!(ends.len(), 3, "each part is recorded");
        assert_eq!(ends[2]["verdict"]["outcome"], pair[1].1);
    }
}

#[test]
fn a_sequence_hands_data_on_and_stops_at_the_first_objection() {
    let rig = Rig::judged(0);
    rig.commands("open", &[("shout", "capability", "tr a-z A-Z")]);
    ["one", "two"]
        .into_iter()
        .for_each(|part| rig.prompt_skill(part, "decision"));
    rig.skill(
        "judge",
        "decision",
        composed(&["one", "shout", "two"], "sequential"),
    );
    rig.says("root", ["Twelve."])
        .says("one", [PASS, FAIL, PASS])
        .says("two", [PASS])
        .run(0);
    assert_has(&rig.heard("two"), &["TWELVE."]);
    rig.run(4);
    rig.commands("open", &[("shout", "capability", "exit 1")]);
    rig.run(5);
    assert_eq!(rig.calls(["two"]), [1]);
}

#[test]
fn a_part_that_gives_only_data_verifies_nothing() {
    let rig = Rig::judged(0);
    rig.commands("open", &[("shout", "capability", "tr a-z A-Z")]);
    rig.prompt_skill("one", "decision");
    rig.says("root", ["Twelve."]).says("one", [PASS]);
    for strategy in ["parallel-consensus", "sequential"] {
        rig.skill("judge", "decision", composed(&["one", "shout"], strategy));
        rig.run(5);
    }
}

#[test]
fn a_tools_result_is_data_and_a_long_one_is_cut_for_the_model_alone() {
    let rig = Rig::new(
        with(agent("root"), json!({"skills": ["critic", "dump"]})),
        &[],
    );
    let critic = format!("echo '{FAIL}'");
    rig.commands(
        "open",
        &[
            ("critic", "decision", &critic),
            ("dump", "capability", "yes ab | head -c 150000"),
        ],
    );
    let script = [use_tool("critic"), use_tool("dump"), say("Done.")];
    rig.says("root", script.clone()).run(0);
    assert_has(
        &rig.heard("root"),
        &["No chart says so.", "[cut here: 50000 bytes"],
    );
    assert_eq!(
        rig.says("root", script).events("tool.ended")[1]["end"]["result"]
            .as_str()
            .unwrap()
            .len(),
        150_000
    );
}

#[test]
fn a_guarded_tool_runs_only_as_its_permission_says() {
    let cases = [
        ("open", vec![], true),
        ("cautious", vec![], true),
        ("strict", vec![], false),
        ("strict", vec!["--allow", "other"], false),
        ("strict", vec!["--allow", "dredge"], true),
        ("readonly", vec!["--allow", "dredge"], false),
    ];
    for (permission, flags, runs) in cases {
        let rig = Rig::new(with(agent("root"), json!({"skills": ["dredge"]})), &[]);
        rig.commands(permission, &[("dredge", "capability", ": >dredged")]);
        assert_eq!(
            rig.says("root", [use_tool("dredge"), say("Done.")])
                .run_with(&flags)
                .code,
            0
        );
        assert_eq!(
            rig.lab.root.join("dredged").exists(),
            runs,
            "{permission} {flags:?}"
        );
    }
}

#[test]
fn wrapping_a_strict_tool_approves_nothing() {
    let rig = Rig::new(
        with(agent("root"), json!({"skills": ["wrapper"]})),
        &[bind("judge", "post_output", "root", 0)],
    );
    rig.commands(
        "strict",
        &[("judge", "decision", &format!(": >ran; echo '{PASS}'"))],
    );
    rig.skill("wrapper", "capability", composed(&["judge"], "sequential"));
    assert_has(
        &rig.says("root", [use_tool("wrapper"), say("Done.")])
            .run(5)
            .out,
        &["needs approval"],
    );
    assert!(!rig.lab.root.join("ran").exists());
}

#[test]
fn requires_holds_a_tool_back_until_the_other_has_succeeded() {
    let skills = json!({"skills": ["survey", "dredge"], "requires": {"dredge": ["survey"]}});
    let rig = Rig::new(with(agent("root"), skills), &[]);
    let survey = "echo survey >>log; [ -e tried ] || { : >tried; exit 1; }";
    rig.commands(
        "open",
        &[
            ("survey", "capability", survey),
            ("dredge", "capability", "echo dredge >>log"),
        ],
    );
    let both = Reply::calls([("survey", json!({})), ("dredge", json!({}))]);
    rig.says(
        "root",
        [use_tool("dredge"), both.clone(), both, say("Done.")],
    )
    .run(0);
    assert_eq!(rig.lab.read("log"), "survey\nsurvey\ndredge\n");
    assert_has(
        &rig.heard("root"),
        &["call survey successfully before `dredge`"],
    );
}

#[test]
fn an_agent_cannot_grade_itself_through_a_part_that_gives_data() {
    let rig = Rig::judged(0);
    rig.commands("open", &[("echo", "capability", "cat")]);
    rig.skill(
        "judge",
        "decision",
        json!({"type": "composed", "strategy": "sequential", "composes": ["echo"]}),
    );
    assert_has(
        &rig.says("root", [PASS]).run(5).err,
        &["no decision skill follows"],
    );
}

#[test]
fn an_objection_counts_however_deep_among_parts_that_give_data() {
    let rig = Rig::judged(0);
    rig.commands("open", &[("shout", "capability", "tr a-z A-Z")]);
    ["guard", "last"]
        .into_iter()
        .for_each(|part| rig.prompt_skill(part, "decision"));
    rig.skill(
        "judge",
        "decision",
        composed(&["inner", "last"], "sequential"),
    );
    rig.says("root", ["Twelve."]).says("last", [PASS]);
    for strategy in ["parallel-consensus", "sequential"] {
        rig.skill(
            "inner",
            "capability",
            composed(&["guard", "shout"], strategy),
        );
        rig.says("guard", [FAIL]).run(4);
    }
    rig.says("guard", [PASS]).run(0);
    assert_has(&rig.heard("last"), &["TWELVE."]);
}

#[test]
fn a_composed_skill_keeps_its_own_timeout() {
    let rig = Rig::judged(0);
    rig.prompt_skill("slow", "decision");
    rig.skill("judge", "decision", composed(&["slow"], "sequential"));
    rig.amend(
        "skills/judge.yaml",
        json!({"constraints": {"timeout_seconds": 1}}),
    );
    let run = rig
        .says("root", ["Twelve."])
        .says("slow", [say("{").stalled()])
        .run(5);
    assert_has(&run.out, &["timeout of 1 s"]);
}
