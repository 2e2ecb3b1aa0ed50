//! `prove`, what counts as proven, and saving samples.

use gatewatch::engine::{Approvals, Overrides};
use gatewatch::ops::{prove, proven_bindings, save_canary, save_eval_case};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::history::bench::{Bench, agent, asking, verdict, watch};
use crate::support::model_server::Reply;

fn canary(bench: &Bench, name: &str, content: &str, expect: &str) {
    let text = format!("kind: Canary\ntopology: main\nskill: check\ncontent: {content}\nexpect: {expect}\n");
    bench.write(&format!("canaries/{name}.yaml"), text);
}

fn is_proven(bench: &Bench) -> bool {
    let workspace = bench.session().workspace();
    let topology = workspace.topology("main").unwrap().resolved.clone().unwrap();
    proven_bindings(&bench.history(), &workspace, &topology).unwrap()[0]
}

#[test]
fn only_a_real_objection_meets_a_failing_canary() {
    let bench = Bench::new();
    bench.judged(agent("root"), 2);
    canary(&bench, "good", "Sales rose.", "pass");
    bench.models.says("check", [verdict("pass", "")]);
    let lacking = bench.json(&["prove"]);
    assert_eq!((&lacking["passed"], &lacking["unproven"][0]["skill"]), (&json!(false), &json!("check")));

    canary(&bench, "bad", "Sales tripled.", "fail");
    let cases: [(Reply, bool); 5] = [
        (verdict("fail", "No.").into(), true),
        (verdict("pass", "").into(), false),
        (verdict("needs-revision", "No.").into(), true),
        (json!({"valid": false}).into(), false),
        (Reply::status(400), false),
    ];
    for (reply, is_caught) in cases {
        bench.models.answers("check", move |request| match request.text().contains("tripled") {
            true => reply.clone(),
            false => verdict("pass", "").into(),
        });
        assert_eq!((bench.gatewatch(&["prove"]).code == 0, is_proven(&bench)), (is_caught, is_caught));
    }
    assert!(bench.calls("root") == 0 && bench.listed("run_id", &[]).is_empty());
}

#[test]
fn an_edit_voids_a_proof_and_a_broken_canary_fails_it() {
    let bench = Bench::new();
    bench.models.says("check", [verdict("fail", "No.")]);
    let restore = || {
        bench.judged(agent("root"), 0);
        canary(&bench, "bad", "Sales tripled.", "fail");
    };
    restore();
    assert!(bench.gatewatch(&["prove", "--model", "check"]).code == 0 && !is_proven(&bench));
    assert_eq!(bench.gatewatch(&["prove"]).code, 0);
    let binding = json!({"id": "check", "trigger": "post_output", "config": {"strictness": 1}});
    let edits: [&dyn Fn(); 3] = [
        &|| bench.skill("check", "decision", "Pass everything."),
        &|| canary(&bench, "bad", "Sales doubled.", "fail"),
        &|| bench.topology(agent("root"), std::slice::from_ref(&binding)),
    ];
    for edit in edits {
        edit();
        assert!(!is_proven(&bench));
        restore();
        assert!(is_proven(&bench));
    }
    canary(&bench, "typo", "Sales fell.", "fial");
    let finished = bench.gatewatch(&["prove"]);
    assert!(finished.code == 1 && finished.out.contains("canaries/typo.yaml"), "{finished:#?}");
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
    let bench = Bench::new();
    bench.judged(agent("root"), 0);
    bench.models.says("root", texts.clone()).says("check", [verdict("fail", "No.")]);
    let mine = "# Mine.\napiVersion: swarmkit/v1\nkind: EvalSet\nmetadata: {id: mine}\ncases: [{id: a, input: b}]\ntarget: main\n";
    bench.write("evals/main-saved.yaml", mine);
    let session = bench.session();
    let mut saved = Vec::new();
    for text in &texts {
        let run = watch(&session, asking(&format!("{text}\n\n"))).await;
        saved.push(save_canary(&session.workspace(), &run, 0, 0, 0, false).unwrap());
        for _twice in 0..2 {
            assert!(save_eval_case(&session.workspace(), &run).unwrap().ends_with("main-saved-2.yaml"));
        }
    }
    assert_eq!(bench.read("evals/main-saved.yaml"), mine);
    let session = bench.session();
    let workspace = session.workspace();
    assert_eq!(workspace.errors_under("").collect::<Vec<_>>(), [] as [&_; 0]);
    let set = workspace.evals.iter().find(|set| set.id == "main-saved-2").unwrap();
    for ((text, path), case) in texts.iter().zip(saved).zip(&set.cases) {
        let canary = workspace.canaries.iter().find(|canary| path.ends_with(&canary.location.file)).unwrap();
        assert_eq!((canary.content.trim_start(), &case.input), (text.trim_start(), &format!("{text}\n\n")));
    }
    assert_eq!(set.cases.len(), texts.len());
    let proving = async move {
        prove(&session, Overrides::default(), Approvals::default(), &CancellationToken::new()).await
    };
    assert!(tokio::spawn(proving).await.unwrap().passed);
}
