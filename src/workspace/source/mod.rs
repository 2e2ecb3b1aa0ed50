//! From bytes on disk to values that know where they were written.

mod document;
mod files;
mod parse;
mod properties;
mod syntax;

pub use document::{Document, Marks, Node};
pub use files::{File, Files, SourceFile, Stamp, Unreadable};
pub use parse::parse_yaml;
pub use properties::{MISSING_ENVIRONMENT, Properties};
pub use syntax::CODE as SYNTAX_ERROR;
