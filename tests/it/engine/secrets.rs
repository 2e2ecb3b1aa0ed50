//! No secret reaches any output.

use gatewatch::redact::{HIDDEN, Redactor, WITHHELD};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::model_server::Reply;
use crate::support::rig::*;

#[track_caller]
fn assert_hidden(rig: &Rig, script: &[Reply], code: i32) {
    assert_has(&keyless_output(rig, script, code), &[HIDDEN]);
}

/// Runs with each kind of output, and looks for either half of the key.
#[track_caller]
fn keyless_output(rig: &Rig, script: &[Reply], code: i32) -> String {
    let mut shown = String::new();
    for flag in ["--quiet", "--json", "--events"] {
        let run = rig.says("root", script.to_vec()).run_with(&[flag]);
        assert_eq!(run.code, code, "{run:#?}");
        shown += &(run.out + &run.err);
    }
    assert!(
        !shown.contains("4be1c07a") && !shown.contains("55d2"),
        "{shown}"
    );
    shown
}

fn streamed(deltas: impl Iterator<Item = Value>) -> Reply {
    let chunks =
        deltas.map(|delta| format!("data: {}\n\n", json!({"choices": [{"delta": delta}]})));
    Reply::raw(chunks.chain(["data: [DONE]\n\n".to_owned()]))
}

#[test]
fn a_key_in_a_reply_is_hidden_and_the_judge_sees_what_is_delivered() {
    let rig = Rig::judged(0);
    rig.says(
        "judge",
        [json!({"verdict": "fail", "reasoning": KEY, "flagged_items": [KEY]})],
    );
    let (head, tail) = KEY.split_at(13);
    let pieces = ["reasoning_content", "content"]
        .into_iter()
        .flat_map(|key| [json!({key: head}), json!({key: tail})]);
    assert_hidden(&rig, &[streamed(pieces)], 4);
    assert_has(&rig.heard("judge"), &[HIDDEN]);
    assert_has(&rig.run(4).err, &["a secret in a reply of `root`"]);
}

#[test]
fn a_key_is_hidden_where_a_reply_breaks_off_inside_it() {
    let rig = Rig::new(agent("root"), &[]);
    let start = &KEY[..KEY.len() - 3];
    let call = json!([{"id": "c", "function": {"name": "spill", "arguments": format!("{{\"input\": \"{start}")}}]);
    for delta in [
        json!({"content": start}),
        json!({"reasoning_content": start}),
        json!({"tool_calls": call}),
    ] {
        for reason in ["length", "content_filter", "unheard_of"] {
            let chunk = json!({"choices": [{"delta": delta, "finish_reason": reason}]});
            let reply = Reply::raw([format!("data: {chunk}\n\n")]);
            assert_has(&keyless_output(&rig, &[reply], 1), &[WITHHELD]);
        }
    }
}

#[test]
fn a_key_is_hidden_however_a_json_writer_escaped_it() {
    let rig = Rig::new(shaped("root"), &[]);
    for (plain, escaped) in [("/", "\\/"), ("=", "\\u003d"), ("+", "\\u002B")] {
        assert_hidden(
            &rig,
            &[say(&format!(
                r#"{{"depth": 1, "notes": ["{}"]}}"#,
                KEY.replace(plain, escaped)
            ))],
            0,
        );
    }
}

#[test]
fn a_key_in_an_error_is_hidden() {
    let rig = Rig::new(shaped("root"), &[]);
    assert_hidden(
        &rig,
        &[Reply::error(
            400,
            json!({"error": {"message": format!("bad key {KEY}")}}),
        )],
        1,
    );
    assert_hidden(&rig, &[json!({"depth": KEY, KEY: 1}).into()], 6);
}

#[test]
fn a_key_in_refused_input_is_hidden_even_where_the_message_cuts_it_short() {
    let rig = Rig::new(agent("root"), &[]);
    rig.amend_topology(json!({"input_schema": depth_schema()}));
    let input = json!({"depth": format!("{}{KEY}", ".".repeat(40))}).to_string();
    let run = rig
        .lab
        .gatewatch(&["run", ".", "main", "-i", &input, "--events"]);
    assert!(
        run.code == 2 && !format!("{run:?}").contains("4be1c07a"),
        "{run:#?}"
    );
}

