//! All that differs between Linux, macOS and Windows. No code outside this folder asks which system
//! it is on. The folder is in this crate because both this crate and the program need it.
//!
//! `unix/` and `windows/` have the same items, which `unix/` documents. A rule that needs no system
//! call takes the [`System`] as a value, so that the tests of one system cover all three.

mod profile;
mod real_path;
mod shell;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod native;

use std::time::{Duration, SystemTime};

pub use native::*;
pub use profile::Profile;
pub use real_path::{RealPath, spelled_as_on_disk};
pub use shell::{has_lost_its_closing_quote, program_word, sh_search_folder, sh_word, shell_word};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    /// Or any other Unix but macOS.
    Linux,
    MacOs,
    Windows,
}

pub const SYSTEM: System = if cfg!(windows) {
    System::Windows
} else if cfg!(target_os = "macos") {
    System::MacOs
} else {
    System::Linux
};

/// This system's name in `requires.os`, first, and the other names that authors use for it.
pub const SYSTEM_NAMES: &[&str] = match SYSTEM {
    System::Linux => &[std::env::consts::OS, "unix"],
    System::MacOs => &["darwin", "macos", "mac", "osx", "unix"],
    System::Windows => &["win32", "windows", "win"],
};

/// Whether a name in other letter case is usually the same file.
pub const IGNORES_CASE: bool = !matches!(SYSTEM, System::Linux);

/// When a file was created, on the one system where no program can set that.
pub fn birth_time(file: &std::fs::Metadata) -> Option<SystemTime> {
    if cfg!(target_os = "linux") {
        file.created().ok()
    } else {
        None
    }
}

/// Whether a [`change_mark`] from the time `changed` is sure to differ after any later change. A
/// file that changed within the clock's last tick could change again unseen.
pub fn has_settled(changed: SystemTime, now: SystemTime) -> bool {
    let since_epoch = changed.duration_since(SystemTime::UNIX_EPOCH);
    let has_whole_seconds = since_epoch.is_ok_and(|time| time.subsec_nanos() == 0);
    let tick = Duration::from_millis(if has_whole_seconds { 2000 } else { 25 });
    HAS_CHANGE_TIME && changed + tick < now
}
