//! What `prove` found, as a report.

use super::{CanaryResult, Proof, Unproven};
use crate::gate::Outcome;
use crate::report::{Report, Span, Tone};
use crate::text::{counted, glimpse};

impl Proof {
    pub fn report(&self) -> Report {
        let mut report = Report::default();
        for result in &self.canaries {
            add_result(&mut report, result);
        }
        for Unproven {
            topology,
            skill,
            trigger,
            location,
        } in &self.unproven
        {
            let message = format!("{topology} · {trigger} {skill}: no `expect: fail` canary");
            let place = Tone::Dim.of(format!(" ({location})"));
            report.line(0, [Span::mark(false), Tone::Plain.of(message), place]);
        }
        for error in &self.errors {
            report.line(0, [Tone::Bad.of("error: "), Tone::Plain.of(error)]);
        }
        for warning in &self.warnings {
            report.line(0, [Tone::Warn.of("warning: "), Tone::Plain.of(warning)]);
        }
        report.gap();
        let met = self.canaries.iter().filter(|result| result.met).count();
        let tried = self.canaries.len();
        let unproven = counted(self.unproven.len(), "required binding");
        let mut totals = format!("{met} of {tried} canaries as expected; {unproven} without one");
        if self.scripted {
            totals += " · scripted";
        }
        report.line(0, [Span::mark(self.passed), Tone::Plain.of(totals)]);
        report
    }
}

fn add_result(report: &mut Report, result: &CanaryResult) {
    let outcome = match (result.met, result.expect) {
        (true, Outcome::Pass) => "passed".to_owned(),
        (true, _) => "caught".to_owned(),
        (false, expect) => format!("expected {}, got {}", expect.name(), result.outcome.name()),
    };
    let CanaryResult {
        file,
        topology,
        trigger,
        skill,
        ..
    } = result;
    let canary = Tone::Plain.of(format!("{file}: {outcome}"));
    let binding = Tone::Dim.of(format!("  {topology} · {trigger} {skill}"));
    report.line(0, [Span::mark(result.met), canary, binding]);
    if !result.met {
        report.quote(2, glimpse(&result.reasoning, 400));
    }
}
