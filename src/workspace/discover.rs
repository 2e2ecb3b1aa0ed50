//! Which files of a workspace folder matter.

use std::path::Path;

use walkdir::WalkDir;

use super::format::Kind;

/// Deep enough to tell the user that a file is too deep.
const DEEPEST: usize = 8;

/// Hidden files, what editors leave behind, and folders that tools fill.
pub fn is_ignored(name: &str) -> bool {
    const ENDINGS: [&str; 10] = [
        "~",
        "#",
        ".swp",
        ".swx",
        ".tmp",
        ".bak",
        ".orig",
        ".rej",
        "___jb_tmp___",
        "___jb_old___",
    ];
    // Vim writes `4913` to see whether it may.
    name.starts_with('.')
        || matches!(name, "node_modules" | "__pycache__" | "4913")
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub fn is_yaml(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
}

/// The YAML files in the artifact folders, in order, with any folder there that cannot be listed.
pub fn artifact_paths(root: &Path) -> Vec<(Kind, String)> {
    let mut found = Vec::new();
    for (folder, kind) in Kind::FOLDERS {
        let start = root.join(folder);
        let relative = |path: &Path| {
            let below = path.as_os_str().to_string_lossy();
            format!(
                "{folder}{}",
                below[start.as_os_str().to_string_lossy().len()..]
                    .replace(std::path::MAIN_SEPARATOR, "/")
            )
        };
        let is_skipped = |name: &str| is_ignored(name) || name == "schemas";
        let walk = WalkDir::new(&start)
            .follow_links(true)
            .max_depth(DEEPEST)
            .into_iter();
        let first = found.len();
        for entry in walk.filter_entry(|entry| !is_skipped(&entry.file_name().to_string_lossy())) {
            let path = match &entry {
                Ok(entry) if !entry.file_type().is_dir() => {
                    Some(relative(entry.path())).filter(|path| is_yaml(path))
                }
                Ok(_) => None,
                Err(error) => error.path().map(relative).filter(|path| {
                    let is_denied = error
                        .io_error()
                        .is_some_and(|e| e.kind() == std::io::ErrorKind::PermissionDenied);
                    (is_denied || is_yaml(path)) && !path.split('/').any(is_skipped)
                }),
            };
            found.extend(path.map(|path| (kind, path)));
        }
        found[first..].sort_unstable_by(|a, b| a.1.cmp(&b.1));
    }
    found
}

/// Where the history is kept, if not in the workspace's own `.gatewatch`.
pub fn moved_state_folder() -> Option<std::path::PathBuf> {
    std::path::absolute(std::env::var_os("GATEWATCH_STATE_DIR")?).ok()
}
