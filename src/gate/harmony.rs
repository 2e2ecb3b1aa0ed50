//! The Harmony format of gpt-oss, which some servers pass on as text.
//!
//! A reply is a row of messages, each in a channel. Only the `final` channel is the answer.

pub(super) const ANALYSIS: &str = "<|channel|>analysis";
pub(super) const FINAL: &str = "<|channel|>final";
const START: &str = "<|start|>assistant";
const CHANNEL: &str = "<|channel|>";
const RECIPIENT: &str = " to=";
const MESSAGE: &str = "<|message|>";
const END: &str = "<|end|>";
const LONGEST_HEADER: usize = 160;

/// One message, from the start of its words to the end of the reply.
struct ChannelMessage<'a> {
    is_final: bool,
    body: &'a str,
}

/// The message that `text` opens with. One that is addressed to a tool is never final.
fn message(text: &str) -> Option<ChannelMessage<'_>> {
    let text = text.strip_prefix(START).unwrap_or(text);
    if !text.starts_with(CHANNEL) && !text.starts_with(RECIPIENT) {
        return None;
    }
    let length = text[..text.floor_char_boundary(LONGEST_HEADER)].find(MESSAGE)?;
    let header = &text[..length];
    Some(ChannelMessage {
        is_final: header.starts_with(FINAL) && !header.contains("to="),
        body: &text[length + MESSAGE.len()..],
    })
}

/// The messages that `text` opens with before its answer and, if they end, what follows them.
pub(super) fn reasoning(text: &str) -> Option<(&str, Option<&str>)> {
    let ChannelMessage { is_final, body } = message(text)?;
    if is_final {
        return Some((&body[..0], Some(body)));
    }
    let mut from = 0;
    let mut block = (body, None);
    while let Some(found) = body[from..].find("<|") {
        let (thought, mark) = body.split_at(from + found);
        let ended = mark.strip_prefix(END).map(str::trim_start);
        match (message(ended.unwrap_or(mark)), ended) {
            (Some(next), _) if next.is_final => return Some((thought, Some(next.body))),
            (Some(next), _) => {
                from = body.len() - next.body.len();
                block = (body, None);
            }
            // The next message broke off in its header.
            (None, Some(rest)) if rest.starts_with("<|") => return Some((thought, None)),
            // This ends the reasoning, unless a later token shows that it was only quoted.
            (None, Some(rest)) => {
                from += found + END.len();
                block = (thought, Some(rest));
            }
            (None, None) => from += found + 2,
        }
    }
    Some(block)
}

/// The answer, if `text` opens with the end of a message and the next one is final.
pub(super) fn answer_after(text: &str) -> Option<&str> {
    let next = message(text.strip_prefix(END)?.trim_start())?;
    next.is_final.then_some(next.body)
}

/// The tool to which the last message of `text` is addressed.
pub(super) fn recipient(text: &str) -> Option<&str> {
    let (before, _) = text.rsplit_once(MESSAGE)?;
    let header = before.rsplit(END).next()?;
    let name = header.rsplit_once(RECIPIENT)?.1.split([' ', '<']).next()?;
    Some(name.strip_prefix("functions.").unwrap_or(name))
}

/// The reasoning and the answer of a reply from which the server has deleted the special tokens.
pub(super) fn without_tokens(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("analysis")?.split_once("assistantfinal")
}

/// `answer` without the token that ends it, and the start of a message that never came.
pub(super) fn without_ending(answer: &str) -> &str {
    let trimmed = answer.trim_end();
    let trimmed = trimmed.strip_suffix(START).unwrap_or(trimmed);
    let mut endings = ["<|return|>", END].into_iter();
    endings
        .find_map(|ending| trimmed.strip_suffix(ending))
        .unwrap_or(answer)
}
