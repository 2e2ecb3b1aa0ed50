//! Loading a workspace while git is changing it.

use std::fs;
use std::time::{Duration, SystemTime};

use super::*;

#[test]
fn a_load_waits_for_the_index_lock_in_a_checkout_and_in_a_worktree() {
    for folder in ["../.git", "../main/.git/worktrees/w"] {
        let lab = lab_with(&[("topologies/main.yaml", ROOT)]);
        if folder.contains("worktrees") {
            lab.write(".git", format!("gitdir: {folder}\n"));
        }
        let lock = lab.write(&format!("{folder}/index.lock"), "");
        let workspace = std::thread::scope(|scope| {
            let loading = scope.spawn(|| Loader::new(&lab.root).load());
            std::thread::sleep(Duration::from_millis(100));
            lab.write("topologies/second.yaml", ROOT);
            fs::rename(&lock, lock.with_extension("")).unwrap();
            loading.join().unwrap()
        });
        assert_eq!(workspace.topologies.len(), 2, "{folder}");
    }
}

#[test]
fn a_lock_that_was_left_behind_stops_nothing() {
    let lab = lab_with(&[("topologies/main.yaml", ROOT)]);
    let lock = fs::File::create(lab.write(".git/index.lock", "")).unwrap();
    let hour = Duration::from_secs(3600);
    for time in [SystemTime::now() - hour, SystemTime::now() + hour] {
        lock.set_modified(time).unwrap();
        let mut loader = Loader::new(&lab.root);
        assert_eq!(loader.load().topologies.len(), 1);
        let (checkouts, index) = loader.checkouts();
        assert!(!checkouts.has_moved_since(&index));
    }
}
