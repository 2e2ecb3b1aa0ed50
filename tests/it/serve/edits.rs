//! What the next job makes of files that changed while the server was up.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::json;

use super::client::{Served, eventually};
use crate::support::rig::*;

/// The server's script notes each start, and fixes the exit code of its one program.
fn validator(code: u8) -> String {
    let binary = crate::support::lab::BINARY;
    format!(
        "echo >> ../starts; exec '{binary}' checks \
         --program 't=sh -c \"date >> $0; exit {code}\" '\"$1\""
    )
}

fn checked_by(script: &str, record: &str) -> Rig {
    let rig = Rig::new(agent("root"), &[bind("judge", "post_output", "*", 0)]);
    let server = json!({"id": "own", "transport": "stdio", "command": ["sh", script, record]});
    rig.workspace(json!({"mcp_servers": [server]}));
    let check = json!({"type": "mcp_tool", "server": "own", "tool": "run-command"});
    rig.skill("judge", "decision", check);
    rig.says("root", ["Deep."]);
    rig
}

fn point(link: &Path, target: &str) {
    let next = link.with_extension("next");
    symlink(target, &next).unwrap();
    fs::rename(next, link).unwrap();
}

fn passes(server: &Served) -> bool {
    let job = server.ended(&server.submit()).to_string();
    assert!(
        job.contains("\"passed\"") || job.contains("\"flagged\""),
        "{job}"
    );
    job.contains("\"passed\"")
}

#[test]
fn an_edited_validator_is_started_again_wherever_it_lies() {
    for script in ["target/v.sh", ".hidden/v.sh", "../outside/v.sh"] {
        let rig = checked_by(script, "calls.log");
        rig.write(script, validator(0));
        let server = Served::start(&rig, &[]);
        assert!(passes(&server));
        rig.write(script, validator(1));
        assert!(!passes(&server), "{script}");
    }
}

#[test]
fn a_link_to_a_validator_is_followed_when_it_moves() {
    let rig = checked_by("../current/v.sh", "calls.log");
    rig.write("../one/v.sh", validator(0));
    rig.write("../two/v.sh", validator(1));
    point(&rig.home().join("current"), "one");
    let server = Served::start(&rig, &[]);
    assert!(passes(&server));
    point(&rig.home().join("current"), "two");
    assert!(!passes(&server));
}

#[test]
fn a_link_to_the_workspace_is_followed_when_it_moves() {
    let rig = checked_by("v.sh", "calls.log");
    rig.write("v.sh", validator(0));
    let mut copy = std::process::Command::new("cp");
    copy.args(["-R", "workspace", "two"])
        .current_dir(rig.home());
    assert!(copy.status().unwrap().success());
    rig.write("../two/v.sh", validator(1));
    point(&rig.home().join("current"), "workspace");
    let server = Served::start(&rig, &["../current"]);
    assert!(passes(&server));
    point(&rig.home().join("current"), "two");
    assert!(!passes(&server));
    rig.write(
        "../two/topologies/later.yaml",
        rig.read("topologies/main.yaml").replace("main", "later"),
    );
    eventually(|| server.post("/run/later", json!({"input": "?"})).status < 300);
}

#[test]
fn a_servers_own_records_do_not_restart_it() {
    for record in ["calls.log", "calls.jsonl"] {
        let rig = checked_by("../v.sh", record);
        rig.write("../v.sh", validator(0));
        rig.write(record, "");
        let server = Served::start(&rig, &[]);
        assert!((0..3).all(|_| passes(&server)));
        assert_eq!(rig.read(record).lines().count(), 3);
        assert_eq!(rig.read("../starts"), "\n");
    }
}
