//! The ways in which editors and tools save, and what the watcher makes of each.

use std::fs;
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, SystemTime};

use gatewatch::workspace::{Change, Watcher};

use super::*;

const MAIN: &str = "topologies/main.yaml";

fn saying(prompt: &str) -> String {
    format!("{ROOT}  prompt: {{system: {prompt}}}\n")
}

struct Watched {
    lab: Lab,
    changes: Receiver<Change>,
    _watcher: Watcher,
}

impl Watched {
    fn new(files: &[(&str, &str)]) -> Self {
        Self::of::<notify::RecommendedWatcher>(lab_with(files))
    }

    fn of<W: notify::Watcher + 'static>(lab: Lab) -> Self {
        let mut loader = Loader::new(&lab.root);
        loader.load();
        lab.write("topologies/marker.yaml", saying("early"));
        let (sender, changes) = channel();
        let _watcher = Watcher::start_with::<W>(loader, move |change| _ = sender.send(change));
        let watched = Self {
            lab,
            changes,
            _watcher,
        };
        // A save between the load and the start is not missed, and shows that the watcher is up.
        assert_eq!(topology(&watched.reloaded(), "marker").root.prompt, "early");
        watched
    }

    fn next(&self) -> Change {
        self.changes
            .recv_timeout(Duration::from_secs(30))
            .expect("no change was reported")
    }

    #[track_caller]
    fn reloaded(&self) -> Arc<Workspace> {
        match self.next() {
            Change::Reloaded(workspace) => workspace,
            Change::OtherFile => panic!("another file changed"),
            Change::Notice(notice) => panic!("{notice}"),
        }
    }

    /// Saves a marker, and expects it to be the very next change.
    #[track_caller]
    fn assert_nothing_more(&self) {
        std::thread::sleep(Duration::from_millis(250));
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
    let (file, backup) = (
        watched.lab.root.join(MAIN),
        watched.lab.root.join("topologies/main.yaml~"),
    );
    for prompt in ["one", "two", "three"] {
        fs::rename(&file, &backup).unwrap();
        std::thread::sleep(Duration::from_millis(20));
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
    std::thread::sleep(Duration::from_millis(20));
    watched.lab.write(MAIN, saying("whole"));
    assert_eq!(topology(&watched.reloaded(), "main").root.prompt, "whole");
    watched.assert_nothing_more();
}

#[test]
fn a_checkout_is_loaded_once() {
    let watched = Watched::new(&[(MAIN, ROOT)]);
    // Holding a file open keeps the test true even if this thread is descheduled between its writes.
    let mut held = fs::OpenOptions::new()
        .append(true)
        .open(watched.lab.root.join(MAIN))
        .unwrap();
    std::io::Write::write_all(&mut held, b"# checked out\n").unwrap();
    (0..300).for_each(|number| {
        _ = watched
            .lab
            .write(&format!("topologies/t{number}.yaml"), ROOT)
    });
    drop(held);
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
    let clutter = ".gatewatch/runs.db node_modules/a/b.yaml .git/index target/x __pycache__/c.pyc env/lib/d.py \
                   topologies/.main.yaml.swp topologies/4913";
    clutter
        .split_whitespace()
        .for_each(|path| _ = lab.write(path, "x"));
    watched.assert_nothing_more();
}

#[test]
fn another_file_is_reported_without_a_reload() {
    let watched = Watched::new(&[("servers/check.py", "pass")]);
    watched.lab.write("servers/check.py", "fail");
    assert!(matches!(watched.next(), Change::OtherFile));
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
    let watched = Watched::of::<notify::RecommendedWatcher>(lab);
    watched.lab.write(".store/a.json", r#"{"const":1}"#);
    assert_eq!(watched.schema(), r#"{"const":1}"#);
    watched.lab.write("../common/b.yaml", HELPER);
    assert_eq!(watched.reloaded().skills.len(), 2);
}

#[test]
fn a_workspace_that_is_deleted_and_restored_is_followed_again() {
    let watched = Watched::new(&[(MAIN, ROOT)]);
    let until = |done: fn(&Workspace) -> bool| while !done(&watched.reloaded()) {};
    fs::remove_dir_all(&watched.lab.root).unwrap();
    until(|workspace| workspace.topologies.is_empty() && !errors(workspace).is_empty());
    watched.lab.write("workspace.yaml", "kind: Workspace\n");
    watched.lab.write(MAIN, ROOT);
    until(|workspace| workspace.topologies.len() == 1 && errors(workspace).is_empty());
    watched.lab.write(MAIN, saying("back"));
    assert_eq!(topology(&watched.reloaded(), "main").root.prompt, "back");
}

struct OutOfWatches;

impl notify::Watcher for OutOfWatches {
    fn new<F: notify::EventHandler>(_: F, _: notify::Config) -> notify::Result<Self> {
        Ok(Self)
    }

    fn watch(&mut self, _: &Path, _: notify::RecursiveMode) -> notify::Result<()> {
        Err(notify::Error::new(notify::ErrorKind::MaxFilesWatch))
    }

    fn unwatch(&mut self, _: &Path) -> notify::Result<()> {
        Ok(())
    }

    fn kind() -> notify::WatcherKind {
        notify::WatcherKind::NullWatcher
    }
}

#[test]
fn without_watches_it_polls_and_says_why() {
    let watched = Watched::of::<OutOfWatches>(lab_with(&[(MAIN, ROOT)]));
    assert!(
        matches!(watched.next(), Change::Notice(notice) if notice.contains("out of file watches"))
    );
    watched.lab.write(MAIN, saying("polled"));
    assert_eq!(topology(&watched.reloaded(), "main").root.prompt, "polled");
    watched.lab.write("check.py", "pass");
    assert!(matches!(watched.next(), Change::OtherFile));
}
