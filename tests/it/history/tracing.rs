//! Values traced through whole runs, and the sources that checks and judges are given.

use gatewatch::eval::save_canary;
use gatewatch::run::{Status, TaskId};
use gatewatch::session::rejudge_request;
use serde_json::{Value, json};

use crate::support::model_server::Reply;
use crate::support::rig::*;
use crate::support::stored::watch;

const ORDER: &str = r#"{"order": "ORD-7731", "refund": 49.90, "till": "north pier"}"#;

/// `orders` has the tool `shop-lookup`, and `sourced` is the built-in check.
fn shop(others: &[Value], bindings: &[Value]) -> Rig {
    let rig = Rig::plain();
    let orders = with(agent("orders"), json!({"skills": ["shop-lookup"]}));
    rig.topology(
        "main",
        leader("root", &[&[orders], others].concat()),
        bindings,
    );
    rig.commands(
        "open",
        &[("shop-lookup", "capability", &format!("echo '{ORDER}'; cat"))],
    );
    let mut workspace: Value = serde_json::from_str(&rig.read("workspace.yaml")).unwrap();
    workspace["mcp_servers"] = json!([{"id": "checks", "command": ["gatewatch", "checks"]}]);
    rig.workspace(workspace);
    rig.skill(
        "sourced",
        "decision",
        json!({"type": "mcp_tool", "server": "checks", "tool": "sourced"}),
    );
    rig
}

fn look_up(input: &str) -> Reply {
    Reply::call("shop-lookup", json!({"input": input}))
}

fn traced(rig: &Rig, value: &str) -> Vec<Value> {
    rig.gatewatch(&["trace", ".", "last", value, "--json"])
        .rows()
}

