//! Retries, final errors, and parameters that a server refuses.

use std::time::{Duration, SystemTime};

use serde_json::json;

use super::rig::{KEY, Rig, each_family, request};
use super::shapes::Family;
use crate::support::model_server::{ModelServer, Reply};

#[tokio::test]
async fn half_a_stream_is_retried_with_a_fresh_buffer() {
    let tests = Family::ALL.into_iter().flat_map(|family| {
        let endings = [
            String::new(),
            family.frame([family.error("overloaded")]) + &family.stop(),
            format!("{}\n{}", family.error("overloaded"), family.stop()),
            format!(
                "event: error\ndata: {{\"message\": \"overloaded\"}}\n\n{}",
                family.stop()
            ),
            format!("error: out of memory\n\n{}", family.stop()),
            format!("data: {{\"choices\": [\n\n{}", family.stop()),
            family.ending(family.pick([
                "error",
                "schema_enforcement_failed",
                "MALFORMED_FUNCTION_CALL",
                "error",
                "error",
            ])),
        ];
        endings.map(move |ending| async move {
            let broken = Reply::raw([&family.words(&["Half"]), &ending]);
            let outcome = Rig::new(family)
                .says([broken, family.answer("Whole.")])
                .ask()
                .await;
            assert_eq!(
                (&*outcome.reply().text, &*outcome.streamed().1),
                ("Whole.", "Whole."),
                "{ending}"
            );
            assert_eq!((outcome.received().len(), outcome.waits().len()), (2, 1));
        })
    });
    futures::future::join_all(tests).await;
}

#[tokio::test]
async fn passing_faults_get_two_retries_and_others_none() {
    each_family(async |rig| {
        for (status, tries) in [
            (408, 3),
            (409, 3),
            (429, 3),
            (500, 3),
            (529, 3),
            (400, 1),
            (402, 1),
            (413, 1),
        ] {
            let outcome = rig
                .says([rig.family.refuses(status, "No.").header("retry-after", "0")])
                .ask()
                .await;
            outcome.fails_with(&format!("local/m: HTTP {status}: No"));
            assert_eq!(outcome.sent().len(), tries, "{status}");
        }
    })
    .await;
}

#[tokio::test]
async fn the_backoff_grows_and_a_refused_connection_names_its_url() {
    // Bound but not listening, so that nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    let outcome = Rig::with(
        Family::Ollama,
        json!({"base_url": format!("http://{address}")}),
        &[],
    )
    .ask()
    .await;
    outcome.fails_with(&format!("cannot connect to http://{address}/api/chat"));
    assert!(
        matches!(outcome.waits()[..], [375..=625, 750..=1250]),
        "{:?}",
        outcome.waits()
    );
}

#[tokio::test]
async fn the_wait_that_a_server_asks_for_is_obeyed() {
    let rig = Rig::new(Family::Google);
    let busy = || Family::Google.refuses(429, "You exceeded your current quota.");
    let past = httpdate::fmt_http_date(SystemTime::now() - Duration::from_secs(5));
    for (refusal, wait) in [
        (busy().header("retry-after", "0.03"), 30),
        (
            busy()
                .header("retry-after", "9")
                .header("retry-after-ms", "20"),
            20,
        ),
        (busy().header("retry-after", &past), 0),
        (
            Reply::error(
                429,
                json!([{"error": {"message": "Wait.", "details": [{"retryDelay": "0.04s"}]}}]),
            ),
            40,
        ),
    ] {
        let outcome = rig
            .says([refusal, Family::Google.answer("Fine.")])
            .ask()
            .await;
        assert_eq!(
            (&*outcome.reply().text, outcome.waits()),
            ("Fine.", vec![wait])
        );
    }
    rig.says([busy().header("retry-after", "3600")])
        .ask()
        .await
        .fails_with("a wait of 3600 s");
}