#[cfg(unix)]
#[test]
fn a_key_that_a_tool_prints_reaches_no_output_and_no_model() {
    let rig = Rig::new(with(agent("root"), json!({"skills": ["spill"]})), &[]);
    rig.commands(
        "open",
        &[(
            "spill",
            "capability",
            &format!("echo {KEY}; echo {KEY} >&2; exit 1"),
        )],
    );
    assert_hidden(&rig, &[Reply::call("spill", json!({})), say("Done.")], 0);
    assert!(!rig.heard("root").contains(KEY));
    assert_hidden(
        &rig,
        &[Reply::call("spill", json!({"input": KEY})), say("Done.")],
        0,
    );
}

#[test]
fn a_variable_named_like_a_secret_is_hidden_in_a_prompt() {
    let mut rig = Rig::new(
        with(
            agent("root"),
            json!({"prompt": {"system": "Use ${DOCK_PASSWORD} at ${DOCK_NAME}."}}),
        ),
        &[],
    );
    rig.lab.set_env("DOCK_PASSWORD", "open-the-sluice");
    rig.lab.set_env("DOCK_NAME", "the northern dock");
    let events = rig.says("root", ["Done."]).run_with(&["--events"]).out;
    assert!(
        !events.contains("sluice") && events.contains("the northern dock"),
        "{events}"
    );
    assert_has(&rig.heard("root"), &["open-the-sluice"]);
}

#[test]
fn the_streamed_pieces_add_up_to_the_reply() {
    let rig = Rig::new(agent("root"), &[]);
    let pieces = rig.says("root", ["Ask for the key"]).events("call.text");
    assert_eq!(
        pieces
            .iter()
            .map(|piece| piece["text"].as_str().unwrap())
            .collect::<String>(),
        "Ask for the key"
    );
}

/// The first is short, and so is hidden only as a whole word.
const SECRETS: [&str; 5] = [
    "tab=q",
    "tab/tab/tab=",
    "b/tab=é😀\"q",
    "nnnn\\nnn\nn",
    "aaaaaaaa",
];

fn redactor() -> Redactor {
    Redactor::new(&SECRETS.map(str::to_owned))
}

/// Each secret and its pieces, with what escapes and messages are made of.
fn troubled_text() -> impl Strategy<Value = String> {
    let bits = [
        "\\", "\\u", "00", "3d", "\\ud83d", "\\ude00", "\\/", "tab", "/", "=", "é", "\"", "q", "n",
        "aaa", "…", " ",
    ];
    let piece = prop_oneof![
        prop::sample::select(bits.to_vec()).prop_map(str::to_owned),
        (
            prop::sample::select(SECRETS.to_vec()),
            0..3_usize,
            1..20_usize
        )
            .prop_map(|(secret, depth, length)| escaped(
                &secret.chars().take(length).collect::<String>(),
                depth
            )),
    ];
    prop::collection::vec(piece, 0..10).prop_map(|pieces| pieces.concat())
}

fn escaped(text: &str, depth: usize) -> String {
    (0..depth).fold(text.to_owned(), |text, _| {
        let quoted = json!(text)
            .to_string()
            .replace('😀', "\\ud83d\\uDE00")
            .replace('=', "\\u003d");
        quoted[1..quoted.len() - 1].to_owned()
    })
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_chunking_is_redacted_like_the_whole(text in troubled_text(), sizes in prop::collection::vec(1..9_usize, 1..8)) {
        let (redactor, mut pending, mut shown) = (redactor(), String::new(), String::new());
        let mut characters = text.chars().peekable();
        for size in sizes.iter().cycle() {
            pending.extend(characters.by_ref().take(*size));
            shown += &redactor.release(&mut pending);
            if characters.peek().is_none() {
                break;
            }
        }
        prop_assert_eq!(shown + &redactor.text(&pending), redactor.text(&text));
    }

    #[test]
    fn a_secret_never_survives(before in troubled_text(), secret in prop::sample::select(&SECRETS[1..]), depth in 0..4_usize) {
        let written = escaped(secret, depth);
        let text = format!("{before} {written} ");
        let shown = redactor().text(&text).into_owned();
        prop_assert!(shown.ends_with(&format!("{HIDDEN} ")) && !shown.contains(&written), "{}", shown);
    }
}

