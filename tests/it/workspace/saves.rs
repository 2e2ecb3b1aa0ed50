//! The ways in which editors and tools save, and what the watcher makes of each.

use std::fs;
use std::sync::mpsc::channel;
use std::time::{Duration, SystemTime};

use gatewatch::workspace::{Change, Watcher};

use super::staged::{PATIENCE, StagedWatcher};
use super::*;

const MAIN: &str = "topologies/main.yaml";

fn saying(prompt: &str) -> String {
    format!("{ROOT}  prompt: {{system: {prompt}}}\n")
}

/// A save between the load and the start of the watcher must not be missed.
fn loaded_before_a_save(lab: &Lab) -> Loader {
    let mut loader = Loader::new(&lab.root);
    loader.load();
    lab.write("topologies/marker.yaml", saying("early"));
    loader
}

#[track_caller]
fn assert_has_the_save(workspace: &Workspace) {
    assert_eq!(topology(workspace, "marker").root.prompt, "early");
}

struct Watched {
    lab: Lab,
    watcher: StagedWatcher,
}

impl Watched {
    fn new(files: &[(&str, &str)]) -> Self {
        Self::of(lab_with(files))
    }

    fn of(lab: Lab) -> Self {
        let watcher = StagedWatcher::start(loaded_before_a_save(&lab));
        let watched = Self { lab, watcher };
        assert_has_the_save(&watched.reloaded());
        watched
    }

    #[track_caller]
    fn only_change(&self) -> Change {
        let mut changes = self.watcher.changes();
        assert_eq!(changes.len(), 1, "not exactly one change");
        changes.remove(0)
    }

    #[track_caller]
    fn reloaded(&self) -> Arc<Workspace> {
        match self.only_change() {
            Change::Reloaded(workspace) => workspace,
            Change::OtherFile => panic!("another file changed"),
            Change::Notice(notice) => panic!("{notice}"),
        }
    }

    /// Expects no change, and then saves a marker to show that the watcher is still up.
    #[track_caller]
    fn assert_nothing_more(&self) {
        assert!(self.watcher.changes().is_empty());
        self.lab.write("topologies/marker.yaml", saying("late"));
        assert_eq!(topology(&self.reloaded(), "marker").root.prompt, "late");
    }

    fn schema(&self) -> String {
        topology(&self.reloaded(), "main")
            .root
            .output_schema
            .as_ref()
            .unwrap()
            .document()
            .to_string()
    }
}

#[test]
fn rename_write_delete_is_one_reload_each_time() {
    let watched = Watched::new(&[(MAIN, ROOT)]);
    let file = watched.lab.root.join(MAIN);
    let backup = watched.lab.root.join("topologies/main.yaml~");
    for prompt in ["one", "two", "three"] {
        fs::rename(&file, &backup).unwrap();
        watched.watcher.pass(Duration::from_millis(20));
        fs::write(&file, saying(prompt)).unwrap();
        fs::remove_file(&backup).unwrap();
        assert_eq!(topology(&watched.reloaded(), "main").root.prompt, prompt);
    }
    watched.assert_nothing_more();
}

#[test]
fn truncate_then_write_is_loaded_once() {
    let watched = Watched::new(&[(MAIN, ROOT)]);
    watched.lab.write(MAIN, "");
    watched.watcher.pass(Duration::from_millis(20));
    watched.lab.write(MAIN, saying("whole"));
    assert_eq!(topology(&watched.reloaded(), "main").root.prompt, "whole");
    watched.assert_nothing_more();
}

#[test]
fn a_checkout_is_loaded_once() {
    let watched = Watched::new(&[(MAIN, ROOT)]);
    let main = watched.lab.root.join(MAIN);
    let mut file = fs::OpenOptions::new().append(true).open(main).unwrap();
    std::io::Write::write_all(&mut file, b"# checked out\n").unwrap();
    drop(file);
    for number in 0..300 {
        watched
            .lab
            .write(&format!("topologies/t{number}.yaml"), ROOT);
        // These pauses are longer than those within the save of one file.
        if number % 50 == 49 {
            watched.watcher.pass(Duration::from_millis(100));
        }
    }
    assert_eq!(watched.reloaded().topologies.len(), 302);
    watched.assert_nothing_more();
}

#[test]
fn a_new_folder_is_loaded_and_then_watched() {
    let watched = Watched::new(&[
        ("../made/team/a.yaml", HELPER),
        ("../made/team/b.yaml", HELPER),
    ]);
    fs::rename(
        watched.lab.home().join("made"),
        watched.lab.root.join("skills"),
    )
    .unwrap();
    assert_eq!(watched.reloaded().skills.len(), 2);
    watched.lab.write("skills/team/a.yaml", JUDGE);
    assert!(watched.reloaded().skills["a"].is_decision);
    fs::remove_file(watched.lab.root.join("skills/team/b.yaml")).unwrap();
    assert_eq!(watched.reloaded().skills.len(), 1);
}

#[test]
fn reading_touching_and_clutter_change_nothing() {
    let watched = Watched::new(&[(MAIN, ROOT), ("check.py", "pass"), ("env/pyvenv.cfg", "")]);
    let lab = &watched.lab;
    for path in [MAIN, "check.py"] {
        lab.write(path, lab.read(path));
        fs::File::options()
            .write(true)
            .open(lab.root.join(path))
            .unwrap()
            .set_modified(SystemTime::now())
            .unwrap();
    }
    for clutter in [
        ".gatewatch/runs.db",
        "node_modules/a/b.yaml",
        ".git/index",
        "target/x",
        "__pycache__/c.pyc",
        "env/lib/d.py",
        "topologies/.main.yaml.swp",
        "topologies/4913",
    ] {
        lab.write(clutter, "x");
    }
    watched.assert_nothing_more();
}

