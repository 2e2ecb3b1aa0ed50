//! What the tests share.
//!
//! A `lab` is a scratch workspace with the real binary, and a `rig` is a lab whose models are on a
//! loopback `model_server`. `stored` adds to the rig what tests of the history need, and `terminal`
//! runs the binary in a pseudo-terminal. `imports` reads the source, for the tests of layering.
//! `isolation` keeps every test out of the developer's own history.

pub mod imports;
pub mod isolation;
pub mod lab;
pub mod model_server;
pub mod rig;
pub mod stored;
pub mod terminal;

use std::time::{Duration, Instant};

use serde_json::Value;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn eventually<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Random text, which does not compress away.
pub fn noise(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.alphanumeric()).collect()
}

/// `object` with the keys of `keys` set in it.
pub fn with(mut object: Value, keys: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .extend(keys.as_object().unwrap().clone());
    object
}
