//! The files that the workspace is not resolved from, such as a validator's source.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::folders::Folders;
use crate::workspace::source::Stamp;

/// A file past these limits is not read, and counts as changed whenever its stamp is.
const LARGEST_HASHED: u64 = 1 << 20;
const MOST_HASHED_AT_ONCE: usize = 2000;

struct Seen {
    stamp: Stamp,
    is_settled: bool,
    hash: Option<u64>,
}

pub struct Others {
    files: BTreeMap<PathBuf, Seen>,
    /// Until the first look, which has nothing to compare with but this time.
    unchanged_before: Option<SystemTime>,
}

impl Others {
    pub fn since(time: SystemTime) -> Self {
        Self {
            files: BTreeMap::new(),
            unchanged_before: Some(time),
        }
    }

    /// Looks again at `path` and all below it, watches the folders there, and says whether a file changed.
    pub fn update(&mut self, path: &Path, folders: &mut Folders) -> bool {
        let root = folders.root().to_owned();
        let path = if root.starts_with(path) { &root } else { path };
        folders.forget(path);
        let below = self
            .files
            .range(path.to_owned()..)
            .take_while(|(file, _)| file.starts_with(path));
        let below: Vec<_> = below.map(|(file, _)| file.clone()).collect();
        let mut before: BTreeMap<_, _> = below
            .iter()
            .filter_map(|file| self.files.remove_entry(file))
            .collect();
        let (first_look, mut changed, mut hashed) = (self.unchanged_before.take(), false, 0);
        let mut walk = WalkDir::new(path).follow_root_links(false).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let path = entry.path();
            if entry.file_type().is_dir() {
                if folders.is_skipped(path) || path != root && path.join("pyvenv.cfg").exists() {
                    walk.skip_current_dir();
                } else {
                    folders.watch(path);
                }
                continue;
            }
            let Some(metadata) = path
                .metadata()
                .ok()
                .filter(|file| file.is_file() && !folders.is_skipped(path))
            else {
                continue;
            };
            let (stamp, known) = (Stamp::of(&metadata), before.remove(path));
            let hash = match &known {
                Some(known) if known.stamp == stamp && known.is_settled => known.hash,
                _ if stamp.length > LARGEST_HASHED
                    || hashed >= MOST_HASHED_AT_ONCE
                    || folders.is_loaded(path) =>
                {
                    None
                }
                _ => {
                    hashed += 1;
                    hash_of(path)
                }
            };
            let differs = match (known, hash) {
                (
                    Some(Seen {
                        hash: Some(old), ..
                    }),
                    Some(new),
                ) => old != new,
                (Some(known), _) => known.stamp != stamp,
                (None, _) => first_look.is_none_or(|time| stamp.modified >= time),
            };
            changed |= differs && !folders.is_loaded(path);
            self.files.insert(
                path.to_owned(),
                Seen {
                    stamp,
                    is_settled: stamp.if_settled().is_some(),
                    hash,
                },
            );
        }
        changed || before.keys().any(|gone| !folders.is_loaded(gone))
    }
}

fn hash_of(path: &Path) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    std::fs::read(path).ok()?.hash(&mut hasher);
    Some(hasher.finish())
}
