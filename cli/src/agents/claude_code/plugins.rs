//! The plugins that Claude Code has installed. Its cache also holds old versions, so only its own
//! record says which folder is a plugin's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillpkg_registry::checkout;

use super::Layer;
use crate::agents::plugins::{CLAUDE_MANIFEST, Paths, PluginManifest, children, split_id};
use crate::agents::settings::SettingsReader;
use crate::agents::{AgentRoot, Identity, Locations, RootOwner, Setup};
use crate::system::json_file::Dialect;
use crate::system::paths::{file_name, normalize, real};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    plugins: BTreeMap<String, Vec<Installation>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Installation {
    install_path: PathBuf,
    /// It is there if the plugin was installed for one project.
    project_path: Option<PathBuf>,
    #[serde(default)]
    entry_declarations: Entry,
}

/// What the marketplace says about a plugin.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    relative_source: Option<String>,
    skills: Paths,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Marketplace {
    source: Source,
    install_location: PathBuf,
}

/// What a marketplace offered when it was last fetched.
#[derive(Default, Deserialize)]
struct Offer {
    plugins: Option<Vec<PluginManifest>>,
    #[serde(default)]
    renames: BTreeMap<String, serde_json::Value>,
}

impl Offer {
    /// A plugin that has left its marketplace is no longer loaded.
    fn no_longer_lists(&self, name: &str) -> bool {
        let Some(plugins) = &self.plugins else {
            return false;
        };
        let is_offered = plugins.iter().any(|it| it.name.as_deref() == Some(name));
        let is_renamed = self.renames.get(name).is_some_and(|new| new.is_string());
        !is_offered && !is_renamed
    }
}

impl Marketplace {
    fn list_file(&self) -> PathBuf {
        if self.install_location.is_dir() {
            return Locations::within(&self.install_location, ".claude-plugin/marketplace.json");
        }
        self.install_location.clone()
    }
}

#[derive(Deserialize)]
struct Source {
    source: String,
    path: Option<PathBuf>,
}

impl Installation {
    fn is_for(&self, start: &Path) -> bool {
        self.project_path.as_deref().is_some_and(|project| {
            let project = real(project);
            let main = checkout::main_top(start);
            *project == *start || (main.is_some() && main == checkout::main_top(&project))
        })
    }

    /// A marketplace that is a folder on this machine is read in place.
    fn folder(&self, marketplace: Option<&Marketplace>) -> PathBuf {
        if let Some(Marketplace { source, .. }) = marketplace
            && source.source == "directory"
            && let Some(folder) = &source.path
            && let Some(inside) = &self.entry_declarations.relative_source
        {
            return normalize(&folder.join(inside));
        }
        normalize(&self.install_path)
    }
}

/// The last layer that says whether the plugin is on, and what it says.
fn switch<'a>(id: &str, layers: &'a [Layer]) -> Option<(&'a Path, bool)> {
    layers.iter().rev().find_map(|layer| {
        let value = layer.settings.enabled_plugins.get(id)?;
        Some((layer.file.as_path(), *value != false))
    })
}

