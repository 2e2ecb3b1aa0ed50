//! A running `gatewatch serve`, and plain HTTP to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::rig::*;

const PATIENCE: Duration = Duration::from_secs(30);

pub struct Served {
    pub child: Child,
    pub address: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{self:#?}"))
    }
}

impl Served {
    pub fn start(rig: &Rig, flags: &[&str]) -> Self {
        Self::logging_to(Stdio::null(), rig, flags)
    }

    pub fn logging_to(log: Stdio, rig: &Rig, flags: &[&str]) -> Self {
        let mut command = rig
            .lab
            .command(&[&["serve", "--port", "0"], flags].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap())
            .read_line(&mut line)
            .unwrap();
        let address = line
            .trim()
            .strip_prefix("Listening on http://")
            .expect("the address")
            .to_owned();
        Self { child, address }
    }

    /// Sends a request in HTTP/1.0, whose reply is never chunked.
    pub fn open(&self, line: &str, headers: &[&str], body: &str) -> BufReader<TcpStream> {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut head = format!("{line} HTTP/1.0\r\nContent-Length: {}\r\n", body.len());
        if !headers.iter().any(|header| header.starts_with("Host:")) {
            head += &format!("Host: {}\r\n", self.address);
        }
        head.extend(headers.iter().map(|header| format!("{header}\r\n")));
        stream
            .write_all(format!("{head}\r\n{body}").as_bytes())
            .unwrap();
        BufReader::new(stream)
    }

    pub fn send(&self, line: &str, headers: &[&str], body: &str) -> Answer {
        let mut text = String::new();
        self.open(line, headers, body)
            .read_to_string(&mut text)
            .unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Answer {
            status: head[9..12].parse().unwrap(),
            head: head.to_owned(),
            body: body.to_owned(),
        }
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send(&format!("GET {path}"), &[], "")
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.send(&format!("POST {path}"), &[], &body.to_string())
    }

    /// Starts a job of `main`, and gives its path.
    pub fn submit(&self) -> String {
        let answer = self.post("/run/main", json!({"input": QUESTION}));
        format!(
            "/jobs/{}",
            answer.json()["job_id"]
                .as_str()
                .unwrap_or_else(|| panic!("{answer:#?}"))
        )
    }

    /// The job at `path`, once it has ended.
    pub fn ended(&self, path: &str) -> Value {
        self.get(&format!("{path}/stream"));
        self.get(path).json()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    crate::support::eventually(|| holds().then_some(()));
}

pub const ANSWER: &str = r#"{"depth": 12.50}"#;

/// Serves a rig with an input check and an answer check, and makes its next run end in each status.
pub fn for_each_status(mut check: impl FnMut(&Served, &str)) {
    let rig = Rig::new(
        shaped("root"),
        &[
            bind("door", "pre_input", "*", 0),
            bind("judge", "post_output", "*", 0),
        ],
    );
    let server = Served::start(&rig, &[]);
    let cases = [
        ("passed", PASS, ANSWER, PASS),
        ("flagged", PASS, ANSWER, FAIL),
        ("unverified", PASS, ANSWER, "{}"),
        ("unverified", PASS, ANSWER, "?"),
        ("invalid", PASS, "12.50 m", PASS),
        ("rejected", FAIL, ANSWER, PASS),
        ("failed", "?", ANSWER, PASS),
    ];
    for (status, door, root, judge) in cases {
        rig.says("door", [door])
            .says("root", [root])
            .says("judge", [judge]);
        check(&server, status);
    }
}

/// A rig whose runs never end by themselves.
pub fn stalling() -> Rig {
    let rig = Rig::new(agent("root"), &[]);
    rig.says("root", [say("Let me see ").stalled()]);
    rig
}
