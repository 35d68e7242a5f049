//! The lockfile's text.
//!
//! Teammates upgrade at different times. So a field that this version does not know is kept, and
//! a later `version` stops it. A field that older versions must not ignore needs a new `version`,
//! written only by the projects that use that field.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use skillpkg_index_format::{Dependencies, Digest, Name, Version};
use toml_edit::{InlineTable, Key, Value};

use super::{Locked, Pin, Pins};
use crate::project::errors::LockfileError;
use crate::project::manifest::{Source, SourceKeys};
use crate::skill::alias::AuthorsName;
use crate::system::text::TextFile;
use crate::system::{NewerFormat, Result};

/// What a project writes unless it uses something that the first release would ignore.
const FIRST_FORMAT: u64 = 1;
const NEWEST_FORMAT: u64 = 2;

/// What a lockfile says beside its pins.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Features {
    /// The skills that have a package lock.
    pub package_locks: BTreeSet<Name>,
    /// Whether versions that know only the first format must stop at it.
    pub needs_format_2: bool,
}

/// The fields that a later skillpkg wrote.
#[derive(Clone, Default)]
pub(super) struct UnknownFields {
    top: toml::Table,
    skills: BTreeMap<Name, toml::Table>,
}

impl UnknownFields {
    pub(super) fn is_empty(&self) -> bool {
        self.top.is_empty() && self.skills.is_empty()
    }

    /// Adds the top-level fields of `other` that are not here yet.
    pub(super) fn merge_top(&mut self, other: &Self) {
        add_missing(&mut self.top, &other.top);
    }

    /// Adds the fields that `other` has for a skill, and that are not here yet.
    pub(super) fn merge_skill(&mut self, name: &Name, other: &Self) {
        if let Some(fields) = other.skills.get(name) {
            add_missing(self.skills.entry(name.clone()).or_default(), fields);
        }
    }
}

fn add_missing(table: &mut toml::Table, other: &toml::Table) {
    for (key, value) in other {
        table.entry(key).or_insert_with(|| value.clone());
    }
}

#[derive(Deserialize)]
struct Head {
    version: u64,
}

#[derive(Deserialize)]
struct Document {
    version: u64,
    #[serde(default)]
    skill: Vec<Entry>,
    #[serde(flatten)]
    unknown: toml::Table,
}

#[derive(Deserialize)]
#[serde(try_from = "Block")]
struct Entry {
    pin: Pin,
    package_lock: bool,
    unknown: toml::Table,
}

#[derive(Deserialize)]
struct Block {
    name: Name,
    version: Version,
    registry: Option<String>,
    sha256: Option<Digest>,
    size: Option<u64>,
    commit: Option<String>,
    tree: Digest,
    #[serde(default)]
    dependencies: Dependencies,
    #[serde(default)]
    bundle: bool,
    skill: Option<AuthorsName>,
    #[serde(rename = "patch-sha256")]
    patch: Option<Digest>,
    #[serde(rename = "installed-tree")]
    installed_tree: Option<Digest>,
    #[serde(default, rename = "package-lock")]
    package_lock: bool,
    #[serde(flatten)]
    source: SourceKeys,
    #[serde(flatten)]
    unknown: toml::Table,
}

impl TryFrom<Block> for Entry {
    type Error = &'static str;

    fn try_from(block: Block) -> Result<Self, &'static str> {
        let Block {
            name,
            version,
            tree,
            dependencies,
            commit,
            package_lock,
            unknown,
            ..
        } = block;
        let from = match (
            block.source.into_source()?,
            block.registry,
            block.sha256,
            block.size,
        ) {
            (None, Some(registry), Some(sha256), Some(size)) => Locked::Release {
                registry,
                sha256,
                size,
            },
            (Some(Source::Git { .. }), ..) if !commit.as_deref().is_some_and(is_commit_id) => {
                return Err("a skill from git needs its whole `commit`");
            }
            (Some(source), None, ..) => Locked::Source { source, commit },
            _ => return Err("a skill needs `registry`, `sha256` and `size`, or else a source"),
        };
        if block.installed_tree.is_some() != (block.patch.is_some() || block.skill.is_some()) {
            return Err("`installed-tree` goes together with `patch-sha256` or `skill`");
        }
        Ok(Self {
            pin: Pin {
                name,
                version,
                from,
                tree,
                dependencies,
                is_bundle: block.bundle,
                alias_of: block.skill,
                patch: block.patch,
                installed_tree: block.installed_tree,
            },
            package_lock,
            unknown,
        })
    }
}

