//! OpenCode, whose `opencode.json` adds roots and denies skills.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::settings::SettingsReader;
use super::visibility::Selector;
use super::{Behavior, Locations, Setup, Visibility};
use crate::system::json_file::Dialect;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    skills: Skills,
    /// Its `skill` is one action for all skills, or a table from patterns to actions.
    permission: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    paths: Vec<String>,
}

pub(super) struct OpenCode;

impl Behavior for OpenCode {
    fn configure(&self, setup: &mut Setup, locations: Locations, reader: &mut SettingsReader) {
        let is_set = |name: &str| {
            let value = locations.machine.var(&format!("OPENCODE_DISABLE_{name}"));
            value.is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
        };
        if is_set("EXTERNAL_SKILLS") {
            setup.roots.retain(|root| !is_shared(&root.path));
        } else if is_set("CLAUDE_CODE") || is_set("CLAUDE_CODE_SKILLS") {
            setup
                .roots
                .retain(|root| !root.path.ends_with(".claude/skills"));
        }
        let mut singular = Vec::new();
        for root in &mut setup.roots {
            if is_shared(&root.path) {
                root.search.enters_dot_folders = true;
            } else {
                singular.push(root.path.with_file_name("skill"));
            }
        }
        singular.extend(
            setup
                .folders
                .iter()
                .map(|it| it.join(".opencode").join("skill")),
        );
        setup.add_roots(singular.into_iter().filter(|path| path.exists()));

        let mut paths = Vec::new();
        for file in config_files(setup, locations) {
            let config: Config = reader.json(&file, Dialect::Json5);
            add_switches(setup, &config.permission["skill"], &file);
            if !config.skills.paths.is_empty() {
                paths = config.skills.paths;
            }
        }
        let start = setup.start.clone();
        setup.add_roots(paths.iter().map(|it| locations.machine.expand(it, &start)));
    }
}

/// Whether it is a root that other agents read too.
fn is_shared(root: &Path) -> bool {
    root.ends_with(".claude/skills") || root.ends_with(".agents/skills")
}

/// A later one overrides an earlier one.
fn config_files(setup: &Setup, locations: Locations) -> Vec<PathBuf> {
    let mut folders = vec![locations.expect("$XDG_CONFIG_HOME/opencode")];
    folders.extend(setup.folders.iter().rev().cloned());
    folders.extend(setup.folders.iter().map(|folder| folder.join(".opencode")));
    let files = |folder: &PathBuf| ["opencode.json", "opencode.jsonc"].map(|it| folder.join(it));
    folders.iter().flat_map(files).collect()
}

fn add_switches(setup: &mut Setup, permission: &Value, file: &Path) {
    let visibility = |action: &Value| {
        if action == "deny" {
            Visibility::Off
        } else {
            Visibility::Listed
        }
    };
    if permission.is_string() {
        setup.switch(Selector::All, visibility(permission), file);
    }
    for (pattern, action) in permission.as_object().into_iter().flatten() {
        let escaped = regex::escape(pattern);
        let wildcards = escaped.replace(r"\*", ".*").replace(r"\?", ".");
        // Only a pattern that is far longer than any name can fail to compile.
        if let Ok(pattern) = Regex::new(&format!("^{wildcards}$")) {
            setup.switch(Selector::Pattern(pattern), visibility(action), file);
        }
    }
}
