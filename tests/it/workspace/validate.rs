//! The `validate` command.

use serde_json::json;

use super::*;

#[test]
fn json_has_a_row_for_each_problem_and_then_a_summary() {
    let lab = lab_with(&[("topologies/main.yaml", TEAM)]);
    let finished = lab.gatewatch(&["validate", "--json"]);
    let rows = finished.rows();
    assert_eq!(
        (finished.code, &rows[3]["event"]),
        (0, &json!("validate.note"))
    );
    assert_eq!(
        rows[5],
        json!({"event": "validate.summary", "status": "ok", "errors": 0, "warnings": 3})
    );
    lab.write(
        "workspace.yaml",
        "{apiVersion: swarmkit/v1, kind: Workspace, metadata: {id: a, name: A}, \
         memory: {enabled: false}}",
    );
    lab.write("topologies/main.yaml", format!("{ROOT}  skils: []\n"));
    let finished = lab.gatewatch(&["validate", ".", "--json"]);
    let error = json!({
        "event": "validate.error",
        "code": "schema.unknown-field",
        "message": "unknown key `skils`",
        "artifact_path": "topologies/main.yaml",
        "yaml_pointer": "/root/skils",
        "line": 3,
        "column": 3,
        "suggestion": "did you mean `skills`?",
    });
    let summary =
        json!({"event": "validate.summary", "status": "failed", "errors": 1, "warnings": 0});
    assert_eq!((finished.code, finished.rows()), (1, vec![error, summary]));
}

#[test]
fn require_verified_wants_a_schema_or_a_required_check_on_the_root() {
    let checked = |keys: &str| TEAM.to_owned() + &bind(&[&format!("id: check, {keys}")]);
    for (main, code) in [
        (TEAM.to_owned(), 1),
        (format!("{TEAM}  output_schema: {{type: object}}\n"), 0),
        (checked("trigger: post_output"), 0),
        (checked("trigger: post_output, scope: scout"), 1),
        (checked("trigger: post_output, required: false"), 1),
        (checked("trigger: pre_input"), 1),
    ] {
        let lab = lab_with(&[
            ("skills/check.yaml", JUDGE),
            ("topologies/main.yaml", &main),
        ]);
        assert_eq!(
            lab.gatewatch(&["validate", "--require-verified"]).code,
            code,
            "{main}"
        );
    }
}

#[test]
fn the_tree_shows_agents_and_their_checks() {
    let main = format!(
        "{TEAM}  output_schema: {{type: object}}\n{}",
        bind(&["id: check, trigger: post_output, scope: scout"])
    );
    let lab = lab_with(&[
        ("skills/check.yaml", JUDGE),
        ("topologies/main.yaml", &main),
    ]);
    let expected = "\
main  topologies/main.yaml
└─ lead  root
   │  output_schema  topologies/main.yaml:6
   ├─ scout  worker
   │     post_output    check (required, max_retries 4)  topologies/main.yaml:9
   └─ scribe  worker";
    assert_eq!(
        lab.gatewatch(&["validate", "--tree"])
            .out
            .split("\n\n")
            .next(),
        Some(expected)
    );
}

#[test]
fn a_wrong_folder_is_explained() {
    let lab = lab_with(&[("topologies/main.yaml", ROOT)]);
    for (folder, expected) in [
        ("nowhere", "there is no folder"),
        ("topologies", "did you mean"),
    ] {
        let finished = lab.gatewatch(&["validate", folder]);
        assert!(
            finished.code == 1 && finished.out.contains(expected),
            "{finished:?}"
        );
    }
    assert_eq!(lab.gatewatch(&["validate", "workspace.yaml"]).code, 0);
}
