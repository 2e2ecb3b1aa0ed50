//! Canaries, evals, exports, and the wording that the views of a run share.
//!
//! These test what a user relies on to trust a topology or to pass a run on. Each file drives its
//! commands on a rig, and reads what they print.

mod canaries;
mod evals;
mod exports;
mod wording;
