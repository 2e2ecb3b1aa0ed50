//! The Timeline pane: a bar for each model call and tool call, from when it began to when it ended.
//! Selecting one shows its attempt in Output. The caption says what the retries have cost.

use crate::location::Location;
use crate::report::tree::{CallNode, ToolNode};
use crate::run::{Call, Owner, ReplySource, Run, Step, TimeSpan};
use crate::tui::base::{AgentRow, Ink, List, ListRow, Pane, Scene, Styled, compact};
use crate::tui::calls;
use crate::workspace::Workspace;

/// The width of the time and the tokens together.
const FIGURES_WIDTH: usize = 18;

/// Calls and tool calls, in the order in which they began.
fn steps(run: &Run) -> Vec<Step> {
    let calls = run
        .calls
        .iter()
        .map(|call| (call.span.start_us, Step::Call(call.start.call)));
    let tools = run
        .tools
        .iter()
        .map(|tool| (tool.span.start_us, Step::Tool(tool.start.tool)));
    let mut steps: Vec<_> = calls.chain(tools).collect();
    steps.sort_by_key(|(start, _)| *start);
    steps.into_iter().map(|(_, step)| step).collect()
}

pub fn selected(scene: &Scene) -> Option<Step> {
    let index = scene.screen.cursor(Pane::Timeline).selected;
    steps(&scene.viewed.run).get(index).copied()
}

/// Shows in Output the attempt that the selected step belongs to.
pub fn reveal_selected(scene: &mut Scene) {
    if let Some(step) = selected(scene) {
        let owner = owner(&scene.viewed.run, step);
        scene.reveal(AgentRow::Task(owner.task), owner.attempt);
    }
}

/// Where the skill that made a step is declared, or else the prompt of the step's agent.
pub fn file_of(workspace: &Workspace, run: &Run, step: Step) -> Option<Location> {
    let owner = owner(run, step);
    let skill = match step {
        Step::Call(call) if owner.for_check.is_some() || owner.for_tool.is_some() => {
            workspace.skills.get(&run.calls[call].start.speaker)
        }
        Step::Tool(tool) => workspace.skills.get(&run.tools[tool].start.name),
        _ => None,
    };
    if let Some(skill) = skill {
        return Some(skill.location.clone());
    }
    let agent = run
        .header
        .snapshot
        .agent(&run.tasks[owner.task].start.agent)?;
    Some(agent.prompt_location.clone())
}

pub fn list(scene: &Scene, width: usize) -> List<'_> {
    let steps = steps(&scene.viewed.run);
    List {
        length: steps.len(),
        row: Box::new(move |index| row(scene, steps[index], width)),
        empty: "No call has been made.",
    }
}

fn owner(run: &Run, step: Step) -> Owner {
    match step {
        Step::Call(call) => run.calls[call].start.owner,
        Step::Tool(tool) => run.tools[tool].start.owner,
        Step::Check(check) => run.checks[check].start.owner,
    }
}

fn is_retry(run: &Run, owner: Owner) -> bool {
    let attempt = owner
        .attempt
        .map(|attempt| &run.tasks[owner.task].attempts[attempt]);
    attempt.is_some_and(|attempt| attempt.cause.is_retry())
}

fn row(scene: &Scene, step: Step, width: usize) -> ListRow {
    let run = &scene.viewed.run;
    let owner = owner(run, step);
    let (name, span, cost, failed) = match step {
        Step::Call(id) => {
            let call = CallNode::new(&run.calls[id]);
            (
                call.speaker(),
                call.record.span,
                tokens_of(call.record),
                call.error().is_some(),
            )
        }
        Step::Tool(id) => {
            let tool = ToolNode::new(&run.tools[id]);
            let source = tool.source().unwrap_or_default().to_owned();
            (
                tool.name(),
                tool.record.span,
                source,
                tool.error().is_some(),
            )
        }
        Step::Check(_) => return ListRow::default(),
    };
    let (kind, mut ink) = match step {
        _ if owner.for_check.is_some() => ("check", Ink::Doubt),
        Step::Tool(_) => ("tool ", Ink::Literal),
        _ => ("model", Ink::Key),
    };
    let mut left = Styled::new(format!("{kind} "), Ink::Dim).with(name, Ink::Plain);
    if is_retry(run, owner) {
        left.push(" ↻", Ink::Warn);
        ink = Ink::Warn;
    }
    if failed {
        left.push(" !", Ink::Bad);
    }
    let columns = width.saturating_sub(FIGURES_WIDTH + (width / 3).clamp(21, 32));
    let figures = format!("{:>8}{cost:>10}", calls::took(scene, span));
    let right = bar(scene, span, columns, ink).with(figures, Ink::Dim);
    ListRow { left, right }
}

/// A call's tokens, or why it used none, in at most ten columns.
fn tokens_of(call: &Call) -> String {
    let usage = call.reply.usage;
    match call.start.source {
        ReplySource::Live if usage.input_tokens == 0 => String::new(),
        ReplySource::Live => {
            compact(usage.input_tokens.saturating_add(usage.output_tokens)) + " tok"
        }
        ReplySource::Replayed => "replayed".to_owned(),
        ReplySource::Typed => "given".to_owned(),
    }
}

fn bar(scene: &Scene, span: TimeSpan, columns: usize, ink: Ink) -> Styled {
    let time = span.until(scene.now_us());
    let total = scene.now_us().max(1);
    let column = |us: u64| (us.min(total) as f64 / total as f64 * columns as f64).round() as usize;
    let start = column(time.start).min(columns.saturating_sub(1));
    let end = column(time.end).max(start + 1).min(columns);
    Styled::new(" ".repeat(start), Ink::Dim)
        .with("▇".repeat(end - start), ink)
        .with(" ".repeat(columns - end), Ink::Dim)
}

/// What corrections and revisions, with their checks, have cost.
pub fn caption(scene: &Scene) -> Styled {
    let run = &scene.viewed.run;
    if run.calls.is_empty() {
        return Styled::default();
    }
    let mut time = RetryShare::default();
    let mut tokens = RetryShare::default();
    for call in run
        .calls
        .iter()
        .filter(|call| call.start.source == ReplySource::Live)
    {
        let is_retry = is_retry(run, call.start.owner);
        let span = call.span.until(scene.now_us());
        let usage = call.reply.usage;
        time.add((span.end - span.start) as f64, is_retry);
        tokens.add(
            usage.input_tokens as f64 + usage.output_tokens as f64,
            is_retry,
        );
    }
    let text = format!(
        "↻ retries: {:.0}% of model time, {:.0}% of tokens",
        time.percent(),
        tokens.percent()
    );
    Styled::new(text, Ink::Dim)
}

#[derive(Default)]
struct RetryShare {
    retries: f64,
    all: f64,
}

impl RetryShare {
    fn add(&mut self, amount: f64, is_retry: bool) {
        self.all += amount;
        if is_retry {
            self.retries += amount;
        }
    }

    fn percent(&self) -> f64 {
        100.0 * self.retries / self.all.max(1.0)
    }
}
