//! What the selection stands for: the place to edit, and the text to copy.

use crate::location::Location;
use crate::model::SCRIPTED;
use crate::run::{Check, Run, Step};
use crate::tui::content::{self, Content, gates, leaves, problems, reader, timeline};
use crate::tui::state::{App, Node, Overlay, Pane, Topic, View};
use crate::workspace::Workspace;

pub fn to_edit(app: &App) -> Result<Location, String> {
    let workspace = &app.project()?.workspace;
    let (run, screen) = (&app.shown.run, &app.screen);
    let row = screen.cursor(screen.focus).selected;
    let shows_an_error = screen.tab == Pane::Problems
        && problems::selected(app).is_some_and(|problem| problem.is_error());
    let location = match (&app.overlay, screen.focus) {
        (Some(Overlay::Reader(open)), _) => match &open.topic {
            Topic::Checks { all, at } => Some(skill_of(workspace, run, &run.checks[all[*at]])),
            Topic::Binding(binding) => Some(binding.location.clone()),
            Topic::Problem(problem) => Some(problem.location.clone()),
            Topic::Step(step) => maker_of(workspace, run, *step),
            Topic::Help | Topic::Report { .. } => None,
        },
        (_, focus) if focus == Pane::Problems || shows_an_error => {
            problems::selected(app).map(|problem| problem.location.clone())
        }
        (_, Pane::Gates) => gates::gates(app).get(row).and_then(|gate| match gate {
            gates::Gate::Part { checks, .. } => {
                Some(skill_of(workspace, run, &run.checks[checks[0]]))
            }
            _ => gate.location(run).cloned(),
        }),
        (_, Pane::Timeline) => timeline::steps(run)
            .get(row)
            .and_then(|step| maker_of(workspace, run, *step)),
        _ => of_output(app),
    };
    location.ok_or_else(|| "Nothing that is selected comes from a file.".to_owned())
}

/// The rule that the shown attempt breaks, or else the agent's prompt.
fn of_output(app: &App) -> Option<Location> {
    let run = &app.shown.run;
    let agent = match app.shown.node() {
        Node::Task(task) => run.header.snapshot.agent(&run.tasks[task].start.agent)?,
        Node::Agent(index) => run.header.snapshot.agents.get(index)?,
    };
    if app.screen.view == View::Raw && agent.provider == SCRIPTED {
        let topology = app.project.as_ref()?.topology(&run.header.topology)?;
        let script = topology
            .files
            .iter()
            .find(|file| file.path.starts_with("replies/"))?;
        let line = script.text.lines().position(|line| {
            line.strip_prefix(&agent.id)
                .is_some_and(|rest| rest.starts_with(':'))
        });
        return Some(Location {
            file: script.path.clone(),
            line: line.unwrap_or(0) + 1,
            column: 1,
        });
    }
    let shape = app
        .shown
        .attempt()
        .filter(|_| app.screen.view != View::Request)
        .and_then(|(task, attempt)| app.shown.shape(&task.attempts[attempt]));
    let rule = shape.and_then(|shape| shape.errors.iter().find_map(|error| error.rule.as_ref()));
    Some(
        rule.map_or(&agent.prompt_location, |rule| &rule.location)
            .clone(),
    )
}

/// The skill to mend: of a composed one, the part that objected.
fn skill_of(workspace: &Workspace, run: &Run, check: &Check) -> Location {
    let blamed = leaves(run, check)
        .into_iter()
        .max_by_key(|leaf| leaf.outcome())
        .unwrap_or(check);
    workspace
        .skills
        .get(&blamed.start.skill)
        .map_or(&run.binding_of(check).skill_location, |skill| {
            &skill.location
        })
        .clone()
}

fn maker_of(workspace: &Workspace, run: &Run, step: Step) -> Option<Location> {
    let owner = timeline::owner(run, step);
    let name = match step {
        Step::Call(call) if owner.for_check.is_some() || owner.for_tool.is_some() => {
            Some(&run.calls[call].start.speaker)
        }
        Step::Tool(tool) => Some(&run.tools[tool].start.name),
        _ => None,
    };
    let skill = name
        .and_then(|name| workspace.skills.get(name))
        .map(|skill| &skill.location);
    skill
        .or_else(|| {
            Some(
                &run.header
                    .snapshot
                    .agent(&run.tasks[owner.task].start.agent)?
                    .prompt_location,
            )
        })
        .cloned()
}

pub fn to_copy(app: &App) -> String {
    let (run, screen) = (&app.shown.run, &app.screen);
    if let Some(Overlay::Reader(open)) = &app.overlay {
        return reader::doc(app, &open.topic).plain_text();
    }
    let pane = if screen.focus == Pane::Agents {
        Pane::Output
    } else {
        screen.focus
    };
    let attempt = app
        .shown
        .attempt()
        .map(|(task, attempt)| &task.attempts[attempt]);
    let exact = match (pane, screen.view) {
        (Pane::Output, View::Answer) => attempt
            .and_then(|attempt| run.answer(attempt))
            .map(str::to_owned),
        (Pane::Output, View::Raw) => attempt
            .and_then(|attempt| run.reply(attempt))
            .map(str::to_owned),
        (Pane::Output, View::Request) => attempt.and_then(|attempt| {
            Some(
                run.latest_call(attempt)?
                    .exchanges
                    .last()?
                    .request
                    .body
                    .clone(),
            )
        }),
        (Pane::Final, _) => run.summary.as_ref().and_then(|summary| summary.annotated()),
        (Pane::Problems, _) => problems::selected(app).map(|problem| problem.render(false)),
        (Pane::Runs, _) => app.selected_run().map(|row| row.run_id.clone()),
        _ => None,
    };
    exact.unwrap_or_else(|| match content::of(app, pane, 100) {
        Content::Doc(doc) => doc.plain_text(),
        Content::List(list) => (0..list.length)
            .map(&list.row)
            .map(|row| format!("{}  {}\n", row.left.text(), row.right.text()))
            .collect(),
    })
}
