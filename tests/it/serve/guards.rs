//! Who is let in, how much, and what is never shown.

use serde_json::{Value, json};

use super::client::*;
use crate::support::rig::*;

const BODY: &str = r#"{"input": "?"}"#;

#[test]
fn a_foreign_host_or_origin_is_refused() {
    let rig = Rig::new(agent("root"), &[]);
    let server = Served::start(&rig, &["--allow-host", "swarm.test"]);
    let foreign = [
        "Host: other.test",
        "Host: localhost.other.test",
        "Host: ",
        "Origin: http://other.test",
        "Origin: null",
        "Origin: http://127.0.0.1:1",
    ];
    for header in foreign {
        for line in [
            "POST /run/main",
            "POST /a2a",
            "GET /jobs",
            "GET /.well-known/agent-card.json",
        ] {
            assert_eq!(
                server.send(line, &[header], "").status,
                403,
                "{line} {header}"
            );
        }
    }
    for header in [
        "Host: localhost:9",
        "Host: [::1]:9",
        "Host: Swarm.test",
        &format!("Origin: http://{}", server.address),
    ] {
        assert_eq!(
            server.send("GET /jobs", &[header], "").json(),
            json!([]),
            "{header}"
        );
    }
}

#[test]
fn a_token_is_needed_beyond_loopback_and_checked_wherever_it_is_set() {
    let mut rig = Rig::new(agent("root"), &[]);
    rig.lab.set_env("GATEWATCH_TOKEN", "");
    let refused = rig
        .lab
        .gatewatch(&["serve", "--host", "0.0.0.0", "--port", "0"]);
    assert!(
        refused.code == 1 && refused.err.contains("GATEWATCH_TOKEN"),
        "{refused:#?}"
    );

    rig.lab.set_env("GATEWATCH_TOKEN", "harbour-pass");
    let server = Served::start(&rig, &[]);
    for header in [
        "Accept: */*",
        "Authorization: Bearer harbour",
        "Authorization: Basic harbour-pass",
    ] {
        let answer = server.send("POST /run/main", &[header], BODY);
        assert!(
            answer.status == 401 && answer.head.contains("www-authenticate: Bearer"),
            "{answer:#?}"
        );
    }
    assert_eq!(
        server
            .send("GET /jobs", &["Authorization: bearer harbour-pass"], "")
            .json(),
        json!([])
    );
}

#[test]
fn a_workspace_that_declares_sign_in_is_never_served_open() {
    let mut rig = Rig::new(agent("root"), &[]);
    let open = Served::start(&rig, &[]);
    rig.workspace(json!({"server": {"auth": {"provider": "api_key"}}}));
    crate::support::eventually(|| (open.send("GET /jobs", &[], "").status == 403).then_some(()));
    let refused = rig.gatewatch(&["serve", "--port", "0"]);
    assert!(
        refused.code == 1 && refused.err.contains("server.auth"),
        "{refused:#?}"
    );
    rig.lab.set_env("GATEWATCH_TOKEN", "harbour-pass");
    assert_eq!(
        Served::start(&rig, &[])
            .send("GET /jobs", &["Authorization: Bearer harbour-pass"], "")
            .status,
        200
    );
}

#[test]
fn past_its_limits_it_says_which() {
    let rig = stalling();
    let server = Served::start(&rig, &["--max-runs", "1"]);
    let message = json!({
        "jsonrpc": "2.0",
        "id": 1,
        "method": "SendMessage",
        "params": {"message": {"messageId": "m", "parts": [{"text": "?"}]}},
    });
    let first = server.submit();
    for (line, body) in [
        ("POST /run/main", BODY.to_owned()),
        ("POST /a2a", message.to_string()),
    ] {
        let large = server.send(line, &[], &" ".repeat((4 << 20) + 1));
        assert!(
            large.status == 413 && large.body.contains("4 MiB"),
            "{large:#?}"
        );
        let busy = server.send(line, &[], &body);
        assert!(
            busy.status == 429
                && busy.head.contains("retry-after")
                && busy.body.contains("--max-runs"),
            "{busy:#?}"
        );
    }
    server.post(&format!("{first}/stop"), Value::Null);
    server.submit();
}

#[test]
fn it_does_not_start_without_a_workspace_or_a_port() {
    let rig = Rig::new(agent("root"), &[]);
    assert_eq!(
        rig.lab
            .gatewatch(&["serve", "topologies", "--port", "0"])
            .code,
        1
    );
    let server = Served::start(&rig, &[]);
    let taken = rig.lab.gatewatch(&[
        "serve",
        "--port",
        server.address.rsplit(':').next().unwrap(),
    ]);
    assert!(
        taken.code == 1 && taken.err.contains("cannot listen on 127.0.0.1"),
        "{taken:#?}"
    );
}

#[cfg(unix)]
#[test]
fn a_strict_tool_is_never_approved() {
    use crate::support::model_server::Reply;
    let rig = Rig::new(with(agent("root"), json!({"skills": ["dredge"]})), &[]);
    rig.commands("strict", &[("dredge", "capability", ": >dredged")]);
    let server = Served::start(
        rig.says("root", [Reply::call("dredge", json!({})), say("Done.")]),
        &[],
    );
    assert_has(
        &server.ended(&server.submit()).to_string(),
        &["needs approval"],
    );
    assert!(!rig.lab.root.join("dredged").exists());
}

#[test]
fn no_reply_holds_a_secret() {
    let rig = Rig::new(agent("root"), &[]);
    let server = Served::start(rig.says("root", [KEY]), &[]);
    let started = server.post("/run/main", json!({"input": KEY}));
    let path = format!("/jobs/{}", started.json()["job_id"].as_str().unwrap());
    for answer in [
        started,
        server.get(&format!("{path}/stream")),
        server.get(&path),
    ] {
        assert!(
            answer.body.contains("[redacted]") && !answer.body.contains(KEY),
            "{answer:#?}"
        );
    }
}
