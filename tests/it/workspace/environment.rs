//! `${…}`, credentials and secrets.

use gatewatch::redact::{HIDDEN, Redactor};
use gatewatch::tools::Transport;
use gatewatch::workspace::Implementation;

use super::*;
use crate::support::rig::Rig;

const LOOKUP: &str =
    "category: capability\nimplementation: {type: mcp_tool, server: api, tool: get}\n";

#[test]
fn a_whole_reference_keeps_its_type() {
    let main = "\
root:
  id: lead
  skills: ${skills}
  model:
    max_tokens: ${model.size}
    temperature: ${GATEWATCH_UNSET:-0.5}
    options:
      size: ${model.size}
  prompt:
    system: ${model.size} $${model.size} ${GATEWATCH_UNSET} ${GATEWATCH_UNSET:-a:b} $5
";
    let properties = "model: {size: 64}\nskills: [help]\n";
    let workspace = load_files(&[
        ("workspace.env.yaml", properties),
        ("skills/help.yaml", HELPER),
        ("topologies/main.yaml", main),
    ]);
    let root = &topology(&workspace, "main").root;
    assert_eq!(
        (
            root.model.max_tokens,
            root.model.temperature,
            root.skills.len()
        ),
        (Some(64), Some(0.5), 1)
    );
    assert_eq!(root.model.options["size"], 64);
    assert_eq!(root.prompt, "64 ${model.size} ${GATEWATCH_UNSET} a:b $5");
}

#[test]
fn properties_come_before_the_environment_and_swarmkit_env_picks_them() {
    let mut lab = lab_with(&[
        ("workspace.env.yaml", "A: usual\nB: usual\n"),
        ("workspace.env.live.yaml", "A: live\n"),
        (
            "topologies/main.yaml",
            &format!("{ROOT}  model: {{name: '${{A}}-${{B}}'}}\n"),
        ),
    ]);
    lab.set_env("A", "outer");
    lab.set_env("B", "outer");
    let model = |lab: &Lab| {
        lab.gatewatch(&["validate", "--tree", "--json"]).rows()[0]["root"]["model"].clone()
    };
    assert_eq!(model(&lab), "usual-usual");
    lab.set_env("SWARMKIT_ENV", "live");
    assert_eq!(model(&lab), "live-outer");
}

#[test]
fn credentials_reach_their_server_and_no_stored_file() {
    let settings = "\
credentials: {main: {source: file, config: {path: .token}}}
mcp_servers:
  - id: api
    endpoint: http://localhost
    credentials_ref: main
    headers: {X-Pin: '${db.pin}/{credential.main}'}
";
    let workspace = load_files(&[
        ("workspace.yaml", settings),
        (".token", "first-credential\n"),
        (
            "workspace.env.yaml",
            "db: {pin: 4711, host: here}\nsecrets: [db.pin]\n",
        ),
        ("skills/lookup.yaml", LOOKUP),
        (
            "topologies/main.yaml",
            &format!("{ROOT}  skills: [lookup]\n"),
        ),
    ]);
    let Implementation::Mcp { server, .. } = &workspace.skills["lookup"].implementation else {
        panic!()
    };
    let Transport::Http { headers, .. } = &server.transport else {
        panic!()
    };
    assert_eq!(
        Vec::from_iter(headers.values()),
        ["Bearer first-credential", "4711/first-credential"]
    );
    assert!(
        ["4711", "first-credential"]
            .iter()
            .all(|secret| workspace.secrets.iter().any(|s| s == secret))
    );
    let stored: String = topology(&workspace, "main")
        .files
        .iter()
        .map(|file| &*file.text)
        .collect();
    assert!(
        stored.contains("host: here")
            && !stored.contains("4711")
            && !stored.contains("first-credential")
    );
}

#[test]
fn a_server_that_lacks_a_value_stops_the_runs_that_need_it() {
    for (setting, expected) in [
        ("env: {A: '${GATEWATCH_UNSET}'}", Some("`GATEWATCH_UNSET`")),
        ("env: {A: '${indirect}'}", Some("`GATEWATCH_UNSET`")),
        (
            "env: {A: '{credential.env:GATEWATCH_UNSET}'}",
            Some("`GATEWATCH_UNSET` is not set"),
        ),
        ("credentials_ref: nothing", Some("not declared")),
        ("env: {A: '$${GATEWATCH_UNSET}'}", None),
    ] {
        let workspace = load_files(&[
            (
                "workspace.yaml",
                &format!("mcp_servers: [{{id: api, command: [x], {setting}}}]\n"),
            ),
            ("workspace.env.yaml", "indirect: ${GATEWATCH_UNSET}\n"),
            ("skills/lookup.yaml", LOOKUP),
            (
                "topologies/main.yaml",
                &format!("{ROOT}  skills: [lookup]\n"),
            ),
        ]);
        let blocker = topology(&workspace, "main")
            .blockers
            .first()
            .map(|blocker| blocker.message.clone());
        assert_eq!(
            blocker.map(|message| message.contains(expected.unwrap())),
            expected.map(|_| true),
            "{setting}"
        );
    }
}

