//! What the journal records as it happens, so that no reader has to work it out.

use gatewatch::run::{
    ApprovalAnswer, Approver, Call, Decision, Given, Run, SourceKind, TaskId, ToldAgent,
};
use gatewatch::tools::SideEffects;
use serde_json::json;

use crate::support::model_server::Reply;
use crate::support::rig::*;

fn last(rig: &Rig) -> Run {
    rig.history().load("last").unwrap()
}

fn calls_of<'a>(run: &'a Run, speaker: &str) -> Vec<&'a Call> {
    run.calls
        .iter()
        .filter(|call| call.start.speaker == speaker)
        .collect()
}

/// Each source as its kind and name, each tool's result as `← name` and each task's by its name.
fn named(run: &Run, given: &Given) -> Vec<String> {
    let mut names = Vec::new();
    for source in given.sources.iter().map(|source| &run.sources[*source]) {
        let kind = &serde_json::to_value(&source.kind).unwrap()["kind"];
        names.push(format!("{} {}", kind.as_str().unwrap(), source.name));
    }
    names.extend(
        given
            .tools
            .iter()
            .map(|tool| format!("← {}", run.tools[*tool].start.name)),
    );
    names.extend(
        given
            .tasks
            .iter()
            .map(|task| run.tasks[*task].start.name.clone()),
    );
    names
}

