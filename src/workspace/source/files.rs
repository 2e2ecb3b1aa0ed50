//! Reads files as text, and notices which of them say something else than last time.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::location::Location;
use crate::text::line_and_column;
use crate::workspace::Diagnostic;

const MOST_MEBIBYTES: u64 = 4;

#[derive(Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// As `Location::file`.
    pub path: String,
    pub text: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Unreadable {
    Missing,
    /// The line and column of the first byte that is not text.
    Encoding(usize, usize),
    Other(String),
}

/// A file as it was at one moment.
#[derive(Debug)]
pub struct File {
    pub path: Arc<str>,
    pub content: Result<Arc<SourceFile>, Unreadable>,
    stale: AtomicBool,
}

impl File {
    pub fn is_stale(&self) -> bool {
        self.stale.load(Ordering::Relaxed)
    }

    pub fn source(&self) -> Result<&Arc<SourceFile>, Box<Diagnostic>> {
        let path = &*self.path;
        let error = |reason: &str| {
            Diagnostic::in_file(path, "workspace.unreadable", format!("{path} {reason}"))
        };
        self.content.as_ref().map_err(|fault| {
            Box::new(match fault {
                Unreadable::Missing => error("does not exist"),
                Unreadable::Other(reason) => error(reason),
                &Unreadable::Encoding(line, column) => Diagnostic {
                    location: Location {
                        file: path.to_owned(),
                        line,
                        column,
                    },
                    ..error("is not UTF-8 text").help("save it again with the encoding UTF-8")
                },
            })
        })
    }
}

/// What the file system says of a file without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub length: u64,
    pub modified: SystemTime,
    identity: (u64, i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = (0, 0, 0);
        Self {
            length: metadata.len(),
            modified: metadata.modified().unwrap_or(UNIX_EPOCH),
            identity,
        }
    }

    /// File times move in ticks, so a second write in the same tick would leave the stamp as it is.
    pub fn if_settled(self) -> Option<Self> {
        let whole_seconds = self
            .modified
            .duration_since(UNIX_EPOCH)
            .is_ok_and(|time| time.subsec_nanos() == 0);
        let tick = Duration::from_millis(if whole_seconds { 2000 } else { 20 });
        self.modified
            .elapsed()
            .is_ok_and(|age| age > tick)
            .then_some(self)
    }
}

struct Entry {
    file: Arc<File>,
    stamp: Option<Stamp>,
    /// With symlinks resolved. Known only for files that must stay inside the workspace.
    real: Option<PathBuf>,
}

/// Every file that the last load asked for, the missing ones included.
#[derive(Default)]
pub struct Files {
    root: PathBuf,
    entries: HashMap<Arc<str>, Entry>,
    changed: bool,
}

impl Files {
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
            let stamp = fs::metadata(&full)
                .ok()
                .map(|metadata| Stamp::of(&metadata));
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

    /// `path` is relative to the root, or absolute.
    pub fn get(&mut self, path: &str) -> Arc<File> {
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
    pub fn is_inside(&mut self, file: &File) -> bool {
        let Some(entry) = self.entries.get_mut(&file.path) else {
            return false;
        };
        entry
            .real
            .get_or_insert_with(|| resolved(&self.root.join(&*file.path)))
            .starts_with(&self.root)
    }

    /// The root-relative form of `written`, a path in the file `from`, unless it leaves the workspace.
    pub fn relative(&self, from: &str, written: &str) -> Option<String> {
        let folder = Path::new(from).parent().unwrap_or(Path::new(""));
        let mut full = PathBuf::new();
        for component in self.root.join(folder).join(written).components() {
            match component {
                Component::ParentDir => drop(full.pop()),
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

    /// Forgets the files that nothing holds any more, and says whether this load differed from the last.
    pub fn settle(&mut self) -> bool {
        self.entries
            .retain(|_, entry| Arc::strong_count(&entry.file) > 1);
        self.changed
    }

    pub fn known(&self) -> impl Iterator<Item = &File> {
        self.entries.values().map(|entry| &*entry.file)
    }
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn read(full: &Path, path: Arc<str>) -> Entry {
    let metadata = fs::metadata(full);
    let stamp = metadata
        .as_ref()
        .ok()
        .and_then(|metadata| Stamp::of(metadata).if_settled());
    let text = metadata
        .map_err(unreadable)
        .and_then(|metadata| read_text(full, &metadata));
    let content = text.map(|text| {
        Arc::new(SourceFile {
            path: path.to_string(),
            text,
        })
    });
    Entry {
        file: Arc::new(File {
            path,
            content,
            stale: AtomicBool::new(false),
        }),
        stamp,
        real: None,
    }
}

fn read_text(full: &Path, metadata: &Metadata) -> Result<String, Unreadable> {
    // Opening a pipe would wait for ever.
    if !metadata.is_file() {
        metadata
            .is_dir()
            .then(|| fs::read_dir(full))
            .transpose()
            .map_err(unreadable)?;
        return Err(Unreadable::Other("is not a regular file".into()));
    }
    if metadata.len() > MOST_MEBIBYTES << 20 {
        return Err(Unreadable::Other(format!(
            "is larger than the limit of {MOST_MEBIBYTES} MiB"
        )));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    fs::File::open(full)
        .and_then(|file| {
            file.take((MOST_MEBIBYTES << 20) + 1)
                .read_to_end(&mut bytes)
        })
        .map_err(unreadable)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let first_fault = if malformed {
        text.find(char::REPLACEMENT_CHARACTER)
    } else {
        text.find('\0')
    };
    match first_fault.map(|offset| line_and_column(&text, offset)) {
        Some((line, column)) => Err(Unreadable::Encoding(line, column)),
        None => Ok(text.into_owned()),
    }
}

fn unreadable(error: io::Error) -> Unreadable {
    match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Unreadable::Missing,
        _ => Unreadable::Other(format!("cannot be read: {error}")),
    }
}
