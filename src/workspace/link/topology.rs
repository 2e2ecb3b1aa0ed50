//! Topologies, with their names and the settings of their runs.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::{Linked, Linker, advice};
use crate::workspace::arrange::arranged;
use crate::workspace::artifact::{Artifact, CheckedArtifact, root_agent};
use crate::workspace::findings::Findings;
use crate::workspace::format::{ArtifactKind, MISSING_KEY, UNKNOWN_KEY, key, layered};
use crate::workspace::source::{Node, SourceFile};
use crate::workspace::{Diagnostic, Limits, Synthesis, Topology};

const DEFAULT_CALLS_PER_TASK: u64 = 50;
const DEFAULT_CALLS_PER_RUN: u64 = 500;
const DEFAULT_CONCURRENT_TASKS: u64 = 8;
const DEFAULT_SYNTHESIS_ROLES: [&str; 2] = ["self", "document-writer"];

impl<'a> Linker<'a> {
    /// The topology's bare name, or `name@version` if the bare name selects another file.
    pub(super) fn topology_name(&self, topology: &Artifact) -> String {
        match self.catalog.get(ArtifactKind::Topology, &topology.id) {
            Some(first) if first.value.file.path != topology.file.path => {
                format!("{}@{}", topology.id, topology.version)
            }
            _ => topology.id.clone(),
        }
    }

    /// The file that `name` or `name@version` selects.
    pub(super) fn topology_file(&self, name: &str) -> Option<&'a CheckedArtifact> {
        self.catalog.get(ArtifactKind::Topology, name).or_else(|| {
            let (id, version) = name.rsplit_once('@')?;
            let mut all = self.catalog.all(ArtifactKind::Topology).iter().copied();
            all.find(|topology| topology.value.id == id && topology.value.version == version)
        })
    }

    /// As `topology_file`, but reports an unknown name at `at`, under `code`.
    pub(super) fn find_topology(
        &self,
        name: &str,
        at: Node<'_>,
        code: &'static str,
        findings: &mut Findings,
    ) -> Option<&'a CheckedArtifact> {
        let found = self.topology_file(name);
        if found.is_none()
            && !self
                .catalog
                .is_hidden(ArtifactKind::Topology, name, findings)
        {
            let error = at.error(code, format!("unknown topology `{name}`"));
            findings.push(error.help(self.catalog.suggestion(ArtifactKind::Topology, name)));
        }
        found
    }

    pub(super) fn topology(&mut self, artifact: &'a CheckedArtifact) -> Linked<Topology> {
        self.cached(
            |cache| &mut cache.topologies,
            artifact,
            |linker, findings| {
                findings.refer_to(&linker.shared.findings);
                linker
                    .read_topology(&artifact.value, findings)
                    .map(Arc::new)
            },
        )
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
        let input_schema = self.schema(file.get(key!(TOPOLOGY.input_schema)), findings);
        let sound_root = if findings.has_errors() {
            None
        } else {
            root.as_ref()
        };
        let bindings = self.bindings(file, sound_root, findings);
        let script = self.script(artifact, findings);

        // A topology's `runtime` has the same `planning` and `synthesis` blocks as the workspace.
        let workspace = self.workspace_file.value.root()?;
        let layers = match file.get(key!(TOPOLOGY.runtime)) {
            Some(runtime) => vec![runtime, workspace],
            None => vec![workspace],
        };
        let synthesis = self.synthesis(&layers, findings);
        if findings.has_errors() {
            return None;
        }
        let (root_node, root) = root_node.zip(root)?;
        advice::check_root_schema(root_node, &root, findings);
        advice::check_models(root_node, &root, findings);
        self.note_bare_workers(root_node, &root, findings);
        let description = file.text(key!(TOPOLOGY.metadata.description));
        let topology = Topology {
            name: self.topology_name(artifact),
            version: artifact.version.clone(),
            description: description.unwrap_or_default().trim().to_owned(),
            location: artifact.id_node()?.key().location(),
            input_schema,
            root,
            bindings,
            limits: limits(workspace, file),
            scope_required: is_scope_required(&layers),
            synthesis_roles: synthesis_roles(&layers),
            synthesis,
            enforces_scopes: self.shared.value.tools.enforces_scopes,
            script,
            blockers: self.shown_blockers(findings),
            files: self.shown_files(findings),
        };
        self.check_script(artifact, &topology, root_node, findings);
        Some(topology)
    }

    fn synthesis(&mut self, layers: &[Node<'_>], findings: &mut Findings) -> Option<Synthesis> {
        let text = |key| layered(layers, key)?.as_str().map(str::to_owned);
        let provider = self.provider(
            layered(layers, key!(WORKSPACE.synthesis.provider)),
            findings,
        );
        let model = text(key!(WORKSPACE.synthesis.model));
        let prompt = layered(layers, key!(WORKSPACE.synthesis.prompt))
            .and_then(|at| Some(self.prompt(at, findings)?.text));
        if provider.is_none() && model.is_none() && prompt.is_none() {
            return None;
        }
        Some(Synthesis {
            provider,
            model,
            prompt,
        })
    }

    fn shown_blockers(&self, findings: &Findings) -> Vec<Diagnostic> {
        // Most topologies have no blocker, and a redactor is costly to build.
        if findings.blockers.is_empty() {
            return Vec::new();
        }
        arranged(findings.blockers.clone(), &self.redactor())
    }

    /// The files that were read, without those of credentials, and with secret properties blanked.
    fn shown_files(&self, findings: &Findings) -> Vec<Arc<SourceFile>> {
        let private = &self.shared.value.tools.credentials.private_files;
        findings
            .files()
            .filter(|file| !private.contains(&file.path))
            .filter_map(|file| file.content.as_ref().ok())
            .map(|source| match &self.schema_loader.properties.shown {
                Some(blanked) if blanked.path == source.path => blanked.clone(),
                _ => source.clone(),
            })
            .collect()
    }
}

