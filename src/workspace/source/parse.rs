//! YAML and JSON text to a `Document`, within stated limits.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{Event, Options, Parser, ScalarStyle, StrInput, Tag};
use serde_json::{Map, Number, Value};

use super::document::Span;
use super::syntax::{self, CODE};
use super::{Document, Marks, SourceFile};
use crate::workspace::Diagnostic;

const MOST_DEPTH: usize = 100;
const MOST_NODES: usize = 200_000;
/// Of text, once aliases or `${…}` are expanded.
pub const MOST_EXPANDED_BYTES: usize = 16 << 20;

type Parsed<T> = Result<T, Box<Diagnostic>>;

impl Document {
    /// Faults that leave the rest readable, such as a duplicate key, are added to `faults`.
    pub fn parse(source: &Arc<SourceFile>, faults: &mut Vec<Diagnostic>) -> Parsed<Self> {
        // JSON is read as YAML for the positions, but YAML would take a `// comment` for text.
        if source.path.to_ascii_lowercase().ends_with(".json") {
            syntax::check_json(source)?;
        }
        let mut options = Options::default();
        options.set_emit_comments(false);
        let parser = Parser::new_from_str_with_options(&source.text, options);
        let mut reader = Reader {
            source,
            parser,
            faults,
            anchors: HashMap::new(),
            size: Size::default(),
        };
        let (value, marks) = reader.document()?;
        Ok(Self::new(source.clone(), value, marks))
    }
}

/// What the loader would read in `text`, unless it would find fault.
pub fn parse_yaml(text: &str) -> Option<Value> {
    let (source, mut faults) = (
        SourceFile {
            path: String::new(),
            text: text.to_owned(),
        },
        Vec::new(),
    );
    let document = Document::parse(&Arc::new(source), &mut faults).ok()?;
    faults.is_empty().then_some(document.value)
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
}

struct Anchored {
    value: Value,
    marks: Marks,
    size: Size,
    height: usize,
}

struct Reader<'a> {
    source: &'a SourceFile,
    parser: Parser<'a, StrInput<'a>>,
    faults: &'a mut Vec<Diagnostic>,
    anchors: HashMap<usize, Anchored>,
    size: Size,
}

impl<'a> Reader<'a> {
    fn fail<T>(&self, span: Span, message: impl Into<String>, help: &str) -> Parsed<T> {
        Err(Box::new(span.error(self.source, CODE, message).help(help)))
    }

    fn next(&mut self) -> Parsed<Option<(Event<'a>, Span)>> {
        let next = self
            .parser
            .next_event()
            .transpose()
            .map_err(|error| syntax::explain(self.source, &error))?;
        Ok(next.map(|(event, span)| (event, syntax::span(span.start, span.end))))
    }

    /// The next entry of the open collection, if there is one.
    fn next_inside(&mut self) -> Parsed<Option<(Event<'a>, Span)>> {
        Ok(self.next()?.filter(|(event, _)| event.is_node()))
    }

    fn document(&mut self) -> Parsed<(Value, Marks)> {
        let mut found = None;
        while let Some((event, span)) = self.next()? {
            if !event.is_node() {
                continue;
            }
            match (self.node(event, span, 0)?, &found) {
                ((Value::Null, _), _) => {}
                (node, None) => found = Some(node),
                _ => {
                    return self.fail(
                        span,
                        "a second YAML document starts here",
                        "give each artifact its own file",
                    );
                }
            }
        }
        Ok(found.unwrap_or_default())
    }

