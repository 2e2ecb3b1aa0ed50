//! The resolved agents and their checks, as `validate --tree` prints them.

use serde_json::{Value, json};

use super::{Agent, Binding, Topology, TopologyEntry, Workspace};
use crate::gate::Schema;
use crate::redact::Redactor;
use crate::text::{counted, visible};

impl Workspace {
    pub fn tree(&self) -> String {
        let text: Vec<_> = self
            .topologies
            .iter()
            .map(topology_lines)
            .map(|lines| lines.join("\n"))
            .collect();
        visible(&Redactor::new(&self.secrets).text(&text.join("\n\n"))).into_owned()
    }

    /// One row for each topology that resolves.
    pub fn tree_rows(&self) -> Vec<Value> {
        let redactor = Redactor::new(&self.secrets);
        let rows = self.resolved_topologies().map(|topology| {
            let input_schema = topology.input_schema.as_deref().map(schema_place);
            let mut row = json!({
                "event": "validate.topology",
                "name": topology.name,
                "input_schema": input_schema,
                "root": agent_row(&topology.root, topology),
            });
            redactor.value(&mut row);
            row
        });
        rows.collect()
    }
}

/// The bindings that can fire at an agent, in the order in which they do.
fn checks<'a>(agent: &'a Agent, topology: &'a Topology) -> Vec<&'a Binding> {
    let fires = |binding: &&Binding| {
        let needs_children = binding.trigger.judges_tasks();
        binding.covers(&agent.id) && !(needs_children && agent.children.is_empty())
    };
    let mut bindings: Vec<_> = topology.bindings.iter().filter(fires).collect();
    bindings.sort_by_key(|binding| binding.trigger);
    bindings
}

fn agent_row(agent: &Agent, topology: &Topology) -> Value {
    let checks = checks(agent, topology).into_iter().map(|binding| {
        json!({
            "skill": binding.skill.id,
            "trigger": binding.trigger,
            "mode": binding.mode,
            "max_retries": binding.max_retries,
        })
    });
    json!({
        "id": agent.id,
        "role": agent.role,
        "provider": agent.model.provider,
        "model": agent.model.name,
        "skills": Vec::from_iter(agent.skills.iter().map(|skill| &skill.id)),
        "depends_on": agent.depends_on,
        "output_schema": agent.output_schema.as_deref().map(schema_place),
        "checks": Vec::from_iter(checks),
        "children": Vec::from_iter(agent.children.iter().map(|child| agent_row(child, topology))),
    })
}

fn topology_lines(entry: &TopologyEntry) -> Vec<String> {
    let heading = format!("{}  {}", entry.name, entry.file);
    let topology = match &entry.resolved {
        Ok(topology) => topology,
        Err(errors) => {
            return vec![format!(
                "{heading}  blocked by {}",
                counted(errors.len(), "error")
            )];
        }
    };
    let mut lines = vec![heading];
    for blocker in &topology.blockers {
        lines.push(format!("│  not runnable here: {}", blocker.message));
    }
    if let Some(schema) = &topology.input_schema {
        lines.push(format!(
            "│  {}",
            detail("input_schema", &schema_place(schema))
        ));
    }
    add_agent_lines(&topology.root, topology, "", true, &mut lines);
    lines
}

fn schema_place(schema: &Schema) -> String {
    schema.location().to_string()
}

fn detail(label: &str, value: &str) -> String {
    format!("{label:<14} {value}")
}

fn add_agent_lines(
    agent: &Agent,
    topology: &Topology,
    indent: &str,
    is_last: bool,
    lines: &mut Vec<String>,
) {
    let model: Vec<_> = [&agent.model.provider, &agent.model.name]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect();
    let (branch, below) = if is_last {
        ("└─", "   ")
    } else {
        ("├─", "│  ")
    };
    let Agent {
        id, role, children, ..
    } = agent;
    let heading = format!("{indent}{branch} {id}  {role}  {}", model.join("/"));
    lines.push(heading.trim_end().to_owned());

    let indent = format!("{indent}{below}");
    let stem = if children.is_empty() { ' ' } else { '│' };
    for detail in agent_details(agent, topology) {
        lines.push(format!("{indent}{stem}  {detail}"));
    }
    for (index, child) in children.iter().enumerate() {
        let is_last = index + 1 == children.len();
        add_agent_lines(child, topology, &indent, is_last, lines);
    }
}

fn agent_details(agent: &Agent, topology: &Topology) -> Vec<String> {
    let mut details = Vec::new();
    let skills: Vec<_> = agent.skills.iter().map(|skill| skill.id.as_str()).collect();
    for (label, list) in [
        ("depends_on", agent.depends_on.join(", ")),
        ("skills", skills.join(", ")),
    ] {
        if !list.is_empty() {
            details.push(detail(label, &list));
        }
    }
    if let Some(schema) = &agent.output_schema {
        details.push(detail("output_schema", &schema_place(schema)));
    }
    for binding in checks(agent, topology) {
        let check = format!(
            "{} ({}, max_retries {})  {}",
            binding.skill.id,
            binding.mode.name(),
            binding.max_retries,
            binding.location
        );
        details.push(detail(binding.trigger.name(), &check));
    }
    details
}
