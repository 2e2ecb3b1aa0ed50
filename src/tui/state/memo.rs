//! Results that cost as much as a text is long, kept so that no frame pays for them twice.
//! They are functions of the run alone, so filling them in changes nothing that can be seen.

use std::cell::{Ref, RefCell};
use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;
use std::rc::Rc;

use crate::run::{CallId, CheckId, TaskId, ToolId};
use crate::tui::text::{Pretty, Styled};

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
    Result(ToolId),
    /// A small text, named by itself.
    Whole(String),
}

/// For each of some texts, its bytes in a reply, if it is there.
pub type Places = Rc<[Option<Range<usize>>]>;

#[derive(Default)]
pub struct Memo {
    pretty: RefCell<HashMap<JsonText, Pretty>>,
    /// The word diff between two replies.
    pub diffs: Table<(CallId, CallId), Rc<Styled>>,
    /// Where each of a check's items stands in a reply.
    pub items: Table<(CallId, CheckId), Places>,
    /// What an answer admits about itself.
    pub notes: Table<CallId, Option<String>>,
}

impl Memo {
    pub fn pretty(&self, name: JsonText, source: &str) -> Ref<'_, Pretty> {
        self.pretty
            .borrow_mut()
            .entry(name.clone())
            .or_default()
            .feed(source);
        Ref::map(self.pretty.borrow(), |all| &all[&name])
    }
}

pub struct Table<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Table<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.0
            .borrow_mut()
            .entry(key)
            .or_insert_with(compute)
            .clone()
    }
}
