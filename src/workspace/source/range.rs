//! A stretch of a file's text, and the diagnostic that underlines it.

use super::SourceFile;
use crate::location::Location;
use crate::workspace::Diagnostic;

/// A longer line, as in minified JSON, is not quoted.
const LONGEST_QUOTED_LINE: usize = 2000;

/// `start` and `end` are byte offsets; `line` and `column` are those of the start.
#[derive(Debug, Clone, Copy, Default)]
pub struct SourceRange {
    pub start: u32,
    pub end: u32,
    pub line: u32,
    pub column: u32,
}

impl SourceRange {
    pub fn text(self, source: &SourceFile) -> &str {
        source
            .text
            .get(self.start as usize..self.end as usize)
            .unwrap_or_default()
    }

    pub fn location(self, source: &SourceFile) -> Location {
        Location {
            file: source.path.clone(),
            line: self.line.max(1) as usize,
            column: self.column.max(1) as usize,
        }
    }

    /// The line on which the range starts, unless it is too long to quote.
    pub fn line_in(self, source: &SourceFile) -> Option<&str> {
        let bytes = source.text.as_bytes();
        let at = self.start as usize;
        let window =
            at.saturating_sub(LONGEST_QUOTED_LINE)..bytes.len().min(at + LONGEST_QUOTED_LINE);
        let start = memchr::memrchr2(b'\n', b'\r', bytes.get(window.start..at)?)
            .map_or(0, |i| window.start + i + 1);
        let end =
            memchr::memchr2(b'\n', b'\r', &bytes[at..window.end]).map_or(bytes.len(), |i| at + i);
        source
            .text
            .get(start..end)
            .filter(|line| line.len() <= LONGEST_QUOTED_LINE)
    }

    pub fn error(
        self,
        source: &SourceFile,
        code: &'static str,
        message: impl Into<String>,
    ) -> Diagnostic {
        let underlined = self
            .text(source)
            .chars()
            .take_while(|c| !matches!(c, '\n' | '\r'));
        Diagnostic {
            location: self.location(source),
            source_line: self.line_in(source).unwrap_or_default().to_owned(),
            width: underlined.take(LONGEST_QUOTED_LINE).count().max(1),
            ..Diagnostic::in_file("", code, message)
        }
    }
}
