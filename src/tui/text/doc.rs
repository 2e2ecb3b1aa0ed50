//! A document: blocks that borrow their text, so that building one for every frame is cheap.

use std::ops::Range;
use std::rc::Rc;

use super::{Styled, Tone};

#[derive(Default)]
pub struct Doc<'a> {
    pub blocks: Vec<Block<'a>>,
    pub home: Home,
}

/// What a document shows until the user scrolls it.
#[derive(Debug, Clone, Copy, Default)]
pub enum Home {
    #[default]
    Top,
    Tail,
    /// As near the top as leaves this block in view.
    Block(usize),
}

#[derive(Clone)]
pub struct Block<'a> {
    source: Source<'a>,
    pub indent: usize,
    /// The further indent of a line's later rows.
    pub hang: usize,
    pub marks: Vec<Mark>,
}

#[derive(Clone)]
enum Source<'a> {
    Borrowed(&'a str, Tone),
    Shared(Rc<Styled>, Range<usize>),
}

/// An underlined stretch of a block's text.
#[derive(Debug, Clone)]
pub struct Mark {
    pub range: Range<usize>,
    pub tone: Tone,
}

impl From<Rc<Styled>> for Block<'_> {
    fn from(styled: Rc<Styled>) -> Self {
        let whole = 0..styled.text().trim_end_matches('\n').len();
        Self {
            source: Source::Shared(styled, whole),
            indent: 0,
            hang: 0,
            marks: Vec::new(),
        }
    }
}

impl From<Styled> for Block<'_> {
    fn from(styled: Styled) -> Self {
        Rc::new(styled).into()
    }
}

impl<'a> Block<'a> {
    pub fn new(text: &'a str, tone: Tone) -> Self {
        Self {
            source: Source::Borrowed(text.trim_end_matches('\n'), tone),
            indent: 0,
            hang: 0,
            marks: Vec::new(),
        }
    }

    pub fn indented(self, indent: usize) -> Self {
        Self { indent, ..self }
    }

    pub fn hanging(self, hang: usize) -> Self {
        Self { hang, ..self }
    }

    pub fn text(&self) -> &str {
        match &self.source {
            Source::Borrowed(text, _) => text,
            Source::Shared(styled, range) => &styled.text()[range.clone()],
        }
    }

    /// A part of it, with the marks that fall there.
    pub fn slice(&self, part: Range<usize>) -> Self {
        let source = match &self.source {
            Source::Borrowed(text, tone) => Source::Borrowed(&text[part.clone()], *tone),
            Source::Shared(styled, range) => Source::Shared(
                styled.clone(),
                range.start + part.start..range.start + part.end,
            ),
        };
        let within = self
            .marks
            .iter()
            .filter(|mark| mark.range.start < part.end && mark.range.end > part.start);
        let shift = |offset: usize| offset.clamp(part.start, part.end) - part.start;
        let marks = within.map(|mark| Mark {
            range: shift(mark.range.start)..shift(mark.range.end),
            tone: mark.tone,
        });
        Self {
            source,
            marks: marks.collect(),
            ..*self
        }
    }

    pub(super) fn pieces(&self, part: Range<usize>) -> Vec<(&str, Tone)> {
        match &self.source {
            Source::Borrowed(text, tone) => vec![(&text[part], *tone)],
            Source::Shared(styled, range) => styled
                .pieces(range.start + part.start..range.start + part.end)
                .collect(),
        }
    }
}

impl<'a> Doc<'a> {
    pub fn push(&mut self, block: impl Into<Block<'a>>) {
        self.blocks.push(block.into());
    }

    pub fn text(&mut self, text: &'a str, tone: Tone) {
        self.push(Block::new(text, tone));
    }

    pub fn say(&mut self, text: impl AsRef<str>, tone: impl Into<Tone>) {
        self.push(Styled::new(text, tone));
    }

    /// A line whose later rows hang under the text after its mark.
    pub fn item(&mut self, indent: usize, line: Styled) {
        self.push(Block::from(line).indented(indent).hanging(2));
    }

    /// "name  value", with the values of neighbours lined up.
    pub fn field(&mut self, name: &str, value: impl AsRef<str>) {
        const COLUMN: usize = 12;
        self.push(
            Block::from(Styled::new(format!("{name:COLUMN$}"), Tone::Dim).with(value, Tone::Plain))
                .hanging(COLUMN),
        );
    }

    /// One empty line, unless there is one already or nothing is above.
    pub fn gap(&mut self) {
        if self
            .blocks
            .last()
            .is_some_and(|last| !last.text().is_empty())
        {
            self.text("", Tone::Plain);
        }
    }

    pub fn heading(&mut self, title: impl AsRef<str>) {
        self.gap();
        self.say(title, Tone::Strong);
    }

    pub fn plain_text(&self) -> String {
        self.blocks
            .iter()
            .map(Block::text)
            .collect::<Vec<_>>()
            .join("\n")
    }
}
