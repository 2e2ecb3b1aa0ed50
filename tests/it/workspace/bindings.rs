//! Which checks apply to a topology, and the warnings about them.

use gatewatch::gate::BindingMode::{Advisory, Disabled, OptedOut, Required};
use gatewatch::gate::Trigger::{PostOutput, PreInput};

use serde_json::json;

use super::*;
use crate::support::rig::{self, PASS, Rig, agent, assert_has};

const CHECK: &str = "id: check, trigger: post_output";

fn bound(shared: &[&str], own: &[&str]) -> Workspace {
    load_files(&[
        ("workspace.yaml", &bind(shared)),
        ("skills/check.yaml", JUDGE),
        ("skills/extra.yaml", JUDGE),
        ("skills/help.yaml", HELPER),
        ("topologies/main.yaml", &(TEAM.to_owned() + &bind(own))),
    ])
}

#[test]
fn a_topology_replaces_by_id_and_trigger_and_adds_the_rest() {
    let own = [
        &format!("{CHECK}, scope: 'lead, scout', config: {{max_retries: 0, tone: dry}}"),
        "id: extra, trigger: pre_input, scope: [scribe]",
    ];
    let workspace = bound(&[CHECK, "id: check, trigger: pre_input"], &own);
    let main = topology(&workspace, "main");
    let summary: Vec<_> = main
        .bindings
        .iter()
        .map(|b| (&*b.skill.id, b.trigger, b.max_retries, b.covers("scribe")))
        .collect();
    assert_eq!(
        summary,
        [
            ("check", PreInput, 4, true),
            ("check", PostOutput, 0, false),
            ("extra", PreInput, 4, true)
        ]
    );
    assert_eq!(Vec::from_iter(main.bindings[1].config.keys()), ["tone"]);
    assert!(messages(&workspace, "binding.narrowed")[0].ends_with("no longer checks `scribe`"));
}

#[test]
fn required_false_opts_out_only_over_a_workspace_binding() {
    for (shared, keys, mode, warning) in [
        (
            &[CHECK][..],
            "required: no",
            OptedOut,
            Some("binding.opt-out"),
        ),
        (
            &[CHECK],
            "enabled: false",
            Disabled,
            Some("binding.opt-out"),
        ),
        (
            &[CHECK],
            "required: false, enabled: true",
            Advisory,
            Some("binding.narrowed"),
        ),
        (&[CHECK], "required: yes", Required, None),
        (&[], "required: false", Advisory, None),
    ] {
        let workspace = bound(shared, &[&format!("{CHECK}, {keys}")]);
        assert_eq!(
            Vec::from_iter(topology(&workspace, "main").bindings.iter().map(|b| b.mode)),
            [mode],
            "{keys}"
        );
        let warned = ["binding.opt-out", "binding.narrowed"]
            .into_iter()
            .find(|code| !messages(&workspace, code).is_empty());
        assert_eq!(warned, warning, "{keys}");
    }
}

#[test]
fn a_slip_that_would_switch_a_check_off_blocks_the_topology() {
    for (binding, expected) in [
        ("id: chekc, trigger: post_output", "did you mean `check`?"),
        ("id: help, trigger: post_output", "not a decision skill"),
        (
            "id: check, trigger: post-output",
            "did you mean `post_output`?",
        ),
        ("id: check, triger: post_output", "did you mean `trigger`?"),
        ("id: check", "has no `trigger`"),
        (
            &format!("{CHECK}, scope: 'lead, scuot'"),
            "did you mean `scout`?",
        ),
        (&format!("{CHECK}, scope: ''"), "is empty"),
        (&format!("{CHECK}, scope: []"), "is empty"),
        (
            &format!("{CHECK}, max_retries: 1"),
            "belongs under `config`",
        ),
        (
            &format!("{CHECK}, config: {{max_retries: -1}}"),
            "a whole number from 0",
        ),
        (
            &format!("{CHECK}, config: {{max_retries: 1.5}}"),
            "a whole number from 0",
        ),
        (&format!("{CHECK}, enabled: 'false'"), "without quotes"),
    ] {
        let workspace = bound(&[], &[binding]);
        assert_only_error(&workspace, &["topologies/main.yaml:8:", expected]);
        assert!(is_blocked(&workspace, "main"));
    }
    assert!(is_blocked(
        &bound(&["id: chekc, trigger: post_output"], &[]),
        "main"
    ));
}

