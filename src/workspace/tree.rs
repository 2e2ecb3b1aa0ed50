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
        let resolved = self
            .topologies
            .iter()
            .filter_map(|entry| entry.resolved.as_ref().ok());
        let rows = resolved.map(|topology| {
            let mut row = json!({
                "event": "validate.topology",
                "name": topology.name,
                "input_schema": topology.input_schema.as_ref().map(|schema| schema.location().to_string()),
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
        json!({"skill": binding.skill.id, "trigger": binding.trigger, "mode": binding.mode, "max_retries": binding.max_retries})
    });
    json!({
        "id": agent.id,
        "role": agent.role,
        "provider": agent.model.provider,
        "model": agent.model.name,
        "skills": Vec::from_iter(agent.skills.iter().map(|skill| &skill.id)),
        "depends_on": agent.depends_on,
        "output_schema": agent.output_schema.as_ref().map(|schema| schema.location().to_string()),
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
    lines.extend(
        topology
            .blockers
            .iter()
            .map(|blocker| format!("│  not runnable here: {}", blocker.message)),
    );
    lines.extend(
        topology
            .input_schema
            .iter()
            .map(|schema| format!("│  {}", schema_line("input_schema", schema))),
    );
    agent_lines(&topology.root, topology, "", true, &mut lines);
    lines
}

fn schema_line(key: &str, schema: &Schema) -> String {
    format!("{key:<14} {}", schema.location())
}

fn agent_lines(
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
    lines.push(
        format!(
            "{indent}{branch} {}  {}  {}",
            agent.id,
            agent.role,
            model.join("/")
        )
        .trim_end()
        .to_owned(),
    );

    let skills: Vec<_> = agent.skills.iter().map(|skill| skill.id.as_str()).collect();
    let lists = [
        ("depends_on", agent.depends_on.join(", ")),
        ("skills", skills.join(", ")),
    ];
    let lists = lists
        .into_iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(key, list)| format!("{key:<14} {list}"));
    let schema = agent
        .output_schema
        .iter()
        .map(|schema| schema_line("output_schema", schema));
    let checks = checks(agent, topology).into_iter().map(|binding| {
        let Binding {
            skill,
            trigger,
            mode,
            max_retries,
            location,
            ..
        } = binding;
        format!(
            "{:<14} {} ({}, max_retries {max_retries})  {location}",
            trigger.name(),
            skill.id,
            mode.name()
        )
    });
    let (indent, stem) = (
        format!("{indent}{below}"),
        if agent.children.is_empty() {
            ' '
        } else {
            '│'
        },
    );
    lines.extend(
        lists
            .chain(schema)
            .chain(checks)
            .map(|detail| format!("{indent}{stem}  {detail}")),
    );
    for (index, child) in agent.children.iter().enumerate() {
        agent_lines(
            child,
            topology,
            &indent,
            index + 1 == agent.children.len(),
            lines,
        );
    }
}
