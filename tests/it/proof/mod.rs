//! Canaries, evals, exports, and the wording that the views of a run share.

mod canaries;
mod evals;
mod exports;
mod wording;
