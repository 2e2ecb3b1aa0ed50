//! Every artifact of a workspace, by kind and id.

use std::collections::HashMap;

use super::artifact::{CheckedArtifact, stem};
use super::findings::Findings;
use super::format::{ArtifactKind, key};
use crate::suggest::{did_you_mean, nearest};

/// Many copies of one file need only so many errors.
const MOST_CLASHES: usize = 10;

pub struct Catalog<'a> {
    by_kind: HashMap<ArtifactKind, Vec<&'a CheckedArtifact>>,
    by_id: HashMap<(ArtifactKind, &'a str), Vec<&'a CheckedArtifact>>,
}

pub enum Lookup<'a> {
    Found(&'a CheckedArtifact),
    /// The artifact may be in a broken file, whose errors were added to the asker's findings.
    Hidden,
    Unknown,
}

impl<'a> Catalog<'a> {
    pub fn new(artifacts: &'a [CheckedArtifact]) -> Self {
        let mut catalog = Self {
            by_kind: HashMap::new(),
            by_id: HashMap::with_capacity(artifacts.len()),
        };
        for artifact in artifacts {
            catalog
                .by_kind
                .entry(artifact.value.kind)
                .or_default()
                .push(artifact);
            catalog
                .by_id
                .entry((artifact.value.kind, &artifact.value.id))
                .or_default()
                .push(artifact);
        }
        catalog
    }

    pub fn all(&self, kind: ArtifactKind) -> &[&'a CheckedArtifact] {
        self.by_kind.get(&kind).map_or(&[], Vec::as_slice)
    }

    fn namesakes(&self, kind: ArtifactKind, id: &'a str) -> &[&'a CheckedArtifact] {
        self.by_id.get(&(kind, id)).map_or(&[], Vec::as_slice)
    }

    /// If several files have this id, picks the one that is named after it, or else the first.
    pub fn get(&self, kind: ArtifactKind, id: &str) -> Option<&'a CheckedArtifact> {
        let by_id: &HashMap<(ArtifactKind, &str), Vec<&'a CheckedArtifact>> = &self.by_id;
        let namesakes = by_id.get(&(kind, id))?;
        namesakes
            .iter()
            .find(|artifact| stem(&artifact.value.file.path) == id)
            .or(namesakes.first())
            .copied()
    }

    pub fn find(&self, kind: ArtifactKind, id: &str, findings: &mut Findings) -> Lookup<'a> {
        match self.get(kind, id) {
            Some(artifact) => Lookup::Found(artifact),
            None if self.is_hidden(kind, id, findings) => Lookup::Hidden,
            None => Lookup::Unknown,
        }
    }

    /// Whether a broken file may declare `name`. If so, `findings` shares that file's errors.
    pub fn is_hidden(&self, kind: ArtifactKind, name: &str, findings: &mut Findings) -> bool {
        let mut is_hidden = false;
        for artifact in self.all(kind) {
            if !artifact.findings.has_errors() {
                continue;
            }
            let is_id_in_doubt = match artifact.value.root() {
                Some(root) => {
                    kind == ArtifactKind::Skill && root.get(key!(SKILL.metadata.id)).is_none()
                }
                None => true,
            };
            if is_id_in_doubt && artifact.value.may_mention(name) {
                findings.refer_to(&artifact.findings);
                is_hidden = true;
            }
        }
        is_hidden
    }

    pub fn ids(&self, kind: ArtifactKind) -> impl Iterator<Item = &'a str> {
        self.all(kind)
            .iter()
            .map(|artifact| artifact.value.id.as_str())
    }

    /// The help for an id that no artifact of this kind has.
    pub fn suggestion(&self, kind: ArtifactKind, id: &str) -> String {
        let folder = kind.folder().unwrap_or_default();
        let otherwise = format!("define it in {folder}/{id}.yaml");
        did_you_mean(id, nearest(id, self.ids(kind)), &otherwise)
    }

    /// Starts the findings of `artifact` with its own faults, and with any clash of ids.
    pub fn start_findings(&self, artifact: &'a CheckedArtifact, findings: &mut Findings) {
        findings.refer_to(&artifact.findings);
        let this = &artifact.value;
        let Some(code) = this.kind.duplicate_code() else {
            return;
        };
        let twins = self
            .namesakes(this.kind, &this.id)
            .iter()
            .filter(|other| other.value.version == this.version);
        let twins: Vec<_> = twins.collect();
        for pair in twins.windows(2).take(MOST_CLASHES) {
            for twin in pair {
                findings.refer_to(&twin.findings);
            }
            if let (Some(first), Some(second)) = (pair[0].value.id_node(), pair[1].value.id_node())
            {
                let message = format!("`{}` is also declared in {}", this.id, first.location());
                let help = match this.kind {
                    ArtifactKind::Topology => "rename one, or give them different versions",
                    _ => "rename or delete one of them",
                };
                findings.push(second.error(code, message).help(help));
            }
        }
    }
}
