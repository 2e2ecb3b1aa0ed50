//! Warnings about checks that are weaker, dearer or idler than their author may think.

use super::Linker;
use super::binding::{DEFAULT_RETRIES, Declaration};
use crate::gate::{BindingMode, Trigger};
use crate::suggest::{did_you_mean, listed};
use crate::text::counted;
use crate::workspace::findings::Findings;
use crate::workspace::format::Kind;
use crate::workspace::source::Node;
use crate::workspace::{Agent, Implementation, Skill, TopologyEntry};

const VERDICTS: [&str; 3] = ["pass", "fail", "needs-revision"];

/// The agents at which a binding fires.
fn judged<'a>(declared: &Declaration<'_>, root: &'a Agent) -> Vec<&'a str> {
    let needs_children = declared.trigger.is_some_and(Trigger::judges_tasks);
    let agents = root
        .walk()
        .into_iter()
        .filter(|agent| !(needs_children && agent.children.is_empty()));
    agents
        .map(|agent| agent.id.as_str())
        .filter(|id| declared.covers(id))
        .collect()
}

impl Linker<'_> {
    /// `roots` are those of all the topologies that the binding applies to, or none if they are not known.
    pub(super) fn advise(
        &self,
        declared: &Declaration<'_>,
        skill: &Skill,
        roots: &[&Agent],
        findings: &mut Findings,
    ) {
        let Some(trigger) = declared
            .trigger
            .filter(|_| declared.mode.is_evaluated() && skill.is_decision)
        else {
            return;
        };
        let id = declared.id;
        self.check_outputs(skill, findings);
        let has_retries = declared.mode == BindingMode::Required && trigger != Trigger::PreInput;
        let is_chosen = declared
            .node
            .descendants()
            .any(|node| node.child("max_retries").is_some());
        if has_retries && !is_chosen {
            let message = format!("`{id}` may ask for {DEFAULT_RETRIES} revisions, the default");
            let warning = declared
                .at("id")
                .warning("binding.default-retries", message);
            findings.push(
                warning.help("choose a number with `config: {max_retries: 2}`; 0 judges once"),
            );
        }
        let Some((agents, root)) = roots
            .iter()
            .map(|root| (judged(declared, root).len(), root))
            .max_by_key(|most| most.0)
        else {
            return;
        };
        let names_an_agent = || {
            roots
                .iter()
                .flat_map(|root| root.walk())
                .any(|agent| declared.covers(&agent.id))
        };
        let judges = skill
            .walk()
            .iter()
            .filter(|part| matches!(part.implementation, Implementation::Prompt { .. }))
            .count();
        if agents == 0 && names_an_agent() {
            let message = format!(
                "`{id}` can never fire: `{trigger}` needs an agent with children in its scope"
            );
            let warning = declared
                .at("trigger")
                .warning("binding.never-fires", message);
            findings.push(warning.help("scope it to a coordinator, or use `post_output`"));
        } else if declared.scope.is_none() && judges > 0 {
            let (most, calls) = (
                if roots.len() > 1 { "up to " } else { "" },
                counted(agents * judges, "call"),
            );
            let message = format!(
                "the model judge `{id}` applies to every agent: {most}{calls} per run, before retries"
            );
            let at = declared.node.get("scope").unwrap_or(declared.at("id"));
            let help = format!("name the agents that you mean, as in `scope: {}`", root.id);
            findings.push(at.warning("binding.wide-scope", message).help(help));
        }
    }

    fn check_outputs(&self, skill: &Skill, findings: &mut Findings) {
        let Some(file) = self
            .catalog
            .get(Kind::Skill, &skill.id)
            .and_then(|artifact| artifact.value.root())
        else {
            return;
        };
        let property = |name: &str| skill.outputs.as_ref()?.get("properties")?.get(name);
        let missing: Vec<_> = ["verdict", "confidence", "reasoning"]
            .into_iter()
            .filter(|n| property(n).is_none())
            .collect();
        if !missing.is_empty() {
            let message = format!(
                "the `outputs` of `{}` do not declare {}",
                skill.id,
                listed(missing, "or")
            );
            let at = file.get("outputs").or(file.get("category")).unwrap_or(file);
            findings.push(
                at.warning("skill.outputs", message)
                    .help("a bound skill answers with `verdict`, `confidence` and `reasoning`"),
            );
        }
        let Some(verdict) = property("verdict") else {
            return;
        };
        let words = verdict.get("enum").and_then(|words| words.as_array());
        if !words.is_some_and(|words| {
            words.len() == 3 && VERDICTS.iter().all(|word| words.iter().any(|w| w == word))
        }) {
            let message = format!(
                "the `verdict` of `{}` is not exactly {}",
                skill.id,
                listed(VERDICTS, "or")
            );
            let warning = file
                .nearest("/outputs/properties/verdict/enum")
                .warning("skill.verdict-enum", message);
            findings.push(
                warning.help(
                    "write `enum: [pass, fail, needs-revision]`; any other word leaves a run unverified",
                ),
            );
        }
    }

    /// Checks the workspace's own bindings against all of its topologies.
    pub(super) fn check_workspace_bindings(
        &mut self,
        topologies: &[TopologyEntry],
        findings: &mut Findings,
    ) {
        let resolved = topologies
            .iter()
            .filter_map(|entry| entry.resolved.as_ref().ok());
        let roots: Vec<_> = resolved.map(|topology| &topology.root).collect();
        let all_known = roots.len() == topologies.len();
        for declared in Declaration::all_in(self.workspace.value.root(), &[]) {
            if let Some(skill) = self.bound_skill(&declared, findings) {
                self.advise(
                    &declared,
                    &skill,
                    if all_known { &roots } else { &[] },
                    findings,
                );
            }
            let ids = || {
                roots
                    .iter()
                    .flat_map(|root| root.walk())
                    .map(|agent| agent.id.as_str())
            };
            for name in declared
                .scope
                .iter()
                .flatten()
                .filter(|name| !ids().any(|id| id == **name))
            {
                let files = self.catalog.all(Kind::Topology).iter().zip(topologies);
                if files
                    .filter(|(_, entry)| entry.resolved.is_err())
                    .all(|(file, _)| !file.value.may_mention(name))
                {
                    let message = format!(
                        "no topology has an agent `{name}` for `{}` to check",
                        declared.id
                    );
                    let help = did_you_mean(
                        name,
                        indexmap::IndexSet::<_>::from_iter(ids()),
                        "name agents by id",
                    );
                    findings.push(
                        declared
                            .at("scope")
                            .warning("binding.unknown-scope", message)
                            .help(help),
                    );
                }
            }
        }
    }
}

