//! `init` and `new`: files from templates.
