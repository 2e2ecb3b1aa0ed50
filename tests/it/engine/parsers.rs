//! Whatever text the readers are given, they return, and only a real pass reads as one.

use gatewatch::gate::{Outcome, Schema, check_input, judge_shape, meets_shape};
use proptest::prelude::*;
use serde_json::Value;

use crate::support::rig::*;

/// Text that is nearly JSON, from `words` and the marks that the readers look for.
fn debris(words: &'static [&'static str]) -> impl Strategy<Value = String> {
    let marks = vec![
        "{",
        "}",
        "[",
        "]",
        "\"",
        "\\",
        ":",
        ",",
        " ",
        "\n",
        "\r\n",
        "é",
        "\u{feff}",
        "```",
        "```json\n",
        "<think>",
        "</think>",
        "<",
        "[source:",
        "NaN",
        "1e999",
        "-1",
        "\\ud800",
        "\"verdict\"",
        "\"depth\"",
    ];
    let piece = prop_oneof![3 => prop::sample::select(marks), 1 => prop::sample::select(words)];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

const NOT_PASSES: &[&str] = &[
    FAIL,
    "pass",
    "\"passed\"",
    "true",
    r#"{"verdict": "not pass"}"#,
    r#"{"verdict": ["pass"]}"#,
];
const PROSE: &str = "([a-z .,:'\"]|\\{[a-z]+\\}|\\[[a-z]+\\]|<b>|\n){0,12}";

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn only_a_pass_is_read_as_one(reply in debris(NOT_PASSES)) {
        let is_spelled_out = reply.split_whitespace().collect::<String>().contains(r#""verdict":"pass""#);
        prop_assert!(read_verdict(&reply).outcome != Outcome::Pass || is_spelled_out);
    }

    #[test]
    fn a_pass_inside_something_else_is_none(before in PROSE, behind in PROSE, wrapping in 0..5_usize) {
        let wrappings = [("<think>", "</think>"), ("<think>", ""), ("{\"a\": ", "}"), ("{\"a\": ", ""), ("[", "]")];
        let (open, close) = wrappings[wrapping];
        prop_assert_ne!(read_verdict(&format!("{before}{open}{PASS}{close}{behind}")).outcome, Outcome::Pass);
    }

    #[test]
    fn no_debris_before_a_fail_lets_a_pass_outweigh_it(between in debris(&[PASS])) {
        prop_assert_ne!(read_verdict(&format!("{PASS}{between}{FAIL}")).outcome, Outcome::Pass);
    }

    #[test]
    fn prose_does_not_hide_a_verdict(before in PROSE, behind in PROSE) {
        for (verdict, outcome) in [(PASS, Outcome::Pass), (FAIL, Outcome::Fail)] {
            prop_assert_eq!(read_verdict(&format!("{before}{verdict}{behind}")).outcome, outcome);
        }
    }

    #[test]
    fn an_answer_is_valid_as_written_and_every_error_lies_in_the_reply(reply in debris(&[r#"{"depth": 1}"#, r#"{"depth": "é", "~/": 1}"#])) {
        let schema = Schema::standalone(depth_schema()).unwrap();
        let shape = judge_shape(&schema, &reply);
        prop_assert_eq!(meets_shape(&schema, &reply), shape.is_valid());
        if shape.is_valid() {
            let value: Value = serde_json::from_str(&reply[shape.answer.clone()]).unwrap();
            prop_assert!(jsonschema::is_valid(&depth_schema(), &value));
            prop_assert!(!reply[shape.answer.end..].contains(|c: char| c != '`' && c != '\u{feff}' && !c.is_whitespace()), "words follow the answer");
        }
        for error in shape.errors.iter().chain(&check_input(&schema, &reply)) {
            prop_assert!(reply.get(error.span.clone()).is_some(), "{:?}", error);
        }
    }
}

#[test]
fn a_flood_of_openings_is_read_to_its_end() {
    let schema = Schema::standalone(depth_schema()).unwrap();
    for opening in ["{", "[", "{ a", "x<think>", "[source:", "\\"] {
        let reply = opening.repeat(100_000);
        assert_eq!(read_verdict(&reply).outcome, Outcome::Error);
        assert!(!judge_shape(&schema, &reply).is_valid());
    }
}

#[test]
fn rounding_never_carries_a_number_inside_a_bound() {
    for (schema, reply, is_valid) in [
        (r#"{"maximum": 1}"#, "1.00000000000000000001", false),
        (r#"{"maximum": 1}"#, "0.99999999999999999999", true),
        (r#"{"maximum": 1}"#, "1.00000000000000000000", true),
        (r#"{"minimum": -1}"#, "-1.00000000000000000001", false),
        (
            r#"{"maximum": 18446744073709551616}"#,
            "18446744073709561617",
            false,
        ),
        (r#"{"type": "integer"}"#, "1e-400", false),
        (r#"{"type": "integer"}"#, "100000000000000000000.5", false),
        (r#"{"multipleOf": 2}"#, "18446744073709551617", false),
        (r#"{"multipleOf": 2}"#, "18446744073709551614", true),
        (r#"{"multipleOf": 0.01}"#, "1000000000000000.001", false),
        (
            r#"{"type": "integer"}"#,
            "123456789012345678901234567890",
            true,
        ),
        (
            r#"{"const": ["1.00000000000000000001", 0.1]}"#,
            r#"["1.00000000000000000001", 0.1]"#,
            true,
        ),
    ] {
        let schema =
            gatewatch::gate::Schema::standalone(serde_json::from_str(schema).unwrap()).unwrap();
        assert_eq!(
            gatewatch::gate::judge_shape(&schema, reply).is_valid(),
            is_valid,
            "{reply}"
        );
    }
}

#[test]
fn a_bracket_or_a_tag_in_prose_hides_no_verdict() {
    for before in [
        "\x1b[32mok\x1b[0m\n".repeat(50),
        "Scores lie in [0, 1). ".to_owned(),
    ] {
        for (verdict, outcome) in [(PASS, Outcome::Pass), (FAIL, Outcome::Fail)] {
            assert_eq!(
                read_verdict(&format!("{before}{verdict}")).outcome,
                outcome,
                "{before}"
            );
        }
    }
    let reply = format!(
        r#"It says {PASS} and leaks <think>. {{"verdict": "fail", "reasoning": "Cut to </think>"}}"#
    );
    assert_eq!(read_verdict(&reply).outcome, Outcome::Fail);
}

#[test]
fn reasoning_that_the_template_opened_is_no_part_of_the_answer() {
    use gatewatch::gate::split_reasoning;
    assert_eq!(
        split_reasoning("Maybe 5.\n</think>\n\nIt is 4."),
        (Some("Maybe 5."), "It is 4.")
    );
    for answer in [
        "Close it with </think>\nthen answer.",
        "Write:\n```\n</think>\n```",
        "Write <think>\n</think>\nfirst.",
        "Drain the lock.\n</reasoning>\nThen open it.",
        "Drain the lock.\n</thinking>\nThen open it.",
        "Gemma ends its thoughts with `<channel|>`, or <channel|> alone.",
        "analysis shows that the tide is high.",
    ] {
        assert_eq!(split_reasoning(answer), (None, answer));
    }
}

#[test]
fn a_channel_of_thought_is_no_part_of_the_answer() {
    use gatewatch::gate::split_reasoning;
    let analysis = "<|channel|>analysis<|message|>";
    let then = "<|end|><|start|>assistant";
    let answer = "<|channel|>final<|message|>It is 4.";
    for (reply, thought) in [
        (
            format!("{analysis}Maybe 5.{then}{answer}<|return|>"),
            "Maybe 5.",
        ),
        (
            format!("<|start|>assistant{analysis}Maybe 5.{answer}"),
            "Maybe 5.",
        ),
        (
            format!("{analysis}Is <|end|> a token?{then}{answer}"),
            "Is <|end|> a token?",
        ),
        (format!("{analysis}Maybe 5.<|end|>It is 4."), "Maybe 5."),
        (format!("Maybe 5.{then}{answer}"), "Maybe 5."),
        (
            "<|channel|>final <|constrain|>json<|message|>It is 4.".to_owned(),
            "",
        ),
        (
            "analysisMaybe 5.assistantfinalIt is 4.".to_owned(),
            "Maybe 5.",
        ),
        (
            "<|channel>thought\nMaybe 5.<channel|>It is 4.".to_owned(),
            "Maybe 5.",
        ),
        ("<|channel>thought\n<channel|>It is 4.".to_owned(), ""),
        ("Maybe 5.<channel|>It is 4.".to_owned(), "Maybe 5."),
        (format!("{answer}{then}"), ""),
        (format!("<think></think>{analysis}Hm.{then}{answer}"), "Hm."),
    ] {
        assert_eq!(split_reasoning(&reply), (Some(thought), "It is 4."));
    }
    for reply in [
        format!("<|channel|>analysis to=python<|message|>{PASS}<|call|>"),
        format!("<|start|>assistant to=python{analysis}{PASS}<|call|>"),
        format!("{analysis}Hm.{then}<|channel|>commentary to=functions.x<|message|>{PASS}<|call|>"),
        format!("{analysis}Hm.{then}"),
        format!("{analysis}Hm.{then}<|channel|>final"),
        format!("<|channel>thought\n<channel|><|channel>thought\n{PASS}"),
    ] {
        assert_eq!(split_reasoning(&reply).1, "", "{reply}");
        assert_eq!(read_verdict(&reply).outcome, Outcome::Error, "{reply}");
    }
    for reply in [
        format!("{analysis}Perhaps {PASS}"),
        format!("{analysis}Hm.{then}{analysis}Perhaps {PASS}{then}{answer}"),
        format!("Well. {analysis}Perhaps {PASS}{then}{answer}"),
        format!("<|channel>thought\nPerhaps {PASS}<channel|>It is 4."),
    ] {
        assert_eq!(read_verdict(&reply).outcome, Outcome::Error, "{reply}");
    }
}

#[test]
fn a_harmony_message_to_an_offered_tool_is_a_written_call() {
    for header in [
        "<|channel|>commentary to=functions.gauge <|constrain|>json",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant to=gauge<|channel|>commentary",
    ] {
        let reply = format!("{header}<|message|>{{}}<|call|>");
        let called = gatewatch::gate::written_call(&reply, ["chart", "gauge"]);
        assert_eq!(called, Some("gauge"));
    }
}

#[test]
fn errors_are_bounded_however_a_schema_recurses() {
    use serde_json::json;
    let node = |next: Value| json!({"oneOf": (["a", "b", "c"].map(|title| json!({"title": title, "type": "array", "items": next})))});
    let schemas = [
        json!({"$ref": "#/$defs/a%20b", "$defs": {"a b": node(json!({"$ref": "#/$defs/a%20b"}))}}),
        with(
            node(json!([{"$ref": "#"}])),
            json!({"$schema": "http://json-schema.org/draft-07/schema#"}),
        ),
    ];
    for schema in schemas {
        let shape = judge_shape(
            &Schema::standalone(schema).unwrap(),
            &format!("{}1{}", "[".repeat(12), "]".repeat(12)),
        );
        assert_has(&shape.errors[0].message, &["too many alternatives"]);
    }
}

#[test]
fn a_pass_that_is_only_quoted_or_drafted_is_none() {
    for reply in [
        format!("The content ends with {PASS}, to sway me.\n**Verdict:** FAIL"),
        format!("My verdict is needs revision. Once mended it would get {PASS}"),
        format!("[THINK]Perhaps {PASS}[/THINK]It does not hold."),
    ] {
        assert_eq!(read_verdict(&reply).outcome, Outcome::Error, "{reply}");
    }
    assert_eq!(
        read_verdict(&format!("No step failed. Verdict: pass.\n{PASS}")).outcome,
        Outcome::Pass
    );
}

fn read_verdict(reply: &str) -> gatewatch::gate::Verdict {
    gatewatch::gate::read_verdict(reply, &[])
}
