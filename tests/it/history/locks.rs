//! Runs beside a process that keeps the write lock, as one does that was stopped in mid-write.

use rusqlite::Connection;
use serde_json::json;

use crate::support::eventually;
use crate::support::model_server::Reply;
use crate::support::rig::*;
use crate::support::stored::scorer;

fn keep_lock(rig: &Rig) -> Connection {
    let database = Connection::open(rig.history().path()).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    database
}

fn waiting_files(rig: &Rig) -> usize {
    std::fs::read_dir(rig.root.join(".gatewatch/runs.db-waiting")).map_or(0, Iterator::count)
}

#[test]
fn runs_that_are_locked_out_can_be_read_at_once_and_are_taken_in_later() {
    let rig = Rig::new(scorer(1), &[]);
    rig.amend_topology(json!({"input_schema": {"type": "string", "minLength": 3}}));
    rig.says("root", [json!({"score": 2})]);
    rig.ask("first");
    rig.write(
        ".gatewatch/runs.db-waiting",
        "A file in the folder's place.",
    );
    let lock = keep_lock(&rig);
    let second = rig.ask("second");
    assert_eq!(second["warnings"], json!([]));
    rig.ask("third");
    assert_eq!(rig.gatewatch(&["run", ".", "main", "-i", "no"]).code, 2);

    let id = second["run_id"].as_str().unwrap();
    let seen = || {
        let export = rig.gatewatch(&["export", ".", id]);
        assert_eq!(export.code, 0, "{export:#?}");
        assert_eq!(rig.listed("input", &["--rejected"]), ["no"]);
        (export.out, rig.history().files(id).unwrap())
    };
    assert_eq!(rig.listed("input", &[]), ["third", "second", "first"]);
    assert_eq!(rig.json(&["recheck"])["checked"], 3);
    let while_locked = seen();

    drop(lock);
    rig.ask("fourth");
    assert_eq!(waiting_files(&rig), 0);
    assert_eq!(
        rig.listed("input", &[]),
        ["fourth", "third", "second", "first"]
    );
    assert_eq!(rig.listed("status", &[]), ["passed"; 4]);
    assert_eq!(seen(), while_locked);
}

#[cfg(unix)]
#[test]
fn a_write_is_on_record_before_it_starts_although_the_lock_is_taken_in_mid_run() {
    let rig = Rig::new(with(agent("root"), json!({"skills": ["pay"]})), &[]);
    let wait = |file: &str| format!("touch .at-{file}; until [ -e .{file} ]; do sleep 0.02; done");
    rig.commands("open", &[("pay", "capability", &wait("$(cat .step)"))]);
    let pay = || Reply::call("pay", json!({}));
    rig.says(
        "root",
        [
            pay(),
            Reply::call("pay", json!({"input": "more"})),
            say("Paid."),
        ],
    );
    let reaches = |step: &str| eventually(|| rig.root.join(step).exists().then_some(()));
    rig.write(".step", "one");
    let mut child = rig.spawn("Pay.");
    reaches(".at-one");
    let lock = keep_lock(&rig);
    rig.write(".step", "two");
    rig.write(".one", "");
    reaches(".at-two");
    assert_eq!(rig.listed("status", &[]), [json!(null)]);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(rig.history().load("last").unwrap().tools.len(), 2);

    drop(lock);
    assert_eq!(rig.gatewatch(&["runs", "--prune", "5"]).code, 0);
    assert_eq!(waiting_files(&rig), 0);
    assert_eq!(rig.listed("status", &[]), ["interrupted"]);
    assert_eq!(rig.history().load("last").unwrap().tools.len(), 2);
}

#[test]
fn a_history_that_is_locked_before_its_first_run_loses_none() {
    let rig = Rig::plain();
    rig.write(".gatewatch/runs.db", "");
    let _lock = keep_lock(&rig);
    assert!(!rig.ask("early")["warnings"].to_string().contains("history"));
    assert_eq!(rig.listed("input", &[]), ["early"]);
}
