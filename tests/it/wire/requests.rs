//! What goes out: addresses, headers, settings and options.

use serde_json::{Value, json};

use super::rig::{KEY, Rig, each_family, request};
use super::shapes::Family;
use crate::support::model_server::{ModelServer, Reply};

#[tokio::test]
async fn each_family_gets_its_own_request_and_sent_shows_it_without_the_key() {
    each_family(async |rig| {
        let mut request = request();
        (request.model.temperature, request.model.max_tokens) = (Some(0.5), Some(64));
        let outcome = rig.agrees().call(&request).await;
        let (seen, sent) = (&rig.requests()[0], outcome.sent()[0]);

        let (system, question) = ("You watch the harbour.", "How is the tide?");
        let messages = json!([
            {"role": "system", "content": system},
            {"role": "user", "content": question},
        ]);
        let body = rig.family.pick([
            json!({"model": "m", "stream": true, "stream_options": {"include_usage": true},
                "temperature": 0.5, "max_tokens": 64, "messages": messages}),
            json!({"model": "m", "stream": true, "max_tokens": 64, "temperature": 0.5,
                "thinking": {"type": "adaptive", "display": "summarized"},
                "cache_control": {"type": "ephemeral"}, "system": system,
                "messages": [{"role": "user", "content": [{"type": "text", "text": question}]}]}),
            json!({"generationConfig": {"temperature": 0.5, "maxOutputTokens": 64,
                    "thinkingConfig": {"includeThoughts": true}},
                "systemInstruction": {"parts": [{"text": system}]},
                "contents": [{"role": "user", "parts": [{"text": question}]}]}),
            json!({"model": "m", "stream": true, "truncate": false, "shift": false,
                "options": {"temperature": 0.5, "num_predict": 64}, "messages": messages}),
            json!({"model": "m", "stream": true, "store": false,
                "include": ["reasoning.encrypted_content"], "reasoning": {"summary": "auto"},
                "temperature": 0.5, "max_output_tokens": 64, "instructions": system,
                "input": [{"type": "message", "role": "user", "content": question}]}),
        ]);
        let (path, header, scheme) = rig.family.pick([
            ("/v1/chat/completions", "authorization", "Bearer "),
            ("/v1/messages", "x-api-key", ""),
            (
                "/v1beta/models/m:streamGenerateContent?alt=sse",
                "x-goog-api-key",
                "",
            ),
            ("/api/chat", "authorization", "Bearer "),
            ("/v1/responses", "authorization", "Bearer "),
        ]);
        assert_eq!((&*seen.path, &seen.body), (path, &body));
        assert_eq!(seen.headers[header], format!("{scheme}{KEY}"));
        assert_eq!(
            seen.headers.contains_key("anthropic-version"),
            rig.family == Family::Anthropic
        );
        assert_eq!(sent.body, seen.body.to_string());
        assert!(sent.url.ends_with(path));
        assert!(
            sent.headers
                .contains(&(header.to_owned(), "[hidden]".to_owned()))
        );
        assert!(!format!("{sent:?}").contains(KEY));
    })
    .await;
}

#[tokio::test]
async fn a_base_url_may_hold_the_start_of_the_path() {
    let server = ModelServer::start();
    let origin = server.url().replace("/v1", "");
    for (family, base, path) in [
        (Family::OpenAi, "/v1/", "/v1/chat/completions"),
        (
            Family::OpenAi,
            "/v1/chat/completions",
            "/v1/chat/completions",
        ),
        (
            Family::OpenAi,
            "/deploy?api-version=1",
            "/deploy/chat/completions?api-version=1",
        ),
        (Family::Anthropic, "/v1", "/v1/messages"),
        (
            Family::Google,
            "/v1beta/",
            "/v1beta/models/m:streamGenerateContent?alt=sse",
        ),
        (
            Family::Google,
            "/v1",
            "/v1/models/m:streamGenerateContent?alt=sse",
        ),
        (Family::Ollama, "/v1", "/api/chat"),
        (Family::Responses, "/v1/chat/completions", "/v1/responses"),
        (Family::Ollama, "/api", "/api/chat"),
    ] {
        server.says("m", [family.answer("Fine.")]);
        Rig::with(family, json!({"base_url": format!("{origin}{base}")}), &[])
            .ask()
            .await
            .reply();
        assert_eq!(server.requests("m").pop().unwrap().path, path);
    }
}

