//! When the Responses API is spoken, and what only it has.

use gatewatch::model::{Finish, Request};
use serde_json::{Value, json};

use super::rig::{Rig, continued, request, tool};
use super::shapes::Family::{OpenAi, Responses};
use super::shapes::{SIGNATURE, item};
use crate::support::model_server::{ModelServer, Reply};

fn by_path(server: &ModelServer, of_chat: Reply) {
    server.answers("m", move |seen| {
        if seen.path.ends_with("/responses") {
            Responses.answer("Responses.")
        } else {
            of_chat.clone()
        }
    });
}

#[tokio::test]
async fn it_is_adopted_when_a_server_asks_and_options_are_translated() {
    for status in [400, 404] {
        let (rig, mut request) = (Rig::new(OpenAi), request());
        by_path(
            &rig.server,
            OpenAi.refuses(status, "Tools need /v1/responses."),
        );
        let options = json!({
            "reasoning_effort": "low",
            "max_completion_tokens": 70,
            "response_format": {"type": "json_schema", "json_schema": {"name": "tide"}},
            "seed": 7,
        });
        request.model.options = serde_json::from_value(options).unwrap();
        for tries in [2, 1] {
            let outcome = rig.call(&request).await;
            assert_eq!(
                (&*outcome.reply().text, outcome.sent().len()),
                ("Responses.", tries)
            );
            let notes = outcome.notes();
            assert!(notes.contains("Responses API is used") && notes.contains("seed"));
        }
        let body = rig.last_body();
        assert_eq!(
            body["reasoning"],
            json!({"summary": "auto", "effort": "low"})
        );
        assert_eq!(
            body["text"]["format"],
            json!({"type": "json_schema", "name": "tide"})
        );
        assert_eq!(
            (&body["max_output_tokens"], body.get("seed")),
            (&json!(70), None)
        );
    }
}

fn message(text: &str, phase: &str) -> Value {
    json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]})
}

#[tokio::test]
async fn reasoning_and_commentary_go_back_in_their_places_and_are_no_answer() {
    let rig = Rig::new(Responses);
    let request = Request {
        tools: vec![tool("gauge")],
        ..request()
    };
    let aside = item(
        1,
        message("Looking.", "commentary"),
        "output_text",
        &["Looking."],
    );
    rig.says([Reply::raw([
        Responses.thoughts(&["Ask."]),
        Responses.frame(aside),
        Responses.call(0, "gauge", "Oban"),
        Responses.stop(),
    ])]);
    let reply = rig.call(&request).await.reply().clone();
    assert_eq!((&*reply.text, &*reply.reasoning), ("", "Ask.\n\nLooking."));
    rig.call(&continued(&request, &reply)).await.reply();
    let input = &rig.last_body()["input"];
    assert_eq!(input[1]["encrypted_content"], SIGNATURE);
    assert_eq!(
        input[2],
        json!({"type": "message", "role": "assistant", "content": "Looking.",
            "phase": "commentary"})
    );
    assert_eq!(input[3]["type"], "function_call");
}

#[tokio::test]
async fn an_item_counts_once_however_much_of_it_was_streamed() {
    let whole = message("High tide.", "final_answer");
    let events = item(0, whole.clone(), "output_text", &["High ", "tide."]);
    let last = json!({"type": "response.completed", "response": {"output": [whole]}});
    let rig = Rig::new(Responses);
    for sent in [&[0, 1, 2, 3][..], &[0, 3], &[1, 2], &[1], &[]] {
        let stream = sent
            .iter()
            .map(|at| events[*at].clone())
            .chain([last.clone()]);
        let outcome = rig
            .says([Reply::raw([Responses.frame(stream)])])
            .ask()
            .await;
        assert_eq!(outcome.reply().text, "High tide.", "{sent:?}");
    }
}

#[tokio::test]
async fn a_stream_without_its_last_event_is_cut_off() {
    let cut = Reply::raw([&Responses.words(&["Half"]), "data: [DONE]\n\n"]);
    let rig = Rig::new(Responses);
    let outcome = rig.says([cut, Responses.answer("Whole.")]).ask().await;
    assert_eq!(outcome.reply().text, "Whole.");
}

#[tokio::test]
async fn a_reply_that_used_its_whole_limit_is_truncated_whatever_its_status() {
    let rig = Rig::new(Responses);
    for (limit, finish) in [(30, Finish::Truncated), (31, Finish::Complete)] {
        let mut whole = Responses.whole("High");
        whole["max_output_tokens"] = limit.into();
        let outcome = rig.says([Reply::error(200, whole)]).ask().await;
        assert_eq!(outcome.reply().finish, finish);
    }
}
