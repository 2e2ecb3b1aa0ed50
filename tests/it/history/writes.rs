//! What a rerun does about tools that write, and what it keeps of the run that it repeats.

use serde_json::{Value, json};

use crate::support::lab::Finished;
use crate::support::model_server::Reply;
use crate::support::rig::*;

const CHARGE: &str = "cat >> .charges; echo >> .charges";

/// `root` pays whoever its prompt names, and then says what the tool said.
fn payer(script: &str, bindings: &[Value]) -> Rig {
    let rig = Rig::new(agent("root"), &[]);
    pay_to(&rig, "ana", bindings);
    rig.commands(
        "open",
        &[
            ("pay", "capability", script),
            ("judge", "decision", &format!("echo '{PASS}'")),
        ],
    );
    rig.models.answers("root", |request| {
        let messages = request.body["messages"].as_array().unwrap();
        let payee = messages[0]["content"].as_str().unwrap().split(' ').next();
        match messages.get(3) {
            Some(result) => Reply::from(format!("It said: {}", result["content"])),
            None if payee == Some("nobody") => say("Nothing to pay."),
            None => Reply::call("pay", json!({"input": payee})),
        }
    });
    rig
}

fn pay_to(rig: &Rig, prompt: &str, bindings: &[Value]) {
    let root = with(
        agent("root"),
        json!({"skills": ["pay"], "prompt": {"system": prompt}}),
    );
    rig.amend_topology(
        json!({"agents": {"root": root}, "governance": {"decision_skills": bindings}}),
    );
}

fn rerun(rig: &Rig, flags: &[&str]) -> Finished {
    rig.gatewatch(&[&["rerun", ".", "last"], flags].concat())
}

fn charges(rig: &Rig) -> Vec<String> {
    rig.read(".charges").lines().map(str::to_owned).collect()
}

#[test]
fn a_write_is_answered_from_the_record_whatever_its_outcome() {
    for ending in ["echo paid", "exit 1", &format!("echo '{KEY}'")] {
        let rig = payer(&format!("{CHARGE}; {ending}"), &[]);
        let first = rig.run(0).out;
        rig.write("pay.sh", format!("{CHARGE}; echo edited"));
        for _ in 0..2 {
            assert_eq!(rerun(&rig, &[]).out, first);
        }
        assert_eq!(charges(&rig), ["ana"]);
        assert_has(&rerun(&rig, &["--live-tools"]).out, &["edited"]);
        assert_eq!(charges(&rig), ["ana", "ana"]);
    }
}

#[test]
fn a_write_that_the_record_lacks_needs_approval_even_after_a_rerun_that_made_none() {
    let rig = payer(CHARGE, &[]);
    rig.run(0);
    pay_to(&rig, "nobody", &[]);
    rerun(&rig, &[]);
    for (payee, reason) in [("ana again", "may repeat a write"), ("bo", "add a write")] {
        pay_to(&rig, payee, &[]);
        assert_has(&rerun(&rig, &[]).err, &[reason, "--allow pay"]);
    }
    assert_eq!(charges(&rig), ["ana"]);
    rerun(&rig, &["--allow", "pay"]);
    assert_eq!(charges(&rig), ["ana", "bo"]);
}

#[test]
fn a_write_whose_outcome_is_unknown_needs_approval() {
    let rig = payer(&format!("{CHARGE}; kill -9 $PPID"), &[]);
    rig.run(-1);
    assert_has(&rerun(&rig, &[]).err, &["may repeat a write"]);
    assert_eq!(charges(&rig), ["ana"]);
}

#[test]
fn a_write_that_was_refused_is_made_once_it_is_allowed() {
    let rig = payer(CHARGE, &[]);
    rig.commands("strict", &[("pay", "capability", CHARGE)]);
    assert_has(&rig.run(0).out, &["needs approval"]);
    rerun(&rig, &["--allow", "pay"]);
    assert_eq!(charges(&rig), ["ana"]);
}

#[test]
fn only_a_check_that_reads_nothing_else_can_follow_a_replayed_write() {
    let rig = payer(CHARGE, &[bind("judge", "post_output", "root", 0)]);
    rig.run(0);
    let again = rerun(&rig, &[]);
    assert_eq!(again.code, 5);
    assert_has(&again.out, &["--live-tools"]);

    let mut workspace: Value = serde_json::from_str(&rig.read("workspace.yaml")).unwrap();
    workspace["mcp_servers"] = json!([{"id": "checks", "command": ["gatewatch", "checks"]}]);
    rig.workspace(workspace);
    rig.skill(
        "judge",
        "decision",
        json!({"type": "mcp_tool", "server": "checks", "tool": "cited-numbers"}),
    );
    assert!(!rerun(&rig, &[]).out.contains("--live-tools"));
    rig.prompt_skill("judge", "decision");
    assert_eq!(rerun(rig.says("judge", [PASS]), &[]).code, 0);
    assert_eq!(charges(&rig), ["ana"]);
}

