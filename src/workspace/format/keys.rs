//! Reads an artifact by keys that the compiler has found in the format tables.

use std::fmt;

use serde_json::{Map, Value};

use super::NO_EFFECT;
use super::types::ValueType;
use crate::workspace::Diagnostic;
use crate::workspace::source::Node;

/// The path of a key in a table: `key!(AGENT.model.name)` is `name` under `model` in
/// `tables::AGENT`. It does not compile unless the table declares that key.
macro_rules! key {
    ($table:ident $(. $name:ident)+) => {{
        // Unlike an inline `const` block, an item is evaluated by `cargo check` too.
        const PATH: $crate::workspace::format::KeyPath =
            $crate::workspace::format::KeyPath::declared_in(
                &$crate::workspace::format::tables::$table,
                &[$(stringify!($name)),+],
            );
        PATH
    }};
}
pub(in crate::workspace) use key;

/// The keys that lead from a mapping down to a value. Make one with `key!`.
#[derive(Clone, Copy)]
pub struct KeyPath(&'static [&'static str]);

impl KeyPath {
    pub const fn declared_in(table: &ValueType, path: &'static [&'static str]) -> Self {
        assert!(
            table.declares(path),
            "format/tables.rs does not declare this key"
        );
        Self(path)
    }

    /// The last key of the path, which is what messages call it.
    pub const fn name(self) -> &'static str {
        self.0[self.0.len() - 1]
    }

    /// Whether `value` has this key, even with null for its value.
    pub fn is_in(self, value: &Value) -> bool {
        self.0
            .iter()
            .try_fold(value, |value, name| value.get(name))
            .is_some()
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The value of `key` in the first layer that has the key. A null there hides the later layers.
pub fn layered<'a>(layers: &[Node<'a>], key: KeyPath) -> Option<Node<'a>> {
    let node = layers.iter().find_map(|layer| layer.get_or_null(key))?;
    node.non_null()
}

/// These treat a value of the wrong type as absent, because the format check has reported it.
impl<'a> Node<'a> {
    pub fn get_or_null(self, key: KeyPath) -> Option<Self> {
        key.0.iter().try_fold(self, |node, name| node.child(name))
    }

    pub fn get(self, key: KeyPath) -> Option<Self> {
        self.get_or_null(key)?.non_null()
    }

    /// Where to report on `key`: at its value if it is written, else at this node.
    pub fn at(self, key: KeyPath) -> Self {
        self.get_or_null(key).unwrap_or(self)
    }

    /// The text at `key`, with its node for reporting on it.
    pub fn named(self, key: KeyPath) -> Option<(&'a str, Self)> {
        let node = self.get(key)?;
        Some((node.as_str()?, node))
    }

    pub fn text(self, key: KeyPath) -> Option<&'a str> {
        self.get(key)?.as_str()
    }

    pub fn string(self, key: KeyPath) -> Option<String> {
        self.text(key).map(str::to_owned)
    }

    pub fn flag(self, key: KeyPath) -> Option<bool> {
        self.get(key)?.value.as_bool()
    }

    pub fn whole(self, key: KeyPath) -> Option<u64> {
        self.get(key)?.value.as_u64()
    }

    pub fn number(self, key: KeyPath) -> Option<f64> {
        self.get(key)?.value.as_f64()
    }

    pub fn object(self, key: KeyPath) -> Map<String, Value> {
        let object = self.get(key).and_then(|node| node.value.as_object());
        object.cloned().unwrap_or_default()
    }

    /// The elements of the list at `key`.
    pub fn items(self, key: KeyPath) -> impl Iterator<Item = Self> + use<'a> {
        self.get(key).into_iter().flat_map(Self::elements)
    }

    /// The members of the mapping at `key`.
    pub fn entries(self, key: KeyPath) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        self.get(key).into_iter().flat_map(Self::members)
    }

    /// The texts in the list at `key`, each with its node.
    pub fn names(self, key: KeyPath) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        self.get(key).into_iter().flat_map(Self::texts)
    }

    /// A warning for each of `keys` that is written, though it does nothing in `place`.
    pub fn idle_keys(self, keys: &[KeyPath], place: &str) -> Vec<Diagnostic> {
        let warning = |key: &KeyPath| {
            let message = format!("`{key}` has no effect in {place}");
            Some(
                self.get(*key)?
                    .key()
                    .warning(NO_EFFECT, message)
                    .help("remove it"),
            )
        };
        keys.iter().filter_map(warning).collect()
    }

    pub fn strings(self, key: KeyPath) -> Vec<String> {
        self.names(key).map(|(name, _)| name.to_owned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::tables::{AGENT, IMPLEMENTATION, TOPOLOGY, WORKSPACE};

    #[test]
    fn only_a_whole_path_of_its_own_table_is_declared() {
        assert!(TOPOLOGY.declares(&["root", "model", "name"]));
        assert!(IMPLEMENTATION.declares(&["composes"]));
        assert!(WORKSPACE.declares(&["server", "auth", "provider"]));
        assert!(!AGENT.declares(&["model", "nmae"]));
        assert!(!AGENT.declares(&["mode"]));
        assert!(!AGENT.declares(&["temperature"]));
        assert!(!AGENT.declares(&["model", "options", "seed"]));
        assert!(!WORKSPACE.declares(&["server", "port"]));
    }
}