#[tokio::test]
async fn spent_quota_is_final() {
    let daily = json!([{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]);
    for (family, error) in [
        (
            Family::OpenAi,
            json!({"message": "Spent.", "code": "insufficient_quota"}),
        ),
        (
            Family::Google,
            json!({"message": "Spent.", "details": daily}),
        ),
    ] {
        let outcome = Rig::new(family)
            .says([Reply::error(429, json!({"error": error}))])
            .ask()
            .await;
        outcome.fails_with("Spent");
        assert_eq!(outcome.sent().len(), 1);
    }
}

#[tokio::test]
async fn a_bad_key_is_final_and_named_by_its_variable() {
    each_family(async |rig| {
        let gemini =
            json!({"error": {"message": "Not valid.", "details": [{"reason": "API_KEY_INVALID"}]}});
        // The quote is shortened in the middle of the key.
        let echo = format!("{}{KEY}", "x".repeat(388));
        for refusal in [
            rig.family.refuses(401, &echo),
            rig.family.refuses(403, KEY),
            Reply::error(400, gemini),
        ] {
            let outcome = rig.says([refusal]).ask().await;
            assert!(
                !outcome
                    .fails_with("Check the key in LOCAL_KEY")
                    .contains(&KEY[..8])
            );
            assert_eq!(outcome.sent().len(), 1);
        }
    })
    .await;
}

#[tokio::test]
async fn an_unknown_model_is_named_with_the_url() {
    each_family(async |rig| {
        let outcome = rig.ask().await;
        outcome.fails_with("local/m: HTTP 404: no model m. Check the model's name");
        outcome.fails_with(&outcome.sent()[0].url);
    })
    .await;
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let (rig, elsewhere) = (Rig::new(Family::OpenAi), ModelServer::start());
    let outcome = rig
        .says([Reply::status(307).header("location", &elsewhere.url())])
        .ask()
        .await;
    outcome.fails_with("Redirects are not followed");
    assert!(elsewhere.requests("m").is_empty());
}

#[tokio::test]
async fn errors_are_quoted_from_wherever_a_server_keeps_them() {
    let rig = Rig::new(Family::OpenAi);
    let upstream = json!({"error": {"message": "Too long."}}).to_string();
    for (body, words) in [
        (
            json!({"object": "error", "message": "Too\nlong."}),
            "HTTP 400: Too long",
        ),
        (
            json!({"detail": [{"loc": ["seed"], "msg": "Too long", "input": "all"}]}),
            r#"Too long at ["seed"]"#,
        ),
        (
            json!({"error": {"message": "Provider returned error", "metadata": {"raw": upstream}}}),
            "HTTP 400: Too long",
        ),
    ] {
        rig.says([Reply::error(400, body)])
            .ask()
            .await
            .fails_with(words);
    }
}

#[tokio::test]
async fn a_refused_max_tokens_is_renamed_and_remembered_for_that_model() {
    let rig = Rig::new(Family::OpenAi);
    let refusal = Reply::error(
        400,
        json!({"error": {"message": "Unsupported parameter.", "param": "max_tokens"}}),
    );
    rig.says([refusal, "Fine.".into()])
        .server
        .says("other", ["Fine."]);
    let mut request = request();
    request.model.max_tokens = Some(50);
    for tries in [2, 1] {
        let outcome = rig.call(&request).await;
        assert_eq!((outcome.sent().len(), outcome.waits().len()), (tries, 0));
        assert!(outcome.notes().contains("max_completion_tokens"));
        assert_eq!(
            (
                &rig.last_body()["max_completion_tokens"],
                rig.last_body().get("max_tokens")
            ),
            (&json!(50), None)
        );
    }
    request.model.name = "other".to_owned();
    rig.call(&request).await;
    assert_eq!(rig.server.requests("other")[0].body["max_tokens"], 50);
}

#[tokio::test]
async fn a_max_tokens_that_is_too_high_is_an_error() {
    let (rig, mut request) = (Rig::new(Family::OpenAi), request());
    request.model.max_tokens = Some(900_000);
    rig.says([
        Family::OpenAi.refuses(400, "max_tokens is too large"),
        "Fine.".into(),
    ]);
    rig.call(&request).await.fails_with("too large");
}

#[tokio::test]
async fn a_refused_temperature_is_left_out_and_the_schema_stays() {
    each_family(async |rig| {
        let refusal = rig.family.refuses(
            400,
            "`temperature` is not supported. More information is online.",
        );
        rig.says([refusal, rig.family.answer("Fine.")]);
        let mut request = request();
        request.model.temperature = Some(0.2);
        request.schema =
            Some(json!({"type": "object", "properties": {"a": {"type": "string"}}}).into());
        for tries in [2, 1] {
            let outcome = rig.call(&request).await;
            assert_eq!(outcome.sent().len(), tries);
            assert!(outcome.notes().contains("`temperature` was refused"));
            assert!(!rig.last_body().to_string().contains("temperature"));
            assert!(
                rig.last_body()
                    .pointer(rig.family.schema_pointer())
                    .is_some()
            );
        }
    })
    .await;
}

#[tokio::test]
async fn a_change_that_did_not_help_is_made_once_and_forgotten() {
    let rig = Rig::new(Family::OpenAi);
    rig.says([Family::OpenAi.refuses(422, "Extra inputs: stream_options")]);
    for _ in 0..2 {
        let outcome = rig.ask().await;
        outcome.fails_with("HTTP 422");
        let has_options: Vec<_> = outcome
            .sent()
            .iter()
            .map(|sent| sent.body.contains("stream_options"))
            .collect();
        assert_eq!(has_options, [true, false]);
    }
}
