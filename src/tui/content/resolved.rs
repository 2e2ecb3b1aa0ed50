//! Agents and bindings as the workspace resolves them.

use super::{gates, json_or_text};
use crate::report::model_name;
use crate::run::{AgentSnapshot, BindingSnapshot, SchemaSnapshot};
use crate::tui::state::{App, Feed, JsonText};
use crate::tui::text::{Block, Doc, Styled, Tone};

pub fn add_agent<'a>(doc: &mut Doc<'a>, app: &'a App, agent: &'a AgentSnapshot) {
    let header = &app.shown.run.header;
    let project = app
        .project
        .as_ref()
        .filter(|_| app.shown.feed == Feed::Preview);
    let topology = project.and_then(|project| project.topology(&header.topology));
    doc.field("role", &agent.role);
    doc.field(
        "model",
        if agent.provider.is_empty() {
            "none".to_owned()
        } else {
            model_name(&agent.provider, &agent.model)
        },
    );
    for (name, values) in [("skills", &agent.skills), ("depends on", &agent.depends_on)] {
        if !values.is_empty() {
            doc.field(name, values.join(", "));
        }
    }
    doc.field(
        "schema",
        agent
            .schema
            .as_ref()
            .map_or("none".to_owned(), schema_origin),
    );
    for binding in header
        .snapshot
        .bindings
        .iter()
        .filter(|binding| binding.covers(&agent.id))
    {
        doc.field(
            "check",
            format!(
                "{} at {}, {} ({})",
                binding.skill,
                binding.trigger,
                binding.mode.name(),
                binding.location
            ),
        );
    }
    doc.gap();
    doc.push(
        Styled::new("Prompt ", Tone::Strong).with(agent.prompt_location.to_string(), Tone::Dim),
    );
    doc.push(if agent.prompt.is_empty() {
        Block::new("none", Tone::Dim)
    } else {
        Block::new(&agent.prompt, Tone::Plain)
    });
    let resolved = topology.and_then(|topology| topology.agent(&agent.id));
    if let Some((schema, project)) = resolved
        .and_then(|agent| agent.output_schema.as_ref())
        .zip(project)
    {
        doc.heading("output_schema");
        let text = project
            .session
            .redactor()
            .text(&schema.document().to_string())
            .into_owned();
        doc.push(
            app.shown
                .memo
                .pretty(JsonText::Whole(schema.hash().to_owned()), &text)
                .styled(),
        );
    }
}

pub fn schema_origin(schema: &SchemaSnapshot) -> String {
    let version = schema
        .version
        .as_ref()
        .map(|version| format!(", version {version}"))
        .unwrap_or_default();
    format!("{}{version}", schema.location)
}

pub fn add_binding(doc: &mut Doc<'_>, app: &App, binding: &BindingSnapshot) {
    doc.field(
        "skill",
        format!(
            "{}, {} ({})",
            binding.skill, binding.kind, binding.skill_location
        ),
    );
    doc.field("declared", binding.location.to_string());
    doc.field("trigger", binding.trigger.name());
    doc.field(
        "scope",
        binding
            .scope
            .as_ref()
            .map_or("every agent".to_owned(), |ids| ids.join(", ")),
    );
    doc.field("mode", binding.mode.name());
    doc.field("max_retries", binding.max_retries.to_string());
    if app.project.is_some() {
        doc.field(
            "proven",
            if gates::is_proven(app, binding) {
                "yes: it has caught a canary"
            } else {
                "no: it has caught no canary as it is now"
            },
        );
    }
}

pub fn add_scope<'a>(doc: &mut Doc<'a>, app: &'a App) {
    doc.heading("Scope");
    match app.shown.run.scope(u64::MAX) {
        Some(scope) => doc.push(json_or_text(app, JsonText::Whole(scope.to_owned()), scope)),
        None => doc.text("No coordinator has written one.", Tone::Dim),
    }
}
