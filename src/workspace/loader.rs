//! Loads a workspace again and again, parsing and compiling only what changed.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rayon::prelude::*;

use super::artifact::{Artifact, Checked};
use super::catalog::Catalog;
use super::discover::artifact_paths;
use super::findings::{Found, Memo};
use super::format::Kind;
use super::link::{Context, Linker, Links};
use super::schemas::{Reader, SchemaMemo};
use super::source::{File, Files, Properties, Unreadable};
use super::{Diagnostic, Workspace};

pub const WORKSPACE_FILE: &str = "workspace.yaml";
/// Fewer files than this are parsed sooner than threads are started.
const WORTH_THREADS: usize = 32;

pub struct Loader {
    root: PathBuf,
    pub(super) files: Files,
    /// When the last load began.
    pub(super) loaded_at: SystemTime,
    properties: Option<Arc<Found<Properties>>>,
    artifacts: Memo<Artifact>,
    schemas: SchemaMemo,
    /// With the signature of the artifacts that it, and `links`, were made among.
    context: Option<(u64, Arc<Found<Context>>)>,
    links: Links,
}

impl Loader {
    pub fn new(root: &Path) -> Self {
        let mut root = std::path::absolute(root).unwrap_or_else(|_| root.to_owned());
        if root.ends_with(WORKSPACE_FILE) && root.is_file() {
            root.pop();
        }
        Self {
            root,
            files: Files::default(),
            loaded_at: SystemTime::now(),
            properties: None,
            artifacts: Memo::new(),
            schemas: SchemaMemo::new(),
            context: None,
            links: Links::default(),
        }
    }

    /// Never fails: whatever is wrong is among the diagnostics.
    pub fn load(&mut self) -> Workspace {
        self.load_and_compare().0
    }

    /// Also says whether any file read differently from the time before.
    pub(super) fn load_and_compare(&mut self) -> (Workspace, bool) {
        self.loaded_at = SystemTime::now();
        self.root = self
            .root
            .canonicalize()
            .unwrap_or_else(|_| self.root.clone());
        self.files.refresh(self.root.clone());
        let properties = self.properties();
        let mut artifacts = self.read_artifacts(&properties.value);
        self.compile_schemas(&artifacts, &properties.value);
        self.drop_schema_files(&mut artifacts);

        let catalog = Catalog::new(&artifacts);
        let workspace = &artifacts[0];
        let mut hasher = DefaultHasher::new();
        artifacts
            .iter()
            .for_each(|artifact| artifact.value.signature.hash(&mut hasher));
        let signature = hasher.finish();
        let kept = self
            .context
            .take()
            .filter(|(of, context)| *of == signature && !context.findings.is_stale());
        let is_relinked = kept.is_none();
        let (_, context) = self.context.insert(kept.unwrap_or_else(|| {
            self.links = Links::default();
            (
                signature,
                Context::of(workspace, &properties.findings, &catalog, &mut self.files),
            )
        }));
        self.links.drop_stale();

        let documents = artifacts
            .iter()
            .filter_map(|artifact| artifact.value.document.as_ref());
        let secrets = documents
            .flat_map(|document| &document.secrets)
            .chain(&properties.value.secrets);
        let secrets = secrets.chain(
            self.schemas
                .values()
                .flat_map(|compiled| &compiled.value.secrets),
        );
        let reported = artifacts
            .iter()
            .map(|artifact| &artifact.findings)
            .chain([&properties.findings]);
        let linker = Linker {
            workspace,
            catalog: &catalog,
            context,
            schemas: &self.schemas,
            reader: Reader {
                files: &mut self.files,
                properties: &properties.value,
            },
            links: &mut self.links,
            composing: Vec::new(),
        };
        let resolved = linker.resolve(
            secrets.cloned(),
            reported.flat_map(|found| found.reported.clone()).collect(),
        );
        (resolved, self.files.settle() || is_relinked)
    }

    fn properties(&mut self) -> Arc<Found<Properties>> {
        let kept = self
            .properties
            .take()
            .filter(|properties| !properties.findings.is_stale());
        let properties = kept.unwrap_or_else(|| {
            self.artifacts.retain(|_, artifact| {
                artifact
                    .value
                    .text()
                    .is_none_or(|text| !text.contains("${"))
            });
            self.schemas.clear();
            Found::by(|findings| Properties::load(&mut self.files, findings))
        });
        self.properties.insert(properties).clone()
    }

