//! A2A, in both versions.

use serde_json::{Value, json};

use super::client::*;
use crate::support::rig::*;

fn call(server: &Served, path: &str, method: &str, params: Value) -> Value {
    let reply = server
        .post(
            path,
            json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}),
        )
        .json();
    assert_eq!(reply["id"], 7);
    reply
}

fn message(keys: Value) -> Value {
    json!({
        "message": with(json!({
            "messageId": "m",
            "parts": [{"kind": "text", "text": QUESTION}],
        }), keys),
    })
}

#[test]
fn only_a_passed_run_is_a_completed_task_with_an_artifact() {
    for_each_status(|server, status| {
        let state = match status {
            "passed" => "completed",
            "rejected" => "rejected",
            _ => "failed",
        };
        let old = call(server, "/a2a", "message/send", message(json!({})))["result"].take();
        let new = call(
            server,
            "/a2a/main",
            "SendMessage",
            message(json!({"contextId": "a:b"})),
        )["result"]["task"]
            .take();
        assert_eq!(
            json!([old["kind"], old["status"]["state"]]),
            json!(["task", state])
        );
        assert_eq!(
            new["status"]["state"],
            format!("TASK_STATE_{}", state.to_uppercase())
        );
        assert_eq!(new["contextId"], "a:b");
        for (mut task, method) in [(old, "tasks/get"), (new, "GetTask")] {
            assert_eq!(
                call(server, "/a2a", method, json!({"id": task["id"]}))["result"],
                task
            );
            assert_eq!(task["metadata"].take()["gatewatch"]["status"], status);
            if status == "passed" {
                assert_eq!(task["artifacts"][0]["parts"][0]["text"], ANSWER);
            } else {
                assert!(
                    task["status"]["message"]["parts"][0]["text"]
                        .as_str()
                        .unwrap()
                        .starts_with(status)
                );
                assert!(
                    task["artifacts"].is_null() && !task.to_string().contains("12.50"),
                    "{task}"
                );
            }
        }
    });
}

#[test]
fn a_task_can_be_left_to_run_and_cancelled() {
    let rig = stalling();
    let server = Served::start(&rig, &[]);
    let sending = with(
        message(json!({})),
        json!({"configuration": {"blocking": false}}),
    );
    let task = call(&server, "/a2a", "message/send", sending)["result"].take();
    assert_eq!(task["status"]["state"], "working");
    let follow_up = call(
        &server,
        "/a2a",
        "message/send",
        message(json!({"taskId": task["id"]})),
    );
    assert_eq!(follow_up["error"]["code"], -32004);
    let cancel = || call(&server, "/a2a", "tasks/cancel", json!({"id": task["id"]}));
    assert_eq!(cancel()["result"]["status"]["state"], "canceled");
    assert_eq!(cancel()["error"]["code"], -32002);
}

