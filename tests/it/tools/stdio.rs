//! MCP servers as child processes.

use std::time::Duration;

use futures::future::join_all;
use gatewatch::tools::{MAX_LOG_BYTES, ServerSpec, Servers, ToolOutput, Transport};
use serde_json::Map;
use tempfile::TempDir;

use super::AMPLE;
use super::processes::{is_running, program, started, until, until_all_are_gone};

pub const FAKE_SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/mcp-server.sh");

struct Fake {
    servers: Servers,
    spec: ServerSpec,
    folder: TempDir,
}

impl Fake {
    fn new(mode: &str) -> Self {
        Self::running(&["sh", FAKE_SERVER, mode])
    }

    fn running(argv: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut program = program(folder.path(), argv);
        program.env.insert("DECLARED".into(), "given".into());
        let spec = ServerSpec {
            id: "fake".into(),
            transport: Transport::Stdio(program),
        };
        Self {
            servers: Servers::default(),
            spec,
            folder,
        }
    }

    async fn call(&self, tool: &str) -> ToolOutput {
        self.servers.call(&self.spec, tool, Map::new(), AMPLE).await
    }

    async fn error_of(&self, tool: &str) -> String {
        let output = self.call(tool).await;
        assert_eq!(output.text, "");
        output.error.expect("the call fails")
    }

    fn starts(&self) -> usize {
        started(self.folder.path()).len()
    }

    fn has(&self, file: &str) -> bool {
        self.folder.path().join(file).exists()
    }
}

#[tokio::test]
async fn concurrent_callers_share_one_start_and_one_listing() {
    let fake = Fake::new("plain");
    let tools = join_all((0..8).map(|_| fake.servers.describe(&fake.spec, "ok"))).await;
    assert!(
        tools
            .iter()
            .flatten()
            .filter(|tool| tool.read_only_hint && tool.description == "A tool.")
            .count()
            == 8
    );
    assert!(
        join_all((0..8).map(|_| fake.call("ok")))
            .await
            .iter()
            .all(|output| output.text == "fine")
    );
    assert_eq!(fake.starts(), 1);
    assert_eq!(
        std::fs::read_to_string(fake.folder.path().join("listed")).unwrap(),
        "\n"
    );
}

#[tokio::test]
async fn calls_run_in_parallel() {
    let fake = Fake::new("plain");
    let release = async {
        until("the first call waits", || fake.has("waiting")).await;
        fake.call("release").await
    };
    let (first, second) = tokio::join!(fake.call("wait"), release);
    assert_eq!(
        (first.text.as_str(), second.text.as_str()),
        ("waited", "released")
    );
}

#[tokio::test]
async fn a_server_gets_what_it_declares_and_not_the_whole_environment() {
    assert_eq!(Fake::new("plain").call("env").await.text, "given unset");
}

#[tokio::test]
async fn a_server_without_initialize_is_discovered() {
    let output = Fake::new("newer").call("ok").await;
    assert_eq!((output.text.as_str(), output.error), ("fine", None));
}

#[tokio::test]
async fn log_lines_on_standard_output_are_kept_as_the_log() {
    let output = Fake::new("banner").call("ok").await;
    assert_eq!((output.text.as_str(), output.error), ("fine", None));
    assert_eq!(
        output.log,
        "listening on stdio\n{\"level\":30,\"msg\":\"ready\"}\n\u{fffd}\n"
    );
}

#[tokio::test]
async fn each_call_gets_its_own_part_of_the_log() {
    let fake = Fake::new("plain");
    let (first, second) = (fake.call("log").await.log, fake.call("log").await.log);
    assert_eq!((first.lines().count(), second.lines().count()), (1, 1));
    assert_ne!(first, second);
}

#[tokio::test]
async fn a_flood_on_standard_error_is_cut_and_the_call_goes_on() {
    let output = Fake::new("plain").call("flood").await;
    assert_eq!(output.text, "fine");
    assert!(
        output.log.contains("earlier bytes were not kept") && output.log.contains("more noise")
    );
    assert!(output.log.len() < MAX_LOG_BYTES + 100);
}

#[tokio::test]
async fn tool_errors_give_no_text_and_leave_the_server_up() {
    let fake = Fake::new("plain");
    assert_eq!(
        fake.error_of("error").await,
        "the tool reported an error: no such order"
    );
    assert_eq!(
        fake.error_of("other").await,
        "MCP server `fake` refused the call to `other`: unknown tool"
    );
    assert_eq!(fake.starts(), 1);
}

