//! Checks a document against its kind's table, and gives untyped scalars the type of their field.

use indexmap::IndexSet;
use serde_json::Value;

use super::swarmkit::refused_text;
use super::types::{Field, Presence, ValueType};
use super::unrun::is_switched_off;
use super::wording::{WHOLE_FILE, mismatch, subject, wanted, where_it_belongs};
use super::{ArtifactKind, key, tables};
use crate::suggest::{did_you_mean, is_near_miss, joined, listed, nearest};
use crate::workspace::arrange::left_out;
use crate::workspace::findings::Findings;
use crate::workspace::source::{Document, Node};

pub const UNKNOWN_KEY: &str = "schema.unknown-field";
pub const NO_EFFECT: &str = "schema.idle-field";
pub const MISSING_KEY: &str = "schema.required-field";

/// A file with more errors than this is some other kind of file.
const MOST_ERRORS: usize = 200;

pub fn check(kind: ArtifactKind, document: &mut Document, findings: &mut Findings) {
    let mut checker = FormatChecker {
        kind,
        findings,
        retyped: Vec::new(),
        refused: IndexSet::new(),
    };
    let root = document.root();
    checker.value(root, tables::of(kind), WHOLE_FILE);
    let FormatChecker {
        retyped,
        mut refused,
        ..
    } = checker;
    if root.text(key!(SKILL.category)) == Some("decision") && !declares_reasoning(root) {
        refused.insert("no `reasoning` in `outputs`".into());
    }
    if !refused.is_empty() && !findings.has_errors() {
        let reasons = joined(Vec::from_iter(refused), "and");
        let message = format!("SwarmKit would refuse this file: it has {reasons}");
        let warning = root.warning("workspace.short-form", message);
        findings.push(warning.help("gatewatch reads it as it is"));
    }
    for (pointer, typed) in retyped {
        // An element of a list that `${…}` brought in has the pointer of the whole list.
        if let Some(value) = document.value.pointer_mut(&pointer)
            && !value.is_array()
        {
            *value = typed;
        }
    }
}

fn declares_reasoning(skill: Node<'_>) -> bool {
    let outputs = skill.get(key!(SKILL.outputs));
    outputs.is_some_and(|schema| !schema.value["properties"]["reasoning"].is_null())
}

struct FormatChecker<'a> {
    kind: ArtifactKind,
    findings: &'a mut Findings,
    /// The scalars to replace once the check is over, by pointer.
    retyped: Vec<(String, Value)>,
    /// What SwarmKit would refuse in the file.
    refused: IndexSet<String>,
}

