//! Tells whether a file may have changed, without reading it.

use std::fs::Metadata;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// What the file system says of a file without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileStamp {
    pub length: u64,
    pub modified: SystemTime,
    /// The inode and its change time, which show a replaced file that kept its length and time.
    identity: (u64, i64, i64),
}

impl FileStamp {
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

    /// Whether a further write would change the stamp. File times move in ticks, so a second write
    /// in the same tick would leave the stamp as it is.
    pub fn is_settled(self) -> bool {
        let since_epoch = self.modified.duration_since(UNIX_EPOCH);
        let has_whole_seconds = since_epoch.is_ok_and(|time| time.subsec_nanos() == 0);
        let tick = Duration::from_millis(if has_whole_seconds { 2000 } else { 20 });
        self.modified.elapsed().is_ok_and(|age| age > tick)
    }
}
