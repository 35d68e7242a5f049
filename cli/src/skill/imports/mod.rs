//! What a skill's scripts import and start, read from their syntax trees. Nothing is ever run.

mod cache;
mod errors;
mod graph;
mod install_lines;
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

use std::path::Path;

use serde::{Deserialize, Serialize};
use skillpkg_index_format::limits;

pub(crate) use cache::CACHE_PART;
pub(crate) use errors::{NotChecked, UndeclaredImports};
pub(crate) use instructions::Place;
pub(crate) use javascript::is_commonjs;
pub use undeclared::Undeclared;
pub(crate) use undeclared::{Installation, NotInstalled, ThirdParty};

use self::cache::Source;
use super::SkillFolder;
use super::packages::{Added, Declared, ScriptBlocks};
use super::scripts::{self, Language, Listing, Script, Unreadable};
use crate::system::text::read_start;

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
struct ProgramCall {
    program: String,
    line: usize,
    /// Whether it is only for some machines, or the script expects that the program may be missing.
    is_guarded: bool,
}

/// What one piece of code does.
#[derive(Default, Serialize, Deserialize)]
struct Facts {
    imports: Vec<Import>,
    programs: Vec<ProgramCall>,
    uses_test_framework: bool,
}

/// Why a script's imports are not known.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Unparsed {
    TooLarge,
    TooDeep,
    /// Recovering from its syntax errors would take too long.
    TooComplex,
    Unreadable(String),
}

struct ParsedScript {
    /// Its path in the skill.
    path: String,
    ecosystem: Ecosystem,
    facts: Facts,
}

/// All of one skill's scripts, but for its tests.
pub(crate) struct Imports<'a> {
    pub folder: SkillFolder<'a>,
    listing: Listing,
    scripts: Vec<ParsedScript>,
    script_blocks: ScriptBlocks,
    pub not_checked: Vec<NotChecked>,
}

impl<'a> Imports<'a> {
    /// `cache` is the top of skillpkg's cache, unless the folder is a temporary one.
    pub(crate) fn read(folder: SkillFolder<'a>, cache: Option<&Path>) -> Self {
        let listing = Listing::of(folder.path, folder.files);
        let mut sources = Vec::new();
        for Script { path, language } in &listing.scripts {
            if let Some(ecosystem) = Ecosystem::of(*language) {
                let path = path.clone();
                sources.push(Source { path, ecosystem });
            }
        }
        let readings = cache::read_all(folder.path, &sources, cache);
        let mut imports = Self {
            folder,
            listing,
            scripts: Vec::new(),
            script_blocks: ScriptBlocks::new(),
            not_checked: Vec::new(),
        };
        if imports.listing.files.len() > limits::FILES {
            imports.not_checked.push(NotChecked::TooManyFiles);
        }
        for Unreadable { path, error } in &imports.listing.unreadable {
            imports.not_checked.push(NotChecked::File {
                file: path.clone(),
                reason: Unparsed::Unreadable(error.to_string()),
            });
        }
        for (Source { path, ecosystem }, reading) in sources.into_iter().zip(readings) {
            if ecosystem == Ecosystem::Python {
                imports
                    .script_blocks
                    .insert(path.clone(), reading.may_have_block);
            }
            match reading.facts {
                Ok(facts)
                    if facts.uses_test_framework && scripts::split(&path).1.contains("test") => {}
                Ok(facts) => imports.scripts.push(ParsedScript {
                    path,
                    ecosystem,
                    facts,
                }),
                Err(reason) => imports
                    .not_checked
                    .push(NotChecked::File { file: path, reason }),
            }
        }
        imports
    }

    /// The path and language of each script.
    pub(crate) fn languages(&self) -> impl Iterator<Item = (String, Language)> {
        let scripts = self.listing.scripts.iter();
        scripts.map(|script| (script.path.clone(), script.language))
    }

    /// What the skill declares, with what a team adds. Only the scripts that may have a PEP 723
    /// block are opened for it.
    pub(crate) fn declared(&self, added: &Added) -> Declared {
        let SkillFolder { path, files, .. } = self.folder;
        Declared::read(path, files, &self.script_blocks, added)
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
        if code.len() as u64 > SCRIPT_BYTES {
            return Err(Unparsed::TooLarge);
        }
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

fn read_script(file: &Path) -> Result<Vec<u8>, Unparsed> {
    match read_start(file, SCRIPT_BYTES + 1) {
        Ok(bytes) if bytes.len() as u64 > SCRIPT_BYTES => Err(Unparsed::TooLarge),
        Ok(bytes) => Ok(bytes),
        Err(error) => Err(Unparsed::Unreadable(error.to_string())),
    }
}
