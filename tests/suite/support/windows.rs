//! What the tests need to do differently on Windows.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{User, program, python};

/// Where a venv has its programs.
pub(crate) const VENV_PROGRAMS: &str = "Scripts";
pub(crate) const PIP_CONFIG: &str = "~/pip/pip.ini";
pub(crate) const UV_CONFIG: &str = "~/AppData/Roaming/uv/uv.toml";

/// Few programs start without these.
const SYSTEM_VARIABLES: [&str; 6] = ["SystemRoot", "windir", "ComSpec", "PATHEXT", "TEMP", "TMP"];

/// Gives a command that has no variables those that this system needs. With the XDG ones, skillpkg
/// keeps its files where it does on Unix.
pub(super) fn set_home(command: &mut Command, home: &Path) {
    command.env("USERPROFILE", home).env("HOME", home);
    for (name, folder) in [
        ("APPDATA", "AppData/Roaming"),
        ("LOCALAPPDATA", "AppData/Local"),
        ("XDG_CONFIG_HOME", ".config"),
        ("XDG_DATA_HOME", ".local/share"),
        ("XDG_CACHE_HOME", ".cache"),
        // pip asks Windows for its folders, and not these variables.
        ("PIP_CACHE_DIR", ".cache/pip"),
    ] {
        command.env(name, home.join(folder));
    }
    for name in SYSTEM_VARIABLES {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
}

/// Marks a file, or each in a folder. Not every disk can delete one that is read-only.
pub(crate) fn set_read_only(path: &Path, is_read_only: bool) {
    if path.is_dir() {
        for child in fs::read_dir(path).unwrap() {
            set_read_only(&child.unwrap().path(), is_read_only);
        }
    } else {
        let mut permissions = fs::metadata(path).unwrap().permissions();
        permissions.set_readonly(is_read_only);
        fs::set_permissions(path, permissions).unwrap();
    }
}

impl User {
    /// A PATH that has Python, the basics and `tools`. Most of them work only in their own folders.
    pub(super) fn path_of_tools(&self, tools: &[&str]) -> OsString {
        // pip asks Windows for the first two, which fails if they do not exist.
        for folder in ["~/AppData/Roaming", "~/AppData/Local", "../bin"] {
            fs::create_dir_all(self.path(folder)).unwrap();
        }
        let system = PathBuf::from(std::env::var_os("SystemRoot").unwrap()).join("System32");
        let of_python = python().with_file_name("");
        // A Python from conda has its libraries there.
        let mut folders = vec![
            self.outside("bin"),
            of_python.join(r"Library\bin"),
            of_python,
        ];
        for tool in tools {
            let found = program(tool);
            if *tool == "uv" {
                let copy = self.outside("bin/uv.exe");
                fs::hard_link(&found, &copy)
                    .or_else(|_| fs::copy(&found, &copy).map(drop))
                    .unwrap();
            } else {
                folders.push(found.with_file_name(""));
            }
        }
        let basics = ["git", "sh"].into_iter().filter_map(super::tools::on_path);
        folders.extend(basics.map(|found| found.with_file_name("")));
        folders.push(system);
        std::env::join_paths(folders).unwrap()
    }

    /// Writes a shell script that can be started by its path.
    pub(crate) fn script(&self, path: &str, body: &str) {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        self.write(&format!("{path}.cmd"), "@sh \"%~dpn0\" %*\r\n");
    }
}
