//! Opening a workspace for its stored runs.

use std::path::Path;
use std::sync::Arc;

use crate::model::Pace;
use crate::session::Session;

/// Opens even a workspace with errors, since it still has its history. A mistyped folder is
/// refused, or it would look like a workspace with no runs.
pub fn open(root: &Path) -> anyhow::Result<Arc<Session>> {
    let (session, _) = Session::open(root, Pace::Instant);
    anyhow::ensure!(
        root.join("workspace.yaml").exists() || session.history().path().exists(),
        "`{}` is not a workspace: it has no workspace.yaml",
        root.display()
    );
    Ok(session)
}
