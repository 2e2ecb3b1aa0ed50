//! From just before a file is written until the terminal has been sent the result.

use std::time::{Duration, Instant};

use crate::support::lab::Lab;
use crate::support::terminal::Terminal;
use crate::support::timing::{Times, report};

/// Writes a file for the nth time, and gives what the screen will then show.
type Save = fn(&Lab, usize) -> String;

const SAVES: [(&str, Save); 3] = [
    ("a topology edited", |lab, turn| {
        lab.team(0, &format!("lead-{turn}-x"));
        format!("lead-{turn}-x")
    }),
    ("a schema broken or mended", |lab, turn| {
        let (text, shown) = if turn % 2 == 0 {
            ("{\"type\": \"object\"}", "✓ watching")
        } else {
            ("{\"type\": }", "1 error")
        };
        lab.write("schemas/report-0.json", text);
        shown.to_owned()
    }),
    ("workspace.yaml edited", |lab, turn| {
        lab.workspace(&format!("name-{turn}-x"));
        format!("name-{turn}-x")
    }),
];

pub fn measure() {
    for files in [100, 1000, 10_000] {
        let lab = Lab::of_files(files);
        let mut terminal = Terminal::launch(&lab, &[]);
        terminal.wait_for("✓ watching");
        for (name, save) in SAVES {
            terminal.watch(Duration::from_millis(500));
            let times = Times::of(if files > 1000 { 10 } else { 60 }, |turn| {
                terminal.watch(Duration::from_millis(40));
                let began = Instant::now();
                terminal
                    .wait_for(&save(&lab, turn))
                    .saturating_duration_since(began)
            });
            report(format!("save to screen, {files} files, {name}"), times);
        }
    }
}
