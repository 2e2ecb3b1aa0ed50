//! Topologies, with their limits and their scripted replies.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::providers::layered;
use super::{Linked, Linker, checklist, note_if_used};
use crate::model::{SCRIPTED, Script};
use crate::suggest::{did_you_mean, nearest};
use crate::workspace::artifact::{Artifact, Checked, root_agent};
use crate::workspace::findings::{Findings, Found};
use crate::workspace::format::Kind;
use crate::workspace::source::{Node, SourceFile};
use crate::workspace::{Limits, Synthesis, Topology};

const CALLS_PER_TASK: u64 = 50;
const CALLS_PER_RUN: u64 = 500;
const CONCURRENT_TASKS: u64 = 8;
const SYNTHESIS_ROLES: [&str; 2] = ["self", "document-writer"];

impl<'a> Linker<'a> {
    /// The bare name, or `name@version` where the bare name is another file's.
    pub(super) fn topology_name(&self, topology: &Artifact) -> String {
        match self.catalog.get(Kind::Topology, &topology.id) {
            Some(first) if first.value.file.path != topology.file.path => {
                format!("{}@{}", topology.id, topology.version)
            }
            _ => topology.id.clone(),
        }
    }

    /// The file that `name` or `name@version` selects.
    pub(super) fn topology_file(&self, name: &str) -> Option<&'a Checked> {
        self.catalog.get(Kind::Topology, name).or_else(|| {
            let (id, version) = name.rsplit_once('@')?;
            let mut all = self.catalog.all(Kind::Topology).iter().copied();
            all.find(|topology| topology.value.id == id && topology.value.version == version)
        })
    }

    pub(super) fn topology(&mut self, artifact: &'a Checked) -> Linked<Topology> {
        if let Some(known) = self.links.topologies.get(&artifact.value.file.path) {
            return known.clone();
        }
        let linked = Found::by(|findings| {
            self.catalog.admit(artifact, findings);
            findings.refer_to(&self.context.findings);
            self.read_topology(&artifact.value, findings).map(Arc::new)
        });
        self.links
            .topologies
            .insert(artifact.value.file.path.clone(), linked.clone());
        linked
    }

    fn read_topology(
        &mut self,
        artifact: &'a Artifact,
        findings: &mut Findings,
    ) -> Option<Topology> {
        let file = artifact.root()?;
        check_one_root(file, findings);
        let root_node = root_agent(file);
        let root = root_node.map(|node| self.agent(node, &mut HashSet::new(), findings));
        let input_schema = self.schema(file.get("input_schema"), findings);
        let bindings = self.bindings(
            file,
            root.as_ref().filter(|_| !findings.has_errors()),
            findings,
        );
        let script = self.script(artifact, findings);
        note_if_used("intent monitoring", file.get("intent_monitoring"), findings);
        note_if_used(
            "storage",
            file.get("runtime/checkpointing").or(file.get("artifacts")),
            findings,
        );

        let workspace = self.workspace.value.root()?;
        let layers: Vec<_> = file.get("runtime").into_iter().chain([workspace]).collect();
        let planning = |key| layered(&layers, "planning", key);
        let synthesis = |key| layered(&layers, "synthesis", key);
        let text = |node: Option<Node<'_>>| node?.as_str().map(str::to_owned);
        let synthesis = Synthesis {
            provider: self.provider(synthesis("provider"), findings),
            model: text(synthesis("model")),
            prompt: text(synthesis("prompt")),
        };
        let (root_node, root) = root_node.zip(root).filter(|_| !findings.has_errors())?;
        checklist::schemas(root_node, &root, findings);
        let topology = Topology {
            name: self.topology_name(artifact),
            version: artifact.version.clone(),
            description: file
                .text("metadata/description")
                .unwrap_or_default()
                .trim()
                .to_owned(),
            location: artifact.id_node()?.key().location(),
            input_schema,
            root,
            bindings,
            limits: limits(workspace, file),
            scope_required: ["scope_required", "two_phase"]
                .into_iter()
                .filter_map(planning)
                .any(|on| on.value == true),
            synthesis_roles: match planning("synthesis_roles") {
                Some(list) => list
                    .elements()
                    .filter_map(|role| text(Some(role)))
                    .collect(),
                None => SYNTHESIS_ROLES.map(str::to_owned).into(),
            },
            synthesis: [&synthesis.provider, &synthesis.model, &synthesis.prompt]
                .iter()
                .any(|setting| setting.is_some())
                .then_some(synthesis),
            enforces_scopes: self.context.value.settings.enforces_scopes,
            script,
            blockers: self.redacted(findings.blockers.iter()),
            files: self.shown_files(findings),
        };
        self.check_speakers(artifact, &topology, root_node, findings);
        Some(topology)
    }

    fn shown_files(&self, findings: &Findings) -> Vec<Arc<SourceFile>> {
        let properties = self.reader.properties.shown.as_ref();
        let private = &self.context.value.settings.credentials.private_files;
        let public = findings
            .files()
            .filter(|file| !private.contains(&file.path));
        let sources = public.filter_map(|file| file.content.as_ref().ok());
        sources
            .map(|source| {
                properties
                    .filter(|shown| shown.path == source.path)
                    .unwrap_or(source)
                    .clone()
            })
            .collect()
    }

    fn replies(&self, topology: &Artifact) -> Option<&'a Checked> {
        let versioned = self.catalog.get(
            Kind::Replies,
            &format!("{}@{}", topology.id, topology.version),
        );
        versioned.or_else(|| self.catalog.get(Kind::Replies, &topology.id))
    }

    fn script(&self, topology: &Artifact, findings: &mut Findings) -> Option<Arc<Script>> {
        let replies = self.replies(topology)?;
        self.catalog.admit(replies, findings);
        let script = replies
            .value
            .root()?
            .deserialize::<Script>("replies.invalid");
        script
            .map(Arc::new)
            .map_err(|error| findings.push(*error))
            .ok()
    }

    fn check_speakers(
        &self,
        artifact: &Artifact,
        topology: &Topology,
        root: Node<'_>,
        findings: &mut Findings,
    ) {
        let agents = topology.root.walk();
        let (Some(script), Some(file)) = (
            &topology.script,
            self.replies(artifact).and_then(|r| r.value.root()),
        ) else {
            if let Some(agent) = agents
                .iter()
                .find(|agent| agent.model.provider.as_deref() == Some(SCRIPTED))
            {
                let message = format!(
                    "`{}` is scripted, but this topology has no replies",
                    agent.id
                );
                let warning = root.nearest("/id").warning("replies.missing", message);
                findings.push(warning.help(format!("write them in replies/{}.yaml", artifact.id)));
            }
            return;
        };
        // An eval may ask any skill of the workspace to judge this topology.
        let skills = self
            .catalog
            .all(Kind::Skill)
            .iter()
            .map(|skill| skill.value.id.as_str());
        let known = || {
            agents
                .iter()
                .map(|agent| agent.id.as_str())
                .chain(skills.clone())
        };
        for speaker in script
            .speakers()
            .into_iter()
            .filter(|speaker| !known().any(|id| id == *speaker))
        {
            if let Some(meant) = nearest(speaker, known()) {
                let at = file
                    .descendants()
                    .find_map(|node| node.child(speaker))
                    .unwrap_or(file)
                    .key();
                let warning = at.warning(
                    "replies.unknown-speaker",
                    format!("no agent or skill is called `{speaker}`"),
                );
                findings.push(warning.help(did_you_mean(speaker, [meant], "")));
            }
        }
    }
}