    fn grow(&mut self, by: Size, depth: usize, span: Span) -> Parsed<()> {
        self.size.nodes += by.nodes;
        self.size.bytes += by.bytes;
        let limit = if depth > MOST_DEPTH {
            format!("{MOST_DEPTH} levels of nesting")
        } else if self.size.nodes > MOST_NODES {
            format!("{MOST_NODES} values, counting those that aliases repeat")
        } else if self.size.bytes > MOST_EXPANDED_BYTES {
            format!(
                "{} MiB of text, counting what aliases repeat",
                MOST_EXPANDED_BYTES >> 20
            )
        } else {
            return Ok(());
        };
        self.fail(
            span,
            format!("the file goes past the limit of {limit}"),
            "split it, or simplify it",
        )
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Parsed<(Value, Marks)> {
        let before = self.size;
        self.grow(
            Size {
                nodes: 1,
                bytes: event.scalar().map_or(0, |(text, _)| text.len()),
            },
            depth,
            span,
        )?;
        let tag = event
            .tag()
            .map(|tag| self.known_tag(tag, span))
            .transpose()?;
        let anchor = event.anchor_id();
        let (value, marks) = match event {
            Event::Scalar { value, style, .. } => {
                let untyped = tag.map_or(matches!(style, ScalarStyle::Plain { .. }), |is_text| {
                    !is_text
                });
                let typed = if untyped { plain_scalar(&value) } else { None };
                (
                    typed.unwrap_or_else(|| Value::String(value.into_owned())),
                    Marks::new(span, untyped, Vec::new()),
                )
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, span, depth)?,
            Event::SequenceStart { .. } => self.sequence(span, depth)?,
            _ => self.mapping(span, depth)?,
        };
        if let Some(anchor) = anchor {
            let size = Size {
                nodes: self.size.nodes - before.nodes,
                bytes: self.size.bytes - before.bytes,
            };
            self.grow(size, depth, span)?;
            let anchored = Anchored {
                value: value.clone(),
                marks: marks.clone(),
                size,
                height: height(&marks),
            };
            self.anchors.insert(anchor, anchored);
        }
        Ok((value, marks))
    }

    /// Whether the tag makes its scalar text.
    fn known_tag(&self, tag: &Tag, span: Span) -> Parsed<bool> {
        match tag.core_suffix() {
            Some(suffix) => Ok(suffix == "str"),
            None => self.fail(
                span,
                format!("unknown tag `{}`", tag.original()),
                "quote text that starts with `!`",
            ),
        }
    }

    fn alias(&mut self, anchor: usize, span: Span, depth: usize) -> Parsed<(Value, Marks)> {
        let Some(&Anchored { size, height, .. }) = self.anchors.get(&anchor) else {
            return self.fail(
                span,
                "this alias is inside the value that it repeats",
                "move it out of its anchor",
            );
        };
        self.grow(size, depth + height, span)?;
        let Anchored { value, marks, .. } = &self.anchors[&anchor];
        Ok((value.clone(), marks.clone()))
    }

    fn sequence(&mut self, span: Span, depth: usize) -> Parsed<(Value, Marks)> {
        let (mut items, mut children) = (Vec::new(), Vec::new());
        while let Some((event, at)) = self.next_inside()? {
            self.check_characters(&event, at, false)?;
            let (item, marks) = self.node(event, at, depth + 1)?;
            items.push(item);
            children.push(marks);
        }
        Ok((Value::Array(items), Marks::new(span, false, children)))
    }

    fn mapping(&mut self, span: Span, depth: usize) -> Parsed<(Value, Marks)> {
        let (mut map, mut children, mut merged) = (Map::new(), Vec::<Marks>::new(), Vec::new());
        while let Some((event, key_span)) = self.next_inside()? {
            self.check_characters(&event, key_span, false)?;
            let Event::Scalar {
                value: key, style, ..
            } = event
            else {
                return self.fail(
                    key_span,
                    "a key must be text",
                    "quote a value that starts with `{` or `[`",
                );
            };
            self.grow(
                Size {
                    nodes: 0,
                    bytes: key.len(),
                },
                depth,
                key_span,
            )?;
            let Some((event, at)) = self.next_inside()? else {
                break;
            };
            self.check_characters(&event, at, true)?;
            let (value, marks) = self.node(event, at, depth + 1)?;
            if key == "<<" && matches!(style, ScalarStyle::Plain { .. }) {
                merged.push((value, marks, key_span));
            } else if map.contains_key(&*key) {
                let error = key_span.error(
                    self.source,
                    "workspace.duplicate-key",
                    format!("duplicate key `{key}`"),
                );
                let earlier = map
                    .keys()
                    .zip(&children)
                    .take(1000)
                    .find(|(name, _)| **name == key);
                self.faults
                    .push(error.help(match earlier.and_then(|(_, marks)| marks.key) {
                        Some(first) => {
                            format!("it is also on line {}; keep one of the two", first.line)
                        }
                        None => "keep one of the two".to_owned(),
                    }));
            } else {
                map.insert(key.into_owned(), value);
                children.push(Marks {
                    key: Some(key_span),
                    ..marks
                });
            }
        }
        for (value, marks, at) in merged {
            let sources = match value {
                Value::Array(items) => items.into_iter().zip(marks.children).collect(),
                other => vec![(other, marks)],
            };
            for (source, marks) in sources {
                let Value::Object(source) = source else {
                    return self.fail(
                        at,
                        "`<<` merges mappings only",
                        "give it an alias of a mapping",
                    );
                };
                for ((key, value), marks) in source.into_iter().zip(marks.children) {
                    if !map.contains_key(&key) {
                        map.insert(key, value);
                        children.push(marks);
                    }
                }
            }
        }
        Ok((Value::Object(map), Marks::new(span, false, children)))
    }

    fn check_characters(&self, event: &Event<'_>, span: Span, may_be_prose: bool) -> Parsed<()> {
        match event.scalar() {
            Some((text, ScalarStyle::Plain { .. }))
                if !(text.is_ascii() || may_be_prose && text.contains(' ')) =>
            {
                syntax::check_pasted(self.source, text, span)
            }
            _ => Ok(()),
        }
    }
}

fn height(marks: &Marks) -> usize {
    marks
        .children
        .iter()
        .map(|child| height(child) + 1)
        .max()
        .unwrap_or(0)
}

/// What unquoted text stands for, unless it stands for itself. `yes`, `no` and `007` are text.
fn plain_scalar(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => return Some(Value::Null),
        "true" | "True" | "TRUE" => return Some(Value::Bool(true)),
        "false" | "False" | "FALSE" => return Some(Value::Bool(false)),
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '+' | '.')) => {
            return None;
        }
        _ => {}
    }
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().map(Value::from);
    }
    let loose_fraction = || {
        text.parse()
            .ok()
            .filter(|_| text.contains('.'))
            .and_then(Number::from_f64)
    };
    text.strip_prefix('+')
        .unwrap_or(text)
        .parse()
        .ok()
        .or_else(loose_fraction)
        .map(Value::Number)
}
