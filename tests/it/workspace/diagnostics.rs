//! One slip gives one error, at its place, and blocks only what depends on it.

use super::*;

#[test]
fn each_slip_in_a_topology_is_one_error() {
    for (rest, expected) in [
        (
            "  output_shema: {}\n",
            "3:3 schema.unknown-field: unknown key `output_shema` | did you mean `output_schema`?",
        ),
        ("  temperature: 1\n", "it belongs under `model`"),
        (
            "  id: again\n",
            "3:3 workspace.duplicate-key: duplicate key `id` | it is also on line 2",
        ),
        ("  role: worker\n", "3:9 agent.bad-role"),
        (
            "  archetype: scuot\n",
            "3:14 agent.unknown-archetype: unknown archetype `scuot` | did you mean `scout`?",
        ),
        ("  skills: [halp]\n", "3:12 agent.unknown-skill"),
        ("  skills: help\n", "`skills` must be a list"),
        ("  skills: ['server:none']\n", "agent.unknown-bulk-grant"),
        (
            "  skills: [{abstract: {category: decision}}]\n",
            "agent.abstract-no-match",
        ),
        (
            "  skills: [help]\n  requires: {help: [help]}\n",
            "agent.requires-cycle",
        ),
        (
            "  skills: [help]\n  requires: {help: [other]}\n",
            "agent.requires-unknown-skill",
        ),
        ("  children: [{id: lead}]\n", "agent.duplicate-id"),
        (
            "  children: [{id: a, depends_on: [lead]}]\n",
            "`a` has no sibling `lead`",
        ),
        (
            "  children: [{id: a, depends_on: [b]}, {id: b, depends_on: [a]}]\n",
            "a → b → a",
        ),
        (
            "  model: {max_tokens: many}\n",
            "`max_tokens` must be a whole number from 1, not `many`",
        ),
        ("  funnel: none\n", "agent.unknown-funnel"),
        ("kind: Skill\n", "workspace.kind-mismatch"),
        ("agents: {root: {id: other}}\n", "both `root` and `agents`"),
        (
            &format!(
                "  childern: [{{id: a}}]\n{}",
                bind(&["id: memory-writer, trigger: post_output, scope: a"])
            ),
            "`children`",
        ),
    ] {
        let workspace = load_files(&[
            ("archetypes/scout.yaml", "defaults: {}\n"),
            ("skills/help.yaml", HELPER),
            ("topologies/main.yaml", &format!("{ROOT}{rest}")),
            ("topologies/other.yaml", ROOT),
        ]);
        assert_only_error(&workspace, &[expected]);
        assert!(
            is_blocked(&workspace, "main") && !is_blocked(&workspace, "other"),
            "{rest}"
        );
    }
}

#[test]
fn a_broken_skill_blocks_its_users_without_a_second_error() {
    let named = format!("metadata: {{id: check}}\n{JUDGE}");
    for (path, content) in [
        ("skills/check.yaml", format!("{JUDGE}  oops: [")),
        ("skills/check.yaml", String::new()),
        ("skills/check.yaml", JUDGE.replace("decision", "decison")),
        ("skills/other-name.yaml", format!("{named}  oops: [")),
        (
            "skills/other-name.yaml",
            named.replace("metadata", "metdata"),
        ),
        ("skills/too/deep/check.yaml", JUDGE.to_owned()),
    ] {
        let workspace = load_files(&[
            (path, &content),
            (
                "skills/panel.yaml",
                "category: decision\nimplementation: {type: composed, composes: [check]}\n",
            ),
            ("archetypes/critic.yaml", "defaults: {skills: [check]}\n"),
            (
                "topologies/bound.yaml",
                &(ROOT.to_owned() + &bind(&["id: check, trigger: post_output"])),
            ),
            (
                "topologies/composed.yaml",
                &(ROOT.to_owned() + &bind(&["id: panel, trigger: post_output"])),
            ),
            (
                "topologies/granted.yaml",
                &format!("{ROOT}  archetype: critic\n"),
            ),
            (
                "topologies/free.yaml",
                &format!("{ROOT}  archetype: critic\n  skills: []\n"),
            ),
        ]);
        assert_only_error(&workspace, &[path]);
        assert_eq!(
            ["bound", "composed", "granted", "free"].map(|name| is_blocked(&workspace, name)),
            [true, true, true, false]
        );
    }
}

