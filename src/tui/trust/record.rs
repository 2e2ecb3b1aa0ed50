//! Which list the user has said yes to, for each workspace.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use crate::text::fingerprint;
use crate::workspace::Exposure;

#[derive(Default)]
pub struct Trust {
    /// The record of the latest yes, which holds until the inspector quits even if it is not saved.
    granted: Mutex<Option<String>>,
}

impl Trust {
    pub fn covers(&self, root: &Path, exposure: &Exposure) -> bool {
        if exposure.is_empty() {
            return true;
        }
        let record = record(root, exposure);
        let saved = || fs::read_to_string(folder()?.join(file_name(root)));
        self.granted.lock().as_ref() == Some(&record) || saved().is_ok_and(|saved| saved == record)
    }

    /// An error means that the answer will not outlast the inspector.
    pub fn grant(&self, root: &Path, exposure: &Exposure) -> io::Result<()> {
        let record = record(root, exposure);
        *self.granted.lock() = Some(record.clone());
        let folder = folder()?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
        // A temporary file is its owner's alone from the start.
        let mut file = NamedTempFile::new_in(&folder)?;
        file.write_all(record.as_bytes())?;
        file.persist(folder.join(file_name(root)))?;
        Ok(())
    }
}

/// The path is there for a person who looks for the file to delete.
fn record(root: &Path, exposure: &Exposure) -> String {
    format!("{}\n{}\n", root.display(), exposure.fingerprint())
}

fn file_name(root: &Path) -> String {
    fingerprint(root.as_os_str().as_encoded_bytes())
}

fn folder() -> io::Result<PathBuf> {
    let folders = etcetera::choose_base_strategy().map_err(io::Error::other)?;
    Ok(folders.data_dir().join("gatewatch").join("trusted"))
}
