//! A plugin's manifest, in the form that Claude Code and Codex share.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::system::paths::normalize;

pub(super) const CLAUDE_MANIFEST: &str = ".claude-plugin/plugin.json";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PluginManifest {
    pub name: Option<String>,
    pub skills: Paths,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a path or a list of paths")]
pub(super) enum Paths {
    One(String),
    Many(Vec<String>),
}

impl Default for Paths {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Paths {
    /// The agents ignore a path that leaves the plugin.
    pub(super) fn within(&self, plugin: &Path) -> Vec<PathBuf> {
        let paths = match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Many(paths) => paths,
        };
        let paths = paths.iter().map(|path| normalize(&plugin.join(path)));
        paths.filter(|path| path.starts_with(plugin)).collect()
    }
}

/// The plugin's name and the marketplace's, from an id such as `pdf@team`.
pub(super) fn split_id(id: &str) -> (&str, &str) {
    id.rsplit_once('@').unwrap_or((id, ""))
}

/// What is in `folder`, in the order of the names. An agent takes one that it cannot read for empty.
pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
