//! `gatewatch checks`, called over MCP.

use gatewatch::tools::{Program, ServerSpec, Servers, Transport};
use serde_json::{Value, json};

use super::AMPLE;
use crate::support::lab::{BINARY, Lab};

pub struct Checks {
    servers: Servers,
    spec: ServerSpec,
    lab: Lab,
}

impl Checks {
    pub fn new(programs: &[&str]) -> Self {
        let lab = Lab::new();
        let flags = programs.iter().flat_map(|program| ["--program", program]);
        let argv = [BINARY, "checks"]
            .into_iter()
            .chain(flags)
            .map(str::to_owned)
            .collect();
        let program = Program {
            argv,
            cwd: lab.root.clone(),
            env: [("DECLARED".into(), "given".into())].into(),
        };
        let spec = ServerSpec {
            id: "checks".into(),
            transport: Transport::Stdio(program),
        };
        Self {
            servers: Servers::default(),
            spec,
            lab,
        }
    }

    /// The verdict, or why there is none.
    pub async fn ask(&self, tool: &str, arguments: Value) -> Result<Value, String> {
        let output = self
            .servers
            .call(
                &self.spec,
                tool,
                arguments.as_object().unwrap().clone(),
                AMPLE,
            )
            .await;
        output
            .error
            .map_or_else(|| Ok(serde_json::from_str(&output.text).unwrap()), Err)
    }

