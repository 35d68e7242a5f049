//! What a skill's scripts import and start, read from their syntax trees. Nothing is ever run.
//!
//! Parsing would be most of the cost of `list`, so what is found is cached by the scripts' content.

mod errors;
mod instructions;
mod javascript;
mod known;
mod naming;
pub(crate) mod offers;
mod own_modules;
mod programs;
mod python;
#[cfg(test)]
mod tests;
mod undeclared;
mod venvs;

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use skillpkg_index_format::Digest;
use skillpkg_registry::disk;

pub(crate) use errors::{NotChecked, UndeclaredImports};
pub(crate) use javascript::is_commonjs;
pub use undeclared::Undeclared;
pub(crate) use undeclared::{Installation, NotInstalled, ThirdParty};

use super::SkillFolder;
use super::scripts::{self, Language, Script};
use crate::system::text::{decode, read_start};

/// The part of the cache that holds what was found.
pub(crate) const CACHE_PART: &str = "imports";

/// Raise this when the same script would now give other [`Facts`].
const CACHE_VERSION: u32 = 1;

/// A larger script is not parsed, and is reported as not checked.
const SCRIPT_BYTES: u64 = 2 << 20;

/// Where a package comes from: PyPI or npm.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    Python,
    Node,
}

/// An import of something that is not in the standard library. It may be the skill's own module.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Import {
    /// As it is written, such as `os.path` or `lodash/fp`.
    pub module: String,
    /// The `y` of `from x import y`.
    pub names: Vec<String>,
    pub line: usize,
    /// Whether the script goes on without it.
    pub optional: bool,
    /// The modules that the script tries if this one is missing.
    pub fallbacks: Vec<String>,
}

/// A call that starts a program.
#[derive(Serialize, Deserialize)]
struct Start {
    program: String,
    line: usize,
    /// Whether it is only for some machines, or the script expects that the program may be missing.
    is_guarded: bool,
}

/// What one piece of code does.
#[derive(Default, Serialize, Deserialize)]
struct Facts {
    imports: Vec<Import>,
    programs: Vec<Start>,
    uses_test_framework: bool,
}

/// Why a script's imports are not known.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Unparsed {
    TooLarge,
    TooComplex,
    Unreadable(String),
}

impl fmt::Display for Unparsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => write!(f, "it is over the limit of {} MiB", SCRIPT_BYTES >> 20),
            Self::TooComplex => f.write_str("it is too complex to parse"),
            Self::Unreadable(cause) => f.write_str(cause),
        }
    }
}

struct ParsedScript {
    /// Its path in the skill.
    path: String,
    ecosystem: Ecosystem,
    facts: Facts,
}

/// All of one skill's scripts, but for its tests.
pub(crate) struct Imports<'a> {
    folder: SkillFolder<'a>,
    scripts: Vec<ParsedScript>,
    pub not_checked: Vec<NotChecked>,
}

impl<'a> Imports<'a> {
    /// `cache` is the top of skillpkg's cache.
    pub(crate) fn read(folder: SkillFolder<'a>, cache: &Path) -> Self {
        let mut sources = Vec::new();
        for Script { path, language } in scripts::find(folder.path, folder.files) {
            if let Some(ecosystem) = Ecosystem::of(language) {
                let bytes = read_script(&folder.path.join(&path));
                sources.push(Source {
                    path,
                    ecosystem,
                    bytes,
                });
            }
        }
        let parsed = parse_all(&sources, cache);
        let mut imports = Self {
            folder,
            scripts: Vec::new(),
            not_checked: Vec::new(),
        };
        for (
            Source {
                path, ecosystem, ..
            },
            facts,
        ) in sources.into_iter().zip(parsed)
        {
            match facts {
                Ok(facts)
                    if facts.uses_test_framework && scripts::split(&path).1.contains("test") => {}
                Ok(facts) => imports.scripts.push(ParsedScript {
                    path,
                    ecosystem,
                    facts,
                }),
                Err(reason) => imports.not_checked.push(NotChecked { file: path, reason }),
            }
        }
        imports
    }

    /// Whether any script imports something that is not in the standard library.
    pub(crate) fn has_any(&self) -> bool {
        self.scripts.iter().any(|it| !it.facts.imports.is_empty())
    }
}

impl Ecosystem {
    fn of(language: Language) -> Option<Self> {
        match language {
            Language::Python => Some(Self::Python),
            Language::Node => Some(Self::Node),
            Language::Shell => None,
        }
    }

    fn parse(self, code: &str) -> Result<Facts, Unparsed> {
        match self {
            Self::Python => python::parse(code),
            Self::Node => javascript::parse(code),
        }
    }

    /// Its key in a manifest entry.
    pub fn key(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::Node => "node",
        }
    }
}

struct Source {
    path: String,
    ecosystem: Ecosystem,
    bytes: Result<Vec<u8>, Unparsed>,
}

fn read_script(file: &Path) -> Result<Vec<u8>, Unparsed> {
    match read_start(file, SCRIPT_BYTES + 1) {
        Ok(bytes) if bytes.len() as u64 > SCRIPT_BYTES => Err(Unparsed::TooLarge),
        Ok(bytes) => Ok(bytes),
        Err(error) => Err(Unparsed::Unreadable(error.to_string())),
    }
}

/// One result for each of `sources`. A cache that cannot be read or written costs only time.
fn parse_all(sources: &[Source], cache: &Path) -> Vec<Result<Facts, Unparsed>> {
    if sources.is_empty() {
        return Vec::new();
    }
    let mut key = format!("{CACHE_VERSION} {}", env!("CARGO_PKG_VERSION"));
    for Source { path, bytes, .. } in sources {
        match bytes {
            Ok(bytes) => key += &format!("\n{path} {}", Digest::of(bytes)),
            Err(reason) => key += &format!("\n{path} {reason}"),
        }
    }
    let file = cache.join(CACHE_PART).join(Digest::of(key).to_string());
    if let Ok(json) = std::fs::read(&file)
        && let Ok(cached) = serde_json::from_slice::<Vec<_>>(&json)
        && cached.len() == sources.len()
    {
        return cached;
    }
    let parse = |source: &Source| {
        let bytes = source.bytes.as_ref().map_err(Unparsed::clone)?;
        source.ecosystem.parse(&decode(bytes))
    };
    let parsed: Vec<_> = sources.iter().map(parse).collect();
    if let Ok(json) = serde_json::to_vec(&parsed) {
        disk::replace(&file, &json).ok();
    }
    parsed
}
