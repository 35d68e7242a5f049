//! The kinds of things that a skill needs, by which people browse.

use serde::{Deserialize, Serialize};
use skillpkg_index_format::Release;

use crate::skill::imports::Ecosystem;
use crate::skill::imports::offers::{Group, OfferKind};
use crate::skill::inventory::Inventory;
use crate::skill::scripts::Language;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum NeedKind {
    /// It has none of the others.
    Nothing,
    Python,
    Node,
    Shell,
    /// Other languages, and the tests and samples of these three.
    Code,
    Programs,
    Variables,
    /// Commands that run as it loads count too.
    Hooks,
    Tools,
    Skills,
}

impl NeedKind {
    pub(super) const ALL: [Self; 10] = [
        Self::Nothing,
        Self::Python,
        Self::Node,
        Self::Shell,
        Self::Code,
        Self::Programs,
        Self::Variables,
        Self::Hooks,
        Self::Tools,
        Self::Skills,
    ];

    pub(super) fn of(release: &Release, inventory: &Inventory) -> Vec<Self> {
        let mut needs = Vec::from(Self::ALL);
        needs.retain(|need| need.is_of(release, inventory));
        let is_all_read =
            inventory.powers.doubts.is_empty() && inventory.packages.doubts.is_empty();
        if needs.is_empty() && is_all_read {
            needs.push(Self::Nothing);
        }
        needs
    }

    fn is_of(self, release: &Release, inventory: &Inventory) -> bool {
        let (found, powers) = (&inventory.packages, &inventory.powers);
        let requires = &inventory.head.requires;
        let has_package = |ecosystem| found.declared.iter().any(|it| it.ecosystem == ecosystem);
        let has_script = |language| found.languages.values().any(|it| *it == language);
        match self {
            Self::Nothing => false,
            Self::Python => has_script(Language::Python) || has_package(Ecosystem::Python),
            Self::Node => has_script(Language::Node) || has_package(Ecosystem::Node),
            Self::Shell => has_script(Language::Shell),
            Self::Code => inventory
                .scripts
                .iter()
                .any(|path| !found.languages.contains_key(path)),
            Self::Programs => {
                let declared = [&requires.bins, &requires.any_bins, &found.added_programs];
                let mut undeclared = found.undeclared.iter();
                declared.iter().any(|list| !list.is_empty())
                    || undeclared
                        .any(|it| (it.kind, it.group) == (OfferKind::Program, Group::Needed))
            }
            Self::Variables => !requires.env.is_empty() || !inventory.variables.is_empty(),
            Self::Hooks => !powers.hooks.is_empty() || !powers.commands_on_load.is_empty(),
            Self::Tools => !powers.allowed_tools.is_empty(),
            Self::Skills => !release.dependencies.is_empty(),
        }
    }

    /// As it is in an address and in JSON.
    pub(super) fn key(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Nothing => "Instructions only",
            Self::Python => "Python",
            Self::Node => "Node",
            Self::Shell => "Shell",
            Self::Code => "Other code",
            Self::Programs => "Programs",
            Self::Variables => "Variables",
            Self::Hooks => "Hooks",
            Self::Tools => "Allowed tools",
            Self::Skills => "Other skills",
        }
    }
}
