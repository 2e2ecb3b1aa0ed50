//! What every feature stands on. `Scene` is the state that they share: the open `Project`, the
//! `ViewedRun` and where on the `Screen` the user is looking. `keys` is the key table, `background`
//! runs slow work off the drawing thread, `layout` places the panes, and `text` and `widgets` paint
//! them. Nothing here knows of any feature.

mod abridge;
mod background;
mod cache;
mod error;
pub mod keys;
mod labels;
mod layout;
mod motion;
mod project;
mod scene;
mod screen;
mod text;
mod traces;
mod viewed;
mod widgets;

pub use abridge::{brief, compact};
pub use background::{Background, BackgroundResult, Inbox, Lane, Mailer};
pub use cache::{JsonText, opens_as_json};
pub use error::{ActionError, ActionResult, HistoryReadError};
pub use keys::{Action, KEYS, action_of, key_of};
pub use labels::{live_mark, mark};
pub use layout::{Areas, ContentSizes, around, inside};
pub use motion::{Motion, step_round};
pub use project::Project;
pub use scene::Scene;
pub use screen::{ListCursor, OutputView, Pane, Screen};
pub use text::{
    Block, Doc, Home, Ink, Margin, MarginNote, Scroll, Styled, Tint, Tints, Underline, Viewport,
    add_marked, paint_line,
};
pub use traces::{TracedText, Traces};
pub use viewed::{AgentRow, AttemptRef, Feed, ViewedRun};
pub use widgets::{
    Hint, List, ListRow, Title, highlight, hint_line, paint_border, paint_doc, paint_list,
    paint_row, tab_style,
};
