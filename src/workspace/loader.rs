//! Loads a workspace again and again, parsing and compiling only what changed.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use rayon::prelude::*;

use super::artifact::{Artifact, CheckedArtifact, file_name};
use super::catalog::Catalog;
use super::discover::artifact_paths;
use super::findings::{ResultsByFile, WithFindings};
use super::format::ArtifactKind;
use super::git::{Checkouts, IndexStamps, LONGEST_CHECKOUT};
use super::link::{LinkCache, Linker, SharedDeclarations};
use super::schemas::{SchemaCache, SchemaLoader};
use super::source::{FileCache, FileSnapshot, Properties};
use super::watch::RunWrites;
use super::{Diagnostic, Workspace};

pub const WORKSPACE_FILE: &str = "workspace.yaml";
/// Fewer files than this are parsed sooner than threads are started.
const WORTH_THREADS: usize = 32;

pub struct Loader {
    /// The path as it was given. A link in it may lead elsewhere at the next load.
    given_root: PathBuf,
    root: PathBuf,
    checkouts: Checkouts,
    /// Git's index as it was when the last load began.
    index: IndexStamps,
    /// For the watcher, what the runs of this workspace write.
    pub run_writes: Arc<RunWrites>,
    pub(super) files: FileCache,
    /// When the last load began.
    pub(super) loaded_at: SystemTime,
    properties: Option<Arc<WithFindings<Properties>>>,
    artifacts: ResultsByFile<Artifact>,
    schemas: SchemaCache,
    /// The signature of the artifacts among which `shared` and `links` were resolved.
    signature: u64,
    shared: Option<Arc<WithFindings<SharedDeclarations>>>,
    links: LinkCache,
}

/// An artifact file, with what the last load made of it.
struct ArtifactFile {
    kind: ArtifactKind,
    file: Arc<FileSnapshot>,
    before: Option<CheckedArtifact>,
}

impl ArtifactFile {
    fn unchanged(&self) -> Option<&CheckedArtifact> {
        self.before
            .as_ref()
            .filter(|before| !before.findings.is_stale())
    }
}

impl Loader {
    pub fn new(root: &Path) -> Self {
        let mut root = std::path::absolute(root).unwrap_or_else(|_| root.to_owned());
        if root.ends_with(WORKSPACE_FILE) && root.is_file() {
            root.pop();
        }
        Self {
            given_root: root.clone(),
            root,
            checkouts: Checkouts::default(),
            index: IndexStamps::default(),
            run_writes: Arc::default(),
            files: FileCache::default(),
            loaded_at: SystemTime::now(),
            properties: None,
            artifacts: ResultsByFile::new(),
            schemas: SchemaCache::default(),
            signature: 0,
            shared: None,
            links: LinkCache::default(),
        }
    }

    pub fn given_root(&self) -> &Path {
        &self.given_root
    }

    /// The checkouts that the workspace lies in, and their state when it was last loaded.
    pub fn checkouts(&self) -> (Checkouts, IndexStamps) {
        (self.checkouts.clone(), self.index.clone())
    }

    /// Never fails: whatever is wrong is among the diagnostics. It starts again if the files change
    /// meanwhile, so that it never gives half of one version and half of another.
    pub fn load(&mut self) -> Workspace {
        let began = Instant::now();
        loop {
            let (workspace, _) = self.load_and_compare();
            let is_mixed = self.has_git_moved() || self.files.has_changed_since(self.loaded_at);
            if !is_mixed || began.elapsed() > 2 * LONGEST_CHECKOUT {
                return workspace;
            }
        }
    }

    /// Whether git has been at work since the last load began.
    pub(super) fn has_git_moved(&self) -> bool {
        self.checkouts.has_moved_since(&self.index)
    }

    /// Loads the workspace, and says whether it may differ from that of the last load.
    pub(super) fn load_and_compare(&mut self) -> (Workspace, bool) {
        if let Ok(real) = self.given_root.canonicalize() {
            self.root = real;
        }
        if self.files.root() != self.root {
            self.checkouts = Checkouts::around(&self.root);
        }
        self.index = self.checkouts.wait_until_idle();
        self.loaded_at = SystemTime::now();
        self.files.refresh(self.root.clone());
        let properties = self.read_properties();
        let mut artifacts = self.read_artifacts(&properties.value);
        self.compile_schemas(&artifacts, &properties.value);
        self.drop_schema_files(&mut artifacts);

        let catalog = Catalog::new(&artifacts);
        let workspace_file = &artifacts[0];
        let is_relinked = self.drop_stale_links(&artifacts);
        let shared = self.shared.get_or_insert_with(|| {
            SharedDeclarations::of(
                workspace_file,
                &properties.findings,
                &catalog,
                &mut self.files,
            )
        });

        let mut secrets = Vec::new();
        let mut reported = Vec::new();
        for artifact in &artifacts {
            if let Some(document) = &artifact.value.document {
                secrets.extend_from_slice(&document.secrets);
            }
            reported.extend_from_slice(&artifact.findings.reported);
        }
        secrets.extend_from_slice(&properties.value.secrets);
        secrets.extend(self.schemas.secrets().cloned());
        reported.extend_from_slice(&properties.findings.reported);

        let linker = Linker {
            workspace_file,
            catalog: &catalog,
            shared,
            schemas: &self.schemas,
            schema_loader: SchemaLoader {
                files: &mut self.files,
                properties: &properties.value,
            },
            cache: &mut self.links,
            composing: Vec::new(),
        };
        let workspace = linker.resolve(secrets, reported);
        (workspace, self.files.finish_load() || is_relinked)
    }

