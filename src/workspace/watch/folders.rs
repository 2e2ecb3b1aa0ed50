//! Which folders are watched, and what an event in one of them may mean.
//!
//! Folders are watched one by one, so that `node_modules` and its like cost no watches. Files are
//! not watched, because many editors replace a file to save it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use notify::{ErrorKind, RecursiveMode, Watcher};

use crate::workspace::Loader;
use crate::workspace::discover::{is_ignored, is_yaml, moved_state_folder};
use crate::workspace::format::ArtifactKind;

#[derive(PartialEq)]
pub enum Relevance {
    /// People do not edit this path.
    None,
    /// The workspace is not resolved from this file.
    Other,
    /// The path may change how the workspace resolves.
    Source,
}

/// Why file events are not to be had. It completes "checking files every 500 ms, because …".
#[derive(Debug, thiserror::Error)]
pub enum WatchFailure {
    #[error("the system is out of file watches (raise fs.inotify.max_user_watches)")]
    OutOfWatches,
    #[error("they cannot be watched: {0}")]
    Io(std::io::Error),
    #[error("they cannot be watched: {0}")]
    Other(notify::Error),
}

impl From<notify::Error> for WatchFailure {
    fn from(error: notify::Error) -> Self {
        match error.kind {
            ErrorKind::MaxFilesWatch => Self::OutOfWatches,
            ErrorKind::Io(error) => Self::Io(error),
            _ => Self::Other(error),
        }
    }
}

#[derive(Default)]
pub struct WatchedFolders {
    /// `None` once file events have failed.
    source: Option<Box<dyn Watcher>>,
    failure: Option<WatchFailure>,
    root: PathBuf,
    state_folder: Option<PathBuf>,
    watched: BTreeSet<PathBuf>,
    /// The folders outside the workspace. They are watched only while a loaded file needs them.
    outside: HashSet<PathBuf>,
    /// The loader's files and the folders above them, each with whether it existed.
    loaded: HashMap<PathBuf, bool>,
}

impl WatchedFolders {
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
                failure: Some(error.into()),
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

    pub fn take_failure(&mut self) -> Option<WatchFailure> {
        self.failure.take()
    }

    pub fn is_loaded(&self, path: &Path) -> bool {
        self.loaded.contains_key(path)
    }

    /// Whether the path existed at the last load, which used it.
    pub fn existed_at_load(&self, path: &Path) -> bool {
        self.loaded.get(path) == Some(&true)
    }

    /// Whether a path in the workspace is something that people do not edit.
    pub fn is_skipped(&self, path: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(&self.root) else {
            return true;
        };
        let is_built = |name: &str| matches!(name, "target" | "venv" | "site-packages");
        let is_history = |state: &PathBuf| {
            if *state == self.root {
                inside.to_string_lossy().starts_with("runs.db")
            } else {
                path.starts_with(state) && !self.root.starts_with(state)
            }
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

    /// Watches a folder, and says whether it was not watched before.
    pub fn watch(&mut self, folder: &Path) -> bool {
        let Some(source) = &mut self.source else {
            return false;
        };
        if self.watched.contains(folder) {
            return false;
        }
        match source.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => return self.watched.insert(folder.to_owned()),
            // A folder that is gone, or closed to us, gives the loader nothing either.
            Err(_) if folder.read_dir().is_err() => {}
            Err(error) if matches!(error.kind, ErrorKind::PathNotFound) => {}
            Err(error) => {
                self.source = None;
                self.failure = Some(error.into());
            }
        }
        false
    }

    /// Drops the watches at and below `path`, since other folders may have taken those names.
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
        if let Some(source) = &mut self.source
            && self.watched.remove(folder)
        {
            // The system has already dropped the watch of a deleted folder.
            let _ = source.unwatch(folder);
        }
    }

    /// Watches wherever the loader's files are or would be. Says whether that took a new folder.
    pub fn aim_at(&mut self, loader: &Loader) -> bool {
        let left = std::mem::replace(&mut self.root, loader.files.root().to_owned());
        if left != self.root {
            self.forget(&left);
        }
        let needed = self.record_loaded(loader);
        for folder in Vec::from_iter(self.outside.difference(&needed).cloned()) {
            self.unwatch(&folder);
        }
        self.outside = needed
            .iter()
            .filter(|folder| !folder.starts_with(&self.root))
            .cloned()
            .collect();
        let mut has_new_folder = false;
        for folder in &needed {
            has_new_folder |= self.watch(folder);
        }
        has_new_folder
    }

    /// Fills `loaded`, and returns the real folders in which those paths lie. Each path is entered
    /// as events will name it, which is in the real place of its folder.
    fn record_loaded(&mut self, loader: &Loader) -> HashSet<PathBuf> {
        let artifact_folders = ArtifactKind::FOLDERS.map(|(name, _)| self.root.join(name));
        let mut pending = Vec::new();
        for file in loader.files.known() {
            pending.push((self.root.join(&*file.path), !file.is_missing()));
        }
        for folder in &artifact_folders {
            pending.push((folder.clone(), folder.exists()));
        }
        // A link such as `current` may be pointed at another workspace.
        let links = loader
            .given_root()
            .ancestors()
            .filter(|path| path.is_symlink());
        pending.extend(links.map(|link| (link.to_owned(), true)));
        self.loaded.clear();
        let mut real_folders = HashMap::new();
        while let Some((path, exists)) = pending.pop() {
            let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
                continue;
            };
            let folder = real_folders.entry(parent.to_owned()).or_insert_with(|| {
                let real = parent.canonicalize().ok();
                // A folder that is missing, or may be replaced, is itself watched from above.
                let is_below_root = parent != self.root && parent.starts_with(&self.root);
                if real.is_none() || is_below_root {
                    pending.push((parent.to_owned(), real.is_some()));
                }
                real
            });
            let named = folder.as_deref().unwrap_or(parent).join(name);
            if self.loaded.insert(named.clone(), exists).is_none()
                && let Ok(target) = named.read_link()
            {
                pending.push((named.with_file_name(target), exists));
            }
        }
        let linked = artifact_folders
            .iter()
            .filter_map(|folder| folder.canonicalize().ok());
        let needed: HashSet<_> = real_folders.into_values().flatten().chain(linked).collect();
        self.loaded
            .extend(needed.iter().map(|folder| (folder.clone(), true)));
        needed
    }
}
