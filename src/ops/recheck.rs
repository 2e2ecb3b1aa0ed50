//! Today's schemas tried on every stored output, with no model call.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::ControlFlow;

use rayon::prelude::*;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::Session;
use super::report::{Report, Span, Tone, short_id};
use crate::gate::{Schema, ShapeError, judge_shape};
use crate::redact::Redactor;
use crate::run::TaskId;
use crate::store::{self, Output, OutputGroup};
use crate::text::counted;

/// How many bytes of replies are in memory at a time.
const BATCH: usize = 1 << 20;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Recheck {
    pub checked: usize,
    /// Newest first, as is `newly_passing`.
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
    /// Today's.
    pub errors: Vec<ShapeError>,
}

/// It blocks. Once `cancel` is cancelled it returns early, with a result that is to be thrown away.
pub fn recheck(session: &Session, cancel: &CancellationToken) -> Result<Recheck, store::Error> {
    let (history, workspace, redactor) = (session.history(), session.workspace(), session.redactor());
    let (mut result, mut changed) = (Recheck::default(), Vec::new());
    for group in history.output_groups()? {
        let Ok(entry) = workspace.topology(&group.topology) else { continue };
        let Ok(topology) = &entry.resolved else {
            result.unchecked.insert(group.topology);
            continue;
        };
        let Some(agent) = topology.root.walk().into_iter().find(|agent| agent.id == group.agent) else {
            continue;
        };
        let schema = agent.output_schema.as_deref();
        if schema.is_some() || !group.schema_hash.is_empty() {
            result.checked += group.count;
        }
        if schema.map_or("", Schema::hash) == group.schema_hash || cancel.is_cancelled() {
            continue;
        }
        let judge = |output| judge(output, &group, schema, &redactor);
        let (mut batch, mut bytes) = (Vec::new(), 0);
        history.outputs(&group, |output| {
            bytes += output.reply.len();
            batch.push(output);
            if bytes >= BATCH {
                changed.par_extend(batch.par_drain(..).filter_map(judge));
                bytes = 0;
            }
            if cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        changed.par_extend(batch.into_par_iter().filter_map(judge));
    }
    changed.sort_by_cached_key(|(order, output)| (Reverse(*order), output.task));
    (result.newly_passing, result.newly_failing) =
        changed.into_iter().map(|(_, output)| output).partition(|output| output.errors.is_empty());
    Ok(result)
}

fn judge(
    output: Output,
    group: &OutputGroup,
    schema: Option<&Schema>,
    redactor: &Redactor,
) -> Option<(i64, Changed)> {
    // A run's gates see a reply with its secrets hidden, so this one does too.
    let shape = schema.map(|schema| judge_shape(schema, &redactor.text(&output.reply)));
    if shape.as_ref().is_none_or(|shape| shape.is_valid()) == output.valid {
        return None;
    }
    let Output { order, run_id, task, attempt, .. } = output;
    let mut errors = shape.map(|shape| shape.errors).unwrap_or_default();
    for error in &mut errors {
        // These quote the schema, into which a secret may have been filled.
        for text in error.rule.iter_mut().map(|rule| &mut rule.text).chain([&mut error.message]) {
            *text = redactor.text(text).into_owned();
        }
    }
    let (topology, agent) = (group.topology.clone(), group.agent.clone());
    Some((order, Changed { run_id, topology, agent, task, attempt, errors }))
}

impl Recheck {
    /// Nothing newly fails, and nothing was out of reach.
    pub fn passed(&self) -> bool {
        self.newly_failing.is_empty() && self.unchecked.is_empty()
    }

    pub fn report(&self) -> Report {
        let mut report = Report::default();
        for output in self.newly_failing.iter().chain(&self.newly_passing) {
            let passes = output.errors.is_empty();
            let news = if passes { "now passes" } else { "now fails" };
            let place =
                format!("{}  {} · {}  {news}", short_id(&output.run_id), output.topology, output.agent);
            report.line(0, [Span::mark(passes), Tone::Plain.of(place)]);
            output.errors.iter().for_each(|error| super::show::shape_error(&mut report, 4, error));
        }
        for topology in &self.unchecked {
            let message = format!(
                "! `{topology}` has errors, so its outputs were not checked; see `gatewatch validate`"
            );
            report.line(0, [Tone::Warn.of(message)]);
        }
        report.gap();
        let (checked, failing, passing) =
            (counted(self.checked, "stored output"), self.newly_failing.len(), self.newly_passing.len());
        let totals = format!("{checked} checked: {failing} newly failing, {passing} newly passing");
        report.line(0, [Span::mark(self.passed()), Tone::Plain.of(totals)]);
        report
    }
}
