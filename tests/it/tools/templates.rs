//! `gatewatch init` and `gatewatch new`.

use gatewatch::gate::{Schema, judge_shape};
use gatewatch::scaffold::TemplateKind;

use crate::support::lab::{Finished, Lab};

fn initialised() -> Lab {
    let lab = Lab::new();
    std::fs::remove_file(lab.root.join("workspace.yaml")).unwrap();
    succeed(&lab, &["init"]);
    lab
}

fn succeed(lab: &Lab, args: &[&str]) -> Finished {
    let finished = lab.gatewatch(args);
    assert_eq!(finished.code, 0, "{args:?}: {finished:#?}");
    finished
}

fn assert_clean(lab: &Lab) {
    let rows = succeed(lab, &["validate", "--json"]).rows();
    assert_eq!(rows.last().unwrap()["warnings"], 0, "{rows:#?}");
}

/// The indented blocks that `new` tells the user to add, without their indent.
fn snippets(advice: &str) -> Vec<String> {
    let blocks = advice.split("\n\n").filter(|block| block.starts_with("  "));
    blocks
        .map(|block| {
            block
                .lines()
                .map(|line| format!("{}\n", &line[2..]))
                .collect()
        })
        .collect()
}

#[test]
fn a_new_workspace_validates_and_runs_with_no_key() {
    let lab = initialised();
    assert_clean(&lab);
    let result = &succeed(
        &lab,
        &["run", ".", "research", "-i", "Did it help?", "--json"],
    )
    .rows()[0];
    assert_eq!(
        result["usage"]["model_calls"], 3,
        "after the look-up, the first draft is sent back"
    );
    let values = succeed(&lab, &["trace", ".", "last", "--json"]).rows();
    assert!(!values.is_empty());
    for value in values {
        assert_eq!(value["source"]["name"], "build-log", "{value}");
    }

    lab.write("data/builds.txt", "The median build takes 30 minutes.");
    let without_the_facts = lab.gatewatch(&["run", ".", "research", "-i", "Did it help?"]);
    assert_eq!(without_the_facts.code, 4, "{without_the_facts:#?}");
}

#[test]
fn every_topology_template_runs() {
    let lab = initialised();
    for template in TemplateKind::Topology.template_names().split(", ") {
        succeed(&lab, &["new", "topology", template]);
        succeed(&lab, &["run", ".", template, "-i", "Hello"]);
    }
    assert_clean(&lab);
}

#[cfg(unix)]
#[test]
fn every_skill_template_works_once_its_advice_is_followed() {
    for template in TemplateKind::Skill.template_names().split(", ") {
        let lab = initialised();
        succeed(&lab, &["new", "topology", "single"]);
        let advice = snippets(&succeed(&lab, &["new", "skill", "no", "--template", template]).out);
        let append = |path, text: &str| lab.write(path, lab.read(path) + text);
        append(
            "topologies/single.yaml",
            &advice[0].replace("AGENT", "assistant"),
        );
        if advice[1].starts_with("mcp_servers:") {
            let workspace = lab.read("workspace.yaml");
            let head = workspace.split_once("mcp_servers:").unwrap().0;
            lab.write(
                "workspace.yaml",
                head.to_owned() + &advice[1].replace("COMMAND", "grep -q scripted"),
            );
        } else {
            append("replies/single.yaml", &advice[1]);
        }
        assert_clean(&lab);
        succeed(&lab, &["run", ".", "single", "-i", "Hello"]);
    }
}

#[test]
fn every_schema_template_has_a_version_and_tells_good_from_bad() {
    let lab = initialised();
    for (template, good, bad) in [
        (
            "status",
            r#"{"status": "ok", "data": {}}"#,
            r#"{"status": "error", "data": {}}"#,
        ),
        (
            "router",
            r#"{"status": "ok", "route": "PLAN", "reason": "Long.", "missing_inputs": []}"#,
            "{}",
        ),
        (
            "planner",
            r#"{"status": "ok", "goal": "g", "tasks": []}"#,
            r#"{"status": "ok", "goal": "g", "tasks": "a"}"#,
        ),
        (
            "validator",
            r#"{"verdict": "pass", "confidence": 1, "reasoning": "r", "flagged_items": []}"#,
            "{}",
        ),
        (
            "findings",
            r#"{"summary": "s", "findings": []}"#,
            r#"{"summary": "s", "findings": [{"claim": "c"}]}"#,
        ),
    ] {
        succeed(
            &lab,
            &["new", "schema", &format!("my-{template}"), "-t", template],
        );
        let text = lab.read(&format!("topologies/schemas/my-{template}.json"));
        let schema = Schema::standalone(serde_json::from_str(&text).unwrap()).unwrap();
        assert_eq!(schema.version().as_deref(), Some("1.0.0"));
        assert!(
            judge_shape(&schema, good).is_valid() && !judge_shape(&schema, bad).is_valid(),
            "{template}"
        );
    }
}

#[test]
fn one_file_in_the_way_means_that_nothing_is_written() {
    let lab = Lab::new();
    lab.write("other/evals/research.yaml", "mine");
    lab.write("replies/draft.yaml", "mine");
    for (args, unwritten) in [
        (&["init", "other"][..], "other/workspace.yaml"),
        (&["new", "topology", "draft"], "topologies"),
    ] {
        let refused = lab.gatewatch(args);
        assert!(
            refused.code == 1 && refused.err.contains("already exists"),
            "{refused:?}"
        );
        assert!(!lab.root.join(unwritten).exists());
    }
    assert_eq!(
        lab.read("other/evals/research.yaml") + &lab.read("replies/draft.yaml"),
        "minemine"
    );
}

#[test]
fn new_says_why_it_refuses() {
    let lab = initialised();
    std::fs::rename(
        lab.root.join("skills/sourced.yaml"),
        lab.root.join("skills/figures.yml"),
    )
    .unwrap();
    for (args, cause) in [
        (&["new", "skill", "sourced"][..], "already exists"),
        (&["new", "schema", "../outside"], "cannot be a name"),
        (
            &["new", "schema", "a", "--template", "rooter"],
            "status, router",
        ),
        (
            &["new", "schema", "a", "--workspace", "skills"],
            "gatewatch init",
        ),
    ] {
        let refused = lab.gatewatch(args);
        assert!(
            refused.code == 1 && refused.err.contains(cause),
            "{refused:?}"
        );
    }
}
#[test]
fn a_new_workspace_passes_its_eval_and_proves_its_check() {
    let lab = initialised();
    succeed(&lab, &["eval", ".", "research"]);
    succeed(&lab, &["prove"]);
}
