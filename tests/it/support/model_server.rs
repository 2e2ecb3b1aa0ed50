//! A model server on loopback.
