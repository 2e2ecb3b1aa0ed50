//! The demo workspace, which is built into the binary.

use std::path::PathBuf;

use include_dir::{Dir, include_dir};

use super::ScaffoldError;

pub const TOPOLOGY: &str = "failing-claim";
pub const INPUT: &str = "Did the new cache help?";

static FILES: Dir<'_> = include_dir!("$OUT_DIR/demo-workspace");

/// Writes a fresh copy that only its owner can read. It is kept, because the user edits it.
pub fn unpack() -> Result<PathBuf, ScaffoldError> {
    let folder = tempfile::Builder::new()
        .prefix("gatewatch-demo-")
        .rand_bytes(4)
        .tempdir()
        .map_err(ScaffoldError::DemoFolder)?;
    FILES
        .extract(folder.path())
        .map_err(ScaffoldError::DemoFiles)?;
    Ok(folder.keep())
}
