//! `serve` on a scripted model, over a new connection for each request.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::inputs::question;
use crate::support::lab::Lab;
use crate::support::process::memory;
use crate::support::timing::{Times, report, timed};

const JOBS_EACH: usize = 200;

pub fn measure() {
    let lab = Lab::of_cases(1);
    let server = Server::start(&lab);
    for clients in [1, 10] {
        let began = Instant::now();
        let client = || Vec::from_iter((0..JOBS_EACH).map(|job| timed(|| server.run(job))));
        let times: Times = std::thread::scope(|scope| {
            let threads = Vec::from_iter((0..clients).map(|_| scope.spawn(client)));
            threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
        });
        let rate = (clients * JOBS_EACH) as f64 / began.elapsed().as_secs_f64();
        report(format!("a job from POST to the end of its stream, {clients} at a time"), times);
        report("  throughput", format!("{rate:.0} jobs a second"));
        report("  GET /jobs", Times::of(20, |_| timed(|| drop(server.ask("GET /jobs", "")))));
        report("  peak memory", format!("{:.1} MiB", memory(server.child.id(), "VmHWM").unwrap()));
    }
}

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(lab: &Lab) -> Self {
        let mut child =
            lab.command(&["serve", "--port", "0", "--quiet"]).stdout(Stdio::piped()).spawn().unwrap();
        let greeting = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { child, address: greeting.split_once("http://").unwrap().1.to_owned() }
    }

    fn run(&self, number: usize) {
        let job = self.ask("POST /run/main", &json!({"input": question(number)}).to_string());
        let job: Value = serde_json::from_str(&job).unwrap();
        let events = self.ask(&format!("GET /jobs/{}/stream", job["job_id"].as_str().unwrap()), "");
        assert!(events.contains("[done] status=completed"), "{events}");
    }

    fn ask(&self, request: &str, body: &str) -> String {
        let (address, length) = (&self.address, body.len());
        let headers =
            format!("host: {address}\r\ncontent-type: application/json\r\ncontent-length: {length}");
        let mut socket = TcpStream::connect(address).unwrap();
        socket.write_all(format!("{request} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes()).unwrap();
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
