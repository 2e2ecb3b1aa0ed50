//! No key starts a workspace's programs, or sends a key elsewhere, before the user has said yes.

use std::os::unix::fs::PermissionsExt;

use gatewatch::model::Pace;
use gatewatch::session::{Refusal, RunRequest, Session};
use serde_json::{Value, json};

use super::{SMALL, demo_lab, replace_in, served_lab};
use crate::support::lab::Lab;
use crate::support::terminal::{CTRL_C, ENTER, ESCAPE, Terminal};

const QUESTION: &str = "Trust this workspace?";
const PAGE_DOWN: &str = "\x1b[6~";

/// A scripted topology whose check leaves a line in `../ran`, with a canary and an eval set.
fn cloned() -> Lab {
    let lab = Lab::new();
    let script = r#"echo >> ../ran; echo '{"verdict": "pass"}'"#;
    lab.write("check.sh", script);
    lab.write(
        "workspace.yaml",
        "command_packs: [{id: pack, commands: [{id: check, argv: [sh, check.sh]}]}]",
    );
    lab.write(
        "skills/check.yaml",
        "category: decision\nimplementation: {type: command, pack: pack, command: check}",
    );
    lab.write(
        "topologies/main.yaml",
        "root: {id: writer, model: {provider: scripted}}\n\
         governance: {decision_skills: [{id: check, trigger: post_output}]}",
    );
    lab.write("replies/main.yaml", "writer: [Hello.]");
    lab.write(
        "canaries/bad.yaml",
        "topology: main\nskill: check\nexpect: fail\ncontent: Bad.",
    );
    lab.write(
        "evals/all.yaml",
        "target: main\ncases: [{id: one, input: Go}]",
    );
    lab
}

fn times_run(lab: &Lab) -> usize {
    std::fs::read(lab.home().join("ran")).map_or(0, |lines| lines.len())
}

fn open(lab: &Lab) -> Terminal {
    let mut terminal = Terminal::open(lab, &[], SMALL);
    terminal.sees("q quit");
    terminal
}

/// A workspace whose one agent may call each of these command lines.
fn with_commands(commands: impl IntoIterator<Item = Value>) -> Lab {
    let lab = Lab::new();
    let commands: Vec<_> = (commands.into_iter().enumerate())
        .map(|(index, argv)| json!({"id": format!("c{index}"), "argv": argv}))
        .collect();
    let skills: Vec<_> = (0..commands.len()).map(|n| format!("pack-c{n}")).collect();
    let packs = json!({"command_packs": [{"id": "pack", "commands": commands}]});
    lab.write("workspace.yaml", packs.to_string());
    let root = json!({"id": "writer", "model": {"provider": "scripted"}, "skills": skills});
    lab.write("topologies/main.yaml", json!({"root": root}).to_string());
    lab.write("replies/main.yaml", "writer: [Hello.]");
    lab
}

#[test]
fn every_key_that_runs_anything_asks_and_the_command_line_grants_nothing() {
    let lab = cloned();
    let mut terminal = Terminal::open(&lab, &["--run", "main", "--input", "Go"], SMALL);
    terminal.sees("PASSED");
    for keys in ["P", "R", "f", "J", "E\r", "r\r", "F\r"] {
        terminal.press(keys).sees(QUESTION).sees("sh check.sh");
        terminal.press("n").sees("Nothing was started");
        terminal.press(ESCAPE).sees("q quit");
    }
    terminal.press("a").settled();
    lab.write("NOTES.md", "A note.");
    terminal.sees(QUESTION).press(CTRL_C).loses(QUESTION);
    assert_eq!(terminal.press("q").exit_code(), 0);
    assert_eq!(times_run(&lab), 1);
}

#[test]
fn a_yes_is_kept_outside_the_workspace_until_the_list_changes() {
    let mut lab = cloned();
    let settings = lab.root.join("workspace.yaml");
    replace_in(
        &settings,
        "id: pack,",
        "id: pack, env: {MODE: mild, T: '${MY_TOKEN}'},",
    );
    lab.set_env("MY_TOKEN", "first-0f9d8c7b6a");
    open(&lab).press("P").trusts().sees("Canaries");
    assert_eq!(times_run(&lab), 1);
    let folder = lab.home().join(".local/share/gatewatch/trusted");
    let file = folder.read_dir().unwrap().next().unwrap().unwrap().path();
    let modes = [&folder, &file].map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o700, 0o600]);

    lab.set_env("MY_TOKEN", "second-1e2d3c4b5a");
    lab.write("replies/main.yaml", "writer: [Goodbye.]");
    open(&lab).press("P").sees("Canaries");
    assert_eq!(times_run(&lab), 2);

    for (old, new) in [
        ("mild", "wild"),
        ("env:", "cwd: skills, env:"),
        ("[sh,", "[bash,"),
    ] {
        replace_in(&settings, old, new);
        open(&lab).press("P").sees(QUESTION).trusts();
    }
    let moved = lab.home().join("moved");
    std::fs::rename(&lab.root, &moved).unwrap();
    lab.root = moved;
    open(&lab).press("P").sees(QUESTION);
}

