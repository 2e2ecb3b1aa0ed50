//! What can open in front of the panes.

use std::rc::Rc;

use ratatui_textarea::TextArea;

use super::Cursor;
use crate::run::{BindingSnapshot, CheckId, Step, TaskId};
use crate::tui::text::{Scroll, Styled};
use crate::workspace::Diagnostic;

pub enum Overlay {
    Reader(Reader),
    Picker(Box<Picker>),
    Editor(Box<Editor>),
    Prompt(Box<Prompt>),
    /// The project's eval grid.
    Evals,
}

impl Overlay {
    /// It covers the panes, as a lone prompt does not.
    pub fn is_a_box(&self) -> bool {
        !matches!(self, Self::Prompt(prompt) if prompt.under.is_none())
    }
}

/// A text to scroll through.
pub struct Reader {
    pub topic: Topic,
    pub scroll: Scroll,
}

impl From<Topic> for Overlay {
    fn from(topic: Topic) -> Self {
        Self::Reader(Reader {
            topic,
            scroll: Scroll::Home,
        })
    }
}

pub enum Topic {
    Help,
    /// One of a binding's evaluations.
    Checks {
        all: Vec<CheckId>,
        at: usize,
    },
    Step(Step),
    Binding(BindingSnapshot),
    Problem(Diagnostic),
    Report {
        title: String,
        text: Rc<Styled>,
    },
}

/// A list to choose from, narrowed by typing.
pub struct Picker {
    pub purpose: PickerUse,
    pub choices: Vec<Choice>,
    pub typed: TextArea<'static>,
    pub cursor: Cursor,
}

#[derive(Clone)]
pub enum PickerUse {
    Topology,
    Provider,
    EvalSet,
    /// For each choice, the binding that the canary is for, and whether it must pass.
    Canary(Vec<(usize, bool)>),
}

impl PickerUse {
    pub fn title(&self) -> &'static str {
        match self {
            Self::Topology => "Topology",
            Self::Provider => "Provider for every agent and judge",
            Self::EvalSet => "Eval set to run",
            Self::Canary(_) => "Save this attempt as a canary",
        }
    }
}

pub struct Choice {
    pub name: String,
    pub detail: Styled,
}

impl Picker {
    /// The choices that match what was typed, each with its place among them all.
    pub fn matching(&self) -> Vec<(usize, &Choice)> {
        let typed = self.typed.lines().concat().to_lowercase();
        self.choices
            .iter()
            .enumerate()
            .filter(|(_, choice)| choice.name.to_lowercase().contains(typed.trim()))
            .collect()
    }
}

/// A text of many lines, checked against its schema as it is typed.
pub struct Editor {
    pub purpose: EditorUse,
    pub area: TextArea<'static>,
    /// What is said below the text: its errors, and what a run would use.
    pub remarks: Vec<Styled>,
}

pub enum EditorUse {
    Input {
        topology: String,
        /// Earlier inputs and eval cases, each with where it is from.
        offers: Vec<(String, String)>,
        offered: usize,
    },
    Reply {
        task: TaskId,
        attempt: usize,
    },
}

/// What was typed into an editor and has not been used yet.
#[derive(Default)]
pub struct Drafts {
    pub input: Option<String>,
    /// With the agent that it speaks for.
    pub reply: Option<(String, String)>,
}

impl Editor {
    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn has_offers(&self) -> bool {
        matches!(&self.purpose, EditorUse::Input { offers, .. } if !offers.is_empty())
    }

    /// Its text is an offer that the user has not changed.
    pub fn is_as_offered(&self) -> bool {
        matches!(&self.purpose, EditorUse::Input { offers, offered, .. } if offers.get(*offered).is_some_and(|(_, text)| *text == self.text()))
    }
}

/// One line, typed at the foot of the screen.
pub struct Prompt {
    pub purpose: PromptUse,
    pub area: TextArea<'static>,
    /// The reader that a search goes back to.
    pub under: Option<Reader>,
}

pub enum PromptUse {
    Search,
    Filter,
    Model { provider: String },
}

impl PromptUse {
    pub fn label(&self) -> String {
        match self {
            Self::Search => "search".to_owned(),
            Self::Filter => "filter by topology, status, id or input".to_owned(),
            Self::Model { provider } => format!("model on {provider}"),
        }
    }
}
