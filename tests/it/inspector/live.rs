//! A run in flight: streaming, retries, approvals, cancelling and signals.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::json;

use super::{LARGE, SMALL, served_lab};
use crate::support::model_server::Reply;
use crate::support::terminal::{CTRL_C, ENTER, Terminal};

const RUN: &[&str] = &["--run", "main", "--input", "Go"];

#[test]
fn text_shows_as_it_streams_and_cancelling_closes_the_connection() {
    let (lab, server) = served_lab("");
    server.says(
        "writer",
        [Reply::from("The first words of a long answer").stalled()],
    );
    let mut terminal = Terminal::open(&lab, RUN, SMALL);
    terminal
        .sees("The first")
        .sees("RUNNING")
        .press(CTRL_C)
        .sees("CANCELLED");
    server.wait_for_hang_up();
    assert_eq!(terminal.press(CTRL_C).exit_code(), 0);
}

#[test]
fn a_transport_retry_counts_down() {
    let (lab, server) = served_lab("");
    server.says(
        "writer",
        [
            Reply::error(429, json!({"error": {"message": "Slow down."}}))
                .header("retry-after", "100"),
        ],
    );
    Terminal::open(&lab, RUN, LARGE)
        .sees("try 2 in 9")
        .sees("retry in 9");
}

#[test]
fn an_answer_that_nothing_checked_gets_no_tick() {
    let (lab, server) = served_lab("");
    server.says("writer", ["Trust me."]);
    let screen = Terminal::open(&lab, RUN, LARGE)
        .sees("PASSED, unchecked")
        .sees("nothing was checked")
        .loses("▶")
        .sees("main")
        .settled();
    assert!(
        screen.contains("• writer") && screen.matches('✓').count() == 1,
        "only watching has one:\n{screen}"
    );
    assert!(lab.gatewatch(&["runs"]).out.contains("• passed, unchecked"));
}

#[test]
fn the_picker_switches_runs_to_another_model() {
    let (lab, server) = served_lab("");
    server.says("other", ["From the other model."]);
    let mut terminal = Terminal::open(&lab, &[], LARGE);
    terminal
        .sees("No run yet")
        .press("mlab")
        .press(ENTER)
        .press("other")
        .press(ENTER)
        .sees("runs use lab/other");
    terminal
        .press("rGo")
        .sees("calls 127.0.0.1")
        .press(ENTER)
        .trusts()
        .sees("From the other model.");
}

#[test]
fn keys_typed_at_once_after_r_reach_the_editor_and_its_offer() {
    let (lab, server) = served_lab("");
    server.says("writer", ["One.", "Two.", "Three."]);
    lab.gatewatch(&["run", ".", "main", "-i", "Earlier"]);
    let mut terminal = Terminal::open(&lab, &[], LARGE);
    terminal
        .sees("q quit")
        .press("r\r")
        .trusts()
        .sees("Two.")
        .sees("PASSED");
    // Tab opens the editor anew, on the same topology, with what has been typed so far.
    terminal
        .press("rquick\t keys\r")
        .sees("Three.")
        .sees("PASSED");
    let inputs: Vec<_> = lab
        .gatewatch(&["runs", "--json"])
        .rows()
        .iter()
        .map(|row| row["input"].clone())
        .collect();
    assert_eq!(inputs, ["quick keys", "Earlier", "Earlier"]);
}

#[cfg(unix)]
#[test]
fn a_strict_tool_runs_only_once_it_is_approved() {
    let (lab, server) = served_lab("  skills: [pack-stamp]");
    lab.write(
        "workspace.yaml",
        "command_packs: [{id: pack, permission: strict, \
         commands: [{id: stamp, argv: [touch, '{file}']}]}]",
    );
    let stamp = |file| Reply::call("pack-stamp", json!({"file": file}));
    server.says(
        "writer",
        [stamp("refused"), stamp("approved"), "Done.".into()],
    );
    let mut terminal = Terminal::open(&lab, RUN, SMALL);
    terminal
        .sees("writer wants to call pack-stamp")
        .sees("\"refused\"")
        .press("n")
        .sees("\"approved\"")
        .press("y")
        .sees("Done.");
    assert_eq!(
        (
            lab.root.join("refused").exists(),
            lab.root.join("approved").exists()
        ),
        (false, true)
    );
}

#[cfg(unix)]
#[test]
fn a_signal_restores_the_terminal_and_stores_the_run_as_cancelled() {
    use nix::sys::signal::{Signal, kill};
    for signal in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP] {
        let (lab, server) = served_lab("");
        server.says(
            "writer",
            [Reply::from("The first words of a long answer").stalled()],
        );
        let mut terminal = Terminal::open(&lab, RUN, SMALL);
        kill(
            nix::unistd::Pid::from_raw(terminal.sees("The first").process_id().cast_signed()),
            signal,
        )
        .unwrap();
        assert_eq!(terminal.exit_code(), 0);
        assert_eq!(
            lab.gatewatch(&["runs", "--json"]).rows()[0]["status"],
            "cancelled"
        );
    }
}

#[test]
fn a_headless_run_shows_its_progress_on_a_terminal() {
    let (lab, server) = served_lab("  output_schema: {type: array}");
    server.says("writer", ["{}", "[]"]);
    let mut terminal = Terminal::open(&lab, &["run", ".", "main", "-i", "Go"], LARGE);
    assert_eq!(
        terminal
            .sees("✗ writer · output_schema: wrong type")
            .sees("✓ passed · 2 model calls")
            .exit_code(),
        0
    );
}

#[test]
fn a_request_to_the_server_appears_live() {
    let (lab, server) = served_lab("");
    server.says(
        "writer",
        [Reply::from("The first words of a long answer").stalled()],
    );
    let mut terminal = Terminal::open(&lab, &[], LARGE);
    terminal.sees("No run yet");
    let mut serve = lab
        .command(&["serve", "--port", "0"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut announced = String::new();
    BufReader::new(serve.stdout.as_mut().unwrap())
        .read_line(&mut announced)
        .unwrap();
    let address = announced
        .split_once("http://")
        .unwrap()
        .1
        .split_whitespace()
        .next()
        .unwrap();
    let mut client = TcpStream::connect(address).unwrap();
    let head = format!(
        "POST /run/main HTTP/1.1\r\nHost: {address}\r\n\
         Content-Type: application/json\r\nContent-Length: 15"
    );
    write!(client, "{head}\r\n\r\n{{\"input\": \"Go\"}}").unwrap();
    terminal.sees("RUNNING").sees("The first").sees("server");

    serve.kill().unwrap();
    serve.wait().unwrap();
    terminal.sees("INTERRUPTED").loses("▶");
}

#[cfg(target_os = "linux")]
#[test]
fn a_lost_terminal_ends_the_inspector_even_without_a_signal() {
    use portable_pty::{PtySize, native_pty_system};
    let (lab, server) = served_lab("");
    server.says(
        "writer",
        [Reply::from("The first words of a long answer").stalled()],
    );
    let pair = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut command = Terminal::command(&lab, RUN);
    command.set_controlling_tty(false);
    let mut inspector = pair.slave.spawn_command(command).unwrap();
    let words = BufReader::new(pair.master.try_clone_reader().unwrap()).split(0x1b);
    assert!(
        words
            .map(Result::unwrap)
            .any(|written| String::from_utf8_lossy(&written).contains("first"))
    );
    drop(pair);
    inspector.wait().unwrap();
    assert_eq!(
        lab.gatewatch(&["runs", "--json"]).rows()[0]["status"],
        "cancelled"
    );
}
