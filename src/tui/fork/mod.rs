//! Forking the viewed run at an attempt. The model is asked again, or the user types its reply in
//! a `ReplyEditor`, which checks the text against the agent's schema as it changes. A reply that
//! has not been used yet is kept as the `ReplyDraft`.

use ratatui::buffer::Buffer;

use crate::gate::judge_shape;
use crate::run::{Event, EventKind, ReplySource, Run};
use crate::session::{RunRequest, fork_request};
use crate::tui::base::{ActionResult, AttemptRef, Hint, Ink, Scene, Styled};
use crate::tui::dialogs::{CLOSE_HINT, Editor};
use crate::tui::{agents, dialogs};

pub const HINTS: &[Hint] = &[
    ("Enter", "fork with this reply"),
    ("Ctrl-J", "new line"),
    ("Ctrl-A", "select all"),
    CLOSE_HINT,
];

/// The request that asks the model again for the selected attempt.
pub fn ask_again(scene: &Scene) -> ActionResult<RunRequest> {
    request(scene, scene.ended_attempt()?, None)
}

fn request(scene: &Scene, at: AttemptRef, typed: Option<String>) -> ActionResult<RunRequest> {
    Ok(fork_request(&scene.viewed.run, at.task, at.index, typed)?)
}

/// A text that stands as an agent's reply.
#[derive(Default)]
struct AgentReply {
    agent: String,
    text: String,
}

impl AgentReply {
    fn recorded(run: &Run, at: AttemptRef) -> Option<Self> {
        let task = run.tasks.get(at.task.index())?;
        let call = run.latest_call(task.attempts.get(at.index)?);
        Some(Self {
            agent: task.start.agent.clone(),
            text: call.map_or("", |call| call.text()).to_owned(),
        })
    }
}

#[derive(Default)]
pub struct ReplyDraft(Option<AgentReply>);

impl ReplyDraft {
    /// A typed reply stays a draft until its fork has reached the call that uses it.
    pub fn drop_if_used(&mut self, event: &Event) {
        if matches!(&event.kind, EventKind::CallStarted(call) if call.source == ReplySource::Typed)
        {
            self.0 = None;
        }
    }
}

pub struct ReplyEditor {
    pub editor: Editor,
    at: AttemptRef,
}

impl ReplyEditor {
    /// Opens on the selected attempt's reply, or on the draft if that is for the same agent.
    pub fn open(scene: &mut Scene, draft: &ReplyDraft) -> ActionResult<Self> {
        let at = scene.ended_attempt()?;
        let recorded = AgentReply::recorded(&scene.viewed.run, at).unwrap_or_default();
        let mut editor = Editor::new(&recorded.text);
        if let Some(draft) = &draft.0
            && draft.agent == recorded.agent
        {
            editor.field.select_all();
            editor.field.insert_str(&draft.text);
            scene.notify(
                "This is your draft. Ctrl-Z twice brings back the agent's reply.",
                Ink::Dim,
            );
        }
        let mut opened = Self { editor, at };
        opened.check(scene);
        Ok(opened)
    }

    /// Judges the text by the agent's schema, and says the outcome below it.
    pub fn check(&mut self, scene: &Scene) {
        let Some(project) = &scene.project else {
            return;
        };
        let mut remarks = Vec::new();
        if let Some(task) = scene.viewed.run.tasks.get(self.at.task.index())
            && let Some(topology) = scene.topology()
            && let Some(agent) = topology.agent(&task.start.agent)
            && let Some(schema) = &agent.output_schema
        {
            let shape = judge_shape(schema, &self.editor.text());
            remarks = dialogs::schema_remarks("output_schema", &shape.errors);
        }
        remarks.push(Styled::new(
            "It makes a new run, marked as edited, in which the real gates judge this reply.",
            Ink::Dim,
        ));
        self.editor
            .set_remarks(remarks, &project.session.redactor());
    }

    /// The request for the fork. The text becomes the draft, in case the fork never uses it.
    pub fn submit(&self, scene: &Scene, draft: &mut ReplyDraft) -> ActionResult<RunRequest> {
        let text = self.editor.text();
        draft.0 = AgentReply::recorded(&scene.viewed.run, self.at).map(|recorded| AgentReply {
            agent: recorded.agent,
            text: text.clone(),
        });
        request(scene, self.at, Some(text))
    }

    /// Keeps a changed text as the draft, and says whether there was one.
    pub fn keep_draft(&self, scene: &Scene, draft: &mut ReplyDraft) -> bool {
        let recorded = AgentReply::recorded(&scene.viewed.run, self.at).unwrap_or_default();
        let text = self.editor.text();
        let is_changed = !text.is_empty() && text != recorded.text;
        draft.0 = is_changed.then_some(AgentReply {
            agent: recorded.agent,
            text,
        });
        is_changed
    }

    pub fn draw(&self, scene: &Scene, buffer: &mut Buffer) {
        let run = &scene.viewed.run;
        let task = run.tasks.get(self.at.task.index());
        let agent = task
            .map(|task| agents::name(run, task.start.task))
            .unwrap_or_default();
        let title = format!("Reply for {}, attempt {}", agent.text(), self.at.index + 1);
        self.editor.draw(scene, buffer, &title, &Styled::default());
    }
}
