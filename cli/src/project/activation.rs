//! Which of the pinned skills are switched on. This is a pure function.
//!
//! The first row that applies to a skill decides:
//!
//! | the skill | is |
//! |---|---|
//! | was enabled or disabled in this checkout | as was chosen |
//! | has `enabled = false` | off |
//! | is in the manifest, or is needed by one that is on | on |
//! | is any other | off |

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use skillpkg_index_format::Name;

use super::Project;
use super::choices::Choices;
use super::lockfile::{Pins, reachable};
use super::manifest::{Requirements, Settings};

/// Why a pinned skill is in no root.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Off {
    Disabled,
    OptIn,
    /// Only skills that are off need it.
    Unneeded,
    /// It is only for agents that this checkout does not serve.
    OtherAgents,
}

impl fmt::Display for Off {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Disabled => "disabled in this checkout",
            Self::OptIn => "off until you enable it",
            Self::Unneeded => "needed only by skills that are off",
            Self::OtherAgents => "only for agents that are not used here",
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Activation<'a> {
    pub pins: &'a Pins,
    pub skills: &'a Requirements,
    pub settings: &'a Settings,
    pub choices: &'a Choices,
}

impl<'a> Activation<'a> {
    pub(crate) fn of(project: &'a Project) -> Self {
        Self {
            pins: &project.lockfile.pins,
            skills: &project.manifest.skills,
            settings: &project.manifest.settings,
            choices: &project.choices.wanted,
        }
    }

    pub(crate) fn off(self) -> BTreeMap<&'a Name, Off> {
        let on = self.on(&BTreeSet::from_iter(self.pins.keys()));
        let off = self.pins.keys().filter(|name| !on.contains(name));
        let reason = |name| (name, self.switched_off(name).unwrap_or(Off::Unneeded));
        off.map(reason).collect()
    }

    fn switched_off(self, name: &Name) -> Option<Off> {
        match (
            self.choices.enabled.get(name),
            self.settings.enabled.get(name),
        ) {
            (Some(false), _) => Some(Off::Disabled),
            (None, Some(false)) => Some(Off::OptIn),
            _ => None,
        }
    }

    /// The skills that belong in a root which takes only those that are `allowed`, whether or not
    /// they are on. A dependency goes only where something needs it.
    pub(super) fn belonging(self, allowed: impl Fn(&Name) -> bool) -> BTreeSet<&'a Name> {
        reachable(self.pins, self.wanted(), allowed)
    }

    /// Those of the skills that are `belonging` in a root that are on there.
    pub(super) fn on(self, belonging: &BTreeSet<&'a Name>) -> BTreeSet<&'a Name> {
        let mut wanted = self.wanted();
        let enabled = self.choices.enabled.iter().filter(|(_, is_on)| **is_on);
        wanted.extend(enabled.map(|(name, _)| name));
        reachable(self.pins, wanted, |name| {
            belonging.contains(name) && self.switched_off(name).is_none()
        })
    }

    /// The skills of the manifest, and any in a lockfile that is out of date which those do not need.
    fn wanted(self) -> Vec<&'a Name> {
        let mut wanted = Vec::from_iter(self.skills.keys());
        let needed = reachable(self.pins, wanted.clone(), |_| true);
        wanted.extend(self.pins.keys().filter(|name| !needed.contains(name)));
        wanted
    }
}

#[cfg(test)]
mod tests {
    use skillpkg_index_format::Range;

    use super::*;
    use crate::project::lockfile::Pin;
    use crate::project::manifest::Requirement;

    /// The manifest has `set`, which needs `only` and `common`, and `other`, which needs `common`.
    fn off(opt_in: &[&str], chosen: &[(&str, bool)]) -> String {
        let name = |text: &str| text.parse::<Name>().unwrap();
        let mut pins = Pins::new();
        let mut skills = Requirements::new();
        for (skill, needs) in [
            ("set", "only common"),
            ("other", "common"),
            ("only", ""),
            ("common", ""),
        ] {
            let mut pin = Pin::example(skill, "1.0.0");
            pin.dependencies = needs
                .split_whitespace()
                .map(|it| (name(it), Range::any()))
                .collect();
            if !needs.is_empty() {
                let (range, registry) = (Range::any(), None);
                skills.insert(name(skill), Requirement::Release { range, registry });
            }
            pins.insert(name(skill), pin);
        }
        let (mut settings, mut choices) = (Settings::default(), Choices::default());
        settings.enabled = opt_in.iter().map(|it| (name(it), false)).collect();
        choices.enabled = chosen.iter().map(|(it, on)| (name(it), *on)).collect();
        let activation = Activation {
            pins: &pins,
            skills: &skills,
            settings: &settings,
            choices: &choices,
        };
        let off = activation.off().into_iter();
        Vec::from_iter(off.map(|(name, why)| format!("{name} {why:?}"))).join(", ")
    }

    #[test]
    fn a_skill_that_is_off_takes_with_it_what_only_it_needs() {
        assert_eq!(off(&[], &[]), "");
        assert_eq!(off(&[], &[("set", false)]), "only Unneeded, set Disabled");
        assert_eq!(off(&["set"], &[]), "only Unneeded, set OptIn");
    }

    #[test]
    fn a_choice_overrules_the_manifest_and_what_is_needed() {
        assert_eq!(off(&["set"], &[("set", true)]), "");
        assert_eq!(off(&["set"], &[("only", true)]), "set OptIn");
        assert_eq!(off(&[], &[("common", false)]), "common Disabled");
    }

    #[test]
    fn a_dependency_can_be_opt_in() {
        assert_eq!(off(&["only"], &[]), "only OptIn");
    }
}
