//! Histories and exports that the first release wrote.
//!
//! `runs.db` and `run.jsonl` hold the demo's `failing-claim`. `team.db` holds an eval case with its
//! rubric, a canary and last a plain run of the workspace in `team/`, which `team.jsonl` holds too.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use gatewatch::interchange::read_export;
use gatewatch::model::Pace;
use gatewatch::run::{Format, Run, ToldAgent};
use gatewatch::session::{Session, rejudge_request};
use gatewatch::store::History;
use rusqlite::Connection;
use serde_json::Value;

use crate::support::lab::Lab;
use crate::support::stored::watch;

const RUN: [&str; 5] = ["run", ".", "main", "-i", "How many?"];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/history-v1")
        .join(name)
}

fn unpacked(name: &str) -> Vec<u8> {
    zstd::decode_all(fs::File::open(fixture(name)).unwrap()).unwrap()
}

fn team() -> Lab {
    let (lab, folder) = (Lab::new(), fixture("team"));
    for file in walkdir::WalkDir::new(&folder) {
        let path = file.unwrap().into_path();
        if path.is_file() {
            let name = path.strip_prefix(&folder).unwrap().to_str().unwrap();
            lab.write(name, fs::read(&path).unwrap());
        }
    }
    lab.write(".gatewatch/runs.db", unpacked("team.db.zst"));
    lab
}

fn database(lab: &Lab) -> Connection {
    Connection::open(History::of(&lab.root).path()).unwrap()
}

fn stored_format(lab: &Lab) -> u32 {
    database(lab)
        .pragma_query_value(None, "user_version", |row| row.get(0))
        .unwrap()
}

/// Every run, with those that are not listed, oldest first.
fn all_runs(lab: &Lab) -> Vec<Run> {
    let database = database(lab);
    let mut query = database
        .prepare("SELECT run_id FROM runs ORDER BY id")
        .unwrap();
    let ids = query.query_map([], |row| row.get::<_, String>(0)).unwrap();
    ids.map(|id| History::of(&lab.root).load(&id.unwrap()).unwrap())
        .collect()
}

/// `new` has every field of `old`, with the same value.
fn keeps(old: &Value, new: &Value) -> bool {
    match old.as_object() {
        Some(fields) => fields.iter().all(|(name, value)| keeps(value, &new[name])),
        None => old == new,
    }
}

#[test]
fn a_history_and_an_export_open_whole() {
    let lab = Lab::new();
    lab.write(".gatewatch/runs.db", unpacked("runs.db.zst"));
    let export = lab.write("run.jsonl", unpacked("run.jsonl.zst"));
    let stored = History::of(&lab.root).load("last").unwrap();
    assert_eq!(
        (stored.tasks.len(), stored.calls.len(), stored.checks.len()),
        (3, 12, 11)
    );
    let answer = stored.summary.as_ref().unwrap().annotated().unwrap();
    assert!(answer.ends_with("  - Latency fell about 40%"));
    assert_eq!(read_export(&export).unwrap(), stored);
}

#[test]
fn an_old_run_is_exported_in_todays_format_with_every_event_and_field() {
    let lab = team();
    let old = String::from_utf8(unpacked("team.jsonl.zst")).unwrap();
    let exported = lab.gatewatch(&["export", ".", "last"]);
    let new = exported.rows();
    assert_eq!(
        (new.len(), &new[0]["version"]),
        (old.lines().count(), &2.into())
    );
    for (old, new) in old.lines().zip(&new).skip(1) {
        assert!(
            keeps(&serde_json::from_str(old).unwrap(), new),
            "{old}\n{new}"
        );
    }
    let stored = History::of(&lab.root).load("last").unwrap();
    assert_eq!(
        read_export(&lab.write("new.jsonl", exported.out)).unwrap(),
        stored
    );
    assert_eq!(read_export(&lab.write("old.jsonl", old)).unwrap(), stored);
    assert_eq!(stored_format(&lab), 1, "reading changes nothing");
}

