//! Codex: its layers of `config.toml`, its plugins, and the room in its list of skills.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillpkg_index_format::Version;
use skillpkg_registry::checkout;

use super::budget::{Budget, Limit, ListEntry};
use super::plugins::{CLAUDE_MANIFEST, PluginManifest, children, split_id};
use super::settings::{SettingsReader, read_yaml};
use super::visibility::Selector;
use super::{AgentRoot, Behavior, Locations, RootOwner, Search, SessionHook, Setup, Visibility};
use crate::skill::SkillFolder;
use crate::system::Code;
use crate::system::json_file::Dialect;
use crate::system::paths::{file_name, real, relative};
use crate::system::text::TextFile;

const HOME: &str = "${CODEX_HOME:-~/.codex}";
const MANIFESTS: [&str; 2] = [".codex-plugin/plugin.json", CLAUDE_MANIFEST];

pub(super) const HOOK: SessionHook = SessionHook {
    user_file: "${CODEX_HOME:-~/.codex}/hooks.json",
    repository_file: None,
    dialect: Dialect::Strict,
    units_per_second: 1,
    runs_in_sh: false,
    off_switch: None,
    reloads_skills: false,
    environment_file: None,
    approval: Some("start it, type `/hooks`, and trust the new hook"),
};

/// That of its default model, in tokens. The list may take 2% of it.
const CONTEXT_WINDOW: usize = 272_000;
const LARGEST_BUDGET: usize = 10_000;
const BYTES_PER_TOKEN: usize = 4;
const LONGEST_DESCRIPTION: usize = 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    skills: Skills,
    plugins: BTreeMap<String, Enabled>,
    features: Features,
    projects: BTreeMap<PathBuf, Project>,
    project_root_markers: Option<Vec<String>>,
    model_context_window: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    config: Vec<SkillEntry>,
    bundled: Enabled,
    include_instructions: Option<bool>,
    max_context_tokens: Option<usize>,
}

#[derive(Deserialize)]
struct SkillEntry {
    name: Option<String>,
    path: Option<String>,
    enabled: bool,
}

#[derive(Default, Deserialize)]
struct Enabled {
    enabled: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Features {
    plugins: Option<bool>,
    omit_skill_descriptions: Option<bool>,
}

#[derive(Deserialize)]
struct Project {
    trust_level: Option<String>,
}

/// The files of settings. A later one overrides an earlier one.
struct Layers(Vec<(PathBuf, Config)>);

impl Layers {
    /// The last value of a setting, and its file.
    fn last<T>(&self, get: impl Fn(&Config) -> Option<T>) -> Option<(T, &Path)> {
        let mut layers = self.0.iter().rev();
        layers.find_map(|(file, config)| Some((get(config)?, file.as_path())))
    }

    fn value<T>(&self, get: impl Fn(&Config) -> Option<T>) -> Option<T> {
        Some(self.last(get)?.0)
    }

    /// The file that has the last word on a setting, if that word is `false`.
    fn turning_off(&self, get: impl Fn(&Config) -> Option<bool>) -> Option<&Path> {
        match self.last(get)? {
            (false, file) => Some(file),
            (true, _) => None,
        }
    }
}

pub(super) struct Codex;

impl Behavior for Codex {
    /// It is for `configure` to say if the settings cannot be read.
    fn highest_folder<'p>(&self, start: &'p Path, locations: Locations) -> Option<&'p Path> {
        let file = TextFile::read(
            &locations.locate_default(HOME).join("config.toml"),
            Code::Io,
        )
        .ok()?;
        let markers = file.toml::<Config>().ok()?.project_root_markers?;
        let has_marker = |folder: &&Path| markers.iter().any(|it| folder.join(it).exists());
        Some(start.ancestors().find(has_marker).unwrap_or(start))
    }

    fn configure(&self, setup: &mut Setup, locations: Locations, reader: &mut SettingsReader) {
        let home = locations.locate_default(HOME);
        let system_file = locations.locate_default("<managed codex>/config.toml");
        let user_file = home.join("config.toml");
        let user: Config = reader.toml(&user_file);
        add_switches(setup, &user, &user_file, locations);
        let project_files = trusted_project_files(setup, &user);
        let mut layers = Layers(vec![(system_file.clone(), reader.toml(&system_file))]);
        layers.0.push((user_file, user));
        for file in project_files {
            layers.0.push((file.clone(), reader.toml(&file)));
        }

        for root in &mut setup.roots {
            root.prefix = name_of_plugin_around(&root.path);
        }
        add_plugins(setup, &home, &layers, reader);
        if let Some(file) = layers.turning_off(|it| it.features.plugins) {
            setup.switch_off_roots(file, |root| root.plugin().is_some());
        }
        if let Some(file) = layers.turning_off(|it| it.skills.bundled.enabled) {
            setup.switch_off_roots(file, |root| root.path.ends_with(".system"));
        }
        if let Some(file) = layers.turning_off(|it| it.skills.include_instructions) {
            setup.switch_off_roots(file, |_| true);
        }
        setup.budget = budget(&layers);
    }

    /// A skill that has a plugin's manifest, or is a link into a plugin, is named as that plugin's.
    fn prefix(&self, root: &AgentRoot, folder: SkillFolder) -> Option<String> {
        let may_differ =
            folder.path.is_symlink() || folder.files.iter().any(|name| name.ends_with("-plugin"));
        if may_differ && root.plugin().is_none() {
            return name_of_plugin_around(folder.path);
        }
        root.prefix.clone()
    }

    /// It counts whole tokens, and names each root by a short alias.
    fn cost(&self, entry: ListEntry, budget: &Budget) -> usize {
        let mut description = entry.description(budget);
        if !description.is_empty() {
            description.push(' ');
        }
        let folder = relative(entry.folder.path, &entry.root.path);
        let folder = folder.trim_start_matches("./");
        let name = &entry.standing.name;
        let line = format!("- {name}: {description}(file: r0/{folder}/SKILL.md)\n");
        line.len().next_multiple_of(BYTES_PER_TOKEN)
    }
}

