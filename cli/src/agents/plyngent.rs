//! Plyngent, whose `plyngent.toml` decides its roots.

use std::path::PathBuf;

use serde::Deserialize;
use skillpkg_index_format::Name;

use super::folders::own_folder;
use super::{Agent, Behavior, Locations};
use crate::skill::SkillFolder;
use crate::system::text::TextFile;
use crate::system::{Code, Result};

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
    fn configured_roots(&self, locations: Locations) -> Result<Option<Vec<PathBuf>>> {
        let Locations { machine, project } = locations;
        let folder = own_folder(machine, "plyngent");
        let Config { skills } = TextFile::read(&folder.join("plyngent.toml"), Code::Io)?.toml()?;
        if !skills.enabled {
            return Ok(Some(Vec::new()));
        }
        let base = project.unwrap_or(&machine.cwd);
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
                if let Some(project) = project
                    && skills.include_project_roots
                {
                    roots.push(project.join(".claude").join("skills"));
                }
            }
        }
        Ok(Some(roots))
    }

    /// It must be able to read the frontmatter, and allows no `_` in a name.
    fn accepts_name(&self, agent: &Agent, folder: SkillFolder) -> bool {
        let is_allowed = |name: &String| name.parse::<Name>().is_ok() && !name.contains('_');
        folder.skill.head.name.as_ref().is_some_and(is_allowed)
            && agent.violations(folder.skill, folder.files).is_empty()
    }
}
