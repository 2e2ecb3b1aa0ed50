//! Builds and reads the JSON of requests and replies.
//!
//! Servers leave out, or set to null, whatever has nothing to say. So the readers here take a value
//! of the wrong type as an empty one.

use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

/// Lays `patch` over `target`, key by key. A null removes its key, and an object with a `type`
/// replaces the old one, whose fields would belong to another type.
pub fn merge(target: &mut Value, patch: &Object) {
    if !target.is_object() {
        *target = Map::new().into();
    }
    for (key, value) in patch {
        match value {
            Value::Null => {
                remove(target, key);
            }
            Value::Object(inner) if target[key].is_object() && !inner.contains_key("type") => {
                merge(&mut target[key], inner)
            }
            _ => target[key] = value.clone(),
        }
    }
}

pub fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(key)
}

/// `object` without the fields that are null or an empty list.
pub fn pruned(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| {
            !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty())
        });
    }
    object
}

/// Adds `piece` to the string in `slot`, which may be missing.
pub fn append(slot: &mut Value, piece: &str) {
    match slot {
        Value::String(text) => text.push_str(piece),
        _ => *slot = piece.into(),
    }
}

pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A token count. The bound keeps sums of them from overflowing.
pub fn count_of(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default().min(u32::MAX.into())
}