/// Only the user's own file can switch a skill.
fn add_switches(setup: &mut Setup, user: &Config, file: &Path, locations: Locations) {
    for entry in &user.skills.config {
        let selector = match (&entry.name, &entry.path) {
            (Some(name), None) => Selector::Name(name.trim().to_owned()),
            (None, Some(path)) => {
                let base = file.parent().unwrap_or(file);
                Selector::File(real(&locations.machine.expand(path, base)))
            }
            _ => continue,
        };
        let visibility = if entry.enabled {
            Visibility::Listed
        } else {
            Visibility::Off
        };
        setup.switch(selector, visibility, file);
    }
}

/// From the top of the repository down.
fn trusted_project_files(setup: &Setup, user: &Config) -> Vec<PathBuf> {
    let is_trusted = |folder: &Path| {
        let project = user.projects.get(folder)?;
        Some(project.trust_level.as_deref() == Some("trusted"))
    };
    let repository = checkout::main_top(&setup.start).and_then(|main| is_trusted(&main));
    let mut files = Vec::new();
    for folder in setup.folders.iter().rev() {
        if is_trusted(folder).or(repository) == Some(true) {
            files.push(folder.join(".codex").join("config.toml"));
        }
    }
    files
}

fn add_plugins(setup: &mut Setup, home: &Path, layers: &Layers, reader: &mut SettingsReader) {
    let mut ids: Vec<&String> = layers.0.iter().flat_map(|it| it.1.plugins.keys()).collect();
    ids.sort();
    ids.dedup();
    for id in ids {
        let (name, marketplace) = split_id(id);
        let cache = home.join("plugins").join("cache");
        let Some(folder) = active_version(&cache.join(marketplace).join(name)) else {
            continue;
        };
        // The portable manifest has no paths, and allows no groups.
        let is_portable = folder.join("plugin.json").is_file();
        let (manifest, search) = match manifest_in(&folder) {
            Some(file) if !is_portable => (reader.json(&file, Dialect::Strict), setup.search),
            _ => (PluginManifest::default(), Search::groups(1)),
        };
        let mut paths = manifest.skills.within(&folder);
        if paths.is_empty() {
            paths.push(folder.join("skills"));
        }
        let off = layers.turning_off(|it| it.plugins.get(id)?.enabled);
        for path in paths.into_iter().filter(|path| path.is_dir()) {
            setup.roots.push(AgentRoot {
                owner: RootOwner::Plugin(id.clone()),
                prefix: Some(manifest.name.as_deref().unwrap_or(name).to_owned()),
                off: off.map(Path::to_owned),
                ..AgentRoot::new(path, search)
            });
        }
    }
}

/// The folder `local` if there is one, and otherwise that of the highest version.
fn active_version(plugin: &Path) -> Option<PathBuf> {
    let versions = children(plugin).into_iter().filter(|path| path.is_dir());
    versions.max_by_key(|path| {
        let name = file_name(path);
        (name == "local", Version::lenient(&name).ok())
    })
}

fn manifest_in(folder: &Path) -> Option<PathBuf> {
    let mut files = MANIFESTS.iter().map(|it| Locations::within(folder, it));
    files.find(|file| file.is_file())
}

/// Codex passes over a manifest that it cannot read.
fn name_of_plugin_around(path: &Path) -> Option<String> {
    real(path).ancestors().find_map(|folder| {
        let file = TextFile::read(&manifest_in(folder)?, Code::Io).ok()?;
        let manifest: PluginManifest = file.json(Dialect::Strict).ok()?;
        Some(manifest.name.unwrap_or_else(|| file_name(folder)))
    })
}

fn budget(layers: &Layers) -> Budget {
    let window = layers.value(|it| it.model_context_window);
    let tokens = match layers.value(|it| it.skills.max_context_tokens) {
        Some(tokens) => tokens.min(LARGEST_BUDGET),
        None => window.unwrap_or(CONTEXT_WINDOW) / 50,
    };
    let omits = layers.value(|it| it.features.omit_skill_descriptions) != Some(false);
    Budget {
        limit: Limit::Characters(tokens * BYTES_PER_TOKEN),
        reserved: 0,
        longest_description: Some(if omits { 0 } else { LONGEST_DESCRIPTION }),
    }
}

/// Codex passes over an `agents/openai.yaml` that it cannot read.
pub(super) fn forbids_implicit_invocation(folder: SkillFolder) -> bool {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Metadata {
        policy: Policy,
    }
    #[derive(Default, Deserialize)]
    struct Policy {
        allow_implicit_invocation: Option<bool>,
    }
    if !folder.files.iter().any(|name| name == "agents") {
        return false;
    }
    let metadata = read_yaml::<Metadata>(&folder.path.join("agents").join("openai.yaml"));
    metadata.is_ok_and(|it| it.policy.allow_implicit_invocation == Some(false))
}
