//! How much room an agent has for its list of skills, in characters.

use super::{AgentRoot, Standing, Visibility};
use crate::skill::SkillFolder;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Limit {
    #[default]
    Unknown,
    Unlimited,
    Characters(usize),
}

#[derive(Default)]
pub(crate) struct Budget {
    pub limit: Limit,
    /// What the list holds that is in no root, such as the agent's built-in skills.
    pub reserved: usize,
    /// The length at which it cuts a description. At 0 it sends none.
    pub(super) longest_description: Option<usize>,
}

impl Budget {
    pub(crate) fn has_descriptions(&self) -> bool {
        self.longest_description != Some(0)
    }

    /// As much of `description` as the agent sends.
    pub(super) fn cut(&self, description: &str, visibility: Visibility) -> String {
        if visibility != Visibility::Listed {
            return String::new();
        }
        let longest = self.longest_description.unwrap_or(usize::MAX);
        description.trim().chars().take(longest).collect()
    }
}

/// One skill in an agent's list.
#[derive(Clone, Copy)]
pub(crate) struct ListEntry<'a> {
    pub standing: &'a Standing,
    pub root: &'a AgentRoot,
    pub folder: SkillFolder<'a>,
}

impl ListEntry<'_> {
    pub(super) fn description(&self, budget: &Budget) -> String {
        budget.cut(&self.folder.skill.description, self.standing.visibility)
    }
}
