//! The machine that a run is on: its variables, and where skillpkg keeps things there.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::paths::normalize;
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
    pub cwd: PathBuf,
    pub home: PathBuf,
    /// Holds the user's manifest, lockfile and `.env`.
    pub config_dir: PathBuf,
    /// Holds the user's root, environments, backups and accepted indexes.
    pub data_dir: PathBuf,
    pub cache_dir: PathBuf,
    variables: BTreeMap<String, String>,
    search_path: Option<OsString>,
    scope_flags: String,
}

/// Where one kind of folder is, under each convention.
struct Convention {
    xdg_variable: &'static str,
    in_home: &'static str,
    windows_variable: &'static str,
    on_windows: &'static str,
}

const CONFIG: Convention = Convention {
    xdg_variable: "XDG_CONFIG_HOME",
    in_home: ".config",
    windows_variable: "APPDATA",
    on_windows: "skillpkg",
};

const DATA: Convention = Convention {
    xdg_variable: "XDG_DATA_HOME",
    in_home: ".local/share",
    windows_variable: "LOCALAPPDATA",
    on_windows: "skillpkg/data",
};

const CACHE: Convention = Convention {
    xdg_variable: "XDG_CACHE_HOME",
    in_home: ".cache",
    windows_variable: "LOCALAPPDATA",
    on_windows: "skillpkg/cache",
};

impl Convention {
    fn locate(&self, home: &Path, variables: &BTreeMap<String, String>) -> PathBuf {
        if let Some(base) = absolute_path(variables, self.xdg_variable) {
            return base.join("skillpkg");
        }
        if cfg!(windows)
            && let Some(base) = absolute_path(variables, self.windows_variable)
        {
            return base.join(self.on_windows);
        }
        home.join(self.in_home).join("skillpkg")
    }
}

fn absolute_path(variables: &BTreeMap<String, String>, name: &str) -> Option<PathBuf> {
    variables
        .get(name)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
}

impl Machine {
    /// Returns `None` if no variable names a home folder.
    pub fn new(cwd: PathBuf, variables: BTreeMap<String, String>) -> Option<Self> {
        let home = absolute_path(&variables, "HOME")
            .or_else(|| absolute_path(&variables, "USERPROFILE"))?;
        Some(Self {
            config_dir: CONFIG.locate(&home, &variables),
            data_dir: DATA.locate(&home, &variables),
            cache_dir: CACHE.locate(&home, &variables),
            search_path: ["PATH", "Path"]
                .iter()
                .find_map(|it| variables.get(*it))
                .map(OsString::from),
            cwd,
            home,
            variables,
            scope_flags: String::new(),
        })
    }

    /// A machine for unit tests, which touch no disk.
    #[cfg(test)]
    pub(crate) fn example() -> Self {
        let home = std::env::temp_dir().join("home");
        let variables = [("HOME".to_owned(), home.display().to_string())];
        Self::new(home.join("project"), variables.into()).unwrap()
    }

    /// Gives it the PATH as it is, which need not be text as the other variables are.
    #[must_use]
    pub fn with_search_path(mut self, path: Option<OsString>) -> Self {
        self.search_path = path;
        self
    }

    /// Remembers the `-g` and the `--root` that were typed, for [`Machine::command`].
    #[must_use]
    pub fn with_scope_flags(mut self, global: bool, roots: &[String]) -> Self {
        if global {
            self.scope_flags += " -g";
        }
        for root in roots {
            self.scope_flags += &format!(" --root {}", shell_word(root));
        }
        self
    }

    /// A command for a hint, in backticks, that is about the same scope and roots as this run.
    pub(crate) fn command(&self, words: &str) -> String {
        let (name, arguments) = words.split_once(' ').unwrap_or((words, ""));
        let command = format!("skillpkg {name}{} {arguments}", self.scope_flags);
        format!("`{}`", command.trim_end())
    }

    /// A variable, if it is set and not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.variables
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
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

    /// A path in the shortest form that the user could type.
    pub fn show(&self, path: &Path) -> String {
        if path == self.cwd {
            return ".".to_owned();
        }
        if let Ok(inside) = path.strip_prefix(&self.cwd)
            && !self.home.starts_with(&self.cwd)
        {
            return inside.display().to_string();
        }
        match path.strip_prefix(&self.home) {
            Ok(inside) => Path::new("~").join(inside).display().to_string(),
            Err(_) => path.display().to_string(),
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

/// A program in the first of `folders` that has it.
pub(crate) fn program_in(folders: &[PathBuf], name: &str) -> Option<PathBuf> {
    if folders.is_empty() || name.contains(['/', '\\']) {
        return None;
    }
    which::which_in_global(name, std::env::join_paths(folders).ok())
        .ok()?
        .next()
}
