//! Warnings about checks that are weaker, dearer or idler than their author may think.

use serde_json::Value;

use super::Linker;
use super::binding::{DEFAULT_RETRIES, DeclaredBinding, MAX_RETRIES};
use crate::gate::{BindingMode, Trigger};
use crate::suggest::listed;
use crate::text::counted;
use crate::workspace::findings::Findings;
use crate::workspace::format::{ArtifactKind, key};
use crate::workspace::source::Node;
use crate::workspace::{Agent, Implementation, Skill};

const VERDICTS: [&str; 3] = ["pass", "fail", "needs-revision"];

impl Linker<'_> {
    /// `roots` are the root agents of all the topologies that the binding applies to. It is empty
    /// if any of them is not known.
    pub(super) fn advise(
        &self,
        declared: &DeclaredBinding<'_>,
        skill: &Skill,
        roots: &[&Agent],
        findings: &mut Findings,
    ) {
        let Some(trigger) = declared.trigger else {
            return;
        };
        if !declared.mode.is_evaluated() || !skill.is_decision {
            return;
        }
        let artifact = self.catalog.get(ArtifactKind::Skill, &skill.id);
        if let Some(file) = artifact.and_then(|artifact| artifact.value.root()) {
            check_outputs(skill, file, findings);
        }
        check_retries(declared, trigger, findings);
        check_reach(declared, trigger, skill, roots, findings);
    }
}

fn check_retries(declared: &DeclaredBinding<'_>, trigger: Trigger, findings: &mut Findings) {
    let has_retries = declared.mode == BindingMode::Required && trigger != Trigger::PreInput;
    // A `max_retries` at the wrong depth has its own error, and needs no warning besides.
    let is_chosen = declared
        .node
        .descendants()
        .any(|node| node.child(MAX_RETRIES.name()).is_some());
    if has_retries && !is_chosen {
        let id = declared.id;
        let message = format!("`{id}` may ask for {DEFAULT_RETRIES} revisions, the default");
        let help = "choose a number with `config: {max_retries: 2}`; 0 judges once";
        let at = declared.at(key!(BINDING.id));
        findings.push(at.warning("binding.default-retries", message).help(help));
    }
}

/// Warns of a binding that fires at no agent, or that has a model judge every agent.
fn check_reach(
    declared: &DeclaredBinding<'_>,
    trigger: Trigger,
    skill: &Skill,
    roots: &[&Agent],
    findings: &mut Findings,
) {
    let widest = roots
        .iter()
        .map(|root| (declared.judged_agents(root).len(), root))
        .max_by_key(|(agents, _)| *agents);
    let Some((agents, root)) = widest else {
        return;
    };
    let id = declared.id;
    let mut all_agents = roots.iter().flat_map(|root| root.walk());
    let is_model_judge =
        |part: &&Skill| matches!(part.implementation, Implementation::Prompt { .. });
    let judges = skill.walk().into_iter().filter(is_model_judge).count();
    if agents == 0 && all_agents.any(|agent| declared.covers(&agent.id)) {
        let message =
            format!("`{id}` can never fire: `{trigger}` needs an agent with children in its scope");
        let at = declared.at(key!(BINDING.trigger));
        let warning = at.warning("binding.never-fires", message);
        findings.push(warning.help("scope it to a coordinator, or use `post_output`"));
    } else if declared.scope.is_none() && judges > 0 {
        let most = if roots.len() > 1 { "up to " } else { "" };
        let calls = counted(agents * judges, "call");
        let message = format!(
            "the model judge `{id}` applies to every agent: {most}{calls} per run, before retries"
        );
        let help = format!("name the agents that you mean, as in `scope: {}`", root.id);
        let scope = declared.node.get(key!(BINDING.scope));
        let at = scope.unwrap_or(declared.at(key!(BINDING.id)));
        findings.push(at.warning("binding.wide-scope", message).help(help));
    }
}

