//! Cuts a response body into JSON events.
//!
//! Servers send server-sent events, JSON Lines or one JSON body, whatever was asked for and
//! whatever the content type says, and some put a bare error line amid their events. Reading by
//! lines takes all of those alike.

use bytes::BytesMut;
use serde_json::{Value, json};
use tokio_util::codec::{Decoder, LinesCodec};

pub enum Frame {
    Event(Value),
    /// The `[DONE]` marker.
    End,
    /// Text that is not JSON.
    Unreadable(String),
}

#[derive(Default)]
pub struct Frames {
    bytes: BytesMut,
    lines: LinesCodec,
    closed: bool,
    /// The start of a value that spans lines.
    pending: String,
    /// Whether that value is a body of its own, which a blank line does not end.
    is_bare: bool,
    event_name: String,
}

impl Frames {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Ends the last line and the last event, which servers often leave open.
    pub fn close(&mut self) {
        self.push(b"\n\n");
        self.closed = true;
    }

    fn read_line(&mut self, line: &str) -> Option<Frame> {
        let line = line.trim_start_matches('\u{feff}');
        if line.trim().is_empty() {
            let frame = if self.closed || !self.is_bare {
                self.take_pending()
            } else {
                None
            };
            self.event_name.clear();
            return frame;
        }
        let (payload, is_field) = match line.split_once(':').unwrap_or((line, "")) {
            ("data", payload) if self.event_name != "ping" => (payload.trim(), true),
            ("error", payload) => {
                return Some(Frame::Event(json!({"error": parse_or_text(payload)})));
            }
            ("event", name) => {
                name.trim().clone_into(&mut self.event_name);
                return None;
            }
            ("data", _) => return None,
            // A comment, or a field that says nothing about the reply.
            (field, _)
                if line.contains(':')
                    && field.chars().all(|c| c.is_ascii_lowercase() || c == '-') =>
            {
                return None;
            }
            _ => (line, false),
        };
        if self.pending.is_empty() {
            match payload {
                "" => return None,
                "[DONE]" => return Some(Frame::End),
                _ => {}
            }
            if let Ok(event) = serde_json::from_str(payload) {
                return Some(self.named(event));
            }
        }
        self.is_bare = !is_field;
        self.pending.push_str(payload);
        self.pending.push('\n');
        None
    }

    fn take_pending(&mut self) -> Option<Frame> {
        if self.pending.is_empty() {
            return None;
        }
        let text = std::mem::take(&mut self.pending);
        Some(match serde_json::from_str(&text) {
            Ok(event) => self.named(event),
            Err(_) => Frame::Unreadable(text),
        })
    }

    /// `event` as a frame. One that came under the name `error` is given an `error` key.
    fn named(&self, event: Value) -> Frame {
        let is_bare_error = self.event_name == "error" && event["error"].is_null();
        Frame::Event(if is_bare_error {
            json!({"error": event})
        } else {
            event
        })
    }
}

impl Iterator for Frames {
    type Item = Frame;

    /// The next frame among the bytes pushed so far.
    fn next(&mut self) -> Option<Frame> {
        loop {
            let frame = match self.lines.decode(&mut self.bytes) {
                Ok(line) => self.read_line(&line?),
                Err(_) => Some(Frame::Unreadable("bytes that are not UTF-8".to_owned())),
            };
            if frame.is_some() {
                return frame;
            }
        }
    }
}

pub fn parse_or_text(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.trim().into())
}