/// Adds the plugins that some settings name, whether as on or as off.
pub(super) fn add_installed(
    setup: &mut Setup,
    user_folder: &Path,
    layers: &[Layer],
    reader: &mut SettingsReader,
) {
    if layers
        .iter()
        .all(|it| it.settings.enabled_plugins.is_empty())
    {
        return;
    }
    let folder = user_folder.join("plugins");
    let record: Record = reader.json(&folder.join("installed_plugins.json"), Dialect::Strict);
    let marketplaces: BTreeMap<String, Marketplace> =
        reader.json(&folder.join("known_marketplaces.json"), Dialect::Strict);
    let mut offers: BTreeMap<PathBuf, Offer> = BTreeMap::new();
    for (id, installations) in &record.plugins {
        let of_project = installations.iter().find(|it| it.is_for(&setup.start));
        let of_user = installations.iter().find(|it| it.project_path.is_none());
        if let Some(installation) = of_project.or(of_user)
            && switch(id, layers).is_some()
        {
            let (name, marketplace) = split_id(id);
            let marketplace = marketplaces.get(marketplace);
            let plugin = Plugin {
                id,
                folder: &installation.folder(marketplace),
                entry: &installation.entry_declarations,
            };
            let manifest = read_manifest(plugin.folder, reader);
            plugin.add_to(setup, &manifest, layers);
            if let Some(list) = marketplace.map(Marketplace::list_file) {
                let read = || reader.json(&list, Dialect::Strict);
                if offers
                    .entry(list.clone())
                    .or_insert_with(read)
                    .no_longer_lists(name)
                {
                    setup.switch_off_roots(&list, |root| root.plugin() == Some(id));
                }
            }
        }
    }
}

/// A folder among the user's skills is a plugin too if it has a manifest. It is on by default.
pub(super) fn add_those_among_skills(
    setup: &mut Setup,
    user_folder: &Path,
    layers: &[Layer],
    reader: &mut SettingsReader,
) {
    for folder in children(&user_folder.join("skills")) {
        if Locations::within(&folder, CLAUDE_MANIFEST).is_file() {
            let manifest = read_manifest(&folder, reader);
            let name = manifest.name.clone().unwrap_or_else(|| file_name(&folder));
            let plugin = Plugin {
                id: &format!("{name}@skills-dir"),
                folder: &folder,
                entry: &Entry::default(),
            };
            let known = setup.roots.len();
            plugin.add_to(setup, &manifest, layers);
            // The folder itself is loaded once, as the user's own skill.
            let added = setup.roots.split_off(known);
            let inner = added.into_iter().filter(|root| root.path != folder);
            setup.roots.extend(inner);
        }
    }
}

fn read_manifest(plugin: &Path, reader: &mut SettingsReader) -> PluginManifest {
    reader.json(&Locations::within(plugin, CLAUDE_MANIFEST), Dialect::Strict)
}

struct Plugin<'a> {
    id: &'a str,
    folder: &'a Path,
    entry: &'a Entry,
}

impl Plugin<'_> {
    fn add_to(&self, setup: &mut Setup, manifest: &PluginManifest, layers: &[Layer]) {
        let off = match switch(self.id, layers) {
            Some((file, false)) => Some(file.to_owned()),
            Some((_, true)) | None => None,
        };
        let name = manifest.name.as_deref().unwrap_or(split_id(self.id).0);
        for path in self.roots(manifest) {
            let mut root = AgentRoot {
                owner: RootOwner::Plugin(self.id.to_owned()),
                prefix: Some(name.to_owned()),
                off: off.clone(),
                ..AgentRoot::new(path, setup.search)
            };
            // The plugin's own folder is named after its version.
            if root.path == self.folder && root.path.join("SKILL.md").is_file() {
                root.identity = Some(Identity::Name);
            }
            setup.roots.push(root);
        }
    }

    /// | the plugin | its skills are in |
    /// |---|---|
    /// | is the whole marketplace, whose entry lists paths | those |
    /// | has a folder `skills`, or paths in its entry or manifest | all of them |
    /// | has only a `SKILL.md` at its top | the plugin's folder |
    fn roots(&self, manifest: &PluginManifest) -> Vec<PathBuf> {
        let mut roots = self.entry.skills.within(self.folder);
        let is_whole = matches!(self.entry.relative_source.as_deref(), Some("." | "./"));
        if roots.is_empty() || !is_whole {
            roots.insert(0, self.folder.join("skills"));
        }
        roots.extend(manifest.skills.within(self.folder));
        roots.retain(|root| root.is_dir());
        if roots.is_empty() && self.folder.join("SKILL.md").is_file() {
            roots.push(self.folder.to_owned());
        }
        roots
    }
}