    /// `workspace.yaml` first.
    fn read_artifacts(&mut self, properties: &Properties) -> Vec<Checked> {
        let paths = [(Kind::Workspace, WORKSPACE_FILE.to_owned())]
            .into_iter()
            .chain(artifact_paths(&self.root));
        let mut before = std::mem::take(&mut self.artifacts);
        let jobs: Vec<_> = paths
            .map(|(kind, path)| (kind, self.files.get(&path), before.remove(path.as_str())))
            .collect();
        let is_current = |known: &&Checked| !known.findings.is_stale();
        let read = |(kind, file, known): &(Kind, Arc<File>, Option<Checked>)| match known
            .as_ref()
            .filter(is_current)
        {
            Some(known) => known.clone(),
            None => {
                let mut read = Artifact::read(
                    *kind,
                    file,
                    properties,
                    known.as_ref().map(|known| &known.value),
                );
                if *kind == Kind::Workspace && file.content == Err(Unreadable::Missing) {
                    Arc::get_mut(&mut read)
                        .expect("it was just made")
                        .findings
                        .reported = vec![self.not_a_workspace()];
                }
                read
            }
        };
        let unread = jobs
            .iter()
            .filter(|(_, _, known)| known.as_ref().filter(is_current).is_none())
            .count();
        let artifacts: Vec<_> = if unread < WORTH_THREADS {
            jobs.iter().map(read).collect()
        } else {
            jobs.par_iter().map(read).collect()
        };
        self.artifacts = artifacts
            .iter()
            .map(|artifact| (artifact.value.file.path.clone(), artifact.clone()))
            .collect();
        artifacts
    }

    fn not_a_workspace(&self) -> Diagnostic {
        let root = self.root.display();
        if !self.root.is_dir() {
            let error = Diagnostic::in_file(
                WORKSPACE_FILE,
                "workspace.not-found",
                format!("there is no folder {root}"),
            );
            return error.help("give the path of the folder that holds workspace.yaml");
        }
        let help = match self
            .root
            .ancestors()
            .find(|folder| folder.join(WORKSPACE_FILE).is_file())
        {
            _ if self.root.join("workspace.yml").is_file() => {
                "rename workspace.yml to workspace.yaml".to_owned()
            }
            Some(folder) => format!("did you mean {}?", folder.display()),
            None => "`gatewatch init` writes a small workspace to start from".to_owned(),
        };
        Diagnostic::in_file(
            WORKSPACE_FILE,
            "workspace.missing-workspace-yaml",
            format!("{root} has no workspace.yaml"),
        )
        .help(help)
    }

    fn compile_schemas(&mut self, artifacts: &[Checked], properties: &Properties) {
        let (mut reader, schemas) = (
            Reader {
                files: &mut self.files,
                properties,
            },
            &mut self.schemas,
        );
        schemas.retain(|_, compiled| !compiled.findings.is_stale());
        for artifact in artifacts.iter().map(|artifact| &artifact.value) {
            let Some(document) = &artifact.document else {
                continue;
            };
            for pointer in &artifact.schemas {
                let key = (artifact.file.path.clone(), pointer.clone());
                if !schemas.contains_key(&key) {
                    let compiled = reader.declared(document, pointer, schemas, &artifact.file);
                    schemas.insert(key, compiled);
                }
            }
        }
    }

    /// A YAML file that a schema path names is a schema, wherever it lies.
    fn drop_schema_files(&mut self, artifacts: &mut Vec<Checked>) {
        let uses = self
            .schemas
            .iter()
            .filter(|((_, pointer), _)| !pointer.is_empty());
        let named = uses.flat_map(|((user, _), used)| {
            used.findings.files().filter(move |file| file.path != *user)
        });
        let named: HashSet<Arc<str>> = named.map(|file| file.path.clone()).collect();
        self.schemas
            .retain(|(path, pointer), _| !pointer.is_empty() || named.contains(path));
        let unparsed: Vec<_> = artifacts
            .iter()
            .filter(|artifact| artifact.value.document.is_none())
            .cloned()
            .collect();
        artifacts.retain(|artifact| {
            let Artifact {
                kind,
                file,
                is_surely_artifact,
                ..
            } = &artifact.value;
            let name = file.path.rsplit('/').next().unwrap_or_default();
            let names_it = |other: &Checked| {
                let lines = other.value.text().unwrap_or_default().lines();
                lines
                    .into_iter()
                    .any(|line| line.contains("put_schema") && line.contains(name))
            };
            let may_be_named = artifact.findings.has_errors()
                && artifact.value.document.is_some()
                && unparsed.iter().any(names_it);
            *kind == Kind::Workspace
                || *is_surely_artifact
                || !(named.contains(&file.path) || may_be_named)
        });
    }
}
