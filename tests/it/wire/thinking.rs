//! Models that think: room, patience, summaries, and the prefix that their reasoning is bound to.

use std::time::Duration;

use serde_json::json;

use super::rig::{Rig, request};
use super::shapes::Family::{self, Anthropic, Google, Responses};
use crate::support::model_server::Reply;
use crate::support::rig::{self as engine, agent, leader};

#[tokio::test]
async fn only_a_claude_that_thinks_anyway_gets_room_and_is_asked_for_summaries() {
    let rig = Rig::new(Anthropic);
    for (name, limit, display) in [
        ("claude-opus-5-6", 64_000, Some("summarized")),
        ("us.anthropic.claude-sonnet-5", 64_000, Some("summarized")),
        ("claude-haiku-4-5-20251001", 8192, None),
    ] {
        let mut request = request();
        request.model.name = name.to_owned();
        rig.server.says(name, [Anthropic.answer("Fine.")]);
        rig.call(&request).await.reply();
        let body = &rig.server.requests(name)[0].body;
        assert_eq!(body["max_tokens"], limit);
        assert_eq!(body["thinking"]["display"].as_str(), display);
    }
}

#[tokio::test]
async fn a_default_that_a_server_refuses_is_given_up() {
    for (family, complaint, default) in [
        (Anthropic, "adaptive thinking is not available", "adaptive"),
        (Anthropic, "max_tokens: 64000 > 8192", "64000"),
        (Anthropic, "cache_control: unknown field", "cache_control"),
        (Google, "Thinking is not available", "thinkingConfig"),
        (
            Responses,
            "Get verified to see reasoning summaries",
            "summary",
        ),
        (Responses, "Encrypted content is not supported", "include"),
    ] {
        let rig = Rig::new(family);
        rig.says([family.refuses(400, complaint), family.answer("Fine.")]);
        let outcome = rig.ask().await;
        let sent = outcome.sent().into_iter();
        let has_default: Vec<_> = sent.map(|sent| sent.body.contains(default)).collect();
        assert_eq!(has_default, [true, false], "{complaint}");
        assert!(outcome.notes().contains("refused"));
    }
}

#[tokio::test]
async fn pings_keep_a_model_alive_only_while_it_thinks() {
    let tests = [(Anthropic, "ping"), (Responses, "keepalive")].map(async |(family, ping)| {
        let rig = Rig::with(family, json!({}), &[("SWARMKIT_MODEL_TIMEOUT", "1.5")]);
        let pinging_after = |said: String| {
            let opening = said.split_inclusive("\n\n").next().unwrap().to_owned();
            Reply::raw([opening, family.frame([json!({"type": ping})])])
                .endless(Duration::from_millis(10))
        };
        // The call that thinks has the shorter limit, so it would be the first to time out.
        rig.says([pinging_after(family.thoughts(&[]))]);
        let other = Rig::with(family, json!({}), &[("SWARMKIT_MODEL_TIMEOUT", "2")]);
        other.says([pinging_after(family.words(&[]))]);
        if family == Responses {
            let done = Rig::with(family, json!({}), &[("SWARMKIT_MODEL_TIMEOUT", "1")]);
            let pings = family.frame([json!({"type": ping})]);
            let reply = Reply::raw([family.thoughts(&[]), pings]);
            done.says([reply.endless(Duration::from_millis(10))]);
            done.ask().await.fails_with("SWARMKIT_MODEL_TIMEOUT");
        }
        tokio::select! {
            outcome = rig.ask() => panic!("the thinking ended: {:?}", outcome.result),
            outcome = other.ask() => {
                outcome.fails_with("SWARMKIT_MODEL_TIMEOUT");
            }
        }
    });
    futures::future::join_all(tests).await;
}

/// A coordinator with these skills that speaks `family`, delegates once and answers.
fn coordinated(family: Family, skills: &[&str]) -> engine::Rig {
    let mut root = leader("root", &[agent("sounder")]);
    root["model"]["provider"] = "own".into();
    root["skills"] = skills.into();
    let rig = engine::Rig::new(root, &[]);
    rig.prompt_skill("chart", "capability");
    let spec = json!({"extends": family.name(), "base_url": rig.models.url()});
    rig.lab
        .write("providers/own.yaml", json!({"spec": spec}).to_string());
    let call = family.call_with(0, "delegate_to_sounder", json!({"task": "Sound it."}));
    let call = Reply::raw([call, family.stop()]);
    rig.says("root", [call, family.answer("Twelve.")]);
    rig.says("sounder", ["Twelve."]);
    rig
}

#[test]
fn a_coordinator_that_is_done_declares_the_same_tools_and_cannot_delegate() {
    let only_chart = json!({
        "type": "allowed_tools",
        "mode": "auto",
        "tools": [{"type": "function", "name": "chart"}],
    });
    for (family, skills, choice) in [
        (Anthropic, &[][..], json!({"type": "none"})),
        (Anthropic, &["chart"], json!(null)),
        (Responses, &[], json!("none")),
        (Responses, &["chart"], only_chart),
    ] {
        let rig = coordinated(family, skills);
        rig.run(0);
        assert_eq!(rig.calls(["root", "sounder"]), [2, 1]);
        let [first, last] = [0, 1].map(|turn| rig.request("root", turn).body);
        for bound in ["tools", "system", "instructions"] {
            assert_eq!(first[bound], last[bound]);
        }
        assert_eq!(last["tool_choice"], choice);
    }
}

#[test]
fn a_run_counts_its_cached_tokens() {
    assert_eq!(
        coordinated(Anthropic, &[]).result()["usage"]["cached_tokens"],
        200
    );
}