#[test]
fn a_broken_workspace_file_blocks_everything() {
    for (path, content) in [
        ("workspace.yaml", "governance: ["),
        ("workspace.yaml", ""),
        ("workspace.env.yaml", "a: ["),
    ] {
        let workspace = load_files(&[(path, content), ("topologies/main.yaml", ROOT)]);
        assert_only_error(&workspace, &[path]);
        assert!(is_blocked(&workspace, "main"));
    }
}

#[test]
fn a_broken_provider_blocks_its_users_and_a_broken_override_blocks_all() {
    let lab = lab_with(&[
        (
            "providers/base.yaml",
            "spec:\n  extends: openai-compatible\n  base_url: http://localhost\n  bogus: 1\n",
        ),
        ("providers/child.yaml", "spec: {extends: base}\n"),
        (
            "topologies/main.yaml",
            &format!("{ROOT}  model: {{provider: child}}\n"),
        ),
        (
            "topologies/other.yaml",
            &format!("{ROOT}  model: {{provider: opnai}}\n"),
        ),
    ]);
    let workspace = load(&lab);
    assert_only_error(&workspace, &["providers/base.yaml:4:", "bogus"]);
    assert!(is_blocked(&workspace, "main") && topology(&workspace, "other").blockers.is_empty());
    assert_eq!(
        messages(&workspace, "provider.unknown"),
        ["unknown provider `opnai`"]
    );
    lab.write("providers/openai.yaml", "spec: [");
    assert!(is_blocked(&load(&lab), "other"));
}

#[test]
fn composition_is_finite() {
    let composed = |parts: &str| {
        format!("category: decision\nimplementation: {{type: composed, composes: [{parts}]}}\n")
    };
    let cycle = load_files(&[
        ("skills/a.yaml", &composed("b")),
        ("skills/b.yaml", &composed("a")),
    ]);
    assert_only_error(&cycle, &["skill.composed-cycle", "a → b → a"]);
    assert_only_error(
        &load_files(&[("skills/a.yaml", &composed(""))]),
        &["checks nothing"],
    );
    let lab = lab_with(&[("skills/s0.yaml", JUDGE)]);
    for n in 1..20 {
        lab.write(
            &format!("skills/s{n}.yaml"),
            composed(&format!("s{0}, s{0}", n - 1)),
        );
    }
    assert_only_error(&load(&lab), &["limit of 256 parts"]);
}

#[test]
fn short_forms_get_one_warning_for_each_file() {
    let workspace = load_files(&[("topologies/main.yaml", TEAM)]);
    let expected = "SwarmKit would refuse this file: it has `root` outside `agents`, \
                    no `role`, no `apiVersion`, no `kind` and no `metadata`";
    assert_eq!(messages(&workspace, "workspace.short-form"), [expected]);
}

#[test]
fn a_diagnostic_reads_like_a_compilers_and_obeys_no_escape() {
    let workspace = load_files(&[(
        "topologies/main.yaml",
        "root: {id: é, archetype: \"x\\e[2J\"} # \u{202e}\n",
    )]);
    let expected = "\
error[agent.unknown-archetype]: unknown archetype `x␛[2J`
 --> topologies/main.yaml:1:26
  |
1 | root: {id: é, archetype: \"x\\e[2J\"} # ␦
  |                          ^^^^^^^^
  |
  = help: define it in archetypes/x␛[2J.yaml";
    assert_eq!(errors(&workspace)[0].render(false), expected);
    assert_eq!(errors(&workspace)[0].pointer, "/root/archetype");
}
