//! YAML and JSON text to a `Document`, within stated limits.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{Event, Options, Parser, ScalarStyle, StrInput, Tag};
use serde_json::{Map, Number, Value};

use super::syntax::{self, CODE};
use super::{Document, FileSnapshot, Marks, SourceFile, SourceRange};
use crate::workspace::Diagnostic;
use crate::workspace::findings::Findings;

const MOST_DEPTH: usize = 100;
const MOST_NODES: usize = 200_000;
/// The search for the first of two equal keys stops here, so that many duplicates stay cheap.
const MOST_KEYS_SEARCHED: usize = 1000;
/// The most text that a file may hold once its aliases or its `${…}` are expanded.
pub const MOST_EXPANDED_BYTES: usize = 16 << 20;

type Parsed<T> = Result<T, Box<Diagnostic>>;

impl Document {
    /// Parses a file and leaves its `${…}` references as they are.
    pub fn read(file: &Arc<FileSnapshot>, findings: &mut Findings) -> Option<Self> {
        findings.read(file);
        let parsed = file
            .source()
            .and_then(|source| Self::parse(source, &mut findings.reported));
        findings.ok_or_report(parsed)
    }

    /// Faults that leave the rest readable, such as a duplicate key, are added to `faults`.
    fn parse(source: &Arc<SourceFile>, faults: &mut Vec<Diagnostic>) -> Parsed<Self> {
        // JSON is read as YAML for the positions, but YAML would take a `// comment` for text.
        if source.path.to_ascii_lowercase().ends_with(".json") {
            syntax::check_json(source)?;
        }
        let mut options = Options::default();
        options.set_emit_comments(false);
        let parser = Parser::new_from_str_with_options(&source.text, options);
        let mut builder = DocumentBuilder {
            source,
            parser,
            faults,
            anchors: HashMap::new(),
            size: ExpandedSize::default(),
        };
        let (value, marks) = builder.document()?;
        Ok(Self::new(source.clone(), value, marks))
    }
}

/// What the loader would read in `text`, unless it would find fault.
pub fn parse_yaml(text: &str) -> Option<Value> {
    let source = SourceFile {
        path: String::new(),
        text: text.to_owned(),
    };
    let mut faults = Vec::new();
    let document = Document::parse(&Arc::new(source), &mut faults).ok()?;
    faults.is_empty().then_some(document.value)
}

#[derive(Clone, Copy, Default)]
struct ExpandedSize {
    nodes: usize,
    bytes: usize,
}

/// A value with an `&anchor`, which each of its aliases repeats.
struct Anchored {
    value: Value,
    marks: Marks,
    size: ExpandedSize,
    height: usize,
}

/// Builds a value and its marks from the parser's events.
struct DocumentBuilder<'a> {
    source: &'a SourceFile,
    parser: Parser<'a, StrInput<'a>>,
    faults: &'a mut Vec<Diagnostic>,
    anchors: HashMap<usize, Anchored>,
    size: ExpandedSize,
}

impl<'a> DocumentBuilder<'a> {
    fn fail<T>(&self, range: SourceRange, message: impl Into<String>, help: &str) -> Parsed<T> {
        Err(Box::new(range.error(self.source, CODE, message).help(help)))
    }

    fn next(&mut self) -> Parsed<Option<(Event<'a>, SourceRange)>> {
        let next = self
            .parser
            .next_event()
            .transpose()
            .map_err(|error| syntax::explain(self.source, &error))?;
        Ok(next.map(|(event, span)| (event, syntax::span(span.start, span.end))))
    }

    /// The next entry of the open collection, if there is one.
    fn next_inside(&mut self) -> Parsed<Option<(Event<'a>, SourceRange)>> {
        Ok(self.next()?.filter(|(event, _)| event.is_node()))
    }

    fn document(&mut self) -> Parsed<(Value, Marks)> {
        let mut found = None;
        while let Some((event, range)) = self.next()? {
            if !event.is_node() {
                continue;
            }
            match (self.node(event, range, 0)?, &found) {
                ((Value::Null, _), _) => {}
                (node, None) => found = Some(node),
                _ => {
                    return self.fail(
                        range,
                        "a second YAML document starts here",
                        "give each artifact its own file",
                    );
                }
            }
        }
        Ok(found.unwrap_or_default())
    }

