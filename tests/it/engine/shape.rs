//! The shape gate and its corrections.

use serde_json::json;

use crate::support::model_server::Reply;
use crate::support::rig::*;

const GOOD: &str = r#"{"depth": 12}"#;

#[test]
fn each_failure_is_named_placed_and_corrected() {
    let rig = Rig::new(shaped("root"), &[]);
    let echo = depth_schema().to_string();
    let cases = [
        (
            r#"Here: {"depth": 12}"#,
            "extra_text",
            "",
            1,
            "before the JSON value",
        ),
        (r#"{"depth": 12,}"#, "broken_json", "", 13, "trailing comma"),
        (
            r#"{"depth": 1, "depth": 2}"#,
            "broken_json",
            "",
            20,
            "repeated",
        ),
        (r#"{"depth": NaN}"#, "broken_json", "", 11, "NaN"),
        ("", "empty", "", 1, "no answer"),
        ("{}", "missing_key", "/depth", 2, "required"),
        (
            r#"{"depth": 1, "tide": 2}"#,
            "extra_key",
            "/tide",
            14,
            "no key",
        ),
        (r#"{"depth": "12"}"#, "wrong_type", "/depth", 11, "number"),
        (
            r#"{"depth": 1, "notes": "[\"a\"]"}"#,
            "wrong_type",
            "/notes",
            23,
            "inside a string",
        ),
        (r#"{"depth": -1}"#, "bad_value", "/depth", 11, "minimum"),
        (&echo, "schema_echoed", "", 1, "the schema itself"),
    ];
    for (reply, kind, pointer, column, words) in cases {
        let answers = rig.says("root", [reply, GOOD]).events("attempt.answered");
        let error = &answers[0]["shape"]["errors"][0];
        assert_eq!(
            json!([error["kind"], error["pointer"], error["column"]]),
            json!([kind, pointer, column]),
            "{reply}"
        );
        assert_eq!(answers[1]["shape"]["errors"], json!([]));
        assert_has(&rig.heard("root"), &[QUESTION, reply, words]);
    }
}

#[test]
fn wordless_packaging_costs_no_correction() {
    let rig = Rig::new(shaped("root"), &[]);
    let inner = r#"{"depth": 1.10, "notes": ["<think>x</think>"]}"#;
    for (before, behind) in [
        ("", ""),
        ("\n ", "\n"),
        ("```json\n", "\n```"),
        ("<think>{\"depth\": 0}</think>\n```\n", "\n```"),
    ] {
        assert_eq!(
            rig.says("root", [format!("{before}{inner}{behind}")])
                .run(0)
                .out,
            format!("{inner}\n")
        );
    }
    assert_eq!(rig.calls(["root"]), [4]);
}

#[test]
fn one_correction_names_the_prose_and_the_faults_within_it() {
    let rig = Rig::new(shaped("root"), &[]);
    rig.says("root", [r#"Sure. {"depth": -1} Done."#, GOOD])
        .run(0);
    assert_has(
        &rig.heard("root"),
        &["stands before", "stands after", "bad value at /depth"],
    );
}

#[test]
fn two_corrections_are_all_and_no_judge_sees_an_invalid_draft() {
    let rig = Rig::new(shaped("root"), &[bind("judge", "post_output", "root", 4)]);
    let run = rig.says("root", ["a", "b", "{}", GOOD]).run(6);
    assert_has(&run.err, &["missing key at /depth"]);
    assert_eq!(
        (run.out.as_str(), rig.calls(["root", "judge"])),
        ("", [3, 0])
    );
}

#[test]
fn a_truncated_or_refused_reply_is_final() {
    let rig = Rig::new(shaped("root"), &[]);
    let refusal = json!({"choices": [{"delta": {"content": null, "refusal": "No."}, "finish_reason": "stop"}]});
    let cases = [
        (
            say(r#"{"notes": [{"depth": 1}, {"dep"#).truncated(),
            "max_tokens",
        ),
        (say(GOOD).truncated(), "max_tokens"),
        (
            Reply::raw([format!("data: {refusal}\n\ndata: [DONE]\n\n")]),
            "refused",
        ),
    ];
    for (reply, cause) in cases {
        assert_has(&rig.says("root", [reply, say(GOOD)]).run(6).err, &[cause]);
    }
    assert_eq!(rig.calls(["root"]), [3]);
}

#[test]
fn an_echo_fails_even_where_it_validates() {
    let schema = json!({"type": "object", "properties": {"depth": {"type": "number"}}});
    let rig = Rig::new(with(agent("root"), json!({"output_schema": schema})), &[]);
    assert_has(&rig.says("root", [schema]).run(6).err, &["schema echoed"]);
}

#[test]
fn an_empty_reply_is_not_sent_back_as_a_turn() {
    let rig = Rig::new(shaped("root"), &[bind("judge", "post_output", "root", 0)]);
    rig.says("root", ["", GOOD])
        .says("judge", ["", PASS])
        .run(0);
    for model in ["root", "judge"] {
        let messages = rig.request(model, 1).body["messages"].clone();
        assert!(messages.as_array().unwrap().iter().all(|message| {
            message["content"]
                .as_str()
                .is_some_and(|text| !text.is_empty())
        }));
    }
}

#[test]
fn the_contract_is_stated_and_an_admission_is_pointed_out() {
    let status = json!({"enum": ["ok", "unknown"]});
    let schema = json!({"schema_version": "2", "type": "object", "properties": {"status": status}});
    let rig = Rig::new(with(agent("root"), json!({"output_schema": schema})), &[]);
    assert_has(
        &rig.says("root", [r#"{"status": "unknown"}"#]).run(0).err,
        &["status: unknown"],
    );
    assert_has(
        &rig.heard("root"),
        &[
            "You are root.",
            &status.to_string(),
            "set \"status\" to \"unknown\"",
        ],
    );
    assert_eq!(
        rig.events("attempt.answered")[0]["shape"]["schema_version"],
        "2"
    );
}

#[test]
fn native_output_is_requested_only_where_no_tool_is_offered() {
    let rig = Rig::new(
        with(shaped("root"), json!({"children": [agent("diver")]})),
        &[],
    );
    rig.says("root", [delegate("diver"), say(GOOD)])
        .says("diver", ["Twelve."])
        .run(0);
    assert_eq!(
        [0, 1].map(|turn| rig
            .request("root", turn)
            .body
            .get("response_format")
            .is_some()),
        [false, true]
    );
}

#[test]
fn a_deep_reply_to_a_recursive_schema_is_refused_without_listing_every_branch() {
    let branch =
        |op| json!({"type": "object", "properties": {"op": {"const": op}, "of": {"$ref": "#"}}});
    let schema = json!({"anyOf": [branch("not"), branch("neg"), {"type": "string"}]});
    let rig = Rig::new(with(agent("root"), json!({"output_schema": schema})), &[]);
    let reply = format!(
        "{}1{}",
        r#"{"op": "not", "of": "#.repeat(60),
        "}".repeat(60)
    );
    assert_has(
        &rig.says("root", [reply.as_str()]).run(6).err,
        &["too many alternatives"],
    );
}

#[test]
fn formats_are_asserted_for_output_and_input_under_any_draft() {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {"due": {"format": "date"}, "ref": {"format": "uuid"}},
    });
    let rig = Rig::new(with(agent("root"), json!({"output_schema": schema})), &[]);
    let sound = r#"{"due": "2030-02-28", "ref": "0b9f6c1e-52a7-4d38-9c41-7e5a2d8f3b60"}"#;
    rig.says("root", [r#"{"due": "2030-02-30", "ref": "7"}"#, sound]);
    assert_eq!(rig.run(0).out.trim(), sound);
    assert_has(&rig.heard("root"), &["the form is 2031-12-25", "/ref"]);

    rig.amend_topology(json!({"input_schema": {"type": "string", "format": "email"}}));
    assert_has(&rig.run(2).err, &["email"]);
}
