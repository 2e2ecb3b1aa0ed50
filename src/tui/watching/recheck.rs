//! The stored outputs that today's schemas break or mend.

use crate::eval::{Recheck, recheck};
use crate::text::counted;
use crate::tui::base::{
    Action, ActionError, ActionResult, AttemptRef, Background, BackgroundResult, Ink, Lane,
    Project, Scene, Styled, key_of,
};

/// Starts to judge the stored outputs again, which ends in `OutputsRechecked`.
pub fn start_recheck(project: &Project, background: &mut Background) {
    let session = project.session.clone();
    background.compute(Lane::Recheck, move |cancel| {
        match recheck(&session, cancel) {
            Ok(found) => BackgroundResult::OutputsRechecked(found),
            Err(error) => BackgroundResult::Failed(ActionError::RecheckFailed(error)),
        }
    });
}

#[derive(Default)]
pub struct ChangedOutputs {
    /// The run and the attempt of each output, the broken ones first.
    outputs: Vec<(String, AttemptRef)>,
    broken: usize,
    /// How many of them the user has walked through.
    walked: usize,
}

impl ChangedOutputs {
    pub fn take_recheck(&mut self, scene: &mut Scene, found: Recheck) {
        *self = Self {
            broken: found.newly_failing.len(),
            ..Self::default()
        };
        for output in found.newly_failing.into_iter().chain(found.newly_passing) {
            let at = AttemptRef {
                task: output.task,
                index: output.attempt,
            };
            self.outputs.push((output.run_id, at));
        }
        if self.is_empty() && found.checked > 0 && found.unchecked.is_empty() {
            let checked = counted(found.checked, "output");
            scene.notify(
                format!("✓ Today's schemas break none of {checked} stored."),
                Ink::Good,
            );
        }
    }

    pub fn is_empty(&self) -> bool {
        self.outputs.is_empty()
    }

    /// Gives the run and the attempt of the next output, and of the first again after the last.
    pub fn walk_on(&mut self) -> ActionResult<(String, AttemptRef)> {
        if self.is_empty() {
            return Err(ActionError::NoChangedOutput);
        }
        let next = self.walked % self.outputs.len();
        self.walked = next + 1;
        Ok(self.outputs[next].clone())
    }

    pub fn banner(&self) -> Option<Styled> {
        if self.is_empty() {
            return None;
        }
        let mended = self.outputs.len() - self.broken;
        let ink_of = |count, ink| if count > 0 { ink } else { Ink::Plain };
        let breaks = format!(
            "The schema edit breaks {}",
            counted(self.broken, "stored output")
        );
        let next = match self.walked {
            0 => " opens them".to_owned(),
            walked => format!(" next ({walked}/{})", self.outputs.len()),
        };
        let line = Styled::new(breaks, ink_of(self.broken, Ink::Bad))
            .with(format!(" and mends {mended}"), ink_of(mended, Ink::Good))
            .with(" · ", Ink::Dim)
            .with(key_of(Action::NextBroken), Ink::Accent)
            .with(next, Ink::Dim);
        Some(line)
    }
}
