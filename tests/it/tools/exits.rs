//! No server outlives the real binary, however it ends.

use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use super::processes::{until, until_all_are_gone};
use super::stdio::FAKE_SERVER;
use crate::support::lab::Lab;

/// A topology whose check calls `tool` on a server that ignores end of input and SIGTERM.
fn checked_by(tool: &str) -> Lab {
    let lab = Lab::new();
    let server = json!({
        "id": "fake",
        "transport": "stdio",
        "command": ["sh", FAKE_SERVER, "launcher", tool],
    });
    lab.write(
        "workspace.yaml",
        json!({"mcp_servers": [server]}).to_string(),
    );
    lab.write(
        "skills/check.yaml",
        format!(
            "category: decision\nimplementation: {{type: mcp_tool, server: fake, tool: {tool}}}"
        ),
    );
    lab.write(
        "topologies/main.yaml",
        "root: {id: writer, model: {provider: scripted}}\n\
         governance: {decision_skills: \
         [{id: check, trigger: post_output, config: {max_retries: 0}}]}",
    );
    lab.write("replies/main.yaml", "writer: [Draft.]");
    lab
}

const RUN: [&str; 5] = ["run", ".", "main", "-i", "Write."];

#[tokio::test]
async fn a_normal_exit_ends_the_whole_group() {
    let lab = checked_by("structured");
    let finished = lab.gatewatch(&RUN);
    assert_eq!(finished.code, 4, "{finished:?}");
    until_all_are_gone(&lab.root).await;
}

#[tokio::test]
async fn any_signal_ends_the_whole_group() {
    let stop_with = async |signal| {
        let lab = checked_by("wait");
        let mut run = lab
            .command(&RUN)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        until("the check is running", || lab.root.join("waiting").exists()).await;
        kill(Pid::from_raw(run.id().cast_signed()), signal).unwrap();
        until_all_are_gone(&lab.root).await;
        assert!(!run.wait().unwrap().success());
    };
    futures::future::join_all(
        [
            Signal::SIGINT,
            Signal::SIGTERM,
            Signal::SIGHUP,
            Signal::SIGKILL,
        ]
        .map(stop_with),
    )
    .await;
}
