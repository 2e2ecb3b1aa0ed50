//! How the labels of a run's tree look on screen.

use super::scene::Scene;
use super::text::{Ink, Styled};
use crate::report::tree::{Label, Meaning};

impl From<Meaning> for Ink {
    fn from(meaning: Meaning) -> Self {
        match meaning {
            Meaning::Neutral => Self::Plain,
            Meaning::Quiet | Meaning::Stopped => Self::Dim,
            Meaning::Busy => Self::Accent,
            Meaning::Good => Self::Good,
            Meaning::Bad => Self::Bad,
            Meaning::Warning | Meaning::Objection => Self::Warn,
            Meaning::Doubt => Self::Doubt,
        }
    }
}

/// A label's mark by itself. A neutral one is dimmed, so that it cannot pass for a result.
pub fn mark(label: Label) -> Styled {
    match label.meaning {
        Meaning::Neutral => Styled::new(label.mark, Ink::Dim),
        meaning => Styled::new(label.mark, meaning),
    }
}

/// As `mark`, with a spinner for whatever is under way.
pub fn live_mark(scene: &Scene, label: Label) -> Styled {
    match label.meaning {
        Meaning::Busy => scene.spinner(),
        _ => mark(label),
    }
}
