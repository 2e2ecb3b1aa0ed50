//! Reading replies: framing, finish reasons, usage and limits.

use std::time::Duration;

use gatewatch::model::{Finish, Progress, Usage};
use serde_json::json;
use tokio::sync::Notify;

use super::rig::{Rig, each_family, request};
use super::shapes::{Family, openai};
use crate::support::model_server::Reply;

#[tokio::test]
async fn text_and_reasoning_stream_apart_and_cached_tokens_count_once() {
    each_family(async |rig| {
        let family = rig.family;
        let stream = [
            family.thoughts(&["Check ", "the moon."]),
            family.words(&["High ", "tide."]),
            family.stop(),
        ];
        let outcome = rig.says([Reply::raw(&stream)]).ask().await;
        let reply = outcome.reply();
        assert_eq!(
            (&*reply.reasoning, &*reply.text, reply.finish),
            ("Check the moon.", "High tide.", Finish::Complete)
        );
        assert_eq!(
            outcome.streamed(),
            (reply.reasoning.clone(), reply.text.clone())
        );
        let cached_tokens = family.pick([100, 100, 100, 0, 100]);
        assert_eq!(
            reply.usage,
            Usage {
                input_tokens: 120,
                output_tokens: 30,
                cached_tokens,
                cost_usd: None
            }
        );
        assert_eq!(outcome.received(), [(200, &*stream.concat())]);
    })
    .await;
}

#[tokio::test]
async fn any_chunking_of_a_stream_gives_the_same_reply() {
    each_family(async |rig| {
        let family = rig.family;
        let parts = [
            family.thoughts(&["Ebb ≠ flood"]),
            family.words(&["Høy ", "潮 🌊\n"]),
            family.call(0, "gauge", "Å"),
        ];
        let stream = (parts.concat() + &family.stop()).into_bytes();
        let whole = rig
            .says([Reply::raw([&stream])])
            .ask()
            .await
            .reply()
            .clone();
        assert_eq!((&*whole.text, whole.tool_calls.len()), ("Høy 潮 🌊\n", 1));
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut chunks, mut rest) = (Vec::new(), &stream[..]);
            while !rest.is_empty() {
                chunks.push(
                    rest.split_off(..random.usize(1..=1 + 5 * seed as usize).min(rest.len()))
                        .unwrap(),
                );
            }
            let outcome = rig.says([Reply::raw(chunks)]).ask().await;
            assert_eq!(
                (outcome.reply(), outcome.sent().len()),
                (&whole, 1),
                "{family:?}, seed {seed}"
            );
        }
    })
    .await;
}

#[tokio::test]
async fn noise_between_events_is_skipped() {
    let noise = ": busy\n\ndata:\n\ndata\n\nid: 4\nx-trace: 9\n\n\
                 event: ping\ndata: tick\n\ndata: {}\n\ndata: null\n\n\
        data: {\"choices\": [{\"index\": 0}], \"usage\": null, \"error\": null}\r\n\r\n";
    each_family(async |rig| {
        let stream = [
            "\u{feff}",
            noise,
            &rig.family.words(&["Slack."]),
            noise,
            &rig.family.stop(),
        ];
        let outcome = rig.says([Reply::raw(stream)]).ask().await;
        assert_eq!(
            (&*outcome.reply().text, outcome.reply().usage.output_tokens),
            ("Slack.", 30)
        );
    })
    .await;
}

#[tokio::test]
async fn an_event_may_span_lines_and_the_last_needs_no_newline() {
    let stream =
        "data: {\"choices\": [{\"delta\":\ndata: {\"content\": \"Slack.\"}}]}\n\ndata:[DONE]";
    assert_eq!(
        Rig::new(Family::OpenAi)
            .says([Reply::raw([stream])])
            .ask()
            .await
            .reply()
            .text,
        "Slack."
    );
}

