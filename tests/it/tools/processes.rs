//! Child processes for tests, and whether they are still there.

use std::path::Path;
use std::time::{Duration, Instant};

use gatewatch::tools::Program;
use nix::sys::signal::kill;
use nix::unistd::Pid;

use super::AMPLE;

pub fn program(folder: &Path, argv: &[&str]) -> Program {
    Program {
        argv: argv.iter().map(ToString::to_string).collect(),
        cwd: folder.into(),
        env: [].into(),
    }
}

/// The ids that scripts have appended to `pids` in `folder`.
pub fn started(folder: &Path) -> Vec<String> {
    std::fs::read_to_string(folder.join("pids"))
        .unwrap_or_default()
        .lines()
        .map(str::to_owned)
        .collect()
}

pub fn is_running(pid: &str) -> bool {
    // In a container, nothing may be there to reap an orphan.
    let is_zombie = std::fs::read_to_string(format!("/proc/{pid}/stat"))
        .is_ok_and(|stat| stat.contains(") Z "));
    !is_zombie && kill(Pid::from_raw(pid.parse().unwrap()), None).is_ok()
}

pub async fn until(what: &str, condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < AMPLE, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

pub async fn until_all_are_gone(folder: &Path) {
    let pids = started(folder);
    assert!(!pids.is_empty());
    until("every process is gone", || {
        !pids.iter().any(|pid| is_running(pid))
    })
    .await;
}
