//! Which checks apply to a topology, and the warnings about them.

use gatewatch::gate::BindingMode::{Advisory, Disabled, OptedOut, Required};
use gatewatch::gate::Trigger::{PostOutput, PreInput};

use super::*;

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
fn a_topology_replaces_by_id_and_adds_the_rest() {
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
            ("check", PostOutput, 0, false),
            ("extra", PreInput, 4, true)
        ]
    );
    assert_eq!(Vec::from_iter(main.bindings[0].config.keys()), ["tone"]);
    assert!(
        messages(&workspace, "binding.drops-trigger")[0].ends_with("no longer runs at `pre_input`")
    );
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