#[tokio::test]
async fn vertex_is_called_at_its_own_path() {
    let server = ModelServer::start();
    server.says("m", [Family::Google.answer("Fine.")]);
    let (origin, place) = (
        server.url().replace("/v1", ""),
        "projects/p/locations/global",
    );
    for (base, model) in [
        (format!("/v1/{place}"), "m".to_owned()),
        (format!("/v1/{place}/"), "google/m".to_owned()),
        (
            format!("/v1/{place}"),
            "publishers/google/models/m".to_owned(),
        ),
        (format!("/v1/{place}/publishers/google"), "m".to_owned()),
        (
            format!("/v1/{place}/publishers/google/models"),
            "m".to_owned(),
        ),
        (
            "/v1".to_owned(),
            format!("{place}/publishers/google/models/m"),
        ),
    ] {
        let mut request = request();
        request.model.name = model;
        let rig = Rig::with(
            Family::Google,
            json!({"base_url": origin.clone() + &base}),
            &[],
        );
        rig.call(&request).await.reply();
        assert_eq!(
            server.requests("m").pop().unwrap().path,
            format!("/v1/{place}/publishers/google/models/m:streamGenerateContent?alt=sse")
        );
    }
}

#[tokio::test]
async fn credentials_in_a_url_or_header_are_sent_but_never_shown() {
    let server = ModelServer::start();
    server.says("m", [Reply::status(404)]);
    let spec = json!({
        "base_url": server.url().replace("//", "//me:hunter1@") + "?api_key=hunter2",
        "auth": {"header": "api-key", "scheme": ""},
        "headers": {"X-Team-Token": "hunter3", "X-Title": "harbour"},
    });
    let rig = Rig::with(Family::OpenAi, spec, &[]);
    let outcome = rig.ask().await;
    let seen = &server.requests("m")[0];
    assert!(seen.path.ends_with("?api_key=hunter2") && seen.headers.contains_key("authorization"));
    assert!(seen.headers["api-key"] == KEY && seen.headers["x-team-token"] == "hunter3");
    let shown = format!(
        "{:?} {:?} {}",
        outcome.events,
        outcome.result,
        rig.backend.identity(&request())
    );
    assert!(
        shown.contains("\"harbour\"") && !shown.contains("hunter") && !shown.contains(KEY),
        "{shown}"
    );
}

async fn body_with_options(rig: Rig, options: Value) -> (Value, String) {
    let mut request = request();
    request.model.temperature = Some(0.5);
    request.model.options = serde_json::from_value(options).unwrap();
    let notes = rig.agrees().call(&request).await.notes();
    (rig.last_body(), notes)
}

#[tokio::test]
async fn options_win_and_go_where_each_family_reads_them() {
    each_family(async |rig| {
        let family = rig.family;
        let options = json!({"temperature": 0, "top_p": 0.9, "num_ctx": 8192, "think": false});
        let (body, notes) = body_with_options(rig, options).await;
        let settings = body
            .pointer(family.pick(["", "", "/generationConfig", "/options", ""]))
            .unwrap();
        assert_eq!(settings["temperature"], 0);
        assert_eq!(
            settings[if family == Family::Google {
                "topP"
            } else {
                "top_p"
            }],
            0.9
        );
        if family == Family::Ollama {
            assert_eq!(
                (&settings["num_ctx"], &body["think"]),
                (&json!(8192), &json!(false))
            );
        } else {
            assert!(
                settings
                    .get("num_ctx")
                    .or(settings.get("numCtx"))
                    .or(settings.get("think"))
                    .is_none()
            );
            assert!(notes.contains("num_ctx, think"), "{notes}");
        }
    })
    .await;
}

#[tokio::test]
async fn options_lie_over_extra_body_and_null_removes_a_field() {
    let rig = Rig::with(
        Family::OpenAi,
        json!({"extra_body": {"route": {"order": 1, "sort": "price"}}}),
        &[],
    );
    let options =
        json!({"route": {"order": 2}, "stream_options": null, "extra_body": {"top_k": 4}});
    let (body, _) = body_with_options(rig, options).await;
    assert_eq!(
        (&body["route"], &body["top_k"]),
        (&json!({"order": 2, "sort": "price"}), &json!(4))
    );
    assert_eq!(body.get("stream_options"), None);
}

#[tokio::test]
async fn anthropics_default_limit_leaves_room_for_thinking() {
    let options = json!({"thinking": {"type": "enabled", "budget_tokens": 10_000}});
    assert_eq!(
        body_with_options(Rig::new(Family::Anthropic), options)
            .await
            .0["max_tokens"],
        18_192
    );
}

#[tokio::test]
async fn a_provider_that_cannot_stream_is_not_asked_to() {
    for family in Family::ALL {
        let rig = Rig::with(family, json!({"capabilities": {"streaming": false}}), &[]);
        let outcome = rig
            .says([Reply::error(200, family.whole("Looking."))])
            .ask()
            .await;
        assert_eq!(outcome.reply().text, "Looking.");
        let seen = &rig.requests()[0];
        assert!(seen.body["stream"] == false || seen.path.ends_with(":generateContent"));
    }
}
