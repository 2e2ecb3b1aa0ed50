//! Finds the file that the path of a schema or a prompt names, if it is in the workspace.

use std::path::Path;
use std::sync::Arc;

use crate::suggest::nearest;
use crate::workspace::findings::Findings;
use crate::workspace::source::{FileCache, FileSnapshot, Node};

#[derive(Debug, thiserror::Error)]
pub enum BadPath {
    #[error("`{written}` is a URL, and files are never fetched")]
    Url { written: String },
    #[error("`{written}` is outside the workspace")]
    Outside { written: String },
    #[error("`{written}` is a link to a file outside the workspace")]
    LinkedOutside { written: String },
    #[error("the file {path} does not exist")]
    Missing { path: String, help: String },
}

impl BadPath {
    pub fn help(&self) -> &str {
        match self {
            Self::Missing { help, .. } => help,
            _ => "copy the file into the workspace",
        }
    }
}

/// The file that `written` names. A fault is reported at `at`, where the path is written.
pub fn locate(
    files: &mut FileCache,
    written: &str,
    at: Node<'_>,
    code: &'static str,
    findings: &mut Findings,
) -> Option<Arc<FileSnapshot>> {
    match confined(files, at.file(), written, findings) {
        Ok(file) => Some(file),
        Err(fault) => {
            findings.push(at.error(code, fault.to_string()).help(fault.help()));
            None
        }
    }
}

/// The file that `written` names in the file `from`. If `from` is empty, paths start at the root.
pub fn confined(
    files: &mut FileCache,
    from: &str,
    written: &str,
    findings: &mut Findings,
) -> Result<Arc<FileSnapshot>, BadPath> {
    let written = written.to_owned();
    if written.contains("://") || written.starts_with("urn:") {
        return Err(BadPath::Url { written });
    }
    let Some(path) = files.relative(from, &written) else {
        return Err(BadPath::Outside { written });
    };
    let file = files.get(&path);
    findings.read(&file);
    if file.is_missing() {
        let help = help_for_missing(files.root(), from, &written, &path);
        return Err(BadPath::Missing { path, help });
    }
    if !files.is_inside(&file) {
        return Err(BadPath::LinkedOutside { written });
    }
    Ok(file)
}

/// `path` is where `written` leads, from the root of the workspace.
fn help_for_missing(root: &Path, from: &str, written: &str, path: &str) -> String {
    if written.contains('\\') {
        return "write `/` between the parts of a path".into();
    }
    let rule = format!("paths start from the declaring file, here {from}");
    if root.join(written).is_file() && !from.is_empty() {
        let up = "../".repeat(from.matches('/').count());
        return format!("{rule}: write `{up}{written}`");
    }
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let entries = std::fs::read_dir(root.join(folder)).into_iter().flatten();
    let siblings: Vec<_> = entries
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .filter(|sibling| sibling != name)
        .collect();
    match nearest(name, siblings.iter().map(String::as_str)) {
        Some(meant) if !from.ends_with(meant) => format!("did you mean `{meant}`?"),
        _ if from.is_empty() => "check the path".into(),
        _ => rule,
    }
}
