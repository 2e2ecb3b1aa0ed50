//! The terms in which the format tables are written.

use serde_json::Value;

#[derive(Clone, Copy)]
pub enum ValueType {
    Any,
    Text,
    /// Text that SwarmKit wants in kebab-case.
    Id,
    /// Text that SwarmKit wants as `1.2.3`.
    Version,
    /// Text that SwarmKit wants at least ten characters long.
    Description,
    Flag,
    /// A whole number that is at least this one.
    Whole(u64),
    /// A number between these two, both included.
    Number(f64, f64),
    OneOf(&'static [&'static str]),
    List(&'static ValueType),
    /// A mapping whose keys the user chooses.
    Map(&'static ValueType),
    /// A mapping with these keys and no others.
    Closed(&'static [Field]),
    /// A mapping with these keys, which may have others too.
    Open(&'static [Field]),
    /// The first of these types that the value fits.
    Either(&'static [ValueType]),
    /// A mapping whose type is selected by the value of this key.
    Tagged(&'static str, &'static [(&'static str, ValueType)]),
    /// A form that only gatewatch accepts, and what a warning calls it.
    NotSwarmKit(&'static ValueType, &'static str),
    /// A type of which SwarmKit asks more. The function names what a value has against that.
    Ruled(&'static ValueType, fn(&Value) -> Option<&'static str>),
    /// The setting of a feature that runs go ahead without, and what a note calls the feature.
    Unrun(&'static ValueType, &'static str),
    /// A value that is checked as this type alone. The fields are further keys that gatewatch reads
    /// in it without checking them.
    Lenient(&'static ValueType, &'static [Field]),
}

impl ValueType {
    /// The type that a value is held against.
    pub fn enforced(self) -> Self {
        match self {
            Self::Lenient(inner, _) | Self::Ruled(inner, _) | Self::Unrun(inner, _) => {
                inner.enforced()
            }
            other => other,
        }
    }

    /// Whether `path` leads from this type through declared keys only.
    pub const fn declares(&self, path: &[&str]) -> bool {
        if path.is_empty() {
            return true;
        }
        // A `const fn` cannot use iterators, so these loops take slices apart.
        match *self {
            Self::Closed(fields) | Self::Open(fields) => any_field_declares(fields, path),
            Self::Lenient(inner, fields) => {
                inner.declares(path) || any_field_declares(fields, path)
            }
            Self::NotSwarmKit(inner, _) | Self::Ruled(inner, _) | Self::Unrun(inner, _) => {
                inner.declares(path)
            }
            Self::Either(mut options) => {
                while let [option, rest @ ..] = options {
                    if option.declares(path) {
                        return true;
                    }
                    options = rest;
                }
                false
            }
            Self::Tagged(_, mut variants) => {
                while let [(_, variant), rest @ ..] = variants {
                    if variant.declares(path) {
                        return true;
                    }
                    variants = rest;
                }
                false
            }
            _ => false,
        }
    }
}

const fn any_field_declares(mut fields: &[Field], path: &[&str]) -> bool {
    let [name, below @ ..] = path else {
        return false;
    };
    while let [field, rest @ ..] = fields {
        if is_same(field.name.as_bytes(), name.as_bytes()) {
            return field.value_type.declares(below);
        }
        fields = rest;
    }
    false
}

/// Stands in for `==`, which a `const fn` cannot use on text.
const fn is_same(left: &[u8], right: &[u8]) -> bool {
    match (left, right) {
        ([], []) => true,
        ([a, left @ ..], [b, right @ ..]) => *a == *b && is_same(left, right),
        _ => false,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Optional,
    Required,
    /// SwarmKit requires the key, and gatewatch does not.
    Customary,
}

pub struct Field {
    pub name: &'static str,
    pub value_type: ValueType,
    pub presence: Presence,
}

pub const fn may(name: &'static str, value_type: ValueType) -> Field {
    Field {
        name,
        value_type,
        presence: Presence::Optional,
    }
}

pub const fn must(name: &'static str, value_type: ValueType) -> Field {
    Field {
        name,
        value_type,
        presence: Presence::Required,
    }
}

pub const fn should(name: &'static str, value_type: ValueType) -> Field {
    Field {
        name,
        value_type,
        presence: Presence::Customary,
    }
}