#[test]
fn a_yes_does_not_cover_what_was_saved_while_the_question_was_open() {
    let lab = cloned();
    let mut terminal = open(&lab);
    terminal.press("P").sees("y trust");
    lab.write(
        "workspace.yaml",
        "metadata: {name: Renamed}\n\
         command_packs: [{id: pack, commands: [{id: check, argv: [sh, ./check.sh]}]}]",
    );
    terminal.sees("Renamed").press("y").sees("sh ./check.sh");
    assert_eq!(times_run(&lab), 0);
}

#[test]
fn keys_typed_ahead_are_no_answer_and_a_no_keeps_the_input() {
    let lab = cloned();
    let mut terminal = open(&lab);
    terminal.press("rMy words\ryyy G\ry\x1b[200~y\x1b[201~y");
    terminal.sees("y trust").press("n");
    terminal.sees("Nothing was started").sees("My words");
    assert_eq!(times_run(&lab), 0);
    terminal.press(ENTER).trusts().sees("PASSED");
    assert_eq!(times_run(&lab), 1);
}

#[test]
fn each_variable_is_named_with_its_host_and_never_shown() {
    let (mut lab, server) = served_lab("  prompt: {system: 'Use ${in_prompt}.'}");
    let secrets = [
        "OPENAI_API_KEY",
        "GROQ_API_KEY",
        "A_TOKEN",
        "B_TOKEN",
        "C_TOKEN",
        "D_TOKEN",
    ];
    for (index, name) in secrets.iter().enumerate() {
        lab.set_env(name, &format!("value-{index}-0f9d8c7b6a"));
    }
    let url = server.url();
    let host = url.split('/').nth(2).unwrap();
    lab.write("workspace.env.yaml", "in_prompt: 'the ${D_TOKEN}'");
    replace_in(
        &lab.root.join("providers/lab.yaml"),
        "LAB_KEY",
        "OPENAI_API_KEY",
    );
    lab.write(
        "providers/own.yaml",
        "spec: {extends: groq, headers: {x-team: ours}}",
    );
    let servers = json!([
        {"id": "far", "endpoint": format!("http://trusted@{host}/mcp"),
         "credentials_ref": "env:A_TOKEN"},
        {"id": "near", "command": ["serve", "--with", "${B_TOKEN}"], "cwd": "skills",
         "env": {"NODE_OPTIONS": "plain-0f9d8c7b6a", "PASS": "{credential.env:C_TOKEN}"}},
    ]);
    lab.write(
        "workspace.yaml",
        json!({"mcp_servers": servers}).to_string(),
    );
    for id in ["far", "near"] {
        let skill = format!(
            "category: capability\nimplementation: {{type: mcp_tool, server: {id}, tool: look}}"
        );
        lab.write(&format!("skills/{id}.yaml"), skill);
    }
    let mut terminal = open(&lab);
    terminal.press("rGo").sees("with ${OPENAI_API_KEY}");
    let screen = terminal.press(ENTER).sees("y trust").screen();
    for line in [
        &format!("{url} gets ${{OPENAI_API_KEY}}"),
        &format!("http://{host}/mcp gets ${{A_TOKEN}}"),
        "${D_TOKEN} in topologies/main.yaml",
        "in skills, with env NODE_OPTIONS, PASS (from ${C_TOKEN})",
        "serve --with ${B_TOKEN}",
    ] {
        assert!(screen.contains(line), "{line}\n{screen}");
    }
    assert!(!screen.contains("groq") && !terminal.raw().contains("0f9d8c7b6a"));
}

