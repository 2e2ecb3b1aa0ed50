//! Whatever has happened in a conversation, each provider gets one that it accepts.

use gatewatch::model::{Message, Request, ToolCall};
use serde_json::{Value, json};

use super::rig::{Rig, conversation, each_family, tool, user};
use super::shapes::Family;

fn assistant(text: &str, calls: &[(&str, &str)]) -> Message {
    let call = |(id, arguments): &(&str, &str)| ToolCall {
        id: id.to_string(),
        name: "gauge".to_owned(),
        arguments: arguments.to_string(),
    };
    Message::Assistant {
        text: text.to_owned(),
        tool_calls: calls.iter().map(call).collect(),
        provider_state: None,
    }
}

fn result(id: &str, text: &str) -> Message {
    Message::ToolResult {
        call_id: id.to_owned(),
        name: "gauge".to_owned(),
        text: text.to_owned(),
        is_error: false,
    }
}

fn after_a_call() -> Request {
    conversation([
        user("Tide?"),
        assistant("", &[("a", "{}")]),
        result("a", "2.4 m"),
    ])
}

/// A conversation as letters: User text, Model text, a Call, its Result, and `|` between
/// messages. Checks on the way that no text is blank, and that results answer calls in order.
fn outline(family: Family, body: &Value) -> String {
    let (mut letters, mut open_calls) = (String::new(), std::collections::VecDeque::new());
    for message in family
        .turns(body)
        .iter()
        .filter(|message| message["role"] != "system")
    {
        let lists = ["content", "parts", "tool_calls"]
            .into_iter()
            .filter_map(|key| message[key].as_array());
        // In the Responses API, a call is an item of its own, but belongs to the turn before it.
        if message["type"] == "function_call"
            && (letters.ends_with("M|") || letters.ends_with("C|"))
        {
            letters.pop();
        }
        let own_text = message["content"]
            .as_str()
            .filter(|text| !text.is_empty())
            .or(message["call_id"].as_str())
            .map(|_| message);
        for part in own_text.into_iter().chain(lists.flatten()) {
            let first =
                |pointers: &[&str]| pointers.iter().find_map(|pointer| part.pointer(pointer));
            if let Some(arguments) = first(&[
                "/function/arguments",
                "/input",
                "/functionCall/args",
                "/arguments",
            ]) {
                let parsed = arguments
                    .as_str()
                    .map(|text| serde_json::from_str::<Value>(text).unwrap());
                assert!(parsed.as_ref().unwrap_or(arguments).is_object());
                let id = first(&["/id", "/call_id"]).map_or("", |id| id.as_str().unwrap());
                assert!(id.chars().all(|c| c.is_ascii_alphanumeric()), "{id}");
                open_calls.push_back(id.to_owned());
                letters.push('C');
            } else if let Some(id) = first(&[
                "/tool_call_id",
                "/tool_use_id",
                "/functionResponse",
                "/call_id",
            ]) {
                assert_eq!(
                    open_calls.pop_front().unwrap(),
                    id.as_str().unwrap_or_default()
                );
                letters.push('R');
            } else {
                assert_ne!(
                    first(&["/text", "/content"])
                        .unwrap()
                        .as_str()
                        .unwrap()
                        .trim(),
                    ""
                );
                letters.push(if message["role"] == "user" { 'U' } else { 'M' });
            }
        }
        letters.push('|');
    }
    assert!(open_calls.is_empty());
    letters
}