#[test]
fn the_checklist_is_warned_about() {
    for (shared, own, code, expected) in [
        (
            &[][..],
            &[CHECK][..],
            "binding.wide-scope",
            "3 calls per run",
        ),
        (&[CHECK], &[], "binding.wide-scope", "3 calls per run"),
        (&[], &[CHECK], "binding.default-retries", "4 revisions"),
        (
            &[],
            &["id: check, trigger: checkpoint, scope: scout"],
            "binding.never-fires",
            "children",
        ),
        (
            &["id: check, trigger: post_output, scope: nobody"],
            &[],
            "binding.unknown-scope",
            "`nobody`",
        ),
        (&[], &[], "topology.no-output-schema", "`lead`"),
        (&[], &[], "agent.no-default-schema", "`scout` and `scribe`"),
    ] {
        let workspace = bound(shared, own);
        assert!(
            matches!(messages(&workspace, code)[..], [message] if message.contains(expected)),
            "{code}"
        );
        assert!(errors(&workspace).is_empty());
    }
    let tidy = bound(
        &[],
        &[&format!("{CHECK}, scope: lead, config: {{max_retries: 4}}")],
    );
    assert!(
        tidy.diagnostics
            .iter()
            .all(|found| !found.code.starts_with("binding.") && !found.code.starts_with("skill."))
    );
}

#[test]
fn outputs_are_checked_only_for_bound_skills() {
    let loose = JUDGE
        .replace(", needs-revision", "")
        .replace("    confidence: {type: number}\n", "");
    let lab = lab_with(&[("skills/check.yaml", &loose)]);
    assert!(messages(&load(&lab), "skill.outputs").is_empty());
    lab.write("topologies/main.yaml", ROOT.to_owned() + &bind(&[CHECK]));
    let workspace = load(&lab);
    assert_eq!(
        messages(&workspace, "skill.outputs"),
        ["the `outputs` of `check` do not declare `confidence`"]
    );
    assert_eq!(messages(&workspace, "skill.verdict-enum").len(), 1);
}

#[test]
fn an_opt_out_covers_the_skill_at_every_trigger() {
    for keys in ["enabled: false", "required: false"] {
        let workspace = bound(
            &[CHECK],
            &[&format!("id: check, trigger: pre_input, {keys}")],
        );
        let main = topology(&workspace, "main");
        assert!(main.bindings.iter().all(|b| !b.mode.is_evaluated()));
        assert_eq!(messages(&workspace, "binding.opt-out").len(), 1);
    }
    let workspace = bound(
        &[CHECK],
        &[&format!("{CHECK}, scope: scout, enabled: false")],
    );
    let kept = &topology(&workspace, "main").bindings[0];
    assert!(kept.mode == Required && kept.covers("lead") && !kept.covers("scout"));
}

#[test]
fn a_run_warns_of_an_unset_name_in_a_judges_prompt() {
    let rig = Rig::new(agent("root"), &[rig::bind("judge", "post_output", "*", 0)]);
    let judge = json!({"type": "llm_prompt", "prompt": "By ${NO_SUCH_RUBRIC}",
                       "model": {"provider": "lab", "name": "judge"}});
    rig.skill("judge", "decision", judge);
    rig.models.answers("judge", |_| PASS);
    let result = rig.says("root", ["Twelve."]).result();
    assert_has(&result["warnings"].to_string(), &["NO_SUCH_RUBRIC"]);
}

#[test]
fn a_workspace_check_that_is_not_running_leaves_runs_unverified() {
    let rig = Rig::new(rig::shaped("root"), &[]);
    rig.topology("other", rig::shaped("clerk"), &[]);
    rig.prompt_skill("judge", "decision");
    rig.models.answers("root", |_| r#"{"depth": 12}"#);
    rig.models.answers("judge", |_| PASS);
    let unset = json!({"max_retries": 0, "limit": "${LIMIT}"});
    for (keys, cause) in [
        (
            json!({"scope": "roo"}),
            Some("no topology has an agent `roo`"),
        ),
        (json!({"scope": "root, clerc"}), Some("`clerc`")),
        (json!({"scope": "${WHO}"}), Some("`WHO`, which is not set")),
        (json!({"config": unset}), Some("`LIMIT`, which is not set")),
        (json!({"scope": "clerk"}), None),
        (json!({"scope": "roo", "required": false}), None),
    ] {
        let binding = rig::with(rig::bind("judge", "post_output", "root", 0), keys);
        rig.workspace(json!({"governance": {"decision_skills": [binding]}}));
        let run = rig.run(if cause.is_some() { 5 } else { 0 });
        assert_has(&run.out, cause.as_slice());
        assert_eq!(rig.gatewatch(&["validate"]).code, 0);
        let strict = rig.gatewatch(&["validate", "--require-verified"]);
        assert_eq!(strict.code, i32::from(cause.is_some()), "{strict:#?}");
    }

    let misspelt = rig::bind("judge", "post_output", "roo", 0);
    rig.workspace(json!({"governance": {"decision_skills": [misspelt]}}));
    rig.write("topologies/other.yaml", "root: {");
    rig.run(5);
    let own = rig::bind("judge", "post_output", "root", 0);
    rig.topology("main", agent("root"), &[own]);
    rig.run(0);
}
