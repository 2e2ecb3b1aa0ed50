//! Time limits that count only the time in which gatewatch itself runs.
//!
//! While it is stopped, as by Ctrl-Z, its tools and its models go on. A plain timer would be due
//! the moment that it continued, ahead of the results that came in good time and wait to be read.

use std::time::Duration;

use tokio::time::{Instant, timeout};

/// Time is counted in steps of at most this length.
const STEP: Duration = Duration::from_millis(250);
/// In a step that ends this much too late, the process was stopped.
const LATE: Duration = Duration::from_millis(100);
/// The most that work gets past its limit, to take in what came during a stop too short to notice.
const LAST_LOOK: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub struct TimedOut;

/// Adds up the time that several pieces of work take.
#[derive(Default)]
pub struct Stopwatch {
    spent: Duration,
}

impl Stopwatch {
    pub fn spent(&self) -> Duration {
        self.spent
    }

    /// Awaits `work` until the watch reads `limit`.
    pub fn within<T>(
        &mut self,
        limit: Duration,
        work: impl Future<Output = T>,
    ) -> impl Future<Output = Result<T, TimedOut>> {
        // Timers nest, and each would otherwise hold two copies of all that is inside it.
        let mut work = Box::pin(work);
        async move {
            if limit == Duration::MAX {
                return Ok(work.await);
            }
            loop {
                let left = limit.saturating_sub(self.spent);
                let step = if left.is_zero() {
                    LAST_LOOK.min(limit / 10)
                } else {
                    STEP.min(left)
                };
                let started = Instant::now();
                let outcome = timeout(step, &mut work).await;
                let took = started.elapsed();
                let was_stopped = took > step + LATE;
                if !was_stopped {
                    self.spent += took;
                }
                match outcome {
                    Ok(done) => return Ok(done),
                    Err(_) if left.is_zero() && !was_stopped => return Err(TimedOut),
                    Err(_) => {}
                }
            }
        }
    }
}

/// Awaits `work` for at most `limit`.
pub fn within<T>(
    limit: Duration,
    work: impl Future<Output = T>,
) -> impl Future<Output = Result<T, TimedOut>> {
    let work = Box::pin(work);
    async move { Stopwatch::default().within(limit, work).await }
}

/// Waits for `length`, which gives other work that long to finish.
pub async fn pause(length: Duration) {
    _ = within(length, std::future::pending::<()>()).await;
}
