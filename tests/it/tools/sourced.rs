//! The `sourced` check, and the sources of `cited-numbers`.

use gatewatch::run::{SourceText, ToolEnd};
use serde_json::{Value, json};

use super::checks::Checks;

fn shop() -> Value {
    let text = r#"{"order": "ORD-7731", "refund": 49.9, "note": "It broke."}"#;
    json!([{"name": "shop", "text": text}])
}

/// The verdict of `sourced` on `content`, with the shop as its source.
async fn judge(content: impl ToString, mut arguments: Value) -> Value {
    arguments["content"] = content.to_string().into();
    arguments["sources"] = shop();
    Checks::new(&[]).ask("sourced", arguments).await.unwrap()
}

#[tokio::test]
async fn the_verdict_places_each_value_and_says_what_the_source_gives() {
    let verdict = judge("Voilà ORD-7731. We refunded €94.90. Thanks.", json!({})).await;
    assert_eq!(verdict["verdict"], "fail");
    assert_eq!(
        verdict["unsourced"],
        json!([{"text": "€94.90", "start": 28, "end": 34}])
    );
    assert_eq!(verdict["flagged_items"], json!(["We refunded €94.90."]));
    let reasoning = verdict["reasoning"].as_str().unwrap();
    let expected = "€94.90 is in no source; the nearest is 49.9, \
                    where shop says `\"refund\": 49.9`.";
    assert!(reasoning.starts_with(expected), "{reasoning}");

    let verdict = judge("We refunded $49.90.", json!({})).await;
    assert_eq!(
        (&verdict["verdict"], &verdict["unsourced"]),
        (&json!("pass"), &json!([]))
    );
}

#[tokio::test]
async fn every_unsourced_value_is_returned() {
    let content: String = (100..150)
        .map(|price| format!("It is ${price}.\n"))
        .collect();
    let verdict = judge(content, json!({})).await;
    assert_eq!(verdict["unsourced"].as_array().unwrap().len(), 50);
}

#[tokio::test]
async fn ignore_and_kinds_choose_what_counts() {
    let scored = json!({"review": {"score": 8}, "refund": 49.9}).to_string();
    let quoted = r#"ORD-1234 says "it came in pieces"."#;
    for (content, arguments, expected) in [
        (&*scored, json!({}), vec!["8"]),
        (&scored, json!({"ignore": ["score"]}), vec![]),
        (&scored, json!({"ignore": ["review"]}), vec![]),
        (&scored, json!({"ignore": ["/*/score"]}), vec![]),
        (&scored, json!({"ignore": ["/score"]}), vec!["8"]),
        (quoted, json!({}), vec!["ORD-1234"]),
        (
            quoted,
            json!({"kinds": ["quotation"]}),
            vec!["it came in pieces"],
        ),
    ] {
        let verdict = judge(content, arguments.clone()).await;
        let unsourced = verdict["unsourced"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["text"]);
        assert_eq!(Vec::from_iter(unsourced), expected, "{arguments}");
    }
}

#[tokio::test]
async fn the_names_of_tasks_and_agents_are_not_values() {
    let row = json!({"task": "17", "agent": "worker-101", "result": {"task": 18}});
    let verdict = judge(json!({"results": [row]}), json!({})).await;
    assert_eq!(verdict["flagged_items"], json!([r#""task":18"#]));
}

#[tokio::test]
async fn an_echoed_argument_is_no_source() {
    let call = r#"{"id": "card_5521"}"#;
    let source = json!({"name": "pay", "text": "No card_5521", "arguments": call});
    let arguments = json!({"content": "I used card_5521.", "sources": [source]});
    let verdict = Checks::new(&[]).ask("sourced", arguments).await.unwrap();
    assert_eq!(verdict["verdict"], "fail");
}

#[tokio::test]
async fn it_cannot_decide_without_sources_or_kinds() {
    let checks = Checks::new(&[]);
    for (arguments, cause) in [
        (json!({"content": "Fine."}), "give `sources`"),
        (
            json!({"content": "7", "sources": [], "kinds": []}),
            "`kinds` is empty",
        ),
        (
            json!({"content": "7", "sources": [], "kinds": ["number"]}),
            "kinds[0]",
        ),
        (json!({"content": "7", "sources": ["7"]}), "sources[0]"),
    ] {
        let error = checks.ask("sourced", arguments).await.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn given_sources_cited_numbers_holds_the_evidence_to_them() {
    let checks = Checks::new(&[]);
    for (figure, sources, expected) in [
        ("49.90", shop(), "pass"),
        ("80", shop(), "fail"),
        ("80", json!([]), "fail"),
        ("80", json!(null), "pass"),
    ] {
        let claim = json!({"claim": figure, "evidence": format!("I saw {figure}.")});
        let arguments = json!({"content": claim, "sources": sources});
        let verdict = checks.ask("cited-numbers", arguments).await.unwrap();
        assert_eq!(verdict["verdict"], expected, "{figure} {sources}");
    }
}

#[tokio::test]
async fn evidence_that_holds_a_figure_without_stating_it_is_no_way_round() {
    let checks = Checks::new(&[]);
    for (claim, evidence, expected) in [
        ("The refund is $8080", "ticket ORD-8080", "fail"),
        ("It is order 8080", "ticket ORD-8080", "fail"),
        ("7 outages", "seven outages", "fail"),
        ("It is order 7731", "ticket ORD-7731", "pass"),
    ] {
        let content = json!({"claim": claim, "evidence": evidence});
        let arguments = json!({"content": content, "sources": shop()});
        let verdict = checks.ask("cited-numbers", arguments).await.unwrap();
        assert_eq!(verdict["verdict"], expected, "{claim}");
    }
}

#[tokio::test]
async fn an_answer_with_the_shape_of_task_results_is_judged_whole() {
    let checks = Checks::new(&[]);
    let content = json!({"results": [{"task": "Refund $94.90", "agent": "a", "result": "Done"}]});
    for check in ["sourced", "cited-numbers"] {
        for (trigger, expected) in [("checkpoint", "pass"), ("post_output", "fail")] {
            let arguments = json!({"content": content, "sources": shop(), "trigger": trigger});
            let verdict = checks.ask(check, arguments).await.unwrap();
            assert_eq!(verdict["verdict"], expected, "{check} {trigger}");
        }
    }
}

#[test]
fn only_a_failed_tools_own_words_are_a_source() {
    for (error, expected) in [
        ("`pay` exited with code 75", "Paid 12"),
        (
            "`pay` exited with code 75. Its log ends:\nLimit 50",
            "Limit 50\nPaid 12",
        ),
        ("the tool reported an error: Limit 50", "Limit 50\nPaid 12"),
    ] {
        let end = ToolEnd {
            result: "Paid 12".into(),
            error: Some(error.into()),
            ..ToolEnd::default()
        };
        assert_eq!(SourceText::of_result("pay", &end, None).text, expected);
    }
}
