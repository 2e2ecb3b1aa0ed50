//! A binding as the workspace resolves it, and whether it has been seen to catch a canary.

use crate::gate::Trigger;
use crate::run::{BindingSnapshot, Run};
use crate::tui::base::{Background, BackgroundResult, Doc, Lane, Scene};

/// The bindings of one topology that have caught a canary as they are now.
#[derive(Default)]
pub struct ProvenBindings {
    pub topology: String,
    /// Each binding's skill and trigger.
    pub bindings: Vec<(String, Trigger)>,
}

impl ProvenBindings {
    pub(super) fn includes(&self, run: &Run, binding: &BindingSnapshot) -> bool {
        let is_it = |(skill, trigger): &(String, Trigger)| {
            *skill == binding.skill && *trigger == binding.trigger
        };
        self.topology == run.header.topology && self.bindings.iter().any(is_it)
    }
}

/// Starts to look for the viewed topology's proven bindings, which ends in `ProvenBindingsFound`.
pub fn look_up_proven(scene: &Scene, background: &mut Background) {
    let Some(project) = &scene.project else {
        return;
    };
    let Some(topology) = scene.topology().cloned() else {
        return;
    };
    let history = project.session.history();
    let workspace = project.workspace.clone();
    background.compute(Lane::ProvenBindings, move |_| {
        let proven = crate::eval::proven_bindings(&history, &workspace, &topology);
        let mut bindings = Vec::new();
        for (binding, is_proven) in topology.bindings.iter().zip(proven.unwrap_or_default()) {
            if is_proven {
                bindings.push((binding.skill.id.clone(), binding.trigger));
            }
        }
        BackgroundResult::ProvenBindingsFound {
            topology: topology.name.clone(),
            bindings,
        }
    });
}

pub fn add_binding(
    doc: &mut Doc<'_>,
    scene: &Scene,
    proven: &ProvenBindings,
    binding: &BindingSnapshot,
) {
    let skill = format!(
        "{}, {} ({})",
        binding.skill, binding.kind, binding.skill_location
    );
    doc.field("skill", skill);
    doc.field("declared", binding.location.to_string());
    doc.field("trigger", binding.trigger.name());
    match &binding.scope {
        Some(agents) => doc.field("scope", agents.join(", ")),
        None => doc.field("scope", "every agent"),
    }
    doc.field("mode", binding.mode.name());
    doc.field("max_retries", binding.max_retries.to_string());
    if proven.includes(&scene.viewed.run, binding) {
        doc.field("proven", "yes: it has caught a canary");
    } else if scene.project.is_some() {
        doc.field("proven", "no: it has caught no canary as it is now");
    }
}
