//! All four triggers, one level down, in each way of delegating.

use serde_json::{Value, json};

use crate::support::model_server::Reply;
use crate::support::rig::*;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Mode {
    Single,
    Chain,
    Plan,
}

const MODES: [Mode; 3] = [Mode::Single, Mode::Chain, Mode::Plan];

impl Mode {
    /// `root` leads `mid`, which leads `first` and, but for a single child, `second` after it.
    fn rig(self, binding: Value) -> Rig {
        let team = match self {
            Self::Single => vec![agent("first")],
            Self::Chain => vec![agent("first"), after("first", agent("second"))],
            Self::Plan => vec![agent("first"), agent("second")],
        };
        let rig = Rig::new(leader("root", &[leader("mid", &team)]), &[binding]);
        rig.says("root", [delegate("mid"), say("Smooth summary.")]);
        rig.says("mid", [self.start(), say("Middle words.")]);
        rig.says("first", ["Eleven metres.", "Twelve metres."])
            .says("second", ["Sandy floor."]);
        rig
    }

    fn start(self) -> Reply {
        if self == Self::Plan {
            plan(&[task("first", &[]), task("second", &["first"])])
        } else {
            delegate("first")
        }
    }

    fn send_back(self) -> Reply {
        if self == Self::Plan {
            redo("first")
        } else {
            delegate("first")
        }
    }
}

fn flagged(whose: &str) -> String {
    format!("Smooth summary.{FLAGS}[judge]: ({whose}) No chart says so.\n")
}

#[test]
fn pre_input_stops_a_grandchild_and_flags_the_run() {
    for mode in MODES {
        let rig = mode.rig(bind("judge", "pre_input", "first", 4));
        assert_has(
            &rig.says("judge", [FAIL]).run(4).out,
            &["[task]: (first) ", "No chart says so."],
        );
        assert_has(
            &rig.heard("judge"),
            &["Trigger: pre_input", "Sound it, first."],
        );
        assert_has(&rig.heard("mid"), &["input_refused"]);
        assert_eq!(
            rig.calls(["judge", "first", "second"]),
            [1, 0, 0],
            "{mode:?}"
        );
    }
}

#[test]
fn post_output_revises_a_grandchild_or_flags_the_run() {
    for mode in MODES {
        let rig = mode.rig(bind("judge", "post_output", "first", 1));
        rig.says("judge", [FAIL, PASS]).run(0);
        assert!(
            rig.heard("mid").contains("Twelve metres.") && !rig.heard("mid").contains("Eleven"),
            "{mode:?}"
        );

        let rig = mode.rig(bind("judge", "post_output", "first", 1));
        assert_eq!(rig.says("judge", [FAIL]).run(4).out, flagged("first"));
        assert_has(&rig.heard("root"), &["GOVERNANCE FLAGS"]);
    }
}

#[test]
fn pre_synthesis_judges_raw_results_and_again_when_they_change() {
    for mode in MODES {
        let rig = mode.rig(bind("judge", "pre_synthesis", "mid", 1));
        rig.says(
            "mid",
            [mode.start(), mode.send_back(), say("Middle words.")],
        )
        .says("judge", [FAIL, PASS])
        .run(0);
        assert_has(
            &rig.request("judge", 0).text(),
            &["Trigger: pre_synthesis", "Sound it, mid.", "Eleven metres."],
        );
        assert_has(&rig.request("mid", 1).text(), &["No chart says so."]);
        assert_has(&rig.request("judge", 1).text(), &["Twelve metres."]);
        assert_eq!(
            rig.calls(["second"]),
            [if mode == Mode::Single { 0 } else { 2 }]
        );

        let rig = mode.rig(bind("judge", "pre_synthesis", "mid", 1));
        assert_eq!(
            rig.says("judge", [FAIL, PASS]).run(4).out,
            flagged("mid"),
            "ignoring it clears nothing"
        );
    }
}

#[test]
fn a_checkpoint_is_heard_before_the_next_batch() {
    for mode in [Mode::Chain, Mode::Plan] {
        let rig = mode.rig(bind("judge", "checkpoint", "mid", 1));
        rig.says(
            "mid",
            [mode.start(), mode.send_back(), say("Middle words.")],
        )
        .says("judge", [FAIL, PASS])
        .run(0);
        assert_has(
            &rig.request("mid", 1).text(),
            &["No chart says so.", "Still pending: second"],
        );
        assert_has(&rig.heard("second"), &["Twelve metres."]);
        assert_eq!(rig.calls(["judge", "second"]), [2, 1]);

        // An answer while a task is pending lets it run, and is asked for again.
        let rig = mode.rig(bind("judge", "checkpoint", "mid", 1));
        assert_eq!(rig.says("judge", [FAIL]).run(4).out, flagged("mid"));
        assert_has(&rig.request("mid", 2).text(), &["Sandy floor."]);
    }
    let result = Mode::Single
        .rig(bind("judge", "checkpoint", "mid", 1))
        .result();
    assert_eq!(
        json!([result["status"], result["never_fired"]]),
        json!(["passed", ["judge"]])
    );
}

#[test]
fn a_check_without_a_verdict_at_depth_leaves_the_run_unverified() {
    for (trigger, scope) in [
        ("post_output", "first"),
        ("checkpoint", "mid"),
        ("pre_synthesis", "mid"),
    ] {
        for (reply, is_annotated) in [("Fine.", true), (r#"{"valid": true}"#, false)] {
            let run = Mode::Chain
                .rig(bind("judge", trigger, scope, 1))
                .says("judge", [reply])
                .run(5);
            assert_eq!(run.out.contains(FLAGS), is_annotated);
        }
    }
}

#[test]
fn a_result_that_a_checkpoint_doubted_cannot_slip_through_in_the_last_batch() {
    let team = [agent("first"), agent("second"), agent("third")];
    let rig = Rig::new(
        leader("root", &team),
        &[bind("judge", "checkpoint", "root", 1)],
    );
    let reorder = edit(json!({"remove": ["third"], "add": [task("second", &[])],
                              "update": [{"id": "first", "depends_on": ["second"]}]}));
    rig.says(
        "root",
        [
            plan(&[task("first", &[]), task("third", &["first"])]),
            reorder,
            say("Done."),
        ],
    );
    rig.says("first", ["Bottomless."])
        .says("second", ["Sandy floor."]);
    rig.models.answers("judge", |request| {
        if request.text().contains("Bottomless.") {
            FAIL
        } else {
            PASS
        }
    });
    rig.run(4);
}

#[test]
fn a_review_sees_the_coordinators_own_tool_results() {
    let root = with(
        leader("root", &[agent("first")]),
        json!({"skills": ["sonar"]}),
    );
    let rig = Rig::new(root, &[bind("judge", "pre_synthesis", "root", 0)]);
    rig.prompt_skill("sonar", "capability");
    rig.says(
        "root",
        [
            Reply::call("sonar", json!({"input": "pier"})),
            delegate("first"),
            say("Done."),
        ],
    );
    rig.says("sonar", ["Echo at 12."])
        .says("first", ["Twelve."])
        .says("judge", [PASS])
        .run(0);
    assert_has(&rig.heard("judge"), &["Echo at 12.", "Twelve."]);
}
