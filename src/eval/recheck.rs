//! Today's schemas tried on every stored output, with no model call.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::ControlFlow;

use rayon::prelude::*;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::gate::{Schema, ShapeError, judge_shape, meets_shape};
use crate::redact::Redactor;
use crate::report::tree::FindingNode;
use crate::report::{Report, Span, Tone, finding_line, short_id};
use crate::run::TaskId;
use crate::session::Session;
use crate::store::{self, Output, OutputGroup};
use crate::text::counted;

/// How many bytes of replies are in memory at a time.
const BATCH: usize = 1 << 20;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Recheck {
    pub checked: usize,
    /// Both lists of changed outputs have the newest first.
    pub newly_failing: Vec<Changed>,
    pub newly_passing: Vec<Changed>,
    /// Topologies whose outputs could not be checked, because they have errors today.
    pub unchecked: BTreeSet<String>,
}

/// An output that today's schema judges otherwise than its run did.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Changed {
    pub run_id: String,
    pub topology: String,
    pub agent: String,
    pub task: TaskId,
    pub attempt: usize,
    /// What today's schema finds. Only [`recheck_with_errors`] fills it in.
    pub errors: Vec<ShapeError>,
}

/// Finds the outputs that are judged otherwise today. It blocks. Once `cancel` is cancelled it
/// returns early, with a result that is to be thrown away.
pub fn recheck(session: &Session, cancel: &CancellationToken) -> Result<Recheck, store::Error> {
    compare(session, cancel, |schema, reply, _| {
        (!meets_shape(schema, reply)).then(Vec::new)
    })
}

/// As [`recheck`], with the errors of each output that newly fails, which take most of the time.
pub fn recheck_with_errors(session: &Session) -> Result<Recheck, store::Error> {
    compare(session, &CancellationToken::new(), redacted_errors)
}

fn compare(
    session: &Session,
    cancel: &CancellationToken,
    objection: Objection,
) -> Result<Recheck, store::Error> {
    let history = session.history();
    let workspace = session.workspace();
    let redactor = session.redactor();
    let all_resolve = workspace
        .topologies
        .iter()
        .all(|entry| entry.resolved.is_ok());
    let mut result = Recheck::default();
    let mut changed = Vec::new();
    for group in history.output_groups()? {
        let topology = match workspace
            .topology(&group.topology)
            .map(|entry| &entry.resolved)
        {
            Ok(Ok(topology)) => topology,
            // The topology is gone, unless it is in a file that is too broken to give its name.
            Err(_) if all_resolve => continue,
            _ => {
                result.unchecked.insert(group.topology);
                continue;
            }
        };
        let Some(agent) = topology.agent(&group.agent) else {
            continue;
        };
        let schema = agent.output_schema.as_deref();
        if schema.is_some() || !group.schema_hash.is_empty() {
            result.checked += group.count;
        }
        if schema.map_or("", Schema::hash) == group.schema_hash || cancel.is_cancelled() {
            continue;
        }
        let judge = |output| judge(output, &group, schema, &redactor, objection);
        let (mut batch, mut bytes) = (Vec::new(), 0);
        history.outputs(&group, |output| {
            bytes += output.reply.len();
            batch.push(output);
            if bytes >= BATCH {
                changed.par_extend(batch.par_drain(..).filter_map(judge));
                bytes = 0;
            }
            if cancel.is_cancelled() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        changed.par_extend(batch.into_par_iter().filter_map(judge));
    }
    changed.sort_by_cached_key(|rejudged| (Reverse(rejudged.order), rejudged.output.task));
    for rejudged in changed {
        if rejudged.passes {
            result.newly_passing.push(rejudged.output);
        } else {
            result.newly_failing.push(rejudged.output);
        }
    }
    Ok(result)
}

/// Judges a reply, and gives None if it meets the schema.
type Objection = fn(&Schema, &str, &Redactor) -> Option<Vec<ShapeError>>;

fn redacted_errors(schema: &Schema, reply: &str, redactor: &Redactor) -> Option<Vec<ShapeError>> {
    let mut errors = judge_shape(schema, reply).errors;
    for error in &mut errors {
        // The message and the rule quote the schema, into which a secret may have been filled.
        error.message = redactor.text(&error.message).into_owned();
        if let Some(rule) = &mut error.rule {
            rule.text = redactor.text(&rule.text).into_owned();
        }
    }
    (!errors.is_empty()).then_some(errors)
}

struct Rejudged {
    /// The place of its run in the history.
    order: i64,
    passes: bool,
    output: Changed,
}

/// Gives None for an output that is judged today as its run judged it.
fn judge(
    output: Output,
    group: &OutputGroup,
    schema: Option<&Schema>,
    redactor: &Redactor,
    objection: Objection,
) -> Option<Rejudged> {
    let Output {
        order,
        run_id,
        task,
        attempt,
        valid,
        reply,
    } = output;
    // A run's gates see a reply with its secrets hidden, so this one does too.
    let errors = schema.and_then(|schema| objection(schema, &redactor.text(&reply), redactor));
    if errors.is_none() == valid {
        return None;
    }
    Some(Rejudged {
        order,
        passes: !valid,
        output: Changed {
            run_id,
            topology: group.topology.clone(),
            agent: group.agent.clone(),
            task,
            attempt,
            errors: errors.unwrap_or_default(),
        },
    })
}

impl Recheck {
    /// Nothing newly fails, and nothing was out of reach.
    pub fn passed(&self) -> bool {
        self.newly_failing.is_empty() && self.unchecked.is_empty()
    }

    pub fn report(&self) -> Report {
        let mut report = Report::default();
        for output in &self.newly_failing {
            add_changed(&mut report, output, false);
        }
        for output in &self.newly_passing {
            add_changed(&mut report, output, true);
        }
        for topology in &self.unchecked {
            let message = format!(
                "! `{topology}` has errors, so its outputs were not checked; \
                 see `gatewatch validate`"
            );
            report.line(0, [Tone::Warn.of(message)]);
        }
        report.gap();
        let totals = format!(
            "{} checked: {} newly failing, {} newly passing",
            counted(self.checked, "stored output"),
            self.newly_failing.len(),
            self.newly_passing.len()
        );
        report.line(0, [Span::mark(self.passed()), Tone::Plain.of(totals)]);
        report
    }
}

fn add_changed(report: &mut Report, output: &Changed, passes: bool) {
    let news = if passes { "now passes" } else { "now fails" };
    let place = format!(
        "{}  {} · {}  {news}",
        short_id(&output.run_id),
        output.topology,
        output.agent
    );
    report.line(0, [Span::mark(passes), Tone::Plain.of(place)]);
    for error in &output.errors {
        report.line(4, finding_line(FindingNode::new(error)));
    }
}
