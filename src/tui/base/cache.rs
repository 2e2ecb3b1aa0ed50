//! Results that cost as much as a text is long, kept so that no frame pays for them twice.
//! They are functions of the run alone, so filling them in changes nothing that can be seen.

use std::cell::{Ref, RefCell};
use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;
use std::rc::Rc;

use super::text::{Block, Ink, JsonLayout, Styled};
use crate::run::{Call, CallId, CheckId, SourceId, TaskId, ToolId};

/// Names a JSON text of the run that only ever grows.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum JsonText {
    /// A call's reply on one try, from the end of its reasoning block.
    Reply {
        call: CallId,
        exchange: usize,
        start: usize,
    },
    Request {
        call: CallId,
        exchange: usize,
    },
    Instruction(TaskId),
    Arguments(ToolId),
    /// The arguments as the model wrote them.
    WrittenArguments(ToolId),
    Result(ToolId),
    Source(SourceId),
    /// A small text, named by itself.
    Whole(String),
}

impl JsonText {
    /// Names what `call` has said on its latest try, without a leading reasoning block.
    pub fn reply_of(call: &Call) -> Self {
        Self::Reply {
            call: call.start.call,
            exchange: call.exchanges.len(),
            start: call.reply.text.len() - call.text().len(),
        }
    }
}

/// For each of a verdict's items, the bytes of a reply that it quotes, if it is found there.
pub type ItemRanges = Rc<[Option<Range<usize>>]>;

#[derive(Default)]
pub struct TextCache {
    layouts: RefCell<HashMap<JsonText, JsonLayout>>,
    /// The word diff between two replies.
    pub diffs: CacheTable<(CallId, CallId), Rc<Styled>>,
    /// Where each of a check's items stands in a reply.
    pub items: CacheTable<(CallId, CheckId), ItemRanges>,
    /// What an answer admits about itself.
    pub notes: CacheTable<CallId, Option<String>>,
    /// Whether a tool got other arguments than those that the model wrote.
    pub changed_arguments: CacheTable<ToolId, bool>,
}

impl TextCache {
    pub fn json_layout(&self, name: JsonText, source: &str) -> Ref<'_, JsonLayout> {
        self.layouts
            .borrow_mut()
            .entry(name.clone())
            .or_default()
            .feed(source);
        Ref::map(self.layouts.borrow(), |all| &all[&name])
    }

    /// Where bytes of a text are in its layout. Without a layout, they stay where they are.
    pub fn place(&self, name: &JsonText, range: Range<usize>) -> Range<usize> {
        match self.layouts.borrow().get(name) {
            Some(layout) => layout.place(range),
            None => range,
        }
    }

    /// `text` laid out and coloured if it is JSON, and else as it is.
    pub fn json_or_text<'a>(&self, name: JsonText, text: &'a str) -> Block<'a> {
        if opens_as_json(text) {
            Block::from(self.json_layout(name, text).styled()).hanging(2)
        } else {
            Block::new(text, Ink::Plain)
        }
    }
}

pub fn opens_as_json(text: &str) -> bool {
    let inside = |bracket| text.trim_start().strip_prefix(bracket).map(str::trim_start);
    inside('{').is_some_and(|rest| rest.starts_with(['"', '}']))
        || inside('[').is_some_and(|rest| rest.starts_with(['"', '{', '[']))
}
pub struct CacheTable<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for CacheTable<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> CacheTable<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.0
            .borrow_mut()
            .entry(key)
            .or_insert_with(compute)
            .clone()
    }
}
