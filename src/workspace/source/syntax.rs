//! Words a syntax error by its likely cause.

use granit_parser::{ErrorKind, Marker, ScanError};
use serde::de::IgnoredAny;

use super::{SourceFile, SourceRange};
use crate::gate::json::{self, CURLY_QUOTES, INVISIBLE_SPACES, Mistake};
use crate::text::line_and_column;
use crate::workspace::Diagnostic;

pub const CODE: &str = "workspace.yaml-parse";

// Each of these is a message and its help.
const CURLY: (&str, &str) = (
    "curly quotes do not quote anything",
    "type straight quotes: \"",
);
const FENCE: (&str, &str) = (
    "a Markdown code fence was pasted with the text",
    "remove the lines with backticks",
);
const PASTED_SPACE: (&str, &str) = (
    "there is a no-break or invisible space here",
    "delete it, or type an ordinary space",
);

pub fn span(start: Marker, end: Marker) -> SourceRange {
    let offset = |marker: Marker| marker.byte_offset().unwrap_or_default() as u32;
    SourceRange {
        start: offset(start),
        end: offset(end),
        line: start.line() as u32,
        column: start.col() as u32 + 1,
    }
}

fn span_at(source: &SourceFile, offset: usize) -> SourceRange {
    let (line, column) = line_and_column(&source.text, offset);
    SourceRange {
        start: offset as u32,
        end: offset as u32,
        line: line as u32,
        column: column as u32,
    }
}

/// Refuses pasted characters that would silently turn an unquoted name into another name.
pub fn check_pasted(
    source: &SourceFile,
    text: &str,
    span: SourceRange,
) -> Result<(), Box<Diagnostic>> {
    let (message, help) = if text.starts_with(CURLY_QUOTES) {
        CURLY
    } else if text.starts_with(INVISIBLE_SPACES)
        || text.ends_with(INVISIBLE_SPACES)
        || text.contains(":\u{a0}")
    {
        PASTED_SPACE
    } else {
        return Ok(());
    };
    Err(Box::new(span.error(source, CODE, message).help(help)))
}

fn conflict_marker(source: &SourceFile) -> Option<Diagnostic> {
    let starts_line = |offset: &usize| *offset == 0 || source.text[..*offset].ends_with('\n');
    let offset = source
        .text
        .match_indices("<<<<<<< ")
        .map(|(offset, _)| offset)
        .find(starts_line)?;
    Some(
        span_at(source, offset)
            .error(source, CODE, "a merge conflict is not resolved")
            .help("keep one side"),
    )
}

/// Words a YAML error by what its line holds, since the parser's own message is rarely the cause.
pub fn explain(source: &SourceFile, error: &ScanError) -> Box<Diagnostic> {
    let mut at = span(*error.marker(), *error.marker());
    // A key with a no-break space after its colon reads as text, so the parser fails a line later.
    if let Some(colon) = source
        .text
        .get(..at.start as usize)
        .and_then(|before| before.rfind(":\u{a0}"))
        && source.text[colon..at.start as usize].lines().count() <= 2
    {
        at = span_at(source, colon + 1);
    }
    let line = at.line_in(source).unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let worded = |(message, help): (&str, &str)| at.error(source, CODE, message).help(help);
    let invalid = |help: &str| worded((&format!("invalid YAML: {}", error.info()), help));
    Box::new(
        conflict_marker(source).unwrap_or_else(|| match error.kind() {
            _ if indent.contains('\t') => worded((
                "this line is indented with a tab",
                "YAML indents with spaces only",
            )),
            _ if line.contains(INVISIBLE_SPACES) => worded(PASTED_SPACE),
            _ if line.contains(['“', '”']) => worded(CURLY),
            _ if line.starts_with("```") => worded(FENCE),
            ErrorKind::RecursionLimitExceeded => {
                worded(("the file goes past the limit of nesting", "simplify it"))
            }
            _ if line.contains(": *") || line.contains("- *") => invalid(
                "`*` starts an alias of an earlier `&anchor`; for a star itself, write \"*\"",
            ),
            _ if line.contains("${") => {
                invalid("inside `{ }` or `[ ]`, quote a reference: \"${NAME}\"")
            }
            ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => {
                invalid("use single quotes around text with backslashes")
            }
            ErrorKind::UnclosedQuotedScalar | ErrorKind::InvalidQuotedScalarIndent => {
                invalid("close the quote")
            }
            ErrorKind::UnclosedFlowCollection { .. } => invalid("close the bracket"),
            _ if line.matches(": ").count() > 1 && !line.contains('{') => {
                invalid("quote text that contains `: `")
            }
            _ => invalid("check the indentation, quotes and brackets here and on the line before"),
        }),
    )
}

pub fn check_json(source: &SourceFile) -> Result<(), Box<Diagnostic>> {
    let Err(error) = serde_json::from_str::<IgnoredAny>(&source.text) else {
        return Ok(());
    };
    let explanation = json::explain(&error, &source.text);
    let invalid = format!("invalid JSON: {}", explanation.parser_message);
    let (message, help) = match explanation.mistake {
        _ if source.text.trim().is_empty() => ("the file is empty", "write a JSON object"),
        Mistake::TrailingComma => ("JSON allows no trailing comma", "remove this comma"),
        Mistake::Comment => (
            "JSON allows no comments",
            "remove it, use a \"$comment\" key, or write the file as YAML",
        ),
        Mistake::CurlyQuote => CURLY,
        Mistake::SingleQuote => ("JSON allows no single quotes", "use double quotes"),
        Mistake::InvisibleSpace => PASTED_SPACE,
        Mistake::CodeFence => FENCE,
        Mistake::NanOrInfinity => (
            "JSON has no NaN or Infinity",
            "write a finite number; for no bound, leave the key out",
        ),
        Mistake::Unclosed | Mistake::Other => (
            invalid.as_str(),
            "check the commas, quotes and brackets here and on the line before",
        ),
    };
    let worded = || {
        span_at(source, explanation.offset)
            .error(source, CODE, message)
            .help(help)
    };
    Err(Box::new(conflict_marker(source).unwrap_or_else(worded)))
}
