//! What an earlier run can answer in place of a model or a tool, and the keys that find it.
//!
//! The `cache` holds that run's replies and results, and `writes` has the rules for tools. Keys are
//! stored with each run, and a later release must make the same key of the same request. So
//! whatever goes into one is spelled out in `setting` or by serde, and never by `Debug`.

mod cache;
mod setting;
mod writes;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use serde::Serialize;

pub use self::cache::ReplayCache;
pub(super) use self::setting::program_setting;
use crate::model::Reply;
use crate::run::ReplySource;
use crate::text::fingerprint;

/// One run's way through a cache.
pub(super) struct Replay {
    cache: ReplayCache,
    /// How often each speaker, slot and request has come up so far.
    occurrences: Mutex<HashMap<String, usize>>,
    has_used_typed_reply: AtomicBool,
    has_skipped_a_write: AtomicBool,
    has_written: AtomicBool,
}

impl Replay {
    pub fn new(cache: ReplayCache) -> Self {
        Self {
            cache,
            occurrences: Mutex::default(),
            has_used_typed_reply: AtomicBool::new(false),
            has_skipped_a_write: AtomicBool::new(false),
            has_written: AtomicBool::new(false),
        }
    }

    pub fn is_offline(&self) -> bool {
        self.cache.offline
    }

    pub fn has_unused_typed_reply(&self) -> bool {
        self.cache.typed.is_some() && !self.has_used_typed_reply.load(Ordering::Relaxed)
    }

    /// Counts a call of `speaker`, and says how many the run has made before it.
    pub fn turn(&self, speaker: &str) -> usize {
        self.count(speaker)
    }

    /// Names the nth call that the task at `path` makes to `speaker`.
    pub fn slot(&self, path: &str, speaker: &str) -> String {
        self.numbered(&format!("{path}:{speaker}"))
    }

    /// Names the nth time that the task at `path` asks `request`.
    pub fn key(&self, path: &str, request: &impl Serialize) -> String {
        let bytes = serde_json::to_vec(&(path, request)).expect("requests have only string keys");
        self.numbered(&fingerprint(bytes))
    }

    pub fn reply(&self, slot: &str, key: &str) -> Option<(Reply, ReplySource)> {
        if let Some(typed) = &self.cache.typed
            && typed.slot == slot
        {
            self.has_used_typed_reply.store(true, Ordering::Relaxed);
            let reply = Reply {
                text: typed.text.clone(),
                ..Reply::default()
            };
            return Some((reply, ReplySource::Typed));
        }
        let stored = self.cache.replies.get(key)?;
        if stored.is_dud && !self.cache.offline {
            return None;
        }
        Some((stored.reply.clone(), stored.source))
    }

    fn numbered(&self, name: &str) -> String {
        format!("{name}#{}", self.count(name))
    }

    fn count(&self, name: &str) -> usize {
        let mut occurrences = self.occurrences.lock();
        let seen = occurrences.entry(name.to_owned()).or_default();
        *seen += 1;
        *seen - 1
    }
}
