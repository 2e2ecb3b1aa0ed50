//! An agent as the workspace resolves it.

use crate::report::tree::model_name;
use crate::run::{AgentSnapshot, BindingSnapshot, SchemaSnapshot};
use crate::tui::base::{Doc, Feed, Ink, JsonText, Scene, Styled};

pub fn add_agent<'a>(doc: &mut Doc<'a>, scene: &'a Scene, agent: &'a AgentSnapshot) {
    doc.field("role", &agent.role);
    if agent.provider.is_empty() {
        doc.field("model", "none");
    } else {
        doc.field("model", model_name(&agent.provider, &agent.model));
    }
    for (name, values) in [("skills", &agent.skills), ("depends on", &agent.depends_on)] {
        if !values.is_empty() {
            doc.field(name, values.join(", "));
        }
    }
    match &agent.schema {
        Some(schema) => doc.field("schema", schema_origin(schema)),
        None => doc.field("schema", "none"),
    }
    for binding in &scene.viewed.run.header.snapshot.bindings {
        if binding.covers(&agent.id) {
            let BindingSnapshot {
                skill,
                trigger,
                location,
                ..
            } = binding;
            let mode = binding.mode.name();
            doc.field(
                "check",
                format!("{skill} at {trigger}, {mode} ({location})"),
            );
        }
    }
    doc.gap();
    doc.push(Styled::new("Prompt ", Ink::Strong).with(agent.prompt_location.to_string(), Ink::Dim));
    if agent.prompt.is_empty() {
        doc.text("none", Ink::Dim);
    } else {
        doc.text(&agent.prompt, Ink::Plain);
    }
    // A run does not keep its schemas' text, and today's files speak only for a preview.
    if scene.viewed.feed == Feed::Preview
        && let Some(project) = &scene.project
        && let Some(resolved) = scene
            .topology()
            .and_then(|topology| topology.agent(&agent.id))
        && let Some(schema) = &resolved.output_schema
    {
        doc.heading("output_schema");
        let document = schema.document().to_string();
        let text = project.session.redactor().text(&document).into_owned();
        let name = JsonText::Whole(schema.hash().to_owned());
        doc.push(scene.viewed.cache.json_layout(name, &text).styled());
    }
}

fn schema_origin(schema: &SchemaSnapshot) -> String {
    match &schema.version {
        Some(version) => format!("{}, version {version}", schema.location),
        None => schema.location.to_string(),
    }
}
