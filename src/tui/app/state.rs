//! Everything that the inspector knows.

use std::sync::Arc;

use crate::location::Location;
use crate::session::RunRequest;
use crate::tui::approvals::ApprovalQueue;
use crate::tui::base::{Background, Scene};
use crate::tui::dialogs::{LinePrompt, Picker};
use crate::tui::evals::EvalGrid;
use crate::tui::fork::{ReplyDraft, ReplyEditor};
use crate::tui::gates::{GatesCursor, ProvenBindings};
use crate::tui::history::RunList;
use crate::tui::launch::{InputEditor, Launcher};
use crate::tui::pager::{Pager, Topic};
use crate::tui::proof::{CanaryChoice, Prover};
use crate::tui::running::OwnRuns;
use crate::tui::trace::Tracing;
use crate::tui::trust::{Question, Trust};
use crate::tui::watching::ChangedOutputs;

pub struct App {
    pub scene: Scene,
    pub background: Background,
    pub overlay: Option<Overlay>,
    pub terminal_request: Option<TerminalRequest>,
    pub rerun_on_save: bool,

    pub approvals: ApprovalQueue,
    pub changed_outputs: ChangedOutputs,
    pub eval: Option<EvalGrid>,
    pub gates_cursor: GatesCursor,
    pub launcher: Launcher,
    pub own_runs: OwnRuns,
    pub proven: ProvenBindings,
    pub prover: Prover,
    pub reply_draft: ReplyDraft,
    pub runs: RunList,
    pub tracing: Tracing,
    pub trust: Arc<Trust>,
    /// It is in front of everything else, and its work starts on a yes.
    pub trust_question: Option<(Question, Work)>,
}

/// Whatever can start the workspace's programs or call its providers.
pub enum Work {
    Run(Box<RunRequest>),
    /// A run that closes the open editor.
    RunFromEditor(Box<RunRequest>),
    Eval(String),
    Prove,
}

/// What is open in front of the panes.
pub enum Overlay {
    Pager(Pager),
    Picker(Box<Picker<Pick>>),
    Input(Box<InputEditor>),
    Reply(Box<ReplyEditor>),
    Prompt(Box<LinePrompt>, PromptPurpose),
    /// The grid in `App::eval`, which outlives this overlay.
    Evals,
    /// The path in `App::tracing`, which does too.
    Path,
}

/// What choosing an entry of a picker does.
#[derive(Clone)]
pub enum Pick {
    Topology(String),
    /// Without a provider, the models are used as they are declared.
    Provider(Option<String>),
    EvalSet(String),
    Canary(CanaryChoice),
}

pub enum PromptPurpose {
    /// A search in the panes, or in the pager that stays open `under` the prompt.
    Search {
        under: Option<Pager>,
    },
    Filter,
    Model {
        provider: String,
    },
}

/// What only the event loop can do, because it owns the terminal.
pub enum TerminalRequest {
    Edit(Location),
    Copy(String),
    Redraw,
    Quit,
}

impl App {
    pub fn new(background: Background) -> Self {
        Self {
            scene: Scene::default(),
            background,
            overlay: None,
            terminal_request: None,
            rerun_on_save: false,
            approvals: ApprovalQueue::default(),
            changed_outputs: ChangedOutputs::default(),
            eval: None,
            gates_cursor: GatesCursor::default(),
            launcher: Launcher::default(),
            own_runs: OwnRuns::default(),
            proven: ProvenBindings::default(),
            prover: Prover::default(),
            reply_draft: ReplyDraft::default(),
            runs: RunList::default(),
            tracing: Tracing::default(),
            trust: Arc::default(),
            trust_question: None,
        }
    }

    /// Whether something on screen moves by itself.
    pub fn is_animated(&self) -> bool {
        self.scene.viewed.is_live()
            || self.question().is_some_and(Question::is_waiting)
            || self.eval.as_ref().is_some_and(EvalGrid::is_running)
    }

    pub fn question(&self) -> Option<&Question> {
        Some(&self.trust_question.as_ref()?.0)
    }

    /// Whether keys go into a text or to the question of trust, or are about to. Nothing may open
    /// over it by itself.
    pub fn is_typing(&self) -> bool {
        match self.overlay {
            _ if self.trust_question.is_some() => true,
            Some(
                Overlay::Picker(_) | Overlay::Input(_) | Overlay::Reply(_) | Overlay::Prompt(..),
            ) => true,
            Some(Overlay::Pager(_) | Overlay::Evals | Overlay::Path) | None => {
                self.launcher.is_opening()
            }
        }
    }

    /// Whether a request for approval is on screen, in front of everything else.
    pub fn is_asking_approval(&self) -> bool {
        !self.approvals.is_empty() && !self.is_typing()
    }

    pub fn open_pager(&mut self, topic: Topic) {
        self.overlay = Some(Overlay::Pager(Pager::new(topic)));
    }

    pub fn open_picker<T>(&mut self, picker: Picker<T>, pick: fn(T) -> Pick) {
        self.overlay = Some(Overlay::Picker(Box::new(picker.map(pick))));
    }

    pub fn open_prompt(&mut self, prompt: LinePrompt, purpose: PromptPurpose) {
        self.overlay = Some(Overlay::Prompt(Box::new(prompt), purpose));
    }

    /// Checks the text of an open editor again, after it or the files have changed.
    pub fn check_editor(&mut self) {
        match &mut self.overlay {
            Some(Overlay::Input(input)) => input.check(&self.scene),
            Some(Overlay::Reply(reply)) => reply.check(&self.scene),
            _ => {}
        }
    }

    /// Closes an open editor, and says whether that left a draft.
    pub fn close_editor(&mut self) -> bool {
        let has_draft = match &self.overlay {
            Some(Overlay::Input(input)) => self.launcher.keep_draft(input),
            Some(Overlay::Reply(reply)) => reply.keep_draft(&self.scene, &mut self.reply_draft),
            _ => return false,
        };
        self.overlay = None;
        has_draft
    }
}
