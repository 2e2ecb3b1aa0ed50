//! Stored runs, and the workflows on them.
