//! A user's variables, and where they say that programs keep things.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{SYSTEM, System};
use crate::disk::{native, normalize};

pub struct Profile {
    system: System,
    variables: BTreeMap<String, String>,
    home: PathBuf,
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

impl Profile {
    /// The variable that names the home folder.
    pub const HOME_VARIABLE: &str = home_variables(SYSTEM)[0];

    /// Returns `None` if no variable names a home folder.
    pub fn new(variables: impl IntoIterator<Item = (String, String)>) -> Option<Self> {
        Self::on(SYSTEM, variables)
    }

    fn on(system: System, variables: impl IntoIterator<Item = (String, String)>) -> Option<Self> {
        let mut profile = Self {
            system,
            variables: BTreeMap::new(),
            home: PathBuf::new(),
        };
        for (name, value) in variables {
            profile.variables.insert(profile.key(&name), value);
        }
        let mut names = home_variables(system).into_iter();
        profile.home = names.find_map(|name| profile.folder_in(name))?;
        Some(profile)
    }

    /// On Windows, `Path` is `PATH`.
    fn key(&self, name: &str) -> String {
        match self.system {
            System::Windows => name.to_uppercase(),
            System::Linux | System::MacOs => name.to_owned(),
        }
    }

    /// A variable, if it is set and not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        let value = self.variables.get(&self.key(name));
        value.map(String::as_str).filter(|value| !value.is_empty())
    }

    fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        let path = PathBuf::from(native(self.var(variable)?.as_ref()));
        path.is_absolute().then_some(path)
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// Holds the user's manifest, lockfile and `.env`.
    pub fn config_dir(&self) -> PathBuf {
        self.own_folder(&CONFIG)
    }

    /// Holds the user's root, environments, backups and accepted indexes.
    pub fn data_dir(&self) -> PathBuf {
        self.own_folder(&DATA)
    }

    pub fn cache_dir(&self) -> PathBuf {
        self.own_folder(&CACHE)
    }

    /// Where an administrator may have put a policy. No variable can hide the one in `/etc`.
    pub fn policy_files(&self) -> Vec<PathBuf> {
        let mut folders = self.shared_config_folders();
        if self.system != System::Windows {
            folders.push(PathBuf::from("/etc"));
        }
        let file_in = |folder: &PathBuf| folder.join("skillpkg").join("policy.toml");
        folders.iter().map(file_in).collect()
    }

    /// An XDG variable counts on every system. Its default does unless Windows names a folder.
    fn own_folder(&self, convention: &Convention) -> PathBuf {
        if let Some(base) = self.folder_in(convention.xdg_variable) {
            return base.join("skillpkg");
        }
        if self.system == System::Windows
            && let Some(base) = self.folder_in(convention.windows_variable)
        {
            return base.join(native(convention.on_windows.as_ref()));
        }
        let base = self.home.join(native(convention.in_home.as_ref()));
        base.join("skillpkg")
    }

    /// The files that pip reads, the weakest first. `cwd` is where it is run.
    pub fn pip_files(&self, cwd: &Path) -> Vec<PathBuf> {
        let (name, nothing) = match self.system {
            System::Windows => ("pip.ini", "nul"),
            System::Linux | System::MacOs => ("pip.conf", "/dev/null"),
        };
        let chosen = self.var("PIP_CONFIG_FILE");
        if chosen == Some(nothing) {
            return Vec::new();
        }
        let in_each = |folders: Vec<PathBuf>| folders.into_iter().map(|it| it.join(name));
        let mut files: Vec<PathBuf> = in_each(self.pips_global_folders()).collect();
        match chosen.map(|file| cwd.join(file)) {
            Some(file) if file.exists() => files.push(file),
            _ => files.extend(in_each(self.pips_user_folders())),
        }
        files
    }

    fn pips_global_folders(&self) -> Vec<PathBuf> {
        let mut folders = match self.system {
            System::Windows | System::Linux => self.shared_config_folders(),
            // The first two count for Homebrew's Python.
            System::MacOs => ["/opt/homebrew/share", "/usr/local/share"]
                .into_iter()
                .chain(["/Library/Application Support"])
                .map(PathBuf::from)
                .collect(),
        };
        for folder in &mut folders {
            folder.push("pip");
        }
        if self.system == System::Linux {
            folders.push(PathBuf::from("/etc"));
        }
        folders
    }

    /// The old place, and then the new one.
    fn pips_user_folders(&self) -> Vec<PathBuf> {
        let in_library = self.home.join("Library/Application Support/pip");
        let (old, new) = match self.system {
            System::Windows => ("pip", self.users_config_folder().join("pip")),
            System::Linux => (".pip", self.users_config_folder().join("pip")),
            System::MacOs if in_library.is_dir() => (".pip", in_library),
            System::MacOs => (".pip", self.home.join(".config/pip")),
        };
        vec![self.home.join(old), new]
    }

