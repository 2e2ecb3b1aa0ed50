//! What each pane says, as rows and documents. It knows no cell and no key.

pub mod agents;
mod answer;
pub mod chrome;
pub mod dialogs;
mod exchange;
pub mod gates;
mod marks;
pub mod outcome;
pub mod output;
pub mod problems;
pub mod reader;
mod resolved;
pub mod runs;
pub mod timeline;
pub mod titles;
mod verdicts;

pub use marks::{leaves, reviews_of};

use super::state::{App, JsonText, Pane};
use super::text::{Block, Doc, Styled, Tone};

/// A list row. Its right side keeps its place when the left is too long.
#[derive(Default)]
pub struct ListRow {
    pub left: Styled,
    pub right: Styled,
}

/// A list whose rows are worded only when they are on screen.
pub struct List<'a> {
    pub length: usize,
    pub row: Box<dyn Fn(usize) -> ListRow + 'a>,
    /// Said in place of no rows.
    pub empty: &'static str,
}

pub enum Content<'a> {
    List(List<'a>),
    Doc(Doc<'a>),
}

/// What `pane` shows in `width` columns.
pub fn of(app: &App, pane: Pane, width: usize) -> Content<'_> {
    match pane {
        Pane::Agents => Content::List(agents::list(app)),
        Pane::Gates => Content::List(gates::list(app)),
        Pane::Runs => Content::List(runs::list(app)),
        Pane::Timeline => Content::List(timeline::list(app, width)),
        Pane::Output => Content::Doc(output::doc(
            app,
            app.shown.node(),
            app.shown.attempt().map(|(_, attempt)| attempt),
        )),
        Pane::Final => Content::Doc(outcome::doc(app)),
        Pane::Problems => Content::Doc(problems::doc(app)),
    }
}

/// `text` laid out and coloured if it is JSON, and else as it is.
fn json_or_text<'a>(app: &App, name: JsonText, text: &'a str) -> Block<'a> {
    match opens_as_json(text) {
        true => Block::from(app.shown.memo.pretty(name, text).styled()).hanging(2),
        false => Block::new(text, Tone::Plain),
    }
}

fn opens_as_json(text: &str) -> bool {
    let inside = |bracket| text.trim_start().strip_prefix(bracket).map(str::trim_start);
    inside('{').is_some_and(|rest| rest.starts_with(['"', '}']))
        || inside('[').is_some_and(|rest| rest.starts_with(['"', '{', '[']))
}

/// The start of a text on one line, at a cost that does not depend on its length.
fn brief(text: &str) -> String {
    crate::text::glimpse(text, 200)
}

/// "840", "3.1k", "1.2M".
fn compact(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..1_000_000 => format!("{}.{}k", count / 1000, count % 1000 / 100),
        _ => format!("{}.{}M", count / 1_000_000, count % 1_000_000 / 100_000),
    }
}
