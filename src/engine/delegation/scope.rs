//! The run's `scope.json`: what the answer must satisfy, as a coordinator wrote it down.

use serde_json::{Map, Value};

#[derive(Clone, Default)]
pub struct Scope {
    value: Option<Value>,
    writes: usize,
}

/// Why a scope tool failed, worded for the model to mend its call.
#[derive(Debug, thiserror::Error)]
pub enum ScopeError {
    #[error("there is no scope yet; call create-scope first")]
    Missing,
    #[error("`requirements` must be a list")]
    NoRequirements,
    #[error("`{0}` must be named add_<list> and hold a list")]
    NotAnAddition(String),
}

impl Scope {
    pub fn value(&self) -> Option<&Value> {
        self.value.as_ref()
    }

    /// The number of the latest write, counted from 0.
    pub fn version(&self) -> Option<usize> {
        self.writes.checked_sub(1)
    }

    pub fn read(&self) -> Result<String, ScopeError> {
        self.value
            .as_ref()
            .map(Value::to_string)
            .ok_or(ScopeError::Missing)
    }

    /// An earlier scope's lists are kept, because no agent may take back what it is judged by.
    pub fn create(&mut self, fields: Map<String, Value>) -> Result<(), ScopeError> {
        if !fields.get("requirements").is_some_and(Value::is_array) {
            return Err(ScopeError::NoRequirements);
        }
        let scope = self.value.get_or_insert_with(|| Map::new().into());
        for (name, value) in fields {
            match (&mut scope[name], value) {
                (Value::Array(entries), Value::Array(mut added)) => {
                    added.retain(|entry| !entries.contains(entry));
                    entries.append(&mut added);
                }
                (Value::Array(_), _) => {}
                (earlier, value) => *earlier = value,
            }
        }
        self.writes += 1;
        Ok(())
    }

    /// Appends each `add_<list>` to its list. Nothing can be taken out.
    pub fn update(&mut self, additions: Map<String, Value>) -> Result<(), ScopeError> {
        let mut scope = self.value.clone().ok_or(ScopeError::Missing)?;
        for (name, added) in additions.into_iter().filter(|(_, added)| !added.is_null()) {
            let (Some(list), Value::Array(added)) = (name.strip_prefix("add_"), added) else {
                return Err(ScopeError::NotAnAddition(name));
            };
            let entries = match scope[list].take() {
                Value::Array(entries) => entries,
                Value::Null => Vec::new(),
                single => vec![single],
            };
            scope[list] = entries.into_iter().chain(added).collect();
        }
        self.value = Some(scope);
        self.writes += 1;
        Ok(())
    }
}
