//! Plyngent, whose `plyngent.toml` decides its roots.

use std::path::PathBuf;

use serde::Deserialize;
use skillpkg_index_format::Name;

use super::folders::own_folder;
use super::settings::SettingsReader;
use super::{Agent, Behavior, Locations, Setup};
use crate::skill::SkillFolder;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    skills: Skills,
}

#[derive(Deserialize)]
#[serde(default)]
struct Skills {
    enabled: bool,
    paths: Vec<String>,
    discover: Vec<String>,
    include_project_roots: bool,
}

impl Default for Skills {
    fn default() -> Self {
        Self {
            enabled: true,
            paths: Vec::new(),
            discover: vec!["plyngent".to_owned(), "claude".to_owned()],
            include_project_roots: true,
        }
    }
}

pub(super) struct Plyngent;

impl Behavior for Plyngent {
    fn configure(&self, setup: &mut Setup, locations: Locations, reader: &mut SettingsReader) {
        let Locations { machine, project } = locations;
        let folder = own_folder(machine, "plyngent");
        let Config { skills } = reader.toml(&folder.join("plyngent.toml"));
        if !skills.enabled {
            setup.roots.clear();
            return;
        }
        let base = &setup.start;
        let mut roots: Vec<PathBuf> = skills
            .paths
            .iter()
            .map(|path| machine.expand(path, base))
            .collect();
        for kind in &skills.discover {
            if kind == "plyngent" {
                roots.push(folder.join("skills"));
            } else if kind == "claude" {
                roots.push(machine.home.join(".claude").join("skills"));
                if project.is_some() && skills.include_project_roots {
                    roots.push(base.join(".claude").join("skills"));
                }
            }
        }
        setup.replace_roots(roots);
    }

    /// It must be able to read the frontmatter, and allows no `_` in a name.
    fn accepts_name(&self, agent: &Agent, folder: SkillFolder) -> bool {
        let is_allowed = |name: &String| name.parse::<Name>().is_ok() && !name.contains('_');
        folder.skill.head.name.as_ref().is_some_and(is_allowed)
            && agent.violations(folder.skill, folder.files).is_empty()
    }
}