    fn read_properties(&mut self) -> Arc<WithFindings<Properties>> {
        if let Some(properties) = &self.properties
            && !properties.findings.is_stale()
        {
            return properties.clone();
        }
        // Whatever has a `${…}` in it may say something else with other properties.
        self.artifacts.retain(|_, artifact| {
            let content = artifact.value.file.content.as_ref();
            !content.is_ok_and(|source| source.has_references())
        });
        self.schemas = SchemaCache::default();
        let properties =
            WithFindings::gather(|findings| Properties::load(&mut self.files, findings));
        self.properties = Some(properties.clone());
        properties
    }

    /// Reads every artifact. The first is always `workspace.yaml`.
    fn read_artifacts(&mut self, properties: &Properties) -> Vec<CheckedArtifact> {
        let mut paths = vec![(ArtifactKind::Workspace, WORKSPACE_FILE.to_owned())];
        paths.extend(artifact_paths(&self.root));
        let mut before = std::mem::take(&mut self.artifacts);
        let files: Vec<_> = paths
            .into_iter()
            .map(|(kind, path)| ArtifactFile {
                kind,
                file: self.files.get(&path),
                before: before.remove(path.as_str()),
            })
            .collect();
        let read = |file| self.read_artifact(file, properties);
        let changed = files.iter().filter(|file| file.unchanged().is_none());
        let artifacts: Vec<_> = if changed.count() < WORTH_THREADS {
            files.iter().map(read).collect()
        } else {
            files.par_iter().map(read).collect()
        };
        self.artifacts = artifacts
            .iter()
            .map(|artifact| (artifact.value.file.path.clone(), artifact.clone()))
            .collect();
        artifacts
    }

    fn read_artifact(&self, found: &ArtifactFile, properties: &Properties) -> CheckedArtifact {
        if let Some(artifact) = found.unchanged() {
            return artifact.clone();
        }
        let before = found.before.as_ref().map(|before| &before.value);
        let mut artifact = Artifact::read(found.kind, &found.file, properties, before);
        if found.kind == ArtifactKind::Workspace && found.file.is_missing() {
            let artifact = Arc::get_mut(&mut artifact).expect("it was just made");
            artifact.findings.reported = vec![not_a_workspace(&self.root)];
        }
        artifact
    }

    fn compile_schemas(&mut self, artifacts: &[CheckedArtifact], properties: &Properties) {
        let mut loader = SchemaLoader {
            files: &mut self.files,
            properties,
        };
        self.schemas.drop_stale();
        for artifact in artifacts {
            self.schemas.compile_keys_of(&artifact.value, &mut loader);
        }
    }

    /// Takes JSON Schemas out of `artifacts`. A YAML file that a schema path names is a schema,
    /// whichever folder it is in.
    fn drop_schema_files(&mut self, artifacts: &mut Vec<CheckedArtifact>) {
        let named: HashSet<Arc<str>> = self.schemas.keep_named_files();
        let broken: Vec<_> = artifacts
            .iter()
            .filter(|artifact| artifact.value.has_unknown_schemas())
            .cloned()
            .collect();
        artifacts.retain(|checked| {
            let artifact = &checked.value;
            if artifact.kind == ArtifactKind::Workspace || artifact.is_surely_artifact {
                return true;
            }
            // A broken file cannot say which schemas it names. Until it is mended, a file that it
            // mentions and that has no key of an artifact is taken for one of them, so that one
            // slip gives one error.
            let name = file_name(&artifact.file.path);
            let is_presumed_schema = checked.findings.has_errors()
                && artifact.is_foreign()
                && broken.iter().any(|user| user.value.mentions(name));
            !named.contains(&artifact.file.path) && !is_presumed_schema
        });
    }

    /// Drops the links whose files changed, and says whether it had to drop them all. That is so
    /// when an id came or went, because any reference may then lead somewhere else.
    fn drop_stale_links(&mut self, artifacts: &[CheckedArtifact]) -> bool {
        let mut hasher = DefaultHasher::new();
        for artifact in artifacts {
            artifact.value.signature.hash(&mut hasher);
        }
        let signature = hasher.finish();
        let is_current = signature == self.signature
            && self
                .shared
                .as_ref()
                .is_some_and(|shared| !shared.findings.is_stale());
        if is_current {
            self.links.drop_stale();
        } else {
            self.signature = signature;
            self.shared = None;
            self.links = LinkCache::default();
        }
        !is_current
    }
}

fn not_a_workspace(root: &Path) -> Diagnostic {
    if !root.is_dir() {
        let message = format!("there is no folder {}", root.display());
        let error = Diagnostic::in_file(WORKSPACE_FILE, "workspace.not-found", message);
        return error.help("give the path of the folder that holds workspace.yaml");
    }
    let is_workspace = |folder: &&Path| folder.join(WORKSPACE_FILE).is_file();
    let help = if root.join("workspace.yml").is_file() {
        "rename workspace.yml to workspace.yaml".to_owned()
    } else if let Some(folder) = root.ancestors().find(is_workspace) {
        format!("did you mean {}?", folder.display())
    } else {
        "`gatewatch init` writes a small workspace to start from".to_owned()
    };
    let message = format!("{} has no workspace.yaml", root.display());
    Diagnostic::in_file(WORKSPACE_FILE, "workspace.missing-workspace-yaml", message).help(help)
}
