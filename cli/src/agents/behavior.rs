//! What an agent does that the table's fields cannot say.

use std::path::{Path, PathBuf};

use super::lints::Audience;
use super::{Agent, AgentWarning, Effect, Locations};
use crate::skill::SkillFolder;
use crate::skill::lints::{Findings, LintedSkill};
use crate::system::{Machine, Result};

/// Which file an agent needs in a skill's folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryFile {
    /// `SKILL.md`, with what happens to a folder that has none.
    Markdown(Effect),
    /// `skill.py`, and `skill.md` for the details.
    Python,
}

/// How an agent runs a skill's Python.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PythonUse {
    /// It types `python`, which knows nothing of the skill's venv.
    Shell,
    /// It imports the skill into its own interpreter.
    Imported,
    /// It keeps a venv for each skill, and hides a skill that is not set up.
    OwnVenv,
}

/// What an agent finds in its roots.
pub(crate) struct Loaded<'a> {
    pub roots: Vec<&'a Path>,
    /// The copy that wins, of each name.
    pub skills: Vec<SkillFolder<'a>>,
    /// The roots' children that are no skill.
    pub strays: Vec<&'a Path>,
}

/// Each method's default is what most agents do.
pub(crate) trait Behavior: Sync {
    /// The roots that its own settings name, if they decide.
    fn configured_roots(&self, _: Locations) -> Result<Option<Vec<PathBuf>>> {
        Ok(None)
    }

    /// What the user must add to its settings for it to read `root`, and the `skills` there.
    fn missing_settings(
        &self,
        _: &Machine,
        _root: &Path,
        _skills: &[PathBuf],
    ) -> Option<AgentWarning> {
        None
    }

    fn entry_file(&self) -> EntryFile {
        EntryFile::Markdown(Effect::Drops)
    }

    /// Whether it goes by the frontmatter's name. If not, it falls back to the folder's.
    fn accepts_name(&self, _: &Agent, _: SkillFolder) -> bool {
        true
    }

    fn python(&self) -> PythonUse {
        PythonUse::Shell
    }

    /// What `doctor` should say of its roots, beyond what holds for every agent.
    fn examine(&self, _: &Agent, _: &Loaded) -> Vec<AgentWarning> {
        Vec::new()
    }

    /// What `check` should say of the files that only this agent reads.
    fn lint(&self, _: &LintedSkill, _: Audience, _: &mut Findings) -> Result<()> {
        Ok(())
    }
}

pub(super) struct Usual;

impl Behavior for Usual {}

/// An agent that looks for skills at any depth.
pub(super) struct Recursive;

impl Behavior for Recursive {
    fn examine(&self, agent: &Agent, loaded: &Loaded) -> Vec<AgentWarning> {
        let mut warnings = Vec::new();
        for root in &loaded.roots {
            let mut walk = ignore::WalkBuilder::new(root);
            walk.standard_filters(false);
            // What cannot be read here, the agent cannot load.
            for entry in walk.build().flatten() {
                if entry.depth() > 2 && entry.file_name() == "SKILL.md" {
                    warnings.push(AgentWarning::NestedSkill {
                        agent: agent.id.clone(),
                        path: entry.into_path(),
                    });
                }
            }
        }
        warnings
    }
}
