//! The top of the inspector, which alone knows every feature. `App` holds their states. Input goes
//! through `input` to `actions`, `in_front` or `mouse`, and background results through `results`;
//! `starting` asks for trust before anything runs, and `viewing` is what must happen across
//! features when another run comes on screen. `panes` says which feature fills which pane, and
//! `frame` draws them all. `Inspector` wraps that without a terminal, and `event_loop` drives it on
//! one.

mod actions;
mod banners;
mod event_loop;
mod frame;
mod in_front;
mod input;
mod inspector;
mod mouse;
mod panes;
mod results;
mod selection;
mod starting;
mod state;
mod terminal;
mod tracing;
mod viewing;

pub use event_loop::run;
pub use inspector::{Inspector, InspectorTarget};