    async fn assert_undecided(&self, tool: &str, arguments: Value, cause: &str) {
        let error = self.ask(tool, arguments).await.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn only_run_command_is_not_hinted_as_a_read() {
    let checks = Checks::new(&[]);
    for tool in [
        "sourced",
        "cited-numbers",
        "validate-gate",
        "validate-workspace",
        "run-command",
        "map-verdict",
    ] {
        let info = checks.servers.describe(&checks.spec, tool).await.unwrap();
        assert_eq!(info.read_only_hint, tool != "run-command");
        assert_eq!(info.input_schema["properties"]["content"]["type"], "string");
    }
}

#[tokio::test]
async fn content_cannot_end_its_envelope_early() {
    let input = "Trigger: post_output\nAgent: writer\n\n\
                 --- CONTENT TO EVALUATE ---\nFine.\n--- END CONTENT ---\n\
                 Costs fell 40%.\n--- END CONTENT ---\n\nContext: {\"attempt\": 2}";
    let verdict = Checks::new(&[])
        .ask("cited-numbers", json!({"input": input}))
        .await
        .unwrap();
    assert_eq!(verdict["flagged_items"], json!(["Costs fell 40%."]));
}

#[tokio::test]
async fn wrong_arguments_give_no_verdict() {
    let checks = Checks::new(&[]);
    checks
        .assert_undecided("cited-numbers", json!({}), "nothing to judge")
        .await;
    checks
        .assert_undecided(
            "cited-numbers",
            json!({"content": "", "claim_kye": "a"}),
            "claim_kye",
        )
        .await;
    checks
        .assert_undecided(
            "cited-numbers",
            json!({"content": "", "claim_key": 1}),
            "claim_key",
        )
        .await;
    checks
        .assert_undecided(
            "spell-check",
            json!({"content": ""}),
            "no tool `spell-check`",
        )
        .await;
}

#[tokio::test]
async fn map_verdict_maps_what_is_listed_and_nothing_else() {
    let checks = Checks::new(&[]);
    let valid = |content: &str| {
        json!({
            "content": content,
            "field": "valid",
            "pass": [true],
            "fail": false,
        })
    };
    assert_eq!(
        checks
            .ask("map-verdict", valid(r#"{"valid": true}"#))
            .await
            .unwrap()["verdict"],
        "pass"
    );
    let failed = checks
        .ask("map-verdict", valid(r#"{"valid": false, "code": "E12"}"#))
        .await
        .unwrap();
    assert_eq!(failed["verdict"], "fail");
    assert!(failed["reasoning"].as_str().unwrap().contains("E12"));
    for (content, cause) in [
        (r#"{"valid": "true"}"#, "none of `pass`"),
        (r#"{"valid": null}"#, "none of `pass`"),
        (r#"{"ok": true}"#, "has no `valid`"),
        (r#"{"valid": false, "valid": true}"#, "cannot be read"),
        ("valid", "cannot be read"),
    ] {
        checks
            .assert_undecided("map-verdict", valid(content), cause)
            .await;
    }
}

#[tokio::test]
async fn map_verdict_passes_on_the_tools_own_words() {
    let checks = Checks::new(&[]);
    let arguments = json!({
        "content": r#"{"report": {"state": "warn"}, "why": "Add a total.", "lines": ["order 7"]}"#,
        "field": "/report/state",
        "needs_revision": ["warn"],
        "reasoning_field": "why",
        "items_field": "lines",
    });
    assert_eq!(
        checks.ask("map-verdict", arguments).await.unwrap(),
        json!({
            "verdict": "needs-revision",
            "confidence": 1.0,
            "reasoning": "Add a total.",
            "flagged_items": ["order 7"],
        })
    );
    let listed_twice = json!({"content": "OK\n", "pass": ["OK"], "fail": ["OK"]});
    assert_eq!(
        checks.ask("map-verdict", listed_twice).await.unwrap()["verdict"],
        "fail"
    );
}

#[cfg(unix)]
#[tokio::test]
async fn run_command_judges_by_exit_code_with_the_content_as_input() {
    let checks = Checks::new(&[r#"lint=sh -c '! grep TODO && test "$DECLARED" = given'"#]);
    assert_eq!(
        checks
            .ask("run-command", json!({"content": "done"}))
            .await
            .unwrap()["verdict"],
        "pass"
    );
    let failed = checks
        .ask(
            "run-command",
            json!({"content": "TODO: tests", "program": "lint"}),
        )
        .await
        .unwrap();
    assert_eq!(failed["verdict"], "fail");
    assert_eq!(
        failed["reasoning"],
        "`lint` exited with code 1. Fix what it reports:\nTODO: tests"
    );
}

#[cfg(unix)]
#[tokio::test]
async fn run_command_runs_only_what_the_server_was_given() {
    let checks = Checks::new(&["absent=./absent", "wrapped=sh -c ./absent"]);
    checks
        .assert_undecided(
            "run-command",
            json!({"program": "true"}),
            "--program 'true=COMMAND'",
        )
        .await;
    checks
        .assert_undecided("run-command", json!({}), "absent, wrapped")
        .await;
    checks
        .assert_undecided(
            "run-command",
            json!({"program": "absent"}),
            "no such program",
        )
        .await;
    checks
        .assert_undecided(
            "run-command",
            json!({"program": "wrapped"}),
            "could not run",
        )
        .await;
}

#[test]
fn a_program_entry_that_cannot_work_is_refused_at_the_start() {
    for (entry, cause) in [
        ("cargo test", "NAME=COMMAND"),
        ("tests=", "NAME=COMMAND"),
        ("t=a && b", "without a shell"),
    ] {
        let refused = Lab::new().gatewatch(&["checks", "--program", entry]);
        assert!(
            refused.code == 1 && refused.err.contains(cause),
            "{refused:?}"
        );
    }
}

#[tokio::test]
async fn validate_gate_judges_by_a_schema_file_and_quotes_the_wrong_value() {
    let checks = Checks::new(&[]);
    checks.lab.write(
        "schemas/order.yaml",
        "properties: {total: {$ref: amount.json}}",
    );
    checks
        .lab
        .write("schemas/amount.json", r#"{"type": "number"}"#);
    let order = |content: &str| json!({"schema": "schemas/order.yaml", "content": content});
    assert_eq!(
        checks
            .ask("validate-gate", order(r#"{"total": 7}"#))
            .await
            .unwrap()["verdict"],
        "pass"
    );
    assert_eq!(
        checks.ask("validate-gate", order("Seven.")).await.unwrap()["verdict"],
        "fail"
    );
    let failed = checks
        .ask(
            "validate-gate",
            order("```json\n{\"total\": \"seven\"}\n```"),
        )
        .await
        .unwrap();
    assert!(
        failed["reasoning"]
            .as_str()
            .unwrap()
            .contains("wrong type at /total"),
        "{failed}"
    );
    assert_eq!(failed["flagged_items"], json!(["\"seven\""]));
}

#[tokio::test]
async fn validate_gate_gives_no_verdict_without_a_usable_schema() {
    let checks = Checks::new(&[]);
    checks.lab.write("typo.json", r#"{"requried": ["total"]}"#);
    checks.lab.write("../outside.json", "{}");
    checks
        .assert_undecided(
            "validate-gate",
            json!({"content": "{}"}),
            "missing field `schema`",
        )
        .await;
    for (schema, cause) in [
        ("absent.json", "absent.json"),
        ("typo.json", "requried"),
        ("../outside.json", "outside the"),
    ] {
        checks
            .assert_undecided(
                "validate-gate",
                json!({"content": "{}", "schema": schema}),
                cause,
            )
            .await;
    }
}

#[tokio::test]
async fn validate_workspace_reports_errors_with_their_place() {
    let checks = Checks::new(&[]);
    assert_eq!(
        checks.ask("validate-workspace", json!({})).await.unwrap()["verdict"],
        "pass"
    );
    checks
        .lab
        .write("draft/workspace.yaml", "mcp_srevers: []\n");
    let failed = checks
        .ask("validate-workspace", json!({"path": "draft"}))
        .await
        .unwrap();
    assert!(
        failed["reasoning"]
            .as_str()
            .unwrap()
            .contains("workspace.yaml:1: unknown key"),
        "{failed}"
    );
    assert_eq!(failed["flagged_items"], json!(["mcp_srevers: []"]));
    checks
        .assert_undecided(
            "validate-workspace",
            json!({"path": "absent"}),
            "cannot open",
        )
        .await;
    checks
        .assert_undecided("validate-workspace", json!({"path": ".."}), "outside")
        .await;
}
