//! What was found while resolving one thing, and the cache that keeps it until a file changes.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::source::FileSnapshot;
use super::{Diagnostic, Severity};

/// The problems of one thing, such as a skill or a schema, and the files that it was made from.
#[derive(Debug, Default)]
pub struct Findings {
    /// The problems that this thing reports itself.
    pub reported: Vec<Diagnostic>,
    /// The errors of the things that it depends on, which report those themselves.
    inherited: Vec<Diagnostic>,
    /// The reasons why gatewatch cannot run it, though it has no error.
    pub blockers: Vec<Diagnostic>,
    files: IndexMap<Arc<str>, Arc<FileSnapshot>>,
}

impl Findings {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.reported.push(diagnostic);
    }

    /// Returns the value, or reports the error.
    pub fn ok_or_report<T>(&mut self, result: Result<T, Box<Diagnostic>>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.push(*error);
                None
            }
        }
    }

    /// Reports a warning that also stops any run which needs this thing.
    pub fn block(&mut self, warning: Diagnostic) {
        self.blockers.push(warning.clone());
        self.push(warning);
    }

    /// Records that a change to `file` makes these findings stale.
    pub fn read(&mut self, file: &Arc<FileSnapshot>) {
        self.files
            .entry(file.path.clone())
            .or_insert_with(|| file.clone());
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<FileSnapshot>> {
        self.files.values()
    }

    pub fn read_all_of(&mut self, other: &Self) {
        for file in other.files() {
            self.read(file);
        }
    }

    /// Depends on something that need not run: its errors count, and its blockers do not.
    pub fn refer_to(&mut self, other: &Self) {
        self.read_all_of(other);
        add_new(&mut self.inherited, other.errors());
    }

    /// Depends on something that must run: both its errors and its blockers count.
    pub fn need(&mut self, other: &Self) {
        self.refer_to(other);
        add_new(&mut self.blockers, other.blockers.iter());
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.reported
            .iter()
            .filter(|found| found.severity == Severity::Error)
            .chain(&self.inherited)
    }

    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    pub fn is_stale(&self) -> bool {
        self.files().any(|file| file.is_stale())
    }
}

/// A dependent needs only enough of another's problems to say why it is stopped.
const MOST_INHERITED: usize = 50;

fn add_new<'a>(list: &mut Vec<Diagnostic>, more: impl Iterator<Item = &'a Diagnostic>) {
    for diagnostic in more.take(MOST_INHERITED) {
        if list.len() < MOST_INHERITED && !list.contains(diagnostic) {
            list.push(diagnostic.clone());
        }
    }
}

#[derive(Debug)]
pub struct WithFindings<T> {
    pub value: T,
    pub findings: Findings,
}

impl<T> WithFindings<T> {
    pub fn gather(resolve: impl FnOnce(&mut Findings) -> T) -> Arc<Self> {
        let mut findings = Findings::default();
        let value = resolve(&mut findings);
        Arc::new(Self { value, findings })
    }
}

pub type ResultsByFile<T> = HashMap<Arc<str>, Arc<WithFindings<T>>>;

pub fn drop_stale<T>(results: &mut ResultsByFile<T>) {
    results.retain(|_, found| !found.findings.is_stale());
}
