//! Reading the history without holding up the thread that runs are made on.

use std::time::Duration;

use crate::store;
use crate::tui::base::HistoryReadError;

/// A killed writer makes no change that would wake a reader, so readers also look this often.
pub const LIVENESS_PERIOD: Duration = Duration::from_millis(500);

pub async fn read_history<T: Send + 'static>(
    query: impl FnOnce() -> Result<T, store::Error> + Send + 'static,
) -> Result<T, HistoryReadError> {
    Ok(tokio::task::spawn_blocking(query).await??)
}
