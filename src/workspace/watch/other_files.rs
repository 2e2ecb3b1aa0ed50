//! The files that the workspace is not resolved from, such as a validator's source.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use walkdir::WalkDir;

use super::RunWrites;
use super::folders::WatchedFolders;
use crate::workspace::Loader;
use crate::workspace::source::FileStamp;

/// A file past these limits is not read, and counts as changed whenever its stamp is.
const LARGEST_HASHED: u64 = 1 << 20;
const MOST_HASHED_AT_ONCE: usize = 2000;

struct SeenFile {
    stamp: FileStamp,
    is_settled: bool,
    hash: Option<u64>,
}

impl SeenFile {
    fn differs_from(&self, before: &Self) -> bool {
        match (self.hash, before.hash) {
            (Some(new), Some(old)) => new != old,
            _ => self.stamp != before.stamp,
        }
    }
}

pub struct OtherFiles {
    files: BTreeMap<PathBuf, SeenFile>,
    /// The first look has nothing to compare with, so it takes files older than this as unchanged.
    unchanged_before: Option<SystemTime>,
    run_writes: Arc<RunWrites>,
}

impl OtherFiles {
    pub fn after(loader: &Loader) -> Self {
        Self {
            files: BTreeMap::new(),
            unchanged_before: Some(loader.loaded_at),
            run_writes: loader.run_writes.clone(),
        }
    }

    /// Looks again at `path` and all below it, and watches the folders there. Says whether a file
    /// was edited.
    pub fn update(&mut self, path: &Path, folders: &mut WatchedFolders) -> bool {
        let root = folders.root().to_owned();
        let path = if root.starts_with(path) { &root } else { path };
        folders.forget(path);
        let mut before = self.take_below(path);
        let unchanged_before = self.unchanged_before.take();
        let mut changed = false;
        let mut hashed = 0;
        for path in watch_and_list(path, folders) {
            let stamp = match path.metadata() {
                Ok(metadata) if metadata.is_file() => FileStamp::of(&metadata),
                _ => continue,
            };
            let known = before.remove(&path);
            let is_loaded = folders.is_loaded(&path);
            let hash = match &known {
                Some(known) if known.stamp == stamp && known.is_settled => known.hash,
                _ if is_loaded
                    || stamp.length > LARGEST_HASHED
                    || hashed >= MOST_HASHED_AT_ONCE =>
                {
                    None
                }
                _ => {
                    hashed += 1;
                    hash_of(&path)
                }
            };
            let seen = SeenFile {
                stamp,
                is_settled: stamp.is_settled(),
                hash,
            };
            let differs = match &known {
                Some(known) => seen.differs_from(known),
                None => unchanged_before.is_none_or(|time| stamp.modified >= time),
            };
            let is_new = known.is_none() && unchanged_before.is_none();
            changed |=
                differs && !is_loaded && !self.run_writes.wrote(&path, stamp.modified, is_new);
            self.files.insert(path, seen);
        }
        for gone in before.keys() {
            changed |= !folders.is_loaded(gone) && !self.run_writes.owned(gone);
        }
        changed
    }

    fn take_below(&mut self, path: &Path) -> BTreeMap<PathBuf, SeenFile> {
        let below: Vec<_> = self
            .files
            .range(path.to_owned()..)
            .map(|(file, _)| file)
            .take_while(|file| file.starts_with(path))
            .cloned()
            .collect();
        below
            .iter()
            .filter_map(|file| self.files.remove_entry(file))
            .collect()
    }
}

/// Watches the folders at and below `start` that people edit, and lists the files in them.
fn watch_and_list(start: &Path, folders: &mut WatchedFolders) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut walk = WalkDir::new(start).follow_root_links(false).into_iter();
    while let Some(entry) = walk.next() {
        let Ok(entry) = entry else { continue };
        let path = entry.path();
        let is_skipped = folders.is_skipped(path);
        if !entry.file_type().is_dir() {
            if !is_skipped {
                files.push(entry.into_path());
            }
        } else if is_skipped || (path != folders.root() && is_python_environment(path)) {
            walk.skip_current_dir();
        } else {
            folders.watch(path);
        }
    }
    files
}

fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists()
}

fn hash_of(path: &Path) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    std::fs::read(path).ok()?.hash(&mut hasher);
    Some(hasher.finish())
}
