//! Measuring a process from outside. Memory and processor time are read from Linux's `/proc`.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::lab::Lab;
use super::timing::Times;

/// Times a command from spawn to exit, with its output read through pipes.
pub fn time(command: &mut Command, exit_code: i32) -> Duration {
    let began = Instant::now();
    let output = command.output().unwrap();
    let took = began.elapsed();
    assert_eq!(
        output.status.code(),
        Some(exit_code),
        "{command:?}: {output:?}"
    );
    took
}

pub fn times(lab: &Lab, count: usize, arguments: &[&str]) -> Times {
    Times::of(count, |_| time(&mut lab.command(arguments), 0))
}

/// A command's peak memory in MiB. It is polled, because the figure from `wait4` starts at the size
/// of the parent.
pub fn peak_memory(command: &mut Command) -> f64 {
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut peak = f64::NAN;
    while let Some(now) = memory(child.id(), "VmHWM") {
        peak = now;
        std::thread::sleep(Duration::from_micros(200));
    }
    assert!(child.wait().unwrap().success(), "{command:?}");
    peak
}

/// A line of the process's status, in MiB.
pub fn memory(process: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(field))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}

/// The processor time that a process's living threads have used.
pub fn processor_time(process: u32) -> Duration {
    let of_thread = |thread: fs::DirEntry| {
        let figures = fs::read_to_string(thread.path().join("schedstat")).unwrap();
        Duration::from_nanos(figures.split(' ').next().unwrap().parse().unwrap())
    };
    fs::read_dir(format!("/proc/{process}/task"))
        .unwrap()
        .flatten()
        .map(of_thread)
        .sum()
}
