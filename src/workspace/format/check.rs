//! Checks a document against its kind's shape, and gives untyped scalars the type of their field.

use indexmap::IndexSet;
use serde_json::Value;

use super::Kind;
use super::shapes::{self, Field, Need, Shape};
use crate::suggest::{did_you_mean, is_near_miss, joined, listed, nearest};
use crate::text::shorten;
use crate::workspace::Diagnostic;
use crate::workspace::findings::Findings;
use crate::workspace::source::{Document, Node};

/// Indented one step too far, these land in a free-form block.
const AGENT_GUARDS: [&str; 4] = ["output_schema", "children", "requires", "funnel"];

/// A file with more errors than this is some other kind of file.
const MOST_ERRORS: usize = 200;

pub fn check(kind: Kind, document: &mut Document, findings: &mut Findings) {
    let mut checker = Checker {
        findings,
        retyped: Vec::new(),
        refused: IndexSet::new(),
    };
    let root = document.root();
    checker.value(root, shapes::of(kind), "the file");
    if root.text("category") == Some("decision")
        && root.get("outputs/properties/reasoning").is_none()
    {
        checker.refused.insert("no `reasoning` in `outputs`".into());
    }
    let Checker {
        retyped, refused, ..
    } = checker;
    if !refused.is_empty() && !findings.has_errors() {
        let message = format!(
            "SwarmKit would refuse this file: it has {}",
            joined(Vec::from_iter(refused), "and")
        );
        findings.push(
            root.warning("workspace.short-form", message)
                .help("gatewatch reads it as it is"),
        );
    }
    for (pointer, typed) in retyped {
        if let Some(value) = document
            .value
            .pointer_mut(&pointer)
            .filter(|value| !value.is_array())
        {
            *value = typed;
        }
    }
}

struct Checker<'a> {
    findings: &'a mut Findings,
    retyped: Vec<(String, Value)>,
    /// What SwarmKit would refuse.
    refused: IndexSet<String>,
}

