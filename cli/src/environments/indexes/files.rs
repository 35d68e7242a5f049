//! The user's own `pip.conf` and `uv.toml`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use configparser::ini::Ini;

use crate::environments::errors::SetupError;
use crate::system::text::{MAX_BYTES, read_text};
use crate::system::{Machine, Result};

/// What `pip install` would go by.
pub(super) struct PipSettings<'a> {
    machine: &'a Machine,
    in_files: BTreeMap<String, String>,
}

impl<'a> PipSettings<'a> {
    /// As with pip, a later file counts before an earlier one, any file's `[install]` before every
    /// `[global]`, and a file that cannot be opened not at all.
    pub(super) fn read(machine: &'a Machine) -> Result<Self> {
        let mut files = Vec::new();
        for path in machine.profile.pip_files(&machine.cwd) {
            if let Some(text) = read_settings(&path)? {
                let file = parse_ini(&text);
                files.push(file.map_err(|reason| SetupError::BadToolConfig { path, reason })?);
            }
        }
        let mut in_files = BTreeMap::new();
        for section in ["global", "install"] {
            let sections = files
                .iter()
                .filter_map(|file| file.get_map_ref().get(section));
            for (key, value) in sections.flatten() {
                let value = value.as_deref().unwrap_or_default().trim();
                in_files.insert(key.replace('_', "-"), value.to_owned());
            }
        }
        Ok(Self { machine, in_files })
    }

    pub(super) fn without_files(machine: &'a Machine) -> Self {
        let in_files = BTreeMap::new();
        Self { machine, in_files }
    }

    pub(super) fn in_files(&self, key: &str) -> Option<&str> {
        self.in_files.get(key).map(String::as_str)
    }

    /// The setting's variable, or else what the files say.
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        let variable = format!("PIP_{}", key.to_uppercase().replace('-', "_"));
        self.machine.var(&variable).or(self.in_files(key))
    }

    pub(super) fn is_on(&self, key: &str) -> bool {
        let value = self.get(key).unwrap_or_default().to_lowercase();
        ["1", "true", "yes", "on"].contains(&value.as_str())
    }
}

/// `None` if there is no file that can be opened, since pip and uv then go on without it too.
fn read_settings(path: &Path) -> io::Result<Option<String>> {
    if !path.is_file() || File::open(path).is_err() {
        return Ok(None);
    }
    read_text(path, MAX_BYTES).map(Some)
}

/// Reads as Python's `configparser` does: any line end counts, a value may go on over indented
/// lines, and `#` or `;` starts a comment only at the start of a line.
fn parse_ini(text: &str) -> Result<Ini, String> {
    let mut ini = Ini::new();
    ini.set_multiline(true);
    ini.set_inline_comment_symbols(Some(&[]));
    ini.read(text.replace("\r\n", "\n").replace('\r', "\n"))?;
    Ok(ini)
}

/// The default index in the user's `uv.toml`, or else in the machine's.
pub(super) fn uv_index(machine: &Machine) -> Result<Option<String>> {
    for path in machine.profile.uv_files(&machine.cwd) {
        let Some(text) = read_settings(&path)? else {
            continue;
        };
        let config: toml::Table = toml::from_str(&text).map_err(|error| {
            let reason = error.message().to_owned();
            SetupError::BadToolConfig { path, reason }
        })?;
        let url = default_index(&config)
            .or(config.get("index-url"))
            .or_else(|| config.get("pip")?.get("index-url"));
        if let Some(url) = url.and_then(toml::Value::as_str) {
            return Ok(Some(url.to_owned()));
        }
    }
    Ok(None)
}

/// The `url` of the first `[[index]]` that has `default = true`.
fn default_index(config: &toml::Table) -> Option<&toml::Value> {
    let is_default = |index: &&toml::Value| index.get("default") == Some(&true.into());
    config
        .get("index")?
        .as_array()?
        .iter()
        .find(is_default)?
        .get("url")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::paths::real;
    use crate::system::platform::Profile;

    fn read(bytes: &[u8]) -> Result<BTreeMap<String, String>> {
        let home = tempfile::tempdir().unwrap();
        let file = home.path().join("pip.conf");
        std::fs::write(&file, bytes).unwrap();
        let variables = [("HOME", home.path()), ("PIP_CONFIG_FILE", &file)]
            .map(|(name, path)| (name.to_owned(), path.display().to_string()));
        let machine = Machine::new(real(home.path()), Profile::new(variables).unwrap());
        Ok(PipSettings::read(&machine)?.in_files)
    }

    #[test]
    fn pip_conf_is_read_as_pip_reads_it() {
        let text = "\u{feff}; about\r[install]\r\nIndex_URL: https://u:a;b#c@install.example\r\n\
                    [global]\r\n  index-url = https://global.example\r\n\
                    \x20 find-links =\r\n    one\r\n    # two\r\n    three\r\n";
        let settings = read(text.as_bytes()).unwrap();
        assert_eq!(settings["index-url"], "https://u:a;b#c@install.example");
        assert_eq!(
            Vec::from_iter(settings["find-links"].lines()),
            ["one", "three"]
        );
    }

    #[test]
    fn a_malformed_pip_conf_is_an_error_that_names_its_line() {
        let error = read(b"\n[global\nindex-url = x\n").unwrap_err();
        let text = error.describe(&Machine::example()).text;
        assert!(text.contains("pip.conf is malformed: line 2"), "{text}");
    }
}
