//! The machine that a run is on: its variables, and where skillpkg keeps things there.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use skillpkg_registry::Address;

use super::paths::{RealPath, native, normalize};
use super::platform::Profile;
use super::programs::program_in;
use super::words::shell_word;

/// Whose skills they are: one project's, or the user's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScopeKind {
    Project,
    User,
}

impl ScopeKind {
    /// What a command in a hint needs, to be about this scope whichever one the run is about.
    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Project => "",
            Self::User => " -g",
        }
    }
}

impl fmt::Display for ScopeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Project => "project",
            Self::User => "user",
        })
    }
}

pub struct Machine {
    pub cwd: RealPath,
    pub home: PathBuf,
    /// Holds the user's manifest, lockfile and `.env`.
    pub config_dir: PathBuf,
    /// Holds the user's root, environments, backups and accepted indexes.
    pub data_dir: PathBuf,
    pub cache_dir: PathBuf,
    pub(crate) profile: Profile,
    search_path: Option<OsString>,
    is_global: bool,
    /// The other flags that a command in a hint repeats.
    scope_flags: String,
}

impl Machine {
    pub fn new(cwd: RealPath, profile: Profile) -> Self {
        Self {
            home: profile.home().to_owned(),
            config_dir: profile.config_dir(),
            data_dir: profile.data_dir(),
            cache_dir: profile.cache_dir(),
            search_path: profile.var("PATH").map(OsString::from),
            cwd,
            profile,
            is_global: false,
            scope_flags: String::new(),
        }
    }

    /// A machine for unit tests, which touch no disk.
    #[cfg(test)]
    pub(crate) fn example() -> Self {
        let home = std::env::temp_dir().join("home");
        let variables = [("HOME".to_owned(), home.display().to_string())];
        Self::new(
            RealPath::of(&home.join("project")),
            Profile::new(variables).unwrap(),
        )
    }

    /// Gives it the PATH as it is, which need not be text as the other variables are.
    #[must_use]
    pub fn with_search_path(mut self, path: Option<OsString>) -> Self {
        self.search_path = path;
        self
    }

    /// Remembers the `-g`, `--root` and `--policy` that were typed, for [`Machine::command`].
    #[must_use]
    pub fn with_scope_flags(mut self, global: bool, roots: &[String], policies: &[String]) -> Self {
        self.is_global = global;
        for root in roots {
            self.scope_flags += &format!(" --root {}", shell_word(root));
        }
        for file in policies {
            // The whole path works in any folder.
            let path = self.expand(file, &self.cwd);
            self.scope_flags += &format!(" --policy {}", shell_word(&path.to_string_lossy()));
        }
        self
    }

    /// A command for a hint, in backticks, that is about the same scope and roots as this run.
    pub fn command(&self, words: &str) -> String {
        if self.is_global {
            self.command_in(ScopeKind::User, words)
        } else {
            self.command_in(ScopeKind::Project, words)
        }
    }

    /// Like [`Machine::command`], for a scope that need not be the run's.
    pub(crate) fn command_in(&self, scope: ScopeKind, words: &str) -> String {
        let (name, arguments) = words.split_once(' ').unwrap_or((words, ""));
        let command = format!(
            "skillpkg {name}{}{} {arguments}",
            scope.flag(),
            self.scope_flags
        );
        format!("`{}`", command.trim_end())
    }

    /// A variable, if it is set and not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.profile.var(name)
    }

    /// A path as someone typed it: `~` is the home folder, and a relative one starts at `base`.
    pub fn expand(&self, text: &str, base: &Path) -> PathBuf {
        let path = match text.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => {
                self.home.join(rest.trim_start_matches(['/', '\\']))
            }
            _ => base.join(text),
        };
        normalize(&path)
    }

    /// Reads an address in which `~` is the home folder.
    pub(crate) fn address(&self, text: &str, base: &Path) -> skillpkg_registry::Result<Address> {
        if text.starts_with('~') {
            return Address::parse(&self.expand(text, base).to_string_lossy(), base);
        }
        Address::parse(text, base)
    }

    /// A path in the shortest form that the user could type.
    pub fn show(&self, path: &Path) -> String {
        if *path == *self.cwd {
            return ".".to_owned();
        }
        if let Ok(inside) = path.strip_prefix(&self.cwd)
            && !self.home.starts_with(&self.cwd)
        {
            return native(inside);
        }
        match path.strip_prefix(&self.home) {
            Ok(inside) => native(&Path::new("~").join(inside)),
            Err(_) => native(path),
        }
    }

    /// Has `command` start in the current folder. Unless `-C` chose that, it keeps the name that the
    /// user knows it by: a mapped drive is really `\\server\share`, where cmd cannot start.
    pub(crate) fn start_here(&self, command: &mut Command) {
        if !RealPath::of_existing(".").is_ok_and(|here| here == self.cwd) {
            command.current_dir(&self.cwd);
        }
    }

    /// Holds the folders of `python` shims that `exec` puts on the PATH.
    pub(crate) fn shims_dir(&self) -> PathBuf {
        self.data_dir.join("shims")
    }

    /// The folders on the PATH: those of our shims, and then the others.
    pub(crate) fn split_path(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let path = self.search_path.as_ref().filter(|path| !path.is_empty());
        let shims = self.shims_dir();
        let folders = path.into_iter().flat_map(std::env::split_paths);
        folders.partition(|folder| folder.starts_with(&shims))
    }

    /// The PATH that the user had before `exec`, or `None` if that is the one we have.
    pub(crate) fn path_without_shims(&self) -> Option<OsString> {
        let (shims, others) = self.split_path();
        if shims.is_empty() {
            return None;
        }
        std::env::join_paths(others).ok()
    }

    /// A program on the PATH. Relative entries are skipped, so a project cannot supply one.
    pub(crate) fn program(&self, name: &str) -> Option<PathBuf> {
        let (_shims, mut folders) = self.split_path();
        folders.retain(|folder| folder.is_absolute());
        program_in(&folders, name)
    }
}
