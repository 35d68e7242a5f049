//! OpenClaw, whose `openclaw.json` moves its workspace, adds roots and switches skills off.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::settings::SettingsReader;
use super::visibility::Selector;
use super::{Behavior, Locations, Setup, Visibility};
use crate::skill::SkillFolder;
use crate::system::json_file::Dialect;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    agents: Agents,
    skills: Skills,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Agents {
    defaults: Defaults,
}

#[derive(Default, Deserialize)]
struct Defaults {
    workspace: Option<String>,
    /// The only skills that it may use.
    skills: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    entries: BTreeMap<String, Entry>,
    load: Load,
}

#[derive(Deserialize)]
struct Entry {
    enabled: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Load {
    extra_dirs: Vec<String>,
}

pub(super) struct OpenClaw;

impl Behavior for OpenClaw {
    /// It heeds only those under its own key of `metadata`.
    fn checks_requirements(&self, folder: SkillFolder) -> bool {
        let yaml = &folder.skill.head.yaml;
        let keys = ["openclaw:", "openclaw\":", "clawdbot:", "clawdbot\":"];
        keys.iter().any(|key| yaml.contains(key))
    }

    fn configure(&self, setup: &mut Setup, locations: Locations, reader: &mut SettingsReader) {
        let machine = locations.machine;
        let state = locations.locate_default("${OPENCLAW_STATE_DIR:-~/.openclaw}");
        let file = locations.locate("$OPENCLAW_CONFIG_PATH");
        let file = file.unwrap_or_else(|| state.join("openclaw.json"));
        let Config { agents, skills } = reader.json(&file, Dialect::Json5);

        if state != machine.home.join(".openclaw") {
            let personal = locations.locate_default("~/.agents/skills");
            setup.roots.retain(|root| root.path != personal);
        }
        if let Some(workspace) = &agents.defaults.workspace {
            let workspace = machine.expand(workspace, &setup.start);
            for root in &mut setup.roots {
                if let Ok(inside) = root.path.strip_prefix(state.join("workspace")) {
                    root.path = workspace.join(inside);
                }
            }
        }
        let start = setup.start.clone();
        setup.add_roots(
            skills
                .load
                .extra_dirs
                .iter()
                .map(|it| machine.expand(it, &start)),
        );

        if let Some(allowed) = agents.defaults.skills {
            setup.switch(Selector::All, Visibility::Off, &file);
            for name in allowed {
                setup.switch(Selector::Name(name), Visibility::Listed, &file);
            }
        }
        for (name, entry) in skills.entries {
            if entry.enabled == Some(false) {
                setup.switch(Selector::Name(name), Visibility::Off, &file);
            }
        }
    }
}