fn check_outputs(skill: &Skill, file: Node<'_>, findings: &mut Findings) {
    let id = &skill.id;
    let outputs = file.get(key!(SKILL.outputs));
    let property = |name: &str| skill.outputs.as_ref()?.get("properties")?.get(name);
    let missing: Vec<_> = ["verdict", "confidence", "reasoning"]
        .into_iter()
        .filter(|name| property(name).is_none())
        .collect();
    if !missing.is_empty() {
        let missing = listed(missing, "or");
        let message = format!("the `outputs` of `{id}` do not declare {missing}");
        let help = "a bound skill answers with `verdict`, `confidence` and `reasoning`";
        let at = outputs.or(file.get(key!(SKILL.category))).unwrap_or(file);
        findings.push(at.warning("skill.outputs", message).help(help));
    }
    if let Some(verdict) = property("verdict")
        && !allows_exactly_the_verdicts(verdict)
    {
        let verdicts = listed(VERDICTS, "or");
        let message = format!("the `verdict` of `{id}` is not exactly {verdicts}");
        let help = "write `enum: [pass, fail, needs-revision]`; \
                    any other word leaves a run unverified";
        let at = outputs.unwrap_or(file).nearest("/properties/verdict/enum");
        findings.push(at.warning("skill.verdict-enum", message).help(help));
    }
}

fn allows_exactly_the_verdicts(schema: &Value) -> bool {
    let Some(words) = schema["enum"].as_array() else {
        return false;
    };
    let is_allowed = |verdict: &&str| words.iter().any(|word| word == verdict);
    words.len() == VERDICTS.len() && VERDICTS.iter().all(is_allowed)
}

/// Warns of a root without an `output_schema`.
pub fn check_root_schema(root_node: Node<'_>, root: &Agent, findings: &mut Findings) {
    if root.output_schema.is_none() {
        let at = root_node
            .get_or_null(key!(AGENT.output_schema))
            .or(root_node.get(key!(AGENT.id)))
            .unwrap_or(root_node);
        let message = format!(
            "the root `{}` has no `output_schema`, so nothing checks the shape of the answer",
            root.id
        );
        let warning = at.warning("topology.no-output-schema", message);
        findings.push(warning.help("give it a JSON Schema, inline or as a path"));
    }
}

/// Warns of the agents that have no model. A run may still give them one.
pub fn check_models(root_node: Node<'_>, root: &Agent, findings: &mut Findings) {
    // An agent in a harness needs no model, and has its own warning.
    if findings.blockers.is_empty()
        && let Some((ids, first)) = agents_that(root_node, root, |_, agent| agent.lacks_model())
    {
        let message =
            format!("this topology is not runnable as it is: no model is named for {ids}");
        let help = "write `model: {provider: …, name: …}`, or run with `--provider` and `--model`";
        findings.push(first.warning("agent.no-model", message).help(help));
    }
}

impl Linker<'_> {
    /// Notes the workers to which SwarmKit would give a schema.
    pub(super) fn note_bare_workers(
        &self,
        root_node: Node<'_>,
        root: &Agent,
        findings: &mut Findings,
    ) {
        let is_bare = |node: Node<'_>, agent: &Agent| {
            let archetype = node
                .text(key!(AGENT.archetype))
                .and_then(|id| self.catalog.get(ArtifactKind::Archetype, id)?.value.root());
            let inherited = key!(ARCHETYPE.defaults.output_schema);
            agent.role == "worker"
                && !key!(AGENT.output_schema).is_in(node.value)
                && !archetype.is_some_and(|file| inherited.is_in(file.value))
        };
        if let Some((ids, first)) = agents_that(root_node, root, is_bare) {
            let message =
                format!("SwarmKit would give {ids} a `findings` schema; gatewatch adds none");
            let note = first.note("agent.no-default-schema", message);
            findings.push(note.help("declare an `output_schema`, or `output_schema: null`"));
        }
    }
}

/// The ids of the agents that meet `test`, in words, and the place of the first.
fn agents_that<'a>(
    root_node: Node<'a>,
    root: &Agent,
    test: impl Fn(Node<'_>, &Agent) -> bool,
) -> Option<(String, Node<'a>)> {
    let mut found = Vec::new();
    let mut pending = vec![(root_node, root)];
    while let Some((node, agent)) = pending.pop() {
        if test(node, agent) {
            found.extend(node.named(key!(AGENT.id)));
        }
        let first_child = pending.len();
        pending.extend(node.items(key!(AGENT.children)).zip(&agent.children));
        pending[first_child..].reverse();
    }
    let (_, first) = *found.first()?;
    Some((listed(found.iter().map(|(id, _)| *id), "and"), first))
}
