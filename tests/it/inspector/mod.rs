//! The inspector. Most tests drive the real binary in a pseudo-terminal, on a copy of the demo or
//! on a workspace with a loopback model. `random_keys` runs it in this process, and `imports` reads
//! its source.

mod debugging;
mod demo;
mod hostile;
mod imports;
mod live;
mod random_keys;
#[cfg(unix)]
mod reruns;
#[cfg(unix)]
mod tracing;
#[cfg(unix)]
mod trust;

use std::path::Path;

use crate::support::lab::Lab;
use crate::support::model_server::ModelServer;

const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (160, 45);
const REPLIES: &str = "replies/failing-claim.yaml";

/// A workspace that is a copy of the demo.
pub fn demo_lab() -> Lab {
    let (lab, demo) = (
        Lab::new(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("demo-workspace"),
    );
    let entries = walkdir::WalkDir::new(&demo)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".gatewatch");
    for file in entries
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
    {
        lab.write(
            file.path().strip_prefix(&demo).unwrap().to_str().unwrap(),
            std::fs::read(file.path()).unwrap(),
        );
    }
    lab
}

/// A workspace whose topology `main` has one agent, `writer`, on a loopback model of that name.
/// `more` goes on in the agent's block.
fn served_lab(more: &str) -> (Lab, ModelServer) {
    let (mut lab, server) = (Lab::new(), ModelServer::start());
    lab.set_env("LAB_KEY", "key-0f9d8c7b6a");
    lab.write(
        "providers/lab.yaml",
        format!(
            "spec: {{extends: openai-compatible, base_url: '{}', auth: {{api_key_env: LAB_KEY}}}}",
            server.url()
        ),
    );
    lab.write(
        "topologies/main.yaml",
        format!("root:\n  id: writer\n  model: {{provider: lab, name: writer}}\n{more}"),
    );
    (lab, server)
}

fn replace_in(file: &Path, old: &str, new: &str) {
    let text = std::fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "{old} is not in {}", file.display());
    std::fs::write(file, text.replacen(old, new, 1)).unwrap();
}
