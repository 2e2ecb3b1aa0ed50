//! What is stored, and how it is listed, followed and pruned.

use std::fs;
use std::sync::mpsc;
use std::time::Duration;

use gatewatch::interchange::read_export;
use gatewatch::interchange::write_jsonl;
use gatewatch::run::{Event, EventKind, Run, Status};
use gatewatch::session::redacted_events;
use gatewatch::store::{Cursor, Filter};
use serde_json::json;

use crate::support::model_server::Reply;
use crate::support::rig::{Rig, agent, with};
use crate::support::stored::{asking, scorer, verdict, watch};
use crate::support::{PATIENCE, eventually, noise};

#[tokio::test]
async fn a_stored_or_exported_run_equals_the_live_one() {
    let rig = Rig::plain();
    rig.checked(
        with(scorer(0), json!({"children": [agent("ana"), agent("bo")]})),
        1,
    );
    let tasks =
        ["ana", "bo"].map(|id| json!({"id": id, "agent": id, "instruction": "Zähle… 数える"}));
    let plan = Reply::call("create-task-plan", json!({"tasks": tasks}));
    rig.models.says(
        "root",
        [
            Reply::status(503),
            plan,
            "not JSON é".into(),
            json!({"score": 1}).into(),
        ],
    );
    rig.models
        .says("ana", ["many words é ".repeat(300)])
        .says("bo", ["other\nwords è ".repeat(300)]);
    rig.models.says(
        "check",
        [verdict("fail", "Again."), verdict("pass", "Good.")],
    );
    let session = rig.session();
    let live = watch(&session, asking("Why?")).await;
    assert_eq!((live.status(), live.tasks.len()), (Some(Status::Passed), 3));
    assert_eq!(session.history().load("last").unwrap(), live);

    let path = rig.home().join("run.jsonl");
    write_jsonl(
        &redacted_events(&session, "last").unwrap(),
        &mut fs::File::create(&path).unwrap(),
    )
    .unwrap();
    assert_eq!(read_export(&path).unwrap(), live);
}

#[tokio::test]
async fn a_run_cancelled_in_mid_stream_is_stored_as_it_stood() {
    let rig = Rig::plain();
    rig.models
        .says("root", [Reply::from("half an answer").stalled()]);
    let (session, (sender, events)) = (rig.session(), mpsc::channel());
    let prepared = session.prepare(asking("Why?")).unwrap();
    let cancel = prepared.canceller();
    let sink = move |event: Event| {
        if matches!(event.kind, EventKind::CallText { .. }) {
            cancel.cancel();
        }
        sender.send(event).unwrap();
    };
    prepared.run(Box::new(sink)).await;
    let live: Run = events.try_iter().collect();
    assert!(
        live.calls[0].reply.text.starts_with("half") && live.status() == Some(Status::Cancelled)
    );
    assert_eq!(session.history().load("last").unwrap(), live);
}

#[test]
fn disk_use_is_linear_although_requests_repeat_the_conversation() {
    let size_after = |rounds: u32| {
        let rig = Rig::plain();
        rig.checked(agent("root"), rounds);
        rig.models
            .answers("root", |request| noise(request.turn as u64, 8000));
        rig.models.says("check", [verdict("fail", "Again.")]);
        assert_eq!(rig.ask(&noise(99, 60_000))["status"], "flagged");
        let stored = rig.history().load("last").unwrap();
        let last = &stored.calls[stored.calls.len() - 2].exchanges[0]
            .request
            .body;
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(last).unwrap(),
            rig.models.requests("root").pop().unwrap().body
        );
        fs::metadata(rig.history().path()).unwrap().len()
    };
    // Each reply is kept as it streamed, as it ended, and once in each conversation that quotes it.
    let growth = size_after(24) - size_after(4);
    assert!(growth < 20 * 8000 * 5, "{growth} bytes for 20 more replies");
}

#[test]
fn reading_creates_nothing() {
    let rig = Rig::plain();
    assert!(rig.listed("run_id", &[]).is_empty());
    assert_eq!(rig.gatewatch(&["recheck"]).code, 0);
    assert_eq!(
        rig.gatewatch(&["runs", "--prune", "0"]).out,
        "Deleted 0 runs.\n"
    );
    assert!(
        rig.gatewatch(&["show", ".", "last"])
            .err
            .contains("no run has been stored yet")
    );
    assert!(!rig.root.join(".gatewatch").exists());
    assert!(
        rig.gatewatch(&["runs", "nowhere"])
            .err
            .contains("is not a workspace")
    );
}

