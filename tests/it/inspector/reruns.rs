//! What a rerun keeps and asks, and the checks that a run never reached.

use serde_json::json;

use super::{LARGE, SMALL, served_lab};
use crate::support::model_server::Reply;
use crate::support::terminal::{ENTER, Terminal};

const RUN: &[&str] = &["--run", "main", "--input", "Go"];

#[test]
fn saves_make_no_further_charge_without_a_yes() {
    // The prompt differs after each save, so that the model is asked again, and charges.
    let (lab, server) = served_lab("  skills: [pack-charge]\n  prompt: {system: '${note}'}");
    lab.write("workspace.env.yaml", "note: first");
    lab.write(
        "workspace.yaml",
        "command_packs: [{id: pack, commands: [{id: charge, argv: [touch, '../charge-{n}']}]}]",
    );
    let turn = |n: u8| {
        let charge = Reply::call("pack-charge", json!({"n": n.to_string()}));
        [charge, format!("Answer {n}.").as_str().into()]
    };
    let later = (1..5).flat_map(turn);
    server.says(
        "writer",
        [Reply::from("Answer 0.")].into_iter().chain(later),
    );
    let charged =
        || Vec::from_iter((0..5).filter(|n| lab.home().join(format!("charge-{n}")).exists()));
    let mut terminal = Terminal::open(&lab, RUN, SMALL);
    terminal.sees("Answer 0.").sees("PASSED");
    terminal.press("P").trusts().sees("Canaries").press("qa");
    for (n, answer) in [(1, "n"), (2, "n"), (3, "n"), (4, "y")] {
        assert!(charged().is_empty());
        terminal.settled();
        // A save that follows a run closely is taken for that run's own writing.
        std::thread::sleep(std::time::Duration::from_millis(400));
        lab.write("workspace.env.yaml", format!("note: draft {n}"));
        terminal.sees("this rerun started by itself").press(answer);
        terminal.sees(&format!("Answer {n}.")).sees("PASSED");
    }
    assert_eq!(charged(), [4]);
}

#[test]
fn three_saves_of_a_notes_file_repeat_no_charge() {
    let (lab, server) = served_lab("  skills: [pack-charge]");
    lab.write("charge.sh", "echo >> ../charges; echo declined >&2; exit 1");
    lab.write(
        "workspace.yaml",
        "command_packs: [{id: pack, commands: [{id: charge, argv: [sh, charge.sh]}]}]",
    );
    let charge = Reply::call("pack-charge", json!({}));
    server.says("writer", [charge, "Done.".into()]);
    let mut terminal = Terminal::open(&lab, RUN, LARGE);
    terminal.sees("Done.").sees("PASSED");
    terminal.press("P").trusts().sees("Canaries").press("qa");
    terminal.settled();
    for runs in 2..=4 {
        std::thread::sleep(std::time::Duration::from_millis(400));
        lab.write("NOTES.md", format!("Note {runs}"));
        terminal.sees(&format!("of {runs}")).sees("PASSED");
        terminal.loses("▶").settled();
    }
    assert_eq!(std::fs::read(lab.home().join("charges")).unwrap().len(), 1);
}

#[test]
fn a_fork_keeps_the_runs_model_until_the_user_picks_one() {
    let (lab, server) = served_lab("");
    server.says("other", ["Other, once.", "Other, twice."]);
    server.says("writer", ["As declared."]);
    lab.gatewatch(&["run", ".", "main", "-i", "Go", "--model", "other"]);
    let mut terminal = Terminal::open(&lab, &[], LARGE);
    terminal.sees("│ • ").press("4").press(ENTER);
    terminal.sees("Other, once.").press("f").trusts();
    terminal.sees("Other, twice.").sees("PASSED");
    terminal.press("m\rR").sees("As declared.");
}

#[test]
fn a_check_that_never_fired_is_named_beside_every_status() {
    let (lab, server) = served_lab(
        "  children: [{id: helper, model: {provider: lab, name: helper}}]\n\
         governance: {decision_skills: [{id: judge, trigger: post_output, scope: helper}]}",
    );
    lab.write(
        "skills/judge.yaml",
        "category: decision\nimplementation: {type: llm_prompt, prompt: Judge.}",
    );
    server.says("writer", ["Alone."]);
    let note = "never fired: judge on helper";
    let run = lab.gatewatch(&["run", ".", "main", "-i", "Go"]).err;
    let shown = lab.gatewatch(&["show", ".", "last"]).out;
    let markdown = lab
        .gatewatch(&["export", ".", "last", "--format", "markdown"])
        .out;
    let screen = Terminal::open(&lab, RUN, SMALL).sees("PASSED").settled();
    for line in [
        run.lines().last(),
        shown.lines().next(),
        markdown.lines().next(),
        screen.lines().next(),
    ] {
        assert!(line.is_some_and(|line| line.contains(note)), "{line:?}");
    }
}
