//! The one key table. It drives key handling, the help, the panes' hints and the manual's table.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::motion::Motion;
use super::screen::{OutputView, Pane};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Run,
    Rerun,
    ToggleRerunOnSave,
    PickTopology,
    PickModel,
    Fork,
    TypeReply,
    Rejudge,
    Move(Motion),
    Sideways(isize),
    CyclePane(isize),
    Focus(Pane),
    Open,
    Back,
    Attempt(isize),
    Next(isize),
    NextBroken,
    Follow,
    Search,
    Zoom,
    Tile,
    Show(OutputView),
    Trace,
    NextValue(isize),
    DiffRuns,
    Edit,
    Copy,
    Eval,
    Prove,
    SaveCanary,
    SaveCase,
    Help,
    Redraw,
    Interrupt,
    Quit,
}

/// One line of the help.
pub struct KeyRow {
    /// Each key's name with its action. Keys share a row when one line explains them all.
    pub binds: &'static [(&'static str, Action)],
    pub help: &'static str,
}

impl KeyRow {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.binds.iter().map(|(name, _)| *name)
    }
}

const fn key(binds: &'static [(&'static str, Action)], help: &'static str) -> KeyRow {
    KeyRow { binds, help }
}

use Action::*;

const UP: Action = Move(Motion::Lines(-1));
const DOWN: Action = Move(Motion::Lines(1));
const PAGE_UP: Action = Move(Motion::Pages(-1));
const PAGE_DOWN: Action = Move(Motion::Pages(1));
const TOP: Action = Move(Motion::First);
const END: Action = Move(Motion::Last);

#[rustfmt::skip]
pub const KEYS: &[(&str, &[KeyRow])] = &[
    ("Run", &[
        key(&[("r", Run)], "Run a topology, with an input to choose or type"),
        key(&[("R", Rerun)], "Rerun on today's files; unchanged calls are replayed"),
        key(&[("a", ToggleRerunOnSave)], "Rerun on every save, on or off"),
        key(&[("t", PickTopology)], "Look at another topology"),
        key(&[("m", PickModel)], "Switch every agent and judge to another model"),
        key(&[("Ctrl-C", Interrupt)], "Cancel the run, or else quit"),
        key(&[("q", Quit)], "Quit"),
    ]),
    ("Move", &[
        key(&[("↑", UP), ("↓", DOWN), ("k", UP), ("j", DOWN)], "Select or scroll"),
        key(&[("PgUp", PAGE_UP), ("PgDn", PAGE_DOWN), ("Space", PAGE_DOWN)], "By a page"),
        key(&[("g", TOP), ("G", END), ("Home", TOP), ("End", END)], "To the top or the end"),
        key(&[("←", Sideways(-1)), ("→", Sideways(1)), ("h", Sideways(-1)), ("l", Sideways(1))],
            "Previous or next attempt, tab or evaluation"),
        key(&[("[", Attempt(-1)), ("]", Attempt(1))], "Previous or next attempt, from any pane"),
        key(&[("Tab", CyclePane(1)), ("Shift-Tab", CyclePane(-1))], "Next or previous pane"),
        key(&[("1", Focus(Pane::Agents)), ("2", Focus(Pane::Output)),
              ("3", Focus(Pane::Gates)), ("4", Focus(Pane::Runs))],
            "Agents, Output, Gates, Runs"),
        key(&[("5", Focus(Pane::Final)), ("6", Focus(Pane::Problems)),
              ("7", Focus(Pane::Timeline))],
            "Final, Problems, Timeline"),
        key(&[("Enter", Open)], "Open the selected value, check, run, problem or call"),
        key(&[("Esc", Back)], "Close, unzoom, or clear the value, search or filter"),
        key(&[("/", Search)], "Search the output; in Runs, filter"),
        key(&[("n", Next(1)), ("N", Next(-1))], "Next or previous failure; while searching, match"),
        key(&[(".", Follow)], "Follow the active agent again"),
        key(&[("z", Zoom)], "Zoom the pane"),
        key(&[("Ctrl-L", Redraw)], "Draw the screen afresh"),
        key(&[("?", Help)], "This help"),
    ]),
    ("Look at an attempt", &[
        key(&[("v", Show(OutputView::Raw))], "The raw reply"),
        key(&[("d", Show(OutputView::Diff))], "A word diff against the attempt before"),
        key(&[("p", Show(OutputView::Request))], "The exact request and response"),
        key(&[("c", Show(OutputView::Tools))], "Tool calls, results and server logs"),
        key(&[("w", Show(OutputView::Reasoning))], "The model's reasoning"),
        key(&[("s", Show(OutputView::Scope))], "The task and the scope"),
        key(&[("T", Tile)], "Tile the agents that run in parallel"),
        key(&[("y", Copy)], "Copy what the pane shows"),
    ]),
    ("Trace a value", &[
        key(&[("o", Trace)], "Its origin: the selected value, or one in no source"),
        key(&[("x", NextValue(1)), ("X", NextValue(-1))],
            "Next or previous value, those in no source first"),
    ]),
    ("Mend", &[
        key(&[("e", Edit)], "Edit the selected error, schema, prompt or binding"),
        key(&[("b", NextBroken)], "Next stored output that a schema edit breaks or mends"),
        key(&[("f", Fork)], "Fork: ask the model again from this attempt"),
        key(&[("F", TypeReply)], "Fork: type this attempt's reply yourself"),
        key(&[("J", Rejudge)], "Judge this attempt again, with today's checks"),
        key(&[("D", DiffRuns)], "Diff with the run selected in Runs, or the one before"),
    ]),
    ("Prove", &[
        key(&[("E", Eval)], "Run an eval set, or see its grid again"),
        key(&[("P", Prove)], "Hand every canary to its check"),
        key(&[("C", SaveCanary)], "Save this attempt as a canary"),
        key(&[("S", SaveCase)], "Save this run as an eval case"),
    ]),
];

fn binds() -> impl Iterator<Item = &'static (&'static str, Action)> {
    KEYS.iter()
        .flat_map(|(_, keys)| *keys)
        .flat_map(|key| key.binds)
}

pub fn action_of(event: KeyEvent) -> Option<Action> {
    let pressed = name(event)?;
    binds()
        .find(|(name, _)| *name == pressed)
        .map(|(_, action)| *action)
}

/// The first key of an action, for a hint to name.
pub fn key_of(action: Action) -> &'static str {
    binds()
        .find(|(_, bound)| *bound == action)
        .map_or("", |(name, _)| name)
}

fn name(event: KeyEvent) -> Option<String> {
    let named = match event.code {
        _ if event.modifiers.contains(KeyModifiers::ALT) => return None,
        KeyCode::Char(letter) if event.modifiers.contains(KeyModifiers::CONTROL) => {
            return Some(format!("Ctrl-{}", letter.to_ascii_uppercase()));
        }
        KeyCode::Char(' ') => "Space",
        KeyCode::Char(character) => return Some(character.to_string()),
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::PageUp => "PgUp",
        KeyCode::PageDown => "PgDn",
        KeyCode::Home => "Home",
        KeyCode::End => "End",
        KeyCode::Tab => "Tab",
        KeyCode::BackTab => "Shift-Tab",
        KeyCode::Enter => "Enter",
        KeyCode::Esc => "Esc",
        _ => return None,
    };
    Some(named.to_owned())
}
