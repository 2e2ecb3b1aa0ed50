//! The files of a check's programs, as part of a proof.
//!
//! A check may write one of the files that it is given, such as a record of its calls. A proof
//! stores a mark for each data file that changed while it was made, and leaves those files out.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::pairing::Pairing;
use crate::text::fingerprint;
use crate::tools::{file_state, is_source};
use crate::workspace::FileStamp;
use crate::workspace::watch::is_log;

type States = BTreeMap<String, Option<String>>;

pub(super) struct ProofFiles {
    /// The fingerprint of the pairing, with its scripts, modules and rules.
    check: String,
    data: States,
    /// These show a data file that was written again with what it held.
    stamps: BTreeMap<String, Option<FileStamp>>,
}

impl ProofFiles {
    pub fn of(pairing: &Pairing<'_>) -> Self {
        let (mut code, mut data) = (BTreeSet::new(), BTreeSet::new());
        let binding = pairing.binding;
        let parts = binding.skill.walk().into_iter();
        for (footprint, _) in parts.filter_map(|part| binding.footprint(part)) {
            data.extend(footprint.neighbours());
            data.extend(footprint.modules.into_iter().chain(footprint.data));
            code.extend(footprint.scripts.into_iter().chain(footprint.rules));
        }
        data.retain(|path| !is_log(path));
        let data = states(data);
        let stamp = |path: &String| (path.clone(), FileStamp::at(Path::new(path)));
        Self {
            stamps: data.keys().map(stamp).collect(),
            check: fingerprint(json!([pairing.fingerprint(), states(code)]).to_string()),
            data,
        }
    }

    /// Whether the canary was caught with these files.
    pub fn is_among(&self, stored: &HashSet<String>) -> bool {
        stored.contains(&self.fingerprint(|path| stored.contains(&self.mark(path))))
    }

    /// What to store or withdraw, given the files as they are `after` all `samples` were tried.
    pub fn outcomes(&self, after: &Self, samples: &[&str], is_caught: bool) -> Vec<(String, bool)> {
        let is_written = |path: &str| {
            self.stamps.get(path) != after.stamps.get(path) && may_be_output(path, samples)
        };
        let paths = self.data.keys().chain(after.data.keys());
        let marks = paths.map(|path| (self.mark(path), is_written(path)));
        marks
            .chain([(self.fingerprint(is_written), is_caught)])
            .collect()
    }

    fn mark(&self, path: &str) -> String {
        fingerprint(json!([self.check, "writes", path]).to_string())
    }

    fn fingerprint(&self, is_written: impl Fn(&str) -> bool) -> String {
        let read: Vec<_> = self
            .data
            .iter()
            .filter(|(path, _)| !is_written(path))
            .collect();
        fingerprint(json!([self.check, read]).to_string())
    }
}

/// A source file that changes was edited, unless a check wrote a sample to it in order to run that.
fn may_be_output(path: &str, samples: &[&str]) -> bool {
    !is_source(Path::new(path))
        || std::fs::read_to_string(path)
            .is_ok_and(|text| samples.iter().any(|sample| text.trim() == sample.trim()))
}

fn states(paths: BTreeSet<PathBuf>) -> States {
    let state = |path: PathBuf| (path.to_string_lossy().into_owned(), file_state(&path));
    paths.into_iter().map(state).collect()
}
