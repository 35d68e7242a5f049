//! A registry as a plugin marketplace, in the layout that both Claude Code and Codex load.
//!
//! ```text
//! .claude-plugin/marketplace.json
//! plugins/<plugin>/.claude-plugin/plugin.json
//! plugins/<plugin>/.gitattributes
//! plugins/<plugin>/plugin.json
//! plugins/<plugin>/skills/<skill>/SKILL.md
//! ```
//!
//! The caller says which releases go into which plugin. The files follow from that alone.

mod branch;
mod folder;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use skillpkg_index_format::{Digest, IndexFile, Name, Release};

pub use self::branch::Rebuild;
use crate::error::{AuditError, MarketplaceError};
use crate::{Error, ErrorKind, Registry, Result, Warning};

const LIST_FILE: &str = ".claude-plugin/marketplace.json";
const PLUGINS_FOLDER: &str = "plugins";
const MANIFEST_FILE: &str = ".claude-plugin/plugin.json";
const PORTABLE_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";

/// Claude Code adds no marketplace of one of these names.
const RESERVED_NAMES: [&str; 11] = [
    "agent-skills",
    "anthropic-marketplace",
    "anthropic-plugins",
    "builtin",
    "claude-code-marketplace",
    "claude-code-plugins",
    "claude-plugins-official",
    "inline",
    "knowledge-work-plugins",
    "life-sciences",
    "skills-dir",
];

pub type Index = BTreeMap<Name, IndexFile>;

/// Picks the plugins from an index. It is asked again if the index changes meanwhile.
pub type Select<'a> = &'a mut dyn FnMut(&Index) -> Vec<Plugin>;

/// A name that both agents take for a marketplace.
#[derive(Clone)]
pub struct MarketplaceName(String);

