//! All that differs between Unix and Windows.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::time::{Duration, SystemTime};

pub(crate) use system::*;
pub use system::{adopt_orphans, hand_over};

/// This system's name in `requires.os`, first, and the other names that authors use for it.
pub(crate) const SYSTEM_NAMES: &[&str] = match std::env::consts::OS.as_bytes() {
    b"macos" => &["darwin", "macos", "mac", "osx", "unix"],
    b"windows" => &["win32", "windows", "win"],
    _ => &[std::env::consts::OS, "unix"],
};

/// Whether a [`change_mark`] from the time `changed` can be relied on. A file that changed within
/// the clock's last tick could change again unseen.
pub(crate) fn has_settled(changed: SystemTime, now: SystemTime) -> bool {
    let since_epoch = changed.duration_since(SystemTime::UNIX_EPOCH);
    let has_whole_seconds = since_epoch.is_ok_and(|time| time.subsec_nanos() == 0);
    let tick = Duration::from_millis(if has_whole_seconds { 2000 } else { 25 });
    changed + tick < now
}
