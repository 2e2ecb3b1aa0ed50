//! What is kept of a raw response.

use std::collections::VecDeque;

const HEAD_BYTES: usize = 48 << 10;
const TAIL_BYTES: usize = 16 << 10;

/// The start of a body and its end, where the finish reason or the error is.
#[derive(Default)]
pub struct KeptBody {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: usize,
}

impl KeptBody {
    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.tail.drain(..excess);
        self.left_out += excess;
    }

    pub fn is_cut(&self) -> bool {
        self.left_out > 0
    }

    pub fn text(&self) -> String {
        let mut bytes = self.head.clone();
        if self.is_cut() {
            bytes.extend(format!("\n[… {} bytes left out …]\n", self.left_out).bytes());
        }
        bytes.extend(&self.tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