#[test]
fn what_the_order_of_events_settles_is_recovered_and_the_rest_is_not_recorded() {
    let lab = team();
    assert_eq!(lab.gatewatch(&RUN).code, 0);
    let runs = all_runs(&lab);
    let direct: Vec<bool> = runs.iter().map(Run::is_direct_check).collect();
    assert_eq!(direct, [false, true, true, false, false]);

    let (old, new) = (&runs[3], &runs[4]);
    assert_eq!(old.tasks.len(), new.tasks.len());
    for (old, new) in old.tasks.iter().zip(&new.tasks) {
        assert_eq!(
            (&old.builds_on, &old.reviews),
            (&new.builds_on, &new.reviews)
        );
        for (old, new) in old.attempts.iter().zip(&new.attempts) {
            let (old, new) = (&old.evidence, &new.evidence);
            assert_eq!(
                (&old.tools, &old.tasks, old.scope),
                (&new.tools, &new.tasks, new.scope)
            );
        }
    }
    for (old, new) in old.tools.iter().zip(&new.tools) {
        let (old, new) = (&old.start, &new.start);
        assert_eq!(
            (old.is_skill, old.request, old.effects),
            (new.is_skill, new.request, None)
        );
    }
    let [complete, polite] = [0, 4];
    assert_eq!(
        old.told_agent(&old.checks[complete]),
        ToldAgent::NotRecorded
    );
    let revision = old.told_agent(&old.checks[polite]);
    assert!(matches!(revision, ToldAgent::Feedback(text) if text.contains("Say thank you.")));
    assert_eq!(old.header.migrated_from, Some(Format::first()));
    assert!(old.sources.is_empty() && old.header.overrides.is_none());
    assert!(old.calls.iter().all(|call| call.start.given.is_none()));
}

#[cfg(unix)]
#[tokio::test]
async fn an_old_run_still_answers_a_rerun_and_a_rejudge() {
    let lab = team();
    let old = History::of(&lab.root).load("last").unwrap();
    let rerun = lab.gatewatch(&["rerun", ".", "last", "--offline"]);
    assert_eq!(
        (rerun.code, rerun.out.as_str()),
        (0, "Twelve, thank you.\n")
    );
    assert!(
        !lab.root.join(".counted").exists(),
        "the write was made again"
    );

    let (session, _) = Session::open(&lab.root, Pace::Instant);
    let request = rejudge_request(&session.workspace(), &old, old.tasks[0].start.task, 0).unwrap();
    let again = watch(&session, request).await;
    let first_verdict = old.verdicts_on(&old.tasks[0].attempts[0]).next().unwrap();
    let asked_then = old.calls_in(&first_verdict.steps).next().unwrap();
    assert_eq!(
        again.calls[1].start.key, asked_then.start.key,
        "the judge saw something else"
    );
}

#[test]
fn a_kill_at_any_moment_of_the_first_write_loses_nothing() {
    let before = all_runs(&team());
    // The kills come later and later, until one has come too late to stop the migration.
    for wait_us in (0..).map(|step| step * step * 200) {
        let lab = team();
        let mut command = lab.command(&RUN);
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(Duration::from_micros(wait_us));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!(all_runs(&lab)[..before.len()], before);
        if stored_format(&lab) == 2 {
            break;
        }
    }
}

#[test]
fn a_migration_that_is_killed_while_it_waits_for_its_turn_is_made_by_the_next_run() {
    let lab = team();
    let before = all_runs(&lab);
    let other_writer = database(&lab);
    other_writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut command = lab.command(&RUN);
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    crate::support::eventually(|| {
        lab.root
            .join(".gatewatch/.gitignore")
            .exists()
            .then_some(())
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    drop(other_writer);
    assert_eq!((stored_format(&lab), &all_runs(&lab)), (1, &before));

    assert_eq!(lab.gatewatch(&RUN).code, 0);
    assert_eq!(
        (stored_format(&lab), &all_runs(&lab)[..4]),
        (2, &before[..])
    );
}

#[test]
fn an_old_run_goes_to_another_provider_only_when_told_to() {
    let lab = team();
    let topology = lab.read("topologies/main.yaml");
    lab.write(
        "topologies/main.yaml",
        topology.replace("provider: scripted", "provider: anthropic, name: m"),
    );
    let refused = lab.gatewatch(&["rerun", ".", "last", "--offline"]);
    assert!(
        refused.code == 1 && refused.err.contains("choose the provider"),
        "{refused:#?}"
    );
    assert_eq!(
        lab.gatewatch(&["rerun", ".", "last", "--provider", "scripted"])
            .code,
        0
    );
    assert!(
        !lab.root.join(".counted").exists(),
        "the write was made again"
    );
}

#[test]
fn an_old_run_says_that_its_sources_are_not_recorded() {
    let lab = team();
    assert!(
        lab.gatewatch(&["trace", ".", "last"])
            .err
            .contains("not recorded")
    );
    assert!(
        !lab.gatewatch(&["show", ".", "last"])
            .out
            .contains("in no source")
    );
}
