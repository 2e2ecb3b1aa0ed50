//! Timings, and how figures are printed.

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

pub fn report(work: impl Display, figure: impl Display) {
    println!("  {:<66} {figure}", work.to_string());
}

pub fn timed(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

pub fn millis(time: Duration) -> String {
    let millis = time.as_secs_f64() * 1000.0;
    let decimals = match millis {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{millis:.decimals$} ms")
}

/// Samples of one piece of work, shortest first.
pub struct Times(Vec<Duration>);

impl Times {
    /// Takes `count` samples, after one that warms the caches.
    pub fn of(count: usize, sample: impl FnMut(usize) -> Duration) -> Self {
        (0..=count)
            .map(sample)
            .collect::<Vec<_>>()
            .into_iter()
            .skip(1)
            .collect()
    }

    pub fn median(&self) -> Duration {
        self.percentile(50)
    }

    fn percentile(&self, percent: usize) -> Duration {
        self.0[(self.0.len() * percent).div_ceil(100) - 1]
    }
}

impl FromIterator<Duration> for Times {
    fn from_iter<I: IntoIterator<Item = Duration>>(samples: I) -> Self {
        let mut samples = Vec::from_iter(samples);
        samples.sort();
        Self(samples)
    }
}

impl Display for Times {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [median, high, worst] = [50, 95, 100].map(|percent| millis(self.percentile(percent)));
        write!(
            formatter,
            "{median:>9}  p95 {high:>9}  max {worst:>9}  of {}",
            self.0.len()
        )
    }
}
