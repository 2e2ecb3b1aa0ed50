//! Which folders are watched, and what an event in one of them may mean.
//!
//! Folders are watched one by one, so that `node_modules` and its like cost no watches. Files are
//! not watched, because many editors replace a file to save it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use notify::{ErrorKind, RecursiveMode, Watcher};

use crate::workspace::discover::{is_ignored, is_yaml, moved_state_folder};
use crate::workspace::format::Kind;
use crate::workspace::source::{Files, Unreadable};

#[derive(PartialEq)]
pub enum Relevance {
    None,
    /// A file that the workspace is not resolved from.
    Other,
    /// It may change how the workspace resolves.
    Source,
}

#[derive(Default)]
pub struct Folders {
    /// `None` once file events have failed.
    source: Option<Box<dyn Watcher>>,
    failure: Option<String>,
    root: PathBuf,
    state_folder: Option<PathBuf>,
    watched: BTreeSet<PathBuf>,
    /// Those outside the workspace, which are watched only while a loaded file needs them.
    outside: HashSet<PathBuf>,
    /// The loader's files and the folders above them, each with whether it existed.
    loaded: HashMap<PathBuf, bool>,
}

impl Folders {
    pub fn new(source: notify::Result<Box<dyn Watcher>>) -> Self {
        let state_folder =
            moved_state_folder().map(|folder| folder.canonicalize().unwrap_or(folder));
        match source {
            Ok(source) => Self {
                source: Some(source),
                state_folder,
                ..Self::default()
            },
            Err(error) => Self {
                failure: Some(reason(&error)),
                state_folder,
                ..Self::default()
            },
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_polling(&self) -> bool {
        self.source.is_none()
    }

    pub fn take_failure(&mut self) -> Option<String> {
        self.failure.take()
    }

    pub fn is_loaded(&self, path: &Path) -> bool {
        self.loaded.contains_key(path)
    }

    pub fn was_loaded(&self, path: &Path) -> bool {
        self.loaded.get(path) == Some(&true)
    }

    /// Whether a path in the workspace is something that people do not edit.
    pub fn is_skipped(&self, path: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(&self.root) else {
            return true;
        };
        let is_built = |name: &str| matches!(name, "target" | "venv" | "site-packages");
        let is_history = |state: &PathBuf| match *state == self.root {
            true => inside.to_string_lossy().starts_with("runs.db"),
            false => path.starts_with(state) && !self.root.starts_with(state),
        };
        inside
            .iter()
            .map(|name| name.to_string_lossy())
            .any(|name| is_ignored(&name) || is_built(&name))
            || self.state_folder.as_ref().is_some_and(is_history)
    }

    pub fn relevance(&self, path: &Path) -> Relevance {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let beside_artifacts =
            || path.parent().is_some_and(|parent| self.is_loaded(parent)) && !is_ignored(&name);
        if self.is_loaded(path)
            || self.watched.contains(path)
            || is_yaml(&name) && beside_artifacts()
        {
            Relevance::Source
        } else if self.is_skipped(path) {
            Relevance::None
        } else if is_yaml(&name) || path.is_dir() {
            Relevance::Source
        } else {
            Relevance::Other
        }
    }

    /// Says whether the folder was not watched before.
    pub fn watch(&mut self, folder: &Path) -> bool {
        let Some(source) = self
            .source
            .as_mut()
            .filter(|_| !self.watched.contains(folder))
        else {
            return false;
        };
        match source.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => return self.watched.insert(folder.to_owned()),
            // A folder that is gone, or closed to us, gives the loader nothing either.
            Err(_) if folder.read_dir().is_err() => {}
            Err(error) if matches!(error.kind, ErrorKind::PathNotFound) => {}
            Err(error) => (self.source, self.failure) = (None, Some(reason(&error))),
        }
        false
    }

    /// Drops the watches at and below `path`, which may be other folders by now.
    pub fn forget(&mut self, path: &Path) {
        let below = self
            .watched
            .range(path.to_owned()..)
            .take_while(|folder| folder.starts_with(path));
        for folder in Vec::from_iter(below.cloned()) {
            self.unwatch(&folder);
        }
    }

    fn unwatch(&mut self, folder: &Path) {
        if let Some(source) = self.source.as_mut().filter(|_| self.watched.remove(folder)) {
            // The system has already dropped the watch of a deleted folder.
            let _ = source.unwatch(folder);
        }
    }

    /// Watches wherever the loader's files are or would be. Says whether that took a new folder.
    pub fn aim_at(&mut self, files: &Files) -> bool {
        self.root = files.root().to_owned();
        let known = files.known().map(|file| {
            (
                self.root.join(&*file.path),
                file.content != Err(Unreadable::Missing),
            )
        });
        let artifact_folders = Kind::FOLDERS
            .map(|(name, _)| self.root.join(name))
            .map(|path| (path.clone(), path.exists()));
        let (mut loaded, mut real_folders) = (HashMap::new(), HashMap::new());
        let mut pending: Vec<_> = known.chain(artifact_folders).collect();
        // Each path is entered as the system will name it: in its folder's real place.
        while let Some((path, exists)) = pending.pop() {
            let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
                continue;
            };
            let folder = real_folders.entry(parent.to_owned()).or_insert_with(|| {
                let real = parent.canonicalize().ok();
                pending.extend(
                    (real.is_none() || parent != self.root && parent.starts_with(&self.root))
                        .then(|| (parent.to_owned(), real.is_some())),
                );
                real
            });
            let named = folder.as_deref().unwrap_or(parent).join(name);
            if loaded.insert(named.clone(), exists).is_none() {
                pending.extend(
                    named
                        .read_link()
                        .ok()
                        .map(|target| (named.with_file_name(target), exists)),
                );
            }
        }
        let linked = Kind::FOLDERS
            .iter()
            .filter_map(|(name, _)| self.root.join(name).canonicalize().ok());
        let needed: HashSet<_> = real_folders.into_values().flatten().chain(linked).collect();
        loaded.extend(needed.iter().map(|folder| (folder.clone(), true)));
        self.loaded = loaded;
        for folder in Vec::from_iter(self.outside.difference(&needed).cloned()) {
            self.unwatch(&folder);
        }
        self.outside = needed
            .iter()
            .filter(|folder| !folder.starts_with(&self.root))
            .cloned()
            .collect();
        needed.iter().filter(|folder| self.watch(folder)).count() > 0
    }
}

fn reason(error: &notify::Error) -> String {
    match &error.kind {
        ErrorKind::MaxFilesWatch => {
            "the system is out of file watches (raise fs.inotify.max_user_watches)".into()
        }
        ErrorKind::Io(error) => format!("they cannot be watched: {error}"),
        _ => format!("they cannot be watched: {error}"),
    }
}
