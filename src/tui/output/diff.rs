//! A word diff between an attempt's answer and the one before it.

use std::rc::Rc;

use crate::report::{Piece, Tag, word_diff};
use crate::run::{CallId, Task};
use crate::tui::base::{Block, Doc, Ink, JsonText, Scene, Styled, ViewedRun, opens_as_json};

pub fn add_diff(doc: &mut Doc<'_>, scene: &Scene, task: &Task, index: usize) {
    if index == 0 {
        doc.say("This is the first attempt.", Ink::Dim);
        return;
    }
    let earlier = (0..index)
        .rev()
        .find_map(|earlier| Some((earlier, task.attempts[earlier].answer?)));
    let (Some((earlier, old)), Some(new)) = (earlier, task.attempts[index].answer) else {
        doc.say("There are not two answers to compare yet.", Ink::Dim);
        return;
    };
    let legend = Styled::new(
        format!("attempt {} → {}  ", earlier + 1, index + 1),
        Ink::Dim,
    )
    .with("[-removed-]", Ink::Removed)
    .with(" ", Ink::Plain)
    .with("{+added+}", Ink::Added);
    doc.push(legend);
    let viewed = &scene.viewed;
    let diff = viewed
        .cache
        .diffs
        .get((old, new), || Rc::new(diff_of(viewed, old, new)));
    doc.push(Block::from(diff).hanging(2));
}

fn diff_of(viewed: &ViewedRun, old: CallId, new: CallId) -> Styled {
    let old = laid_out(viewed, old);
    let new = laid_out(viewed, new);
    let mut diff = Styled::default();
    for Piece { tag, text } in word_diff(old.text(), new.text()) {
        match tag {
            Tag::Same => diff.push(text, Ink::Plain),
            Tag::Removed => diff.push(format!("[-{text}-]"), Ink::Removed),
            Tag::Added => diff.push(format!("{{+{text}+}}"), Ink::Added),
        }
    }
    diff
}

fn laid_out(viewed: &ViewedRun, call: CallId) -> Block<'_> {
    let call = &viewed.run.calls[call];
    let text = call.text();
    if text.contains('{') || opens_as_json(text) {
        viewed
            .cache
            .json_layout(JsonText::reply_of(call), text)
            .styled()
            .into()
    } else {
        Block::new(text, Ink::Plain)
    }
}
