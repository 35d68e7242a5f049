//! Which releases go into which plugin of a registry's marketplace.

mod errors;

use std::collections::BTreeMap;

use skillpkg_index_format::{Name, Release};
use skillpkg_registry::Registry;
use skillpkg_registry::marketplace::{Contents, Index, Plugin, Rebuild, plugin_name};

use self::errors::{BranchIsBehind, LeftOut, NotBuilt, Reason};
use super::resolve::{Offered, resolve_alone, usable};
use crate::system::{Diagnostics, Result};

/// Picks the plugins, and remembers which skills got none.
#[derive(Default)]
pub(crate) struct Selection {
    left_out: BTreeMap<Name, Reason>,
}

impl Selection {
    /// A plugin for each skill and bundle, with what `install` would pick for it. Only the active
    /// releases that `is_trusted` accepts are used.
    pub(crate) fn pick(
        &mut self,
        index: &Index,
        mut is_trusted: impl FnMut(&Release) -> bool,
    ) -> Vec<Plugin> {
        let mut offered = BTreeMap::new();
        for (name, file) in index {
            let mut releases = usable(file);
            releases.retain(|release| is_trusted(release));
            if !releases.is_empty() {
                offered.insert(name, releases);
            }
        }
        self.left_out.clear();
        let mut plugins: BTreeMap<String, Plugin> = BTreeMap::new();
        // Of two skills whose plugins would have one name, the older keeps it.
        let mut names: Vec<&Name> = offered.keys().copied().collect();
        names.sort_by_cached_key(|name| {
            let first = index[*name].releases.iter().map(|it| it.published).min();
            (first, name.as_str().len())
        });
        for name in names {
            let reason = match plugin_of(name, &offered) {
                Ok(plugin) if !plugins.contains_key(&plugin.name()) => {
                    plugins.insert(plugin.name(), plugin);
                    continue;
                }
                Ok(plugin) => Reason::NameTaken(plugins[&plugin.name()].release.name.clone()),
                Err(reason) => reason,
            };
            self.left_out.insert(name.clone(), reason);
        }
        plugins.into_values().collect()
    }

    /// Warns of each skill that got no plugin, if it has just lost one or `is_wanted` picks it.
    pub(crate) fn report(
        mut self,
        contents: Contents,
        is_wanted: impl Fn(&Name) -> bool,
        diagnostics: &mut Diagnostics,
    ) {
        for (plugin, skill) in contents.unloadable {
            self.left_out.insert(plugin, Reason::NoEntryFile(skill));
        }
        for (name, reason) in self.left_out {
            if is_wanted(&name) || contents.removed.contains(&plugin_name(&name)) {
                diagnostics.warn(LeftOut { name, reason });
            }
        }
        for (name, cause) in contents.failed {
            diagnostics.problem(NotBuilt { name, cause });
        }
        if let Some(warning) = contents.warning {
            diagnostics.warn(warning);
        }
    }
}

fn plugin_of(name: &Name, offered: &Offered) -> Result<Plugin, Reason> {
    if offered[name].iter().all(|it| it.version.is_prerelease()) {
        return Err(Reason::OnlyPrereleases);
    }
    let releases = resolve_alone(name, offered).ok_or(Reason::Dependencies)?;
    let release = releases.iter().find(|it| it.name == *name);
    let skills = releases.iter().filter(|it| !it.bundle);
    let plugin = Plugin {
        release: (*release.ok_or(Reason::Dependencies)?).clone(),
        skills: skills.map(|&release| release.clone()).collect(),
    };
    if plugin.skills.is_empty() {
        return Err(Reason::Empty);
    }
    Ok(plugin)
}

/// Brings the registry's marketplace up to date, if it keeps one, after a command has changed the
/// skills `names`. That change stands even if this fails.
pub(crate) fn update_branch(registry: &Registry, names: &[Name], diagnostics: &mut Diagnostics) {
    let mut selection = Selection::default();
    let mut update = || -> Result<Contents> {
        if registry.marketplace()?.is_none() {
            return Ok(Contents::default());
        }
        // Publishers have different signers, and the branch must not depend on who wrote it last.
        let select = &mut |index: &Index| selection.pick(index, |_| true);
        Ok(registry.update_marketplace(Rebuild::Changed, select)?)
    };
    match update() {
        Ok(contents) => selection.report(contents, |name| names.contains(name), diagnostics),
        Err(cause) => diagnostics.problem(BranchIsBehind {
            address: registry.address().to_string(),
            cause,
        }),
    }
}
