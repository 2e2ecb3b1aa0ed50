//! Keeping the screen true to the files. `reload` takes each save into the project and the preview,
//! and finds which files the viewed run is behind on. `recheck` tries edited schemas on the stored
//! outputs, and walks the user through those that they break or mend.

mod recheck;
mod reload;

pub use recheck::ChangedOutputs;
pub use reload::{edited_banner, look_up_edited_files, take_workspace, watch_files};
