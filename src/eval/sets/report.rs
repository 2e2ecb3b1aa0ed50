//! An eval's results as a report.

use super::tally::Gate;
use super::{CaseResult, EvalResults, by_case};
use crate::gate::Trigger;
use crate::report::{Line, Report, Span, Tone, short_id};
use crate::text::{counted, duration};

impl EvalResults {
    pub fn report(&self) -> Report {
        let mut report = Report::default();
        report.heading(format!("{} on {}", self.set, self.target));
        by_case(&self.cases).for_each(|tries| show_case(&mut report, tries));
        if !self.tally.gates.is_empty() {
            let titles = [
                "agent",
                "check",
                "first try",
                "retries",
                "retry tokens",
                "failures",
            ];
            let rows = self.tally.gates.iter().map(gate_row);
            report.gap();
            report.table(
                0,
                [titles.map(|title| Tone::Dim.of(title)).to_vec()]
                    .into_iter()
                    .chain(rows)
                    .collect(),
            );
        }
        report.gap();
        self.warnings.iter().for_each(|warning| {
            report.line(0, [Tone::Warn.of("warning: "), Tone::Plain.of(warning)])
        });
        let passed = by_case(&self.cases)
            .filter(|tries| tries.iter().all(|result| result.passed))
            .count();
        let usage = self.tally.usage;
        let facts = [
            Some(format!(
                "{passed} of {} passed",
                counted(by_case(&self.cases).count(), "case")
            )),
            self.cancelled
                .then(|| "cancelled before the end".to_owned()),
            (!self.flaky.is_empty()).then(|| format!("{} flaky", self.flaky.len())),
            Some(counted(usage.model_calls, "model call")),
            Some(format!("{} tokens", usage.tokens())),
            usage.cost_usd.map(|cost| format!("${cost:.4}")),
            Some(duration(self.duration_ms * 1000)),
        ];
        let facts: Vec<String> = facts.into_iter().flatten().collect();
        report.line(
            0,
            [Span::mark(self.passed), Tone::Plain.of(facts.join(" · "))],
        );
        report
    }
}

fn show_case(report: &mut Report, tries: &[CaseResult]) {
    let passed = tries.iter().filter(|result| result.passed).count();
    let is_flaky = passed > 0 && passed < tries.len();
    let score = (tries.len() > 1).then(|| Tone::Dim.of(format!("  {passed}/{}", tries.len())));
    let name = [
        Span::mark(passed == tries.len()),
        Tone::Plain.of(&tries[0].case),
    ];
    report.line(
        0,
        name.into_iter()
            .chain(score)
            .chain(is_flaky.then(|| Tone::Warn.of(" flaky"))),
    );
    let mut shown = std::collections::HashSet::new();
    for result in tries {
        for reason in result.reasons.iter().filter(|reason| shown.insert(*reason)) {
            let run = result
                .run_id
                .as_ref()
                .map(|id| Tone::Dim.of(format!(" (run {})", short_id(id))));
            report.line(4, [Tone::Plain.of(reason)].into_iter().chain(run));
        }
    }
}

fn gate_row(gate: &Gate) -> Line {
    // The usual trigger goes unnamed, to keep the table narrow.
    let trigger = gate
        .trigger
        .filter(|trigger| *trigger != Trigger::PostOutput);
    let check = trigger.map_or(gate.check.clone(), |trigger| {
        format!("{trigger} {}", gate.check)
    });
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
