//! Reads a data file for an agent. Nobody is asked first, so only what was put out for agents is
//! read: plain text under `data/`, and nothing that holds a credential.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Loader;
use super::findings::Findings;
use super::paths::{BadPath, confined};
use super::source::{FileCache, SourceFile, Unreadable, VariableKind};
use crate::redact::looks_secret;

const FOLDER: &str = "data";
const EXTENSIONS: [&str; 6] = ["txt", "md", "csv", "tsv", "jsonl", "log"];

#[derive(Debug, thiserror::Error)]
pub enum DataError {
    #[error("{0}: {help}", help = .0.help())]
    Path(#[from] BadPath),
    #[error("`{0}` is not in the workspace's `{FOLDER}` folder")]
    Elsewhere(String),
    #[error("`{0}` is hidden")]
    Hidden(String),
    #[error("`{0}` is not a data file, which ends in one of .{all}", all = EXTENSIONS.join(", ."))]
    OtherKind(String),
    #[error("`{0}` may hold a credential; if it holds none, rename it")]
    Credential(String),
    #[error("`{0}` {1}")]
    Unreadable(String, Unreadable),
}

/// The file at `path` from `root`, which is the workspace's folder with its links resolved.
pub fn read_data_file(root: &Path, path: &str) -> Result<Arc<SourceFile>, DataError> {
    let mut files = FileCache::default();
    files.refresh(root.to_owned());
    let Some(written) = files.relative("", path) else {
        return Err(DataError::Elsewhere(path.to_owned()));
    };
    check_name(Path::new(&written), path)?;
    let file = confined(&mut files, "", path, &mut Findings::default())?;
    let unreadable = |fault| DataError::Unreadable(path.to_owned(), fault);
    let real = root.join(&written).canonicalize();
    let real = real.map_err(|error| unreadable(error.into()))?;
    // A link must lead to a file that could be named itself.
    let name = real.strip_prefix(root).unwrap_or(&real);
    check_name(name, path)?;
    let source = file.content.clone().map_err(unreadable)?;
    let words = name.with_extension("");
    if looks_secret(&words.to_string_lossy(), source.text.trim())
        || credential_files(root).contains(&real)
    {
        return Err(DataError::Credential(path.to_owned()));
    }
    Ok(source)
}

/// `name` is a path from the root, and `path` is how the caller wrote it.
fn check_name(name: &Path, path: &str) -> Result<(), DataError> {
    let extension = name.extension().unwrap_or_default().to_ascii_lowercase();
    let mut parts = name.iter().map(|part| part.to_string_lossy());
    let fault = if !name.starts_with(FOLDER) {
        DataError::Elsewhere
    } else if parts.any(|part| part.starts_with('.')) {
        DataError::Hidden
    } else if !EXTENSIONS.iter().any(|known| extension == *known) {
        DataError::OtherKind
    } else {
        return Ok(());
    };
    Err(fault(path.to_owned()))
}

/// The files that the workspace's `credentials` name, with their links resolved.
fn credential_files(root: &Path) -> Vec<PathBuf> {
    let variables = Loader::new(root).load().variables.into_iter();
    variables
        .filter(|variable| variable.kind == VariableKind::CredentialFile)
        .filter_map(|variable| root.join(variable.name).canonicalize().ok())
        .collect()
}
