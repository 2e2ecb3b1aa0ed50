//! A document: blocks that borrow their text, so that building one for every frame is cheap.

use std::ops::Range;
use std::rc::Rc;

use super::styled::{Ink, Styled};
use super::tint::{Tint, Tints};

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
    source: BlockText<'a>,
    pub indent: usize,
    /// The further indent of a line's later rows.
    pub hang: usize,
    pub underlines: Vec<Underline>,
    /// A place in the text that is shown until the user scrolls, whatever the document's home.
    pub keeps_in_view: Option<usize>,
    pub(super) margin: Option<Rc<Margin>>,
    /// The tints of a whole text, and where in that text this block starts.
    tints: Option<(Rc<dyn Tints + 'a>, usize)>,
}

/// What is written in a block's indent, on its first row and on the others.
pub struct Margin {
    pub first: Styled,
    pub rest: Styled,
}

#[derive(Clone)]
enum BlockText<'a> {
    Borrowed(&'a str, Ink),
    Shared(Rc<Styled>, Range<usize>),
}

/// An underlined stretch of a block's text.
#[derive(Debug, Clone)]
pub struct Underline {
    pub range: Range<usize>,
    pub ink: Ink,
}

impl From<Rc<Styled>> for Block<'_> {
    fn from(styled: Rc<Styled>) -> Self {
        let whole = 0..styled.text().trim_end_matches('\n').len();
        Self::of(BlockText::Shared(styled, whole))
    }
}

impl From<Styled> for Block<'_> {
    fn from(styled: Styled) -> Self {
        Rc::new(styled).into()
    }
}

impl<'a> Block<'a> {
    pub fn new(text: &'a str, ink: Ink) -> Self {
        Self::of(BlockText::Borrowed(text.trim_end_matches('\n'), ink))
    }

    fn of(source: BlockText<'a>) -> Self {
        Self {
            source,
            indent: 0,
            hang: 0,
            underlines: Vec::new(),
            keeps_in_view: None,
            margin: None,
            tints: None,
        }
    }

    pub fn in_margin(mut self, margin: Margin) -> Self {
        self.margin = Some(Rc::new(margin));
        self
    }

    pub fn tint(&mut self, tints: Rc<dyn Tints + 'a>) {
        self.tints = Some((tints, 0));
    }

    pub(super) fn tints_in(&self, part: &Range<usize>) -> Vec<Tint> {
        let Some((tints, start)) = &self.tints else {
            return Vec::new();
        };
        let mut found = tints.touching(start + part.start..start + part.end);
        for Tint { range, .. } in &mut found {
            *range = range.start.saturating_sub(*start)..range.end.saturating_sub(*start);
        }
        found
    }

    pub(super) fn note_painted(&self, part: &Range<usize>) {
        if let Some((tints, start)) = &self.tints {
            tints.note_painted(start + part.start..start + part.end);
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
            BlockText::Borrowed(text, _) => text,
            BlockText::Shared(styled, range) => &styled.text()[range.clone()],
        }
    }

    /// A part of the block, with the marks that fall there.
    pub fn slice(&self, part: Range<usize>) -> Self {
        let source = match &self.source {
            BlockText::Borrowed(text, ink) => BlockText::Borrowed(&text[part.clone()], *ink),
            BlockText::Shared(styled, range) => BlockText::Shared(
                styled.clone(),
                range.start + part.start..range.start + part.end,
            ),
        };
        let within = self.underlines.iter().filter(|underline| {
            underline.range.start < part.end && underline.range.end > part.start
        });
        let shift = |offset: usize| offset.clamp(part.start, part.end) - part.start;
        let underlines = within.map(|underline| Underline {
            range: shift(underline.range.start)..shift(underline.range.end),
            ink: underline.ink,
        });
        Self {
            source,
            underlines: underlines.collect(),
            keeps_in_view: self
                .keeps_in_view
                .filter(|offset| part.contains(offset))
                .map(shift),
            margin: self.margin.clone(),
            tints: self
                .tints
                .clone()
                .map(|(tints, start)| (tints, start + part.start)),
            ..*self
        }
    }

    pub(super) fn pieces(&self, part: Range<usize>) -> Vec<(&str, Ink)> {
        match &self.source {
            BlockText::Borrowed(text, ink) => vec![(&text[part], *ink)],
            BlockText::Shared(styled, range) => styled
                .pieces(range.start + part.start..range.start + part.end)
                .collect(),
        }
    }
}

impl<'a> Doc<'a> {
    pub fn push(&mut self, block: impl Into<Block<'a>>) {
        self.blocks.push(block.into());
    }

    pub fn text(&mut self, text: &'a str, ink: Ink) {
        self.push(Block::new(text, ink));
    }

    pub fn say(&mut self, text: impl AsRef<str>, ink: impl Into<Ink>) {
        self.push(Styled::new(text, ink));
    }

    /// Adds a line whose later rows hang under the text after its mark.
    pub fn item(&mut self, indent: usize, line: Styled) {
        self.push(Block::from(line).indented(indent).hanging(2));
    }

    /// Adds a name and its value, with the values of neighbours lined up.
    pub fn field(&mut self, name: &str, value: impl AsRef<str>) {
        const COLUMN: usize = 12;
        self.push(
            Block::from(Styled::new(format!("{name:COLUMN$}"), Ink::Dim).with(value, Ink::Plain))
                .hanging(COLUMN),
        );
    }

    /// Adds one empty line, unless there is one already or nothing is above.
    pub fn gap(&mut self) {
        if self
            .blocks
            .last()
            .is_some_and(|last| !last.text().is_empty())
        {
            self.text("", Ink::Plain);
        }
    }

    pub fn heading(&mut self, title: impl AsRef<str>) {
        self.gap();
        self.say(title, Ink::Strong);
    }

    pub fn plain_text(&self) -> String {
        self.blocks
            .iter()
            .map(Block::text)
            .collect::<Vec<_>>()
            .join("\n")
    }
}
