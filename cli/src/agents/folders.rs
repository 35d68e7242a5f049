//! The paths that the table's folders stand for.
//!
//! | a folder that starts with | is in |
//! |---|---|
//! | `~`, or an absolute path | that place |
//! | `${NAME:-default}`, `$NAME` | the folder in that variable; nowhere if there is none |
//! | `$XDG_CONFIG_HOME` | that variable's folder, or `~/.config` |
//! | `<id>` | that agent's own folder on this system |
//! | `<managed id>` | the folder in which an administrator configures that agent |
//! | anything else | the project; nowhere if there is none |

use std::path::{Path, PathBuf};

use crate::system::paths::normalize;
use crate::system::platform::{SYSTEM, System};
use crate::system::{Machine, ScopeKind};

/// What the table's folders are relative to.
#[derive(Clone, Copy)]
pub(crate) struct Locations<'a> {
    pub machine: &'a Machine,
    pub project: Option<&'a Path>,
}

pub(super) fn scope_of(folder: &str) -> ScopeKind {
    if folder.starts_with(['~', '$', '<']) || Path::new(folder).is_absolute() {
        ScopeKind::User
    } else {
        ScopeKind::Project
    }
}

/// Whether a project may well have such a folder for its own reasons, as with `skills` or `data`.
pub(super) fn has_generic_name(folder: &str) -> bool {
    scope_of(folder) == ScopeKind::Project && !folder.starts_with('.')
}

impl<'a> Locations<'a> {
    /// The project's folder, or else the current one.
    pub(crate) fn top(self) -> &'a Path {
        self.project.unwrap_or(&self.machine.cwd)
    }

    /// `path`, which is written with `/`, in `folder`.
    pub(super) fn within(folder: &Path, path: &str) -> PathBuf {
        normalize(&folder.join(path))
    }

    /// Like [`Locations::locate`], for a folder that needs no project and no variable.
    pub(super) fn locate_default(self, folder: &'static str) -> PathBuf {
        self.locate(folder).expect("the folder has a default")
    }

    pub(super) fn locate(self, folder: &str) -> Option<PathBuf> {
        let (base, rest) = self.split(folder)?;
        Some(normalize(&base.join(rest.trim_start_matches('/'))))
    }

    /// The place where `folder` starts, and the rest of it.
    fn split(self, folder: &str) -> Option<(PathBuf, &str)> {
        if let Some(after) = folder.strip_prefix("${")
            && let Some((inner, rest)) = after.split_once('}')
        {
            let (name, default) = inner.split_once(":-").unwrap_or((inner, ""));
            return Some((self.variable(name, default)?, rest));
        }
        if let Some(rest) = folder.strip_prefix("$XDG_CONFIG_HOME") {
            return Some((self.variable("XDG_CONFIG_HOME", "~/.config")?, rest));
        }
        if let Some(after) = folder.strip_prefix('$') {
            let (name, rest) = after.split_once('/').unwrap_or((after, ""));
            return Some((self.variable(name, "")?, rest));
        }
        if let Some(after) = folder.strip_prefix('<')
            && let Some((id, rest)) = after.split_once('>')
        {
            let folder = match id.strip_prefix("managed ") {
                Some(id) => managed_folder(self.machine, id),
                None => own_folder(self.machine, id),
            };
            return Some((folder, rest));
        }
        match scope_of(folder) {
            ScopeKind::User => Some((self.machine.expand(folder, &self.machine.home), "")),
            ScopeKind::Project => Some((self.project?.to_owned(), folder)),
        }
    }

    fn variable(self, name: &str, default: &str) -> Option<PathBuf> {
        let value = self.machine.var(name).unwrap_or(default);
        if value.is_empty() {
            return None;
        }
        Some(self.machine.expand(value, &self.machine.cwd))
    }
}

/// Where an agent keeps its own files on this system.
pub(super) fn own_folder(machine: &Machine, id: &str) -> PathBuf {
    let under = |name: &str, default: &str| {
        machine.expand(machine.var(name).unwrap_or(default), &machine.home)
    };
    match (id, SYSTEM) {
        ("plyngent", System::Windows) => under("LOCALAPPDATA", "~").join(id).join(id),
        ("agent-code", System::Windows) => under("LOCALAPPDATA", "~").join("AgentCode"),
        ("agent-smith", System::Windows) => under("APPDATA", "~").join(id),
        ("agent-code", _) => under("XDG_DATA_HOME", "~/.local/share").join(id),
        (_, System::MacOs) => machine.home.join("Library/Application Support").join(id),
        ("plyngent", _) => under("XDG_CONFIG_HOME", "~/.config").join(id),
        _ => machine.home.join(".config").join(id),
    }
}

fn managed_folder(machine: &Machine, id: &str) -> PathBuf {
    let program_data = || Path::new(machine.var("ProgramData").unwrap_or(r"C:\ProgramData"));
    match (id, SYSTEM) {
        ("claude-code", System::Windows) => r"C:\Program Files\ClaudeCode".into(),
        ("claude-code", System::MacOs) => "/Library/Application Support/ClaudeCode".into(),
        ("gemini-cli", System::MacOs) => "/Library/Application Support/GeminiCli".into(),
        ("codex", System::Windows) => program_data().join("OpenAI").join("Codex"),
        (_, System::Windows) => program_data().join(id),
        _ => Path::new("/etc").join(id),
    }
}
