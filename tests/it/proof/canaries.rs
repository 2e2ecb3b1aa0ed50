//! `prove`, what counts as proven, and saving samples.

use gatewatch::engine::Approvals;
use gatewatch::eval::{prove, proven_bindings, save_canary, save_eval_case};
use gatewatch::run::Overrides;
use gatewatch::run::TaskId;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::support::model_server::Reply;
use crate::support::rig::{FAIL, PASS, Rig, agent};
use crate::support::stored::{asking, verdict, watch};

fn canary(rig: &Rig, name: &str, content: &str, expect: &str) {
    let text = format!(
        "kind: Canary\ntopology: main\nskill: check\ncontent: {content}\nexpect: {expect}\n"
    );
    rig.write(&format!("canaries/{name}.yaml"), text);
}

fn is_proven(rig: &Rig) -> bool {
    let workspace = rig.session().workspace();
    let topology = workspace
        .topology("main")
        .unwrap()
        .resolved
        .clone()
        .unwrap();
    proven_bindings(&rig.history(), &workspace, &topology).unwrap()[0]
}

#[test]
fn only_a_real_objection_meets_a_failing_canary() {
    let rig = Rig::plain();
    rig.checked(agent("root"), 2);
    canary(&rig, "good", "Sales rose.", "pass");
    rig.models.says("check", [verdict("pass", "")]);
    let lacking = rig.json(&["prove"]);
    assert_eq!(
        (&lacking["passed"], &lacking["unproven"][0]["skill"]),
        (&json!(false), &json!("check"))
    );

    assert_eq!(lacking["scripted"], false);
    let mocked = ["prove", "--provider", "mock"];
    assert_eq!(rig.json(&mocked)["scripted"], true);
    assert!(rig.gatewatch(&mocked).out.contains("scripted"));

    canary(&rig, "bad", "Sales tripled.", "fail");
    let cases: [(Reply, bool); 5] = [
        (verdict("fail", "No.").into(), true),
        (verdict("pass", "").into(), false),
        (verdict("needs-revision", "No.").into(), true),
        (json!({"valid": false}).into(), false),
        (Reply::status(400), false),
    ];
    for (reply, is_caught) in cases {
        rig.models.answers("check", move |request| {
            if request.text().contains("tripled") {
                reply.clone()
            } else {
                verdict("pass", "").into()
            }
        });
        assert_eq!(
            (rig.gatewatch(&["prove"]).code == 0, is_proven(&rig)),
            (is_caught, is_caught)
        );
    }
    assert!(rig.calls_to("root") == 0 && rig.listed("run_id", &[]).is_empty());
}

#[test]
fn an_edit_voids_a_proof_and_a_broken_canary_fails_it() {
    let rig = Rig::plain();
    rig.models.says("check", [verdict("fail", "No.")]);
    let restore = || {
        rig.checked(agent("root"), 0);
        canary(&rig, "bad", "Sales tripled.", "fail");
    };
    restore();
    assert!(rig.gatewatch(&["prove", "--model", "check"]).code == 0 && !is_proven(&rig));
    assert_eq!(rig.gatewatch(&["prove"]).code, 0);
    let binding = json!({"id": "check", "trigger": "post_output", "config": {"strictness": 1}});
    let edits: [&dyn Fn(); 3] = [
        &|| rig.prompted("check", "decision", "Pass everything."),
        &|| canary(&rig, "bad", "Sales doubled.", "fail"),
        &|| rig.topology("main", agent("root"), std::slice::from_ref(&binding)),
    ];
    for edit in edits {
        edit();
        assert!(!is_proven(&rig));
        restore();
        assert!(is_proven(&rig));
    }
    canary(&rig, "typo", "Sales fell.", "fial");
    let finished = rig.gatewatch(&["prove"]);
    assert!(
        finished.code == 1 && finished.out.contains("canaries/typo.yaml"),
        "{finished:#?}"
    );
}

#[cfg(unix)]
#[test]
fn editing_the_script_behind_a_check_voids_its_proof() {
    let rig = Rig::judged(0);
    let script = |verdict: &str| {
        rig.commands(
            "open",
            &[("judge", "decision", &format!("echo '{verdict}'"))],
        )
    };
    rig.lab.write(
        "canaries/bad.yaml",
        "{topology: main, skill: judge, content: Deep., expect: fail}",
    );
    script(FAIL);
    assert!(rig.lab.gatewatch(&["prove"]).code == 0 && is_proven(&rig));
    script(PASS);
    assert!(!is_proven(&rig));
    script(FAIL);
    assert!(is_proven(&rig));
}

