//! Choosing what to run: the topology, the input and the model.

use super::{Attempted, dialogs, editing, running};
use crate::engine::reach;
use crate::gate::check_input;
use crate::model::SCRIPTED;
use crate::report::model_name;
use crate::text::{counted, one_line};
use crate::tui::jobs::Jobs;
use crate::tui::state::{App, Choice, EditorUse, Overlay, PickerUse, Project, Prompt, PromptUse};
use crate::tui::text::{Styled, Tone};
use crate::workspace::TopologyEntry;

pub fn open_launcher(app: &mut App) -> Attempted {
    let topologies = &app.project()?.workspace.topologies;
    let shown = topologies
        .iter()
        .find(|entry| entry.name == app.shown.run.header.topology);
    let topology = shown
        .or(topologies.first())
        .ok_or("This workspace has no topology to run.")?
        .name
        .clone();
    offer(app, topology, None)
}

/// Runs `input`. Without one, or if it is refused, the editor opens.
pub fn launch_at_once(
    app: &mut App,
    jobs: &mut Jobs,
    topology: String,
    input: Option<String>,
) -> Attempted {
    let Some(input) = input else {
        return offer(app, topology, None);
    };
    running::run_now(app, jobs, topology.clone(), input.clone())
        .or_else(|refusal| offer(app, topology, Some(input)).and(Err(refusal)))
}

/// Opens the editor on `topology`, with `typed` or else the first of its offers.
fn offer(app: &mut App, topology: String, typed: Option<String>) -> Attempted {
    let project = app.project()?;
    let shown = Some(&app.shown.run.header)
        .filter(|header| header.topology == topology && !header.run_id.is_empty());
    // A history that cannot be read says so in the Runs pane.
    let earlier = project
        .session
        .history()
        .recent_inputs(&topology)
        .unwrap_or_default();
    let earlier = shown
        .map(|header| header.input.clone())
        .into_iter()
        .chain(earlier)
        .map(|input| ("an earlier input".to_owned(), input));
    let sets = project
        .workspace
        .evals
        .iter()
        .filter(|set| set.target == topology);
    let cases = sets
        .flat_map(|set| &set.cases)
        .map(|case| (format!("eval case {}", case.id), case.input.clone()));
    let redactor = project.session.redactor();
    let mut offers = Vec::from_iter(
        app.drafts
            .input
            .clone()
            .map(|draft| ("your draft".to_owned(), draft)),
    );
    for (source, input) in earlier.chain(cases) {
        if !input.is_empty()
            && !redactor.finds(&input)
            && !offers.iter().any(|(_, known)| *known == input)
        {
            offers.push((source, input));
        }
    }
    let text = typed
        .clone()
        .or_else(|| Some(offers.first()?.1.clone()))
        .unwrap_or_default();
    editing::open(
        app,
        EditorUse::Input {
            topology,
            offers,
            offered: 0,
        },
        &text,
        typed.is_none(),
    );
    Ok(())
}

pub fn step_topology(app: &mut App, by: isize) -> Attempted {
    let Some(Overlay::Editor(editor)) = &app.overlay else {
        return Ok(());
    };
    let EditorUse::Input { topology, .. } = &editor.purpose else {
        return Ok(());
    };
    let all = &app.project()?.workspace.topologies;
    let at = all
        .iter()
        .position(|entry| entry.name == *topology)
        .unwrap_or(0);
    let next = all
        .get((at + all.len()).saturating_add_signed(by) % all.len().max(1))
        .ok_or("This workspace has no topology to run.")?;
    let typed = (!editor.area.is_empty() && !editor.is_as_offered()).then(|| editor.text());
    offer(app, next.name.clone(), typed)
}

pub fn step_offer(app: &mut App, by: isize) {
    let Some(Overlay::Editor(editor)) = app
        .overlay
        .take_if(|open| matches!(open, Overlay::Editor(editor) if editor.has_offers()))
    else {
        return;
    };
    let step = if editor.is_as_offered() { by } else { 0 };
    if let EditorUse::Input {
        topology,
        offers,
        offered,
    } = editor.purpose
    {
        let offered = (offered + offers.len()).saturating_add_signed(step) % offers.len();
        let text = offers[offered].1.clone();
        editing::open(
            app,
            EditorUse::Input {
                topology,
                offers,
                offered,
            },
            &text,
            true,
        );
    }
}

