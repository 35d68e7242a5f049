//! What an agent does that the table's fields cannot say.

use std::path::{Path, PathBuf};

use super::budget::{Budget, ListEntry};
use super::lints::Audience;
use super::settings::SettingsReader;
use super::{Agent, AgentRoot, AgentWarning, Effect, Locations, Setup};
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
    /// The copy that wins, of each name.
    pub skills: Vec<SkillFolder<'a>>,
    /// The roots' children that are no skill.
    pub strays: Vec<&'a Path>,
}

/// Each method's default is what most agents do.
pub(crate) trait Behavior: Sync {
    /// The highest folder in which it looks for project roots, if its settings choose that.
    fn highest_folder<'p>(&self, _start: &'p Path, _: Locations) -> Option<&'p Path> {
        None
    }

    /// Applies its own settings and plugins to what the table says.
    fn configure(&self, _: &mut Setup, _: Locations, _: &mut SettingsReader) {}

    /// What it puts before a skill's name, with a colon.
    fn prefix(&self, root: &AgentRoot, _: SkillFolder) -> Option<String> {
        root.prefix.clone()
    }

    /// Whether it hides this skill until the machine has what the skill requires.
    fn checks_requirements(&self, _: SkillFolder) -> bool {
        false
    }

    /// How many characters of its list a skill takes.
    fn cost(&self, entry: ListEntry, budget: &Budget) -> usize {
        entry.standing.name.chars().count() + entry.description(budget).chars().count()
    }

    /// The same for the user's commands, if they are in that list too.
    fn cost_of_commands(&self, _: &Setup) -> usize {
        0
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
