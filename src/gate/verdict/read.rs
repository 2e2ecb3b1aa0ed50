//! Finding the verdict in a whole reply.

use std::ops::Range;

use super::doubt::{StatedPass, object_objects, prose_objects};
use super::fields::Fields;
use super::{Outcome, Verdict};
use crate::gate::packaging::{closes_reasoning, unwrap};
use crate::gate::scan::bracketed;
use crate::gate::{json, split_reasoning};
use crate::text::glimpse;

/// The most of a judge's prose that stands in for the reasoning that its object lacks.
const LONGEST_PROSE: usize = 2000;

/// What a reply holds, outside its reasoning.
#[derive(Default)]
struct ReplyContents<'a> {
    /// The reply without a code fence around it.
    unwrapped: &'a str,
    /// Each top-level object that is a pass.
    passes: Vec<(Verdict, StatedPass<'a>)>,
    /// The strictest top-level verdict that is no pass.
    objection: Option<Verdict>,
    first_object: Option<&'a str>,
    prose: String,
    /// Something that is no top-level verdict may be an objection.
    has_doubt: bool,
    had_pass_in_reasoning: bool,
}

/// Reads the reply of a judge or a tool that was `shown` some texts, content first. Of several
/// top-level verdicts, the strictest counts. A pass counts only if it is the reply's own, and
/// nothing casts doubt on it.
pub fn read_verdict(reply: &str, shown: &[&str]) -> Verdict {
    let (_, reply) = split_reasoning(reply);
    let reading = ReplyContents::of(reply);
    if let Some(mut objection) = reading.objection {
        if objection.reasoning.is_empty() {
            objection.reasoning = unexplained(objection.outcome, &reading.prose);
        }
        return objection;
    }
    if reading.passes.is_empty() {
        return no_verdict(reply, &reading);
    }
    if reading.has_doubt {
        return Verdict::new(
            Outcome::Error,
            "its reply holds a pass beside another verdict that cannot be read",
        );
    }
    let mut passes = reading.passes.into_iter();
    match passes.find(|(_, pass)| pass.is_own(shown)) {
        Some((own, _)) => own,
        None => Verdict::new(Outcome::Error, "its only pass is a quotation"),
    }
}

impl<'a> ReplyContents<'a> {
    fn of(reply: &'a str) -> Self {
        let mut reading = Self {
            unwrapped: unwrap(reply).0.trim(),
            ..Self::default()
        };
        let mut done = 0;
        for stretch in bracketed(reply) {
            let span = json::range_within(reply, stretch);
            reading.add_prose(reply.get(done..span.start).unwrap_or_default());
            reading.add_stretch(reply, span.clone());
            done = span.end;
        }
        reading.add_prose(&reply[done..]);
        reading
    }

    fn add_prose(&mut self, prose: &str) {
        self.has_doubt |= prose_objects(prose);
        // A pass before the end of a reasoning block was only being considered.
        if closes_reasoning(prose) && !self.passes.is_empty() {
            self.passes.clear();
            self.had_pass_in_reasoning = true;
        }
        self.prose += prose;
    }

    fn add_stretch(&mut self, reply: &'a str, span: Range<usize>) {
        let stretch = &reply[span.clone()];
        let Some(fields) = Fields::of(stretch) else {
            // What cannot be read may be the real verdict, and a pass beside it only a quotation.
            self.has_doubt |= stretch.to_ascii_lowercase().contains("verdict");
            return;
        };
        self.first_object.get_or_insert(stretch);
        self.has_doubt |= object_objects(&fields);
        let Some(verdict) = fields.verdict() else {
            return;
        };
        if verdict.outcome == Outcome::Pass {
            let pass = StatedPass {
                fields,
                before: &reply[..span.start],
                after: &reply[span.end..],
                stands_alone: self.unwrapped == stretch,
            };
            self.passes.push((verdict, pass));
        } else if self
            .objection
            .as_ref()
            .is_none_or(|other| verdict.outcome > other.outcome)
        {
            self.objection = Some(verdict);
        }
    }
}

/// The reasoning for an objection whose object has none: the prose around it, if there is any.
fn unexplained(outcome: Outcome, prose: &str) -> String {
    let lines = prose
        .lines()
        .filter(|line| !line.trim_start().starts_with("```"));
    let prose = lines.collect::<Vec<_>>().join("\n");
    if prose.split_whitespace().count() > 3 {
        return glimpse(prose.trim(), LONGEST_PROSE);
    }
    format!("the verdict was {}, with no reasoning", outcome.name())
}

fn no_verdict(reply: &str, reading: &ReplyContents<'_>) -> Verdict {
    let quote = |text: &str| glimpse(text.trim(), 120);
    match reading.first_object {
        _ if reading.had_pass_in_reasoning => {
            Verdict::new(Outcome::Error, "its only pass stands in its reasoning")
        }
        Some(object) => Verdict::new(
            Outcome::Unrecognised,
            format!("{} has no verdict", quote(object)),
        ),
        None if reply.trim().is_empty() => Verdict::new(Outcome::Error, "its reply is empty"),
        None => Verdict::new(
            Outcome::Error,
            format!("its reply holds no JSON object: {}", quote(reply)),
        ),
    }
}
