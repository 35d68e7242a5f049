//! `skillpkg.lock`: exactly what a scope has.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::Deserialize;
use skillpkg_index_format::{Dependencies, Digest, Name, Release, Version};
use toml_edit::{InlineTable, Value};

use crate::project::manifest::{Source, SourceKeys};
use crate::system::text::TextFile;
use crate::{Code, Error, Result};

const FORMAT: u64 = 1;

pub(crate) type Pins = BTreeMap<Name, Pin>;

/// One locked skill.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Block")]
pub(crate) struct Pin {
    pub name: Name,
    pub version: Version,
    pub from: Locked,
    pub tree: Digest,
    pub dependencies: Dependencies,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Locked {
    Release { registry: String, sha256: Digest, size: u64 },
    Source { source: Source, commit: Option<String> },
}

impl Pin {
    pub(crate) fn of(release: &Release, registry: &str) -> Self {
        let Release { name, version, sha256, size, tree, dependencies, .. } = release.clone();
        let from = Locked::Release { registry: registry.to_owned(), sha256, size };
        Self { name, version, from, tree, dependencies }
    }

    pub(crate) fn registry(&self) -> Option<&str> {
        match &self.from {
            Locked::Release { registry, .. } => Some(registry),
            Locked::Source { .. } => None,
        }
    }

    pub(crate) fn source(&self) -> Option<&Source> {
        match &self.from {
            Locked::Release { .. } => None,
            Locked::Source { source, .. } => Some(source),
        }
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.name, self.version)
    }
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
    #[serde(flatten)]
    source: SourceKeys,
}

impl TryFrom<Block> for Pin {
    type Error = &'static str;

    fn try_from(block: Block) -> Result<Self, &'static str> {
        let Block { name, version, tree, dependencies, commit, .. } = block;
        let is_id = |id: &String| id.len() >= 40 && id.bytes().all(|b| b.is_ascii_hexdigit());
        let from = match (block.source.into_source()?, block.registry, block.sha256, block.size) {
            (None, Some(registry), Some(sha256), Some(size)) => {
                Locked::Release { registry, sha256, size }
            }
            (Some(Source::Git { .. }), ..) if !commit.as_ref().is_some_and(is_id) => {
                return Err("a skill from git needs its whole `commit`");
            }
            (Some(source), None, ..) => Locked::Source { source, commit },
            _ => return Err("a skill needs `registry`, `sha256` and `size`, or else a source"),
        };
        Ok(Self { name, version, from, tree, dependencies })
    }
}

#[derive(Clone)]
pub(crate) struct Lockfile {
    pub file: TextFile,
    pub pins: Pins,
}

impl Lockfile {
    /// Reads a lockfile. A missing one has no pins.
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let file = TextFile::read(path, Code::BadLockfile)?;
        if let Some(line) = file.conflict_line() {
            let message = format!("{}:{line}: there is a merge conflict", path.display());
            return Err(Error::new(Code::BadLockfile, message)
                .hint("`skillpkg install --merge-lockfile` keeps the pins of both sides"));
        }
        Ok(Self { pins: if file.text.is_some() { parse(&file)? } else { Pins::new() }, file })
    }

    /// The pins of a lockfile that the user has named, which may be a pipe.
    pub(crate) fn load_other(path: &Path) -> Result<Pins> {
        parse(&TextFile::read_named(path, Code::BadLockfile)?)
    }

    /// Reads both sides of a merge conflict. Where they differ, the higher version comes first.
    pub(crate) fn load_conflicted(path: &Path) -> Result<(Self, Pins)> {
        let file = TextFile::read(path, Code::BadLockfile)?;
        let Some(text) = &file.text else { return Ok((Self::load(path)?, Pins::new())) };
        let (mut sides, mut keep) = ([String::new(), String::new()], [true, true]);
        for line in text.split_inclusive('\n') {
            match line.get(..7) {
                Some("<<<<<<<") => keep = [true, false],
                Some("|||||||") => keep = [false, false],
                Some("=======") => keep = [false, true],
                Some(">>>>>>>") => keep = [true, true],
                _ => sides.iter_mut().zip(keep).filter(|s| s.1).for_each(|s| s.0.push_str(line)),
            }
        }
        let (mut pins, mut others) = (Pins::new(), Pins::new());
        for text in sides {
            let mut side = file.clone();
            side.text = Some(text);
            for (name, pin) in parse(&side)? {
                match pins.get(&name) {
                    Some(first) if first.version >= pin.version => others.insert(name, pin),
                    _ => pins.insert(name.clone(), pin).and_then(|low| others.insert(name, low)),
                };
            }
        }
        Ok((Self { file, pins }, others))
    }

    pub(crate) fn exists(&self) -> bool {
        self.file.text.is_some()
    }
}

fn parse(file: &TextFile) -> Result<Pins> {
    #[derive(Deserialize)]
    struct Head {
        version: u64,
    }
    #[derive(Deserialize)]
    struct Whole {
        version: u64,
        #[serde(default)]
        skill: Vec<Pin>,
    }
    let restore =
        |error: Error| error.hint("restore the lockfile from git, or delete it to pin anew");
    let whole = file.toml::<Whole>();
    let format = whole.as_ref().map(|whole| whole.version);
    match format.or_else(|_| file.toml().map(|head: Head| head.version)) {
        Ok(format) if format > FORMAT => {
            return Err(crate::system::NewerFormat { path: file.path.clone(), format }.into());
        }
        _ => {}
    }
    let mut pins = Pins::new();
    for pin in whole.map_err(restore)?.skill {
        if let Some(twice) = pins.insert(pin.name.clone(), pin) {
            let message = format!("{} pins `{}` twice", file.path.display(), twice.name);
            return Err(Error::new(Code::BadLockfile, message).hint("delete one of its blocks"));
        }
    }
    Ok(pins)
}

/// The lockfile's text. It is a function of the pins alone.
pub(crate) fn render(pins: &Pins) -> String {
    let mut text = format!("# Written by skillpkg. Commit this file.\nversion = {FORMAT}\n");
    for pin in pins.values() {
        let quoted = |value: &dyn fmt::Display| Value::from(value.to_string());
        let mut keys = vec![("name", quoted(&pin.name)), ("version", quoted(&pin.version))];
        match &pin.from {
            Locked::Release { registry, sha256, size } => keys.extend([
                ("registry", quoted(registry)),
                ("sha256", quoted(sha256)),
                ("size", Value::from(*size as i64)),
            ]),
            Locked::Source { source, commit } => {
                keys.extend(source.keys().into_iter().map(|(key, value)| (key, value.into())));
                keys.extend(commit.iter().map(|commit| ("commit", quoted(commit))));
            }
        }
        let ranges = pin.dependencies.iter().map(|(name, range)| (name.as_str(), quoted(range)));
        keys.push(("tree", quoted(&pin.tree)));
        keys.push(("dependencies", InlineTable::from_iter(ranges).into()));
        text += "\n[[skill]]\n";
        text.extend(keys.iter().map(|(key, value)| format!("{key} = {value}\n")));
    }
    text
}
