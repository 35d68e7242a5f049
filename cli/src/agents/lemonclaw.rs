//! LemonClaw, which keeps a venv for each skill and hides a skill until that is ready.
//!
//! Its record is `.lemonclaw/venvs/<name>/`, a venv with pip, in which `.installed` holds the
//! SHA-256 of `requirements.txt` followed by `package.json`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use skillpkg_index_format::{Digest, Name};
use skillpkg_registry::disk;

use super::lints::Audience;
use super::{AgentLint, Behavior, PythonUse};
use crate::skill::SkillFolder;
use crate::skill::leave_out::is_venv;
use crate::skill::lints::{Findings, LintedSkill};
use crate::system::text::{decode, read_start};
use crate::system::{Result, platform};

const PACKAGE_FILES: [&str; 2] = ["requirements.txt", "package.json"];
const INSTALLED: &str = ".installed";
const FAILED: &str = ".install_failed";

/// It cuts the middle out of instructions that are longer.
const MAX_PROMPT_CHARACTERS: usize = 10_000;

pub(super) struct LemonClaw;

impl Behavior for LemonClaw {
    fn python(&self) -> PythonUse {
        PythonUse::OwnVenv
    }

    /// All the Markdown at a skill's top goes into the prompt, but for the frontmatter.
    fn lint(&self, linted: &LintedSkill, _: Audience, findings: &mut Findings) -> Result<()> {
        let mut characters = 0;
        for name in linted.top_files() {
            if name.ends_with(".md")
                && let Some(mut bytes) = linted.read_if_text(&name)?
            {
                if name == linted.entry {
                    bytes.drain(..linted.skill.head.body_offset.min(bytes.len()));
                }
                characters += decode(&bytes).chars().count();
            }
        }
        if characters > MAX_PROMPT_CHARACTERS {
            findings.warn(linted.entry, 1, AgentLint::LongPrompt { characters });
        }
        Ok(())
    }
}

/// Why the agent would not show a skill that is in its root.
#[derive(Debug)]
pub(crate) enum Hidden {
    UnsetVariables(Vec<String>),
    /// It has the skill's name.
    NotSetUp(String),
}

/// Where an agent that sets skills up for itself keeps their venvs and variables in a project.
pub(crate) struct AgentEnvironments {
    folder: PathBuf,
}

impl AgentEnvironments {
    pub(crate) fn in_project(project: &Path) -> Self {
        Self {
            folder: project.join(".lemonclaw"),
        }
    }

    /// The root whose skills these are for.
    pub(crate) fn root(&self) -> PathBuf {
        self.folder.join("skills")
    }

    /// Whether the skill at `path` is in that root.
    pub(crate) fn serves(&self, path: &Path) -> bool {
        path.parent() == Some(&self.root())
    }

    /// The only file that the agent takes variables from.
    pub(crate) fn variables_file(&self) -> PathBuf {
        self.folder.join(".env")
    }

    pub(crate) fn venv_path(&self, name: &Name) -> PathBuf {
        self.folder.join("venvs").join(name.as_str())
    }

    /// The venv that the agent has for a skill of its root.
    pub(crate) fn venv_for(&self, folder: SkillFolder) -> Option<AgentVenv> {
        if !self.serves(folder.path) {
            return None;
        }
        let mut files = Vec::from(PACKAGE_FILES.map(|name| folder.path.join(name)));
        files.retain(|file| file.is_file());
        let declared = folder
            .skill
            .head
            .name
            .as_ref()
            .and_then(|name| name.parse().ok());
        let name: Name = declared.or_else(|| folder.name.parse().ok())?;
        Some(AgentVenv {
            path: self.venv_path(&name),
            is_required: !files.is_empty(),
            files,
        })
    }

    /// Has the agent treat a skill as not set up. It never compares its marker by itself.
    pub(crate) fn mark_stale(&self, name: &Name) -> io::Result<()> {
        disk::remove(&self.venv_path(name).join(INSTALLED))
    }
}

/// One skill's venv in the agent's own folder.
pub(crate) struct AgentVenv {
    pub path: PathBuf,
    /// Whether the agent hides the skill until this is ready.
    pub is_required: bool,
    /// Those of [`PACKAGE_FILES`] that the skill has.
    files: Vec<PathBuf>,
}

impl AgentVenv {
    /// What [`INSTALLED`] holds once it is ready.
    fn marker(&self) -> io::Result<String> {
        let mut bytes: Box<dyn Read> = Box::new(io::empty());
        for file in &self.files {
            bytes = Box::new(bytes.chain(fs_err::File::open(file)?));
        }
        let (digest, _) = Digest::of_copy(bytes, io::sink())?;
        Ok(digest.to_string())
    }

    /// With a file that cannot be read it is not, and `setup` says why.
    pub(crate) fn is_ready(&self) -> bool {
        let Ok(expected) = self.marker() else {
            return false;
        };
        let is_marked = read_start(&self.path.join(INSTALLED), 100)
            .is_ok_and(|marker| marker.trim_ascii() == expected.as_bytes());
        let is_broken = is_venv(&self.path) && !self.path.join(platform::VENV_PYTHON).exists();
        is_marked && !is_broken && !self.path.join(FAILED).exists()
    }

    /// Marks `venv`, which is about to be moved to this one's path, as ready.
    pub(crate) fn mark_ready(&self, venv: &Path) -> io::Result<()> {
        fs_err::write(venv.join(INSTALLED), self.marker()?)
    }
}