/// What `input_schema` makes of `input`, and the hosts and programs that the run would use.
pub fn remarks(project: &Project, name: &str, input: &str) -> Vec<Styled> {
    let bad = |text: &str| Styled::new(format!("✗ {text}"), Tone::Bad);
    let topology = match project
        .workspace
        .topology(name)
        .map(|entry| &entry.resolved)
    {
        Ok(Ok(topology)) => topology,
        Ok(Err(errors)) => {
            return errors.iter().map(|error| bad(&error.to_string())).collect();
        }
        Err(unknown) => return vec![bad(&unknown)],
    };
    let mut remarks: Vec<Styled> = topology
        .blockers
        .iter()
        .map(|blocker| bad(&blocker.message))
        .collect();
    remarks.extend(
        topology
            .input_schema
            .iter()
            .flat_map(|schema| editing::verdict_lines("input_schema", &check_input(schema, input))),
    );
    let reach = reach(topology, &project.overrides());
    let labelled = |label, text: &str| Styled::new(label, Tone::Dim).with(text, Tone::Plain);
    remarks.extend(reach.models.iter().map(|(user, model)| {
        match project.workspace.providers.host(&model.provider) {
            _ if model.provider == SCRIPTED => labelled("plays ", "scripted replies"),
            Some(host) => labelled("calls ", &host).with(
                format!(" for {}", model_name(&model.provider, &model.name)),
                Tone::Dim,
            ),
            None => bad(&format!("`{user}` has no known provider")),
        }
    }));
    remarks.dedup();
    remarks.extend(
        reach
            .programs
            .iter()
            .map(|program| labelled("uses  ", program)),
    );
    remarks
}

pub fn pick_topology(app: &mut App) -> Attempted {
    let project = app.project()?;
    let choice = |entry: &TopologyEntry| {
        let detail = match &entry.resolved {
            Ok(topology) => {
                let description = one_line(&project.session.redactor().text(&topology.description));
                Styled::new(
                    if description.is_empty() {
                        counted(topology.root.walk().len(), "agent")
                    } else {
                        description
                    },
                    Tone::Dim,
                )
            }
            Err(errors) => Styled::new(format!("✗ {}", counted(errors.len(), "error")), Tone::Bad),
        };
        Choice {
            name: entry.name.clone(),
            detail,
        }
    };
    let choices: Vec<Choice> = project.workspace.topologies.iter().map(choice).collect();
    let selected = choices
        .iter()
        .position(|choice| choice.name == app.shown.run.header.topology);
    dialogs::open_picker(app, PickerUse::Topology, choices, selected.unwrap_or(0));
    Ok(())
}

pub fn pick_model(app: &mut App) -> Attempted {
    let project = app.project()?;
    let (providers, redactor) = (&project.workspace.providers, project.session.redactor());
    let choice = |id: &str, detail: &str| Choice {
        name: id.to_owned(),
        detail: Styled::new(redactor.text(detail), Tone::Dim),
    };
    let mut choices = vec![choice(
        "as declared",
        "each agent and judge keeps its own model",
    )];
    choices.extend(
        providers
            .ids()
            .into_iter()
            .map(|id| choice(id, &providers.host(id).unwrap_or_default())),
    );
    let selected = choices.iter().position(|choice| {
        project
            .model
            .as_ref()
            .is_some_and(|(provider, _)| *provider == choice.name)
    });
    dialogs::open_picker(app, PickerUse::Provider, choices, selected.unwrap_or(0));
    Ok(())
}

pub fn choose_provider(app: &mut App, provider: Option<String>) -> Attempted {
    let project = app.project_mut()?;
    match provider {
        Some(provider) if provider != SCRIPTED => {
            let chosen = project
                .model
                .as_ref()
                .filter(|(chosen, _)| *chosen == provider)
                .map(|(_, model)| model);
            let topologies = project
                .workspace
                .topologies
                .iter()
                .filter_map(|entry| entry.resolved.as_ref().ok());
            let mut declared = topologies
                .flat_map(|topology| topology.root.walk())
                .filter(|agent| agent.model.provider.as_ref() == Some(&provider));
            let offered = chosen.or_else(|| declared.find_map(|agent| agent.model.name.as_ref()));
            let mut area = dialogs::text_area(offered.map_or("", String::as_str));
            area.select_all();
            area.set_placeholder_text("its name; empty keeps each agent's own");
            app.overlay = Some(Overlay::Prompt(Box::new(Prompt {
                purpose: PromptUse::Model { provider },
                area,
                under: None,
            })));
        }
        provider => project.model = provider.map(|provider| (provider, String::new())),
    }
    Ok(())
}
