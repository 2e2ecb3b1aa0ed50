//! Opening the input editor, and keeping its draft when it closes.

use crossterm::event::{KeyCode, KeyEvent};

use super::input::{InputEditor, Offer};
use crate::tui::base::{
    ActionError, ActionResult, Background, BackgroundResult, Lane, Project, Scene, step_round,
};

#[derive(Default)]
pub struct Launcher {
    /// An input that was typed and has not been run.
    draft: Option<String>,
    awaited: Option<AwaitedEditor>,
}

/// An editor that opens as soon as its topology's recent inputs have been read.
struct AwaitedEditor {
    topology: String,
    /// The text to open with, in place of the first offer.
    typed: Option<String>,
}

impl Launcher {
    /// Whether an editor is about to open. Keys that are pressed meanwhile are meant for it.
    pub fn is_opening(&self) -> bool {
        self.awaited.is_some()
    }

    /// Asks for an editor on the viewed topology, or else on the workspace's first.
    pub fn open(&mut self, scene: &Scene, background: &mut Background) -> ActionResult {
        let topologies = &scene.project()?.workspace.topologies;
        let viewed = topologies
            .iter()
            .find(|entry| entry.name == scene.viewed.run.header.topology);
        let entry = viewed
            .or(topologies.first())
            .ok_or(ActionError::NoTopology)?;
        self.open_on(scene, background, entry.name.clone(), None)
    }

    /// Asks for an editor on `topology`. `finish_opening` gives it, after `RecentInputsRead`.
    pub fn open_on(
        &mut self,
        scene: &Scene,
        background: &mut Background,
        topology: String,
        typed: Option<String>,
    ) -> ActionResult {
        let history = scene.project()?.session.history();
        let name = topology.clone();
        background.compute(Lane::RecentInputs, move |_| {
            // A history that cannot be read says so when the runs are listed.
            BackgroundResult::RecentInputsRead(history.recent_inputs(&name).unwrap_or_default())
        });
        self.awaited = Some(AwaitedEditor { topology, typed });
        Ok(())
    }

    pub fn finish_opening(&mut self, scene: &Scene, recent: Vec<String>) -> Option<InputEditor> {
        let AwaitedEditor { topology, typed } = self.awaited.take()?;
        let offers = self.offers(scene, scene.project.as_ref()?, &topology, recent);
        Some(InputEditor::new(scene, topology, offers, typed))
    }

    pub fn take_key(
        &mut self,
        scene: &Scene,
        background: &mut Background,
        input: &mut InputEditor,
        key: KeyEvent,
    ) -> ActionResult {
        match key.code {
            KeyCode::Tab => return self.step_topology(scene, background, input, 1),
            KeyCode::BackTab => return self.step_topology(scene, background, input, -1),
            // In a text that the user typed, the arrows move the cursor, so that it is never lost.
            KeyCode::Up if input.typed().is_none() => input.step_offer(-1),
            KeyCode::Down if input.typed().is_none() => input.step_offer(1),
            _ => input.editor.take_key(key),
        }
        input.check(scene);
        Ok(())
    }

    /// Keeps what the user typed as the draft, and says whether there was anything.
    pub fn keep_draft(&mut self, input: &InputEditor) -> bool {
        if input.is_as_offered() {
            return false;
        }
        self.draft = input.typed();
        self.draft.is_some()
    }

    pub fn drop_draft(&mut self) {
        self.draft = None;
    }

    fn step_topology(
        &mut self,
        scene: &Scene,
        background: &mut Background,
        input: &InputEditor,
        by: isize,
    ) -> ActionResult {
        let all = &scene.project()?.workspace.topologies;
        let at = all
            .iter()
            .position(|entry| entry.name == input.topology)
            .unwrap_or(0);
        let next = all
            .get(step_round(at, by, all.len()))
            .ok_or(ActionError::NoTopology)?;
        self.open_on(scene, background, next.name.clone(), input.typed())
    }

    /// The draft, the viewed run's input, the `recent` ones and the eval cases, without repeats.
    fn offers(
        &self,
        scene: &Scene,
        project: &Project,
        topology: &str,
        mut recent: Vec<String>,
    ) -> Vec<Offer> {
        let mut offers = Vec::new();
        if let Some(draft) = &self.draft {
            offers.push(Offer {
                origin: "your draft".to_owned(),
                text: draft.clone(),
            });
        }
        let redactor = project.session.redactor();
        let mut offer = |origin: String, text: String| {
            let is_new = offers.iter().all(|known| known.text != text);
            if is_new && !text.is_empty() && !redactor.finds(&text) {
                offers.push(Offer { origin, text });
            }
        };
        let viewed = &scene.viewed.run.header;
        if viewed.topology == topology && !viewed.run_id.is_empty() {
            recent.insert(0, viewed.input.clone());
        }
        for input in recent {
            offer("an earlier input".to_owned(), input);
        }
        let sets = project
            .workspace
            .evals
            .iter()
            .filter(|set| set.target == topology);
        for case in sets.flat_map(|set| &set.cases) {
            offer(format!("eval case {}", case.id), case.input.clone());
        }
        offers
    }
}
