//! Work that could grow with the number of stored runs.

use std::time::{Duration, Instant};

use crate::support::inputs::question;
use crate::support::lab::Lab;
use crate::support::process::{time, times};
use crate::support::terminal::Terminal;
use crate::support::timing::{Times, report};

pub fn measure() {
    for runs in [1000, 10_000] {
        let lab = Lab::of_cases(100);
        time(
            &mut lab.command(&["eval", ".", "cases", "--repeat", &(runs / 100).to_string()]),
            0,
        );
        let launch = |_| {
            let mut terminal = Terminal::launch(&lab, &[]);
            terminal.wait_for("q quit") - terminal.launched
        };
        report(
            format!("launch to first frame, {runs} stored runs"),
            Times::of(20, launch),
        );
        let listed = |_| {
            let mut terminal = Terminal::launch(&lab, &[]);
            terminal.wait_for(" eval ") - terminal.launched
        };
        report("  until the runs are listed", Times::of(20, listed));
        recheck(&lab, runs);
        report("  runs -n 20", times(&lab, 10, &["runs", "-n", "20"]));
        report(
            "  runs --search",
            times(&lab, 10, &["runs", "--search", "day 42"]),
        );
        report("  show", times(&lab, 10, &["show", ".", "last"]));
        report(
            "  one more scripted run",
            times(&lab, 10, &["run", ".", "main", "-i", &question(0)]),
        );
    }
}

fn recheck(lab: &Lab, runs: usize) {
    for (edit, most_confidence, exit_code) in [
        ("no errors", 2.0, 0),
        ("1 error in each", 0.5, 1),
        ("10 errors in each", 0.1, 1),
    ] {
        lab.schema("report", most_confidence);
        let times = Times::of(10, |_| time(&mut lab.command(&["recheck"]), exit_code));
        report(format!("recheck, {runs} outputs of 2 KB, {edit}"), times);
    }
    lab.schema("report", 1.0);
    let mut terminal = Terminal::launch(lab, &[]);
    terminal.wait_for("q quit");
    let mut save = |press_keys: &mut dyn FnMut(&mut Terminal)| {
        terminal.watch(Duration::from_millis(100));
        let began = Instant::now();
        lab.schema("report", 0.5);
        press_keys(&mut terminal);
        let took = terminal.wait_for("edit breaks") - began;
        lab.schema("report", 1.0);
        terminal.wait_until("edit breaks", false);
        took
    };
    report(
        "  in the inspector, from the save to the count",
        Times::of(10, |_| save(&mut |_| ())),
    );
    let mut keys = Vec::new();
    for _ in 0..5 {
        save(&mut |terminal| {
            while !terminal.shows("edit breaks") {
                keys.push(terminal.toggle_zoom());
                terminal.watch(Duration::from_millis(5));
            }
        });
    }
    report("  key to screen meanwhile", Times::from_iter(keys));
}