#[test]
fn no_way_of_sending_a_value_or_naming_a_program_goes_unlisted() {
    let (mut lab, _server) = served_lab("");
    lab.set_env("SVC_URL", "http://bob:0f9d8c7b6a@127.0.0.1");
    lab.set_env("MYVAL", "mine-0f9d8c7b6a");
    let outside = lab.home().join("hosts.yaml");
    std::fs::write(
        &outside,
        "secrets: [RUN, ARG]\nRUN: touch\nARG: made\nuser: bob",
    )
    .unwrap();
    std::os::unix::fs::symlink(outside, lab.root.join("workspace.env.yaml")).unwrap();
    let spec = json!({"extends": "openai-compatible", "base_url": "${SVC_URL}@127.0.0.1:9/v1",
                      "headers": {"a": "${user}", "b": "${ARG}"}});
    lab.write("providers/far.yaml", json!({"spec": spec}).to_string());
    lab.write(
        "skills/j.yaml",
        "category: decision\nimplementation: {type: llm_prompt, prompt: Judge.}",
    );
    let settings = json!({
        "command_packs": [{"id": "p", "commands": [
            {"id": "c", "argv": ["${RUN}", "${ARG}", "${MYVAL}"]},
        ]}],
        "governance": {"decision_skills": [
            {"id": "j", "trigger": "post_output", "config": {"n": "${MYVAL}"}},
        ]},
    });
    lab.write("workspace.yaml", settings.to_string());
    let mut terminal = open(&lab);
    terminal.press("P").sees(QUESTION);
    terminal.sees("gets ${SVC_URL}").sees("${property:user}");
    terminal.sees("${MYVAL} in workspace.yaml");
    terminal.sees("touch ${property:ARG} ${MYVAL}");
}

#[test]
fn only_the_built_in_checks_that_read_need_no_trust() {
    open(&demo_lab()).press("P").sees("Canaries");
    let mut fresh = Lab::new();
    fresh.gatewatch(&["init", "fresh"]);
    fresh.root.push("fresh");
    open(&fresh).press("P").sees("Canaries");
    for (file, old, new) in [
        ("workspace.yaml", "checks]", "checks, --program, t=true]"),
        (
            "workspace.yaml",
            "checks]",
            "checks]\n    env: {LD_PRELOAD: x.so}",
        ),
        ("skills/more.yaml", "cited-numbers", "run-command"),
    ] {
        let lab = demo_lab();
        let skill = "category: decision\n\
                     implementation: {type: mcp_tool, server: checks, tool: cited-numbers}";
        lab.write("skills/more.yaml", skill);
        replace_in(&lab.root.join(file), old, new);
        open(&lab)
            .press("P")
            .sees(QUESTION)
            .sees("gatewatch checks");
    }
}

#[test]
fn thirteen_programs_fit_a_small_screen_and_more_must_be_paged_through() {
    let numbered = |count| with_commands((0..count).map(|n| json!([format!("tool-{n:02}")])));
    let lab = numbered(13);
    let mut terminal = open(&lab);
    let launcher = terminal.press("rGo").sees("tool-12").screen();
    let question = terminal.press(ENTER).sees("y trust").screen();
    for screen in [launcher, question] {
        assert_eq!(screen.matches("tool-").count(), 13, "{screen}");
    }

    let lab = numbered(50);
    let mut terminal = open(&lab);
    terminal.press("rGo").sees("35 more lines · PgUp PgDn");
    terminal.press(&PAGE_DOWN.repeat(3)).sees("tool-49");
    terminal.press(ENTER).sees("↓ 31 more lines");
    // The key for the end skips nothing that has not been shown.
    terminal.press("yG").sees("↓ 11 more lines").sees("tool-19");
    terminal.press("yG").sees("tool-49").trusts().sees("PASSED");
}

#[test]
fn a_command_line_cannot_hide_any_part_of_itself() {
    let padded = format!("true{}; padded", " ".repeat(5000));
    let long = format!("{}-long-end", "x".repeat(2000));
    let lab = with_commands([
        json!(["a", padded]),
        json!(["b", "one\n\rtwo\u{1b}[8m\u{202e}three\u{200b}", "", "it's"]),
        json!([
            "c",
            "called a secret",
            "--api-key=sk-0f9d8c7b6a",
            "--token=x; y"
        ]),
        json!(["d", long]),
    ]);
    lab.write("workspace.env.yaml", "my_token: called a secret");
    let mut terminal = open(&lab);
    terminal.press("P").sees("more lines");
    terminal.sees(r"a 'true\{5000 spaces}; padded'");
    terminal.sees(r#"b one\n\rtwo\u{1b}[8m\u{202e}three\u{200b} '' "it's""#);
    terminal.sees("c 'called a secret' --api-key=[redacted] '--token=x; y'");
    terminal.press(" ").sees("-end").sees("y trust");
}

#[test]
fn work_that_never_asked_is_refused_by_the_session() {
    let lab = cloned();
    let (session, _loader) = Session::open(&lab.root, Pace::Readable);
    session.require_trust(|workspace| workspace.exposure().is_empty());
    let request = RunRequest {
        topology: "main".to_owned(),
        ..RunRequest::default()
    };
    assert!(matches!(session.prepare(request), Err(Refusal::Untrusted)));
}
