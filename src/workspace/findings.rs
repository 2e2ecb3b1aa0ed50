//! What was found while resolving one thing, and the cache that keeps it until a file changes.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::source::File;
use super::{Diagnostic, Severity};

#[derive(Debug, Default)]
pub struct Findings {
    /// What this thing reports itself.
    pub reported: Vec<Diagnostic>,
    /// Errors of what it depends on, which are reported there.
    inherited: Vec<Diagnostic>,
    /// Why it is not runnable here.
    pub blockers: Vec<Diagnostic>,
    files: IndexMap<Arc<str>, Arc<File>>,
}

impl Findings {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.reported.push(diagnostic);
    }

    /// Reports a warning that also stops any run which needs this thing.
    pub fn block(&mut self, warning: Diagnostic) {
        self.blockers.push(warning.clone());
        self.push(warning);
    }

    pub fn read(&mut self, file: &Arc<File>) {
        self.files
            .entry(file.path.clone())
            .or_insert_with(|| file.clone());
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files.values()
    }

    pub fn read_all_of(&mut self, other: &Self) {
        other.files().for_each(|file| self.read(file));
    }

    /// Depends on something that need not run: its errors count, and its blockers do not.
    pub fn refer_to(&mut self, other: &Self) {
        self.read_all_of(other);
        add_new(&mut self.inherited, other.errors());
    }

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
pub struct Found<T> {
    pub value: T,
    pub findings: Findings,
}

impl<T> Found<T> {
    pub fn by(resolve: impl FnOnce(&mut Findings) -> T) -> Arc<Self> {
        let mut findings = Findings::default();
        let value = resolve(&mut findings);
        Arc::new(Self { value, findings })
    }
}

/// Results by the path of the file that they come from.
pub type Memo<T> = HashMap<Arc<str>, Arc<Found<T>>>;

pub fn drop_stale<T>(memo: &mut Memo<T>) {
    memo.retain(|_, found| !found.findings.is_stale());
}
