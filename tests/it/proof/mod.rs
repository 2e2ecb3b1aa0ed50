//! Canaries, evals and exports.

mod canaries;
mod evals;
mod exports;