#[test]
fn runs_are_listed_newest_first_and_filtered() {
    let rig = Rig::plain();
    rig.models.says(
        "root",
        [Reply::from("Fine."), Reply::status(400), "Fine.".into()],
    );
    let long = format!("{} Überall", "word ".repeat(500));
    let ids =
        ["first question", "second question", &long].map(|input| rig.ask(input)["run_id"].clone());
    let found = |flags: &[&str]| -> Vec<usize> {
        rig.listed("run_id", flags)
            .iter()
            .map(|id| ids.iter().position(|known| known == id).unwrap())
            .collect()
    };
    assert_eq!(found(&[]), [2, 1, 0]);
    assert_eq!(found(&["-n", "1"]), [2]);
    assert_eq!(found(&["--status", "failed"]), [1]);
    assert_eq!(found(&["--search", "QUESTION passed main"]), [0]);
    assert_eq!(found(&["--search", "überall"]), [2]);
    assert_eq!(found(&["--topology", "other"]), [0; 0]);
    assert!(
        rig.gatewatch(&["show", ".", &ids[0].as_str().unwrap()[..6]])
            .out
            .contains("first question")
    );
    assert!(
        rig.gatewatch(&["show", ".", "%"])
            .err
            .contains("no stored run `%`")
    );
    rig.ask("first question");
    assert_eq!(
        rig.history().recent_inputs("main").unwrap(),
        ["first question", &long, "second question"]
    );
}

#[test]
fn refused_input_is_stored_apart() {
    let rig = Rig::plain();
    let strict = rig.read("topologies/main.yaml").replacen(
        '{',
        r#"{"input_schema": {"type": "object", "required": ["id"]},"#,
        1,
    );
    rig.write("topologies/main.yaml", strict);
    assert_eq!(rig.gatewatch(&["run", ".", "main", "-i", "{}"]).code, 2);
    assert!(rig.listed("input", &[]).is_empty());
    assert_eq!(rig.listed("input", &["--rejected"]), ["{}"]);
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_it_and_it_can_be_moved() {
    use std::os::unix::fs::PermissionsExt;
    let mut rig = Rig::plain();
    let state = rig.home().join("state/deep");
    rig.lab
        .set_env("GATEWATCH_STATE_DIR", state.to_str().unwrap());
    rig.models.says("root", [Reply::from("Half").stalled()]);
    let mut child = rig.spawn("Why?");
    eventually(|| rig.listed("run_id", &[]).pop());
    let modes = ["", "runs.db", "runs.db-wal", "runs.db-shm"]
        .map(|name| fs::metadata(state.join(name)).map(|file| file.permissions().mode() & 0o777));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(modes.map(Result::unwrap), [0o700, 0o600, 0o600, 0o600]);
    assert!(
        fs::read_to_string(state.join(".gitignore"))
            .unwrap()
            .contains("runs.db")
    );
    assert!(!rig.root.join(".gatewatch").exists());
}

#[test]
fn another_process_is_followed_until_it_is_killed() {
    let rig = Rig::plain();
    rig.models
        .says("root", [Reply::from("so far so good").stalled()]);
    let (history, (sender, changes)) = (rig.history(), mpsc::channel());
    let _watch = history.watch(move || _ = sender.send(()));
    let mut child = rig.spawn("Why?");
    let (mut run, mut cursor) = (Run::default(), Cursor::default());
    while run
        .calls
        .first()
        .is_none_or(|call| call.reply.text != "so far so good")
    {
        changes.recv_timeout(PATIENCE).unwrap();
        let Some(row) = history.list(&Filter::default(), 1).unwrap().pop() else {
            continue;
        };
        let tail = history.tail(&row.run_id, cursor).unwrap();
        assert!(tail.live && row.status.is_none());
        tail.events.into_iter().for_each(|event| run.apply(event));
        cursor = tail.cursor;
    }
    assert_eq!(
        rig.gatewatch(&["runs", "--prune", "0"]).out,
        "Deleted 0 runs.\n"
    );
    // Were reads to signal, this would never fall silent.
    eventually(|| {
        history.load("last").unwrap();
        changes.recv_timeout(Duration::from_millis(200)).err()
    });

    child.kill().and_then(|()| child.wait()).unwrap();
    #[cfg(target_os = "linux")]
    changes.recv_timeout(PATIENCE).unwrap();
    assert!(!history.tail(&run.header.run_id, cursor).unwrap().live);
    run.interrupt();
    assert_eq!(history.load("last").unwrap(), run);
    assert_eq!(rig.listed("status", &[]), ["interrupted"]);
}

#[test]
fn pruning_keeps_the_newest_and_gives_the_space_back() {
    let rig = Rig::plain();
    let ids = [1, 2, 3].map(|seed| rig.ask(&noise(seed, 100_000))["run_id"].clone());
    let size = || fs::metadata(rig.history().path()).unwrap().len();
    let before = size();
    assert_eq!(
        rig.gatewatch(&["runs", "--prune", "1"]).out,
        "Deleted 2 runs.\n"
    );
    assert_eq!(rig.listed("run_id", &[]), ids[2..]);
    assert!(size() < before * 2 / 3);
    assert!(
        rig.history()
            .files(ids[2].as_str().unwrap())
            .unwrap()
            .contains_key("topologies/main.yaml")
    );
}
