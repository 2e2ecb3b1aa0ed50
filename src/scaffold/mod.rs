//! Files to start from.
//!
//! [`init`] writes a small workspace and [`new`] adds one artifact to a workspace, both from the
//! texts in `templates`. Each writes all of its files or none, and never overwrites one. [`demo`]
//! unpacks the larger workspace that is built into the binary.

pub mod demo;
mod templates;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use self::templates::NewFile;
pub use self::templates::TemplateKind;
use crate::workspace::Loader;

#[derive(Debug, thiserror::Error)]
pub enum ScaffoldError {
    #[error(
        "`{0}` cannot be a name: use lower-case letters, digits and hyphens, \
         starting with a letter"
    )]
    BadName(String),
    #[error("there is no {kind} template `{name}`; choose from {}", kind.template_names())]
    UnknownTemplate { kind: TemplateKind, name: String },
    #[error(
        "there is no workspace.yaml in `{}`: run `gatewatch init`, \
         or name the workspace with --workspace",
        .0.display()
    )]
    NoWorkspace(PathBuf),
    #[error("the {kind} `{name}` already exists; nothing was written")]
    NameTaken { kind: TemplateKind, name: String },
    #[error("{} already exists; nothing was written", .0.display())]
    FileExists(PathBuf),
    #[error("cannot write {}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot make a temporary folder for the demo")]
    DemoFolder(#[source] io::Error),
    #[error("cannot write the demo")]
    DemoFiles(#[source] io::Error),
}

/// The files that were written, and what the user should do next.
pub struct Written {
    pub files: Vec<PathBuf>,
    pub next: String,
}

/// Writes a small working workspace into `root`, which need not exist.
pub fn init(root: &Path) -> Result<Written, ScaffoldError> {
    let files = write_all(root, &templates::starter())?;
    Ok(Written {
        files,
        next: for_folder(templates::AFTER_INIT, root),
    })
}

/// Adds an artifact to the workspace at `root`. With no `template`, it uses the template that
/// is called `name`, or else the first of its kind.
pub fn new(
    root: &Path,
    kind: TemplateKind,
    name: &str,
    template: Option<&str>,
) -> Result<Written, ScaffoldError> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.chars().all(is_allowed) {
        return Err(ScaffoldError::BadName(name.to_owned()));
    }
    let template = match template {
        Some(wanted) => kind
            .template(wanted)
            .ok_or_else(|| ScaffoldError::UnknownTemplate {
                kind,
                name: wanted.to_owned(),
            })?,
        None => kind.template(name).unwrap_or(&kind.templates()[0]),
    };
    if !root.join("workspace.yaml").is_file() {
        return Err(ScaffoldError::NoWorkspace(root.to_owned()));
    }
    let is_taken = match kind {
        TemplateKind::Schema => false,
        TemplateKind::Skill => Loader::new(root).load().skills.contains_key(name),
        TemplateKind::Topology => Loader::new(root).load().topology(name).is_ok(),
    };
    if is_taken {
        let name = name.to_owned();
        return Err(ScaffoldError::NameTaken { kind, name });
    }
    let files = write_all(root, &template.files(name))?;
    Ok(Written {
        files,
        next: for_folder(&template.next_steps(name), root),
    })
}

fn for_folder(text: &str, root: &Path) -> String {
    text.replace("__folder__", &shell_words::quote(&root.to_string_lossy()))
}

/// Writes every file, or none of them.
fn write_all(root: &Path, files: &[NewFile]) -> Result<Vec<PathBuf>, ScaffoldError> {
    let path_of = |file: &NewFile| root.join(&file.path).components().collect::<PathBuf>();
    if let Some(taken) = files
        .iter()
        .map(path_of)
        .find(|path| path.symlink_metadata().is_ok())
    {
        return Err(ScaffoldError::FileExists(taken));
    }
    let mut written = Vec::new();
    for file in files {
        let path = path_of(file);
        if let Err(source) = write_new(&path, &file.text, &mut written) {
            for path in written {
                _ = fs::remove_file(path);
            }
            return Err(ScaffoldError::Write { path, source });
        }
    }
    Ok(written)
}

/// Adds `path` to `created` as soon as the file exists, so that a half-written one is removed too.
fn write_new(path: &Path, text: &str, created: &mut Vec<PathBuf>) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = File::create_new(path)?;
    created.push(path.to_owned());
    file.write_all(text.as_bytes())
}
