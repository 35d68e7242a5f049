//! OpenCode, whose `opencode.json` adds roots and denies skills.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::settings::SettingsReader;
use super::visibility::Selector;
use super::{Behavior, Locations, Setup, Visibility};
use crate::system::json_file::Dialect;
use crate::system::words::matches_wildcards;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    skills: Skills,
    /// One action for all, or a table from tools to one action or to a table from names to actions.
    permission: Value,
    tools: Value,
    /// Each of its agents has those two as well. It starts with the one named `build`.
    agent: Value,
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
        let mut of_agent = Vec::new();
        for file in config_files(setup, locations) {
            let config: Config = reader.json(&file, Dialect::Json5);
            add_switches(setup, &config.tools, &config.permission, &file);
            of_agent.push((file, config.agent["build"].clone()));
            if !config.skills.paths.is_empty() {
                paths = config.skills.paths;
            }
        }
        for (file, agent) in of_agent {
            add_switches(setup, &agent["tools"], &agent["permission"], &file);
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
    let mut folders = vec![locations.locate_default("$XDG_CONFIG_HOME/opencode")];
    folders.extend(setup.folders.iter().rev().cloned());
    folders.extend(setup.folders.iter().map(|folder| folder.join(".opencode")));
    let files = |folder: &PathBuf| ["opencode.json", "opencode.jsonc"].map(|it| folder.join(it));
    folders.iter().flat_map(files).collect()
}

fn add_switches(setup: &mut Setup, tools: &Value, permission: &Value, file: &Path) {
    let mut switch = |selector, action: &Value| {
        let visibility = if action == "deny" || *action == false {
            Visibility::Off
        } else {
            Visibility::Listed
        };
        setup.switch(selector, visibility, file);
    };
    if permission.is_string() {
        switch(Selector::All, permission);
    }
    let rules = [tools, permission].into_iter().filter_map(Value::as_object);
    for (_, rule) in rules
        .flatten()
        .filter(|(tool, _)| matches_wildcards(tool, "skill"))
    {
        match rule.as_object() {
            Some(by_name) => {
                for (pattern, action) in by_name {
                    switch(Selector::Pattern(pattern.clone()), action);
                }
            }
            None => switch(Selector::All, rule),
        }
    }
}