impl FormatChecker<'_> {
    fn is_exhausted(&self) -> bool {
        self.findings.reported.len() >= MOST_ERRORS
            && self.findings.errors().nth(MOST_ERRORS - 1).is_some()
    }

    /// `name` is what messages call the value.
    fn value(&mut self, node: Node<'_>, expected: ValueType, name: &str) {
        if self.is_exhausted() {
            return;
        }
        let expected = match expected {
            ValueType::Ruled(inner, breach) => {
                if let Some(breach) = breach(node.value) {
                    self.refused.insert(format!("{breach} in `{name}`"));
                }
                return self.value(node, *inner, name);
            }
            ValueType::Unrun(inner, feature) => {
                if !is_switched_off(node.value) {
                    self.findings.push(left_out(feature, node.key()));
                }
                return self.value(node, *inner, name);
            }
            other => other.enforced(),
        };
        let retyped = retyped(node, expected);
        let value = retyped.as_ref().unwrap_or(node.value);
        if !fits(value, expected) {
            self.findings.push(mismatch(node, expected, name));
            return;
        }
        match expected {
            ValueType::List(item) => {
                for element in node.elements() {
                    self.value(element, *item, name);
                }
            }
            ValueType::Map(ValueType::Any) => {}
            ValueType::Map(item) => {
                for (key, member) in node.members() {
                    self.value(member, *item, key);
                }
            }
            ValueType::Closed(fields) => self.fields(node, fields, name, true),
            ValueType::Open(fields) => self.fields(node, fields, name, false),
            ValueType::Either(options) => {
                let fitting = options.iter().find(|option| fits(value, **option));
                self.value(node, *fitting.unwrap_or(&options[0]), name);
            }
            ValueType::Tagged(tag, variants) => self.tagged(node, tag, variants, name),
            ValueType::NotSwarmKit(inner, what) => {
                self.refused.insert(what.to_owned());
                self.value(node, *inner, name);
            }
            _ => {
                if let Some(reason) = value.as_str().and_then(|text| refused_text(text, expected)) {
                    self.refused.insert(reason);
                }
            }
        }
        if let Some(typed) = retyped {
            if typed.is_string() && node.marks.filled.is_none() {
                self.refused
                    .insert(format!("a number or flag without quotes in `{name}`"));
            }
            self.retyped.push((node.pointer(), typed));
        }
    }

    fn tagged(
        &mut self,
        node: Node<'_>,
        tag: &str,
        variants: &[(&'static str, ValueType)],
        name: &str,
    ) {
        let names = || variants.iter().map(|(variant, _)| *variant);
        let at = node.child(tag);
        let (Some(at), Some(written)) = (at, at.and_then(Node::as_str)) else {
            let error = node.error(MISSING_KEY, format!("`{name}` has no `{tag}`"));
            self.findings
                .push(error.help(format!("add one of {}", listed(names(), "or"))));
            return;
        };
        match variants.iter().find(|(variant, _)| *variant == written) {
            Some((_, expected)) => self.value(node, *expected, name),
            None => {
                let message = format!("unknown {name} {tag} `{written}`");
                let error = at.error("schema.enum-mismatch", message);
                self.findings
                    .push(error.help(did_you_mean(written, names(), "")));
            }
        }
    }

    fn fields(&mut self, node: Node<'_>, fields: &[Field], name: &str, is_closed: bool) {
        let mut misspelt = Vec::new();
        for (key, member) in node.members() {
            match fields.iter().find(|field| field.name == key) {
                Some(field) if member.value.is_null() && may_be_blank(field, name) => {
                    if field.presence == Presence::Optional
                        && key != key!(AGENT.output_schema).name()
                    {
                        self.refused.insert(format!("nothing in `{key}`"));
                    }
                }
                Some(field) => self.value(member, field.value_type, key),
                None if self.is_exhausted() => return,
                None if self.kind == ArtifactKind::EvalSet && member.is_aliased() => {}
                None if is_closed => {
                    if let Some(meant) = nearest(key, fields.iter().map(|field| field.name)) {
                        misspelt.push(meant);
                    }
                    let error = member
                        .key()
                        .error(UNKNOWN_KEY, format!("unknown key `{key}`"));
                    self.findings
                        .push(error.help(where_it_belongs(key, fields, name)));
                }
                None => self.extra_key(key, member.key(), fields),
            }
        }
        for field in fields {
            let is_absent = || node.value.get(field.name).is_none_or(Value::is_null);
            match field.presence {
                Presence::Customary if is_absent() => {
                    self.refused.insert(format!("no `{}`", field.name));
                }
                Presence::Required if is_absent() && !misspelt.contains(&field.name) => {
                    let message = format!("{} has no `{}`", subject(node, name), field.name);
                    let help = format!("add `{}`: {}", field.name, wanted(field.value_type));
                    self.findings
                        .push(node.error(MISSING_KEY, message).help(help));
                }
                _ => {}
            }
        }
    }

    /// Warns of an undeclared key in an open block if it looks like a slip.
    fn extra_key(&mut self, key: &str, at: Node<'_>, fields: &[Field]) {
        if key.len() > 4
            && let Some(meant) = fields.iter().find(|field| is_near_miss(key, field.name))
        {
            let warning = at.warning(UNKNOWN_KEY, format!("`{key}` has no effect"));
            self.findings
                .push(warning.help(format!("did you mean `{}`?", meant.name)));
        }
    }
}

/// A key with nothing after it counts as absent, but a blank count or expectation is a slip.
fn may_be_blank(field: &Field, block: &str) -> bool {
    !matches!(field.value_type, ValueType::Whole(_)) && block != key!(EVAL_CASE.expect).name()
}

/// What an unquoted scalar, or one from `${…}`, stands for in a field of the `expected` type.
fn retyped(node: Node<'_>, expected: ValueType) -> Option<Value> {
    match (expected, node.value) {
        (
            ValueType::Text | ValueType::Id | ValueType::Version | ValueType::Description,
            Value::Number(_) | Value::Bool(_),
        ) => {
            // An element of a list that `${…}` brought in has the spelling of the whole list.
            if node.spelling().starts_with('[') {
                Some(node.value.to_string().into())
            } else {
                Some(node.spelling().into())
            }
        }
        (ValueType::Flag, Value::String(text)) if node.marks.untyped => {
            match text.to_ascii_lowercase().as_str() {
                "yes" | "on" | "true" => Some(true.into()),
                "no" | "off" | "false" => Some(false.into()),
                _ => None,
            }
        }
        (ValueType::Whole(_) | ValueType::Number(..), Value::String(text))
            if node.marks.untyped =>
        {
            text.replace('_', "").parse().ok().map(Value::Number)
        }
        (ValueType::Whole(_), Value::Number(number)) if number.is_f64() => number
            .as_f64()
            .filter(|whole| *whole >= 0.0 && whole.fract() == 0.0)
            .map(|whole| (whole as u64).into()),
        _ => None,
    }
}

fn fits(value: &Value, expected: ValueType) -> bool {
    match expected {
        ValueType::Any | ValueType::Either(_) => true,
        ValueType::Text | ValueType::Id | ValueType::Version | ValueType::Description => {
            value.is_string()
        }
        ValueType::Flag => value.is_boolean(),
        ValueType::Whole(least) => value
            .as_u64()
            .is_some_and(|whole| (least..=u32::MAX.into()).contains(&whole)),
        ValueType::Number(least, most) => value
            .as_f64()
            .is_some_and(|number| (least..=most).contains(&number)),
        ValueType::OneOf(words) => value.as_str().is_some_and(|word| words.contains(&word)),
        ValueType::List(_) => value.is_array(),
        ValueType::Map(_) | ValueType::Closed(_) | ValueType::Open(_) | ValueType::Tagged(..) => {
            value.is_object()
        }
        ValueType::NotSwarmKit(inner, _)
        | ValueType::Lenient(inner, _)
        | ValueType::Ruled(inner, _)
        | ValueType::Unrun(inner, _) => fits(value, *inner),
    }
}
