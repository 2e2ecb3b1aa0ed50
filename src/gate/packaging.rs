//! The wordless wrapping that models put around an answer.

use serde::{Deserialize, Serialize};

use super::harmony;

const THINK: (&str, &str) = ("<think>", "</think>");
const GEMMA_THOUGHT: (&str, &str) = ("<|channel>thought", "<channel|>");
const REASONING_TAGS: [(&str, &str); 6] = [
    THINK,
    GEMMA_THOUGHT,
    ("<thinking>", "</thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
];

/// How many bytes are searched for a lone closing tag. The inspector searches on every frame.
const LONGEST_UNOPENED_BLOCK: usize = 256 << 10;

/// Whether `text` closes a reasoning block that it never opened. Some chat templates write the
/// opening tag themselves, so that a reply holds only the closing one.
pub(super) fn closes_reasoning(text: &str) -> bool {
    let is_unopened = |(open, close): &(&str, &str)| text.contains(close) && !text.contains(open);
    REASONING_TAGS.iter().any(is_unopened) || is_unopened(&(harmony::ANALYSIS, harmony::FINAL))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Packaging {
    Whitespace,
    Fence,
    Reasoning,
}

impl Packaging {
    pub fn name(self) -> &'static str {
        match self {
            Self::Whitespace => "whitespace",
            Self::Fence => "a code fence",
            Self::Reasoning => "a reasoning block",
        }
    }
}

/// Splits a reply into its leading reasoning blocks, if it has any, and the rest.
/// A block that never closes leaves no rest.
pub fn split_reasoning(reply: &str) -> (Option<&str>, &str) {
    let start = reply.trim_start_matches(is_blank);
    let (reasoning, rest) = match reasoning_blocks(start) {
        Some((reasoning, rest)) => (reasoning, rest.unwrap_or(&reply[reply.len()..])),
        None => match harmony::without_tokens(start).or_else(|| unopened_block(reply)) {
            Some(parts) => parts,
            None => return (None, reply),
        },
    };
    (
        Some(reasoning.trim()),
        harmony::without_ending(rest.trim_start()),
    )
}

/// What stands before and after the end of a block that the chat template opened. Templates do that
/// with only a few tags, and one that is in code or among words is being talked about.
fn unopened_block(reply: &str) -> Option<(&str, &str)> {
    let head = &reply[..reply.floor_char_boundary(LONGEST_UNOPENED_BLOCK)];
    let (before, open, after) = memchr::memchr_iter(b'<', head.as_bytes()).find_map(|start| {
        let (before, tag) = reply.split_at(start);
        let closed = [THINK, GEMMA_THOUGHT]
            .into_iter()
            .find_map(|(open, close)| Some((open, tag.strip_prefix(close)?)));
        let (open, after) =
            closed.or_else(|| Some((harmony::ANALYSIS, harmony::answer_after(tag)?)))?;
        Some((before, open, after))
    })?;
    let is_a_boundary = if open == THINK.0 {
        (before.is_empty() || before.ends_with('\n')) && after.starts_with(['\r', '\n'])
    } else {
        let is_quoted = before.ends_with('"') && after.starts_with('"');
        !(is_quoted || before.ends_with([' ', '`']) || after.starts_with([' ', '`', '\'']))
    };
    (is_a_boundary && !before.contains(open) && before.matches("```").count() % 2 == 0)
        .then_some((before, after))
}

/// The row of reasoning blocks that `text` opens with and, if the last closes, what follows it.
fn reasoning_blocks(text: &str) -> Option<(&str, Option<&str>)> {
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let (mut reasoning, mut rest) = reasoning_block(text)?;
    while let Some((more, after)) = rest.and_then(|rest| reasoning_block(rest.trim_start())) {
        if reasoning.trim_start().is_empty() {
            reasoning = more;
        } else if !more.trim_start().is_empty() {
            reasoning = &text[offset(reasoning)..offset(more) + more.len()];
        }
        rest = after;
    }
    Some((reasoning, rest))
}

/// The reasoning block that `text` opens with and, if it closes, what follows it.
pub(super) fn reasoning_block(text: &str) -> Option<(&str, Option<&str>)> {
    if let Some(block) = harmony::reasoning(text) {
        return Some(block);
    }
    let (inside, close) = REASONING_TAGS
        .iter()
        .find_map(|(open, close)| Some((text.strip_prefix(open)?, close)))?;
    Some(
        inside
            .split_once(close)
            .map_or((inside, None), |(reasoning, rest)| (reasoning, Some(rest))),
    )
}

/// The slice of `reply` inside its packaging, and what was removed.
pub(super) fn unwrap(reply: &str) -> (&str, Vec<Packaging>) {
    let (reasoning, rest) = split_reasoning(reply);
    let trimmed = rest.trim_matches(is_blank);
    let unfenced = inside_fence(trimmed);
    let removed = [
        (Packaging::Reasoning, reasoning.is_some()),
        (Packaging::Whitespace, trimmed.len() < rest.len()),
        (Packaging::Fence, unfenced.is_some()),
    ];
    (
        unfenced.unwrap_or(trimmed),
        removed
            .into_iter()
            .filter(|(_, was)| *was)
            .map(|(kind, _)| kind)
            .collect(),
    )
}

fn inside_fence(text: &str) -> Option<&str> {
    let mark = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let opened = text.trim_start_matches(mark);
    let fence = &text[..text.len() - opened.len()];
    if fence.len() < 3 {
        return None;
    }
    let inside = opened.strip_suffix(fence)?.trim_end_matches(mark);
    let is_language = |word: &str| {
        word.trim()
            .chars()
            .enumerate()
            .all(|(at, c)| c.is_ascii_alphabetic() || (at > 0 && c.is_ascii_digit()))
    };
    let body = match inside.split_once('\n') {
        Some((language, body)) if is_language(language) && !body.trim().is_empty() => body,
        _ => inside.strip_prefix("json").unwrap_or(inside),
    };
    Some(body.trim())
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}
