//! The provider that plays a script.

use std::sync::Arc;

use gatewatch::model::{Backend, Connections, ModelChoice, Pace, Progress, Request, Script};
use serde_json::{Value, json};

use super::rig::{call, conversation, user};

fn playing(script: Value, pace: Pace) -> Arc<dyn Backend> {
    Connections::default().backend(
        Arc::default(),
        Some(Arc::new(serde_json::from_value(script).unwrap())),
        pace,
    )
}

fn turn(turn: usize, last_message: &str) -> Request {
    let model = ModelChoice {
        provider: "scripted".to_owned(),
        ..ModelChoice::default()
    };
    Request {
        model,
        turn,
        ..conversation([user("An earlier storm."), user(last_message)])
    }
}

#[tokio::test]
async fn a_cue_wins_and_otherwise_replies_come_in_turn() {
    let script = json!({
        "pilot": ["One.", {"when": "storm", "text": "Stay in."}, {"json": {"b": 1, "a": null}}],
    });
    let backend = playing(script, Pace::Instant);
    assert!(backend.ready(&turn(0, "").model).is_ok());
    let json = r#"{"b":1,"a":null}"#;
    for (number, message, text) in [
        (0, "Go", "One."),
        (1, "Go", json),
        (7, "Go", json),
        (0, "A storm!", "Stay in."),
    ] {
        assert_eq!(
            call(&*backend, &turn(number, message)).await.reply().text,
            text
        );
    }
}

#[tokio::test]
async fn a_reply_can_call_tools_and_says_that_nothing_was_sent() {
    let calls = json!([{"call": "gauge"}, {"call": "gauge", "arguments": "{broken"}]);
    let script = json!({
        "pilot": [
            {"call": "gauge", "arguments": {"port": "Oban"}, "reasoning": "Ask."},
            {"calls": calls},
        ],
    });
    let backend = playing(script, Pace::Instant);
    let outcome = call(&*backend, &turn(0, "Go")).await;
    assert_eq!(
        (
            &*outcome.reply().tool_calls[0].arguments,
            &*outcome.streamed().0
        ),
        (r#"{"port":"Oban"}"#, "Ask.")
    );
    assert_eq!(
        (
            outcome.reply().usage.input_tokens,
            outcome.reply().usage.output_tokens
        ),
        (11, 5)
    );
    assert!(
        outcome.notes().starts_with("Nothing was sent")
            && outcome.sent()[0].body.contains("You watch the harbour.")
    );

    let calls = call(&*backend, &turn(1, "Go"))
        .await
        .reply()
        .tool_calls
        .clone();
    assert_eq!(
        (&*calls[0].arguments, &*calls[1].arguments),
        ("{}", "{broken")
    );
    assert_ne!(calls[0].id, calls[1].id);
}

#[tokio::test]
async fn a_readable_pace_streams_word_by_word() {
    for (pace, pieces) in [(Pace::Readable, 3), (Pace::Instant, 1)] {
        let outcome = call(
            &*playing(json!({"pilot": "Slack water soon."}), pace),
            &turn(0, "Go"),
        )
        .await;
        assert_eq!(outcome.streamed().1, "Slack water soon.");
        assert_eq!(
            outcome
                .events
                .iter()
                .filter(|event| matches!(event, Progress::Text(_)))
                .count(),
            pieces
        );
    }
}

#[test]
fn only_an_edit_of_the_chosen_reply_changes_the_identity() {
    let identity =
        |replies| playing(json!({"pilot": replies}), Pace::Instant).identity(&turn(0, "Go"));
    assert_eq!(identity(["One.", "Two."]), identity(["One.", "Three."]));
    assert_ne!(identity(["One.", "Two."]), identity(["Uno.", "Two."]));
}

#[tokio::test]
async fn a_missing_reply_names_the_speaker() {
    for script in [
        json!({"cook": "Soup."}),
        json!({"pilot": {"when": "fog", "text": "Wait."}}),
    ] {
        call(&*playing(script, Pace::Instant), &turn(0, "Go"))
            .await
            .fails_with("`pilot`");
    }
}

#[test]
fn a_faulty_script_says_what_and_where() {
    for (replies, fault) in [
        (
            json!(["Fine.", {"txt": "x"}]),
            "pilot[1].txt: unknown field `txt`",
        ),
        (
            json!([{"text": "x", "json": null}]),
            "pilot[0]: a reply needs exactly one of",
        ),
        (json!({"when": "x"}), "pilot: a reply needs exactly one of"),
        (
            json!([{"text": "x", "arguments": {}}]),
            "`arguments` belongs beside `call`",
        ),
        (
            json!([{"calls": [{"name": "x"}]}]),
            "pilot[0].calls[0].name: unknown field",
        ),
        (json!([42]), "expected a string, or a map with `text`"),
        (json!([]), "a list of one or more"),
    ] {
        let error = serde_path_to_error::deserialize::<_, Script>(json!({"pilot": replies}))
            .unwrap_err()
            .to_string();
        assert!(error.contains(fault), "{error}");
    }
}
