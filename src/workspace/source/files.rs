//! Reads files as text, and notices which of them say something else than last time.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use super::FileStamp;
use crate::text::line_and_column;
use crate::workspace::Diagnostic;

const MOST_MEBIBYTES: u64 = 4;

#[derive(Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// The path from the root of the workspace, as in `Location::file`.
    pub path: String,
    pub text: String,
}

/// Why a file has no text. Each message follows the file's path.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("does not exist")]
    Missing,
    /// The place is that of the first byte that is not text.
    #[error("is not UTF-8 text")]
    Encoding { line: usize, column: usize },
    #[error("is not a regular file")]
    NotRegular,
    #[error("is larger than the limit of {MOST_MEBIBYTES} MiB")]
    TooLarge,
    /// The operating system refused, in these words.
    #[error("cannot be read: {0}")]
    System(String),
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Missing,
            _ => Self::System(error.to_string()),
        }
    }
}

/// A file as it was at one moment.
#[derive(Debug)]
pub struct FileSnapshot {
    pub path: Arc<str>,
    pub content: Result<Arc<SourceFile>, Unreadable>,
    stale: AtomicBool,
}

impl FileSnapshot {
    pub fn is_stale(&self) -> bool {
        self.stale.load(Ordering::Relaxed)
    }

    pub fn is_missing(&self) -> bool {
        self.content == Err(Unreadable::Missing)
    }

    pub fn source(&self) -> Result<&Arc<SourceFile>, Box<Diagnostic>> {
        self.content.as_ref().map_err(|fault| {
            let path = &*self.path;
            let mut error =
                Diagnostic::in_file(path, "workspace.unreadable", format!("{path} {fault}"));
            if let Unreadable::Encoding { line, column } = *fault {
                error.location.line = line;
                error.location.column = column;
                error = error.help("save it again with the encoding UTF-8");
            }
            Box::new(error)
        })
    }
}

struct CachedFile {
    file: Arc<FileSnapshot>,
    /// `None` if the stamp could hide a change, so that the file must be read again.
    stamp: Option<FileStamp>,
    /// The path with symlinks resolved, known only for files that must stay in the workspace.
    real: Option<PathBuf>,
}

/// Every file that the last load asked for, the missing ones included.
#[derive(Default)]
pub struct FileCache {
    root: PathBuf,
    entries: HashMap<Arc<str>, CachedFile>,
    /// Whether this load has seen a file that the last one did not, or saw differently.
    changed: bool,
}

impl FileCache {
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Marks each file that now says something else as stale.
    pub fn refresh(&mut self, root: PathBuf) {
        let moved = self.root != root;
        self.changed = moved;
        self.root = root;
        for (path, entry) in &mut self.entries {
            let full = self.root.join(&**path);
            let stamp = FileStamp::at(&full);
            if !moved && stamp.is_some() && stamp == entry.stamp {
                continue;
            }
            let now = read(&full, path.clone());
            entry.stamp = now.stamp;
            let relinked = entry
                .real
                .as_ref()
                .is_some_and(|real| *real != resolved(&full));
            if moved || relinked || now.file.content != entry.file.content {
                entry.file.stale.store(true, Ordering::Relaxed);
                *entry = now;
                self.changed = true;
            }
        }
    }

    /// Whether a file says something else than it did to the load that began at `time`. If all that
    /// it read was older than that, it saw one moment's files, and none is looked at again.
    pub fn has_changed_since(&mut self, time: SystemTime) -> bool {
        let is_recent = |entry: &CachedFile| match entry.stamp {
            Some(stamp) => stamp.is_as_new_as(time),
            None => !entry.file.is_missing() || self.root.join(&*entry.file.path).exists(),
        };
        if !self.entries.values().any(is_recent) {
            return false;
        }
        self.refresh(self.root.clone());
        self.changed
    }

    /// `path` is relative to the root, or absolute.
    pub fn get(&mut self, path: &str) -> Arc<FileSnapshot> {
        if let Some(entry) = self.entries.get(path) {
            return entry.file.clone();
        }
        let entry = read(&self.root.join(path), path.into());
        let file = entry.file.clone();
        self.entries.insert(file.path.clone(), entry);
        self.changed = true;
        file
    }

    /// Whether a file is still in the workspace once symlinks are followed.
    pub fn is_inside(&mut self, file: &FileSnapshot) -> bool {
        let Some(entry) = self.entries.get_mut(&file.path) else {
            return false;
        };
        entry
            .real
            .get_or_insert_with(|| resolved(&self.root.join(&*file.path)))
            .starts_with(&self.root)
    }

    /// Turns `written`, a path in the file `from`, into a path from the root of the workspace.
    /// Returns `None` if it leads outside.
    pub fn relative(&self, from: &str, written: &str) -> Option<String> {
        let folder = Path::new(from).parent().unwrap_or(Path::new(""));
        let mut full = PathBuf::new();
        for component in self.root.join(folder).join(written).components() {
            match component {
                Component::ParentDir => {
                    full.pop();
                }
                other => full.push(other),
            }
        }
        let parts: Vec<_> = full
            .strip_prefix(&self.root)
            .ok()?
            .iter()
            .map(|part| part.to_string_lossy())
            .collect();
        Some(parts.join("/"))
    }

    /// Forgets the files that nothing holds, and says whether this load differed from the last.
    pub fn finish_load(&mut self) -> bool {
        self.entries
            .retain(|_, entry| Arc::strong_count(&entry.file) > 1);
        self.changed
    }

    pub fn known(&self) -> impl Iterator<Item = &FileSnapshot> {
        self.entries.values().map(|entry| &*entry.file)
    }
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn read(full: &Path, path: Arc<str>) -> CachedFile {
    let metadata = fs::metadata(full);
    let stamp = metadata
        .as_ref()
        .ok()
        .map(FileStamp::of)
        .filter(|stamp| stamp.is_settled());
    let text = metadata
        .map_err(Unreadable::from)
        .and_then(|metadata| read_text(full, &metadata));
    let content = text.map(|text| {
        Arc::new(SourceFile {
            path: path.to_string(),
            text,
        })
    });
    CachedFile {
        file: Arc::new(FileSnapshot {
            path,
            content,
            stale: AtomicBool::new(false),
        }),
        stamp,
        real: None,
    }
}

fn read_text(full: &Path, metadata: &Metadata) -> Result<String, Unreadable> {
    if metadata.is_dir() {
        // A folder that cannot be listed is reported as that, since it may hide artifacts.
        fs::read_dir(full)?;
    }
    // Opening a pipe would wait for ever.
    if !metadata.is_file() {
        return Err(Unreadable::NotRegular);
    }
    if metadata.len() > MOST_MEBIBYTES << 20 {
        return Err(Unreadable::TooLarge);
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    fs::File::open(full)?
        .take((MOST_MEBIBYTES << 20) + 1)
        .read_to_end(&mut bytes)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let first_fault = if malformed {
        text.find(char::REPLACEMENT_CHARACTER)
    } else {
        text.find('\0')
    };
    match first_fault.map(|offset| line_and_column(&text, offset)) {
        Some((line, column)) => Err(Unreadable::Encoding { line, column }),
        None => Ok(text.into_owned()),
    }
}
