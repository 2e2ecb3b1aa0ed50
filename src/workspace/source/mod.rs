//! From bytes on disk to values that know where they were written.
//!
//! `files` reads each file once and notices when it changes, with the help of `stamp`. `parse`
//! turns its text into a `Document`, and `syntax` explains text that does not parse. `properties`
//! loads the values that `references` puts in place of `${…}`. A `Node` is a cursor into a
//! document, which reports a problem at the `SourceRange` of its key or value.

mod document;
mod files;
mod node;
mod parse;
mod properties;
mod range;
mod references;
mod stamp;
mod syntax;
mod variables;

pub use self::references::UNFILLED;
pub use document::{Document, Marks};
pub use files::{FileCache, FileSnapshot, SourceFile, Unreadable};
pub use node::Node;
pub use parse::parse_yaml;
pub use properties::{MISSING_ENVIRONMENT, Properties};
use range::SourceRange;
pub use stamp::FileStamp;
pub use syntax::CODE as SYNTAX_ERROR;
pub use variables::{Variable, VariableKind};
