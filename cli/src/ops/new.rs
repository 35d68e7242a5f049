//! `new`: a skill from a template.

use std::io::Write;
use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::Serialize;
use skillpkg_index_format::Name;

use super::errors::FolderExists;
use crate::system::copy::is_occupied;
use crate::system::{Result, platform};

#[derive(Clone, Copy)]
pub enum Template {
    Plain,
    Python,
    Node,
    AgentCode,
    Bundle,
}

#[derive(Serialize)]
pub struct Created {
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    pub files: Vec<&'static str>,
}

/// The entry files are stored as `entry.md`, so that no agent takes a template for a skill.
fn files(template: Template) -> &'static [(&'static str, &'static str)] {
    match template {
        Template::Plain => &[("SKILL.md", include_str!("../../templates/plain/entry.md"))],
        Template::Bundle => &[("SKILL.md", include_str!("../../templates/bundle/entry.md"))],
        Template::Python => &[
            ("SKILL.md", include_str!("../../templates/python/entry.md")),
            (
                "requirements.txt",
                include_str!("../../templates/python/requirements.txt"),
            ),
            (
                "scripts/main.py",
                include_str!("../../templates/python/scripts/main.py"),
            ),
        ],
        Template::Node => &[
            ("SKILL.md", include_str!("../../templates/node/entry.md")),
            (
                "package.json",
                include_str!("../../templates/node/package.json"),
            ),
            (
                "scripts/main.mjs",
                include_str!("../../templates/node/scripts/main.mjs"),
            ),
        ],
        Template::AgentCode => &[
            (
                "skill.md",
                include_str!("../../templates/agent-code/entry.md"),
            ),
            (
                "skill.py",
                include_str!("../../templates/agent-code/skill.py"),
            ),
        ],
    }
}

pub fn new(parent: &Path, name: &Name, template: Template) -> Result<Created> {
    let path = parent.join(name.as_str());
    if is_occupied(&path) {
        return Err(FolderExists(path).into());
    }
    for (file, text) in files(template) {
        let text = text
            .replace("IDENTIFIER", &name.as_str().replace('-', "_"))
            .replace("NAME", name.as_str());
        let file = path.join(file);
        fs::create_dir_all(file.parent().unwrap_or(&path))?;
        platform::create(&file, text.starts_with("#!"))?.write_all(text.as_bytes())?;
    }
    Ok(Created {
        path,
        files: files(template).iter().map(|(file, _)| *file).collect(),
    })
}