#[tokio::test]
async fn one_json_body_is_read_as_the_reply() {
    each_family(async |rig| {
        let body = rig.family.whole("Looking.");
        for text in [
            body.to_string(),
            format!("\n\n{body:#}"),
            format!("{:#}", json!([body])),
        ] {
            let outcome = rig
                .says([Reply::raw([text]).header("content-type", "application/json")])
                .ask()
                .await;
            let reply = outcome.reply();
            assert_eq!((&*reply.text, reply.usage.input_tokens), ("Looking.", 120));
            assert_eq!(reply.tool_calls[0].arguments, r#"{"port":"Oban"}"#);
        }
    })
    .await;
}

#[tokio::test]
async fn a_truncated_reply_is_left_as_it_is_and_its_calls_do_not_run() {
    each_family(async |rig| {
        let (family, cut) = (rig.family, r#"{"tides":[{"at":"six"},{"a"#);
        let ending = family.ending(family.pick([
            "length",
            "max_tokens",
            "MAX_TOKENS",
            "length",
            "max_output_tokens",
        ]));
        let outcome = rig
            .says([Reply::raw([
                family.words(&[cut]),
                family.call(0, "gauge", "Oban"),
                ending,
            ])])
            .ask()
            .await;
        let reply = outcome.reply();
        assert_eq!(
            (&*reply.text, reply.finish, reply.tool_calls.len()),
            (cut, Finish::Truncated, 0)
        );
    })
    .await;
}

#[tokio::test]
async fn a_later_stop_does_not_hide_a_truncation() {
    let cut = Family::OpenAi
        .frame([json!({"choices": [{"delta": {"content": "Hi"}, "finish_reason": "length"}]})]);
    let outcome = Rig::new(Family::OpenAi)
        .says([Reply::raw([cut, Family::OpenAi.stop()])])
        .ask()
        .await;
    assert_eq!(outcome.reply().finish, Finish::Truncated);
}

#[tokio::test]
async fn refusals_and_filters_are_refused_with_their_wording() {
    use Family::{Anthropic, Google, OpenAi};
    let explained = json!({"stop_reason": "refusal", "stop_details": {"explanation": "Not that."}});
    for (family, stream, wording) in [
        (
            OpenAi,
            OpenAi.frame([openai(json!({"content": null, "refusal": "I can't."}))])
                + &OpenAi.stop(),
            "I can't.",
        ),
        (
            OpenAi,
            OpenAi.words(&["Step one"]) + &OpenAi.ending("content_filter"),
            "Step one",
        ),
        (Anthropic, Anthropic.ending("refusal"), "`refusal`"),
        (
            Anthropic,
            Anthropic.frame([json!({"type": "message_delta", "delta": explained})]),
            "Not that.",
        ),
        (Google, Google.ending("SAFETY"), "`SAFETY`"),
        (
            Google,
            Google.frame([json!({"promptFeedback": {"blockReason": "OTHER"}})]),
            "`OTHER`",
        ),
    ] {
        let outcome = Rig::new(family).says([Reply::raw([stream])]).ask().await;
        assert_eq!(outcome.reply().finish, Finish::Refused);
        assert!(
            outcome.reply().text.contains(wording),
            "{}",
            outcome.reply().text
        );
    }
}

#[tokio::test]
async fn an_unknown_finish_reason_is_no_answer() {
    each_family(async |rig| {
        let stream = [rig.family.words(&["High"]), rig.family.ending("evicted")];
        rig.says([Reply::raw(stream)])
            .ask()
            .await
            .fails_with("stopped with `evicted`");
    })
    .await;
}

#[tokio::test]
async fn variants_of_the_openai_format_are_understood() {
    let parts = json!([
        {"type": "thinking", "thinking": [{"text": "Hm."}]},
        {"type": "text", "text": "Low."},
    ]);
    let usage =
        json!({"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 19, "cost": 0.25});
    let stream = Family::OpenAi.frame([
        openai(json!({"reasoning": "So. ", "reasoning_content": "So. "})),
        openai(json!({"content": parts})),
        json!({"choices": [{"index": 1, "delta": {"content": "A second choice."}}]}),
        json!({"choices": [{"finish_reason": "eos"}], "usage": usage}),
    ]);
    let outcome = Rig::new(Family::OpenAi)
        .says([Reply::raw([stream])])
        .ask()
        .await;
    assert_eq!(
        outcome.streamed(),
        ("So. Hm.".to_owned(), "Low.".to_owned())
    );
    assert_eq!(
        outcome.reply().usage,
        Usage {
            input_tokens: 10,
            output_tokens: 9,
            cached_tokens: 0,
            cost_usd: Some(0.25)
        }
    );
}

#[tokio::test]
async fn silence_and_endless_keep_alives_time_out() {
    let tests = Family::ALL.map(async |family| {
        let rig = Rig::with(family, json!({}), &[("SWARMKIT_MODEL_TIMEOUT", "0.2")]);
        for reply in [
            family.answer("Late.").delayed(Duration::from_secs(600)),
            Reply::raw([family.words(&["High"])]).stalled(),
            Reply::raw([": alive\n\ndata: {}\n\n"]).endless(Duration::from_millis(10)),
        ] {
            let outcome = rig.says([reply]).ask().await;
            outcome.fails_with("for 0.2 s. SWARMKIT_MODEL_TIMEOUT");
            assert_eq!(outcome.sent().len(), 1);
        }
    });
    futures::future::join_all(tests).await;
}

#[tokio::test]
async fn a_stream_without_end_is_refused_and_only_an_excerpt_is_kept() {
    let (rig, filler) = (Rig::new(Family::OpenAi), "wave ".repeat(200_000));
    for flood in [
        Family::OpenAi.words(&[&filler]),
        format!(": {filler}\n"),
        filler,
    ] {
        let outcome = rig
            .says([Reply::raw([flood]).endless(Duration::ZERO)])
            .ask()
            .await;
        outcome.fails_with("over the limit of 16 MiB");
        let (_, excerpt) = outcome.received()[0];
        assert!(excerpt.len() < 65 << 10 && excerpt.contains("bytes left out"));
    }
}

#[tokio::test]
async fn a_server_that_stays_open_after_its_end_marker_is_not_waited_for() {
    let outcome = Rig::new(Family::OpenAi)
        .says([Family::OpenAi.answer("Low.").stalled()])
        .ask()
        .await;
    assert_eq!(outcome.reply().text, "Low.");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn dropping_a_call_closes_its_connection() {
    for family in Family::ALL {
        let (rig, request, first_words) = (Rig::new(family), request(), Notify::new());
        rig.says([Reply::raw([family.words(&["High"])]).stalled()]);
        let listen = |event| {
            if matches!(event, Progress::Text(_)) {
                first_words.notify_one();
            }
        };
        tokio::select! {
            result = rig.backend.complete(&request, &listen) => {
                panic!("the call ended: {result:?}")
            }
            () = first_words.notified() => {}
        }
        rig.server.wait_for_hang_up();
    }
}

#[tokio::test]
async fn connections_are_used_again() {
    each_family(async |rig| {
        rig.agrees();
        for _ in 0..8 {
            rig.ask().await.reply();
        }
        assert!(
            rig.requests()
                .windows(2)
                .any(|pair| pair[0].client == pair[1].client),
            "{:?}",
            rig.family
        );
    })
    .await;
}

#[tokio::test]
async fn a_connection_that_breaks_after_the_finish_reason_loses_nothing() {
    let rig = Rig::new(Family::OpenAi);
    let chunk = json!({"choices": [{"delta": {"content": "Slack."}, "finish_reason": "stop"}]});
    let outcome = rig
        .says([Reply::raw([format!("data: {chunk}\n\n")]).broken_off()])
        .ask()
        .await;
    assert_eq!(
        (&*outcome.reply().text, outcome.sent().len()),
        ("Slack.", 1)
    );
}

#[tokio::test]
async fn chunks_that_say_message_are_read_to_their_end() {
    let chunk = |text, reason| {
        format!(
            "data: {}\n\n",
            json!({"choices": [{"message": {"content": text}, "finish_reason": reason}]})
        )
    };
    let stream = [chunk("It is safe", None), chunk(" only if", Some("length"))];
    let outcome = Rig::new(Family::OpenAi)
        .says([Reply::raw(stream)])
        .ask()
        .await;
    assert_eq!(
        (&*outcome.reply().text, outcome.reply().finish),
        ("It is safe only if", Finish::Truncated)
    );
}

#[tokio::test]
async fn the_words_before_a_lost_call_are_no_answer() {
    let (rig, mut request) = (Rig::new(Family::OpenAi), request());
    request.tools = vec![super::rig::tool("gauge")];
    let lost = Reply::raw([
        rig.family.words(&["Let me look."]),
        rig.family.ending("tool_calls"),
    ]);
    assert_eq!(
        rig.says([lost, Reply::from("Slack.")])
            .call(&request)
            .await
            .reply()
            .text,
        "Slack."
    );
}
