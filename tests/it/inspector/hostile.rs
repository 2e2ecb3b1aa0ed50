//! Text stays text, and secrets stay off the screen.

use super::{LARGE, SMALL, served_lab};
use crate::support::terminal::{ESCAPE, Terminal};

const ESCAPES: &str = "before \x1b]0;pwned\x07\x1b[31;5mred\u{9b}2J\r after";

#[test]
fn escape_sequences_and_secrets_reach_the_terminal_from_no_view() {
    let (lab, server) = served_lab("  prompt: {system: \"Use ${LAB_KEY}. \\e]0;pwned\\a\"}");
    server.says("writer", [format!("{ESCAPES} key-0f9d8c7b6a").as_str()]);
    let mut terminal = Terminal::open(&lab, &[], LARGE);
    terminal
        .sees("Use [redacted]. ␛]0;pwned␇")
        .press("rGo\r")
        .trusts()
        .sees("PASSED")
        .sees("before ␛]0;pwned␇␛[31;5mred␦2J␍ after [redacted]");
    for (key, caption) in [
        ("v", "raw reply"),
        ("p", "authorization: [hidden]"),
        ("s", "task and scope"),
        ("7\r", "Model call"),
    ] {
        terminal.press(key).sees(caption).press(ESCAPE);
    }
    terminal
        .press("F")
        .sees("Reply for writer")
        .press(ESCAPE)
        .press("q")
        .exit_code();

    let mut headless = Terminal::open(&lab, &["run", ".", "main", "-i", "Go"], LARGE);
    headless.sees("before ␛]0;pwned").exit_code();
    let mut shown = Terminal::open(&lab, &["show", ".", "last"], LARGE);
    shown.sees("before ␛]0;pwned").exit_code();
    for written in [terminal.raw(), headless.raw(), shown.raw()] {
        for forbidden in ["\x1b]0;", "\x07", "\x1b[31;5m", "\u{9b}", "0f9d8c7b6a"] {
            assert!(!written.contains(forbidden), "{forbidden:?} was written");
        }
    }
}

#[test]
fn a_secret_stays_hidden_while_the_file_that_names_it_is_broken() {
    let (mut lab, _server) = served_lab("  prompt: {system: 'Use ${OTHER_TOKEN}.'}");
    lab.set_env("OTHER_TOKEN", "token-3c9e1a7f");
    let mut terminal = Terminal::open(&lab, &[], LARGE);
    terminal.sees("Use [redacted].");
    lab.write("topologies/main.yaml", "root: [");
    assert!(terminal.sees("stale").settled().contains("Use [redacted]."));
}

#[test]
fn wide_characters_leave_the_borders_in_line_at_any_size() {
    let (lab, server) = served_lab("");
    server.says(
        "writer",
        [format!("{}end", "漢字 🚀👩‍🔬❤️👍🏽🇯🇵 नमस्ते e\u{301}x".repeat(12)).as_str()],
    );
    let mut terminal = Terminal::open(&lab, &["--run", "main", "--input", "Go"], SMALL);
    terminal.sees("PASSED");
    for (columns, rows) in [(81, 24), (133, 30), (97, 20)] {
        terminal.resize((3, 2)).resize((columns, rows)).until(
            "an unbroken right border",
            |screen| {
                let edge = |row| {
                    screen
                        .cell(row, columns - 1)
                        .map(vt100::Cell::contents)
                        .unwrap_or_default()
                };
                screen.contents().contains("xend")
                    && (1..rows - 1).all(|row| ["│", "╮", "╯", "▐"].contains(&edge(row)))
            },
        );
    }
    terminal.press("7s").sees("No coordinator").loses("🇵");
}

#[test]
fn no_color_means_no_colour() {
    let (mut lab, server) = served_lab("  output_schema: {type: array}");
    lab.set_env("NO_COLOR", "1");
    server.says("writer", ["{\"a\": 1}"]);
    let mut terminal = Terminal::open(&lab, &["--run", "main", "--input", "Go"], SMALL);
    terminal.sees("✗ INVALID").sees("✗ wrong type").sees("━");
    assert!(!terminal.raw().contains("38;"));
}
