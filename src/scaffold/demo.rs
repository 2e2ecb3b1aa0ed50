//! The demo workspace, which is built into the binary.

use std::path::PathBuf;

use anyhow::Context;
use include_dir::{Dir, include_dir};

pub const TOPOLOGY: &str = "failing-claim";
pub const INPUT: &str = "Did the new cache help?";

static FILES: Dir<'_> = include_dir!("$OUT_DIR/demo-workspace");

/// Writes a fresh copy that only its owner can read. It is kept, because the user edits it.
pub fn unpack() -> anyhow::Result<PathBuf> {
    let folder = tempfile::Builder::new()
        .prefix("gatewatch-demo-")
        .rand_bytes(4)
        .tempdir();
    let folder = folder.context("cannot make a temporary folder for the demo")?;
    FILES
        .extract(folder.path())
        .context("cannot write the demo")?;
    Ok(folder.keep())
}
