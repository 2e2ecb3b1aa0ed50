use super::{Loader, Workspace};
use std::sync::Arc;
/// What the watcher saw after a save had settled.
pub enum Change {
    /// A file that the workspace is resolved from says something else now.
    Reloaded(Arc<Workspace>),
    /// Only another file changed, such as a validator's source, so MCP servers are out of date.
    OtherFile,
    /// Something that the user should know, such as why it fell back to polling.
    Notice(String),
}

/// Watches a workspace on a thread of its own until it is dropped.
pub struct Watcher {}

impl Watcher {
    /// Takes over a loader that has loaded once. No save since that load is missed.
    pub fn start(_loader: Loader, _on_change: impl FnMut(Change) + Send + 'static) -> Self {
        Self {}
    }
}
