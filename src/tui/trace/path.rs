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

const WIDTH: u16 = 96;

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

    /// The box is only as tall as its text.
    pub fn area(&self, scene: &Scene) -> Rect {
        let tallest = dialogs::centred(&scene.screen, WIDTH, u16::MAX);
        let rows = Viewport::new(&self.doc(scene), inside(tallest)).rows_filled();
        dialogs::centred(&scene.screen, WIDTH, rows as u16 + 2)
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

    fn doc(&self, scene: &Scene) -> Doc<'_> {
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
        }
        let end = Styled::new("▼ ", line.1);
        doc.item(
            2,
            end.with(spot_title(&scene.viewed.run, value.spot), Ink::Plain),
        );
        if self.selected + 1 == self.path.steps.len() && self.selected > 0 {
            doc.home = Home::Tail;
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
    let margin = |is_selected: bool, mark: &str| {
        Styled::new(if is_selected { "▌ " } else { "  " }, Ink::Accent).with(mark, ink)
    };
    let in_margin = |block: Block<'a>, indent, first, is_selected| {
        block.indented(indent).in_margin(Margin {
            first: margin(is_selected, first),
            rest: margin(is_selected, line),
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
    doc.push(in_margin(title.into(), 4, label.mark, is_selected));
    let mut passage = Block::new(&step.passage, Ink::Plain);
    passage.tint(Rc::new(Tint::highlight(step.highlight.clone(), ink)));
    doc.push(in_margin(passage, 6, line, is_selected));
    doc.push(in_margin(Block::new("", Ink::Plain), 4, line, false));
    if is_selected {
        doc.home = Home::Block(doc.blocks.len() - 1);
    }
}
