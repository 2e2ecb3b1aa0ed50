//! Keeps the tests out of the developer's own history.
//!
//! `GATEWATCH_STATE_DIR` moves every workspace's history to one folder. A session that a test opens
//! in this process would obey it, and so would any child that inherits the environment. So the
//! variable is removed before the first test starts, and no test has to remember to do it.

use std::process::Command;

use super::rig::Rig;
use super::stored::{asking, watch};

const STATE_DIR: &str = "GATEWATCH_STATE_DIR";

/// Where an inspector in this process keeps its answers of trust.
pub const DATA_HOME: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/data");

#[ctor::ctor(unsafe)]
fn forget_the_developers_history() {
    // SAFETY: This runs before `main`, so no other thread can be reading the environment.
    unsafe { std::env::remove_var(STATE_DIR) };
    // SAFETY: As above.
    unsafe { std::env::set_var("XDG_DATA_HOME", DATA_HOME) };
}

/// A shell's background job ignores some signals, and gatewatch would inherit that.
#[cfg(unix)]
#[ctor::ctor(unsafe)]
fn heed_every_signal() {
    use nix::sys::signal::{SigHandler, Signal, signal};
    for ignored in [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGHUP] {
        // SAFETY: The default action runs no code in this process.
        unsafe { signal(ignored, SigHandler::SigDfl) }.unwrap();
    }
}

#[tokio::test]
async fn a_session_in_this_process_stores_its_run_in_its_own_workspace() {
    let rig = Rig::plain();
    watch(&rig.session(), asking("Why?")).await;
    assert!(rig.root.join(".gatewatch/runs.db").exists());
}

#[test]
fn the_developers_state_folder_is_left_empty() {
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new(std::env::current_exe().unwrap())
        .arg("a_session_in_this_process_stores_its_run_in_its_own_workspace")
        .env(STATE_DIR, folder.path())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("ok. 1 passed"), "{printed}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
