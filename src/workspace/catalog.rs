//! Every artifact of a workspace, by kind and id.

use std::collections::HashMap;

use super::artifact::{Checked, stem};
use super::findings::Findings;
use super::format::Kind;
use crate::suggest::{did_you_mean, nearest};

pub struct Catalog<'a> {
    by_kind: HashMap<Kind, Vec<&'a Checked>>,
    by_id: HashMap<(Kind, &'a str), Vec<&'a Checked>>,
}

pub enum Lookup<'a> {
    Found(&'a Checked),
    /// It may be in a file that does not parse, whose errors the asker now shares.
    Hidden,
    Unknown,
}

impl<'a> Catalog<'a> {
    pub fn new(artifacts: &'a [Checked]) -> Self {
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

    pub fn all(&self, kind: Kind) -> &[&'a Checked] {
        self.by_kind.get(&kind).map_or(&[], Vec::as_slice)
    }

    fn namesakes(&self, kind: Kind, id: &'a str) -> &[&'a Checked] {
        self.by_id.get(&(kind, id)).map_or(&[], Vec::as_slice)
    }

    /// Of several with one id, the file named after it, else the first.
    pub fn get(&self, kind: Kind, id: &str) -> Option<&'a Checked> {
        let by_id: &HashMap<(Kind, &str), Vec<&'a Checked>> = &self.by_id;
        let namesakes = by_id.get(&(kind, id))?;
        namesakes
            .iter()
            .find(|artifact| stem(&artifact.value.file.path) == id)
            .or(namesakes.first())
            .copied()
    }

    pub fn find(&self, kind: Kind, id: &str, findings: &mut Findings) -> Lookup<'a> {
        match self.get(kind, id) {
            Some(artifact) => Lookup::Found(artifact),
            None if self.is_hidden(kind, id, findings) => Lookup::Hidden,
            None => Lookup::Unknown,
        }
    }

    /// Whether a broken file may declare `name`. If so, `findings` shares that file's errors.
    pub fn is_hidden(&self, kind: Kind, name: &str, findings: &mut Findings) -> bool {
        let is_nameless = |artifact: &Checked| {
            artifact
                .value
                .root()
                .is_none_or(|root| root.get("metadata/id").is_none())
        };
        let broken = self
            .all(kind)
            .iter()
            .filter(|artifact| artifact.findings.has_errors());
        let suspects = broken.filter(|artifact| {
            artifact.value.document.is_none() || kind == Kind::Skill && is_nameless(artifact)
        });
        let suspects = suspects.filter(|artifact| artifact.value.may_mention(name));
        suspects
            .map(|artifact| findings.refer_to(&artifact.findings))
            .count()
            > 0
    }

    pub fn suggestion(&self, kind: Kind, id: &str) -> String {
        let folder = Kind::FOLDERS
            .iter()
            .find(|(_, other)| *other == kind)
            .map_or("", |(folder, _)| folder);
        let known = self
            .all(kind)
            .iter()
            .map(|artifact| artifact.value.id.as_str());
        did_you_mean(
            id,
            nearest(id, known),
            &format!("define it in {folder}/{id}.yaml"),
        )
    }

    /// Starts the findings of `artifact` with its own faults, and with any clash of ids.
    pub fn admit(&self, artifact: &'a Checked, findings: &mut Findings) {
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
        for pair in twins.windows(2).take(10) {
            pair.iter()
                .for_each(|twin| findings.refer_to(&twin.findings));
            if let (Some(first), Some(second)) = (pair[0].value.id_node(), pair[1].value.id_node())
            {
                let message = format!("`{}` is also declared in {}", this.id, first.location());
                let help = match this.kind {
                    Kind::Topology => "rename one, or give them different versions",
                    _ => "rename or delete one of them",
                };
                findings.push(second.error(code, message).help(help));
            }
        }
    }
}
