//! Rerun, fork and re-judge.

use gatewatch::ops::{fork_request, rejudge_request, rerun_request};
use gatewatch::run::Status;
use serde_json::json;

use super::bench::{Bench, agent, asking, scorer, verdict, watch, with};
use crate::support::model_server::Reply;

#[test]
fn a_judge_edit_pays_for_the_judge_and_for_what_follows_from_its_verdict() {
    let bench = Bench::new();
    bench.judged(agent("root"), 1);
    bench.models.says("root", ["Draft.", "Revised."]);
    bench.models.says("check", [verdict("pass", ""), verdict("fail", "Cite it."), verdict("pass", "")]);
    bench.run("Why?");
    let same = bench.json(&["rerun", ".", "last", "--offline"]);
    assert_eq!((&same["output"], &same["usage"]["model_calls"]), (&json!("Draft."), &json!(0)));

    bench.skill("check", "decision", "Be strict.");
    let first = same["run_id"].as_str().unwrap();
    assert!(bench.json(&["rerun", ".", first, "--offline"])["error"].as_str().unwrap().contains("offline"));
    assert_eq!(bench.json(&["rerun", ".", first])["output"], "Revised.");
    assert_eq!((bench.calls("root"), bench.calls("check")), (2, 3));
    assert_eq!(bench.listed("origin", &["-n", "1"]), [json!({"kind": "rerun", "of": first})]);
}

#[tokio::test]
async fn a_person_takes_over_when_corrections_are_exhausted() {
    let bench = Bench::new();
    bench.topology(scorer(5), &[]);
    bench.models.says("root", [1, 2, 3, 8].map(|score| json!({"score": score})));
    let session = bench.session();
    let invalid = watch(&session, asking("Why?")).await;
    assert_eq!(invalid.status(), Some(Status::Invalid));

    let typed =
        watch(&session, fork_request(&invalid, 0, 2, Some("{\"score\": 7}".to_owned())).unwrap()).await;
    assert_eq!((typed.status(), bench.calls("root")), (Some(Status::Passed), 3));
    assert!(typed.labels().contains(&"edited".to_owned()));

    let asked = watch(&session, fork_request(&invalid, 0, 1, None).unwrap()).await;
    assert_eq!(
        (asked.summary.unwrap().output.unwrap(), bench.calls("root")),
        ("{\"score\":8}".to_owned(), 4)
    );
    assert!(fork_request(&invalid, 0, 9, None).is_err());
}

#[tokio::test]
async fn a_rejudge_shows_the_judge_what_it_saw_before() {
    let bench = Bench::new();
    bench.skill("lookup", "capability", "Look it up.");
    let children = ["ana", "bo", "cy"].map(agent);
    bench.judged(with(agent("root"), json!({"skills": ["lookup"], "children": children})), 0);
    let task = |id: &str, after: &[&str]| json!({"id": id, "agent": id, "instruction": "Count.", "depends_on": after});
    let tasks = json!({"tasks": [task("ana", &[]), task("bo", &["ana"]), task("cy", &[])]});
    let scope = json!({"source": "request", "requirements": ["Count them."], "constraints": []});
    let plan = Reply::calls([("create-scope", scope), ("create-task-plan", tasks)]);
    bench.models.says("root", [Reply::call("lookup", json!({"input": "crates"})), plan, "Twelve.".into()]);
    bench
        .models
        .says("lookup", ["12 crates"])
        .says("ana", ["Five."])
        .says("bo", ["Seven."])
        .says("cy", [Reply::status(400)]);
    bench.models.answers("check", |request| {
        verdict(if request.text().contains("Agent: ana") { "fail" } else { "pass" }, "Hm.")
    });
    let session = bench.session();
    let run = watch(&session, asking("How many?")).await;
    assert!(run.scope(u64::MAX).is_some());
    let before: Vec<String> = bench.models.requests("check").iter().map(|request| request.text()).collect();

    for task in 0..3 {
        let again = watch(&session, rejudge_request(&session.workspace(), &run, task, 0).unwrap()).await;
        let brief = bench.models.requests("check").pop().unwrap().text();
        assert!(before.contains(&brief), "{brief}\n\nis none of {before:#?}");
        assert_eq!(again.status(), Some(if task == 1 { Status::Flagged } else { Status::Passed }));
        assert!(rerun_request(&again).is_err());
    }
    assert_eq!((bench.calls("root"), bench.calls("check")), (3, 6));
}
