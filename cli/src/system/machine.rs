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
    flags: TypedFlags,
}

/// The global flags of a run that a command in a hint has to repeat, as they were typed.
#[derive(Debug, Clone, Default)]
pub struct TypedFlags {
    pub directory: Option<PathBuf>,
    pub global: bool,
    pub roots: Vec<String>,
    pub policies: Vec<String>,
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
            flags: TypedFlags::default(),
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

    /// Remembers the flags for [`Machine::command`].
    #[must_use]
    pub fn with_flags(mut self, flags: TypedFlags) -> Self {
        self.flags = flags;
        self
    }

    /// A command for a hint, in backticks, that is about the same scope and roots as this run.
    pub fn command(&self, words: &str) -> String {
        self.command_in(self.typed_scope(), words)
    }

    /// Like [`Machine::command`], for a scope that need not be the run's. The run's roots are not
    /// the other scope's.
    pub(crate) fn command_in(&self, scope: ScopeKind, words: &str) -> String {
        if scope == self.typed_scope() {
            self.command_with(scope, &self.flags.roots, words)
        } else {
            self.command_with(scope, &[], words)
        }
    }

    fn typed_scope(&self) -> ScopeKind {
        if self.flags.global {
            ScopeKind::User
        } else {
            ScopeKind::Project
        }
    }

    /// Like [`Machine::command_in`], with other roots than the run's.
    pub(crate) fn command_with(&self, scope: ScopeKind, roots: &[String], words: &str) -> String {
        let mut command = "skillpkg".to_owned();
        // Before the command's name, a `-C` gives way to one among `words`.
        if let Some(folder) = &self.flags.directory {
            command += &format!(" -C {}", shell_word(&folder.to_string_lossy()));
        }
        let (name, arguments) = split_name(words);
        command += &format!(" {name}{}", scope.flag());
        for root in roots {
            command += &format!(" --root {}", shell_word(root));
        }
        for file in &self.flags.policies {
            // The whole path works in any folder.
            let path = self.expand(file, &self.cwd);
            command += &format!(" --policy {}", shell_word(&path.to_string_lossy()));
        }
        if !arguments.is_empty() {
            command += &format!(" {arguments}");
        }
        format!("`{command}`")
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

/// Splits a command line after the command's name, which may be two words.
fn split_name(words: &str) -> (&str, &str) {
    let has_two_words = words.starts_with("registry ") || words.starts_with("hook ");
    match words.match_indices(' ').nth(usize::from(has_two_words)) {
        Some((space, _)) => (&words[..space], &words[space + 1..]),
        None => (words, ""),
    }
}
