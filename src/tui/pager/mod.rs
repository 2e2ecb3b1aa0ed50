//! A box in which to read one thing in full: a verdict, a call, a binding, a problem, a report or
//! the help. A `Topic` names the thing and gets its text from the feature that owns it, and a
//! `Pager` scrolls and searches that text.

mod help;
mod topic;
mod window;

pub use topic::Topic;
pub use window::Pager;
