//! `serve` on a scripted model and on a loopback one, over a new connection for each request.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::inputs::{PASS, agent, prose, question};
use crate::support::lab::Lab;
use crate::support::model_server::{ModelServer, Reply};
use crate::support::process::memory;
use crate::support::timing::{Times, report, timed};

const MODEL_TIME: Duration = Duration::from_millis(20);

pub fn measure() {
    let lab = Lab::of_cases(1);
    let server = Server::start(&lab);
    for clients in [1, 10] {
        server.load(clients, 200);
        report(
            "  GET /jobs",
            Times::of(20, |_| timed(|| drop(server.ask("GET /jobs", "")))),
        );
        report("  peak memory", server.memory("VmHWM"));
    }
    crowd();
}

/// Rounds of 1,000 jobs, each of an agent and a judge that take 20 ms.
fn crowd() {
    let (mut lab, models) = (Lab::new(), ModelServer::start());
    lab.connect(&models);
    lab.judge("judge");
    lab.set_env("SWARMKIT_JUDGE_MODEL", "lemonade/judge");
    lab.topology("main", agent("lead", "root", "lemonade"), &["judge"]);
    models.answers("lead", |request| {
        Reply::from(prose(request.turn, 2000)).delayed(MODEL_TIME)
    });
    models.answers("judge", |_| Reply::from(PASS).delayed(MODEL_TIME));
    let server = Server::start(&lab);
    for round in 1..=4 {
        server.load(50, 20);
        let stored = lab
            .gatewatch(&["runs", "--json", "--status", "passed", "-n", "10000"])
            .rows()
            .len();
        assert_eq!(stored, round * 1000);
        report(
            format!("  memory, with all {stored} in the history"),
            server.memory("VmRSS"),
        );
    }
}

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(lab: &Lab) -> Self {
        let mut child = lab
            .command(&["serve", "--port", "0", "--quiet"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let greeting = BufReader::new(child.stdout.as_mut().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self {
            child,
            address: greeting.split_once("http://").unwrap().1.to_owned(),
        }
    }

    fn load(&self, clients: usize, jobs_each: usize) {
        let began = Instant::now();
        let client = || Vec::from_iter((0..jobs_each).map(|job| timed(|| self.run(job))));
        let times: Times = std::thread::scope(|scope| {
            let threads = Vec::from_iter((0..clients).map(|_| scope.spawn(client)));
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap())
                .collect()
        });
        let rate = (clients * jobs_each) as f64 / began.elapsed().as_secs_f64();
        report(
            format!("a job from POST to the end of its stream, {clients} at a time"),
            times,
        );
        report("  throughput", format!("{rate:.0} jobs a second"));
    }

    fn memory(&self, field: &str) -> String {
        format!("{:.1} MiB", memory(self.child.id(), field).unwrap())
    }

    fn run(&self, number: usize) {
        let job = self.ask(
            "POST /run/main",
            &json!({"input": question(number)}).to_string(),
        );
        let job: Value = serde_json::from_str(&job).unwrap();
        let events = self.ask(
            &format!("GET /jobs/{}/stream", job["job_id"].as_str().unwrap()),
            "",
        );
        assert!(events.contains("[done] status=completed"), "{events}");
    }

    fn ask(&self, request: &str, body: &str) -> String {
        let (address, length) = (&self.address, body.len());
        let headers = format!(
            "host: {address}\r\ncontent-type: application/json\r\ncontent-length: {length}"
        );
        let mut socket = TcpStream::connect(address).unwrap();
        socket
            .write_all(format!("{request} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes())
            .unwrap();
        let mut response = String::new();
        socket.read_to_string(&mut response).unwrap();
        assert!(response.starts_with("HTTP/1.0 2"), "{response}");
        response.split_once("\r\n\r\n").unwrap().1.to_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