#[test]
fn a_bad_request_has_its_code_and_makes_no_task() {
    let rig = Rig::new(agent("root"), &[]);
    rig.amend_topology(json!({"input_schema": depth_schema()}));
    rig.topology("spare", agent("root"), &[]);
    let server = Served::start(rig.says("root", ["Done."]), &[]);
    let data = |depth: i32| {
        message(json!({"parts": [{"data": {"depth": depth}}], "metadata": {"skill": "main"}}))
    };
    let cases = [
        ("SendMessage", data(-1), -32602, "/depth"),
        ("message/send", message(json!({})), -32602, "main, spare"),
        (
            "SendMessage",
            message(json!({"metadata": {"skill": "third"}})),
            -32602,
            "third",
        ),
        ("SendMessage", json!({}), -32602, "message"),
        (
            "SendMessage",
            message(json!({"parts": []})),
            -32602,
            "parts",
        ),
        (
            "SendMessage",
            message(json!({"parts": [{"raw": "AA=="}]})),
            -32005,
            "text and data",
        ),
        (
            "SendMessage",
            with(
                data(1),
                json!({"configuration": {"taskPushNotificationConfig": {}}}),
            ),
            -32003,
            "push",
        ),
        (
            "SendMessage",
            message(json!({"taskId": "none"})),
            -32001,
            "none",
        ),
        (
            "SendMessage",
            json!({"message": {"parts": [{"text": "Hi."}]}}),
            -32602,
            "messageId",
        ),
        ("ListTasks", json!({"pageSize": 101}), -32602, "pageSize"),
        (
            "ListTasks",
            json!({"pageToken": "mine"}),
            -32602,
            "pageToken",
        ),
        ("ListTasks", json!({"status": "done"}), -32602, "status"),
        ("GetTask", json!({"id": "none"}), -32001, "none"),
        ("message/stream", data(1), -32004, "not supported"),
        ("Dance", json!({}), -32601, "Dance"),
    ];
    for (method, params, code, words) in cases {
        let error = call(&server, "/a2a", method, params)["error"].take();
        assert!(
            error["code"] == code && error["message"].as_str().unwrap().contains(words),
            "{method}: {error}"
        );
    }
    let later = r#"{"jsonrpc": "2.0", "id": 1, "method": "GetTask"}"#;
    for (body, code) in [("{", -32700), ("{}", -32600), (later, -32009)] {
        assert_eq!(
            server.send("POST /a2a", &["A2A-Version: 2.0"], body).json()["error"]["code"],
            code
        );
    }
    assert_eq!(
        (server.get("/jobs").json(), rig.calls(["root"])),
        (json!([]), [0])
    );

    call(&server, "/a2a", "SendMessage", data(1));
    assert_has(&rig.heard("root"), &[r#"{"depth":1}"#]);
}

#[test]
fn the_card_lists_each_topology_that_can_run() {
    let rig = Rig::new(agent("root"), &[]);
    rig.topology("spare", agent("root"), &[]);
    rig.lab.write("topologies/broken.yaml", "root: [");
    let server = Served::start(&rig, &[]);
    for (base, endpoint, skills) in [
        ("", "/a2a", vec!["main", "spare"]),
        ("/a2a/spare", "/a2a/spare", vec!["spare"]),
    ] {
        let card = server
            .get(&format!("{base}/.well-known/agent-card.json"))
            .json();
        assert_eq!(
            card["supportedInterfaces"][0]["url"],
            format!("http://{}{endpoint}", server.address)
        );
        assert_eq!(
            card["skills"]
                .as_array()
                .unwrap()
                .iter()
                .map(|skill| &skill["id"])
                .collect::<Vec<_>>(),
            skills
        );
    }
}

#[test]
fn tasks_are_listed_in_pages_and_outlive_their_server() {
    let rig = Rig::plain();
    rig.topology("spare", agent("root"), &[]);
    let server = Served::start(&rig, &[]);
    let sent = [("main", "a"), ("spare", "b"), ("main", "a")].map(|(topology, context)| {
        let (path, sending) = (
            format!("/a2a/{topology}"),
            message(json!({"contextId": context})),
        );
        call(&server, &path, "SendMessage", sending)["result"]["task"].take()
    });
    drop(server);
    let server = Served::start(&rig, &[]);
    let list = |path: &str, query: Value| call(&server, path, "ListTasks", query)["result"].take();

    let first = list("/a2a", json!({"pageSize": 2, "includeArtifacts": true}));
    assert_eq!(first["tasks"], json!([sent[2], sent[1]]));
    let second = list("/a2a", json!({"pageToken": first["nextPageToken"]}));
    let last = &second["tasks"][0];
    assert_eq!((&last["id"], last.get("artifacts")), (&sent[0]["id"], None));
    assert_eq!(
        json!([second["nextPageToken"], second["totalSize"]]),
        json!(["", 3])
    );
    for (path, query, total) in [
        ("/a2a", json!({"contextId": "a"}), 2),
        ("/a2a/spare", json!({}), 1),
        ("/a2a", json!({"status": "TASK_STATE_COMPLETED"}), 3),
        ("/a2a", json!({"status": "TASK_STATE_WORKING"}), 0),
        (
            "/a2a",
            json!({"statusTimestampAfter": sent[1]["status"]["timestamp"]}),
            2,
        ),
    ] {
        assert_eq!(list(path, query.clone())["totalSize"], total, "{query}");
    }
}

#[test]
fn a_card_needs_no_token_and_quotes_no_broken_file() {
    let mut rig = Rig::plain();
    rig.lab.set_env("GATEWATCH_TOKEN", "the-harbour-token");
    rig.write("topologies/broken.yaml", "root: [private");
    let server = Served::start(&rig, &[]);
    let card = |base: &str| server.get(&format!("{base}/.well-known/agent-card.json"));
    assert_eq!(
        card("").json()["securitySchemes"]["token"]["scheme"],
        "bearer"
    );
    assert_eq!(card("/a2a/main").status, 200);
    let broken = card("/a2a/broken");
    assert!(
        broken.status == 404 && !broken.body.contains("private"),
        "{broken:?}"
    );
    assert_eq!(server.post("/a2a", json!({})).status, 401);
}
