//! The box that tells one value's story: a headline, and then its steps as a line of descent.

use std::rc::Rc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::choice::{Round, ValueRef};
use super::marks::ink_of;
use crate::report::trace::{PathStep, StepRole, ValuePath, spot_title};
use crate::tui::base::{
    Block, Doc, Hint, Home, Ink, Margin, Motion, Scene, Scroll, Styled, Tint, Viewport, inside,
    paint_doc,
};
use crate::tui::dialogs::{self, CLOSE_HINT};

pub const HINTS: &[Hint] = &[
    CLOSE_HINT,
    ("↑↓", "step"),
    ("Enter", "open the step"),
    ("←→", "other values"),
    ("y", "copy"),
];

const WIDTH: u16 = 90;

/// About as many steps as a small screen holds.
const STEPS_ON_A_PAGE: u16 = 5;

pub struct PathView {
    path: ValuePath,
    selected: usize,
}

impl PathView {
    /// The step at which the value began is selected.
    pub(super) fn new(path: ValuePath) -> Self {
        let began = path
            .steps
            .iter()
            .position(|step| step.role == StepRole::MadeUp);
        Self {
            selected: began.unwrap_or(0),
            path,
        }
    }

    pub(super) fn selected_step(&self) -> Option<&PathStep> {
        self.path.steps.get(self.selected)
    }

    /// The values of the text that this path's value is in, and that value.
    pub(super) fn round<'a>(&self, scene: &'a Scene) -> Option<(Round<'a>, ValueRef)> {
        let (traces, value) = (&scene.viewed.traces, &self.path.value);
        let index = traces.get(value.spot)?.index_at(&value.range)?;
        Some((Round::of(traces, &[value.spot])?, (value.spot, index)))
    }

    pub fn move_by(&mut self, motion: Motion) {
        self.selected = motion.select(self.selected, self.path.steps.len(), STEPS_ON_A_PAGE);
    }

    pub fn plain_text(&self, scene: &Scene) -> String {
        self.doc(scene).plain_text()
    }

    pub fn area(&self, scene: &Scene) -> Rect {
        dialogs::fitted(&scene.screen, WIDTH, &self.doc(scene))
    }

    pub fn draw(&self, scene: &Scene, buffer: &mut Buffer) {
        let area = self.area(scene);
        let title = format!("Where {} came from", self.path.value.glimpse());
        let mut caption = Styled::default();
        if let Some((round, value)) = self.round(scene)
            && let Some(position) = round.position_of(value)
        {
            let words = format!("value {} of {}", position + 1, round.length());
            caption.push(words, Ink::Dim);
        }
        dialogs::open_box(buffer, area, &title, &caption);
        paint_doc(scene, buffer, area, &self.doc(scene), Scroll::Home);
    }

    /// The steps stand apart, unless the story would then not fit on the screen.
    fn doc(&self, scene: &Scene) -> Doc<'_> {
        let spaced = self.doc_with(scene, true);
        let room = inside(dialogs::centred(&scene.screen, WIDTH, u16::MAX));
        match Viewport::new(&spaced, room).visible(Scroll::TOP) {
            (_, None) => spaced,
            _ => self.doc_with(scene, false),
        }
    }

    fn doc_with(&self, scene: &Scene, is_spaced: bool) -> Doc<'_> {
        let value = &self.path.value;
        let mut doc = Doc::default();
        let mark = Styled::new(format!("{} ", value.label().mark), ink_of(value));
        doc.item(0, mark.with(&self.path.headline, Ink::Strong));
        doc.gap();
        // The line carries the value as it stands after each step.
        let mut line = ("│", ink_of(value));
        for (index, step) in self.path.steps.iter().enumerate() {
            match step.role {
                StepRole::NearestSource => line = ("│", Ink::Good),
                StepRole::MadeUp if value.stands_out() => line = ("┃", Ink::Bad),
                StepRole::MadeUp => line = ("│", Ink::Dim),
                _ => {}
            }
            add_step(&mut doc, step, line, index == self.selected);
            // Even a close path has a gap before the step at which the value changes.
            let next = self.path.steps.get(index + 1);
            if is_spaced || next.is_some_and(|next| next.role == StepRole::MadeUp) {
                doc.item(2, Styled::new(line.0, line.1));
            }
        }
        let end = Styled::new("▼ ", line.1);
        doc.item(
            2,
            end.with(spot_title(&scene.viewed.run, value.spot), Ink::Plain),
        );
        if self.selected + 1 == self.path.steps.len() {
            doc.home = Home::Block(doc.blocks.len() - 1);
        }
        doc
    }
}

fn add_step<'a>(
    doc: &mut Doc<'a>,
    step: &'a PathStep,
    (line, ink): (&str, Ink),
    is_selected: bool,
) {
    let label = step.role.label();
    let margin = |mark: &str| {
        Styled::new(if is_selected { "▌ " } else { "  " }, Ink::Accent).with(mark, ink)
    };
    let in_margin = |block: Block<'a>, indent, first| {
        block.indented(indent).in_margin(Margin {
            first: margin(first),
            rest: margin(line),
        })
    };
    let words_ink = match step.role {
        StepRole::Faithful | StepRole::Repeated => Ink::Dim,
        _ => ink,
    };
    let title = Styled::new(
        &step.title,
        if is_selected {
            Ink::Accent
        } else {
            Ink::Strong
        },
    )
    .with(format!("  {}", label.words), words_ink);
    doc.push(in_margin(title.into(), 4, label.mark));
    let mut passage = Block::new(&step.passage, Ink::Plain);
    passage.tint(Rc::new(Tint::highlight(step.highlight.clone(), ink)));
    doc.push(in_margin(passage, 6, line));
    if is_selected {
        doc.home = Home::Block(doc.blocks.len() - 1);
    }
}
