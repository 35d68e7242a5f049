//! The keys of an entry that say how its skill is installed, and not which release it is.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Deserialize;
use skillpkg_index_format::{Name, SkillPath};

use crate::skill::alias::{self, AuthorsName};

/// The keys `skill`, `patch`, `agents` and `enabled`, each by the name of its entry.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    pub aliases: BTreeMap<Name, AuthorsName>,
    pub patches: BTreeMap<Name, PatchPath>,
    pub agents: BTreeMap<Name, Vec<String>>,
    pub enabled: BTreeMap<Name, bool>,
}

impl Settings {
    pub(crate) fn names(&self) -> BTreeSet<&Name> {
        let mut names = BTreeSet::from_iter(self.aliases.keys());
        names.extend(self.patches.keys());
        names.extend(self.agents.keys());
        names.extend(self.enabled.keys());
        names
    }

    pub(super) fn remove(&mut self, name: &Name) {
        self.aliases.remove(name);
        self.patches.remove(name);
        self.agents.remove(name);
        self.enabled.remove(name);
    }

    /// The name that a registry has the skill `name` under.
    pub(crate) fn published_name<'a>(&'a self, name: &'a Name) -> &'a Name {
        alias::published_name(name, self.aliases.get(name))
    }

    /// Two skills with one patch, if there are any. Updating one would break the other.
    pub(super) fn sharing_a_patch(&self) -> Option<[Name; 2]> {
        let mut seen = BTreeMap::new();
        self.patches.iter().find_map(|(name, path)| {
            let other = seen.insert(path.to_string().to_lowercase(), name)?;
            Some([other.clone(), name.clone()])
        })
    }
}

/// Where a patch is, from the manifest's folder. skillpkg rewrites and deletes that file, so a
/// stranger's manifest must not be able to name just any.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct PatchPath(String);

impl PatchPath {
    pub(crate) fn default_for(name: &Name) -> Self {
        Self(format!("patches/{name}.patch"))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for PatchPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let path = text.strip_prefix("./").unwrap_or(&text);
        if let Err(error) = path.parse::<SkillPath>() {
            return Err(format!(
                "a patch must be under the manifest's folder: {error}"
            ));
        }
        if !path.ends_with(".patch") && !path.ends_with(".diff") {
            return Err("the name of a patch must end in `.patch` or `.diff`".to_owned());
        }
        Ok(Self(path.to_owned()))
    }
}

impl fmt::Display for PatchPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
