//! Stored runs. `RunList` is the state of the Runs pane, kept up to date from the background, and
//! `pane` words it. `opening` reads a run and follows it while another process writes it, and
//! `diff` compares two.

mod diff;
mod list;
mod opening;
mod pane;
mod query;

pub use diff::compare;
pub use list::RunList;
pub use opening::open;
pub use pane::{caption, list};