#[tokio::test]
async fn structured_content_is_read_unless_it_repeats_the_text() {
    let fake = Fake::new("plain");
    assert_eq!(fake.call("structured").await.text, r#"{"verdict":"fail"}"#);
    assert_eq!(
        fake.call("both").await.text,
        "Checked.\n{\"verdict\":\"fail\"}"
    );
    assert_eq!(fake.call("wrapped").await.text, "fine");
    for tool in ["word", "inner"] {
        assert_eq!(fake.call(tool).await.text, "fail\n{\"verdict\":\"fail\"}");
    }
}

#[tokio::test]
async fn a_tool_on_the_second_page_is_found() {
    let fake = Fake::new("paged");
    assert!(fake.servers.describe(&fake.spec, "second").await.is_ok());
}

#[tokio::test]
async fn a_cursor_that_never_advances_stops() {
    let fake = Fake::new("stuck");
    let error = fake
        .servers
        .describe(&fake.spec, "frist")
        .await
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "MCP server `fake` has no tool `frist`; it offers `first`"
    );
}

#[tokio::test]
async fn a_server_that_dies_is_reported_with_its_log_and_restarted() {
    let fake = Fake::new("plain");
    let error = fake.error_of("die").await;
    assert!(
        error.contains("exit status: 3") && error.contains("out of memory"),
        "{error}"
    );
    assert_eq!(fake.call("ok").await.text, "fine");
    assert_eq!(fake.starts(), 2);
}

#[tokio::test]
async fn a_death_is_noticed_while_a_grandchild_holds_the_pipes() {
    let error = Fake::new("plain").error_of("orphan").await;
    assert!(error.contains("exit status: 4"), "{error}");
}

#[tokio::test]
async fn a_server_that_hangs_is_reported_with_its_log_killed_and_restarted() {
    let fake = Fake::new("plain");
    fake.call("log").await;
    let output = fake
        .servers
        .call(&fake.spec, "hang", Map::new(), Duration::from_millis(200))
        .await;
    let error = output.error.unwrap();
    assert!(
        error.contains("timed out after 200ms. Its log ends:\ncall "),
        "{error}"
    );
    until_all_are_gone(fake.folder.path()).await;
    assert_eq!(fake.call("ok").await.text, "fine");
}

#[tokio::test]
async fn an_endless_line_is_refused() {
    let fake = Fake::new("plain");
    let error = fake.error_of("endless").await;
    assert!(error.contains("over the limit of 16 MiB"), "{error}");
    assert_eq!(fake.call("ok").await.text, "fine");
}

#[tokio::test]
async fn a_failed_start_names_its_cause_and_is_tried_again() {
    let fake = Fake::new("broken");
    let error = fake.error_of("ok").await;
    assert!(
        error.contains("did not start") && error.contains("no module named checker"),
        "{error}"
    );
    fake.error_of("ok").await;
    assert_eq!(fake.starts(), 2);
    let error = Fake::running(&["./absent"]).error_of("ok").await;
    assert_eq!(
        error,
        "MCP server `fake` did not start: cannot run `./absent`: no such program"
    );
}

#[tokio::test]
async fn a_call_dropped_during_the_start_or_the_call_leaves_the_server_usable() {
    for (mode, sign) in [("slow", "pids"), ("plain", "waiting")] {
        let fake = Fake::new(mode);
        tokio::select! {
            _ = fake.call("wait") => panic!("the call should still be waiting"),
            () = until("the server is busy", || fake.has(sign)) => {}
        }
        std::fs::write(fake.folder.path().join("go"), "").unwrap();
        assert_eq!(fake.call("ok").await.text, "fine");
        assert_eq!(fake.starts(), 1);
    }
}

#[tokio::test]
async fn shutdown_lets_a_server_exit_by_itself() {
    let fake = Fake::new("plain");
    fake.call("ok").await;
    fake.servers.shutdown().await;
    assert!(fake.has("saw-end-of-input"));
    assert!(!is_running(&started(fake.folder.path())[0]));
}

#[tokio::test]
async fn shutdown_ends_a_launcher_that_ignores_end_of_input_and_sigterm() {
    let fake = Fake::new("launcher");
    fake.call("ok").await;
    assert_eq!(fake.starts(), 2);
    fake.servers.shutdown().await;
    until_all_are_gone(fake.folder.path()).await;
}

#[tokio::test]
async fn dropping_the_servers_on_another_thread_ends_the_whole_group() {
    let fake = Fake::new("launcher");
    fake.call("ok").await;
    std::thread::spawn(move || drop(fake.servers))
        .join()
        .unwrap();
    until_all_are_gone(fake.folder.path()).await;
}

#[test]
fn the_servers_may_outlive_their_runtime() {
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    let fake = Fake::new("launcher");
    runtime().block_on(fake.call("ok"));
    drop(fake.servers);
    runtime().block_on(until_all_are_gone(fake.folder.path()));
}

#[tokio::test]
async fn a_request_for_input_is_declined_and_the_connection_stays() {
    let fake = Fake::new("newer");
    let asked = fake.call("ask").await;
    assert_eq!((asked.text.as_str(), asked.error), ("declined", None));
    let starts = fake.starts();
    assert!(fake.error_of("nag").await.contains("kept asking"));
    assert!(fake.error_of("sample").await.contains("call a model"));
    assert_eq!(fake.call("ok").await.text, "fine");
    assert_eq!(fake.starts(), starts);
}
