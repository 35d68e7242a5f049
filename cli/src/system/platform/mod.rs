//! All that differs between Unix and Windows.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::hand_over;
pub(crate) use system::*;

/// This system's name in `requires.os`, first, and the other names that authors use for it.
pub(crate) const SYSTEM_NAMES: &[&str] = match std::env::consts::OS.as_bytes() {
    b"macos" => &["darwin", "macos", "mac", "osx", "unix"],
    b"windows" => &["win32", "windows", "win"],
    _ => &[std::env::consts::OS, "unix"],
};
