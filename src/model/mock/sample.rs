//! Makes a value that meets a schema.
//!
//! The plainest value is tried first. Rules that tie values together, such as `oneOf`, `not` and
//! `if`, are met by trying others, drawn with a fixed seed.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::text;
use crate::model::wire::{both, items_of, written_out};

const TRIES: u64 = 200;
/// One try makes no more values than this, whatever `minItems` asks.
const MOST_VALUES: usize = 10_000;
/// The choices that let a run go on.
const AGREEABLE: [&str; 3] = ["pass", "ok", "success"];

/// A value that meets `schema`, or else the plainest that was tried.
pub(super) fn sample(schema: &Value) -> Value {
    let whole = written_out(schema);
    let draw = |seed: u64| {
        let mut sampler = Sampler {
            random: (seed > 0).then(|| Rng::with_seed(seed)),
            values: 0,
        };
        sampler.value(&whole, "")
    };
    let options = jsonschema::options().offline();
    let Ok(validator) = options.should_validate_formats(true).build(schema) else {
        return draw(0);
    };
    let found = (0..TRIES).map(draw).find(|value| validator.is_valid(value));
    found.unwrap_or_else(|| draw(0))
}

struct Sampler {
    /// Without it, each choice is the first.
    random: Option<Rng>,
    values: usize,
}

impl Sampler {
    fn below(&mut self, count: usize) -> usize {
        let random = self.random.as_mut();
        random.map_or(0, |random| random.usize(..count.max(1)))
    }

    fn pick<'a>(&mut self, choices: &'a Value) -> Option<&'a Value> {
        let choices = items_of(choices);
        choices.get(self.below(choices.len()))
    }

    /// `name` is that of the property that the value is for.
    fn value(&mut self, schema: &Value, name: &str) -> Value {
        self.values += 1;
        if let Some(narrowed) = self.narrowed(schema) {
            return self.value(&narrowed, name);
        }
        let is_agreeable = |choice: &&Value| AGREEABLE.iter().any(|word| *choice == word);
        if let Some(choice) = items_of(&schema["enum"]).iter().find(is_agreeable)
            && self.below(4) < 3
        {
            return choice.clone();
        }
        if let Some(choice) = self.pick(&schema["enum"]) {
            return choice.clone();
        }
        if let Some(example) = self.pick(&schema["examples"])
            && self.below(2) == 0
        {
            return example.clone();
        }
        let implied = if schema
            .get("properties")
            .or(schema.get("required"))
            .is_some()
        {
            "object"
        } else if schema.get("items").is_some() {
            "array"
        } else if schema.get("minimum").or(schema.get("maximum")).is_some() {
            "number"
        } else {
            "string"
        };
        let kind = self.pick(&schema["type"]).unwrap_or(&schema["type"]);
        match kind.as_str().unwrap_or(implied) {
            "null" => Value::Null,
            "boolean" => (self.below(2) == 0).into(),
            "integer" => self.number(schema, true),
            "number" => self.number(schema, false),
            "array" => self.array(schema, name),
            "object" => self.object(schema),
            _ if name == "verdict" && self.random.is_none() => AGREEABLE[0].into(),
            _ => text::string(schema, name, &mut |count| self.below(count)).into(),
        }
    }

    /// `schema` with one of its choices made, if it has any left.
    fn narrowed(&mut self, schema: &Value) -> Option<Value> {
        let keyword = ["anyOf", "oneOf", "if"]
            .into_iter()
            .find(|keyword| schema.get(keyword).is_some())?;
        let mut rest = schema.clone();
        let choices = rest.as_object_mut()?.shift_remove(keyword)?;
        if keyword != "if" {
            both(&mut rest, self.pick(&choices)?.clone());
        } else if self.below(2) == 0 {
            both(&mut rest, written_out(&choices));
            both(&mut rest, written_out(&schema["then"]));
        } else {
            both(&mut rest, written_out(&schema["else"]));
        }
        Some(rest)
    }

    fn number(&mut self, schema: &Value, is_integer: bool) -> Value {
        let bound = |keyword: &str| schema[keyword].as_f64();
        let (above, under) = (bound("exclusiveMinimum"), bound("exclusiveMaximum"));
        let least = above.or(bound("minimum")).unwrap_or(f64::MIN);
        let most = under.or(bound("maximum")).unwrap_or(f64::MAX);
        let fine = if is_integer {
            1.0
        } else {
            ((most - least) / 4.0).min(1.0)
        };
        let step = bound("multipleOf").unwrap_or(fine);
        let near = 1.0_f64.max(least).min(most);
        let shift = self.below(41) as f64;
        let fits = |number: &f64| {
            (least..=most).contains(number) && ![above, under].contains(&Some(*number))
        };
        let steps = [shift, -shift, 1.0, -1.0].map(|shift| ((near / step).round() + shift) * step);
        match steps.into_iter().find(fits).unwrap_or(near) {
            whole if whole.fract() == 0.0 && whole.abs() < 1e15 => json!(whole as i64),
            number => json!(number),
        }
    }

    fn array(&mut self, schema: &Value, name: &str) -> Value {
        let bound = |keyword: &str| Some(schema[keyword].as_u64()? as usize);
        let first = schema["items"].as_array().map(Vec::as_slice);
        let first = first.unwrap_or(items_of(&schema["prefixItems"]));
        // A list of a schema's own kind must end somewhere.
        let is_endless = schema["items"].get("$ref").is_some();
        let usual = if is_endless { 0 } else { first.len().max(1) };
        let length = usual.max(bound("minItems").unwrap_or(0));
        let mut items = Vec::new();
        for index in 0..length.min(bound("maxItems").unwrap_or(usize::MAX)) {
            if self.values > MOST_VALUES {
                break;
            }
            let mut item = first.get(index).unwrap_or(&schema["items"]).clone();
            if index == 0 && schema["contains"].is_object() {
                let mut contained = written_out(&schema["contains"]);
                both(&mut contained, item);
                item = contained;
            }
            items.push(self.value(&item, name));
        }
        items.into()
    }

    fn object(&mut self, schema: &Value) -> Value {
        let properties = &schema["properties"];
        let required = items_of(&schema["required"]);
        let mut fields = Map::new();
        for (name, property) in properties.as_object().into_iter().flatten() {
            let is_required = required.iter().any(|one| one == name);
            let is_wanted = (self.below(2) == 0) == required.is_empty();
            // Whatever a judge lists is an objection.
            let is_objection = properties.get("verdict").is_some()
                && property["type"] == "array"
                && property.get("minItems").is_none();
            if is_required && is_objection {
                fields.insert(name.clone(), json!([]));
            } else if is_required || (is_wanted && !is_objection && property.get("$ref").is_none())
            {
                fields.insert(name.clone(), self.value(property, name));
            }
        }
        let others = &schema["additionalProperties"];
        for name in required.iter().filter_map(Value::as_str) {
            if !fields.contains_key(name) {
                fields.insert(name.to_owned(), self.value(others, name));
            }
        }
        let least = schema["minProperties"].as_u64().unwrap_or(0) as usize;
        for index in fields.len()..least.min(MOST_VALUES.saturating_sub(self.values)) {
            fields.insert(format!("key{index}"), self.value(others, "value"));
        }
        fields.into()
    }
}
