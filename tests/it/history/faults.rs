//! Kills, crowds, full disks and damage.

use std::fs;
use std::time::Duration;

use gatewatch::run::{Run, Status};
use gatewatch::store::Filter;

use crate::support::eventually;
use crate::support::lab::Finished;
use crate::support::model_server::Reply;
use crate::support::rig::Rig;
use crate::support::stored::{asking, watch};

fn assert_finishes_and_says(finished: &Finished, cause: &str) {
    let result = &finished.rows()[0];
    assert_eq!(
        (finished.code, &result["output"]),
        (0, &"Fine.".into()),
        "{finished:#?}"
    );
    for told in [result["warnings"].to_string(), finished.err.clone()] {
        assert!(
            told.contains("not stored in history") && told.contains(cause),
            "{told}"
        );
    }
}

fn run(rig: &Rig) -> Finished {
    rig.spawn("Why?").wait_with_output().unwrap().into()
}

#[test]
fn ten_processes_start_one_history_at_once() {
    let rig = Rig::plain();
    let children: Vec<_> = (0..10).map(|_| rig.spawn("Why?")).collect();
    for child in children {
        let finished = Finished::from(child.wait_with_output().unwrap());
        assert!(
            finished.code == 0 && !finished.err.contains("history"),
            "{finished:#?}"
        );
    }
    assert_eq!(rig.listed("status", &[]), ["passed"; 10]);
}

#[test]
fn kills_at_random_moments_leave_every_run_whole_or_interrupted() {
    let (rig, mut random) = (Rig::plain(), fastrand::Rng::with_seed(7));
    rig.models.says(
        "root",
        [Reply::from("Fine.").delayed(Duration::from_millis(30))],
    );
    for _ in 0..12 {
        let mut child = rig.spawn("Why?");
        std::thread::sleep(Duration::from_millis(random.u64(0..120)));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    // Where those kills landed is a matter of chance, so one more comes for certain in mid-reply.
    rig.models.says("root", [Reply::from("Half").stalled()]);
    let mut child = rig.spawn("Midway?");
    let has_spoken = |run: Run| run.calls.iter().any(|call| call.reply.text == "Half");
    eventually(|| {
        rig.history()
            .load("last")
            .is_ok_and(has_spoken)
            .then_some(())
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(
        rig.listed("status", &["--search", "Midway"]),
        ["interrupted"]
    );

    rig.models.says("root", ["Fine."]);
    assert_eq!(rig.ask("Why?")["status"], "passed");
    for row in rig.history().list(&Filter::default(), usize::MAX).unwrap() {
        let summary = rig.history().load(&row.run_id).unwrap().summary.unwrap();
        assert_eq!(Some(summary.status), row.status);
        assert!(
            summary.status == Status::Interrupted || summary.output.as_deref() == Some("Fine.")
        );
    }
}

#[test]
fn a_damaged_or_newer_database_is_reported_and_left_as_it_is() {
    let rig = Rig::plain();
    run(&rig);
    let path = rig.history().path();
    let sound = fs::read(&path).unwrap();
    rusqlite::Connection::open(&path)
        .unwrap()
        .pragma_update(None, "user_version", 3)
        .unwrap();
    let cases = [
        (fs::read(&path).unwrap(), "newer gatewatch"),
        (
            b"These are my notes, and no database.\n".repeat(50),
            "damaged",
        ),
        (sound[..sound.len() / 2].to_vec(), "damaged"),
    ];
    for (bytes, cause) in cases {
        fs::write(&path, &bytes).unwrap();
        assert_finishes_and_says(&run(&rig), cause);
        for command in [
            &["runs"][..],
            &["runs", "--prune", "0"],
            &["recheck"],
            &["show", ".", "last"],
        ] {
            let finished = rig.gatewatch(command);
            assert!(
                finished.code == 1 && finished.err.contains(cause),
                "{finished:#?}"
            );
        }
        assert!(fs::read(&path).unwrap() == bytes, "{cause}");
    }
}

#[test]
fn damage_inside_a_run_is_noticed() {
    let rig = Rig::plain();
    run(&rig);
    let database = rusqlite::Connection::open(rig.history().path()).unwrap();
    let mut chunk: Vec<u8> = database
        .query_row("SELECT events FROM chunks WHERE number = 0", [], |row| {
            row.get(0)
        })
        .unwrap();
    chunk[60] ^= 1;
    database
        .execute("UPDATE chunks SET events = ? WHERE number = 0", [chunk])
        .unwrap();
    assert!(
        rig.gatewatch(&["show", ".", "last"])
            .err
            .contains("damaged")
    );
}

#[test]
fn a_folder_that_cannot_be_made_costs_only_the_history() {
    let rig = Rig::plain();
    rig.write(".gatewatch", "a file in the way");
    assert_finishes_and_says(&run(&rig), "runs.db");
}

#[cfg(unix)]
#[test]
fn a_full_disk_costs_only_that_run() {
    let rig = Rig::plain();
    run(&rig);
    let limited = "trap '' XFSZ; ulimit -f 100; exec \"$0\" run . main --json -i \"$1\"";
    let mut command = std::process::Command::new("sh");
    command
        .args([
            "-c",
            limited,
            crate::support::lab::BINARY,
            &crate::support::noise(1, 100_000),
        ])
        .current_dir(&rig.root);
    assert_finishes_and_says(
        &command
            .env_remove("GATEWATCH_STATE_DIR")
            .output()
            .unwrap()
            .into(),
        "runs.db",
    );
    run(&rig);
    assert_eq!(rig.listed("status", &[]), ["passed"; 2]);
}

#[cfg(unix)]
#[tokio::test]
async fn history_follows_a_folder_that_is_deleted_and_restored() {
    let rig = Rig::plain();
    let (session, away) = (rig.session(), rig.home().join("away"));
    watch(&session, asking("before")).await;
    fs::rename(&rig.root, &away).unwrap();
    assert!(
        watch(&session, asking("while gone"))
            .await
            .warnings
            .join("")
            .contains("not stored")
    );
    assert!(!rig.root.exists());
    fs::rename(&away, &rig.root).unwrap();
    watch(&session, asking("after")).await;
    assert_eq!(rig.listed("input", &[]), ["after", "before"]);

    let history = rig.history();
    rig.models.answers("root", move |_| {
        eventually(|| {
            history
                .list(&Filter::default(), 9)
                .ok()
                .filter(|rows| rows.len() == 3)
        });
        fs::remove_dir_all(history.path().parent().unwrap()).unwrap();
        "Fine."
    });
    let live = watch(&session, asking("deleted in mid-run")).await;
    assert_eq!(session.history().load("last").unwrap(), live);
}
