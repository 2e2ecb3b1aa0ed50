//! The model layer, over real HTTP on loopback.

mod conversations;
mod failures;
mod providers;
mod replay_keys;
mod requests;
mod rig;
mod schemas;
mod scripted;
mod shapes;
mod streams;
mod tool_calls;