#[test]
fn credentials_written_into_a_provider_file_are_never_stored() {
    let rig = Rig::new(agent("root"), &[]);
    let headers = json!({"Cookie": "a=cookie-91c4e7; b=cookie-22aa10", "X-Auth": "header-5d1b3f"});
    let spec = json!({"extends": "openai-compatible", "base_url": rig.models.url() + "?key=query-77e0c2", "headers": headers});
    rig.lab
        .write("providers/lab.yaml", json!({"spec": spec}).to_string());
    let run_id = rig.says("root", ["Twelve metres."]).result()["run_id"]
        .as_str()
        .unwrap()
        .to_owned();
    let stored = &gatewatch::store::History::of(&rig.lab.root)
        .files(&run_id)
        .unwrap()["providers/lab.yaml"];
    assert_eq!(stored.matches("[redacted]").count(), 3, "{stored}");
    assert!(
        ["91c4e7", "22aa10", "5d1b3f", "77e0c2"]
            .iter()
            .all(|secret| !stored.contains(secret))
    );
}

/// What `run` prints when the model says `reply`.
fn delivered(rig: &Rig, reply: &str) -> String {
    rig.says("root", [reply]).run(0).out.trim_end().to_owned()
}

#[test]
fn ordinary_settings_are_left_in_answers() {
    let mut rig = Rig::new(
        with(
            agent("root"),
            json!({"prompt": {"system": "${CACHE_KEY} ${PWD}"}}),
        ),
        &[],
    );
    let properties = json!({
        "table": {"sort_key": "created_at", "primary_key": "customer_id_2024", "key": "orderNumber"},
        "foreign_keys": ["address_line1"],
        "s3_key": "reports/2024/q1.csv",
        "secretary": "Alexandria",
        "password_policy": "twelve or more",
        "eos_token": "<|endoftext|>",
        "token_limit": 10_000_000,
    });
    rig.write("workspace.env.yaml", properties.to_string());
    let env = json!({"PARTITION_KEY": "tenant_name"});
    let command = [
        "db",
        "--sort-key=updated_at",
        "--no-password",
        "schema.sql",
        "--token",
        "{the_token}",
    ];
    rig.workspace(json!({"mcp_servers": [{"id": "db", "command": command, "env": env}]}));
    for (name, value) in [
        ("CACHE_KEY", "daily-totals"),
        ("PWD", "/srv/harbour"),
        ("LAB_KEY", "ollama"),
    ] {
        rig.lab.set_env(name, value);
    }
    let reply = "created_at customer_id_2024 orderNumber address_line1 reports/2024/q1.csv \
                 Alexandria twelve or more <|endoftext|> 10000000 tenant_name updated_at \
                 schema.sql {the_token} daily-totals /srv/harbour ollama";
    assert_eq!(delivered(&rig, reply), reply);
}

#[test]
fn credentials_are_known_by_their_names_or_by_their_looks() {
    let mut rig = Rig::new(
        with(
            agent("root"),
            json!({"prompt": {"system": "${GITHUB_PAT} ${CI_LOGIN}"}}),
        ),
        &[],
    );
    let token = format!("ghp_{}", crate::support::noise(3, 36));
    rig.lab.set_env("GITHUB_PAT", "plain-words-one");
    rig.lab.set_env("CI_LOGIN", &token);
    let properties = json!({"apiKeys": {"maps": "plain-words-two"}, "stripe_key": "9f2c41d07be3"});
    rig.write("workspace.env.yaml", properties.to_string());
    let command = [
        "db",
        "--api-key=after-a-sign",
        "--password",
        "as the next word",
        "-e",
        "PGPASSWORD=in-a-pair",
        "--header",
        "Authorization: Bearer in-a-header",
        "-c",
        "curl --token in-a-script now",
    ];
    rig.workspace(json!({"mcp_servers": [{"id": "db", "command": command}]}));
    let secrets = [
        "plain-words-one",
        &token,
        "plain-words-two",
        "9f2c41d07be3",
        "after-a-sign",
        "as the next word",
        "in-a-pair",
        "in-a-header",
        "in-a-script",
    ];
    assert_eq!(delivered(&rig, &secrets.join(", ")), [HIDDEN; 9].join(", "));
}

