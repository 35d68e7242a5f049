//! Plyngent's roots, which its `plyngent.toml` decides.

use std::path::PathBuf;

use serde::Deserialize;

use crate::system::text::TextFile;
use crate::{Code, Context, Result};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    skills: Skills,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    enabled: Option<bool>,
    paths: Vec<String>,
    discover: Option<Vec<String>>,
    include_project_roots: Option<bool>,
}

pub(super) fn roots(context: &Context) -> Result<Vec<PathBuf>> {
    let machine = context.machine;
    let folder = super::own_folder(machine, "plyngent");
    let file = TextFile::read(&folder.join("plyngent.toml"), Code::Io)?;
    let Config { skills } = file.toml()?;
    if skills.enabled == Some(false) {
        return Ok(Vec::new());
    }
    let base = context.project.unwrap_or(&machine.cwd);
    let mut roots: Vec<PathBuf> =
        skills.paths.iter().map(|path| machine.expand(path, base)).collect();
    let discover = skills.discover.unwrap_or_else(|| vec!["plyngent".into(), "claude".into()]);
    let project = context.project.filter(|_| skills.include_project_roots != Some(false));
    for kind in &discover {
        match kind.as_str() {
            "plyngent" => roots.push(folder.join("skills")),
            "claude" => {
                roots.push(machine.home.join(".claude/skills"));
                roots.extend(project.map(|project| project.join(".claude/skills")));
            }
            _ => {}
        }
    }
    Ok(roots)
}