#[tokio::test]
async fn saved_samples_read_back_exactly_and_overwrite_nothing() {
    let texts = [
        "no",
        "1.10",
        "null",
        "${HOME} and $${PATH} and ${",
        "  indented\n\n\ttab: x # y\n---\nend",
        "{\"n\": 1.50}",
        "a\r\nb \u{1b}[0m \u{85}\u{2028}\u{7f}\u{feff} é",
        "trailing \n  \nlines",
        "long words ".repeat(40).trim(),
    ]
    .map(str::to_owned);
    let rig = Rig::plain();
    rig.checked(agent("root"), 0);
    rig.models
        .says("root", texts.clone())
        .says("check", [verdict("fail", "No.")]);
    let mine = "# Mine.\napiVersion: swarmkit/v1\nkind: EvalSet\nmetadata: {id: mine}\n\
                cases: [{id: a, input: b}]\ntarget: main\n";
    rig.write("evals/main-saved.yaml", mine);
    let session = rig.session();
    let mut saved = Vec::new();
    for text in &texts {
        let run = watch(&session, asking(&format!("{text}\n\n"))).await;
        saved.push(save_canary(&session.workspace(), &run, TaskId::ROOT, 0, 0, false).unwrap());
        for _twice in 0..2 {
            assert!(
                save_eval_case(&session.workspace(), &run)
                    .unwrap()
                    .ends_with("main-saved-2.yaml")
            );
        }
    }
    assert_eq!(rig.read("evals/main-saved.yaml"), mine);
    let session = rig.session();
    let workspace = session.workspace();
    assert_eq!(
        workspace.errors_under("").collect::<Vec<_>>(),
        [] as [&_; 0]
    );
    let set = workspace
        .evals
        .iter()
        .find(|set| set.id == "main-saved-2")
        .unwrap();
    for ((text, path), case) in texts.iter().zip(saved).zip(&set.cases) {
        let canary = workspace
            .canaries
            .iter()
            .find(|canary| path.ends_with(&canary.location.file))
            .unwrap();
        assert_eq!(
            (canary.content.trim_start(), &case.input),
            (text.trim_start(), &format!("{text}\n\n"))
        );
    }
    assert_eq!(set.cases.len(), texts.len());
    let proving = async move {
        prove(
            &session,
            Overrides::default(),
            Approvals::default(),
            &CancellationToken::new(),
        )
        .await
    };
    assert!(tokio::spawn(proving).await.unwrap().passed);
}

#[cfg(unix)]
#[test]
fn a_proof_covers_programs_modules_and_refs_but_not_what_the_check_writes() {
    let rig = Rig::judged(0);
    let program = "t=sh checks/run.sh calls.txt";
    let command = ["gatewatch", "checks", "--program", program];
    let server = json!({"id": "checks", "transport": "stdio", "command": command});
    rig.workspace(json!({"mcp_servers": [server]}));
    let script = "cat > checks/sample.sh; date >> $1; date >> run.log; mkdir -p checks/__pycache__
        date >> checks/__pycache__/a.pyc; grep -f words.txt checks/sample.sh; . checks/lib/end.sh";
    rig.write("checks/run.sh", script);
    rig.write("checks/lib/end.sh", "exit 1");
    rig.write("checks/plugin.py", "");
    rig.write("words.txt", "deep");
    rig.write("shape.json", r#"{"$ref": "parts/one.yaml"}"#);
    rig.write("parts/one.yaml", "$ref: two.json");
    rig.write("parts/two.json", r#"{"required": ["depth"]}"#);
    let sample = "{topology: main, skill: judge, content: '{}', expect: fail}";
    rig.write("canaries/bad.yaml", sample);
    rig.says("root", ["Shallow."]);
    let programs = [
        "checks/run.sh",
        "checks/lib/end.sh",
        "checks/plugin.py",
        "words.txt",
    ];
    let cases: [(_, _, &[&str]); 2] = [
        ("run-command", json!({}), &programs),
        (
            "validate-gate",
            json!({"schema": "shape.json"}),
            &["parts/two.json"],
        ),
    ];
    for (tool, arguments, files) in cases {
        let check =
            json!({"type": "mcp_tool", "server": "checks", "tool": tool, "arguments": arguments});
        rig.skill("judge", "decision", check);
        for _ in 0..2 {
            assert!(rig.gatewatch(&["prove"]).code == 0 && is_proven(&rig));
            assert!(rig.result()["status"] == "flagged" && is_proven(&rig));
        }
        for file in files {
            let text = rig.read(file);
            rig.write(file, "{}");
            assert!(!is_proven(&rig), "{file}");
            rig.write(file, text);
            assert!(is_proven(&rig), "{file}");
        }
    }
}
