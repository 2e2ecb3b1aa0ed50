//! Choosing a topology to look at, and a model to run on.

use crate::model::is_stand_in;
use crate::text::{counted, one_line};
use crate::tui::base::{ActionResult, Ink, Project, Scene, Styled};
use crate::tui::dialogs::{Choice, LinePrompt, Picker};
use crate::workspace::{TopologyEntry, Workspace};

pub fn topology_picker(scene: &Scene) -> ActionResult<Picker<String>> {
    let project = scene.project()?;
    let topologies = &project.workspace.topologies;
    let choice = |entry: &TopologyEntry| Choice {
        name: entry.name.clone(),
        detail: describe(project, entry),
        value: entry.name.clone(),
    };
    let choices = topologies.iter().map(choice).collect();
    let viewed = topologies
        .iter()
        .position(|entry| entry.name == scene.viewed.run.header.topology);
    Ok(Picker::new(
        &scene.screen,
        "Topology",
        choices,
        viewed.unwrap_or(0),
    ))
}

fn describe(project: &Project, entry: &TopologyEntry) -> Styled {
    let topology = match &entry.resolved {
        Ok(topology) => topology,
        Err(errors) => {
            return Styled::new(format!("✗ {}", counted(errors.len(), "error")), Ink::Bad);
        }
    };
    let description = one_line(&project.session.redactor().text(&topology.description));
    if description.is_empty() {
        Styled::new(counted(topology.root.walk().len(), "agent"), Ink::Dim)
    } else {
        Styled::new(description, Ink::Dim)
    }
}

/// The choices are the providers' ids, after `None` for the models as they are declared.
pub fn provider_picker(scene: &Scene) -> ActionResult<Picker<Option<String>>> {
    let project = scene.project()?;
    let providers = &project.workspace.providers;
    let redactor = project.session.redactor();
    let choice = |id: Option<&str>, detail: &str| Choice {
        name: id.unwrap_or("as declared").to_owned(),
        detail: Styled::new(redactor.text(detail), Ink::Dim),
        value: id.map(str::to_owned),
    };
    let mut choices = vec![choice(None, "each agent and judge keeps its own model")];
    for id in providers.ids() {
        choices.push(choice(Some(id), &providers.host(id).unwrap_or_default()));
    }
    let chosen = project.chosen_model.as_ref().map(|model| &model.provider);
    let selected = choices
        .iter()
        .position(|choice| choice.value.as_ref() == chosen);
    let title = "Provider for every agent and judge";
    Ok(Picker::new(
        &scene.screen,
        title,
        choices,
        selected.unwrap_or(0),
    ))
}

/// The prompt for the name of a model on `provider`. A stand-in for a model has none to ask for.
pub fn model_prompt(project: &Project, provider: &str) -> Option<LinePrompt> {
    if is_stand_in(provider) {
        return None;
    }
    let offered = match &project.chosen_model {
        Some(chosen) if chosen.provider == provider => &chosen.name,
        _ => first_declared_model(&project.workspace, provider).unwrap_or_default(),
    };
    let mut prompt = LinePrompt::new(format!("model on {provider}"), offered);
    prompt.field.select_all();
    prompt
        .field
        .set_placeholder_text("its name; empty keeps each agent's own");
    Some(prompt)
}

fn first_declared_model<'a>(workspace: &'a Workspace, provider: &str) -> Option<&'a str> {
    workspace
        .topologies
        .iter()
        .filter_map(|entry| entry.resolved.as_ref().ok())
        .flat_map(|topology| topology.root.walk())
        .filter(|agent| agent.model.provider.as_deref() == Some(provider))
        .find_map(|agent| agent.model.name.as_deref())
}
