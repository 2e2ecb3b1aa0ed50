//! The inspector. An input goes through the key table to `update`, which changes the `state`;
//! `content` words that state, and `view` draws it.

mod content;
mod event_loop;
mod inspector;
mod jobs;
pub mod keys;
mod layout;
mod state;
mod terminal;
mod text;
mod update;
mod view;

pub use event_loop::run;
pub use inspector::{Inspector, Subject};