/// Warns where a topology's bindings ask less than the workspace's that they replace.
pub fn overrides(
    own: &[Declaration<'_>],
    inherited: &[Declaration<'_>],
    root: Option<&Agent>,
    findings: &mut Findings,
) {
    for original in inherited
        .iter()
        .filter(|original| original.mode.is_evaluated())
    {
        let (id, source) = (original.id, original.node.location());
        let namesakes = || own.iter().filter(|declared| declared.id == id);
        let (Some(first), Some(trigger)) = (namesakes().next(), original.trigger) else {
            continue;
        };
        let same_trigger = || namesakes().filter(|declared| declared.trigger == original.trigger);
        let live: Vec<_> = same_trigger()
            .filter(|declared| declared.mode.is_evaluated())
            .collect();
        let warning = match (same_trigger().next(), live.first()) {
            (None, _) if namesakes().any(|declared| declared.trigger.is_none()) => continue,
            (None, _) => first
                .at("trigger")
                .warning(
                    "binding.drops-trigger",
                    format!("this replaces `{id}` of {source}, which no longer runs at `{trigger}`"),
                )
                .help(format!("to keep it, bind `{id}` to `{trigger}` here too")),
            (Some(off), None) => off
                .at(if off.mode == BindingMode::Disabled { "enabled" } else { "required" })
                .warning("binding.opt-out", format!("this topology opts out of `{id}`, which {source} binds"))
                .help("to see its verdict without acting on it, write `enabled: true` and `required: false`"),
            (_, Some(weak))
                if original.mode == BindingMode::Required && live.iter().all(|d| d.mode != original.mode) =>
            {
                weak.at("required")
                    .warning(
                        "binding.narrowed",
                        format!("`{id}` is only advisory here, but {source} requires it"),
                    )
                    .help("remove `required: false` to act on its verdict")
            }
            (_, Some(narrow)) => {
                let strong =
                    || live.iter().filter(|d| d.mode == BindingMode::Required || d.mode == original.mode);
                let mut dropped = root.map(|root| judged(original, root)).unwrap_or_default();
                dropped.retain(|agent| !strong().any(|declared| declared.covers(agent)));
                if dropped.is_empty() {
                    continue;
                }
                let message =
                    format!("this narrows `{id}` of {source}: it no longer checks {}", listed(dropped, "or"));
                narrow
                    .at("scope")
                    .warning("binding.narrowed", message)
                    .help("add them to `scope` to keep the check")
            }
        };
        findings.push(warning);
    }
}

pub fn schemas(root_node: Node<'_>, root: &Agent, findings: &mut Findings) {
    if root.output_schema.is_none() {
        let at = root_node
            .child("output_schema")
            .or(root_node.get("id"))
            .unwrap_or(root_node);
        let message = format!(
            "the root `{}` has no `output_schema`, so nothing checks the shape of the answer",
            root.id
        );
        findings.push(
            at.warning("topology.no-output-schema", message)
                .help("give it a JSON Schema, inline or as a path"),
        );
    }
    let (mut pending, mut bare) = (vec![(root_node, root)], Vec::new());
    while let Some((node, agent)) = pending.pop() {
        if agent.role == "worker"
            && node
                .child("output_schema")
                .or(node.get("archetype"))
                .is_none()
        {
            bare.extend(node.named("id"));
        }
        pending.extend(
            node.items("children")
                .zip(&agent.children)
                .collect::<Vec<_>>()
                .into_iter()
                .rev(),
        );
    }
    if let Some((_, first)) = bare.first() {
        let message = format!(
            "SwarmKit would give {} a `findings` schema; gatewatch adds none",
            listed(bare.iter().map(|b| b.0), "and")
        );
        findings.push(
            first
                .note("agent.no-default-schema", message)
                .help("declare an `output_schema`, or `output_schema: null`"),
        );
    }
}
