//! Eval sets, canaries and scripted replies.

use super::*;

fn with_sample(path: &str, content: &str) -> Workspace {
    let main = TEAM.to_owned() + &bind(&["id: check, trigger: post_output, scope: lead"]);
    load_files(&[
        ("skills/check.yaml", JUDGE),
        ("topologies/main.yaml", &main),
        (path, content),
    ])
}

#[test]
fn an_eval_set_loads_with_its_text_untouched() {
    let set = "\
target: main
cases:
  - {id: 1, input: '${PATH}', expect: {contains: [42], regex: '^a', judge: check, not_empty: yes}}
  - {id: two, input: {ticket: 7}, expect: {status: flagged}}
";
    let workspace = with_sample("evals/smoke.yaml", set);
    let (id, [one, two]) = (&workspace.evals[0].id, &workspace.evals[0].cases[..]) else {
        panic!()
    };
    assert_eq!(
        [id, &one.input, &one.expect.status, &one.expect.contains[0]],
        ["smoke", "${PATH}", "passed", "42"]
    );
    assert!(
        one.expect.not_empty
            && one.expect.judge.is_some()
            && one.expect.regex.as_ref().unwrap().is_match("ab")
    );
    assert_eq!(
        [&two.input, &two.expect.status],
        [r#"{"ticket":7}"#, "flagged"]
    );
}

#[test]
fn a_canary_loads() {
    let workspace = with_sample(
        "canaries/c.yaml",
        "{topology: main, skill: check, content: {a: [1]}, agent: lead, expect: fail}",
    );
    let canary = &workspace.canaries[0];
    assert_eq!(
        (
            &*canary.content,
            canary.agent.as_deref(),
            canary.expect_pass
        ),
        (r#"{"a":[1]}"#, Some("lead"), false)
    );
}

#[test]
fn a_faulty_sample_is_an_error_that_blocks_no_topology() {
    let canary = |keys: &str| format!("{{content: x, expect: fail, {keys}}}");
    for (path, content, expected) in [
        (
            "evals/e.yaml",
            "{target: mian, cases: [{id: a, input: x}]}",
            "did you mean `main`?",
        ),
        ("evals/e.yaml", "{target: main, cases: []}", "has no case"),
        (
            "evals/e.yaml",
            "{target: main, cases: [{id: a, input: x}], expect: {}}",
            "as far as its case's `input`",
        ),
        (
            "evals/e.yaml",
            "target: main\ncases:\n- id: a\n  input: x\n  expect:\n    equals: #42\n",
            "starts with `#`",
        ),
        (
            "evals/e.yaml",
            "{target: main, cases: [{id: a, input: x, expect: {contain: [x]}}]}",
            "`contains`",
        ),
        (
            "evals/e.yaml",
            "{target: main, cases: [{id: a, input: x, expect: {regex: '('}}]}",
            "unclosed group",
        ),
        (
            "evals/e.yaml",
            "{target: main, cases: [{id: a, input: x, expect: {judge: chek}}]}",
            "`check`",
        ),
        (
            "canaries/c.yaml",
            &canary("topology: main, skill: chek"),
            "does not bind `chek`",
        ),
        (
            "canaries/c.yaml",
            &canary("topology: main, skill: check, trigger: pre_input"),
            "to `pre_input`",
        ),
        (
            "canaries/c.yaml",
            &canary("topology: main, skill: check, agent: scout"),
            "no agent `scout`",
        ),
    ] {
        let workspace = with_sample(path, content);
        assert_only_error(&workspace, &[path, expected]);
        assert!(
            workspace.evals.is_empty()
                && workspace.canaries.is_empty()
                && !is_blocked(&workspace, "main")
        );
    }
}

#[test]
fn replies_belong_to_their_topology() {
    let workspace = with_sample("replies/main.yaml", "lead: [Hello.]\nscuot: [Hi.]\n");
    assert_eq!(
        topology(&workspace, "main")
            .script
            .as_ref()
            .unwrap()
            .speakers(),
        ["lead", "scuot"]
    );
    assert_eq!(
        messages(&workspace, "replies.unknown-speaker"),
        ["no agent or skill is called `scuot`"]
    );
    assert_eq!(
        messages(
            &with_sample("replies/mian.yaml", "lead: [Hello.]\n"),
            "replies.unused"
        )
        .len(),
        1
    );
    let broken = with_sample("replies/main.yaml", "lead:\n  - Hello.\n  - {txet: Hi.}\n");
    assert_only_error(&broken, &["replies/main.yaml:3:", "txet"]);
    assert!(is_blocked(&broken, "main"));
}

#[test]
fn a_confidence_that_nothing_reports_is_pointed_out() {
    let warnings = |expect: &str| {
        let set = format!("{{target: main, cases: [{{id: a, input: x, expect: {{{expect}}}}}]}}");
        messages(&with_sample("evals/e.yaml", &set), "eval.idle-confidence").len()
    };
    assert_eq!(
        [
            warnings("min_confidence: 0.9"),
            warnings("min_confidence: 0.9, judge: check")
        ],
        [1, 0]
    );
}
