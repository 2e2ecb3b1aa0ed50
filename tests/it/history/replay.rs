//! Rerun, fork and re-judge.

use gatewatch::run::{Status, TaskId};
use gatewatch::session::{fork_request, rejudge_request, rerun_request};
use serde_json::json;

use crate::support::model_server::Reply;
use crate::support::rig::{Rig, agent, with};
use crate::support::stored::{asking, scorer, verdict, watch};

#[test]
fn a_judge_edit_pays_for_the_judge_and_for_what_follows_from_its_verdict() {
    let rig = Rig::plain();
    rig.checked(agent("root"), 1);
    rig.models.says("root", ["Draft.", "Revised."]);
    rig.models.says(
        "check",
        [
            verdict("pass", ""),
            verdict("fail", "Cite it."),
            verdict("pass", ""),
        ],
    );
    rig.ask("Why?");
    let same = rig.json(&["rerun", ".", "last", "--offline"]);
    assert_eq!(
        (&same["output"], &same["usage"]["model_calls"]),
        (&json!("Draft."), &json!(0))
    );

    rig.prompted("check", "decision", "Be strict.");
    let first = same["run_id"].as_str().unwrap();
    assert!(
        rig.json(&["rerun", ".", first, "--offline"])["error"]
            .as_str()
            .unwrap()
            .contains("offline")
    );
    assert_eq!(rig.json(&["rerun", ".", first])["output"], "Revised.");
    assert_eq!((rig.calls_to("root"), rig.calls_to("check")), (2, 3));
    assert_eq!(
        rig.listed("origin", &["-n", "1"]),
        [json!({"kind": "rerun", "of": first})]
    );
}

#[tokio::test]
async fn a_person_takes_over_when_corrections_are_exhausted() {
    let rig = Rig::plain();
    rig.topology("main", scorer(5), &[]);
    rig.models
        .says("root", [1, 2, 3, 8].map(|score| json!({"score": score})));
    let session = rig.session();
    let invalid = watch(&session, asking("Why?")).await;
    assert_eq!(invalid.status(), Some(Status::Invalid));

    let typed = watch(
        &session,
        fork_request(&invalid, TaskId::ROOT, 2, Some("{\"score\": 7}".to_owned())).unwrap(),
    )
    .await;
    assert_eq!(
        (typed.status(), rig.calls_to("root")),
        (Some(Status::Passed), 3)
    );
    assert!(typed.labels().contains(&"edited".to_owned()));

    let asked = watch(
        &session,
        fork_request(&invalid, TaskId::ROOT, 1, None).unwrap(),
    )
    .await;
    assert_eq!(
        (asked.summary.unwrap().output.unwrap(), rig.calls_to("root")),
        ("{\"score\":8}".to_owned(), 4)
    );
    assert!(fork_request(&invalid, TaskId::ROOT, 9, None).is_err());
}

#[tokio::test]
async fn a_rejudge_shows_the_judge_what_it_saw_before() {
    let rig = Rig::plain();
    rig.prompted("lookup", "capability", "Look it up.");
    let children = ["ana", "bo", "cy"].map(agent);
    rig.checked(
        with(
            agent("root"),
            json!({"skills": ["lookup"], "children": children}),
        ),
        0,
    );
    let task = |id: &str, after: &[&str]| json!({"id": id, "agent": id, "instruction": "Count.", "depends_on": after});
    let tasks = json!({"tasks": [task("ana", &[]), task("bo", &["ana"]), task("cy", &[])]});
    let scope = json!({"source": "request", "requirements": ["Count them."], "constraints": []});
    let plan = Reply::calls([("create-scope", scope), ("create-task-plan", tasks)]);
    rig.models.says(
        "root",
        [
            Reply::call("lookup", json!({"input": "crates"})),
            plan,
            "Twelve.".into(),
        ],
    );
    rig.models
        .says("lookup", ["12 crates"])
        .says("ana", ["Five."])
        .says("bo", ["Seven."])
        .says("cy", [Reply::status(400)]);
    rig.models.answers("check", |request| {
        verdict(
            if request.text().contains("Agent: ana") {
                "fail"
            } else {
                "pass"
            },
            "Hm.",
        )
    });
    let session = rig.session();
    let run = watch(&session, asking("How many?")).await;
    assert!(run.scope().is_some());
    let before: Vec<String> = rig
        .models
        .requests("check")
        .iter()
        .map(|request| request.text())
        .collect();

    for task in (0..3).map(TaskId::new) {
        let again = watch(
            &session,
            rejudge_request(&session.workspace(), &run, task, 0).unwrap(),
        )
        .await;
        let brief = rig.models.requests("check").pop().unwrap().text();
        assert!(before.contains(&brief), "{brief}\n\nis none of {before:#?}");
        assert_eq!(
            again.status(),
            Some(if task.index() == 1 {
                Status::Flagged
            } else {
                Status::Passed
            })
        );
        assert!(rerun_request(&again).is_err());
    }
    assert_eq!((rig.calls_to("root"), rig.calls_to("check")), (3, 6));
}

#[cfg(unix)]
#[test]
fn a_tool_runs_again_once_its_environment_has_changed() {
    let rig = Rig::plain();
    rig.topology(
        "main",
        with(agent("root"), json!({"skills": ["look"]})),
        &[],
    );
    rig.commands("open", &[("look", "capability", "echo \"saw $STAGE\"")]);
    let stage = |name: &str| {
        let mut settings: serde_json::Value =
            serde_json::from_str(&rig.read("workspace.yaml")).unwrap();
        settings["command_packs"][0]["commands"][0]["effects"] = json!("read");
        settings["command_packs"][0]["env"] = json!({"STAGE": name});
        rig.workspace(settings);
    };
    rig.models
        .answers("root", |request| match request.text().split_once("saw ") {
            Some((_, seen)) => Reply::from(seen.trim()),
            None => Reply::call("look", json!({})),
        });
    stage("staging");
    assert_eq!(rig.ask("Where?")["output"], "staging");
    let moved = rig.home().join("moved");
    std::fs::rename(&rig.root, &moved).unwrap();
    let offline = rig
        .command(&["rerun", ".", "last", "--offline"])
        .current_dir(&moved)
        .output()
        .unwrap();
    assert_eq!(offline.stdout, b"staging\n");
    std::fs::rename(&moved, &rig.root).unwrap();
    stage("live");
    assert_eq!(rig.json(&["rerun", ".", "last"])["output"], "live");
}