fn is_commit_id(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[derive(Default)]
pub(super) struct Parsed {
    pub pins: Pins,
    pub features: Features,
    pub unknown: UnknownFields,
}

pub(super) fn parse(file: &TextFile) -> Result<Parsed> {
    let document: Document = match file.toml() {
        Ok(document) => document,
        Err(error) => {
            // A later format need not have this one's shape.
            if let Ok(Head { version }) = file.toml() {
                check_format(file, version)?;
            }
            return Err(LockfileError::Syntax(error).into());
        }
    };
    check_format(file, document.version)?;
    let mut pins = Pins::new();
    let mut features = Features {
        package_locks: BTreeSet::new(),
        needs_format_2: document.version > FIRST_FORMAT,
    };
    let mut unknown = UnknownFields {
        top: document.unknown,
        skills: BTreeMap::new(),
    };
    for entry in document.skill {
        let name = entry.pin.name.clone();
        if pins.insert(name.clone(), entry.pin).is_some() {
            return Err(LockfileError::PinnedTwice {
                path: file.path.clone(),
                name,
            }
            .into());
        }
        if entry.package_lock {
            features.package_locks.insert(name.clone());
        }
        if !entry.unknown.is_empty() {
            unknown.skills.insert(name, entry.unknown);
        }
    }
    Ok(Parsed {
        pins,
        features,
        unknown,
    })
}

fn check_format(file: &TextFile, format: u64) -> Result<(), NewerFormat> {
    if format > NEWEST_FORMAT {
        return Err(NewerFormat {
            path: file.path.clone(),
            format,
        });
    }
    Ok(())
}

/// A skill's unknown fields stay for as long as it is pinned.
pub(super) fn render(pins: &Pins, features: &Features, unknown: &UnknownFields) -> String {
    let format = if features.needs_format_2 {
        NEWEST_FORMAT
    } else {
        FIRST_FORMAT
    };
    let mut text = format!("# Written by skillpkg. Commit this file.\nversion = {format}\n");
    text += &render_unknown(&unknown.top);
    for pin in pins.values() {
        text += "\n[[skill]]\n";
        for (key, value) in fields(pin) {
            text += &format!("{key} = {value}\n");
        }
        if features.package_locks.contains(&pin.name) {
            text += "package-lock = true\n";
        }
        if let Some(fields) = unknown.skills.get(&pin.name) {
            text += &render_unknown(fields);
        }
    }
    text
}

fn render_unknown(fields: &toml::Table) -> String {
    fields
        .iter()
        .map(|(key, value)| format!("{} = {value}\n", Key::new(key)))
        .collect()
}

fn fields(pin: &Pin) -> Vec<(&'static str, Value)> {
    let mut fields = vec![
        ("name", quoted(&pin.name)),
        ("version", quoted(&pin.version)),
    ];
    match &pin.from {
        Locked::Release {
            registry,
            sha256,
            size,
        } => {
            fields.push(("registry", quoted(registry)));
            fields.push(("sha256", quoted(sha256)));
            fields.push(("size", Value::from(*size as i64)));
        }
        Locked::Source { source, commit } => {
            for (key, value) in source.keys() {
                fields.push((key, quoted(value)));
            }
            if let Some(commit) = commit {
                fields.push(("commit", quoted(commit)));
            }
        }
    }
    let ranges = pin
        .dependencies
        .iter()
        .map(|(name, range)| (name.as_str(), quoted(range)));
    fields.push(("tree", quoted(pin.tree)));
    fields.push(("dependencies", InlineTable::from_iter(ranges).into()));
    if pin.is_bundle {
        fields.push(("bundle", true.into()));
    }
    if let Some(name) = &pin.alias_of {
        fields.push(("skill", quoted(name)));
    }
    if let Some(digest) = pin.patch {
        fields.push(("patch-sha256", quoted(digest)));
    }
    if pin.alias_of.is_some() || pin.patch.is_some() {
        fields.push(("installed-tree", quoted(pin.tree_on_disk())));
    }
    fields
}

fn quoted(value: impl ToString) -> Value {
    value.to_string().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::Code;

    #[test]
    fn unknown_fields_of_every_type_are_kept() {
        let pin = Pin::example("pdf", "1.0.0");
        let known = render(
            &Pins::from([(pin.name.clone(), pin)]),
            &Features::default(),
            &UnknownFields::default(),
        );
        let text = known.replace(
            "version = 1\n",
            "version = 1\n\"a b\" = 2026-01-02T03:04:05Z\n",
        ) + "note = \"two\\nlines\"\n[skill.later]\nlist = [1, 2.5]\n[[bundle]]\nname = \"x\"\n";
        let file = TextFile::from_bytes("lock".as_ref(), text.as_bytes(), Code::BadLockfile);
        let Parsed {
            pins,
            features,
            unknown,
        } = parse(&file.unwrap()).unwrap();
        let as_table = |text: &str| text.parse::<toml::Table>().unwrap();
        assert_eq!(
            as_table(&render(&pins, &features, &unknown)),
            as_table(&text)
        );
    }
}