#[test]
fn no_diagnostic_shows_a_secret() {
    let mut lab = lab_with(&[
        (
            "workspace.env.yaml",
            "dsn: from-the-properties\nsecrets: [dsn]\n",
        ),
        (
            "topologies/main.yaml",
            &format!(
                "{ROOT}  skills:\n    - ${{dsn}}\n    - ${{MY_TOKEN}}\n    - ${{TOKENIZER}}\n"
            ),
        ),
        (
            "topologies/other.yaml",
            &format!("{ROOT}  model: {{name: '${{MY_TOKEN}}'}}\n"),
        ),
    ]);
    lab.set_env("MY_TOKEN", "from-the-environment");
    lab.set_env("TOKENIZER", "not-a-secret");
    for flags in [
        &["validate", "--tree"][..],
        &["validate", "--tree", "--json"],
    ] {
        let out = lab.gatewatch(flags).out;
        assert!(
            out.contains("[redacted]") && out.contains("not-a-secret") && !out.contains("from-the"),
            "{out}"
        );
    }
    lab.write("workspace.env.yaml", "dsn: from-the-properties: [\n");
    assert!(
        !lab.gatewatch(&["validate"])
            .out
            .contains("from-the-properties")
    );
}

#[test]
fn a_key_written_out_in_a_setting_is_a_secret_too() {
    let workspace = load_files(&[
        (
            "workspace.yaml",
            "mcp_servers: [{id: a, command: [x], \
             env: {API_KEY: written-out, KEY_FILE: some/path}}]",
        ),
        (
            "providers/own.yaml",
            "spec: {extends: llama-server, headers: {Authorization: Bearer also-written}}",
        ),
    ]);
    let is_secret = |text: &str| workspace.secrets.iter().any(|secret| secret == text);
    assert_eq!(
        ["written-out", "also-written", "some/path"].map(is_secret),
        [true, true, false]
    );
}

#[test]
fn a_swarmkit_env_with_no_file_is_repeated_by_every_run() {
    let mut rig = Rig::plain();
    rig.lab.set_env("SWARMKIT_ENV", "production");
    assert!(
        rig.run(0)
            .err
            .contains("workspace.env.production.yaml, which does not exist")
    );
}

#[test]
fn a_number_that_fills_text_keeps_its_spelling() {
    let main =
        format!("{ROOT}  model:\n    name: ${{version}}\n  prompt:\n    system: ${{phone}}\n");
    let workspace = load_files(&[
        ("workspace.env.yaml", "version: 3.10\nphone: +4915\n"),
        ("topologies/main.yaml", &main),
    ]);
    let root = &topology(&workspace, "main").root;
    assert_eq!(
        (root.model.name.as_deref(), &*root.prompt),
        (Some("3.10"), "+4915")
    );
}

#[test]
fn secrets_are_known_wherever_and_however_they_are_written() {
    let settings = "\
mcp_servers:
  - id: db
    command: [db-server, '--url=postgres://app:in-an-argument@db/x']
    env:
      DATABASE_URL: postgres://app:in-a-variable@db/x
      LOCAL_URL: postgres://postgres:postgres@db/x
      DB_PASSWORD: correct horse; battery
      PRIVATE_KEY: |
        -----BEGIN-----
        second-line-of-it
      API_KEYS: one-of-several
      apiKeyProd: in-camel-case
      MAX_TOKENS: '123456789'
";
    let properties = "url: redis://:in-a-property@cache\n\
                      accounts: [{user: alexandria, password: inside-a-list}]\n";
    let workspace = load_files(&[
        ("workspace.yaml", settings),
        ("workspace.env.yaml", properties),
    ]);
    let redactor = Redactor::new(&workspace.secrets);
    for secret in [
        "in-an-argument",
        "in-a-variable",
        "correct horse; battery",
        "second-line-of-it",
        "one-of-several",
        "in-camel-case",
        "in-a-property",
        "inside-a-list",
    ] {
        assert_eq!(redactor.text(secret), HIDDEN);
    }
    assert!(!redactor.finds("postgres alexandria 123456789"));
}

#[test]
fn a_line_that_does_not_parse_is_quoted_without_its_credential() {
    for line in ["API_KEY: sk-live-7f3a", "URL: postgres://app:7f3a@db"] {
        let lab = lab_with(&[(
            "workspace.yaml",
            &format!("mcp_servers:\n  - id: 'db'\n\t{line}\n"),
        )]);
        let shown = format!("{:?}", lab.gatewatch(&["validate"]));
        assert!(shown.contains(HIDDEN) && !shown.contains("7f3a"), "{shown}");
    }
}

#[test]
fn nothing_is_exported_while_the_secrets_cannot_be_read() {
    let rig = Rig::plain();
    rig.run(0);
    rig.write("workspace.env.yaml", "secrets: [pin\n");
    let export = rig.gatewatch(&["export", ".", "--format", "markdown"]);
    assert!(
        export.code == 1 && export.out.is_empty() && export.err.contains("workspace.env.yaml"),
        "{export:#?}"
    );
}
