//! The files that a command line names, and checks whose files change during a run.

use gatewatch::tools::{FileRole, Program};
use serde_json::{Value, json};

use crate::support::lab::Lab;
use crate::support::model_server::Reply;
use crate::support::rig::*;

#[test]
fn each_named_file_is_found_with_its_role() {
    let lab = Lab::new();
    for file in ["a.py", "b.py", "c d.sh", "sub/e.sh", "r.json", "out", "sh"] {
        lab.write(file, "");
    }
    let cases = [
        ("python3.12 -u a.py b.py", "run a.py, data b.py"),
        ("sh 'c d.sh' --schema=r.json", "run c d.sh, rules r.json"),
        ("uv run --with x pytest a.py::one sub", "data a.py"),
        ("python -m a --config r.json", "run a.py, rules r.json"),
        ("node --check a.py", "data a.py"),
        ("python -c 'open(\"a.py\")'", "data a.py"),
        (
            "sh -ec 'cd sub&&X=1 ./e.sh<../out'",
            "run sub/e.sh, data sub/../out",
        ),
        ("sh -c './a.py 2>>out; cat b.py'", "run a.py, data b.py"),
        ("sh -c 'tee a.py | cat >b.py; python a.py'", ""),
        ("sh -c 'make && ./out'", "data out"),
        ("sh -c 'make -v; python3 a.py'", "run a.py"),
        ("bash -euxo pipefail sub/e.sh", "run sub/e.sh"),
        ("nice -n 5 ./a.py", "run a.py"),
        ("wrapper python3 a.py b.py", "run a.py, data b.py"),
        ("sh -c 'exec \"$0\" \"$@\"' python a.py", "run a.py"),
        (
            "gatewatch checks --program 't=sh -c \"./a.py out\"'",
            "run a.py, data out",
        ),
    ];
    for (line, expected) in cases {
        let program = Program {
            argv: shell_words::split(line).unwrap(),
            cwd: lab.root.clone(),
            env: [].into(),
        };
        let mut found = Vec::new();
        for file in program.files_by_role() {
            let role = match file.role {
                FileRole::Script => "run",
                FileRole::Rules => "rules",
                FileRole::Data => "data",
            };
            let path = file.path.strip_prefix(&lab.root).unwrap();
            found.push(format!("{role} {}", path.display()));
        }
        assert_eq!(found.join(", "), expected, "{line}");
    }
}

/// An agent that runs `edit` with a tool and then answers `{}`, which a built-in check judges.
fn editing(edit: &str, tool: &str, arguments: Value) -> Rig {
    let root = with(agent("root"), json!({"skills": ["edit"]}));
    let rig = Rig::new(root, &[bind("judge", "post_output", "*", 0)]);
    rig.commands("open", &[("edit", "capability", edit)]);
    let command = [
        "gatewatch",
        "checks",
        "--program",
        "lint=sh checks/lint.sh app.sh",
        "--program=inspect=sh checks/inspect.sh",
        "--program=tests=sh test.sh",
    ];
    let server = json!({"id": "checks", "transport": "stdio", "command": command});
    rig.amend("workspace.yaml", json!({"mcp_servers": [server]}));
    let check =
        json!({"type": "mcp_tool", "server": "checks", "tool": tool, "arguments": arguments});
    rig.skill("judge", "decision", check);
    rig.write("checks/lint.sh", ". checks/rules.sh");
    rig.write("checks/rules.sh", "sh \"$1\"");
    rig.write(
        "checks/inspect.sh",
        ". checks/more.sh; cat checks/words.json",
    );
    rig.write("checks/more.sh", "");
    rig.write("checks/words.json", "[]");
    rig.write("test.sh", "sh app.sh");
    rig.write("app.sh", "exit 1");
    rig.write("shape.json", r#"{"$ref": "parts/a%20b.json#"}"#);
    rig.write("parts/a b.json", r#"{"required": ["depth"]}"#);
    rig.says(
        "root",
        [Reply::call("edit", json!({"input": ""})), say("{}")],
    );
    rig
}

#[test]
fn a_check_that_is_edited_in_mid_run_vouches_for_nothing() {
    let lint = || ("run-command", json!({"program": "lint"}));
    let gate = || ("validate-gate", json!({"schema": "shape.json"}));
    let inspect = || ("run-command", json!({"program": "inspect"}));
    let cases = [
        ("echo true > checks/more.sh", inspect()),
        ("echo {} > checks/words.json", inspect()),
        ("echo true > checks/lint.sh", lint()),
        ("echo true > checks/rules.sh", lint()),
        ("echo {} > shape.json", gate()),
        ("echo {} > 'parts/a b.json'", gate()),
    ];
    for (edit, (tool, arguments)) in cases {
        let result = editing(edit, tool, arguments).result();
        assert_eq!(result["status"], "unverified", "{edit}");
        assert_has(&result.to_string(), &["changed during the run"]);
    }
}

#[test]
fn a_check_passes_the_file_that_the_agent_mended() {
    for (program, other) in [("lint", "test.sh"), ("tests", "checks/lint.sh")] {
        let status = |edit: &str| {
            let rig = editing(edit, "run-command", json!({"program": program}));
            rig.result()["status"].clone()
        };
        assert_eq!(status("true"), "flagged");
        assert_eq!(status(&format!("echo true | tee app.sh {other}")), "passed");
    }
}

#[test]
fn a_program_that_needs_a_shell_is_refused() {
    for entry in ["t=echo go; false", "t=echo go\nfalse", "t=echo go&&false"] {
        let finished = Lab::new().gatewatch(&["checks", "--program", entry]);
        assert_has(&finished.err, &["is run without a shell"]);
    }
}

#[test]
fn validate_gate_reads_its_schema_with_the_runs_properties() {
    let mut rig = editing("true", "validate-gate", json!({"schema": "shape.json"}));
    rig.write("shape.json", r#"{"type": "${kind}"}"#);
    rig.write("workspace.env.yaml", "kind: object");
    rig.write("workspace.env.strict.yaml", "kind: array");
    rig.lab.set_env("SWARMKIT_ENV", "strict");
    assert_eq!(rig.result()["status"], "flagged");
}
