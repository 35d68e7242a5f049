//! A repository's `.claude-plugin/marketplace.json`, which says where its author keeps the skills.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;

use super::tree::parent;
use crate::system::paths::{normalize, with_slashes};

pub(super) const FILE: &str = ".claude-plugin/marketplace.json";

#[derive(Default)]
pub(super) struct Marketplace {
    /// Each is a skill, or a folder of skills.
    folders: BTreeSet<String>,
    plugins: BTreeSet<String>,
    /// The repositories that hold its other plugins.
    pub elsewhere: Vec<String>,
}

#[derive(Deserialize)]
struct Contents {
    #[serde(default)]
    metadata: Option<Metadata>,
    #[serde(default)]
    plugins: Vec<Plugin>,
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "pluginRoot")]
    plugin_root: Option<String>,
}

#[derive(Deserialize)]
struct Plugin {
    source: Option<PluginSource>,
    skills: Option<Paths>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum PluginSource {
    Folder(String),
    Elsewhere {
        repo: Option<String>,
        url: Option<String>,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Paths {
    One(String),
    Many(Vec<String>),
}

impl Marketplace {
    pub(super) fn parse(text: &str) -> serde_json::Result<Self> {
        let contents: Contents = serde_json::from_str(text)?;
        let root = contents.metadata.and_then(|it| it.plugin_root);
        let tidy = |path: &Path| with_slashes(&normalize(path));
        let mut marketplace = Self::default();
        for plugin in contents.plugins {
            let source = match plugin.source {
                Some(PluginSource::Elsewhere { repo, url }) => {
                    marketplace.elsewhere.extend(repo.or(url));
                    continue;
                }
                Some(PluginSource::Folder(source)) => source,
                None => String::new(),
            };
            let mut skills = match plugin.skills {
                Some(Paths::One(path)) => vec![path],
                Some(Paths::Many(paths)) => paths,
                None => Vec::new(),
            };
            skills.push("skills".to_owned());
            // Authors write a source both with the root and without.
            for root in ["", root.as_deref().unwrap_or_default()] {
                let folder = Path::new(root).join(&source);
                let folders = skills.iter().map(|path| tidy(&folder.join(path)));
                marketplace.folders.extend(folders);
                marketplace.plugins.insert(tidy(&folder));
            }
        }
        Ok(marketplace)
    }

    /// `folder` starts beside `.claude-plugin`.
    pub(super) fn names(&self, folder: &str) -> bool {
        self.plugins.contains(folder)
            || self.folders.contains(folder)
            || self.folders.contains(parent(folder).unwrap_or_default())
    }
}
