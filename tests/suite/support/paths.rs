//! The tests write and compare paths with `/` on every system.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// Text as Unix would have it: with `/` in paths, and LF at the end of lines.
pub(crate) fn as_on_unix(text: &str) -> String {
    static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\b|[.~:])\\").unwrap());
    if cfg!(windows) {
        return SEPARATOR.replace_all(text, "$1/").replace("\r\n", "\n");
    }
    text.to_owned()
}

pub(super) fn json_as_on_unix(value: &mut Value) {
    match value {
        Value::String(text) => *text = as_on_unix(text),
        Value::Array(items) => items.iter_mut().for_each(json_as_on_unix),
        Value::Object(fields) => fields.values_mut().for_each(json_as_on_unix),
        _ => {}
    }
}

pub(super) fn with_slashes(path: &Path) -> PathBuf {
    match path.to_str() {
        Some(text) => text.replace(MAIN_SEPARATOR, "/").into(),
        None => path.to_owned(),
    }
}

/// The path with its links resolved.
pub(super) fn real(path: impl AsRef<Path>) -> PathBuf {
    with_slashes(&dunce::canonicalize(path).unwrap())
}

pub(crate) fn file_url(path: impl AsRef<Path>) -> String {
    let path = with_slashes(path.as_ref());
    format!("file:///{}", path.to_str().unwrap().trim_start_matches('/'))
}

/// Where an agent that follows each system's conventions keeps its own files.
pub(crate) fn agents_folder(id: &str) -> String {
    let folder = match (id, std::env::consts::OS) {
        ("plyngent", "windows") => "AppData/Local/plyngent/plyngent",
        ("agent-code", "windows") => "AppData/Local/AgentCode",
        (_, "windows") => &format!("AppData/Roaming/{id}"),
        ("agent-code", _) => ".local/share/agent-code",
        (_, "macos") => &format!("Library/Application Support/{id}"),
        _ => &format!(".config/{id}"),
    };
    format!("~/{folder}")
}

/// Fails on Windows if what skillpkg printed has a path with both kinds of slash.
#[track_caller]
pub(super) fn assert_no_mixed_slashes(text: &str) {
    static MIXED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\w.~:]\\+[\w.-]+/[\w.]|\w/[\w.-]+\\+[\w.]").unwrap());
    if cfg!(windows) {
        // JSON has escapes that are no separators.
        let is_json = text.starts_with('{');
        let escapes = |text: &str| {
            text.replace(r"\\", "\0")
                .replace('\\', " ")
                .replace('\0', r"\")
        };
        let text = if is_json {
            escapes(text)
        } else {
            text.to_owned()
        };
        assert!(!MIXED.is_match(&text), "a path has mixed slashes:\n{text}");
    }
}

/// A path with this system's separator.
pub(crate) fn native(path: &str) -> String {
    path.replace('/', std::path::MAIN_SEPARATOR_STR)
}
