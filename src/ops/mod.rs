//! What both the inspector and the command line do.

pub mod scaffold;
