//! What is said below an input before it is run.

use crate::engine::reach;
use crate::gate::check_input;
use crate::model::{MOCK, SCRIPTED};
use crate::report::tree::model_name;
use crate::tui::base::{Ink, Project, Styled};
use crate::tui::dialogs;
use crate::tui::trust::spelled;

/// What `input_schema` makes of `input`, and the hosts and programs that the run would use.
pub fn remarks_on(project: &Project, topology: &str, input: &str) -> Vec<Styled> {
    let entry = match project.workspace.topology(topology) {
        Ok(entry) => entry,
        Err(unknown) => return vec![obstacle(unknown)],
    };
    let topology = match &entry.resolved {
        Ok(topology) => topology,
        Err(errors) => return errors.iter().map(obstacle).collect(),
    };
    let mut remarks = Vec::new();
    for blocker in &topology.blockers {
        remarks.push(obstacle(&blocker.message));
    }
    if let Some(schema) = &topology.input_schema {
        remarks.extend(dialogs::schema_remarks(
            "input_schema",
            &check_input(schema, input),
        ));
    }
    let reach = reach(topology, &project.overrides());
    for (user, model) in &reach.models {
        let remark = if model.provider == SCRIPTED {
            labelled("plays ", "scripted replies")
        } else if model.provider == MOCK {
            labelled("plays ", "made-up replies")
        } else if let Some(host) = project.workspace.providers.host(&model.provider) {
            let name = model_name(&model.provider, &model.name);
            let mut remark = labelled("calls ", &host).with(format!(" for {name}"), Ink::Dim);
            if let Some(key) = project.workspace.providers.key_variable(&model.provider) {
                remark.push(format!(", with ${{{key}}}"), Ink::Dim);
            }
            remark
        } else {
            obstacle(format!("`{user}` has no known provider"))
        };
        remarks.push(remark);
    }
    remarks.dedup();
    let redactor = project.session.redactor();
    for program in &reach.programs {
        remarks.push(labelled("uses  ", &spelled(&redactor.text(program))));
    }
    remarks
}

fn obstacle(text: impl std::fmt::Display) -> Styled {
    Styled::new(format!("✗ {text}"), Ink::Bad)
}

fn labelled(label: &str, text: &str) -> Styled {
    Styled::new(label, Ink::Dim).with(text, Ink::Plain)
}
