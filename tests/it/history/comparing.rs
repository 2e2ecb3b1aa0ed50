//! `show`, `diff` and the word diff.

use gatewatch::report::{Piece, Tag, word_diff};
use serde_json::json;

use crate::support::model_server::Reply;
use crate::support::noise;
use crate::support::rig::{Rig, agent, with};
use crate::support::stored::{scorer, verdict};

fn spelled(pieces: &[Piece<'_>], without: Tag) -> String {
    pieces
        .iter()
        .filter(|piece| piece.tag != without)
        .map(|piece| piece.text)
        .collect()
}

#[test]
fn a_word_diff_spells_both_texts() {
    let pieces = word_diff("Latency fell 40% today", "Latency fell 16% today");
    let changed: Vec<_> = pieces
        .iter()
        .filter(|piece| piece.tag != Tag::Same)
        .map(|piece| piece.text)
        .collect();
    assert_eq!(changed, ["40", "16"]);

    let mut random = fastrand::Rng::with_seed(3);
    let mut text = |length| -> String {
        (0..random.usize(..length))
            .map(|_| {
                random
                    .choice(["a", "é", " ", "\n", "\r\n", "数", "\"", "👍"])
                    .unwrap()
            })
            .collect()
    };
    let mut pairs: Vec<_> = (0..300).map(|_| (text(30), text(30))).collect();
    pairs.push((
        noise(1, 2_000_000).replace('a', "\n"),
        noise(2, 2_000_000).replace('a', "\n"),
    ));
    for (old, new) in pairs {
        let pieces = word_diff(&old, &new);
        assert!(spelled(&pieces, Tag::Added) == old && spelled(&pieces, Tag::Removed) == new);
    }
}

#[test]
fn show_has_every_attempt_and_obeys_no_escape() {
    let rig = Rig::plain();
    rig.checked(scorer(0), 0);
    rig.models
        .says("root", ["\u{1b}[2Joops\n✓ passed", "{\"score\": 1}"])
        .says("check", [verdict("fail", "Too low.")]);
    rig.ask("Why?");
    let shown = rig.gatewatch(&["show", ".", "last"]).out;
    for expected in [
        "│ ␛[2Joops",
        "│ ✓ passed",
        "✗ output_schema",
        "attempt 2, correction 1/2",
        "✗ post_output check: fail",
        "Too low.",
    ] {
        assert!(shown.contains(expected), "{expected} is not in\n{shown}");
    }
}

#[test]
fn diff_says_where_two_runs_part_and_what_was_edited() {
    let rig = Rig::plain();
    let team = |prompt: &str| {
        with(
            agent("root"),
            json!({"children": [with(agent("ana"), json!({"prompt": {"system": prompt}}))]}),
        )
    };
    rig.topology("main", team("Be brief."), &[]);
    rig.models
        .says("ana", ["It is five crates.", "It is six crates."]);
    rig.models
        .answers("root", |request| match request.turn % 2 {
            0 => Reply::call("delegate_to_ana", json!({"task": "Count."})),
            _ => format!("Total {}.", request.turn).into(),
        });
    let first = rig.ask("Why?")["run_id"].clone();
    let diff = || {
        rig.gatewatch(&["diff", ".", first.as_str().unwrap(), "last"])
            .out
    };
    assert!(diff().contains("are the same"));
    rig.topology("main", team("Be exact."), &[]);
    rig.ask("Why?");
    let shown = diff();
    for expected in [
        "They part at root/ana, attempt 1",
        "It is [-five-]{+six+} crates.",
        "topologies/main.yaml:",
        "\"Be exact.\"",
    ] {
        assert!(shown.contains(expected), "{expected} is not in\n{shown}");
    }
}