    /// Counts more content, and fails if the file is then past a limit.
    fn grow(&mut self, by: ExpandedSize, depth: usize, range: SourceRange) -> Parsed<()> {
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
            range,
            format!("the file goes past the limit of {limit}"),
            "split it, or simplify it",
        )
    }

    fn node(
        &mut self,
        event: Event<'a>,
        range: SourceRange,
        depth: usize,
    ) -> Parsed<(Value, Marks)> {
        let before = self.size;
        self.grow(
            ExpandedSize {
                nodes: 1,
                bytes: event.scalar().map_or(0, |(text, _)| text.len()),
            },
            depth,
            range,
        )?;
        let is_tagged_as_text = event
            .tag()
            .map(|tag| self.is_text_tag(tag, range))
            .transpose()?;
        let anchor = event.anchor_id();
        let (value, marks) = match event {
            Event::Scalar { value, style, .. } => {
                let untyped = match is_tagged_as_text {
                    Some(is_text) => !is_text,
                    None => matches!(style, ScalarStyle::Plain { .. }),
                };
                let typed = if untyped { plain_scalar(&value) } else { None };
                (
                    typed.unwrap_or_else(|| Value::String(value.into_owned())),
                    Marks::new(range, untyped, Vec::new()),
                )
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, range, depth)?,
            Event::SequenceStart { .. } => self.sequence(range, depth)?,
            _ => self.mapping(range, depth)?,
        };
        if let Some(anchor) = anchor {
            let size = ExpandedSize {
                nodes: self.size.nodes - before.nodes,
                bytes: self.size.bytes - before.bytes,
            };
            self.grow(size, depth, range)?;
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

    /// Fails for a tag that is not one of YAML's own.
    fn is_text_tag(&self, tag: &Tag, range: SourceRange) -> Parsed<bool> {
        match tag.core_suffix() {
            Some(suffix) => Ok(suffix == "str"),
            None => self.fail(
                range,
                format!("unknown tag `{}`", tag.original()),
                "quote text that starts with `!`",
            ),
        }
    }

    fn alias(&mut self, anchor: usize, range: SourceRange, depth: usize) -> Parsed<(Value, Marks)> {
        let Some(&Anchored { size, height, .. }) = self.anchors.get(&anchor) else {
            return self.fail(
                range,
                "this alias is inside the value that it repeats",
                "move it out of its anchor",
            );
        };
        self.grow(size, depth + height, range)?;
        let Anchored { value, marks, .. } = &self.anchors[&anchor];
        Ok((value.clone(), marks.clone()))
    }

    fn sequence(&mut self, range: SourceRange, depth: usize) -> Parsed<(Value, Marks)> {
        let mut items = Vec::new();
        let mut children = Vec::new();
        while let Some((event, at)) = self.next_inside()? {
            self.check_characters(&event, at, false)?;
            let (item, marks) = self.node(event, at, depth + 1)?;
            items.push(item);
            children.push(marks);
        }
        Ok((Value::Array(items), Marks::new(range, false, children)))
    }

    fn mapping(&mut self, range: SourceRange, depth: usize) -> Parsed<(Value, Marks)> {
        let mut map = Map::new();
        let mut children = Vec::new();
        let mut merged = Vec::new();
        while let Some((event, key_range)) = self.next_inside()? {
            self.check_characters(&event, key_range, false)?;
            let Event::Scalar {
                value: key, style, ..
            } = event
            else {
                return self.fail(
                    key_range,
                    "a key must be text",
                    "quote a value that starts with `{` or `[`",
                );
            };
            self.grow(
                ExpandedSize {
                    nodes: 0,
                    bytes: key.len(),
                },
                depth,
                key_range,
            )?;
            let Some((event, at)) = self.next_inside()? else {
                break;
            };
            self.check_characters(&event, at, true)?;
            let (value, marks) = self.node(event, at, depth + 1)?;
            if key == "<<" && matches!(style, ScalarStyle::Plain { .. }) {
                merged.push((value, marks, key_range));
            } else if map.contains_key(&*key) {
                self.report_duplicate(&key, key_range, &map, &children);
            } else {
                map.insert(key.into_owned(), value);
                children.push(Marks {
                    key: Some(key_range),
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
        Ok((Value::Object(map), Marks::new(range, false, children)))
    }

    fn report_duplicate(
        &mut self,
        key: &str,
        at: SourceRange,
        map: &Map<String, Value>,
        children: &[Marks],
    ) {
        let mut earlier = map.keys().zip(children).take(MOST_KEYS_SEARCHED);
        let first = earlier.find(|(name, _)| *name == key);
        let help = match first.and_then(|(_, marks)| marks.key) {
            Some(first) => format!("it is also on line {}; keep one of the two", first.line),
            None => "keep one of the two".to_owned(),
        };
        let message = format!("duplicate key `{key}`");
        let error = at.error(self.source, "workspace.duplicate-key", message);
        self.faults.push(error.help(help));
    }

    /// Refuses pasted characters in an unquoted name. Prose may hold any character.
    fn check_characters(
        &self,
        event: &Event<'_>,
        range: SourceRange,
        may_be_prose: bool,
    ) -> Parsed<()> {
        match event.scalar() {
            Some((text, ScalarStyle::Plain { .. }))
                if !(text.is_ascii() || may_be_prose && text.contains(' ')) =>
            {
                syntax::check_pasted(self.source, text, range)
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
    if let Ok(number) = text.strip_prefix('+').unwrap_or(text).parse() {
        return Some(Value::Number(number));
    }
    // YAML has fractions that JSON lacks, such as `.5` and `5.`.
    if text.contains('.') {
        return Number::from_f64(text.parse().ok()?).map(Value::Number);
    }
    None
}
