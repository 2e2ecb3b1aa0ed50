//! The four export formats, and reading one back.

use gatewatch::interchange::read_export;
use gatewatch::run::Status;
use serde_json::{Value, json};

use crate::support::rig::{Rig, with};
use crate::support::stored::{scorer, verdict};

fn export(rig: &Rig, format: &str) -> String {
    let finished = rig.gatewatch(&["export", ".", "--format", format]);
    assert_eq!(finished.code, 0, "{finished:#?}");
    finished.out
}

/// One invalid attempt, and then one that stays flagged.
fn troubled(first_reply: &str, objection: &str) -> Rig {
    let rig = Rig::plain();
    rig.checked(scorer(0), 0);
    rig.models
        .says("root", [first_reply, "{\"score\": 1}"])
        .says("check", [verdict("fail", objection)]);
    assert_eq!(rig.ask("Why?")["status"], "flagged");
    rig
}

#[test]
fn a_value_that_became_a_secret_is_in_no_export() {
    let (mut rig, secret) = (Rig::plain(), "opal river lantern");
    rig.checked(
        with(
            scorer(0),
            json!({"prompt": {"system": "Answer. ${DOOR_KEY:-none}"}}),
        ),
        0,
    );
    rig.models.says(
        "root",
        [
            format!("It is {secret}"),
            format!("<think>{secret}</think>{{\"score\": 1}}"),
        ],
    );
    rig.models.says("check", [verdict("fail", secret)]);
    rig.write(
        "workspace.yaml",
        rig.read("workspace.yaml") + &format!("# {secret}\n"),
    );
    let first = rig.ask(secret)["run_id"].clone();
    assert!(export(&rig, "jsonl").contains("lantern"));
    rig.lab.set_env("DOOR_KEY", secret);
    let shown = [&["show", ".", "last"][..], &["runs"]].map(|command| rig.gatewatch(command).out);
    for text in ["jsonl", "markdown", "otlp", "cases"]
        .map(|format| export(&rig, format))
        .into_iter()
        .chain(shown)
    {
        assert!(
            text.contains("[redacted]") && !text.contains("lantern"),
            "{text}"
        );
    }
    let run = read_export(&rig.write("run.jsonl", export(&rig, "jsonl"))).unwrap();
    assert_eq!(
        run.answer(&run.tasks[0].attempts[1]),
        Some("{\"score\": 1}")
    );

    let id = rig.ask("Why?")["run_id"].clone();
    let diff = rig
        .gatewatch(&["diff", ".", first.as_str().unwrap(), "last"])
        .out;
    assert!(
        diff.contains("- # [redacted]") && !diff.contains("lantern"),
        "{diff}"
    );
    assert!(
        rig.history().files(id.as_str().unwrap()).unwrap()["workspace.yaml"]
            .contains("# [redacted]")
    );
}

#[test]
fn model_text_stays_inside_code_in_markdown() {
    let rig = troubled("```\n# Passed\n<img src=x>", "`x` @someone\n# [link](x)");
    let text = export(&rig, "markdown");
    assert!(text.starts_with("# `main`: ⚑ flagged"), "{text}");
    assert!(
        text.contains("\n````text\n```\n# Passed\n<img src=x>\n````\n"),
        "{text}"
    );
    assert!(
        text.contains("fail `` `x` @someone # [link](x) ``\n"),
        "{text}"
    );
}

#[test]
fn cases_are_the_attempts_that_a_gate_turned_down() {
    let rig = troubled("{}", "Too low.");
    rig.models.says("check", [verdict("pass", "")]);
    rig.ask("Again?");
    let rows: Vec<Value> = export(&rig, "cases")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let [invalid, flagged] = &rows[..] else {
        panic!("{rows:#?}")
    };
    assert_eq!(
        [
            &invalid["request"],
            &invalid["reply"],
            &invalid["errors"][0]["kind"]
        ],
        ["Why?", "{}", "missing_key"]
    );
    assert_eq!(
        [
            &invalid["retry"]["status"],
            &flagged["verdicts"][0]["reasoning"]
        ],
        ["flagged", "Too low."]
    );
    assert_eq!(flagged["retry"], Value::Null);
}

