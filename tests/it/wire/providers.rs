//! Built-in and declared providers.

use gatewatch::model::{ModelChoice, ProviderSpec, Request};
use serde_json::{Value, json};

use super::rig::{backend, call, model, providers, request};
use crate::support::lab::Lab;
use crate::support::model_server::ModelServer;

fn not_ready(declared: Value, variables: &[(&str, &str)], model: &ModelChoice) -> String {
    backend(providers(declared, variables).0)
        .ready(model)
        .unwrap_err()
        .to_string()
}

#[test]
fn built_in_providers_have_their_hosts_and_keys() {
    let (built_in, _) = providers(
        json!({}),
        &[
            ("GROQ_API_KEY", " gsk-1234\r\n"),
            ("RKLLAMA_HOST", "http://npu:81"),
        ],
    );
    for (id, host) in [
        ("anthropic", "api.anthropic.com"),
        ("ollama", "localhost:11434"),
        ("rkllama", "npu:81"),
    ] {
        assert_eq!(built_in.host(id).unwrap(), host);
    }
    assert_eq!(
        (built_in.ids().len(), built_in.host("scripted")),
        (14, None)
    );
    assert_eq!(built_in.keys(), ["gsk-1234"]);
    assert!(!format!("{built_in:?}").contains("gsk-1234"));
    let backend = backend(built_in);
    assert!(backend.ready(&model("groq")).is_ok() && backend.ready(&model("llama-server")).is_ok());
}

#[test]
fn the_variables_of_the_official_clients_are_read() {
    let both = [("GOOGLE_API_KEY", "first"), ("GEMINI_API_KEY", "second")];
    assert_eq!(providers(json!({}), &both).0.keys(), ["first"]);
    assert_eq!(providers(json!({}), &both[1..]).0.keys(), ["second"]);
    for (address, host) in [
        ("gpu", "gpu:11434"),
        ("gpu:81/ollama", "gpu:81"),
        (":81", "127.0.0.1:81"),
        ("0.0.0.0", "0.0.0.0:11434"),
        ("::1", "[::1]:11434"),
        ("[::1]", "[::1]:11434"),
        ("https://gpu", "gpu"),
    ] {
        let (built_in, _) = providers(json!({}), &[("OLLAMA_HOST", address)]);
        assert_eq!(built_in.host("ollama").unwrap(), host);
    }
    let both = [("OLLAMA_HOST", "gpu"), ("OLLAMA_BASE_URL", "http://npu:81")];
    assert_eq!(
        providers(json!({}), &both).0.host("ollama").unwrap(),
        "npu:81"
    );
}

#[test]
fn ready_says_what_is_missing() {
    let none = || json!({});
    let unresolved = json!({
        "by-url": {"extends": "ollama", "base_url": "http://${GPU_BOX}:11434"},
        "by-header": {"extends": "ollama", "headers": {"x-team": "${TEAM}"}},
    });
    assert!(providers(unresolved.clone(), &[]).1.is_empty());
    let unnamed = ModelChoice {
        name: String::new(),
        ..model("ollama")
    };
    for (error, words) in [
        (
            not_ready(none(), &[], &model("google")),
            "GOOGLE_API_KEY, which is not set",
        ),
        (
            not_ready(none(), &[("OPENAI_API_KEY", "")], &model("openai")),
            "OPENAI_API_KEY, which is not set",
        ),
        (
            not_ready(none(), &[("OPENAI_API_KEY", "a\nb")], &model("openai")),
            "cannot send the key in OPENAI_API_KEY",
        ),
        (
            not_ready(none(), &[], &model("antropic")),
            "did you mean `anthropic`?",
        ),
        (
            not_ready(none(), &[], &model("bedrock")),
            "choose from anthropic, google",
        ),
        (not_ready(none(), &[], &unnamed), "`model.name`"),
        (
            not_ready(
                none(),
                &[("OLLAMA_BASE_URL", "gpu:11434")],
                &model("ollama"),
            ),
            "http:// or https://",
        ),
        (
            not_ready(none(), &[], &model("scripted")),
            "replies/<topology>.yaml",
        ),
        (
            not_ready(unresolved.clone(), &[], &model("by-url")),
            "needs GPU_BOX",
        ),
        (
            not_ready(unresolved, &[], &model("by-header")),
            "needs TEAM",
        ),
    ] {
        assert!(error.contains(words), "{error}");
    }
}