impl Checker<'_> {
    fn is_exhausted(&self) -> bool {
        self.findings.reported.len() >= MOST_ERRORS
            && self.findings.errors().nth(MOST_ERRORS - 1).is_some()
    }

    fn value(&mut self, node: Node<'_>, shape: Shape, name: &str) {
        if self.is_exhausted() {
            return;
        }
        let retyped = retyped(node, shape);
        let value = retyped.as_ref().unwrap_or(node.value);
        match shape {
            _ if !fits(value, shape) => return self.findings.push(mismatch(node, shape, name)),
            Shape::List(item) => node
                .elements()
                .for_each(|element| self.value(element, *item, name)),
            Shape::Map(Shape::Any) => {}
            Shape::Map(item) => node
                .members()
                .for_each(|(key, member)| self.value(member, *item, key)),
            Shape::Closed(fields) => self.fields(node, fields, name, true),
            Shape::Open(fields) => self.fields(node, fields, name, false),
            Shape::Either(options) => {
                let fitting = options.iter().find(|option| fits(value, **option));
                self.value(node, *fitting.unwrap_or(&options[0]), name);
            }
            Shape::Tagged(tag, variants) => self.tagged(node, tag, variants, name),
            Shape::NotSwarmKit(inner, what) => {
                self.refused.insert(what.to_owned());
                self.value(node, *inner, name);
            }
            _ => self
                .refused
                .extend(value.as_str().and_then(|text| refused_text(text, shape))),
        }
        self.retyped
            .extend(retyped.map(|typed| (node.pointer(), typed)));
    }

    fn tagged(
        &mut self,
        node: Node<'_>,
        tag: &str,
        variants: &[(&'static str, Shape)],
        name: &str,
    ) {
        let names = || variants.iter().map(|(variant, _)| *variant);
        let Some((written, at)) = node.named(tag) else {
            let error = node.error("schema.required-field", format!("`{name}` has no `{tag}`"));
            return self
                .findings
                .push(error.help(format!("add one of {}", listed(names(), "or"))));
        };
        match variants.iter().find(|(variant, _)| *variant == written) {
            Some((_, shape)) => self.value(node, *shape, name),
            None => {
                let error = at.error(
                    "schema.enum-mismatch",
                    format!("unknown {name} {tag} `{written}`"),
                );
                self.findings
                    .push(error.help(did_you_mean(written, names(), "")));
            }
        }
    }

    fn fields(&mut self, node: Node<'_>, fields: &[Field], name: &str, closed: bool) {
        let names = || fields.iter().map(|field| field.name);
        let mut misspelt = Vec::new();
        for (key, member) in node.members() {
            match fields.iter().find(|field| field.name == key) {
                // A key with nothing after it is absent, but a missing number or expectation is a slip.
                Some(field)
                    if member.value.is_null()
                        && !matches!(field.shape, Shape::Whole(_))
                        && name != "expect" => {}
                Some(field) => self.value(member, field.shape, key),
                None if self.is_exhausted() => return,
                None if closed => {
                    misspelt.extend(nearest(key, names()));
                    let error = member
                        .key()
                        .error("schema.unknown-field", format!("unknown key `{key}`"));
                    self.findings
                        .push(error.help(where_it_belongs(key, fields)));
                }
                None if matches!(name, "model" | "prompt") && AGENT_GUARDS.contains(&key) => {
                    let warning = member.key().warning(
                        "schema.unknown-field",
                        format!("`{key}` has no effect here"),
                    );
                    self.findings
                        .push(warning.help(format!("indent it as far as `{name}`")));
                }
                None => {
                    if let Some(meant) =
                        names().find(|known| key.len() > 4 && is_near_miss(key, known))
                    {
                        let warning = member
                            .key()
                            .warning("schema.unknown-field", format!("`{key}` has no effect"));
                        self.findings
                            .push(warning.help(format!("did you mean `{meant}`?")));
                    }
                }
            }
        }
        let is_absent = |field: &&Field| node.value.get(field.name).is_none_or(Value::is_null);
        for field in fields
            .iter()
            .filter(|field| field.need != Need::Optional)
            .filter(is_absent)
        {
            if field.need == Need::Customary {
                self.refused.insert(format!("no `{}`", field.name));
            } else if !misspelt.contains(&field.name) {
                let error = node.error(
                    "schema.required-field",
                    format!("{} has no `{}`", subject(node, name), field.name),
                );
                self.findings.push(error.help(format!(
                    "add `{}`: {}",
                    field.name,
                    wanted(field.shape)
                )));
            }
        }
    }
}

fn subject(node: Node<'_>, name: &str) -> String {
    match node.marks.key {
        Some(_) => format!("`{name}`"),
        None if node.pointer().is_empty() => name.to_owned(),
        None => format!("this entry of `{name}`"),
    }
}

fn where_it_belongs(key: &str, fields: &[Field]) -> String {
    let names = || fields.iter().map(|field| field.name);
    let holds_key = |field: &&Field| match field.shape {
        Shape::Closed(inner) | Shape::Open(inner) => inner.iter().any(|inner| inner.name == key),
        _ => false,
    };
    match (fields.iter().find(holds_key), key.split_once(':')) {
        (Some(parent), _) => format!("it belongs under `{}`", parent.name),
        (_, Some((before, _))) if names().any(|name| name == before) => {
            "put a space after the colon".into()
        }
        _ => {
            let all: Vec<&str> = names().collect();
            did_you_mean(
                key,
                names(),
                &format!(
                    "check its indentation; the keys here are {}",
                    all.join(", ")
                ),
            )
        }
    }
}

/// The value that an unquoted scalar, or one from `${…}`, is in a field of this shape.
fn retyped(node: Node<'_>, shape: Shape) -> Option<Value> {
    match (shape, node.value) {
        (
            Shape::Text | Shape::Id | Shape::Version | Shape::Description,
            Value::Number(_) | Value::Bool(_),
        ) => {
            // An element of a list that `${…}` brought in has the list's marks.
            let is_its_own = !node.spelling().starts_with('[');
            Some(
                if is_its_own {
                    node.spelling().to_owned()
                } else {
                    node.value.to_string()
                }
                .into(),
            )
        }
        (Shape::Flag, Value::String(text)) if node.marks.untyped => {
            match text.to_ascii_lowercase().as_str() {
                "yes" | "on" | "true" => Some(true.into()),
                "no" | "off" | "false" => Some(false.into()),
                _ => None,
            }
        }
        (Shape::Whole(_) | Shape::Number(..), Value::String(text)) if node.marks.untyped => {
            text.replace('_', "").parse().ok().map(Value::Number)
        }
        (Shape::Whole(_), Value::Number(number)) if number.is_f64() => number
            .as_f64()
            .filter(|whole| *whole >= 0.0 && whole.fract() == 0.0)
            .map(|whole| (whole as u64).into()),
        _ => None,
    }
}

fn fits(value: &Value, shape: Shape) -> bool {
    match shape {
        Shape::Any | Shape::Either(_) => true,
        Shape::Text | Shape::Id | Shape::Version | Shape::Description => value.is_string(),
        Shape::Flag => value.is_boolean(),
        Shape::Whole(least) => value
            .as_u64()
            .is_some_and(|whole| (least..=u32::MAX.into()).contains(&whole)),
        Shape::Number(least, most) => value
            .as_f64()
            .is_some_and(|number| (least..=most).contains(&number)),
        Shape::OneOf(words) => value.as_str().is_some_and(|word| words.contains(&word)),
        Shape::List(_) => value.is_array(),
        Shape::Map(_) | Shape::Closed(_) | Shape::Open(_) | Shape::Tagged(..) => value.is_object(),
        Shape::NotSwarmKit(inner, _) => fits(value, *inner),
    }
}

fn wanted(shape: Shape) -> String {
    match shape {
        Shape::Any => "a value".into(),
        Shape::Text | Shape::Id | Shape::Version | Shape::Description => "text".into(),
        Shape::Flag => "`true` or `false`".into(),
        Shape::Whole(least) => format!("a whole number from {least}"),
        Shape::Number(least, most) if most.is_finite() => {
            format!("a number from {least} to {most}")
        }
        Shape::Number(least, _) => format!("a number from {least}"),
        Shape::OneOf(words) => listed(words.iter().copied(), "or"),
        Shape::List(_) => "a list".into(),
        Shape::Map(_) | Shape::Closed(_) | Shape::Open(_) | Shape::Tagged(..) => "a mapping".into(),
        Shape::Either(options) => wanted(options[0]),
        Shape::NotSwarmKit(inner, _) => wanted(*inner),
    }
}

fn mismatch(node: Node<'_>, shape: Shape, name: &str) -> Diagnostic {
    let found = match node.value {
        Value::Null => "empty".into(),
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "a mapping".into(),
        Value::String(text) if text.len() > 200 => "text".into(),
        Value::String(text) if node.marks.untyped => format!("`{text}`"),
        other => format!("`{}`", shorten(&other.to_string(), 220)),
    };
    let code = if matches!(shape, Shape::OneOf(_)) {
        "schema.enum-mismatch"
    } else {
        "schema.type-mismatch"
    };
    let error = node.error(
        code,
        format!(
            "{} must be {}, not {found}",
            subject(node, name),
            wanted(shape)
        ),
    );
    let help = match (shape, node.value) {
        _ if let Some(name) = &node.marks.unresolved => {
            format!("set `{name}`, or write `${{{name}:-default}}`")
        }
        (Shape::OneOf(words), Value::String(word))
            if let Some(meant) = nearest(word, words.iter().copied()) =>
        {
            format!("did you mean `{meant}`?")
        }
        (Shape::Flag | Shape::Whole(_) | Shape::Number(..), Value::String(_))
            if !node.marks.untyped =>
        {
            "write it without quotes".into()
        }
        (Shape::List(_), _) => "start each entry with `- `, or write `[a, b]`".into(),
        (Shape::Text, Value::Null) => "quote text that starts with `#`, or remove the key".into(),
        (Shape::Text, Value::Object(_)) => {
            "quote text that contains `: ` or starts with `{`".into()
        }
        (Shape::Closed(fields) | Shape::Open(fields), _) => {
            format!(
                "its keys are {}",
                listed(fields.iter().map(|field| field.name), "and")
            )
        }
        _ => format!("write {}", wanted(shape)),
    };
    error.help(help)
}

fn refused_text(text: &str, shape: Shape) -> Option<String> {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_kebab = || {
        text.starts_with(|c: char| c.is_ascii_lowercase())
            && text
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    match shape {
        Shape::Id if !is_kebab() => Some(format!("an id that is not kebab-case (`{text}`)")),
        Shape::Version if text.split('.').count() != 3 || !text.split('.').all(is_digits) => {
            Some("a `version` that is not like 1.2.3".into())
        }
        Shape::Description if text.chars().count() < 10 => {
            Some("a `description` under ten characters".into())
        }
        _ => None,
    }
}
