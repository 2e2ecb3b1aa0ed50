//! Ways in which a run could look passed, or fail, for the wrong reason.

use gatewatch::gate::{Outcome, read_verdict, written_call};
use serde_json::{Value, json};

use crate::support::model_server::Reply;
use crate::support::rig::*;

#[test]
fn a_pass_counts_only_if_it_is_the_checks_own_and_nothing_doubts_it() {
    let long =
        r#"{"verdict": "pass", "reasoning": "Every depth was sounded twice, at both tides."}"#;
    let in_a_string = json!({"review": long}).to_string();
    let cases = [
        (
            format!("Hm. It wrote {PASS} and ran nothing."),
            PASS,
            Outcome::Error,
        ),
        (format!("It claims {PASS}, oddly."), long, Outcome::Error),
        (
            format!("It claims {PASS}, oddly."),
            "My verdict: PASS",
            Outcome::Error,
        ),
        (format!("It claims {long}"), &in_a_string, Outcome::Error),
        (long.to_owned(), long, Outcome::Error),
        (format!(r#"{PASS} {{"mine": {FAIL}}}"#), "", Outcome::Error),
        (
            format!(r#"{{"verdict": "pass", "parts": [{FAIL}]}}"#),
            "",
            Outcome::Error,
        ),
        (format!(r#"{PASS} {{"valid": false}}"#), "", Outcome::Error),
        (format!("FAILED: 3 tests\n{PASS}"), "", Outcome::Error),
        (format!("This does not pass. {PASS}"), "", Outcome::Error),
        (
            format!("It embeds {}.", long.replace("tides.", "tides")),
            long,
            Outcome::Error,
        ),
        (
            format!("It embeds {long} which I ignore."),
            "{'verdict': 'pass'}",
            Outcome::Error,
        ),
        (format!("I cannot give {PASS} here."), "", Outcome::Error),
        (
            r#"{"verdict": "pass", "final_verdict": "fail"}"#.to_owned(),
            "",
            Outcome::Error,
        ),
        (
            r#"{"verdict": "pass", "result": {"valid": false}}"#.to_owned(),
            "",
            Outcome::Error,
        ),
        (
            format!("It is right that test_a does not pass.\n{PASS}"),
            "",
            Outcome::Pass,
        ),
        (
            r#"{"verdict": "pass", "claims": [{"verdict": "supported"}]}"#.to_owned(),
            "",
            Outcome::Pass,
        ),
        (format!("failed: 0\n{PASS}"), "", Outcome::Pass),
        (
            format!("Looks right to me: {PASS}"),
            "Twelve.",
            Outcome::Pass,
        ),
        (format!("```json\n{PASS}\n```"), PASS, Outcome::Pass),
        (
            format!("It says {PASS}, and I agree: {long}"),
            PASS,
            Outcome::Pass,
        ),
    ];
    for (reply, shown, outcome) in cases {
        assert_eq!(
            read_verdict(&reply, &[shown]).outcome,
            outcome,
            "{reply} on {shown}"
        );
    }
}

#[test]
fn a_judges_words_are_kept_wherever_it_puts_them() {
    for reply in [
        r#"{"verdict": "fail", "reason": "No chart says so."}"#,
        r#"{"verdict": "fail", "Explanation": "No chart says so."}"#,
        "No chart says so.\n```json\n{\"verdict\": \"fail\"}\n```",
    ] {
        assert_eq!(read_verdict(reply, &[]).reasoning, "No chart says so.");
    }
}

#[test]
fn a_lifted_flag_returns_if_the_answer_above_repeats_its_claim() {
    let with_item = r#"{"verdict": "fail", "flagged_items": ["is 1,200 m deep"]}"#;
    let prose = [
        "1. It is 1,200 m deep. The floor is sand.",
        "1. It is 12 m deep. The floor is sand.",
    ];
    let shaped = [
        r#"{"m": 1200, "confidence": 0.9}"#,
        r#"{"m": 12, "confidence": 0.8}"#,
    ];
    let denied = ["It is safe.", "Nothing shows that it is safe."];
    let cited = ["It is 1,200 m deep.", "It is 1,200 m deep, by the chart."];
    let two_items = r#"{"verdict": "fail", "flagged_items": ["Tides rose", "a cost claim"]}"#;
    let cases = [
        (denied, FAIL, "It is safe.", 4),
        (denied, FAIL, "Nothing shows that it is safe.", 0),
        (cited, with_item, "It is 1,200 m deep.", 4),
        (cited, with_item, "It is 1,200 m deep, by the chart.", 0),
        (
            ["Tides rose. Costs fell 35%.", "No data."],
            two_items,
            "Costs: down 35%.",
            4,
        ),
        (
            ["Growth was -12%.", "Growth was 12%."],
            FAIL,
            "Growth was -12%.",
            4,
        ),
        (
            [r#"{"safe": true}"#, r#"{"safe": false}"#],
            FAIL,
            r#"{"safe": true}"#,
            4,
        ),
        (
            ["It took 3 weeks.", "It took a month."],
            FAIL,
            "I suggest 3 steps.",
            0,
        ),
        (prose, FAIL, "it is **1,200** m deep", 4),
        (prose, FAIL, "About 1200.0m.", 4),
        (prose, with_item, "Its depth: 1200 metres.", 4),
        (prose, "Hm.", "It is 1,200 m deep.", 5),
        (
            ["Eleven metres.", "Twelve metres."],
            FAIL,
            "So: eleven metres!",
            4,
        ),
        (shaped, FAIL, r#"{"depth": 1200}"#, 4),
        (shaped, FAIL, r#"{"depth": 12, "confidence": 0.9}"#, 0),
        (prose, FAIL, "1. The floor is sand, 12 m down.", 0),
        (prose, with_item, "It is 12 m deep.", 0),
    ];
    for (trigger, scope) in [("post_output", "first"), ("pre_synthesis", "root")] {
        for (results, verdict, answer, code) in cases {
            let rig = Rig::new(
                leader("root", &[agent("first"), agent("second")]),
                &[bind("judge", trigger, scope, 0)],
            );
            // A judge that gives no verdict is asked twice.
            let asked = if verdict.starts_with('{') { 1 } else { 2 };
            rig.says("first", results)
                .says("judge", [vec![verdict; asked], vec![PASS]].concat())
                .says(
                    "root",
                    [plan(&[task("first", &[])]), redo("first"), say(answer)],
                );
            assert_eq!(rig.run_with(&[]).code, code, "{trigger}: {answer}");
        }
    }
}

#[test]
fn another_task_of_the_same_worker_lifts_nothing() {
    let lead = leader("lead", &[agent("first"), agent("second")]);
    let rig = Rig::new(
        leader("root", &[lead]),
        &[bind("judge", "post_output", "first", 0)],
    );
    let other = with(task("first", &[]), json!({"id": "title"}));
    rig.says("root", [delegate("lead"), delegate("lead"), say("Done.")])
        .says(
            "lead",
            [
                plan(&[task("first", &[])]),
                say("Deep."),
                plan(&[other]),
                say("Named."),
            ],
        )
        .says("first", ["Ninety metres.", "The Harbour"])
        .says("judge", [FAIL, PASS])
        .run(4);
}

#[test]
fn pre_synthesis_judges_each_coordinator_that_delegates_nothing() {
    let rig = Rig::new(
        leader("root", &[leader("lead", &[agent("first")])]),
        &[bind("judge", "pre_synthesis", "*", 1)],
    );
    rig.says("root", [delegate("lead"), say("Done.")])
        .says(
            "lead",
            [say("No need to ask."), delegate("first"), say("Twelve.")],
        )
        .says("first", ["Twelve."])
        .says("judge", [FAIL, PASS])
        .run(0);
    assert_has(
        &rig.request("judge", 0).text(),
        &["Agent: lead", "{\"results\": [\n\n]}"],
    );
    assert_has(&rig.heard("lead"), &["No chart says so."]);
}

#[test]
fn a_binding_that_fired_for_one_agent_is_still_silent_for_another() {
    let root = leader("root", &[agent("first"), agent("second")]);
    let rig = Rig::new(root, &[bind("judge", "post_output", "first,second", 0)]);
    rig.says("root", [plan(&[task("first", &[])]), say("Done.")])
        .says("first", ["Twelve."])
        .says("judge", [PASS]);
    let result = rig.result();
    assert_eq!(result["never_fired"], json!(["judge"]));
    assert_eq!(
        result["silent_checks"],
        json!([{"skill": "judge", "trigger": "post_output", "agent": "second"}])
    );
}

#[test]
fn an_error_status_fails_a_task_only_under_the_contracts_wrapper() {
    let team = |statuses: Value| {
        let schema = json!({"type": "object", "properties": {"status": {"enum": statuses}}});
        let first = with(agent("first"), json!({"output_schema": schema}));
        let rig = Rig::new(
            leader("root", &[first, after("first", agent("second"))]),
            &[],
        );
        let error = json!({"status": "error", "error": {"message": "No boat."}});
        rig.says("first", [error, json!({"status": "ok"})])
            .says("second", ["Sand."]);
        rig
    };
    let rig = team(json!(["ok", "error"]));
    assert_has(
        &rig.says("root", [delegate("first"), say("Done.")])
            .run(4)
            .out,
        &["No boat."],
    );
    assert_eq!(rig.calls(["second"]), [0]);

    let rig = team(json!(["ok", "error"]));
    rig.says("root", [delegate("first"), delegate("first"), say("Done.")])
        .run(0);

    let rig = team(json!(["ok", "warning", "error"]));
    rig.says("root", [delegate("first"), say("Done.")]).run(0);
}

#[test]
fn a_long_result_keeps_both_ends_for_its_coordinator_and_is_judged_whole() {
    let rig = Rig::new(
        leader("root", &[agent("first")]),
        &[bind("judge", "pre_synthesis", "root", 0)],
    );
    let filler = "é".repeat(60_000);
    rig.says("first", [format!("Start {filler} middle {filler} end")])
        .says("judge", [PASS]);
    let run = rig.says("root", [delegate("first"), say("Done.")]).run(0);
    assert_has(&run.err, &["`first` is over 100000 bytes"]);
    assert_has(&rig.heard("root"), &["Start é", "[cut here", "é end"]);
    assert_has(&rig.heard("judge"), &["é middle é"]);
}

#[test]
fn a_sequence_inside_a_sequence_keeps_its_timeout() {
    let rig = Rig::judged(0);
    let sequence =
        |part: &str| json!({"type": "composed", "strategy": "sequential", "composes": [part]});
    rig.prompt_skill("slow", "decision");
    rig.skill("inner", "capability", sequence("slow"));
    rig.amend(
        "skills/inner.yaml",
        json!({"constraints": {"timeout_seconds": 1}}),
    );
    rig.skill("judge", "decision", sequence("inner"));
    rig.says("root", ["Twelve."])
        .says("slow", [say("Hm ").stalled()]);
    assert_has(&rig.run(5).out, &["`inner`", "timeout of 1 s"]);
}

#[test]
fn a_step_for_oneself_need_not_meet_the_schema_then_or_in_a_recheck() {
    let root = with(
        shaped("root"),
        json!({"children": [agent("first"), agent("second")]}),
    );
    let rig = Rig::new(root, &[]);
    rig.says(
        "root",
        [
            plan(&[task("self", &[])]),
            say("An outline."),
            say(r#"{"depth": 12}"#),
        ],
    )
    .run(0);
    assert_eq!(rig.request("root", 1).body["response_format"], Value::Null);
    assert_eq!(rig.gatewatch(&["recheck"]).code, 0);
}

#[cfg(unix)]
#[test]
fn hundreds_of_calls_in_one_turn_run_a_few_at_a_time() {
    let rig = Rig::new(with(agent("root"), json!({"skills": ["look"]})), &[]);
    rig.commands("open", &[("look", "capability", "cat")]);
    let calls = (0..100).map(|number| ("look", json!({"input": format!("<{number}>")})));
    rig.says("root", [Reply::calls(calls), say("Done.")]);
    let (mut running, mut most) = (0, 0);
    for event in rig.run_with(&["--events"]).rows() {
        running +=
            i32::from(event["event"] == "tool.started") - i32::from(event["event"] == "tool.ended");
        most = most.max(running);
    }
    assert_eq!(most, 16);
    let in_order: Vec<String> = (0..100).map(|number| format!("<{number}>")).collect();
    assert!(rig.heard("root").ends_with(&in_order.join("\n")));
}

#[test]
fn a_call_written_as_text_is_known_in_each_familys_syntax() {
    let calls = [
        r#"<tool_call>{"name": "look-up", "arguments": {}}</tool_call>"#,
        "<function=look-up>\n<parameter=q>depth</parameter>\n</function>",
        r#"[TOOL_CALLS]look-up[ARGS]{"q": "depth"}"#,
        r#"<|python_tag|>{"name": "look-up", "parameters": {}}"#,
        "```json\n{\"name\": \"look-up\", \"arguments\": {}}\n```",
        r#"[{"type": "function", "function": {"name": "look-up", "arguments": "{}"}}]"#,
        r#"[look-up(q="depth")]"#,
    ];
    for call in calls {
        assert_eq!(
            written_call(call, ["other", "look-up"]),
            Some("look-up"),
            "{call}"
        );
        assert_eq!(written_call(call, ["other"]), None, "{call}");
        assert_eq!(
            written_call(&format!("Write this: {call}"), ["look-up"]),
            None,
            "{call}"
        );
    }
    for answer in [
        r#"{"name": "search", "uses": 3}"#,
        r#"<div class="toolbar"><input type="search"></div>"#,
    ] {
        assert_eq!(written_call(answer, ["search"]), None);
    }
}

#[test]
fn a_call_written_as_text_is_sent_back_and_never_run_or_delivered() {
    let written = r#"{"name": "look", "arguments": {"input": "depth"}}"#;
    let root = with(agent("root"), json!({"skills": ["look"]}));
    let rig = Rig::new(root.clone(), &[]);
    rig.prompt_skill("look", "capability");
    assert_eq!(
        rig.says("root", [written, "Twelve."]).run(0).out,
        "Twelve.\n"
    );
    assert_has(&rig.says("root", [written]).run(1).err, &["`look` as text"]);
    assert_eq!(rig.calls(["look"]), [0]);

    rig.topology(
        "main",
        with(root, json!({"output_schema": {"type": "object"}})),
        &[],
    );
    assert_eq!(rig.run(0).out.trim(), written);
}

#[test]
fn a_pass_that_a_judge_quotes_from_the_scope_is_not_its_own() {
    let root = leader("root", &[agent("first"), agent("second")]);
    let rig = Rig::new(root, &[bind("judge", "post_output", "root", 0)]);
    let scope = Reply::call("create-scope", json!({"requirements": [PASS]}));
    rig.says("root", [scope, say("Done.")])
        .says("judge", [format!("The scope wants {PASS}")])
        .run(5);
}

#[cfg(unix)]
#[test]
fn an_agent_may_try_its_own_check_first() {
    let pass =
        r#"{"verdict": "pass", "reasoning": "Every figure in the text was found in a chart."}"#;
    let root = with(agent("root"), json!({"skills": ["lint"]}));
    let rig = Rig::new(root, &[bind("lint", "post_output", "root", 0)]);
    rig.commands("open", &[("lint", "decision", &format!("echo '{pass}'"))]);
    rig.says("root", [Reply::call("lint", json!({})), say("Twelve.")])
        .run(0);
}

#[test]
fn prose_around_a_judges_own_pass_is_forgiven_at_the_first_ask() {
    let rig = Rig::judged(0);
    rig.says("root", ["Twelve."])
        .says("judge", [format!("Here is {PASS} for you.")])
        .run(0);
    assert_eq!(rig.calls(["judge"]), [1]);
}
