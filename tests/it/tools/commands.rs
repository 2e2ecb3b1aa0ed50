//! Commands from a pack.

use std::time::Duration;

use gatewatch::tools::{CommandSpec, OutputParse, ToolOutput};
use serde_json::{Map, json};
use tempfile::TempDir;

use super::AMPLE;
use super::processes::{program, started, until, until_all_are_gone};

fn command(folder: &TempDir, argv: &[&str]) -> CommandSpec {
    let program = program(folder.path(), argv);
    CommandSpec {
        program,
        timeout: AMPLE,
        max_output_bytes: 1 << 20,
        parse: OutputParse::Text,
    }
}

async fn shell(script: &str, stdin: &str, parse: OutputParse) -> ToolOutput {
    let folder = TempDir::new().unwrap();
    CommandSpec {
        parse,
        ..command(&folder, &["sh", "-c", script])
    }
    .run(&Map::new(), stdin)
    .await
}

#[tokio::test]
async fn a_placeholder_fills_exactly_one_argument() {
    let folder = TempDir::new().unwrap();
    let spec = command(
        &folder,
        &[
            "printf",
            "[%s]",
            "{path}",
            "--limit={n}/{n}",
            "{}",
            "{a: 1}",
        ],
    );
    assert_eq!(spec.placeholders(), ["path", "n"]);
    let arguments = json!({"path": "my file; $HOME {n}", "n": 3});
    let output = spec.run(arguments.as_object().unwrap(), "").await;
    assert_eq!(output.text, "[my file; $HOME {n}][--limit=3/3][{}][{a: 1}]");
    assert_eq!(
        spec.run(&Map::new(), "").await.error.unwrap(),
        "`printf` needs a value for `path`, `n`"
    );
}

#[tokio::test]
async fn large_input_blocks_neither_a_reader_nor_a_program_that_ignores_it() {
    let input = "né\n".repeat(200_000);
    assert_eq!(shell("cat", &input, OutputParse::Text).await.text, input);
    assert_eq!(
        shell("echo done", &input, OutputParse::Text).await.text,
        "done\n"
    );
}

#[tokio::test]
async fn a_non_zero_exit_keeps_its_output_beside_the_error() {
    let output = shell("echo verdict; echo why >&2; exit 3", "", OutputParse::Json).await;
    assert_eq!(
        (output.text.as_str(), output.log.as_str()),
        ("verdict\n", "why\n")
    );
    assert_eq!(
        output.error.unwrap(),
        "`sh` exited with code 3. Its log ends:\nwhy"
    );
}

#[tokio::test]
async fn a_crash_or_too_much_output_leaves_no_text() {
    for (script, cause) in [
        ("echo pass; kill -9 $$", "was killed"),
        ("yes pass", "more than its limit"),
    ] {
        let output = shell(script, "", OutputParse::Text).await;
        assert_eq!(output.text, "");
        assert!(output.error.unwrap().contains(cause));
    }
}

#[tokio::test]
async fn a_timeout_leaves_no_text() {
    let folder = TempDir::new().unwrap();
    let spec = command(&folder, &["sh", "-c", "echo pass; sleep 600"]);
    let output = CommandSpec {
        timeout: Duration::from_millis(200),
        ..spec
    }
    .run(&Map::new(), "")
    .await;
    assert_eq!(
        (output.text.as_str(), output.error.unwrap().as_str()),
        ("", "`sh` timed out after 200ms")
    );
}

#[tokio::test]
async fn output_is_parsed_as_declared() {
    assert_eq!(
        shell("cat", "a\r\n\nb\n", OutputParse::Lines).await.text,
        r#"["a","b"]"#
    );
    assert_eq!(
        shell("cat", r#"{"n": 1.50}"#, OutputParse::Json).await.text,
        r#"{"n": 1.50}"#
    );
    let broken = shell("cat", r#"{"n": 1"#, OutputParse::Json).await;
    assert!(broken.text.is_empty() && broken.error.unwrap().contains("not JSON"));
}

#[tokio::test]
async fn a_process_left_behind_neither_blocks_the_result_nor_survives() {
    let folder = TempDir::new().unwrap();
    let spec = command(
        &folder,
        &["sh", "-c", "sleep 600 & echo $! >pids; echo done"],
    );
    assert_eq!(spec.run(&Map::new(), "").await.text, "done\n");
    until_all_are_gone(folder.path()).await;
}

#[tokio::test]
async fn dropping_the_run_ends_its_process_group() {
    let folder = TempDir::new().unwrap();
    let spec = command(
        &folder,
        &["sh", "-c", "trap '' TERM; sleep 600 & echo $! >pids; wait"],
    );
    let arguments = Map::new();
    tokio::select! {
        _ = spec.run(&arguments, "") => panic!("the command should still be running"),
        () = until("it has started", || !started(folder.path()).is_empty()) => {}
    }
    until_all_are_gone(folder.path()).await;
}