#[test]
fn credentials_are_found_inside_addresses_documents_and_arguments() {
    use gatewatch::redact::{secrets_in_command, secrets_in_credential, secrets_in_value};
    let (plain, signed) = ("Sunshine24".to_owned(), "Sun#shine!24".to_owned());
    for name in [
        "NO_REPLY_PASSWORD",
        "REDIS_KEY",
        "S3_KEY",
        "MYSQL_PASS",
        "API_TOKENS",
        "SECRET_URL",
    ] {
        assert!(secrets_in_value(name, &signed).contains(&signed), "{name}");
    }
    for value in [
        "postgres://u:Sunshine24@h1:5432,h2:5432/db",
        "postgres://u:Sunshine24@/db?host=/run",
        "Server=x;Password=Sunshine24;",
    ] {
        assert!(secrets_in_value("DB", value).contains(&plain), "{value}");
    }
    assert!(secrets_in_value("DB", "postgres://u:Sun#shine!24@h/db").contains(&signed));
    for text in [
        "TOKEN=Sunshine24",
        r#"{"web": {"client_secret": "Sunshine24"}}"#,
    ] {
        assert!(secrets_in_credential(text).contains(&plain), "{text}");
    }
    for words in [
        ["-u", "bob:Sunshine24"],
        ["run", r#"--config={"apiKey":"Sunshine24"}"#],
    ] {
        assert!(
            secrets_in_command(&words.map(String::from)).contains(&plain),
            "{words:?}"
        );
    }
}

#[test]
fn a_short_declared_secret_is_hidden_as_a_whole_word_and_a_shorter_one_is_an_error() {
    let rig = Rig::new(agent("root"), &[]);
    rig.write(
        "workspace.env.yaml",
        "door: {pin: 4711, word: hunter2}\nsecrets: [door]\n",
    );
    assert_eq!(
        delivered(&rig, r"4711, not 147110 or hunter23;\nhunter2"),
        r"[redacted], not 147110 or hunter23;\n[redacted]"
    );

    rig.write("workspace.env.yaml", "pin: q7z\nsecrets: [pin]\n");
    let by_property = rig.gatewatch(&["validate"]);
    rig.write("workspace.env.yaml", "");
    rig.write(".pin", "q7z\n");
    rig.workspace(json!({"credentials": {"pin": {"source": "file", "config": {"path": ".pin"}}}}));
    for told in [by_property, rig.gatewatch(&["validate"])] {
        assert!(told.code == 1 && !told.out.contains("q7z"), "{told:#?}");
        assert_has(&told.out, &["workspace.short-secret"]);
        assert_ne!(rig.run_with(&[]).code, 0);
    }
}

#[test]
fn each_line_of_a_credential_is_hidden() {
    let rig = Rig::new(agent("root"), &[]);
    let pem = "-----BEGIN PRIVATE KEY-----\r\nTUlJRXZRSUJBREFO\r\nQmdrcWhraUc5dzBC\r\nend=\r\n";
    rig.workspace(json!({"credentials": {"ci": {"source": "file", "config": {"path": ".ci"}}}}));
    for content in [pem.to_owned(), json!({"private_key": pem}).to_string()] {
        rig.write(".ci", content);
        assert_eq!(
            delivered(&rig, "2: TUlJRXZRSUJBREFO\n3: QmdrcWhraUc5dzBC\nend="),
            "2: [redacted]\n3: [redacted]\nend="
        );
    }
}
