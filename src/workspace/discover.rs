//! Which files of a workspace folder matter.

use std::path::Path;

use walkdir::WalkDir;

use super::format::ArtifactKind;

/// The search goes deeper than artifacts may lie, so that a misplaced one can be reported.
const DEEPEST: usize = 8;

/// Whether this names a hidden file, something an editor left, or a folder that a tool fills.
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
    // Vim writes `4913` to see whether it may write in a folder.
    name.starts_with('.')
        || matches!(name, "node_modules" | "__pycache__" | "4913")
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub fn is_yaml(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
}

/// The YAML files in the artifact folders, in order, with any folder there that cannot be listed.
pub fn artifact_paths(root: &Path) -> Vec<(ArtifactKind, String)> {
    let mut found = Vec::new();
    for (folder, kind) in ArtifactKind::FOLDERS {
        let paths = yaml_paths(root, folder);
        found.extend(paths.into_iter().map(|path| (kind, path)));
    }
    found
}

fn yaml_paths(root: &Path, folder: &str) -> Vec<String> {
    let start = root.join(folder);
    let start_length = start.as_os_str().to_string_lossy().len();
    let relative = |path: &Path| {
        let below = &path.as_os_str().to_string_lossy()[start_length..];
        format!("{folder}{}", below.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    let is_skipped = |name: &str| is_ignored(name) || name == "schemas";
    let walk = WalkDir::new(&start)
        .follow_links(true)
        .max_depth(DEEPEST)
        .into_iter()
        .filter_entry(|entry| !is_skipped(&entry.file_name().to_string_lossy()));
    let mut paths = Vec::new();
    for entry in walk {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => {
                let path = relative(entry.path());
                if is_yaml(&path) {
                    paths.push(path);
                }
            }
            Err(error) => {
                let Some(path) = error.path().map(relative) else {
                    continue;
                };
                let kind = error.io_error().map(std::io::Error::kind);
                let is_denied = kind == Some(std::io::ErrorKind::PermissionDenied);
                if (is_denied || is_yaml(&path)) && !path.split('/').any(is_skipped) {
                    paths.push(path);
                }
            }
        }
    }
    paths.sort_unstable();
    paths
}

/// Where the history is kept, if not in the workspace's own `.gatewatch`.
pub fn moved_state_folder() -> Option<std::path::PathBuf> {
    std::path::absolute(std::env::var_os("GATEWATCH_STATE_DIR")?).ok()
}