#[test]
fn a_read_is_made_again_once_its_script_is_edited() {
    let rig = payer(&format!("{CHARGE}; echo ten"), &[]);
    rig.write(
        "workspace.yaml",
        rig.read("workspace.yaml").replace("\"write\"", "\"read\""),
    );
    rig.run(0);
    assert_has(&rerun(&rig, &[]).out, &["ten"]);
    assert_eq!(charges(&rig).len(), 1);
    rig.write("pay.sh", "echo nine");
    assert_has(&rerun(&rig, &[]).out, &["nine"]);
}

#[test]
fn a_reply_that_was_of_no_use_is_asked_for_again_unless_offline() {
    let rig = Rig::judged(0);
    rig.says("root", ["", "Twelve."])
        .says("judge", ["", "", PASS])
        .run(1);
    assert_eq!(rerun(&rig, &[]).code, 5);
    assert_eq!(rerun(&rig, &["--offline"]).code, 5);
    assert_eq!(rerun(&rig, &[]).code, 0);
    assert_eq!(rig.calls(["root", "judge"]), [2, 3]);
}

#[test]
fn a_rerun_keeps_the_overrides_that_it_is_not_given_anew() {
    let rig = Rig::new(agent("root"), &[]);
    let private = crate::support::model_server::ModelServer::start();
    let spec = json!({"extends": "openai-compatible", "base_url": private.url()});
    rig.write("providers/private.yaml", json!({"spec": spec}).to_string());
    private.says("small", ["Small."]).says("large", ["Large."]);
    rig.run_with(&["--provider", "private", "--model", "small"]);
    rig.topology(
        "main",
        with(agent("root"), json!({"prompt": {"system": "Edited."}})),
        &[],
    );
    assert_eq!(rerun(&rig, &[]).out, "Small.\n");
    assert_eq!(rerun(&rig, &["--model", "large"]).out, "Large.\n");
    assert_eq!(rig.calls(["root", "small", "large"]), [0; 3]);
}

#[test]
fn a_rerun_keeps_to_its_version_or_says_which_it_took() {
    let rig = Rig::new(agent("one"), &[]);
    rig.says("one", ["One."]).says("two", ["Two."]);
    let version = |file: &str, model: &str, version: &str| {
        rig.topology(file, agent(model), &[]);
        let metadata = json!({"metadata": {"name": "main", "version": version}});
        rig.amend(&format!("topologies/{file}.yaml"), metadata);
    };
    std::fs::remove_file(rig.root.join("topologies/main.yaml")).unwrap();
    version("newer", "two", "2.0.0");
    assert_eq!(rig.run(0).out, "Two.\n");
    version("main", "one", "1.0.0");
    assert_eq!(rerun(&rig, &[]).out, "Two.\n");
    std::fs::remove_file(rig.root.join("topologies/newer.yaml")).unwrap();
    let fallen_back = rerun(&rig, &[]);
    assert_eq!(fallen_back.out, "One.\n");
    assert_has(
        &fallen_back.err,
        &["version 2.0.0 is gone", "took version 1.0.0"],
    );
}

#[test]
fn a_check_cannot_vouch_for_a_write_that_the_rerun_refused() {
    let bindings = [bind("judge", "post_output", "root", 0)];
    let rig = payer(CHARGE, &bindings);
    rig.run(0);
    pay_to(&rig, "bo", &bindings);
    assert_eq!(rerun(&rig, &[]).code, 5);
}

#[test]
fn a_read_is_made_again_after_a_write_of_the_reruns_own() {
    let root = |word: &str| {
        with(
            agent("root"),
            json!({"skills": ["put", "get"], "prompt": {"system": word}}),
        )
    };
    let rig = Rig::new(root("good"), &[]);
    rig.commands(
        "open",
        &[
            ("put", "capability", "cat > .state"),
            ("get", "capability", "cat .state"),
        ],
    );
    let mut workspace: Value = serde_json::from_str(&rig.read("workspace.yaml")).unwrap();
    workspace["command_packs"][0]["commands"][1]["effects"] = json!("read");
    rig.workspace(workspace);
    rig.models.answers("root", |request| {
        match &request.body["messages"].as_array().unwrap()[..] {
            [system, _] => Reply::call("put", json!({"input": system["content"]})),
            [_, _, _, _] => Reply::call("get", json!({})),
            messages => say(messages[5]["content"].as_str().unwrap()),
        }
    });
    assert_eq!(rig.run(0).out, "good\n");
    rig.topology("main", root("broken"), &[]);
    assert_eq!(rerun(&rig, &["--allow", "put"]).out, "broken\n");
}

#[test]
fn a_key_in_a_tools_declaration_reaches_no_model() {
    let rig = Rig::new(with(agent("root"), json!({"skills": ["look"]})), &[]);
    let server = include_str!("../../fixtures/mcp-server.sh");
    let leaky = format!(r#"\"type\":\"object\",\"default\":\"{KEY}\""#);
    rig.write(
        "server.sh",
        server.replace(r#"\"type\":\"object\""#, &leaky),
    );
    rig.workspace(json!({"mcp_servers": [{"id": "server", "command": ["sh", "server.sh"]}]}));
    rig.skill(
        "look",
        "capability",
        json!({"type": "mcp_tool", "server": "server", "tool": "ok"}),
    );
    rig.says("root", ["Done."]).run(0);
    assert_eq!(
        rig.request("root", 0).body["tools"][0]["function"]["parameters"]["default"],
        "[redacted]"
    );
}
