//! Choosing what to run. The `Launcher` opens an `InputEditor`, which offers earlier inputs and
//! eval cases, and whose `remarks` say what the run would do. `pickers` chooses the topology to
//! look at and the model to run on.

mod input;
mod launcher;
mod pickers;
mod remarks;

pub use input::{HINTS, InputEditor};
pub use launcher::Launcher;
pub use pickers::{model_prompt, provider_picker, topology_picker};
