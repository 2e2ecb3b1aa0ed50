//! A flag's life after its check has spoken: it stands until a redo lifts it, and it comes back if
//! an answer above repeats what it objected to.

use std::sync::Arc;

use crate::gate::{Flag, FlaggedClaim, Wording};

/// A flag, with where it was raised.
#[derive(Debug, Clone, PartialEq)]
pub struct RaisedFlag {
    pub flag: Flag,
    /// The path of the task that it was raised on. Only a task with this path is a redo of that one.
    pub path: String,
    /// The text that the check judged.
    pub judged: Arc<str>,
}

/// A flag that a redo has lifted, on condition that no answer above says any of its `claims`.
#[derive(Debug, Clone)]
pub struct LiftedFlag {
    raised: RaisedFlag,
    claims: Vec<FlaggedClaim>,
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
        let redo = Wording::of(redo);
        let mut claims = Wording::of(&self.judged).flagged_claims(&self.flag.items, &redo);
        // A review judges the same results again beside new ones, and has then passed what it saw.
        if self
            .flag
            .trigger
            .is_some_and(|trigger| trigger.judges_tasks())
        {
            claims.retain(|claim| !redo.says(claim));
        }
        LiftedFlag {
            raised: self,
            claims,
        }
    }
}

impl LiftedFlag {
    /// The flag again, if `answer` repeats one of its claims. A bare figure is not counted if the
    /// answer's writer also had it `elsewhere`.
    pub fn repeated_in(&self, answer: &Wording, elsewhere: &Wording) -> Option<RaisedFlag> {
        let is_repeated = self.claims.iter().any(|claim| {
            answer.says(claim)
                && !(matches!(claim, FlaggedClaim::Figure(_)) && elsewhere.says(claim))
        });
        is_repeated.then(|| self.raised.clone())
    }
}
