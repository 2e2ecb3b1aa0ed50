//! Each key that is written has an effect, or a diagnostic.

use serde_json::json;

use super::*;
use crate::support::rig::{PASS, Rig, agent, assert_has, with};

#[test]
fn sampling_options_under_model_are_sent() {
    let model = json!({"provider": "lab", "name": "root", "seed": 0, "stop": "END", "top_p": null});
    let root = with(agent("root"), json!({"archetype": "base", "model": model}));
    let rig = Rig::new(root, &[]);
    let defaults = "{top_p: 0.5, presence_penalty: 1, options: {seed: 9, user: ann}}";
    rig.write(
        "archetypes/base.yaml",
        format!("defaults: {{model: {defaults}}}"),
    );
    rig.says("root", ["Deep."]).run(0);
    let body = rig.request("root", 0).body;
    let sent = ["seed", "stop", "top_p", "presence_penalty", "user"].map(|key| &body[key]);
    assert_eq!(json!(sent), json!([0, ["END"], null, 1, "ann"]));
}

#[test]
fn a_prompt_file_is_read_from_the_file_that_names_it() {
    let mut rig = Rig::judged(0);
    rig.lab.set_env("PORT_NAME", "Bergen");
    rig.write(
        "archetypes/base.yaml",
        "defaults: {prompt: {system: Unused., persona: Be brief.}}",
    );
    let keys = json!({"archetype": "base", "prompt": {"file": "prompts/root.md"}});
    rig.amend_topology(json!({"agents": {"root": with(agent("root"), keys)}}));
    rig.write(
        "topologies/prompts/root.md",
        "\u{feff}# Pilot\r\nYou know ${PORT_NAME}.\r\n",
    );
    let model = json!({"provider": "lab", "name": "judge"});
    let judge = json!({"type": "llm_prompt", "prompt": {"file": "judge.md"}, "model": model});
    rig.skill("judge", "decision", judge);
    rig.write("skills/judge.md", "Doubt every depth.");
    rig.says("root", ["Deep."]).says("judge", [PASS]).run(0);
    let system = &rig.request("root", 0).body["messages"][0]["content"];
    assert_eq!(system, "# Pilot\nYou know Bergen.\n\nBe brief.");
    assert_has(&rig.heard("judge"), &["Doubt every depth."]);
}

#[test]
fn a_prompt_file_is_read_again_once_it_is_made_or_edited() {
    let main = format!("{ROOT}  prompt: {{file: lead.md}}\n");
    let lab = lab_with(&[("topologies/main.yaml", &main)]);
    let mut loader = Loader::new(&lab.root);
    assert_only_error(&loader.load(), &["topologies/lead.md does not exist"]);
    for text in ["First.", "And second."] {
        lab.write("topologies/lead.md", text);
        let main = topology(&loader.load(), "main");
        assert_eq!(main.root.prompt, text);
        assert_eq!(main.root.prompt_location.file, "topologies/lead.md");
    }
}

#[test]
fn a_key_that_would_do_nothing_is_an_error_that_says_what_to_write() {
    for (keys, help) in [
        ("prompt: {system_file: a.md}", "write `file`"),
        ("prompt: {sytem: Hello.}", "did you mean `system`?"),
        ("prompt: {output_schema: {}}", "as far as `prompt`"),
        ("prompt: {system: Hello., file: blank.md}", "keep one"),
        ("prompt: {file: blank.md}", "is empty"),
        ("prompt: {file: ../../a.md}", "outside the workspace"),
        ("model: {model: small}", "write `name`"),
        ("model: {num_ctx: 4096}", "under `options`"),
        ("model: {seed: 1, options: {seed: 2}}", "keep one"),
        ("intent_monitoring: {treshold: 1}", "`threshold`"),
    ] {
        let main = format!("{ROOT}  {keys}\n");
        let workspace = load_files(&[
            ("topologies/main.yaml", &main),
            ("topologies/blank.md", "\n"),
        ]);
        assert_only_error(&workspace, &[help]);
    }
}

#[test]
fn an_eval_set_shares_settings_only_by_an_anchor() {
    let with_set =
        |set: &str| load_files(&[("topologies/main.yaml", ROOT), ("evals/set.yaml", set)]);
    let idle = "target: main\ndefaults: {expect: {contains: [a]}}\ncases: [{id: a, input: b}]";
    assert_only_error(&with_set(idle), &["`defaults`", "anchor"]);
    let shared = idle
        .replace("defaults:", "defaults: &all")
        .replace("{id", "{<<: *all, id");
    assert_eq!(with_set(&shared).evals[0].cases[0].expect.contains, ["a"]);
}

#[test]
fn what_is_left_out_or_cannot_run_is_said() {
    let team = "root: {id: lead, model: {provider: ollama}, children: [\
        {id: a, archetype: plain}, {id: b, archetype: free}]}";
    let skill = format!("{HELPER}constraints: {{retry: {{attempts: 2}}}}\n");
    let lab = lab_with(&[
        ("topologies/main.yaml", team),
        (
            "archetypes/plain.yaml",
            "defaults: {model: {provider: ollama, name: small}}",
        ),
        ("archetypes/free.yaml", "defaults: {output_schema: null}"),
        ("skills/help.yaml", &skill),
    ]);
    let said = |code: &str| messages(&load(&lab), code).concat();
    assert_has(&said("agent.no-model"), &["not runnable", "`lead` and `b`"]);
    assert_has(&said("agent.no-default-schema"), &["give `a` a"]);
    assert_has(&said("workspace.left-out"), &["memory", "`constraints`"]);
    assert_has(&lab.gatewatch(&["validate"]).out, &["1 not runnable here"]);

    let server = "{id: s, command: [serve], headers: {a: b}}";
    lab.write(
        "workspace.yaml",
        format!("{{memory: {{enabled: false}}, mcp_servers: [{server}]}}"),
    );
    assert!(!said("workspace.left-out").contains("memory"));
    assert_has(&said("schema.idle-field"), &["`headers`"]);
}

#[test]
fn what_only_swarmkit_would_refuse_is_a_warning() {
    for (keys, reason) in [
        ("provenance: {authored_by: me}", "an `authored_by`"),
        (
            "provenance: {authored_date: May}",
            "a date that is not like",
        ),
        ("iam: {required_scopes: [read]}", "a scope that is not like"),
        ("metadata: {name: 7}", "without quotes in `name`"),
        ("inputs:", "nothing in `inputs`"),
    ] {
        let workspace = load_files(&[("skills/help.yaml", &format!("{HELPER}{keys}\n"))]);
        assert_has(messages(&workspace, "workspace.short-form")[0], &[reason]);
    }
}
