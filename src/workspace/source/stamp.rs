//! Tells whether a file may have changed, without reading it.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// What the file system says of a file without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileStamp {
    pub length: u64,
    pub modified: SystemTime,
    /// The inode and its change time, which show a replaced file that kept its length and time.
    identity: (u64, i64, i64),
}

impl FileStamp {
    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }

    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = (0, 0, 0);
        Self {
            length: metadata.len(),
            modified: metadata.modified().unwrap_or(UNIX_EPOCH),
            identity,
        }
    }

    /// Whether the file may have been written or put in place at `time` or later.
    pub fn is_as_new_as(self, time: SystemTime) -> bool {
        let (_, seconds, nanoseconds) = self.identity;
        let changed = Duration::new(seconds.max(0).cast_unsigned(), nanoseconds as u32);
        self.modified.max(UNIX_EPOCH + changed) + TICK >= time
    }

    /// Whether a further write would change the stamp. File times move in ticks, so a second write
    /// in the same tick would leave the stamp as it is.
    pub fn is_settled(self) -> bool {
        let since_epoch = self.modified.duration_since(UNIX_EPOCH);
        let has_whole_seconds = since_epoch.is_ok_and(|time| time.subsec_nanos() == 0);
        let tick = if has_whole_seconds { COARSE_TICK } else { TICK };
        self.modified.elapsed().is_ok_and(|age| age > tick)
    }
}
