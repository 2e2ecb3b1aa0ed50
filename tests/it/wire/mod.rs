//! The model layer, over real HTTP on loopback.

mod adaptations;
mod conversations;
mod failures;
mod mock;
mod parameters;
mod providers;
mod replay_keys;
mod requests;
mod responses;
mod rig;
mod schemas;
mod scripted;
mod shapes;
mod streams;
mod thinking;
mod tool_calls;