#[cfg(unix)]
#[test]
fn each_call_and_check_names_the_sources_and_results_that_it_was_given() {
    let sounder = with(shaped("first"), json!({"skills": ["sound", "guess"]}));
    let root = leader("root", &[sounder, after("first", agent("second"))]);
    let rig = Rig::new(root, &[bind("judge", "post_output", "first,second", 0)]);
    rig.commands("open", &[("sound", "capability", "echo 12")]);
    rig.prompt_skill("guess", "capability");
    let both = Reply::calls([("sound", json!({})), ("guess", json!({"input": "?"}))]);
    rig.says("root", [delegate("first"), say("Done.")])
        .says("first", [both, say(r#"{"depth": 12}"#)])
        .says("guess", ["13"])
        .says("second", ["Agreed."])
        .says("judge", [PASS])
        .run(0);

    let run = last(&rig);
    let given = |speaker, turn: usize| {
        named(
            &run,
            calls_of(&run, speaker)[turn].start.given.as_ref().unwrap(),
        )
    };
    assert_eq!(
        given("root", 0),
        [
            "prompt root",
            "input input",
            "declaration delegate_to_first",
            "declaration delegate_to_second"
        ]
    );
    assert_eq!(given("root", 1), ["← delegate_to_first", "first", "second"]);
    assert_eq!(
        given("first", 0),
        [
            "prompt first",
            "schema first",
            "declaration sound",
            "declaration guess"
        ]
    );
    // A model's words are a result, and never a source.
    assert_eq!(given("first", 1), ["tool sound", "← sound", "← guess"]);
    assert_eq!(given("second", 0), ["prompt second", "first"]);
    let of_checks = run
        .checks
        .iter()
        .map(|check| named(&run, check.start.given.as_ref().unwrap()));
    assert_eq!(
        of_checks.collect::<Vec<_>>(),
        [given("first", 1), vec!["first".to_owned()]]
    );

    let turns = calls_of(&run, "first");
    assert_eq!(turns[1].start.continues, Some(turns[0].start.call));
    assert_eq!(run.tasks[2].builds_on, [TaskId::new(1)]);
    assert_eq!(run.tasks[2].start.planned_by, Some(run.calls[0].start.call));
    let prompt = SourceKind::Prompt {
        text: "You are root.".to_owned(),
    };
    assert!(run.sources.iter().any(|source| source.kind == prompt));
}

#[test]
fn the_feedback_of_each_check_is_the_one_message_that_the_agent_got() {
    for trigger in ["checkpoint", "pre_synthesis"] {
        let bindings = [
            bind("judge", trigger, "root", 0),
            bind("other", trigger, "root", 1),
        ];
        let rig = Rig::new(
            leader("root", &[agent("first"), agent("second")]),
            &bindings,
        );
        let start = plan(&[task("first", &[]), task("second", &["first"])]);
        rig.says("root", [start, redo("first"), say("Done.")])
            .says("first", ["Eleven.", "Twelve."])
            .says("second", ["Sand."])
            .says("judge", [FAIL, PASS])
            .says(
                "other",
                [r#"{"verdict": "fail", "reasoning": "Too shallow."}"#, PASS],
            )
            .run(0);

        let run = last(&rig);
        let ToldAgent::Feedback(told) = run.told_agent(&run.checks[0]) else {
            panic!("a binding with no retry of its own is still quoted in another's");
        };
        assert_has(told, &["No chart says so.", "Too shallow."]);
        assert!(rig.request("root", 1).text().ends_with(told));
        assert_eq!(run.told_agent(&run.checks[1]), ToldAgent::Feedback(told));
        assert_eq!(run.told_agent(&run.checks[2]), ToldAgent::Nothing);

        let objections = [0, 1].map(|index| run.checks[index].start.check);
        assert_eq!(run.tasks[1].reviews, objections);
        let [first_try, redone] = calls_of(&run, "first")[..] else {
            panic!()
        };
        assert!(first_try.start.retry_for.is_empty());
        assert_eq!(redone.start.retry_for, objections);
        assert!(run.calls.last().unwrap().start.retry_for.is_empty());
    }
}

#[cfg(unix)]
#[test]
fn approvals_effects_overrides_and_the_version_are_recorded() {
    let rig = Rig::new(with(agent("root"), json!({"skills": ["pay"]})), &[]);
    rig.amend_topology(json!({"metadata": {"name": "main", "version": "2.1.0"}}));
    rig.commands("strict", &[("pay", "capability", "echo paid")]);
    let cases = [
        (
            &["--model", "root"][..],
            Decision::Refused,
            Approver::Nobody,
        ),
        (
            &["--model", "root", "--allow", "pay"],
            Decision::Approved,
            Approver::Flag,
        ),
    ];
    for (flags, decision, by) in cases {
        rig.says("root", [Reply::call("pay", json!({})), say("Done.")])
            .run_with(flags);
        let run = last(&rig);
        let approval = &run.approvals[run.tools[0].approval.unwrap()];
        assert_eq!(approval.answer, Some(ApprovalAnswer { decision, by }));
        assert_eq!(run.tools[0].start.effects, Some(SideEffects::Write));
        let is_source = |kind: &SourceKind| matches!(kind, SourceKind::Tool { .. });
        let has_source = run.sources.iter().any(|source| is_source(&source.kind));
        assert_eq!(has_source, decision == Decision::Approved);
        assert_eq!(run.header.topology_version.as_deref(), Some("2.1.0"));
        assert_eq!(
            run.header.overrides.unwrap().chosen.model.as_deref(),
            Some("root")
        );
    }
}

#[cfg(unix)]
#[test]
fn a_write_is_in_the_history_before_it_starts() {
    let rig = Rig::new(with(agent("root"), json!({"skills": ["pay"]})), &[]);
    rig.commands("open", &[("pay", "capability", "kill -9 $PPID")]);
    rig.says("root", [Reply::call("pay", json!({}))]).run(-1);
    let run = last(&rig);
    assert_eq!(
        (run.tools[0].start.name.as_str(), &run.tools[0].end),
        ("pay", &None)
    );
}

#[cfg(unix)]
#[test]
fn the_outcome_of_a_write_is_in_the_history_before_a_model_hears_it() {
    let rig = Rig::new(with(agent("root"), json!({"skills": ["pay"]})), &[]);
    rig.commands("open", &[("pay", "capability", "echo declined; exit 1")]);
    let history = rig.history();
    rig.models
        .answers("root", move |request| match request.turn {
            0 => Reply::call("pay", json!({})),
            _ => Reply::from(format!("{:?}", history.load("last").unwrap().tools[0].end)),
        });
    assert_has(&rig.run(0).out, &["declined"]);
}

#[cfg(unix)]
#[test]
fn a_write_goes_on_with_a_warning_when_the_history_cannot_be_written() {
    let rig = Rig::new(with(agent("root"), json!({"skills": ["pay"]})), &[]);
    rig.commands("open", &[("pay", "capability", "echo x >> paid")]);
    rig.write(".gatewatch", "a file in the way");
    let run = rig
        .says("root", [Reply::call("pay", json!({})), say("Done.")])
        .run(0);
    assert_has(&run.err, &["may lack this run's calls of tools that write"]);
    assert_eq!(rig.read("paid"), "x\n");
}
