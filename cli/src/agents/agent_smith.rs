//! Agent Smith, which reads only the folders listed under `features:` in its `config.yml`.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::behavior::EntryFile;
use super::folders::own_folder;
use super::{Agent, AgentError, AgentWarning, Behavior, Effect, Loaded, Locations};
use crate::system::paths::real;
use crate::system::text::TextFile;
use crate::system::{Code, Machine, Result};

/// The YAML parser takes quadratic time over deep nesting.
const MAX_BRACKETS: usize = 2000;

#[derive(Deserialize)]
struct Config {
    features: Option<Vec<PathBuf>>,
}

fn config_path(machine: &Machine) -> PathBuf {
    own_folder(machine, "agent-smith").join("config.yml")
}

fn features(machine: &Machine) -> Result<Vec<PathBuf>> {
    let path = config_path(machine);
    let text = TextFile::read(&path, Code::Io)?.text.unwrap_or_default();
    if text.matches(['[', '{']).count() > MAX_BRACKETS {
        return Err(AgentError::SettingsTooDeep { path }.into());
    }
    let config: Option<Config> =
        serde_yaml::from_str(&text).map_err(|cause| AgentError::BadSettings { path, cause })?;
    Ok(config
        .and_then(|config| config.features)
        .unwrap_or_default())
}

pub(super) struct AgentSmith;

impl Behavior for AgentSmith {
    fn configured_roots(&self, locations: Locations) -> Result<Option<Vec<PathBuf>>> {
        let features = features(locations.machine)?;
        Ok(Some(
            features
                .iter()
                .map(|folder| folder.join("skills"))
                .collect(),
        ))
    }

    /// It needs the folder above the root, and each skill that has actions.
    fn missing_settings(
        &self,
        machine: &Machine,
        root: &Path,
        skills: &[PathBuf],
    ) -> Option<AgentWarning> {
        // A config that cannot be read lists nothing. `configured_roots` says why.
        let listed = features(machine).unwrap_or_default();
        let listed: Vec<PathBuf> = listed.iter().map(|folder| real(folder)).collect();
        let mut folders = vec![root.parent()?.to_owned()];
        folders.extend(
            skills
                .iter()
                .filter(|skill| skill.join("actions").is_dir())
                .cloned(),
        );
        folders.retain(|folder| !listed.contains(&real(folder)));
        if folders.is_empty() {
            return None;
        }
        Some(AgentWarning::MissingFeatures {
            config: config_path(machine),
            folders,
        })
    }

    fn entry_file(&self) -> EntryFile {
        EntryFile::Markdown(Effect::Crashes)
    }

    fn examine(&self, agent: &Agent, loaded: &Loaded) -> Vec<AgentWarning> {
        let warning = |path: &&Path| AgentWarning::CrashesOnStray {
            agent: agent.id.clone(),
            path: path.to_path_buf(),
        };
        loaded.strays.iter().map(warning).collect()
    }
}
