//! The user's yes to what a workspace would start and send.
//!
//! `Trust` keeps that answer, in a `record` outside the workspace. The session asks it before it
//! accepts any run, so no feature can start one without it. `Question` is the box that asks: `list`
//! words the entries, and `spelling` makes sure that no text in them can hide anything.

mod list;
mod question;
mod record;
mod spelling;

pub use question::Question;
pub use record::Trust;
pub use spelling::spelled;
