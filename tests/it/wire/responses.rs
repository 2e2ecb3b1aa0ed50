//! When the Responses API is spoken, and what only it has.

use gatewatch::model::{Finish, Progress, Request};
use serde_json::{Value, json};

use super::rig::{Outcome, Rig, continued, request, tool};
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

fn event(name: &str, key: &str, value: impl Into<Value>) -> Value {
    json!({"type": format!("response.{name}"), key: value.into()})
}

fn added(item: &Value) -> Value {
    event("output_item.added", "item", item.clone())
}

fn done(item: &Value) -> Value {
    event("output_item.done", "item", item.clone())
}

fn piece(text: &str) -> Value {
    event("output_text.delta", "delta", text)
}

fn completed(output: &[&Value]) -> Value {
    event("completed", "response", json!({"output": output}))
}

fn call(id: &str, port: &str) -> Value {
    let arguments = json!({"port": port}).to_string();
    json!({"type": "function_call", "call_id": id, "name": "gauge", "arguments": arguments})
}

async fn outcome_of(events: &[Value]) -> Outcome {
    let stream = Reply::raw([Responses.frame(events.to_vec())]);
    Rig::new(Responses).says([stream]).ask().await
}

#[tokio::test]
async fn one_call_id_is_one_call() {
    let (oban, wick) = (&call("a", "Oban"), &call("b", "Wick"));
    for (events, calls) in [
        (vec![done(oban), done(oban), completed(&[])], vec![oban]),
        (
            vec![added(oban), added(oban), done(oban), completed(&[])],
            vec![oban],
        ),
        (vec![completed(&[oban, oban])], vec![oban]),
        (vec![done(wick), completed(&[oban, wick])], vec![oban, wick]),
        (
            vec![done(oban), completed(&[&call("z", "Oban")])],
            vec![oban],
        ),
    ] {
        let outcome = outcome_of(&events).await;
        let made = outcome.reply().tool_calls.iter();
        let made: Vec<_> = made.map(|call| json!(call.arguments)).collect();
        let meant: Vec<_> = calls.iter().map(|call| call["arguments"].clone()).collect();
        assert_eq!(made, meant, "{events:?}");
    }
}

#[tokio::test]
async fn the_answer_is_the_servers_last_word_and_never_a_thought() {
    let (low, high) = (
        &message("Low.", "final_answer"),
        &message("High.", "final_answer"),
    );
    let remark = &message("High.", "commentary");
    let unphased = &json!({"type": "message", "content": remark["content"]});
    let thought = &json!({"type": "reasoning"});
    let part = event("output_text.done", "text", "Low.");
    for (events, text) in [
        (vec![piece("High."), part, completed(&[])], "Low."),
        (vec![piece("High."), done(low), completed(&[])], "Low."),
        (vec![piece("High."), completed(&[low])], "Low."),
        (vec![done(high), completed(&[low])], "Low."),
        (vec![done(remark), completed(&[low])], "Low."),
        (vec![piece("High."), done(remark), completed(&[])], ""),
        (vec![done(unphased), completed(&[remark])], ""),
        (
            vec![added(remark), done(unphased), completed(&[unphased])],
            "",
        ),
        (
            vec![
                added(thought),
                piece("High."),
                done(thought),
                completed(&[]),
            ],
            "",
        ),
    ] {
        assert_eq!(outcome_of(&events).await.reply().text, text, "{events:?}");
    }
}

#[tokio::test]
async fn any_sign_of_a_cut_or_a_refusal_counts() {
    let mut cut = call("a", "Oban");
    cut["status"] = "incomplete".into();
    let at_odds = event("incomplete", "response", json!({"status": "completed"}));
    let refusal = event("refusal.done", "refusal", "No.");
    for (events, finish) in [
        (vec![done(&cut), completed(&[])], Finish::Truncated),
        (
            vec![done(&call("a", "Oban")), completed(&[&cut])],
            Finish::Truncated,
        ),
        (vec![piece("High"), at_odds], Finish::Truncated),
        (
            vec![refusal, piece("Sorry."), completed(&[])],
            Finish::Refused,
        ),
    ] {
        let outcome = outcome_of(&events).await;
        let reply = outcome.reply();
        assert_eq!(
            (reply.finish, reply.tool_calls.len()),
            (finish, 0),
            "{events:?}"
        );
    }
}

#[tokio::test]
async fn pieces_that_are_not_read_are_still_searched_for_secrets() {
    for kind in ["mcp_call_arguments.delta", "function_call_arguments.delta"] {
        let outcome = outcome_of(&[event(kind, "delta", "sk-"), completed(&[])]).await;
        let is_reported =
            |event: &Progress| matches!(event, Progress::Arguments(piece) if piece == "sk-");
        assert!(outcome.events.iter().any(is_reported), "{kind}");
    }
}