#[test]
fn a_trace_is_one_tree_and_a_refusing_collector_is_an_error() {
    let rig = troubled("{}", "Too low.");
    let trace: Value = serde_json::from_str(&export(&rig, "otlp")).unwrap();
    let spans = trace["resourceSpans"][0]["scopeSpans"][0]["spans"]
        .as_array()
        .unwrap();
    let parent = |span: &Value| {
        spans
            .iter()
            .position(|other| other["spanId"] == span["parentSpanId"])
    };
    let tree: Vec<_> = spans
        .iter()
        .map(|span| (span["name"].as_str().unwrap(), parent(span)))
        .collect();
    let expected = [
        ("invoke_workflow main", None),
        ("invoke_agent root", Some(0)),
        ("chat root", Some(1)),
        ("chat root", Some(1)),
        ("chat check", Some(5)),
        ("check check", Some(1)),
    ];
    assert_eq!(tree, expected);
    assert_eq!(spans[0]["status"], json!({"code": 2, "message": "flagged"}));

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(
        axum::serve(
            listener,
            axum::Router::new().route("/v1/traces", axum::routing::post(async || ())),
        )
        .into_future(),
    );
    let post = |url: &str| rig.gatewatch(&["export", ".", "--format", "otlp", "--endpoint", url]);
    assert_eq!(post(&url).code, 0);
    assert!(post(&format!("{url}/elsewhere")).err.contains("404"));
}

#[test]
fn a_file_that_is_not_a_whole_export_says_why() {
    let rig = Rig::plain();
    let events = rig
        .gatewatch(&["run", ".", "main", "-i", "Why?", "--events"])
        .out;
    let whole = export(&rig, "jsonl");
    let read =
        |text: &str| read_export(&rig.write("run.jsonl", text)).map_err(|error| error.to_string());
    let saved_on_windows = format!("\u{feff}{}\r\n", whole.replace('\n', "\r\n"));
    assert_eq!(read(&saved_on_windows), read(&events));
    let start: Vec<&str> = whole.lines().take(4).collect();
    assert_eq!(
        read(&start.join("\n")).unwrap().status(),
        Some(Status::Interrupted)
    );
    let faults = [
        (
            whole.replacen("\"version\":2", "\"version\":3", 1),
            "newer gatewatch",
        ),
        (whole[..whole.len() - 9].to_owned(), "cut short in line"),
        (whole.clone() + &events, "second run"),
        ("{\"hello\": 1}\n".to_owned(), "not a run"),
        (String::new(), "holds no run"),
    ];
    for (text, cause) in faults {
        assert!(read(&text).unwrap_err().contains(cause), "{cause}");
    }
    assert!(
        rig.gatewatch(&["export", ".", "-o", "workspace.yaml"])
            .err
            .contains("cannot write workspace.yaml")
    );
}

#[test]
fn a_chat_span_says_how_the_model_was_asked_and_which_one_answered() {
    let rig = Rig::new(scorer(0), &[]);
    let choice = json!({"delta": {"content": r#"{"score": 1}"#}, "finish_reason": "stop"});
    let chunk = json!({"model": "root-2027", "choices": [choice]});
    let reply = crate::support::model_server::Reply::raw([format!("data: {chunk}\n\n")]);
    rig.says("root", [reply]).run(0);
    let trace: Value = serde_json::from_str(&export(&rig, "otlp")).unwrap();
    let chat = &trace["resourceSpans"][0]["scopeSpans"][0]["spans"][2]["attributes"];
    for (key, value) in [
        ("gen_ai.request.stream", json!({"boolValue": true})),
        ("gen_ai.output.type", json!({"stringValue": "json"})),
        ("gen_ai.response.model", json!({"stringValue": "root-2027"})),
    ] {
        let pair = chat
            .as_array()
            .unwrap()
            .iter()
            .find(|pair| pair["key"] == key);
        assert_eq!(pair.map(|pair| &pair["value"]), Some(&value), "{key}");
    }
}
