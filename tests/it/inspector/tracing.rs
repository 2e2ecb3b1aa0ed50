//! From a value on screen to where it came from.

use serde_json::json;

use super::{LARGE, SMALL};
use crate::support::lab::Lab;
use crate::support::terminal::{ENTER, ESCAPE, Terminal};

const RUN: &[&str] = &["--run", "main", "--input", "What became of ORD-7731?"];
const ANSWER: &str = "Order ORD-7731 has shipped.\nWe refunded $94.90.\nPostage was $4.50.";

/// A shop whose tool says 49.90, far down its result. The worker changes that while it mends its
/// shape, and the coordinator then gives `answer`. No check is bound.
fn shop(answer: &str) -> Lab {
    let lab = Lab::new();
    lab.write(
        "workspace.yaml",
        "command_packs: [{id: shop, commands: [{id: lookup, argv: [cat, order.txt]}]}]",
    );
    let scans = "Scanned at the depot.\n".repeat(60);
    lab.write(
        "order.txt",
        format!("Top of the file.\n{scans}A refund of 49.90 was \x1b[2Jpaid.\nPostage: $4.50\n"),
    );
    let scripted = json!({"provider": "scripted"});
    let orders = json!({
        "id": "orders",
        "role": "worker",
        "model": scripted,
        "skills": ["shop-lookup"],
        "output_schema": {"type": "object", "properties": {"facts": {"type": "array"}}},
    });
    let topology = json!({"root": {"id": "support", "model": scripted, "children": [orders]}});
    lab.write("topologies/main.yaml", topology.to_string());
    let replies = json!({
        "support": [{"call": "delegate_to_orders", "arguments": {"task": "Look it up."}}, answer],
        "orders": [
            {"call": "shop-lookup", "arguments": {"order": "ORD-7713"}},
            {"json": {"facts": "The refund was $49.90."}},
            {"json": {"facts": ["The refund was $94.90."]}},
        ],
    });
    lab.write("replies/main.yaml", replies.to_string());
    lab
}

#[test]
fn one_key_leads_from_a_wrong_number_to_who_made_it_up_and_on_to_the_tool() {
    let mut lab = shop(ANSWER);
    lab.set_env("NO_COLOR", "1");
    let mut terminal = Terminal::open(&lab, RUN, SMALL);
    terminal
        .sees("✓ PASSED  ✗ 1 value in no source")
        .sees("▲▲▲▲▲▲")
        .sees("✗ in no source · shop-lookup says 49.90");

    let screen = terminal.press("o").sees("other values").screen();
    let lines = screen.lines().skip_while(|line| !line.starts_with('┏'));
    let path = Vec::from_iter(lines.take_while(|line| line.starts_with(['┏', '┃', '┗'])));
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("path-80x24", path.join("\n"));
    });

    terminal
        .press(ENTER)
        .sees("orders  ✗1 [✓2]")
        .sees("The refund was $94.90.");
    terminal
        .press("o")
        .sees("repeats it")
        .press("g")
        .press(ENTER)
        .sees("Source: shop-lookup")
        .sees("A refund of 49.90 was ␛[2Jpaid.")
        .loses("Top of the file.");
    terminal.press("g").sees("Top of the file.");
    terminal.press(ESCAPE).sees("Where $94.90 came from");
    terminal.press("l").sees("ORD-7731 comes from the input.");
    terminal.press(ESCAPE).loses("came from");
}

#[test]
fn keys_step_through_the_values_with_those_in_no_source_first() {
    let lab = shop(ANSWER);
    let mut terminal = Terminal::open(&lab, RUN, LARGE);
    terminal.sees("PASSED  ✗ 1 value in no source");
    terminal.press("x").sees("1 of 3  ✗ $94.90 in no source");
    terminal.press("x").sees("2 of 3  ✓ ORD-7731 sourced");
    terminal.press("XX").sees("3 of 3  ✓ $4.50 sourced");
    terminal.press(ENTER).sees("$4.50 comes from shop-lookup.");

    terminal.press(ESCAPE).press("1j[");
    terminal.sees("shop-lookup called with ✗ 1 value in no source");
    terminal.press("c").sees("the input says ORD-7731");
    terminal
        .press("o")
        .sees("orders, attempt 1, calling shop-lookup  says it first");
}

#[test]
fn a_run_without_recorded_sources_says_so() {
    let lab = Lab::new();
    let packed = include_bytes!("../../fixtures/history-v1/run.jsonl.zst");
    lab.write("run.jsonl", zstd::decode_all(&packed[..]).unwrap());
    Terminal::open(&lab, &["run.jsonl"], SMALL)
        .sees("exported run")
        .press("o")
        .sees("This run did not record its sources");
}

#[test]
fn a_value_far_down_a_long_answer_is_marked_and_traced() {
    let lines = (0..3000).map(|number| format!("Parcel PK-{} is lost.\n", 70_000 + number));
    let lab = shop("");
    let answer = json!({"support": [String::from_iter(lines)]});
    lab.write("replies/main.yaml", answer.to_string());
    lab.gatewatch(&["run", ".", "main", "-i", "Which?"]);
    let export = lab.gatewatch(&["export", ".", "last", "--format", "jsonl"]);
    lab.write("run.jsonl", export.out);

    let mut terminal = Terminal::open(&lab, &["run.jsonl"], SMALL);
    terminal.sees("3000 values in no source");
    terminal.press("2zG").sees("PK-72999").sees("▲▲▲▲▲▲▲▲");
    terminal.press("o").sees("Where PK-7299");
}