fn check_one_root(file: Node<'_>, findings: &mut Findings) {
    // An unknown key may be a misspelt `root`, and one slip should be one error.
    let has_unknown_key = findings
        .errors()
        .any(|error| error.code == UNKNOWN_KEY && error.location.file == file.file());
    match (
        file.get(key!(TOPOLOGY.agents)),
        file.get(key!(TOPOLOGY.root)),
    ) {
        (Some(_), Some(root)) => {
            let message = "this topology has both `root` and `agents`";
            let error = root.key().error("topology.two-roots", message);
            findings.push(error.help("keep one of them"));
        }
        (None, None) if !has_unknown_key => {
            let error = file.error(MISSING_KEY, "this topology has no agent");
            findings.push(error.help("add `agents:` with a `root:` under it"));
        }
        _ => {}
    }
}

fn is_scope_required(layers: &[Node<'_>]) -> bool {
    let is_on = |key| layered(layers, key).is_some_and(|flag| flag.value == true);
    is_on(key!(WORKSPACE.planning.scope_required)) || is_on(key!(WORKSPACE.planning.two_phase))
}

fn synthesis_roles(layers: &[Node<'_>]) -> Vec<String> {
    match layered(layers, key!(WORKSPACE.planning.synthesis_roles)) {
        Some(list) => list.texts().map(|(role, _)| role.to_owned()).collect(),
        None => DEFAULT_SYNTHESIS_ROLES.map(str::to_owned).into(),
    }
}

fn limits(workspace: Node<'_>, topology: Node<'_>) -> Limits {
    let per_task = workspace.whole(key!(WORKSPACE.governance.limits.max_steps_per_agent));
    let per_run = workspace.whole(key!(WORKSPACE.governance.limits.max_steps_per_run));
    let concurrent = topology.whole(key!(TOPOLOGY.runtime.max_concurrent_tasks));
    let seconds = topology.whole(key!(TOPOLOGY.runtime.task_timeout_seconds));
    Limits {
        calls_per_task: per_task.unwrap_or(DEFAULT_CALLS_PER_TASK) as usize,
        calls_per_run: per_run.unwrap_or(DEFAULT_CALLS_PER_RUN) as usize,
        cost_usd: workspace.number(key!(WORKSPACE.governance.limits.max_cost_per_run_usd)),
        concurrent_tasks: concurrent.unwrap_or(DEFAULT_CONCURRENT_TASKS) as usize,
        task_timeout: seconds.map(Duration::from_secs),
    }
}