    /// The files that uv reads outside a project, the strongest first. `cwd` is where it is run.
    pub fn uv_files(&self, cwd: &Path) -> Vec<PathBuf> {
        if let Some(file) = self.var("UV_CONFIG_FILE") {
            return vec![cwd.join(file)];
        }
        let mut folders = vec![self.users_config_folder()];
        folders.extend(self.shared_config_folders());
        if self.system != System::Windows {
            folders.push(PathBuf::from("/etc"));
        }
        let file_in = |folder: &PathBuf| folder.join("uv").join("uv.toml");
        folders.iter().map(file_in).collect()
    }

    fn users_config_folder(&self) -> PathBuf {
        let (variable, default) = match self.system {
            System::Windows => ("APPDATA", "AppData/Roaming"),
            System::Linux | System::MacOs => ("XDG_CONFIG_HOME", ".config"),
        };
        let default = || normalize(&self.home.join(default));
        self.folder_in(variable).unwrap_or_else(default)
    }

    /// The folders that hold settings for all of a machine's users.
    fn shared_config_folders(&self) -> Vec<PathBuf> {
        if self.system == System::Windows {
            let default = || PathBuf::from(r"C:\ProgramData");
            return vec![self.folder_in("ProgramData").unwrap_or_else(default)];
        }
        let folders = std::env::split_paths(self.var("XDG_CONFIG_DIRS").unwrap_or("/etc/xdg"));
        folders.filter(|folder| folder.has_root()).collect()
    }
}

/// Git Bash sets `HOME` on Windows, but Node, Python and so the agents go by `USERPROFILE`.
const fn home_variables(system: System) -> [&'static str; 2] {
    match system {
        System::Windows => ["USERPROFILE", "HOME"],
        System::Linux | System::MacOs => ["HOME", "USERPROFILE"],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each variable is the folder of its own name in `top`.
    fn profile(system: System, top: &Path, names: &[&str]) -> Profile {
        let variable = |name: &&str| (name.to_string(), top.join(name).display().to_string());
        Profile::on(system, names.iter().map(variable)).unwrap()
    }

    fn under(top: &Path, paths: &[&str]) -> Vec<PathBuf> {
        let place = |path: &&str| match path.strip_prefix("./") {
            Some(inside) => top.join(inside),
            None => PathBuf::from(path),
        };
        paths.iter().map(place).collect()
    }

    #[test]
    fn windows_goes_by_its_own_variables_in_any_case() {
        let top = std::env::temp_dir();
        let names = ["HOME", "UserProfile", "AppData", "LocalAppData", "Path"];
        let windows = profile(System::Windows, &top, &names);
        assert_eq!(windows.home(), top.join("UserProfile"));
        assert_eq!(windows.config_dir(), top.join("AppData/skillpkg"));
        assert_eq!(windows.data_dir(), top.join("LocalAppData/skillpkg/data"));
        assert!(windows.var("PATH").is_some());

        let mac = profile(System::MacOs, &top, &names);
        assert_eq!(mac.data_dir(), top.join("HOME/.local/share/skillpkg"));
        assert!(mac.var("PATH").is_none());
    }

    #[test]
    fn pip_and_uv_have_other_files_on_each_system() {
        let temp = tempfile::tempdir().unwrap();
        let top = temp.path();
        let names = ["HOME", "APPDATA", "ProgramData", "XDG_CONFIG_HOME"];
        let pip_files = |system| profile(system, top, &names).pip_files(top);
        let linux = [
            "/etc/xdg/pip/pip.conf",
            "/etc/pip.conf",
            "./HOME/.pip/pip.conf",
            "./XDG_CONFIG_HOME/pip/pip.conf",
        ];
        assert_eq!(pip_files(System::Linux), under(top, &linux));
        let windows = [
            "./ProgramData/pip/pip.ini",
            "./HOME/pip/pip.ini",
            "./APPDATA/pip/pip.ini",
        ];
        assert_eq!(pip_files(System::Windows), under(top, &windows));
        let mut mac = [
            "/opt/homebrew/share/pip/pip.conf",
            "/usr/local/share/pip/pip.conf",
            "/Library/Application Support/pip/pip.conf",
            "./HOME/.pip/pip.conf",
            "./HOME/.config/pip/pip.conf",
        ];
        assert_eq!(pip_files(System::MacOs), under(top, &mac));
        std::fs::create_dir_all(top.join("HOME/Library/Application Support/pip")).unwrap();
        mac[4] = "./HOME/Library/Application Support/pip/pip.conf";
        assert_eq!(pip_files(System::MacOs), under(top, &mac));

        let uv_files = profile(System::Windows, top, &names).uv_files(top);
        let windows = ["./APPDATA/uv/uv.toml", "./ProgramData/uv/uv.toml"];
        assert_eq!(uv_files, under(top, &windows));
    }
}
