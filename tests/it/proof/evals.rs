//! `eval`: expectations, its report, JUnit and cancelling.

use gatewatch::eval::{EvalOptions, eval, eval_set};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::support::model_server::Reply;
use crate::support::rig::{Rig, agent, with};
use crate::support::stored::{scorer, verdict};

/// One case for each expectation, named `c0`, `c1` and so on, as is its input.
fn write_set(rig: &Rig, expectations: impl IntoIterator<Item = Value>) {
    let case = |(index, expect)| {
        let name = format!("c{index}");
        json!({"id": name, "input": name, "expect": expect})
    };
    let cases: Vec<Value> = expectations.into_iter().enumerate().map(case).collect();
    let set = json!({
        "apiVersion": "swarmkit/v1",
        "kind": "EvalSet",
        "metadata": {"id": "smoke"},
        "target": "main",
        "cases": cases,
    });
    rig.write("evals/smoke.yaml", set.to_string());
}

#[test]
fn each_expectation_can_pass_and_fail() {
    let rig = Rig::plain();
    for judge in ["kind", "harsh", "mute"] {
        rig.prompted(judge, "decision", "Judge it.");
    }
    rig.prompted("lookup", "capability", "Look it up.");
    rig.topology(
        "main",
        with(agent("root"), json!({"skills": ["lookup"]})),
        &[],
    );
    rig.models.answers("root", |request| match request.text() {
        text if text.contains("Rubric:") => verdict(
            if text.contains("a poem") {
                "fail"
            } else {
                "pass"
            },
            "",
        )
        .into(),
        text if text.contains("Found.") => Reply::from("The Cache helped."),
        _ => Reply::call("lookup", json!({"input": "cache"})),
    });
    rig.models
        .says("lookup", ["Found."])
        .says("kind", [verdict("pass", "")]);
    rig.models
        .says("harsh", [verdict("fail", "No.")])
        .says("mute", [json!({"valid": true})]);
    let pairs = [
        (
            json!({"contains": ["cache"]}),
            json!({"contains": ["disk"]}),
        ),
        (
            json!({"not_contains": ["disk"]}),
            json!({"not_contains": ["CACHE"]}),
        ),
        (json!({"regex": "Cache \\w+"}), json!({"regex": "^Cache"})),
        (
            json!({"equals": " The Cache helped.\n"}),
            json!({"equals": "the cache helped."}),
        ),
        (json!({"not_empty": true}), json!({"status": "flagged"})),
        (
            json!({"used_skills": ["lookup"]}),
            json!({"used_skills": ["kind"]}),
        ),
        (json!({"judge": "kind"}), json!({"judge": "harsh"})),
        (
            json!({"judge": "kind", "min_confidence": 0.8}),
            json!({"judge": "kind", "min_confidence": 0.9}),
        ),
        (
            json!({"rubric": "It is prose."}),
            json!({"rubric": "It is a poem."}),
        ),
        (json!({}), json!({"judge": "mute"})),
    ];
    write_set(
        &rig,
        pairs.into_iter().flat_map(|(met, unmet)| [met, unmet]),
    );
    let results = rig.json(&["eval", ".", "smoke"]);
    let passed: Vec<_> = results["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case["passed"] == true)
        .collect();
    assert_eq!(passed, [true, false].repeat(10), "{results:#}");
    assert_eq!(rig.listed("run_id", &[]).len(), 20);
    assert_eq!(results["scripted"], false);
    assert!(
        rig.gatewatch(&["eval", ".", "smok"])
            .err
            .contains("did you mean `smoke`?")
    );
}

#[test]
fn the_report_shows_flakiness_and_where_retries_went() {
    let rig = Rig::plain();
    rig.checked(scorer(0), 1);
    rig.models.says(
        "root",
        ["{}", "{\"score\": 1}", "{\"score\": 2}", "{\"score\": 3}"],
    );
    rig.models
        .says("check", [verdict("fail", "No."), verdict("pass", "")]);
    write_set(&rig, [json!({"contains": ["2"]})]);
    let results = rig.json(&["eval", ".", "smoke", "--repeat", "2", "--jobs", "1"]);
    assert_eq!(
        (&results["passed"], &results["flaky"]),
        (&json!(false), &json!(["c0"]))
    );
    let per_call = (results["usage"]["input_tokens"].as_u64().unwrap()
        + results["usage"]["output_tokens"].as_u64().unwrap())
        / 7;
    let gate = |check: &str, trigger: Value, failure: &str, calls: u64| {
        json!({"agent": "root", "check": check, "trigger": trigger, "judged": 2, "passed_first": 1,
               "failures": {failure: 1}, "retries": 1, "retry_tokens": calls * per_call})
    };
    let gates = [
        gate("output_schema", Value::Null, "missing key", 1),
        gate("check", json!("post_output"), "fail", 2),
    ];
    assert_eq!(results["gates"], json!(gates));
}

#[test]
fn model_text_stays_text_in_junit() {
    let rig = Rig::plain();
    rig.checked(agent("root"), 0);
    rig.models.says(
        "check",
        [verdict("fail", "</failure>]]> & \"\u{1b}\u{0}\u{ffff}")],
    );
    write_set(&rig, [json!({}), json!({"status": "flagged"})]);
    assert_eq!(
        rig.gatewatch(&["eval", ".", "smoke", "--junit", "out.xml"])
            .code,
        1
    );
    let xml = rig.read("out.xml");
    assert!(
        xml.contains("tests=\"2\" failures=\"1\"") && xml.contains("&lt;/failure&gt;]]&gt; &amp;"),
        "{xml}"
    );
    assert!(
        xml.matches("</failure>").count() == 1 && !xml.contains(['\u{1b}', '\0', '\u{ffff}']),
        "{xml}"
    );
}

#[tokio::test]
async fn a_cancelled_eval_does_not_pass_and_leaves_no_run_open() {
    let rig = Rig::plain();
    rig.models.answers("root", |request| {
        if request.text().contains("c0") {
            Reply::from("Fine.")
        } else {
            Reply::from("Half").stalled()
        }
    });
    write_set(&rig, vec![json!({}); 6]);
    let session = rig.session();
    let evaluating = async move {
        let (set, cancel) = (
            eval_set(&session.workspace(), "smoke").unwrap(),
            CancellationToken::new(),
        );
        let options = EvalOptions {
            jobs: 3,
            ..EvalOptions::default()
        };
        eval(&session, &set, &options, &cancel, |_| cancel.cancel())
            .await
            .unwrap()
    };
    let results = tokio::spawn(evaluating).await.unwrap();
    assert!(results.cancelled && !results.passed && results.cases.len() == 1);
    assert_eq!(
        rig.listed("status", &[]),
        ["cancelled", "cancelled", "passed"]
    );
}

#[test]
fn a_name_never_picks_another_set_than_its_own() {
    let rig = Rig::plain();
    for (file, id) in [
        ("dev/smoke", "quick"),
        ("prod/smoke", "thorough"),
        ("base", "base"),
    ] {
        let set =
            json!({"metadata": {"id": id}, "target": "main", "cases": [{"id": "a", "input": "?"}]});
        rig.write(&format!("evals/{file}.yaml"), set.to_string());
    }
    let workspace = rig.session().workspace();
    for name in [
        "thorough",
        "evals/prod/smoke.yaml",
        "../swarm/evals/prod/smoke.yaml",
        "prod/smoke",
    ] {
        assert_eq!(eval_set(&workspace, name).unwrap().id, "thorough");
    }
    assert!(
        eval_set(&workspace, "smoke")
            .unwrap_err()
            .to_string()
            .contains("give its path")
    );
    assert!(eval_set(&workspace, "base.strict").is_err());
}

#[test]
fn typography_does_not_hide_a_text() {
    let rig = Rig::plain();
    let answer =
        "I can\u{2019}t go 5\u{a0}km\u{2014}the cafe\u{301} is \u{201c}shut\u{201d}\u{2026}";
    rig.models.answers("root", move |_| answer);
    write_set(
        &rig,
        [json!({"contains": ["5 km-the café is \"shut\"..."]})],
    );
    assert_eq!(rig.gatewatch(&["eval", ".", "smoke"]).code, 0);
    write_set(&rig, [json!({"not_contains": ["I can't"]})]);
    assert_eq!(rig.gatewatch(&["eval", ".", "smoke"]).code, 1);
    let mocked = ["eval", ".", "smoke", "--provider", "mock"];
    assert_eq!(rig.json(&mocked)["scripted"], true);
    assert!(rig.gatewatch(&mocked).out.contains("scripted"));
}