#[test]
fn a_changed_figure_is_traced_to_the_attempt_that_changed_it() {
    let rig = shop(&[], &[]);
    let orders = with(
        agent("orders"),
        json!({"skills": ["shop-lookup"], "output_schema": {"type": "object"}}),
    );
    rig.topology("main", leader("root", &[orders]), &[]);
    rig.says(
        "orders",
        [
            look_up("mine"),
            say("It was $49.90."),
            say(r#"{"refund": "$94.90"}"#),
        ],
    )
    .says(
        "root",
        [delegate("orders"), say("ORD-7731 got $94.90 back.")],
    )
    .run(0);

    let report = rig.gatewatch(&["trace", ".", "last"]).out;
    assert_has(
        &report,
        &[
            "$94.90 first appears in orders, attempt 2, a schema correction",
            "Attempt 1 and shop-lookup say 49.90.",
            "root, attempt 1 repeats it",
            "1 value in no source, of 2",
        ],
    );
    let [wrong] = &traced(&rig, "94.9")[..] else {
        panic!("{report}")
    };
    assert_eq!(
        (&wrong["state"], &wrong["nearest"]),
        (&json!("unsourced"), &json!("49.90"))
    );
    assert_eq!(wrong["first"], json!({"agent": "orders", "attempt": 1}));
    assert_eq!(
        traced(&rig, "ORD-7731")[0]["source"],
        json!({"kind": "tool", "name": "shop-lookup"})
    );
    assert_eq!(rig.gatewatch(&["trace", ".", "last", "12345"]).code, 1);

    for command in [
        &["show", ".", "last"][..],
        &["export", ".", "last", "--format", "markdown"],
    ] {
        assert_has(
            &rig.gatewatch(command).out,
            &["1 value in no source: $94.90"],
        );
    }
    let otlp = rig
        .gatewatch(&["export", ".", "last", "--format", "otlp"])
        .out;
    assert_has(
        &otlp,
        &[r#""gatewatch.unsourced_values","value":{"intValue":"1"}"#],
    );
}

#[test]
fn a_worker_has_the_sources_of_what_it_depends_on_and_not_of_its_neighbours() {
    for (depends_on, code) in [(&["orders"][..], 0), (&[], 4)] {
        let rig = shop(
            &[agent("writer")],
            &[bind("sourced", "post_output", "writer", 0)],
        );
        rig.amend_topology(json!({"runtime": {"max_concurrent_tasks": 1}}));
        rig.says(
            "root",
            [
                plan(&[task("orders", &[]), task("writer", depends_on)]),
                say("Done."),
            ],
        )
        .says("orders", [look_up("mine"), say("It was $49.90.")])
        .says("writer", ["We refunded $49.90."])
        .run(code);
        if code == 4 {
            let rows = traced(&rig, "49.90");
            assert_eq!(rows.last().unwrap()["first"]["agent"], "writer");
        }
    }
}

#[test]
fn a_models_words_are_no_source_however_they_come_back() {
    let rig = shop(&[], &[bind("sourced", "post_output", "root", 1)]);
    let orders = with(agent("orders"), json!({"skills": ["shop-lookup", "guess"]}));
    rig.amend_topology(json!({"agents": {"root": leader("root", &[orders])}}));
    rig.prompt_skill("guess", "capability");
    let both = Reply::calls([
        ("shop-lookup", json!({"input": "card_5521904"})),
        ("guess", json!({"input": "?"})),
    ]);
    rig.says("guess", ["About 37%."])
        .says("orders", [both, say("card_5521904, 37%")])
        .says(
            "root",
            [delegate("orders"), say("card_5521904 got 37% back.")],
        )
        .run(4);
    assert_eq!(traced(&rig, "37%")[0]["first"]["agent"], "guess");
    let places: Vec<_> = traced(&rig, "card_5521904")
        .iter()
        .map(|row| json!([row["place"], row["state"]]))
        .collect();
    assert_eq!(
        places,
        [
            json!(["answer", "unsourced"]),
            json!(["arguments", "unsourced"])
        ]
    );
}

#[test]
fn a_judge_is_shown_the_passage_behind_a_value_and_the_record_holds_each_source_once() {
    let rig = shop(
        &[],
        &[
            bind("judge", "post_output", "root", 0),
            bind("sourced", "post_output", "root", 0),
        ],
    );
    rig.says("orders", [look_up("mine"), say("$49.90.")])
        .says("root", [delegate("orders"), say("We refunded $49.90.")])
        .says("judge", [PASS])
        .run(0);
    assert_has(
        &rig.heard("judge"),
        &[
            "source-passage",
            r#"source="shop-lookup""#,
            r#""refund": 49.90"#,
        ],
    );
    let run = rig.history().load("last").unwrap();
    assert!(
        !run.tools
            .last()
            .unwrap()
            .start
            .arguments
            .contains("north pier")
    );
}

#[tokio::test]
async fn a_rejudge_and_a_saved_canary_keep_the_attempts_sources() {
    let rig = shop(&[], &[bind("sourced", "post_output", "root", 1)]);
    rig.says("orders", [look_up("mine"), say("$49.90.")])
        .says(
            "root",
            [
                delegate("orders"),
                say("It was $94.90."),
                say("It was $49.90."),
            ],
        )
        .run(0);
    let (session, run) = (rig.session(), rig.history().load("last").unwrap());
    for (attempt, must_pass) in [(0, false), (1, true)] {
        save_canary(
            &session.workspace(),
            &run,
            TaskId::ROOT,
            attempt,
            0,
            must_pass,
        )
        .unwrap();
    }
    assert_eq!(rig.gatewatch(&["prove"]).code, 0);

    // In this process, `gatewatch` would be the test itself.
    let workspace = rig.read("workspace.yaml");
    rig.write(
        "workspace.yaml",
        workspace.replace(
            "\"gatewatch\"",
            &json!(crate::support::lab::BINARY).to_string(),
        ),
    );
    let session = rig.session();
    for (attempt, status) in [(0, Status::Flagged), (1, Status::Passed)] {
        let request = rejudge_request(&session.workspace(), &run, TaskId::ROOT, attempt).unwrap();
        assert_eq!(watch(&session, request).await.status(), Some(status));
    }
    session.close().await;
}

#[test]
fn an_eval_counts_unsourced_values_with_no_check_bound() {
    let rig = Rig::plain();
    rig.says("root", ["It is 12 m deep and 340 m wide."]);
    let cases =
        json!([{"id": "depth", "input": "Is it 12 m deep?", "expect": {"not_empty": true}}]);
    rig.write(
        "evals/set.yaml",
        json!({"metadata": {"id": "set"}, "target": "main", "cases": cases}).to_string(),
    );
    assert_has(
        &rig.gatewatch(&["eval", ".", "set"]).out,
        &["1 of 1 case passed", "1 value in no source"],
    );
}
