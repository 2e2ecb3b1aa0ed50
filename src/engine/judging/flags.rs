//! A flag's life after its check has spoken: it stands until a redo lifts it, and it comes back if
//! an answer above repeats what it objected to.

use std::sync::Arc;

use crate::gate::{Flag, Retraction, Trigger, Wording};

/// A flag, with where it was raised.
#[derive(Debug, Clone, PartialEq)]
pub struct RaisedFlag {
    pub flag: Flag,
    /// The path of the task that it was raised on. Only a task with this path is a redo of that
    /// one.
    pub path: String,
    /// The text that the check judged.
    pub judged: Arc<str>,
}

/// A flag that a redo has lifted, on condition that no answer above says again what it was about.
#[derive(Debug, Clone)]
pub struct LiftedFlag {
    raised: RaisedFlag,
    retraction: Retraction,
}

impl RaisedFlag {
    /// A flag that is about no text, such as that of a task that gave no answer.
    pub fn without_text(flag: Flag, path: &str) -> Self {
        Self {
            flag,
            path: path.to_owned(),
            judged: Arc::default(),
        }
    }

    /// The same check raised both flags on the same task.
    pub fn is_like(&self, other: &Self) -> bool {
        self.path == other.path && self.flag.key() == other.flag.key()
    }

    /// Lifts the flag, since its check has judged `redo` in place of the flagged text.
    pub fn lift(self, redo: &str) -> LiftedFlag {
        // A review judges the same results again beside new ones, and has then passed what it saw.
        let is_review = self.flag.trigger.is_some_and(Trigger::judges_tasks);
        let retraction = Retraction::new(&self.judged, &self.flag.items, redo, is_review);
        LiftedFlag {
            raised: self,
            retraction,
        }
    }
}

impl LiftedFlag {
    /// The flag again, if `answer` repeats what it was about.
    pub fn repeated_in(&self, answer: &Wording, elsewhere: &Wording) -> Option<RaisedFlag> {
        let is_repeated = self.retraction.is_ignored_by(answer, elsewhere);
        is_repeated.then(|| self.raised.clone())
    }
}
