//! The inspector: a terminal screen on a workspace and its runs.
//!
//! It has three layers, and no module imports one that imports it. `base` holds what every feature
//! shares. Each feature is a folder with its own state, updates and view; it may use another
//! feature, but never `app`. `app` owns the features' states, routes keys and background results
//! to them, and puts their views together into a frame.
//!
//! To add a feature, write its folder, give its keys a row in `base::keys` and its background work
//! a variant of `BackgroundResult`, and add the match arms that the compiler then asks for in
//! `app`. A pane also needs a `Pane`, a dialog an `Overlay`, and whatever runs the workspace a
//! `Work`.

mod app;
mod base;

mod agents;
mod approvals;
mod calls;
mod chrome;
mod dialogs;
mod evals;
mod fork;
mod gates;
mod history;
mod launch;
mod outcome;
mod output;
mod pager;
mod problems;
mod proof;
mod running;
mod search;
mod timeline;
mod trace;
mod trust;
mod watching;

pub use app::{Inspector, InspectorTarget, run};
pub use base::keys;