fn check_one_root(file: Node<'_>, findings: &mut Findings) {
    let has_unknown_key = findings
        .errors()
        .any(|error| error.code == "schema.unknown-field" && error.location.file == file.file());
    match (file.get("agents"), file.get("root")) {
        (Some(_), Some(root)) => findings.push(
            root.key()
                .error(
                    "topology.two-roots",
                    "this topology has both `root` and `agents`",
                )
                .help("keep one of them"),
        ),
        (None, None) if !has_unknown_key => findings.push(
            file.error("schema.required-field", "this topology has no agent")
                .help("add `agents:` with a `root:` under it"),
        ),
        _ => {}
    }
}

fn limits(workspace: Node<'_>, topology: Node<'_>) -> Limits {
    Limits {
        calls_per_task: workspace
            .whole("governance/limits/max_steps_per_agent")
            .unwrap_or(CALLS_PER_TASK) as usize,
        calls_per_run: workspace
            .whole("governance/limits/max_steps_per_run")
            .unwrap_or(CALLS_PER_RUN) as usize,
        cost_usd: workspace.number("governance/limits/max_cost_per_run_usd"),
        concurrent_tasks: topology
            .whole("runtime/max_concurrent_tasks")
            .unwrap_or(CONCURRENT_TASKS) as usize,
        task_timeout: topology
            .whole("runtime/task_timeout_seconds")
            .map(Duration::from_secs),
    }
}