#[tokio::test]
async fn credentials_are_inherited_only_with_the_address() {
    let (home, away) = (ModelServer::start(), ModelServer::start());
    home.says("m", ["Fine."]);
    away.says("m", ["Fine."]);
    let declared = json!({
        "moved": {"extends": "tuned", "base_url": away.url()},
        "tuned": {"extends": "openai", "extra_body": {"seed": 7}},
        "openai": {"extends": "openai", "headers": {"X-Token": "t", "X-Title": "harbour"}},
        "family": {"extends": "openai-compatible", "base_url": away.url()},
    });
    let (providers, faults) = providers(
        declared,
        &[
            ("OPENAI_BASE_URL", &home.url()),
            ("OPENAI_API_KEY", "sk-home"),
        ],
    );
    assert!(
        faults.is_empty()
            && providers
                .ids()
                .starts_with(&["moved", "tuned", "openai", "family", "anthropic"])
    );
    let backend = backend(providers);
    let to = |id| Request {
        model: model(id),
        ..request()
    };
    for id in ["tuned", "moved", "family"] {
        call(&*backend, &to(id)).await.reply();
    }
    let tuned = &home.requests("m")[0];
    assert!(tuned.headers["authorization"] == "Bearer sk-home" && tuned.headers["x-token"] == "t");
    let moved = away.requests("m");
    assert!(moved[0].headers["x-title"] == "harbour" && moved[0].body["seed"] == 7);
    assert!(
        moved
            .iter()
            .all(|seen| !seen.headers.contains_key("authorization")
                && !seen.headers.contains_key("x-token"))
    );
    assert_ne!(
        backend.identity(&to("tuned")),
        backend.identity(&to("moved"))
    );
    assert_ne!(
        backend.identity(&to("tuned")),
        backend.identity(&to("openai"))
    );
}

#[test]
fn a_faulty_provider_is_reported_and_never_falls_back_to_a_built_in_one() {
    for (spec, pointer, words) in [
        (
            json!({"extends": "openai-compatable"}),
            "/extends",
            "did you mean `openai-compatible`?",
        ),
        (json!({"extends": "back"}), "/extends", "circle"),
        (
            json!({"extends": "ollama", "base_url": "localhost:11434"}),
            "/base_url",
            "http://",
        ),
        (
            json!({"extends": "ollama", "requires": "code"}),
            "/requires",
            "requires code",
        ),
        (
            json!({"extends": "ollama", "auth": {"api_key_env": "sk-abc"}}),
            "/auth/api_key_env",
            "not the key itself",
        ),
        (
            json!({"extends": "google", "options": {"lift_to_root": []}}),
            "/options/lift_to_root",
            "only the `ollama`",
        ),
    ] {
        let (providers, faults) = providers(
            json!({"lemonade": spec, "back": {"extends": "lemonade"}}),
            &[],
        );
        assert_eq!(
            (&*faults[0].provider, &*faults[0].pointer, faults.len()),
            ("lemonade", pointer, 2)
        );
        assert!(faults[0].message.contains(words), "{faults:?}");
        assert!(
            backend(providers)
                .ready(&model("lemonade"))
                .unwrap_err()
                .to_string()
                .contains(words)
        );
    }
    assert!(
        providers(json!({"scripted": {"extends": "ollama"}}), &[]).1[0]
            .message
            .contains("reserved")
    );
}

#[test]
fn a_spec_takes_swarmkits_keys_and_no_others() {
    let read = |spec| {
        serde_json::from_value::<ProviderSpec>(spec)
            .map(drop)
            .map_err(|error| error.to_string())
    };
    assert_eq!(
        read(json!({
            "extends": "x",
            "models": {"accept_any": true},
            "capabilities": {"images": false},
        })),
        Ok(())
    );
    assert!(
        read(json!({"extends": "x", "baseurl": "y"}))
            .unwrap_err()
            .contains("unknown field `baseurl`")
    );
}

#[test]
fn a_call_to_loopback_needs_no_certificates_and_passes_no_proxy() {
    let (server, proxy, mut lab) = (ModelServer::start(), ModelServer::start(), Lab::new());
    server.says("m", ["Direct."]);
    proxy.says("m", ["By proxy."]);
    lab.write(
        "topologies/main.yaml",
        "root: {id: pilot, model: {provider: llama-server, name: m}}\n",
    );
    lab.set_env("LLAMA_SERVER_URL", &server.url());
    for variable in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
        lab.set_env(variable, proxy.url().trim_end_matches("/v1"));
    }
    let no_certificates = lab.write("empty.pem", "");
    lab.set_env("SSL_CERT_FILE", no_certificates.to_str().unwrap());
    let finished = lab.gatewatch(&["run", ".", "main", "--input", "Tide?"]);
    assert_eq!(finished.out, "Direct.\n", "{finished:?}");
}

#[test]
fn the_manual_lists_every_built_in_provider_as_it_is() {
    let built_in: Value =
        serde_json::from_str(include_str!("../../../assets/providers.json")).unwrap();
    let manual = include_str!("../../../docs/providers.md");
    for (id, provider) in built_in.as_object().unwrap() {
        let row = manual
            .lines()
            .find(|line| line.starts_with(&format!("| `{id}` |")))
            .unwrap();
        for setting in provider
            .as_object()
            .unwrap()
            .values()
            .filter_map(Value::as_str)
        {
            assert!(
                row.contains(&format!("`{setting}`")),
                "{row} lacks {setting}"
            );
        }
    }
}
