//! A whole source, with one place in it highlighted and in view.

use std::rc::Rc;

use crate::report::trace::SourcePlace;
use crate::tui::base::{Doc, Ink, JsonText, Scene, Styled, Tint, brief};

pub fn add_source<'a>(doc: &mut Doc<'a>, scene: &'a Scene, place: &'a SourcePlace) {
    let (cache, name) = (&scene.viewed.cache, JsonText::Source(place.id));
    if let Some(arguments) = &place.source.arguments {
        doc.item(
            0,
            Styled::new(format!("↳ called with {}", brief(arguments)), Ink::Dim),
        );
    }
    let mut block = cache.json_or_text(name.clone(), &place.source.text);
    let range = cache.place(&name, place.range.clone());
    block.keeps_in_view = Some(range.start);
    block.tint(Rc::new(Tint::highlight(range, Ink::Good)));
    doc.push(block);
}
