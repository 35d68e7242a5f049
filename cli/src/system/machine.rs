//! The machine that a run is on: its variables, and where skillpkg keeps things there.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use skillpkg_registry::disk::normalize;

use crate::{Code, Error, Result};

pub struct Machine {
    pub cwd: PathBuf,
    pub home: PathBuf,
    /// Holds the user's manifest, lockfile and `.env`.
    pub config_dir: PathBuf,
    /// Holds the user's root, environments, backups and accepted indexes.
    pub data_dir: PathBuf,
    pub cache_dir: PathBuf,
    variables: BTreeMap<String, String>,
}

impl Machine {
    pub fn new(cwd: PathBuf, variables: BTreeMap<String, String>) -> Result<Self> {
        let absolute =
            |name: &str| variables.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = absolute("HOME").or_else(|| absolute("USERPROFILE")).ok_or_else(|| {
            Error::new(Code::Usage, "there is no home folder").hint("set HOME to an absolute path")
        })?;
        let folder = |xdg, default, (windows, inside): (_, &str)| {
            let on_windows = absolute(windows).filter(|_| cfg!(windows));
            let chosen = absolute(xdg).map(|base| base.join("skillpkg"));
            chosen
                .or(on_windows.map(|base| base.join(inside)))
                .unwrap_or_else(|| home.join::<&str>(default).join("skillpkg"))
        };
        Ok(Self {
            config_dir: folder("XDG_CONFIG_HOME", ".config", ("APPDATA", "skillpkg")),
            data_dir: folder("XDG_DATA_HOME", ".local/share", ("LOCALAPPDATA", "skillpkg/data")),
            cache_dir: folder("XDG_CACHE_HOME", ".cache", ("LOCALAPPDATA", "skillpkg/cache")),
            cwd,
            home,
            variables,
        })
    }

    /// A variable, if it is set and not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// A path as someone typed it: `~` is the home folder, and a relative one starts at `base`.
    pub fn expand(&self, text: &str, base: &Path) -> PathBuf {
        normalize(&match text.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => {
                self.home.join(rest.trim_start_matches(['/', '\\']))
            }
            _ => base.join(text),
        })
    }

    /// A path in the shortest form that the user could type.
    pub fn show(&self, path: &Path) -> String {
        match (path.strip_prefix(&self.cwd), path.strip_prefix(&self.home)) {
            (Ok(inside), _) if inside.as_os_str().is_empty() => ".".to_owned(),
            (Ok(inside), _) if !self.home.starts_with(&self.cwd) => inside.display().to_string(),
            (_, Ok(inside)) => Path::new("~").join(inside).display().to_string(),
            _ => path.display().to_string(),
        }
    }

    /// A program on the PATH. Relative entries are passed over, so a project cannot supply one.
    pub(crate) fn program(&self, name: &str) -> Option<PathBuf> {
        let path = self.var("PATH").or_else(|| self.var("Path"))?;
        let folders = std::env::split_paths(path).filter(|folder| folder.is_absolute());
        let mut found = which::which_in_global(name, std::env::join_paths(folders).ok()).ok()?;
        found.next().filter(|_| !name.contains(['/', '\\']))
    }
}

/// `path` with its links resolved, as far as it exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    // A dead link still decides where a write would go.
    for _ in 0..40 {
        let exists = |part: &&Path| part.symlink_metadata().is_ok();
        let Some(existing) = path.ancestors().find(exists) else { break };
        let rest = path.strip_prefix(existing).unwrap_or(Path::new(""));
        path = match (existing.canonicalize(), existing.read_link(), existing.parent()) {
            (Ok(found), ..) => return normalize(&found.join(rest)),
            (_, Ok(target), Some(parent)) => real(parent).join(target).join(rest),
            _ => break,
        };
    }
    normalize(&path)
}

/// The way from `base` to `path`, with `/`, starting with `.`.
pub(crate) fn relative(path: &Path, base: &Path) -> String {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.display().to_string();
    }
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    let here = (base.components().count() == shared).then_some(Component::CurDir);
    let parts = here.into_iter().chain(up).chain(path.components().skip(shared));
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}