impl MarketplaceName {
    pub fn new(text: &str) -> Result<Self> {
        let name = text.to_owned();
        let is_official =
            text.contains("official") && ["claude", "anthropic"].iter().any(|it| text.contains(it));
        if text.parse::<Name>().is_err() {
            Err(MarketplaceError::InvalidName { name }.into())
        } else if RESERVED_NAMES.contains(&text) || is_official {
            Err(MarketplaceError::ReservedName { name }.into())
        } else {
            Ok(Self(name))
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub struct Plugin {
    /// The skill or bundle that it is named after.
    pub release: Release,
    /// What gets a folder in it: that release, unless it is a bundle, and all that it needs.
    pub skills: Vec<Release>,
}

struct File {
    /// From the top of its plugin.
    path: String,
    bytes: Vec<u8>,
    executable: bool,
}

impl File {
    fn json(path: &str, value: &Value) -> Self {
        Self {
            path: path.to_owned(),
            bytes: format!("{value:#}\n").into_bytes(),
            executable: false,
        }
    }
}

/// Without it, a clone on Windows would change the skills' line endings.
fn attributes() -> File {
    File {
        path: ".gitattributes".to_owned(),
        bytes: b"* -text\n".to_vec(),
        executable: false,
    }
}

/// What was put into a marketplace.
#[derive(Default)]
pub struct Contents {
    pub plugins: usize,
    /// Each plugin that was left out because a skill of it has no `SKILL.md`, and that skill.
    pub unloadable: BTreeMap<Name, Name>,
    /// Each plugin whose index file is invalid or whose archives were not available, and why.
    pub failed: BTreeMap<Name, Error>,
    pub warning: Option<Warning>,
    /// The plugins that the branch had, and has no longer.
    pub removed: BTreeSet<String>,
    /// Whether any file of the branch has changed.
    pub has_changed: bool,
}

/// A plugin's name may have no `_`, and no two `-` in a row.
pub fn plugin_name(skill: &Name) -> String {
    let words = skill.as_str().split(['-', '_']);
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("-")
}

impl Plugin {
    pub fn name(&self) -> String {
        plugin_name(&self.release.name)
    }

    /// The agents fetch a plugin again only if its version changes, so that names the other
    /// releases in it too.
    fn version(&self) -> String {
        let version = self.release.version.to_string();
        if self.release.dependencies.is_empty() {
            return version;
        }
        let contents = self
            .skills
            .iter()
            .map(|it| format!("{} {}\n", it.name, it.tree));
        let digest = Digest::of(String::from_iter(contents)).short();
        let separator = if version.contains('+') { '.' } else { '+' };
        format!("{version}{separator}{digest}")
    }

    fn description(&self) -> &str {
        match self.release.description.trim() {
            "" => self.release.name.as_str(),
            description => description,
        }
    }

    fn manifest(&self, marketplace: &MarketplaceName) -> File {
        let manifest = json!({
            "name": self.name(),
            "version": self.version(),
            "description": self.description(),
            "author": { "name": marketplace.0 },
        });
        File::json(MANIFEST_FILE, &manifest)
    }

    fn portable_manifest(&self) -> File {
        let manifest = json!({
            "$schema": PORTABLE_SCHEMA,
            "name": self.name(),
            "version": self.version(),
            "description": self.description(),
        });
        File::json("plugin.json", &manifest)
    }
}

/// The contents of [`LIST_FILE`].
fn list(name: &MarketplaceName, plugins: &[&Plugin]) -> Value {
    let entry = |plugin: &&Plugin| {
        json!({
            "name": plugin.name(),
            "source": format!("./{PLUGINS_FOLDER}/{}", plugin.name()),
            "version": plugin.version(),
            "description": plugin.description(),
        })
    };
    json!({
        "name": name.0,
        "description": format!("The skills of the skillpkg registry {}", name.0),
        "owner": { "name": name.0 },
        "plugins": Vec::from_iter(plugins.iter().map(entry)),
    })
}

impl Registry<'_> {
    /// The plugins that `select` picks from the accepted index, and the fault of each skill whose
    /// file is invalid. Such a skill gets no plugin, and holds up no other's revocation.
    fn select_plugins(&self, select: Select) -> Result<(Vec<Plugin>, BTreeMap<Name, Error>)> {
        let mut index = Index::new();
        let mut faults = BTreeMap::new();
        self.each_record(|name, record| {
            match self.parse_record(&name, &record) {
                Ok(file) => {
                    index.insert(name, file);
                }
                Err(fault) => {
                    faults.insert(name, fault);
                }
            }
            Ok(())
        })?;
        Ok((select(&index), faults))
    }

    /// Fetches the archives of `plugins`, and hands `take` the files of each that an agent can load.
    fn each_plugin<'p>(
        &self,
        name: &MarketplaceName,
        plugins: &[&'p Plugin],
        mut take: impl FnMut(&'p Plugin, Vec<File>) -> Result<()>,
    ) -> Result<Contents> {
        let releases = plugins.iter().flat_map(|plugin| &plugin.skills);
        let releases: BTreeMap<Digest, &Release> = releases.map(|it| (it.sha256, it)).collect();
        let mut contents = Contents::default();
        // After any other failure, the archives are tried one by one.
        let mut outage = None;
        match self.download(&Vec::from_iter(releases.into_values())) {
            Ok(warning) => contents.warning = warning,
            Err(error) if error.kind() == ErrorKind::Network => outage = Some(error),
            Err(_) => {}
        }
        'plugins: for &plugin in plugins {
            self.client.checkpoint()?;
            let own_name = plugin.release.name.clone();
            let mut files = vec![
                plugin.manifest(name),
                plugin.portable_manifest(),
                attributes(),
            ];
            for release in &plugin.skills {
                let is_cached = self.client.cache().has(&release.sha256, release.size);
                let found = match &outage {
                    Some(error) if !is_cached => Err(error.clone()),
                    _ => self.skill_files(release),
                };
                match found {
                    Ok(Some(found)) => files.extend(found),
                    Ok(None) => {
                        contents.unloadable.insert(own_name, release.name.clone());
                        continue 'plugins;
                    }
                    Err(error) => {
                        contents.failed.insert(own_name, error);
                        continue 'plugins;
                    }
                }
            }
            take(plugin, files)?;
        }
        self.client.checkpoint()?;
        Ok(contents)
    }

    /// `None` if it has no `SKILL.md`.
    fn skill_files(&self, release: &Release) -> Result<Option<Vec<File>>> {
        let verified = self.archive(release)?;
        let mut archive = verified.open()?;
        let listed = archive.files()?;
        if listed.tree() != release.tree {
            let error = Error::from(AuditError::ArchiveDiffers { field: "tree" });
            return Err(error.in_release(release));
        }
        if listed.iter().all(|(path, _)| path.as_str() != "SKILL.md") {
            return Ok(None);
        }
        let mut files = Vec::new();
        for (path, record) in listed.iter() {
            files.push(File {
                path: format!("skills/{}/{path}", release.name),
                bytes: archive.read(path.as_str())?.unwrap_or_default(),
                executable: record.executable,
            });
        }
        Ok(Some(files))
    }
}
