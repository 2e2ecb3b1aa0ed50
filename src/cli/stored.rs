//! Opening a workspace for its stored runs.

use std::path::Path;
use std::sync::Arc;

use crate::model::Pace;
use crate::session::Session;

/// A workspace with errors still has its history, but a mistyped folder must not look like an empty one.
pub fn open(root: &Path) -> anyhow::Result<Arc<Session>> {
    let (session, _) = Session::open(root, Pace::Instant);
    anyhow::ensure!(
        root.join("workspace.yaml").exists() || session.history().path().exists(),
        "`{}` is not a workspace: it has no workspace.yaml",
        root.display()
    );
    Ok(session)
}
