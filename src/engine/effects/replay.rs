//! What an earlier run can answer in place of a model or a tool, and the keys that find it.
//!
//! Keys are stored with each run, and a later release must make the same key of the same request.
//! So whatever goes into one is spelled out here or by serde, and never by `Debug`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;

use crate::model::Reply;
use crate::run::{Call, ReplySource, Run};
use crate::text::fingerprint;
use crate::tools::{OutputParse, Program, Transport};
use crate::workspace::Implementation;

#[derive(Debug, Default)]
pub struct ReplayCache {
    /// Each reply by its call's key, with whether a model or a person gave it.
    replies: HashMap<String, (Reply, ReplySource)>,
    /// Each tool's result by its call's key.
    results: HashMap<String, String>,
    typed: Option<TypedReply>,
    /// A call that the cache cannot answer ends the run.
    pub offline: bool,
}

/// A person's reply for the call in one slot, whatever that call asks.
#[derive(Debug)]
struct TypedReply {
    slot: String,
    text: String,
}

impl ReplayCache {
    /// Everything that `run` got from its models and capability tools, whole and unredacted.
    pub fn of(run: &Run) -> Self {
        let mut cache = Self::default();
        for call in &run.calls {
            if call.replied && !call.redacted && call.start.source != ReplySource::Typed {
                cache.keep(call, ReplySource::Replayed);
            }
        }
        for tool in &run.tools {
            if let (Some(key), Some(end)) = (&tool.start.key, &tool.end)
                && end.error.is_none()
                && !end.redacted
            {
                cache.results.insert(key.clone(), end.result.clone());
            }
        }
        cache
    }

    /// `run` up to its `call`, which is asked again or, with `typed`, answered by that text.
    /// Replies typed earlier in `run` are kept, so that a fork can be forked.
    pub fn forked(run: &Run, call: &Call, typed: Option<String>) -> Self {
        let mut cache = Self::of(run);
        let (before, from_here) = run.calls.split_at(call.start.call.index());
        for earlier in before {
            if earlier.start.source == ReplySource::Typed {
                cache.keep(earlier, ReplySource::Typed);
            }
        }
        for later in from_here {
            if later.start.owner.task == call.start.owner.task
                && later.start.speaker == call.start.speaker
            {
                cache.replies.remove(&later.start.key);
            }
        }
        cache.typed = typed.map(|text| TypedReply {
            slot: call.start.slot.clone(),
            text,
        });
        cache
    }

    /// A person wrote one of its replies.
    pub fn is_edited(&self) -> bool {
        self.typed.is_some()
            || self
                .replies
                .values()
                .any(|(_, source)| *source == ReplySource::Typed)
    }

    fn keep(&mut self, call: &Call, source: ReplySource) {
        self.replies
            .insert(call.start.key.clone(), (call.reply.clone(), source));
    }
}

/// One run's way through a cache.
pub(super) struct Replay {
    cache: ReplayCache,
    /// How often each speaker, slot and request has come up so far.
    occurrences: Mutex<HashMap<String, usize>>,
    has_used_typed_reply: AtomicBool,
}

impl Replay {
    pub fn new(cache: ReplayCache) -> Self {
        Self {
            cache,
            occurrences: Mutex::default(),
            has_used_typed_reply: AtomicBool::new(false),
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
        self.cache.replies.get(key).cloned()
    }

    pub fn result(&self, key: &str) -> Option<&str> {
        self.cache.results.get(key).map(String::as_str)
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

/// What decides a program's result besides its arguments. Moving the workspace does not change it.
pub(super) fn program_setting(implementation: &Implementation, folder: &Path) -> Option<String> {
    match implementation {
        Implementation::Command { command, .. } => {
            let parse = match command.parse {
                OutputParse::Text => "Text",
                OutputParse::Json => "Json",
                OutputParse::Lines => "Lines",
            };
            Some(format!(
                "{} {parse}",
                process_setting(&command.program, folder)
            ))
        }
        Implementation::Mcp { server, .. } => Some(match &server.transport {
            Transport::Stdio(program) => process_setting(program, folder),
            Transport::Http { endpoint, headers } => format!("{endpoint} {}", spelled_map(headers)),
        }),
        _ => None,
    }
}

fn process_setting(program: &Program, folder: &Path) -> String {
    let argv: Vec<String> = program.argv.iter().map(|word| quoted(word)).collect();
    let cwd = program.cwd.strip_prefix(folder).unwrap_or(&program.cwd);
    format!(
        "[{}] {} {}",
        argv.join(", "),
        quoted(&cwd.to_string_lossy()),
        spelled_map(&program.env)
    )
}

fn spelled_map(map: &BTreeMap<String, String>) -> String {
    let entry = |(name, value): (&String, &String)| format!("{}: {}", quoted(name), quoted(value));
    format!(
        "{{{}}}",
        map.iter().map(entry).collect::<Vec<_>>().join(", ")
    )
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
