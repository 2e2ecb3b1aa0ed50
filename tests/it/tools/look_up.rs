//! The built-in `look-up`, called by an agent.

use serde_json::{Value, json};

use crate::support::lab::Lab;

const SERVER: &str =
    "mcp_servers: [{id: checks, transport: stdio, command: [gatewatch, checks]}]\n";

/// A workspace whose agent looks something up in `file` with these `arguments` of its own.
fn looking_in(file: &str, arguments: Value) -> Lab {
    let lab = Lab::new();
    lab.write("workspace.yaml", SERVER);
    let implementation = json!({
        "type": "mcp_tool", "server": "checks", "tool": "look-up", "arguments": {"file": file},
    });
    let skill = json!({"category": "capability", "implementation": implementation});
    lab.write("skills/stock.yaml", skill.to_string());
    lab.write(
        "topologies/main.yaml",
        "root: {id: clerk, model: {provider: scripted}, skills: [stock]}",
    );
    let replies = json!({"clerk": [{"call": "stock", "arguments": arguments}, "Done."]});
    lab.write("replies/main.yaml", replies.to_string());
    lab
}

/// How the last run's tool call ended.
fn last_call(lab: &Lab) -> Value {
    let export = lab.gatewatch(&["export", ".", "last", "--format", "jsonl"]);
    let mut events = export.rows().into_iter();
    let ended = events.find(|event| event["event"] == "tool.ended");
    ended.unwrap_or_else(|| panic!("{export:#?}"))["end"].take()
}

fn run(lab: &Lab) -> Value {
    lab.gatewatch(&["run", ".", "main", "-i", "Go"]);
    last_call(lab)
}

fn assert_refused(lab: &Lab, cause: &str) {
    let end = run(lab);
    let error = end["error"].as_str().unwrap_or_default();
    assert!(error.contains(cause), "{cause}: {end}");
    assert!(!end.to_string().contains("private words"), "{end}");
}

#[test]
fn it_gives_the_lines_that_have_every_word() {
    for (arguments, found) in [
        (json!({"query": "CRATES north"}), "North: 12 crates"),
        (json!({}), "North: 12 crates\nSouth: 5 crates"),
        (
            json!({"query": "99 crates"}),
            "No line has all of those words. Try fewer.",
        ),
        (
            json!({"query": "south", "file": "data/other.txt"}),
            "South: 5 crates",
        ),
    ] {
        let lab = looking_in("data/stock.txt", arguments);
        lab.write("data/stock.txt", "North: 12 crates\r\n\r\nSouth: 5 crates");
        lab.write("data/other.txt", "South: 6 crates");
        assert_eq!(run(&lab)["result"], found);
    }
}

#[test]
fn a_long_result_is_cut_and_a_large_file_is_refused() {
    let lab = looking_in("data/stock.txt", json!({}));
    lab.write("data/stock.txt", "A crate\n".repeat(51));
    let cut = "A crate\n".repeat(50) + "More lines match. Add a word to the query.";
    assert_eq!(run(&lab)["result"], cut);
    lab.write("data/stock.txt", "A crate\n".repeat(600_000));
    assert_refused(&lab, "larger than the limit of 4 MiB");
}

#[test]
fn it_reads_nothing_but_data() {
    for (file, cause) in [
        ("notes.txt", "not in the workspace's `data` folder"),
        ("data/../notes.txt", "not in the workspace's `data` folder"),
        ("../notes.txt", "not in the workspace's `data` folder"),
        ("data/.notes.txt", "is hidden"),
        ("data/.old/notes.txt", "is hidden"),
        ("data/production.env", "is not a data file"),
        ("data/workspace.env.yaml", "is not a data file"),
        ("data/passwords.txt", "may hold a credential"),
        ("data/secrets/shop.txt", "may hold a credential"),
        ("data/declared.txt", "may hold a credential"),
    ] {
        let lab = looking_in(file, json!({}));
        let declared = "credentials: {shop: {source: file, config: {path: data/declared.txt}}}";
        lab.write("workspace.yaml", SERVER.to_owned() + declared);
        lab.write("data/declared.txt", "a declared key");
        lab.write(file, "private words");
        assert_refused(&lab, cause);
    }
}

#[cfg(unix)]
#[test]
fn a_link_must_lead_to_data_too() {
    for (target, cause) in [
        (".env", "not in the workspace's `data` folder"),
        ("data/.env", "is hidden"),
        ("../notes.txt", "outside the workspace"),
    ] {
        let lab = looking_in("data/stock.txt", json!({}));
        lab.write("data/other.txt", "");
        let target = lab.write(target, "private words");
        std::os::unix::fs::symlink(target, lab.root.join("data/stock.txt")).unwrap();
        assert_refused(&lab, cause);
    }
}

#[test]
fn a_rerun_looks_again_only_if_the_file_has_changed() {
    let lab = looking_in("data/stock.txt", json!({}));
    lab.write("data/stock.txt", "12 crates");
    run(&lab);
    lab.gatewatch(&["rerun", ".", "last"]);
    assert_eq!(last_call(&lab)["replayed"], true);
    lab.write("data/stock.txt", "13 crates");
    lab.gatewatch(&["rerun", ".", "last"]);
    assert_eq!(last_call(&lab)["result"], "13 crates");
}

#[test]
fn a_value_that_was_searched_for_and_found_is_sourced() {
    for (day, state) in [("2026-03-09", "sourced"), ("2026-03-10", "unsourced")] {
        let lab = looking_in("data/stock.txt", json!({"query": day}));
        lab.write("data/stock.txt", "2026-03-09: 12 crates");
        let call = json!({"call": "stock", "arguments": {"query": day}});
        lab.write(
            "replies/main.yaml",
            json!({"clerk": [call, format!("On {day}.")]}).to_string(),
        );
        run(&lab);
        let values = lab.gatewatch(&["trace", ".", "last", "--json"]).rows();
        let answer = values.iter().find(|value| value["place"] == "answer");
        assert_eq!(answer.unwrap()["state"], state, "{day}");
    }
}
