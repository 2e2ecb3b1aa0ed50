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

#[cfg(unix)]
#[test]
fn no_link_in_the_state_folder_is_followed() {
    let replaced = [
        ".gitignore",
        "live",
        "live/changed",
        "runs.db-wal",
        "runs.db-shm",
        "runs.db-journal",
        "runs.db-waiting",
    ];
    let links = replaced.map(|name| (format!(".gatewatch/{name}"), true));
    let refused = [".gatewatch", ".gatewatch/runs.db"].map(|name| (name.to_owned(), false));
    for (link, is_stored) in links.into_iter().chain(refused) {
        for target in ["", "empty", "absent"] {
            let rig = Rig::plain();
            let empty = rig.write("../elsewhere/empty", "");
            let (elsewhere, path) = (empty.parent().unwrap(), rig.root.join(&link));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(elsewhere.join(target), path).unwrap();
            if is_stored {
                run(&rig);
                assert_eq!(rig.listed("status", &[]), ["passed"], "{link}");
            } else {
                assert_finishes_and_says(&run(&rig), "is a link");
                assert_eq!(rig.gatewatch(&["runs"]).code, 1);
            }
            rig.gatewatch(&["runs", "--prune", "0"]);
            assert_eq!(fs::read_dir(elsewhere).unwrap().count(), 1, "{link}");
            assert_eq!(fs::read(&empty).unwrap(), b"", "{link}");
        }
    }
}

/// Runs `script` with a copy of the rig's history on a small disk of its own, which `fill` fills.
/// There is no outcome where the system lets no user mount one.
#[cfg(target_os = "linux")]
fn on_a_small_disk(rig: &Rig, script: &str) -> Option<Finished> {
    let disk = tempfile::tempdir().unwrap();
    let script = format!(
        "set -e; mount -t tmpfs -o size=2m small \"$DISK\"; echo mounted
         fill() {{ cat /dev/zero >> \"$DISK/filler\" 2> /dev/null || true; }}
         cp -r .gatewatch \"$DISK/state\"; export GATEWATCH_STATE_DIR=\"$DISK/state\"
         {script}"
    );
    let mut command = std::process::Command::new("unshare");
    command
        .args(["-rm", "sh", "-c", &script, crate::support::lab::BINARY])
        .env("DISK", disk.path())
        .current_dir(&rig.root);
    let finished = Finished::from(command.output().ok()?);
    finished.out.starts_with("mounted").then_some(finished)
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_the_history_can_be_read_and_pruned() {
    for has_log in [false, true] {
        let rig = Rig::plain();
        run(&rig);
        // An open connection keeps the later runs in the write-ahead log.
        let reader = rusqlite::Connection::open(rig.history().path()).unwrap();
        if has_log {
            reader
                .execute_batch("SELECT 1 FROM runs WHERE false")
                .unwrap();
        }
        for seed in 0..3 {
            rig.ask(&crate::support::noise(seed, 60_000));
        }
        rig.ask("the newest");
        let script = r#"rm -f "$GATEWATCH_STATE_DIR/runs.db-shm"; fill
            "$0" runs --json | wc -l
            "$0" show . last | grep -c -m1 'the newest'
            "$0" export . last | grep -c run.ended
            "$0" run . main -i lost 2>&1 | grep -c 'not stored'
            fill; "$0" runs --prune 1
            "$0" run . main -i after -q
            "$0" runs --json | wc -l
            "$0" recheck > /dev/null"#;
        let Some(finished) = on_a_small_disk(&rig, script) else {
            return;
        };
        let expected = "mounted\n5\n1\n1\n1\nDeleted 4 runs.\nFine.\n2\n";
        assert_eq!(
            (finished.code, &*finished.out),
            (0, expected),
            "{finished:#?}"
        );
    }
}
