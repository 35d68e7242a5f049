//! Whether an agent tells the model about a skill that it has found, and under which name.

use std::path::{Path, PathBuf};

use super::{Agent, AgentRoot, Effect, Identity, Setup};
use crate::skill::SkillFolder;
use crate::system::Machine;
use crate::system::paths::{RealPath, file_name, real};
use crate::system::words::matches_wildcards;

/// How much of a skill is in the list that the model is sent, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Visibility {
    Listed,
    NameOnly,
    /// It is not in the list, but can still come into use.
    Unlisted,
    Off,
}

/// A setting that changes the visibility of some skills.
pub(super) struct Switch {
    pub selector: Selector,
    pub visibility: Visibility,
    pub file: PathBuf,
}

pub(super) enum Selector {
    All,
    Name(String),
    NameInAnyCase(String),
    /// The name, of a skill that is in no plugin.
    OwnName(String),
    /// In it, `*` stands for any characters and `?` for one.
    Pattern(String),
    /// The skill's `SKILL.md`.
    File(RealPath),
}

impl Selector {
    fn fits(&self, name: &str, root: &AgentRoot, folder: &Path) -> bool {
        match self {
            Self::All => true,
            Self::Name(meant) => meant == name,
            Self::NameInAnyCase(meant) => meant.to_lowercase() == name.to_lowercase(),
            Self::OwnName(meant) => meant == name && root.plugin().is_none(),
            Self::Pattern(pattern) => matches_wildcards(pattern, name),
            Self::File(file) => *file == real(&folder.join("SKILL.md")),
        }
    }
}

impl Setup {
    pub(super) fn switch(&mut self, selector: Selector, visibility: Visibility, file: &Path) {
        self.switches.push(Switch {
            selector,
            visibility,
            file: file.to_owned(),
        });
    }
}

/// Something in a skill itself that keeps it out of an agent's list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OptOut {
    DisableModelInvocation,
    Paths,
    NoImplicitInvocation,
}

impl OptOut {
    fn is_taken_by(self, folder: SkillFolder) -> bool {
        let head = &folder.skill.head;
        match self {
            Self::DisableModelInvocation => {
                let value = head.values.get("disable-model-invocation");
                value.is_some_and(|it| ["true", "yes", "on", "1"].contains(&&*it.to_lowercase()))
            }
            Self::Paths => {
                let matches_all = |paths: &String| ["", "**"].contains(&paths.trim());
                head.keys.iter().any(|key| key == "paths")
                    && !head.yaml.lines().any(|line| line.trim_end() == "paths: []")
                    && !head.values.get("paths").is_some_and(matches_all)
            }
            Self::NoImplicitInvocation => super::codex::forbids_implicit_invocation(folder),
        }
    }
}

/// What an agent makes of one copy of a skill.
pub(crate) struct Standing {
    pub name: String,
    pub visibility: Visibility,
    reason: Option<Reason>,
}

enum Reason {
    Settings(PathBuf),
    OptOut(OptOut),
}

impl Standing {
    pub(crate) fn listed(name: String) -> Self {
        Self {
            name,
            visibility: Visibility::Listed,
            reason: None,
        }
    }

    /// Why the agent `id` sends less than all of it, if somebody chose that.
    pub(crate) fn explanation(&self, id: &str, machine: &Machine) -> Option<String> {
        Some(match self.reason.as_ref()? {
            Reason::Settings(file) => {
                let effect = match self.visibility {
                    Visibility::Listed => return None,
                    Visibility::NameOnly => "sends only its name",
                    Visibility::Unlisted => "uses it only when you ask for it",
                    Visibility::Off => "has it switched off",
                };
                format!("{id} {effect}, because of {}", machine.show(file))
            }
            Reason::OptOut(OptOut::DisableModelInvocation) => {
                format!("{id} uses it only when you ask for it: it has `disable-model-invocation`")
            }
            Reason::OptOut(OptOut::NoImplicitInvocation) => {
                format!("{id} uses it only when you ask for it: its agents/openai.yaml says so")
            }
            Reason::OptOut(OptOut::Paths) => {
                format!("{id} lists it only after working on a file that its `paths` match")
            }
        })
    }
}

impl Agent {
    /// The first row that fits decides.
    ///
    /// | the skill | is |
    /// |---|---|
    /// | has a fault for which the agent drops it | off |
    /// | is in a root that is switched off | off |
    /// | is switched off by the settings | off |
    /// | opts out of the list | unlisted |
    /// | has another switch in the settings | as that says |
    /// | is any other | listed |
    pub(crate) fn standing(
        &self,
        setup: &Setup,
        root: &AgentRoot,
        folder: SkillFolder,
    ) -> Standing {
        let name = self.name_of(root, folder);
        let violations = self.violations(folder.skill, folder.files);
        let mut switches = setup.switches.iter().rev();
        let switch = switches.find(|it| it.selector.fits(&name, root, folder.path));
        let is_switched_off = switch.is_some_and(|it| it.visibility == Visibility::Off);
        let opt_out = self.opt_outs.iter().find(|it| it.is_taken_by(folder));

        let (visibility, reason) = if violations.iter().any(|it| it.effect == Effect::Drops) {
            (Visibility::Off, None)
        } else if let Some(file) = &root.off {
            (Visibility::Off, Some(Reason::Settings(file.clone())))
        } else if let Some(opt_out) = opt_out
            && !is_switched_off
        {
            (Visibility::Unlisted, Some(Reason::OptOut(*opt_out)))
        } else if let Some(switch) = switch {
            (
                switch.visibility,
                Some(Reason::Settings(switch.file.clone())),
            )
        } else {
            (Visibility::Listed, None)
        };
        Standing {
            name,
            visibility,
            reason,
        }
    }

    fn name_of(&self, root: &AgentRoot, folder: SkillFolder) -> String {
        let identity = root.identity.unwrap_or(self.identity);
        let name = if identity == Identity::Folder || !self.behavior.accepts_name(self, folder) {
            file_name(folder.path)
        } else {
            let stated = folder.skill.head.name.as_deref();
            stated.unwrap_or(folder.name).to_owned()
        };
        match self.behavior.prefix(root, folder) {
            Some(prefix) => format!("{prefix}:{name}"),
            None => name,
        }
    }
}
