//! What hosted services and local servers refuse or garble, and what is done about it.

use gatewatch::model::Finish;
use serde_json::json;

use super::rig::{Rig, each_family, request};
use super::shapes::{Family, openai};
use crate::support::model_server::Reply;

#[tokio::test]
async fn a_refused_sampling_option_is_left_out_and_the_others_stay() {
    each_family(async |rig| {
        for (option, other) in [("top_p", "top_k"), ("top_k", "top_p")] {
            let refusal = rig.family.refuses(400, &format!("`{option}` is retired."));
            let mut request = request();
            let options = json!({option: 0.75, other: 0.25});
            let options = match rig.family {
                Family::Ollama => options,
                _ => json!({"extra_body": options}),
            };
            request.model.options = serde_json::from_value(options).unwrap();
            rig.says([refusal, rig.family.answer("Fine.")]);
            let notes = rig.call(&request).await.notes();
            assert!(
                notes.contains(&format!("`{option}` was refused")),
                "{notes}"
            );
            let body = rig.last_body().to_string();
            assert!(!body.contains("0.75") && body.contains("0.25"), "{body}");
        }
    })
    .await;
}

#[tokio::test]
async fn a_refused_system_prompt_opens_the_first_message() {
    for (status, words) in [
        (400, "This model has no system role"),
        (400, "Developer instruction is not enabled"),
        (500, "Conversation roles must alternate"),
    ] {
        each_family(async |rig| {
            rig.says([
                rig.family.refuses(status, words),
                rig.family.answer("Fine."),
            ]);
            for tries in [2, 1] {
                let outcome = rig.ask().await;
                assert_eq!(outcome.sent().len(), tries);
                assert!(outcome.notes().contains("system role was refused"));
                let body = rig.last_body();
                let first = rig.family.turns(&body)[0].to_string();
                assert!(first.contains(r"You watch the harbour.\n\nHow is the tide?"));
                assert_eq!(body.to_string().matches("You watch").count(), 1);
            }
        })
        .await;
    }
}

#[tokio::test]
async fn a_server_decides_whether_its_error_is_worth_another_try() {
    let rig = Rig::new(Family::OpenAi);
    let slip = json!({"error": {"message": "Bad function call.", "code": "tool_use_failed"}});
    for (refusal, tries) in [
        (Reply::status(503).header("x-should-retry", "false"), 1),
        (Reply::status(400).header("x-should-retry", "true"), 3),
        (Reply::error(400, slip).header("retry-after", "0"), 3),
    ] {
        assert_eq!(rig.says([refusal]).ask().await.sent().len(), tries);
    }
}

#[tokio::test]
async fn a_stream_that_ends_in_a_nested_error_is_no_answer() {
    let stopped =
        json!({"choices": [{"finish_reason": "stop"}], "x_groq": {"error": "overloaded"}});
    let failed = json!({"type": "response.failed", "response": {"error": {"message": "Lost."}}});
    for (family, ending) in [(Family::OpenAi, stopped), (Family::Responses, failed)] {
        let broken = Reply::raw([family.words(&["Half"]), family.frame([ending])]);
        let rig = Rig::new(family);
        let outcome = rig.says([broken, family.answer("Whole.")]).ask().await;
        assert_eq!(outcome.reply().text, "Whole.");
    }
}

#[tokio::test]
async fn a_prompt_that_a_filter_turns_down_is_a_refusal() {
    let error = json!({"message": "Filtered by the system's policy.", "code": "content_filter"});
    let rig = Rig::new(Family::OpenAi);
    rig.says([Reply::error(400, json!({"error": error}))]);
    let outcome = rig.ask().await;
    let reply = outcome.reply();
    assert_eq!((reply.finish, outcome.sent().len()), (Finish::Refused, 1));
    assert_eq!(reply.text, error["message"]);
}

#[tokio::test]
async fn what_gemini_says_of_its_finish_reason_is_passed_on() {
    let rig = Rig::new(Family::Google);
    let ending = |reason: &str| {
        let candidate = json!({"finishReason": reason, "finishMessage": "It names a ship."});
        Reply::raw([Family::Google.frame([json!({"candidates": [candidate]})])])
    };
    let outcome = rig.says([ending("SPII")]).ask().await;
    assert!(outcome.reply().text.contains("It names a ship"));
    let outcome = rig.says([ending("OTHER")]).ask().await;
    outcome.fails_with("`OTHER` (It names a ship)");
}

#[tokio::test]
async fn an_upstream_cost_counts_once() {
    let rig = Rig::new(Family::OpenAi);
    for (charge, is_own_key, total) in [
        (0.0, None, 0.5),
        (0.25, Some(true), 0.75),
        (0.5, Some(false), 0.5),
        (0.5, None, 0.5),
    ] {
        let details = json!({"upstream_inference_cost": 0.5});
        let usage = json!({"cost": charge, "is_byok": is_own_key, "cost_details": details});
        let last = json!({"choices": [{"finish_reason": "stop"}], "usage": usage});
        let outcome = rig
            .says([Reply::raw([rig.family.frame([last])])])
            .ask()
            .await;
        assert_eq!(outcome.reply().usage.cost_usd, Some(total));
    }
}

#[tokio::test]
async fn a_schema_that_traps_the_reply_in_reasoning_is_left_to_the_prompt() {
    let (rig, mut request) = (Rig::new(Family::OpenAi), request());
    request.schema = Some(json!({"type": "object"}).into());
    rig.server.answers("m", |seen| {
        let field = match seen.body.get("response_format") {
            Some(_) => "reasoning_content",
            None => "content",
        };
        let said = Family::OpenAi.frame([openai(json!({field: "{}"}))]);
        Reply::raw([said, Family::OpenAi.stop()])
    });
    for tries in [2, 1] {
        let outcome = rig.call(&request).await;
        let reply = outcome.reply();
        assert_eq!(
            (&*reply.text, reply.usage.output_tokens),
            ("{}", 30 * tries)
        );
        assert!(outcome.notes().contains("came as reasoning"));
    }
}
