//! Reading an agent's own files. One that cannot be read is a note, and counts as empty.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::{AgentError, AgentWarning};
use crate::system::json_file::Dialect;
use crate::system::text::TextFile;
use crate::system::{Code, Diagnostics, Result};

/// The YAML parser takes quadratic time over deep nesting.
pub(super) const MAX_BRACKETS: usize = 2048;

pub(crate) struct SettingsReader<'a> {
    pub agent: &'a str,
    pub diagnostics: &'a mut Diagnostics,
}

impl SettingsReader<'_> {
    pub(super) fn json<T: DeserializeOwned + Default>(
        &mut self,
        path: &Path,
        dialect: Dialect,
    ) -> T {
        self.or_default(TextFile::read(path, Code::Io).and_then(|file| file.json(dialect)))
    }

    pub(super) fn toml<T: DeserializeOwned + Default>(&mut self, path: &Path) -> T {
        self.or_default(TextFile::read(path, Code::Io).and_then(|file| file.toml()))
    }

    pub(super) fn or_default<T: Default>(&mut self, read: Result<T>) -> T {
        read.unwrap_or_else(|cause| {
            let agent = self.agent.to_owned();
            self.diagnostics
                .note(AgentWarning::UnreadableSettings { agent, cause });
            T::default()
        })
    }
}

/// A missing or blank file gives the default.
pub(super) fn read_yaml<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let text = TextFile::read(path, Code::Io)?.text.unwrap_or_default();
    let path = path.to_owned();
    if is_too_deep(&text) {
        return Err(AgentError::SettingsTooDeep { path }.into());
    }
    let value: Option<T> =
        serde_yaml::from_str(&text).map_err(|cause| AgentError::BadSettings { path, cause })?;
    Ok(value.unwrap_or_default())
}

pub(super) fn is_too_deep(yaml: &str) -> bool {
    yaml.matches(['[', '{']).count() > MAX_BRACKETS
}
