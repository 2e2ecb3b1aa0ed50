//! The job routes.

use std::io::BufRead;

use serde_json::{Value, json};

use super::client::*;
use crate::support::rig::*;

#[test]
fn only_a_passed_run_is_completed_and_has_an_output() {
    for_each_status(|server, status| {
        let path = server.submit();
        let word = if status == "passed" {
            "completed"
        } else {
            status
        };
        let stream = server.get(&format!("{path}/stream")).body;
        assert!(
            stream.ends_with(&format!("data: [done] status={word}\n\n")),
            "{stream}"
        );
        let answer = server.get(&path);
        let mut job = answer.json();
        assert_eq!(
            json!([job["status"], job["result"]["status"], job["input"]]),
            json!([word, status, QUESTION])
        );
        assert_eq!(server.get("/jobs").json()[0]["status"], word);
        if status == "passed" {
            assert_eq!(json!([job["output"], job["error"]]), json!([ANSWER, null]));
            assert_has(&answer.body, &[&format!("\"value\":{ANSWER}")]);
        } else {
            job["result"].take();
            assert!(job["error"].as_str().unwrap().starts_with(status));
            assert!(
                job["output"].is_null() && !job.to_string().contains("12.50"),
                "{job}"
            );
        }
    });
}

#[test]
fn bad_input_is_named_and_makes_no_job() {
    let rig = Rig::new(agent("root"), &[]);
    rig.amend_topology(json!({"input_schema": depth_schema()}));
    let server = Served::start(rig.says("root", ["Done."]), &[]);
    let refused = server.post("/run/main", json!({"input": r#"{"depth": "deep"}"#}));
    assert_eq!(
        (refused.status, &refused.json()["errors"][0]["field"]),
        (422, &json!("/depth"))
    );
    for body in [
        "",
        "{",
        "{}",
        "[]",
        r#"{"input": null}"#,
        r#"{"input": {"depth": 1}, "attachments": [{}]}"#,
    ] {
        assert_eq!(
            server.send("POST /run/main", &[], body).status,
            422,
            "{body}"
        );
    }
    let unknown = server.post("/run/mian", json!({"input": ""}));
    assert!(
        unknown.status == 404 && unknown.body.contains("main"),
        "{unknown:#?}"
    );
    assert_eq!(
        (server.get("/jobs").json(), rig.calls(["root"])),
        (json!([]), [0])
    );

    let job = server
        .send(
            "POST /run/main",
            &[],
            "\u{feff}{\"input\": {\"depth\": 1.10}}",
        )
        .json();
    assert_eq!(job["input"], r#"{"depth": 1.10}"#);
}

#[test]
fn a_job_streams_live_is_seen_by_other_processes_and_can_be_stopped() {
    let rig = stalling();
    let (server, other) = (Served::start(&rig, &[]), Served::start(&rig, &[]));
    let path = server.submit();
    eventually(|| other.get(&path).status == 200);
    let streams = [&server, &other].map(|server| {
        let mut lines = server
            .open(&format!("GET {path}/stream"), &[], "")
            .lines()
            .map(Result::unwrap);
        lines.find(|line| line.contains("call.text")).unwrap();
        assert_eq!(server.get(&path).json()["status"], "running");
        lines
    });
    let stop = |server: &Served| server.post(&format!("{path}/stop"), Value::Null);
    assert_eq!(stop(&other).status, 409);
    assert_eq!(stop(&server).json()["status"], "cancelled");
    for lines in streams {
        assert_has(
            &lines.collect::<String>(),
            &["run.ended", "[done] status=cancelled"],
        );
    }
    rig.models.wait_for_hang_up();
    assert_eq!(stop(&server).status, 409);
}

#[test]
fn jobs_outlive_their_server_and_other_runs_are_not_jobs() {
    let rig = Rig::new(agent("root"), &[]);
    let server = Served::start(rig.says("root", ["Done."]), &[]);
    let ended = [(); 2].map(|()| server.ended(&server.submit()));
    let direct = rig.result()["run_id"].as_str().unwrap().to_owned();

    let server = Served::start(&rig, &[]);
    let id = ended[1]["job_id"].as_str().unwrap();
    assert_eq!(server.get(&format!("/jobs/{id}")).json(), ended[1]);
    assert_eq!(server.get("/jobs").json().as_array().unwrap().len(), 2);
    let newest = server.get("/jobs?limit=1").json();
    assert_eq!(json!([newest[0]["job_id"], newest[1]]), json!([id, null]));
    for name in [direct.as_str(), "last", &id[..8], "0000"] {
        assert_eq!(server.get(&format!("/jobs/{name}")).status, 404);
        assert_eq!(server.get(&format!("/jobs/{name}/stream")).status, 404);
    }
}

#[test]
fn a_result_is_kept_when_the_history_cannot_be_written() {
    let rig = Rig::judged(0);
    rig.lab
        .write(".gatewatch", "a file, where a folder belongs");
    let server = Served::start(rig.says("root", ["Done."]).says("judge", [PASS]), &[]);
    let job = server.ended(&server.submit());
    assert_eq!(job["output"], "Done.");
    assert_has(&job["result"]["warnings"].to_string(), &["not stored"]);
}

#[test]
fn a_broken_topology_is_refused_while_the_others_go_on() {
    let rig = Rig::new(agent("root"), &[]);
    rig.topology("spare", agent("root"), &[]);
    let server = Served::start(rig.says("root", ["Done."]), &[]);
    let run = |name: &str| server.post(&format!("/run/{name}"), json!({"input": "?"}));
    rig.topology(
        "main",
        with(agent("root"), json!({"output_shema": {}})),
        &[],
    );
    eventually(|| run("main").status == 503);
    assert_has(
        &run("main").json()["errors"][0].to_string(),
        &["output_shema", "topologies/main.yaml:1"],
    );
    assert_eq!(run("spare").status, 200);

    rig.topology("main", shaped("root"), &[]);
    eventually(|| run("main").status == 200);
    assert_eq!(server.ended(&server.submit())["status"], "invalid");
}

#[cfg(unix)]
#[test]
fn at_shutdown_runs_in_flight_end_as_cancelled_and_are_stored() {
    use nix::sys::signal::{Signal, kill};
    let rig = stalling();
    let mut server = Served::start(&rig, &[]);
    let paths = [(); 3].map(|()| server.submit());
    let mut lines = server
        .open(&format!("GET {}/stream", paths[0]), &[], "")
        .lines()
        .map(Result::unwrap);
    lines.find(|line| line.contains("call.text")).unwrap();
    kill(
        nix::unistd::Pid::from_raw(server.child.id().try_into().unwrap()),
        Signal::SIGTERM,
    )
    .unwrap();
    assert_has(&lines.collect::<String>(), &["[done] status=cancelled"]);
    assert!(server.child.wait().unwrap().success());
    let stored = Served::start(&rig, &[]).get("/jobs").json();
    assert_eq!(
        stored
            .as_array()
            .unwrap()
            .iter()
            .map(|run| &run["status"])
            .collect::<Vec<_>>(),
        ["cancelled"; 3]
    );
}

#[cfg(unix)]
#[test]
fn a_log_that_nobody_reads_holds_up_no_job_and_no_signal() {
    use std::io::Write;
    use std::os::fd::OwnedFd;

    use nix::sys::signal::{Signal, kill};

    let (_unread, mut log) = std::os::unix::net::UnixStream::pair().unwrap();
    log.set_nonblocking(true).unwrap();
    while log.write(b"earlier lines").is_ok() {}
    log.set_nonblocking(false).unwrap();
    let rig = Rig::plain();
    let mut server = Served::logging_to(OwnedFd::from(log).into(), &rig, &[]);
    for _ in 0..3 {
        assert_eq!(server.ended(&server.submit())["status"], "completed");
    }
    let id = nix::unistd::Pid::from_raw(server.child.id().cast_signed());
    kill(id, Signal::SIGTERM).unwrap();
    eventually(|| server.child.try_wait().unwrap().is_some());
}

#[test]
fn results_jobs_and_lists_say_whether_anything_was_checked() {
    for (root, checked) in [(agent("root"), false), (shaped("root"), true)] {
        let rig = Rig::new(root, &[]);
        rig.says("root", [ANSWER]);
        let server = Served::start(&rig, &[]);
        let job = server.ended(&server.submit());
        let told = [
            job["checked"].clone(),
            job["result"]["checked"].clone(),
            server.get("/jobs").json()[0]["checked"].clone(),
            rig.listed("checked", &[]).remove(0),
            rig.result()["checked"].clone(),
        ];
        assert_eq!(told, [checked; 5]);
    }
}
