//! Gemini CLI: its settings, the folders that it trusts, and its extensions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::budget::Limit;
use super::hook::OffSwitch;
use super::plugins::children;
use super::settings::SettingsReader;
use super::visibility::Selector;
use super::{
    AgentRoot, AgentWarning, Behavior, Locations, RootOwner, SessionHook, Setup, Visibility,
};
use crate::system::Machine;
use crate::system::json_file::Dialect;
use crate::system::paths::{portable, real};

const HOME: &str = "${GEMINI_CLI_HOME:-~}/.gemini";

pub(super) const HOOK: SessionHook = SessionHook {
    user_file: "${GEMINI_CLI_HOME:-~}/.gemini/settings.json",
    repository_file: None,
    dialect: Dialect::Comments,
    units_per_second: 1000,
    runs_in_sh: false,
    off_switch: Some(OffSwitch {
        pointer: "/hooksConfig/enabled",
        value_if_off: false,
        files: settings_files,
    }),
    reloads_skills: false,
    environment_file: None,
    approval: None,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    skills: Skills,
    security: Security,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    enabled: Option<bool>,
    disabled: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Security {
    folder_trust: FolderTrust,
}

#[derive(Default, Deserialize)]
struct FolderTrust {
    enabled: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Level {
    TrustFolder,
    TrustParent,
    DoNotTrust,
}

#[derive(Default, Deserialize)]
struct Extension {
    name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Installation {
    #[serde(rename = "type")]
    kind: String,
    source: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Enablement {
    overrides: Vec<String>,
}

fn project_file(start: &Path) -> PathBuf {
    start.join(".gemini").join("settings.json")
}

fn system_file(locations: Locations) -> PathBuf {
    match locations.locate("$GEMINI_CLI_SYSTEM_SETTINGS_PATH") {
        Some(file) => file,
        None => locations.locate_default("<managed gemini-cli>/settings.json"),
    }
}

fn settings_files(locations: Locations) -> Vec<PathBuf> {
    vec![
        HOOK.user_file(locations),
        project_file(locations.top()),
        system_file(locations),
    ]
}

pub(super) struct GeminiCli;

impl Behavior for GeminiCli {
    fn configure(&self, setup: &mut Setup, locations: Locations, reader: &mut SettingsReader) {
        let home = locations.locate_default(HOME);
        add_extensions(setup, &home.join("extensions"), reader);
        setup.budget.limit = Limit::Unlimited;

        let mut layers: Vec<(PathBuf, Settings)> = Vec::new();
        for file in [HOOK.user_file(locations), system_file(locations)] {
            layers.push((file.clone(), reader.json(&file, Dialect::Comments)));
        }
        let mut trust_settings = layers.iter().rev().map(|it| &it.1.security.folder_trust);
        let asks_for_trust = trust_settings.find_map(|it| it.enabled) != Some(false);
        if !asks_for_trust || check_trust(setup, &home, locations.machine, reader) {
            let file = project_file(&setup.start);
            layers.insert(1, (file.clone(), reader.json(&file, Dialect::Comments)));
        }

        for (file, settings) in &layers {
            for name in &settings.skills.disabled {
                setup.switch(Selector::NameInAnyCase(name.clone()), Visibility::Off, file);
            }
        }
        let mut switches = layers.iter().rev();
        if let Some((file, false)) = switches.find_map(|it| Some((&it.0, it.1.skills.enabled?))) {
            setup.switch_off_roots(file, |_| true);
        }
    }
}

/// Whether it reads the project's skills and settings. Where the user has not said yet, it asks,
/// and a yes is assumed.
fn check_trust(
    setup: &mut Setup,
    home: &Path,
    machine: &Machine,
    reader: &mut SettingsReader,
) -> bool {
    if machine.var("GEMINI_CLI_TRUST_WORKSPACE") == Some("true") {
        return true;
    }
    let file = home.join("trustedFolders.json");
    let rules: BTreeMap<String, Level> = reader.json(&file, Dialect::Comments);
    let covering = rules.iter().filter(|(rule, trust)| {
        let mut folder = PathBuf::from(rule);
        if **trust == Level::TrustParent {
            folder.pop();
        }
        setup.start.starts_with(real(&folder))
    });
    match covering.max_by_key(|(rule, _)| rule.len()) {
        Some((_, Level::DoNotTrust)) => {
            setup.switch_off_roots(&file, |root| root.in_project);
            return false;
        }
        None if setup
            .roots
            .iter()
            .any(|it| it.in_project && it.path.exists()) =>
        {
            let agent = reader.agent.to_owned();
            reader
                .diagnostics
                .note(AgentWarning::AsksForTrust { agent });
        }
        Some(_) | None => {}
    }
    true
}

fn add_extensions(setup: &mut Setup, extensions: &Path, reader: &mut SettingsReader) {
    let file = extensions.join("extension-enablement.json");
    let enablement: BTreeMap<String, Enablement> = reader.json(&file, Dialect::Strict);
    for mut folder in children(extensions).into_iter().filter(|it| it.is_dir()) {
        let record = folder.join(".gemini-extension-install.json");
        let installation: Installation = reader.json(&record, Dialect::Strict);
        if installation.kind == "link" {
            folder = installation.source;
        }
        let manifest: Extension =
            reader.json(&folder.join("gemini-extension.json"), Dialect::Strict);
        let path = folder.join("skills");
        if let Some(name) = manifest.name
            && path.is_dir()
        {
            let mut root = AgentRoot::new(path, setup.search);
            if enablement
                .get(&name)
                .is_some_and(|it| it.is_off_in(&setup.start))
            {
                root.off = Some(file.clone());
            }
            root.owner = RootOwner::Plugin(name);
            setup.roots.push(root);
        }
    }
}

impl Enablement {
    /// A rule is a folder between slashes, with `!` before it for off and `*` after it to include
    /// the folders below. The last that fits counts.
    fn is_off_in(&self, folder: &Path) -> bool {
        let folder = format!("/{}/", portable(folder).trim_matches('/'));
        let fits = |rule: &&String| {
            let rule = rule.trim_start_matches('!');
            match rule.strip_suffix('*') {
                Some(parent) => folder.starts_with(parent),
                None => folder == rule,
            }
        };
        let last = self.overrides.iter().rfind(fits);
        last.is_some_and(|rule| rule.starts_with('!'))
    }
}
