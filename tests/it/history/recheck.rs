//! Today's schemas on stored outputs.

use serde_json::{Value, json};

use crate::support::model_server::Reply;
use crate::support::rig::{Rig, agent};
use crate::support::stored::scorer;

fn ids(rows: &Value) -> Vec<Value> {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row["run_id"].clone())
        .collect()
}

#[test]
fn an_edit_breaks_and_mends_final_replies_only() {
    let rig = Rig::plain();
    rig.topology("main", scorer(3), &[]);
    let run = |replies: Vec<Reply>| {
        let before = rig.calls_to("root");
        rig.models.answers("root", move |request| {
            replies[(request.turn - before).min(replies.len() - 1)].clone()
        });
        rig.ask("Why?")["run_id"].clone()
    };
    let score = |score: i64| Reply::from(json!({"score": score}));
    let corrected = run(vec![score(1), "```json\n{\"score\": 4}\n```".into()]);
    let invalid = run(vec![score(2)]);
    run(vec![score(9)]);
    run(vec![score(1).truncated()]);
    let calls = rig.calls_to("root");
    assert_eq!(
        rig.json(&["recheck"]),
        json!({"checked": 3, "newly_failing": [], "newly_passing": [], "unchecked": []})
    );

    rig.topology("main", scorer(5), &[]);
    let result = rig.json(&["recheck"]);
    assert_eq!(ids(&result["newly_failing"]), [corrected]);
    let broken = &result["newly_failing"][0];
    assert_eq!(
        (&broken["attempt"], &broken["errors"][0]["pointer"]),
        (&json!(1), &json!("/score"))
    );
    assert_eq!(rig.gatewatch(&["recheck"]).code, 1);

    for looser in [scorer(0), agent("root")] {
        rig.topology("main", looser, &[]);
        assert_eq!(
            ids(&rig.json(&["recheck"])["newly_passing"]),
            std::slice::from_ref(&invalid)
        );
        assert_eq!(rig.gatewatch(&["recheck"]).code, 0);
    }
    assert_eq!(rig.calls_to("root"), calls);
}

#[test]
fn a_new_schema_is_tried_and_a_broken_one_is_no_pass() {
    let rig = Rig::plain();
    let prose = rig.ask("Why?")["run_id"].clone();
    rig.topology("main", scorer(0), &[]);
    assert_eq!(ids(&rig.json(&["recheck"])["newly_failing"]), [prose]);
    rig.write("topologies/main.yaml", "{ broken");
    let finished = rig.gatewatch(&["recheck"]);
    assert!(
        finished.code == 1 && finished.out.contains("`main` has errors"),
        "{finished:#?}"
    );
}
