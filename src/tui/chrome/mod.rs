//! The lines above and below the panes. The `header` says what is on screen and what it has cost,
//! and the `footer` hints at the keys that matter where the user is. Each says as much as fits.

mod footer;
mod header;

pub use footer::footer_row;
pub use header::header_row;