#[tokio::test]
async fn any_history_becomes_a_valid_conversation() {
    each_family(async |rig| {
        let results = rig.family.pick([
            r"(R\|)+(U\|)?",
            r"R+U?\|",
            r"R+\|(U\|)?",
            r"(R\|)+(U\|)?",
            r"(R\|)+(U\|)?",
        ]);
        let valid = regex::Regex::new(&format!(r"^U\|(M\|U\||M?C+\|{results})*$")).unwrap();
        let messages = [
            user("Mend it."),
            user(" "),
            assistant("", &[]),
            assistant("Draft.", &[]),
            assistant("\n", &[("fn.gauge:0", r#"{"port": "#)]),
            assistant("Looking.", &[("fn.gauge:0", "{}"), ("b", "[1]")]),
            result("fn.gauge:0", "2.4 m"),
            result("b", ""),
        ];
        rig.agrees();
        for seed in 0..150 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut request = conversation(
                (0..random.usize(..9)).map(|_| random.choice(&messages).unwrap().clone()),
            );
            request.tools.extend(random.bool().then(|| tool("gauge")));
            let outcome = rig.call(&request).await;
            let body = &outcome.sent()[0].body;
            let outline = outline(rig.family, &serde_json::from_str(body).unwrap());
            assert!(
                valid.is_match(&outline),
                "{:?}, seed {seed}: {outline}",
                rig.family
            );
            for text in ["Mend it.", "Draft.", "2.4 m"] {
                let said = request
                    .messages
                    .iter()
                    .filter(|message| message.text() == text)
                    .count();
                assert_eq!(body.matches(text).count(), said, "seed {seed}: {body}");
            }
        }
    })
    .await;
}

#[tokio::test]
async fn a_correction_of_an_empty_reply_sends_no_empty_turn() {
    each_family(async |rig| {
        rig.agrees()
            .call(&conversation([
                user("Tide?"),
                assistant("", &[]),
                user("That was empty."),
            ]))
            .await
            .reply();
        assert_eq!(outline(rig.family, &rig.last_body()), "U|");
        assert!(
            rig.last_body()
                .to_string()
                .contains(r"Tide?\n\nThat was empty.")
        );
    })
    .await;
}

#[tokio::test]
async fn withdrawn_tools_cannot_be_called() {
    each_family(async |rig| {
        let mut request = after_a_call();
        request
            .model
            .options
            .insert("tool_choice".to_owned(), json!({"type": "any"}));
        rig.agrees().call(&request).await.reply();
        let body = rig.last_body();
        assert_eq!(outline(rig.family, &body), "U|C|R|");
        if rig.family == Family::Anthropic {
            assert_eq!(
                (&body["tools"][0]["name"], &body["tool_choice"]),
                (&json!("gauge"), &json!({"type": "none"}))
            );
        } else {
            assert_eq!((body.get("tools"), body.get("tool_choice")), (None, None));
        }
    })
    .await;
}

#[tokio::test]
async fn refused_tool_history_is_retold_as_text() {
    each_family(async |rig| {
        rig.says([
            rig.family.refuses(400, "m does not support tools"),
            rig.family.answer("Fine."),
        ]);
        let outcome = rig.call(&after_a_call()).await;
        assert!(outcome.notes().contains("sent as text"));
        let body = rig.last_body();
        assert_eq!(
            (&*outline(rig.family, &body), body.get("tools")),
            ("U|M|U|", None)
        );
        assert!(body.to_string().contains("2.4 m"));
    })
    .await;
}

#[tokio::test]
async fn a_provider_without_tools_is_never_sent_any() {
    let rig = Rig::with(
        Family::Ollama,
        json!({"capabilities": {"tools": false}}),
        &[],
    );
    rig.agrees().call(&after_a_call()).await.reply();
    assert_eq!(outline(rig.family, &rig.last_body()), "U|M|U|");
    rig.call(&Request {
        tools: vec![tool("gauge")],
        ..after_a_call()
    })
    .await
    .fails_with("`pilot` needs tools");
    assert_eq!(rig.requests().len(), 1);
}

#[tokio::test]
async fn a_request_is_a_prefix_of_the_next() {
    each_family(async |rig| {
        let turns = [user("Tide?"), assistant("High.", &[]), user("Why?")];
        let first = rig.agrees().call(&conversation(turns[..1].to_vec())).await;
        let second = rig.call(&conversation(turns)).await;
        assert!(
            second.sent()[0]
                .body
                .starts_with(first.sent()[0].body.strip_suffix("]}").unwrap())
        );
    })
    .await;
}
