//! The numbers by which events refer to the parts of a run.
//!
//! Each kind counts from 0 within its run, in the order of the events that introduce it. So an id
//! is also an index into the [`Run`](super::Run)'s list of that kind, and into no other.

use std::fmt;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{Approval, Call, Check, Source, Task, ToolUse};

macro_rules! id {
    ($id:ident, $item:ty) => {
        #[derive(
            Debug,
            Clone,
            Copy,
            Default,
            PartialEq,
            Eq,
            PartialOrd,
            Ord,
            Hash,
            Serialize,
            Deserialize,
        )]
        pub struct $id(usize);

        impl $id {
            pub const fn new(index: usize) -> Self {
                Self(index)
            }

            pub const fn index(self) -> usize {
                self.0
            }
        }

        impl From<usize> for $id {
            fn from(index: usize) -> Self {
                Self(index)
            }
        }

        impl From<$id> for usize {
            fn from(id: $id) -> Self {
                id.0
            }
        }

        impl fmt::Display for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl Index<$id> for Vec<$item> {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self[id.0]
            }
        }

        impl IndexMut<$id> for Vec<$item> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self[id.0]
            }
        }
    };
}

id!(TaskId, Task);
id!(CallId, Call);
id!(ToolId, ToolUse);
id!(CheckId, Check);
id!(SourceId, Source);
id!(ApprovalId, Approval);

impl TaskId {
    /// The task of the topology's root agent.
    pub const ROOT: Self = Self(0);
}
