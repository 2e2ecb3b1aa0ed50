//! An eval's results as a report.

use std::collections::HashSet;

use super::tally::GateTally;
use super::{CaseResult, EvalResults, by_case};
use crate::gate::Trigger;
use crate::report::trace::unsourced_note;
use crate::report::tree::{RunNode, price, tokens};
use crate::report::{Line, Report, Span, Tone, short_id};
use crate::text::{counted, duration};

impl EvalResults {
    pub fn report(&self) -> Report {
        let mut report = Report::default();
        report.heading(format!("{} on {}", self.set, self.target));
        for tries in by_case(&self.cases) {
            add_case(&mut report, tries);
        }
        if !self.tally.gates.is_empty() {
            let titles = [
                "agent",
                "check",
                "first try",
                "retries",
                "retry tokens",
                "failures",
            ];
            let mut rows = vec![titles.map(|title| Tone::Dim.of(title)).to_vec()];
            rows.extend(self.tally.gates.iter().map(gate_row));
            report.gap();
            report.table(0, rows);
        }
        report.gap();
        for warning in &self.warnings {
            report.line(
                0,
                [Tone::Warn.of(RunNode::WARNING), Tone::Plain.of(warning)],
            );
        }
        report.line(0, [Span::mark(self.passed), Tone::Plain.of(self.totals())]);
        report
    }

    fn totals(&self) -> String {
        let passed = by_case(&self.cases)
            .filter(|tries| tries.iter().all(|result| result.passed))
            .count();
        let cases = counted(by_case(&self.cases).count(), "case");
        let mut facts = vec![format!("{passed} of {cases} passed")];
        if self.scripted {
            facts.push("scripted".to_owned());
        }
        if self.cancelled {
            facts.push("cancelled before the end".to_owned());
        }
        if !self.flaky.is_empty() {
            facts.push(format!("{} flaky", self.flaky.len()));
        }
        let unsourced = self.cases.iter().map(|result| result.unsourced).sum();
        if unsourced > 0 {
            facts.push(unsourced_note(unsourced));
        }
        let usage = self.tally.usage;
        facts.push(counted(usage.model_calls, "model call"));
        facts.push(tokens(usage.tokens()));
        if let Some(price) = price(usage) {
            facts.push(price);
        }
        facts.push(duration(self.duration_ms * 1000));
        facts.join(" · ")
    }
}

fn add_case(report: &mut Report, tries: &[CaseResult]) {
    let passed = tries.iter().filter(|result| result.passed).count();
    let mut title = vec![
        Span::mark(passed == tries.len()),
        Tone::Plain.of(&tries[0].case),
    ];
    if tries.len() > 1 {
        title.push(Tone::Dim.of(format!("  {passed}/{}", tries.len())));
    }
    if passed > 0 && passed < tries.len() {
        title.push(Tone::Warn.of(" flaky"));
    }
    report.line(0, title);
    let mut shown = HashSet::new();
    for result in tries {
        for reason in &result.reasons {
            if !shown.insert(reason) {
                continue;
            }
            let mut line = vec![Tone::Plain.of(reason)];
            if let Some(id) = &result.run_id {
                line.push(Tone::Dim.of(format!(" (run {})", short_id(id))));
            }
            report.line(4, line);
        }
    }
}

fn gate_row(gate: &GateTally) -> Line {
    // The usual trigger goes unnamed, to keep the table narrow.
    let check = match gate.trigger {
        None | Some(Trigger::PostOutput) => gate.check.clone(),
        Some(trigger) => format!("{trigger} {}", gate.check),
    };
    let tone = if gate.passed_first == gate.judged {
        Tone::Good
    } else {
        Tone::Warn
    };
    let failures: Vec<String> = gate
        .failures
        .iter()
        .map(|(kind, count)| format!("{kind} ×{count}"))
        .collect();
    vec![
        Tone::Plain.of(&gate.agent),
        Tone::Plain.of(check),
        tone.of(format!("{}/{}", gate.passed_first, gate.judged)),
        Tone::Plain.of(gate.retries.to_string()),
        Tone::Plain.of(gate.retry_tokens.to_string()),
        Tone::Plain.of(failures.join(", ")),
    ]
}
