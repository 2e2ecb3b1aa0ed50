//! `eval` on a scripted model, so that all of the time is gatewatch's own.

use crate::support::lab::Lab;
use crate::support::process::{peak_memory, times};
use crate::support::timing::report;

pub fn measure() {
    for cases in [100, 1000] {
        let (lab, arguments) = (Lab::of_cases(cases), ["eval", ".", "cases"]);
        report(
            format!("eval, {cases} cases of 2 calls"),
            times(&lab, 3, &arguments),
        );
        report(
            "  peak memory",
            format!("{:.1} MiB", peak_memory(&mut lab.command(&arguments))),
        );
    }
}
