//! How a run starts and how it ends.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::support::lab::Finished;
use crate::support::model_server::Reply;
use crate::support::rig::*;

#[test]
fn each_status_has_its_exit_code_and_its_output() {
    let bindings = [
        bind("door", "pre_input", "root", 0),
        bind("judge", "post_output", "root", 0),
    ];
    let rig = Rig::new(shaped("root"), &bindings);
    let good = r#"{"depth": 12}"#;
    let turned_away = r#"{"verdict": "fail", "reasoning": "Off topic.", "suggested_response": "Ask about tides."}"#;
    let unreadable = "[judge]: the check could not run: its reply holds no JSON object: Fine.";
    let cases = [
        ("passed", 0, PASS, say(good), PASS, format!("{good}\n")),
        ("failed", 1, PASS, Reply::status(401), PASS, String::new()),
        ("failed", 1, "Fine.", say(good), PASS, String::new()),
        (
            "failed",
            1,
            r#"{"ok": true}"#,
            say(good),
            PASS,
            String::new(),
        ),
        (
            "rejected",
            3,
            FAIL,
            say(good),
            PASS,
            "No chart says so.\n".to_owned(),
        ),
        (
            "rejected",
            3,
            turned_away,
            say(good),
            PASS,
            "Ask about tides.\n".to_owned(),
        ),
        (
            "flagged",
            4,
            PASS,
            say(good),
            FAIL,
            format!("{good}{FLAGS}[judge]: No chart says so.\n"),
        ),
        (
            "unverified",
            5,
            PASS,
            say(good),
            "Fine.",
            format!("{good}{FLAGS}{unreadable}\n"),
        ),
        (
            "unverified",
            5,
            PASS,
            say(good),
            r#"{"verdict": "ok"}"#,
            format!("{good}\n"),
        ),
        ("invalid", 6, PASS, say("Twelve."), PASS, String::new()),
    ];
    for (status, code, door, root, judge, out) in cases {
        let [before] = rig
            .says("door", [door])
            .says("root", [root])
            .says("judge", [judge])
            .calls(["root"]);
        assert_eq!(rig.run(code).out, out);
        assert_eq!(rig.result()["status"], status);
        assert_eq!(
            rig.calls(["root"]) == [before],
            door != PASS,
            "only an admitted input reaches the agent"
        );
    }
}

#[test]
fn the_json_result_keeps_digits_and_counts_every_call() {
    let rig = Rig::new(shaped("root"), &[bind("judge", "post_output", "root", 0)]);
    rig.says("root", ["no", "{\n \"depth\": 12.50\n}"])
        .says("judge", [FAIL]);
    let run = rig.run_with(&["--json"]);
    assert_has(&run.out, &[r#""value":{"depth": 12.50}"#]);
    let result = run.rows().remove(0);
    assert_eq!(result["output"], "{\n \"depth\": 12.50\n}");
    let flag = json!({"skill": "judge", "agent": "root", "trigger": "post_output", "verdict": "fail",
                      "reasoning": "No chart says so.", "items": []});
    assert_eq!(result["flags"], json!([flag]));
    assert_eq!(
        result["usage"],
        json!({"model_calls": 3, "input_tokens": 300, "output_tokens": 30, "cached_tokens": 0,
               "cost_usd": null})
    );
}

#[test]
fn a_run_says_what_was_not_checked() {
    let rig = Rig::new(
        leader("root", &[agent("diver")]),
        &[bind("judge", "post_output", "diver", 0)],
    );
    let result = rig.says("root", ["Twelve."]).result();
    assert_eq!(
        (&result["status"], &result["never_fired"]),
        (&json!("passed"), &json!(["judge"]))
    );
    assert_has(&result["warnings"].to_string(), &["nothing was checked"]);
}

#[test]
fn without_a_schema_an_unfinished_reply_is_an_error() {
    let rig = Rig::judged(0);
    for (reply, cause) in [
        (say("Twel").truncated(), "max_tokens"),
        (say(" "), "empty"),
        (say("<think>Hm"), "empty"),
    ] {
        let run = rig.says("root", [reply]).run(1);
        assert_has(&run.err, &[cause]);
        assert_eq!(run.out, "");
    }
    assert_eq!(rig.calls(["root", "judge"]), [3, 0]);
}

#[test]
fn input_schema_admits_or_names_the_fault() {
    let rig = Rig::new(agent("root"), &[]);
    rig.says("root", ["Twelve."]);
    let text_or_number = json!({"type": ["string", "integer"], "minimum": 50});
    let cases = [
        (depth_schema(), r#"{"depth": 3}"#, vec![]),
        (
            depth_schema(),
            "three",
            vec!["input must be a JSON object matching input_schema"],
        ),
        (
            depth_schema(),
            r#"{"depth": -3, "tide": 1}"#,
            vec!["/depth", "/tide"],
        ),
        (
            depth_schema(),
            r#"{"depth": 3, "depth": 4}"#,
            vec!["repeated"],
        ),
        (json!({"type": "string", "maxLength": 2}), "42", vec![]),
        (
            json!({"type": "string", "maxLength": 2}),
            "421",
            vec!["longer"],
        ),
        (text_or_number.clone(), "42", vec!["minimum"]),
        (text_or_number, "[42]", vec![]),
    ];
    for (schema, input, faults) in cases {
        rig.amend_topology(json!({"input_schema": schema}));
        let [before] = rig.calls(["root"]);
        let run = rig
            .lab
            .gatewatch(&["run", ".", "main", "-i", input, "--events"]);
        let (code, event, calls) = if faults.is_empty() {
            (0, "input.validated", 1)
        } else {
            (2, "input.rejected", 0)
        };
        assert_eq!(
            (run.code, rig.calls(["root"])),
            (code, [before + calls]),
            "{input}: {run:#?}"
        );
        assert_has(&run.err, &faults);
        assert!(run.rows().iter().any(|row| row["event"] == event));
    }
}

#[cfg(unix)]
#[test]
fn a_signal_cancels_the_run_and_hangs_up_on_the_model() {
    use nix::sys::signal::{Signal, kill};
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let rig = Rig::judged(0);
        rig.says("root", [say("Let me see ").stalled()]);
        let mut command = rig
            .lab
            .command(&["run", ".", "main", "-i", QUESTION, "--events"]);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap);
        lines.find(|line| line.contains("call.text")).unwrap();
        kill(
            nix::unistd::Pid::from_raw(child.id().try_into().unwrap()),
            signal,
        )
        .unwrap();
        assert_has(
            &lines.last().unwrap(),
            &["run.ended", r#""status":"cancelled""#, r#""output":null"#],
        );
        assert_eq!(child.wait().unwrap().code(), Some(130));
        rig.models.wait_for_hang_up();
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let rig = Rig::judged(0);
    rig.says("root", ["Twelve."]).says("judge", [FAIL]);
    for flag in ["--events", "--json", "--quiet"] {
        let (_, closed) = std::io::pipe()
            .map(|(reader, writer)| (drop(reader), writer))
            .unwrap();
        let run: Finished = rig
            .lab
            .command(&["run", ".", "main", "-i", "?", flag])
            .stdout(closed)
            .output()
            .unwrap()
            .into();
        assert!(run.code == 4 && !run.err.contains("error"), "{run:#?}");
    }
}
