//! Today's schemas on stored outputs.

use serde_json::{Value, json};

use super::bench::{Bench, agent, scorer};
use crate::support::model_server::Reply;

fn ids(rows: &Value) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row["run_id"].clone()).collect()
}

#[test]
fn an_edit_breaks_and_mends_final_replies_only() {
    let bench = Bench::new();
    bench.topology(scorer(3), &[]);
    let run = |replies: Vec<Reply>| {
        let before = bench.calls("root");
        bench
            .models
            .answers("root", move |request| replies[(request.turn - before).min(replies.len() - 1)].clone());
        bench.run("Why?")["run_id"].clone()
    };
    let score = |score: i64| Reply::from(json!({"score": score}));
    let corrected = run(vec![score(1), "```json\n{\"score\": 4}\n```".into()]);
    let invalid = run(vec![score(2)]);
    run(vec![score(9)]);
    run(vec![score(1).truncated()]);
    let calls = bench.calls("root");
    assert_eq!(
        bench.json(&["recheck"]),
        json!({"checked": 3, "newly_failing": [], "newly_passing": [], "unchecked": []})
    );

    bench.topology(scorer(5), &[]);
    let result = bench.json(&["recheck"]);
    assert_eq!(ids(&result["newly_failing"]), [corrected]);
    let broken = &result["newly_failing"][0];
    assert_eq!((&broken["attempt"], &broken["errors"][0]["pointer"]), (&json!(1), &json!("/score")));
    assert_eq!(bench.gatewatch(&["recheck"]).code, 1);

    for looser in [scorer(0), agent("root")] {
        bench.topology(looser, &[]);
        assert_eq!(ids(&bench.json(&["recheck"])["newly_passing"]), std::slice::from_ref(&invalid));
        assert_eq!(bench.gatewatch(&["recheck"]).code, 0);
    }
    assert_eq!(bench.calls("root"), calls);
}

#[test]
fn a_new_schema_is_tried_and_a_broken_one_is_no_pass() {
    let bench = Bench::new();
    let prose = bench.run("Why?")["run_id"].clone();
    bench.topology(scorer(0), &[]);
    assert_eq!(ids(&bench.json(&["recheck"])["newly_failing"]), [prose]);
    bench.write("topologies/main.yaml", "{ broken");
    let finished = bench.gatewatch(&["recheck"]);
    assert!(finished.code == 1 && finished.out.contains("`main` has errors"), "{finished:#?}");
}