#[test]
fn another_file_is_reported_without_a_reload() {
    let watched = Watched::new(&[("servers/check.py", "pass")]);
    watched.lab.write("servers/check.py", "fail");
    assert!(matches!(watched.only_change(), Change::OtherFile));
}

#[test]
fn a_schema_is_watched_before_it_exists_and_through_a_ref() {
    let watched = Watched::new(&[
        (
            MAIN,
            &format!("{ROOT}  output_schema: ../.hidden/deep/a.json\n"),
        ),
        ("b.json", "{}"),
    ]);
    watched
        .lab
        .write("../made/deep/a.json", r#"{"$ref": "../../b.json"}"#);
    fs::rename(
        watched.lab.home().join("made"),
        watched.lab.root.join(".hidden"),
    )
    .unwrap();
    assert_eq!(watched.schema(), "{}");
    watched.lab.write("b.json", r#"{"type":"null"}"#);
    assert_eq!(watched.schema(), r#"{"type":"null"}"#);
    watched.lab.write(".hidden/deep/a.json", r#"{"const":1}"#);
    assert_eq!(watched.schema(), r#"{"const":1}"#);
}

#[cfg(unix)]
#[test]
fn files_are_watched_through_symlinks() {
    use std::os::unix::fs::symlink;
    let lab = lab_with(&[
        (MAIN, &format!("{ROOT}  output_schema: link.json\n")),
        (".store/a.json", "{}"),
        ("../common/a.yaml", HELPER),
    ]);
    symlink("../.store/a.json", lab.root.join("topologies/link.json")).unwrap();
    symlink("../common", lab.root.join("skills")).unwrap();
    let watched = Watched::of(lab);
    watched.lab.write(".store/a.json", r#"{"const":1}"#);
    assert_eq!(watched.schema(), r#"{"const":1}"#);
    watched.lab.write("../common/b.yaml", HELPER);
    assert_eq!(watched.reloaded().skills.len(), 2);
}

#[test]
fn a_workspace_that_is_deleted_and_restored_is_followed_again() {
    let watched = Watched::new(&[(MAIN, ROOT)]);
    fs::remove_dir_all(&watched.lab.root).unwrap();
    let deleted = watched.reloaded();
    assert!(deleted.topologies.is_empty() && !errors(&deleted).is_empty());
    watched.lab.write("workspace.yaml", "kind: Workspace\n");
    watched.lab.write(MAIN, ROOT);
    let restored = watched.reloaded();
    assert!(restored.topologies.len() == 1 && errors(&restored).is_empty());
    watched.lab.write(MAIN, saying("back"));
    assert_eq!(topology(&watched.reloaded(), "main").root.prompt, "back");
}

#[test]
fn without_watches_it_polls_and_says_why() {
    let lab = lab_with(&[(MAIN, ROOT)]);
    let watcher = StagedWatcher::start_without_watches(loaded_before_a_save(&lab));
    let [Change::Reloaded(workspace), Change::Notice(notice)] = &watcher.changes()[..] else {
        panic!("not a reload and then a notice");
    };
    assert_has_the_save(workspace);
    assert!(notice.contains("out of file watches"));
    let watched = Watched { lab, watcher };
    watched.lab.write(MAIN, saying("polled"));
    assert_eq!(topology(&watched.reloaded(), "main").root.prompt, "polled");
    watched.lab.write("check.py", "pass");
    assert!(matches!(watched.only_change(), Change::OtherFile));
}

#[test]
fn on_the_real_clock_a_save_is_reported() {
    let lab = lab_with(&[(MAIN, ROOT)]);
    let (sender, changes) = channel();
    let _watcher = Watcher::start(loaded_before_a_save(&lab), move |change| {
        let _ = sender.send(change);
    });
    let next_reload = || match changes.recv_timeout(PATIENCE) {
        Ok(Change::Reloaded(workspace)) => workspace,
        _ => panic!("no reload was reported"),
    };
    assert_has_the_save(&next_reload());
    // A rename is one step, so the watcher cannot see half of this save.
    let saved = lab.write("../saved.yaml", saying("renamed"));
    fs::rename(saved, lab.root.join(MAIN)).unwrap();
    assert_eq!(topology(&next_reload(), "main").root.prompt, "renamed");
}

#[test]
fn what_a_run_writes_is_no_change_but_an_edit_during_it_is() {
    let lab = lab_with(&[("check.py", "pass"), ("rules.json", "{}")]);
    let loader = loaded_before_a_save(&lab);
    let under_way = loader.run_writes.begin_run();
    let watcher = StagedWatcher::start(loader);
    let watched = Watched { lab, watcher };
    assert_has_the_save(&watched.reloaded());
    // File times lag behind the clock.
    std::thread::sleep(Duration::from_millis(30));
    for text in ["one", "two"] {
        for file in ["server.log", "calls.jsonl", "notes/state.json"] {
            watched.lab.write(file, text);
        }
        assert!(watched.watcher.changes().is_empty());
    }
    for file in ["check.py", "rules.json"] {
        watched.lab.write(file, "edited");
        assert!(matches!(watched.only_change(), Change::OtherFile));
    }
    drop(under_way);
    std::thread::sleep(Duration::from_millis(30));
    watched.lab.write("notes/state.json", "edited");
    assert!(matches!(watched.only_change(), Change::OtherFile));
    watched.lab.write("server.log", "still up");
    watched.assert_nothing_more();
}
