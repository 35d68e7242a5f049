//! Agent Smith, which reads only the folders listed under `features:` in its `config.yml`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::behavior::EntryFile;
use super::errors::DocblockFault;
use super::folders::own_folder;
use super::lints::Audience;
use super::settings::{SettingsReader, is_too_deep, read_yaml};
use super::{Agent, AgentLint, AgentWarning, Behavior, Effect, Loaded, Locations, Setup};
use crate::skill::lints::{Findings, LintedSkill};
use crate::system::paths::{RealPath, real};
use crate::system::{Machine, Result};

#[derive(Default, Deserialize)]
struct Config {
    features: Option<Vec<PathBuf>>,
}

fn config_path(machine: &Machine) -> PathBuf {
    own_folder(machine, "agent-smith").join("config.yml")
}

fn features(machine: &Machine) -> Result<Vec<PathBuf>> {
    let config: Config = read_yaml(&config_path(machine))?;
    Ok(config.features.unwrap_or_default())
}

pub(super) struct AgentSmith;

impl Behavior for AgentSmith {
    fn configure(&self, setup: &mut Setup, locations: Locations, reader: &mut SettingsReader) {
        let features = reader.or_default(features(locations.machine));
        setup.replace_roots(features.iter().map(|folder| folder.join("skills")));
    }

    /// It needs the folder above the root, and each skill that has actions.
    fn missing_settings(
        &self,
        machine: &Machine,
        root: &Path,
        skills: &[PathBuf],
    ) -> Option<AgentWarning> {
        // A config that cannot be read lists nothing. `configure` says why.
        let listed = features(machine).unwrap_or_default();
        let listed: BTreeSet<RealPath> = listed.iter().map(|folder| real(folder)).collect();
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

    /// An action becomes a tool only if it starts with exactly the right bytes.
    fn lint(
        &self,
        linted: &LintedSkill,
        audience: Audience,
        findings: &mut Findings,
    ) -> Result<()> {
        for path in &linted.files {
            let name = path.rsplit('/').next().unwrap_or_default();
            if path.starts_with("actions/")
                && let Some((stem, extension)) = name.rsplit_once('.')
                && let Some(kind) = ActionKind::of(extension)
                && let Some(bytes) = linted.read_if_text(path)?
            {
                if stem.contains('.') {
                    findings.warn(path, 1, AgentLint::DotInActionName);
                }
                // A byte order mark matters here, so it is kept.
                let text = String::from_utf8_lossy(&bytes);
                if let Some(lint) = lint_action(kind, &text, audience) {
                    findings.warn(path, 1, lint);
                }
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum ActionKind {
    JavaScript,
    Python,
    Yaml,
}

impl ActionKind {
    fn of(extension: &str) -> Option<Self> {
        match extension {
            "js" => Some(Self::JavaScript),
            "py" => Some(Self::Python),
            "yml" => Some(Self::Yaml),
            _ => None,
        }
    }
}

/// An action with no docblock may be meant to be no tool, unless the user named this agent.
fn lint_action(kind: ActionKind, text: &str, audience: Audience) -> Option<AgentLint> {
    let (open, close) = match kind {
        ActionKind::JavaScript => ("/*\n# tool", "*/"),
        ActionKind::Python => ("\"\"\"\n# tool", "\"\"\""),
        ActionKind::Yaml if audience == Audience::All => return None,
        ActionKind::Yaml if text.lines().any(|line| line.starts_with("tool:")) => return None,
        ActionKind::Yaml => return Some(AgentLint::NoToolKey),
    };
    let fault = match text.strip_prefix(open) {
        Some(rest) => docblock_fault(rest, close)?,
        None if audience == Audience::All && !text.contains("# tool") => return None,
        None if text.starts_with('\u{feff}') => DocblockFault::ByteOrderMark,
        None if text.starts_with("#!") => DocblockFault::Shebang,
        None if text.contains("\r\n") => DocblockFault::Crlf,
        None => DocblockFault::NotFirst,
    };
    Some(AgentLint::BadDocblock { fault, open, close })
}

fn docblock_fault(after_start: &str, close: &str) -> Option<DocblockFault> {
    let Some((yaml, _)) = after_start.split_once(close) else {
        return Some(DocblockFault::Invalid);
    };
    if is_too_deep(yaml) {
        return Some(DocblockFault::TooDeep);
    }
    // Aliases can multiply a small text, so values that may have them are parsed but not built.
    let is_valid = if yaml.contains('&') && yaml.contains('*') {
        serde_yaml::from_str::<BTreeMap<String, IgnoredAny>>(yaml).is_ok()
    } else {
        serde_yaml::from_str::<serde_yaml::Mapping>(yaml).is_ok()
    };
    if is_valid {
        None
    } else {
        Some(DocblockFault::Invalid)
    }
}
