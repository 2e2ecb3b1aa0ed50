//! Signals that are ignored, that stop the process for a while, or that come while nobody reads.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::support::lab::{BINARY, Finished};
use crate::support::rig::*;
use crate::support::{eventually, noise};

fn send(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
}

/// A rig whose check passes once the file `.go` is there.
fn with_a_waiting_check() -> Rig {
    let rig = Rig::judged(0);
    let script = format!("touch .started; until [ -e .go ]; do sleep 0.02; done; echo '{PASS}'");
    rig.commands("open", &[("judge", "decision", &script)]);
    rig.says("root", ["Fine."]);
    rig
}

fn await_check(rig: &Rig) {
    eventually(|| rig.root.join(".started").exists().then_some(()));
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let rig = with_a_waiting_check();
    let child = Command::new("sh")
        .args(["-c", "trap '' HUP; exec \"$0\" run . main -i Go", BINARY])
        .current_dir(&rig.root)
        .env("LAB_KEY", KEY)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    await_check(&rig);
    send(&child, Signal::SIGHUP);
    rig.write(".go", "");
    let finished = Finished::from(child.wait_with_output().unwrap());
    assert_eq!(finished.code, 0, "{finished:#?}");
}

#[test]
fn time_in_which_gatewatch_was_stopped_counts_against_no_limit() {
    let rig = with_a_waiting_check();
    let mut workspace: serde_json::Value =
        serde_json::from_str(&rig.read("workspace.yaml")).unwrap();
    workspace["command_packs"][0]["timeout_seconds"] = 3.into();
    rig.workspace(workspace);
    rig.amend_topology(json!({"runtime": {"task_timeout_seconds": 4}}));
    let child = rig.spawn("Go.");
    await_check(&rig);
    send(&child, Signal::SIGSTOP);
    rig.write(".go", "");
    std::thread::sleep(Duration::from_millis(4200));
    send(&child, Signal::SIGCONT);
    let finished = Finished::from(child.wait_with_output().unwrap());
    assert_eq!(finished.code, 0, "{finished:#?}");
}

#[test]
fn a_run_whose_events_nobody_reads_still_heeds_a_signal() {
    let rig = with_a_waiting_check();
    let mut child = rig
        .command(&["run", ".", "main", "--events", "-i", &noise(1, 100_000)])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    await_check(&rig);
    send(&child, Signal::SIGTERM);
    assert_eq!(eventually(|| child.try_wait().unwrap()).code(), Some(130));
    assert_eq!(rig.listed("status", &[]), ["cancelled"]);
}

#[test]
fn an_answer_that_nobody_reads_does_not_outlast_a_signal() {
    let rig = Rig::plain();
    rig.says("root", [say(&"Deep water. ".repeat(10_000))]);
    let mut child = rig.spawn("Go.");
    let mut out = BufReader::new(child.stdout.take().unwrap());
    out.fill_buf().unwrap();
    send(&child, Signal::SIGTERM);
    assert_eq!(eventually(|| child.try_wait().unwrap()).code(), Some(130));
    assert_eq!(rig.listed("status", &[]), ["passed"]);
}
