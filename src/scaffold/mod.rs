//! `init` and `new`: files from templates. Nothing is ever overwritten.

pub mod demo;
mod templates;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use self::templates::NewFile;
pub use self::templates::TemplateKind;
use crate::workspace::Loader;

/// The files that were written, and what the user should do next.
pub struct Written {
    pub files: Vec<PathBuf>,
    pub next: String,
}

/// Writes a small working workspace into `root`, which need not exist.
pub fn init(root: &Path) -> anyhow::Result<Written> {
    let files = write_all(root, &templates::starter())?;
    Ok(Written {
        files,
        next: for_folder(templates::AFTER_INIT, root),
    })
}

/// Adds an artifact to the workspace at `root`. With no `template`, a `name` that is a template's picks it.
pub fn new(
    root: &Path,
    kind: TemplateKind,
    name: &str,
    template: Option<&str>,
) -> anyhow::Result<Written> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    ensure!(
        name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_allowed),
        "`{name}` cannot be a name: use lower-case letters, digits and hyphens, starting with a letter"
    );
    let template = match template {
        Some(wanted) => kind.template(wanted).with_context(|| {
            format!(
                "there is no {kind} template `{wanted}`; choose from {}",
                kind.template_names()
            )
        })?,
        None => kind.template(name).unwrap_or(&kind.templates()[0]),
    };
    ensure!(
        root.join("workspace.yaml").is_file(),
        "there is no workspace.yaml in `{}`: run `gatewatch init`, or name the workspace with --workspace",
        root.display()
    );
    let is_taken = match kind {
        TemplateKind::Schema => false,
        TemplateKind::Skill => Loader::new(root).load().skills.contains_key(name),
        TemplateKind::Topology => Loader::new(root).load().topology(name).is_ok(),
    };
    ensure!(
        !is_taken,
        "the {kind} `{name}` already exists; nothing was written"
    );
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
fn write_all(root: &Path, files: &[NewFile]) -> anyhow::Result<Vec<PathBuf>> {
    let path_of = |file: &NewFile| root.join(&file.path).components().collect::<PathBuf>();
    if let Some(taken) = files
        .iter()
        .map(path_of)
        .find(|path| path.symlink_metadata().is_ok())
    {
        bail!("{} already exists; nothing was written", taken.display());
    }
    let mut written = Vec::new();
    for file in files {
        let path = path_of(file);
        let created = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| File::create_new(&path));
        let outcome = created.and_then(|mut created| {
            written.push(path.clone());
            created.write_all(file.text.as_bytes())
        });
        if let Err(error) = outcome {
            written.iter().for_each(|path| drop(fs::remove_file(path)));
            return Err(error).with_context(|| format!("cannot write {}", path.display()));
        }
    }
    Ok(written)
}
