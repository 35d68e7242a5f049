//! Claude Code: its layers of settings, and what they do to its skills.

mod budget;
mod plugins;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillpkg_registry::checkout;

use super::budget::{Budget, ListEntry};
use super::hook::OffSwitch;
use super::plugins::children;
use super::settings::SettingsReader;
use super::visibility::Selector;
use super::{AgentRoot, Behavior, Locations, RootOwner, SessionHook, Setup, Visibility};
use crate::system::json_file::Dialect;

const USER_FOLDER: &str = "${CLAUDE_CONFIG_DIR:-~/.claude}";
const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

pub(super) const HOOK: SessionHook = SessionHook {
    user_file: "${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json",
    repository_file: Some(LOCAL_SETTINGS),
    dialect: Dialect::Strict,
    units_per_second: 1,
    runs_in_sh: true,
    off_switch: Some(OffSwitch {
        pointer: "/disableAllHooks",
        value_if_off: true,
        files: settings_files,
    }),
    reloads_skills: true,
    environment_file: Some("CLAUDE_ENV_FILE"),
    approval: None,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    skill_overrides: BTreeMap<String, Override>,
    /// A list holds versions, and means that the plugin is on.
    enabled_plugins: BTreeMap<String, serde_json::Value>,
    /// `true`, or the kinds of things that only plugins may supply.
    strict_plugin_only_customization: serde_json::Value,
    skill_listing_budget_fraction: Option<f64>,
    skill_listing_max_desc_chars: Option<usize>,
    disable_bundled_skills: Option<bool>,
    model: Option<String>,
    permissions: Permissions,
    env: BTreeMap<String, serde_json::Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Permissions {
    deny: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Override {
    On,
    NameOnly,
    UserInvocableOnly,
    Off,
}

impl From<Override> for Visibility {
    fn from(value: Override) -> Self {
        match value {
            Override::On => Self::Listed,
            Override::NameOnly => Self::NameOnly,
            Override::UserInvocableOnly => Self::Unlisted,
            Override::Off => Self::Off,
        }
    }
}

/// One settings file. A later one overrides an earlier one.
struct Layer {
    file: PathBuf,
    settings: Settings,
    is_managed: bool,
}

impl Layer {
    /// Whether it allows only the skills of plugins and of the administrator.
    fn allows_only_plugins(&self) -> bool {
        let value = &self.settings.strict_plugin_only_customization;
        let kinds = value.as_array().map_or(&[][..], Vec::as_slice);
        self.is_managed && (*value == true || kinds.iter().any(|kind| kind == "skills"))
    }
}

/// The shared settings count only in the folder where it starts. The personal ones at the top of
/// the repository count in all its folders and worktrees.
fn own_files(start: &Path, locations: Locations) -> Vec<PathBuf> {
    let mut own = vec![
        HOOK.user_file(locations),
        start.join(".claude").join("settings.json"),
        Locations::within(start, LOCAL_SETTINGS),
    ];
    if let Some(main) = checkout::main_top(start) {
        own.push(Locations::within(&main, LOCAL_SETTINGS));
    }
    own.dedup();
    own
}

fn managed_files(locations: Locations) -> Vec<PathBuf> {
    let folder = locations.locate_default("<managed claude-code>");
    let mut managed = children(&folder.join("managed-settings.d"));
    managed.retain(|file| file.extension().is_some_and(|it| it == "json"));
    managed.insert(0, folder.join("managed-settings.json"));
    managed
}

fn settings_files(locations: Locations) -> Vec<PathBuf> {
    [
        own_files(locations.top(), locations),
        managed_files(locations),
    ]
    .concat()
}

fn read_layers(start: &Path, locations: Locations, reader: &mut SettingsReader) -> Vec<Layer> {
    let (own, managed) = (own_files(start, locations), managed_files(locations));
    let mut layers = Vec::new();
    for (files, is_managed) in [(own, false), (managed, true)] {
        for file in files {
            layers.push(Layer {
                settings: reader.json(&file, Dialect::Strict),
                file,
                is_managed,
            });
        }
    }
    layers
}

/// A worktree that has no skills at its top gets those of the main checkout.
fn add_main_checkout(setup: &mut Setup) {
    let root_in = |folder: &Path| folder.join(".claude").join("skills");
    if let Some(top) = checkout::top(&setup.start)
        && !root_in(top).exists()
        && let Some(main) = checkout::main_top(top)
        && root_in(&main).exists()
    {
        setup.add_roots([root_in(&main)]);
    }
}

pub(super) struct ClaudeCode;

impl Behavior for ClaudeCode {
    fn configure(&self, setup: &mut Setup, locations: Locations, reader: &mut SettingsReader) {
        let layers = read_layers(&setup.start, locations, reader);
        add_main_checkout(setup);
        for Layer { file, settings, .. } in &layers {
            for (name, value) in &settings.skill_overrides {
                setup.switch(Selector::OwnName(name.clone()), (*value).into(), file);
            }
        }
        let user_folder = locations.locate_default(USER_FOLDER);
        plugins::add_installed(setup, &user_folder, &layers, reader);
        if let Some(layer) = layers.iter().find(|layer| layer.allows_only_plugins()) {
            setup.switch_off_roots(&layer.file, |root: &AgentRoot| {
                root.owner == RootOwner::User
            });
        } else {
            plugins::add_those_among_skills(setup, &user_folder, &layers, reader);
        }
        for Layer { file, settings, .. } in &layers {
            let mut denied = settings.permissions.deny.iter();
            if denied.any(|rule| rule == "Skill" || rule == "Skill(*)") {
                setup.switch_off_roots(file, |_| true);
            }
        }
        setup.budget = budget::of(&layers, locations.machine);
    }

    fn cost_of_commands(&self, setup: &Setup) -> usize {
        budget::of_commands(setup)
    }

    fn cost(&self, entry: ListEntry, budget: &Budget) -> usize {
        budget::cost(entry, budget)
    }
}
