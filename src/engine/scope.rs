//! The run's `scope.json`: what the answer must satisfy, as a coordinator wrote it down.

use serde_json::{Map, Value};

#[derive(Default)]
pub(super) struct Scope {
    value: Option<Value>,
    /// Rises with every write.
    pub revision: usize,
}

impl Scope {
    pub fn value(&self) -> Option<&Value> {
        self.value.as_ref()
    }

    pub fn read(&self) -> Result<String, String> {
        self.value
            .as_ref()
            .map(Value::to_string)
            .ok_or_else(no_scope)
    }

    /// Over an earlier scope, it keeps that one's lists: no agent can take back what it is judged by.
    pub fn create(&mut self, fields: Map<String, Value>) -> Result<(), String> {
        if !fields.get("requirements").is_some_and(Value::is_array) {
            return Err("`requirements` must be a list".to_owned());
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
        self.revision += 1;
        Ok(())
    }

    /// Appends each `add_<list>` to its list. Nothing can be taken out.
    pub fn update(&mut self, additions: Map<String, Value>) -> Result<(), String> {
        let mut scope = self.value.clone().ok_or_else(no_scope)?;
        for (name, added) in additions.into_iter().filter(|(_, added)| !added.is_null()) {
            let (Some(list), Value::Array(added)) = (name.strip_prefix("add_"), added) else {
                return Err(format!("`{name}` must be named add_<list> and hold a list"));
            };
            let entries = match scope[list].take() {
                Value::Array(entries) => entries,
                Value::Null => Vec::new(),
                single => vec![single],
            };
            scope[list] = entries.into_iter().chain(added).collect();
        }
        self.value = Some(scope);
        self.revision += 1;
        Ok(())
    }
}

fn no_scope() -> String {
    "there is no scope yet; call create-scope first".to_owned()
}
