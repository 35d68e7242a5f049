//! `skillpkg.toml`: what a scope wants.

mod edit;
mod requirement;

use std::collections::BTreeMap;
use std::path::Path;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer};
use skillpkg_index_format::Name;
use skillpkg_index_format::signature::Signer;

pub use requirement::Source;
pub(crate) use requirement::{Requirement, SourceKeys};

use crate::agents::Agent;
use crate::project::roots::Layout;
use crate::system::text::TextFile;
use crate::{Code, Error, Note, Result, ScopeKind};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Contents {
    pub(crate) agents: Vec<String>,
    pub(crate) roots: Vec<NamedRoot>,
    #[serde(rename = "registry")]
    pub(crate) registries: Vec<RegistryEntry>,
    pub(crate) skills: BTreeMap<Name, Requirement>,
    /// For each host, the variable that holds its token. This and what follows are the user's alone.
    pub credentials: BTreeMap<String, String>,
    pub(crate) mirrors: Mirrors,
    #[serde(rename = "agent")]
    pub(crate) own_agents: Vec<Agent>,
    #[serde(rename = "always-use-git")]
    pub always_use_git: bool,
}

const SHARED_KEYS: [&str; 4] = ["agents", "roots", "registry", "skills"];
const USER_KEYS: [&str; 4] = ["credentials", "mirrors", "agent", "always-use-git"];

#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a root is a path, or { path = \"…\", layout = \"plain\" or \"versioned\" }")]
pub(crate) enum NamedRoot {
    Path(String),
    Table { path: String, layout: Option<Layout> },
}

impl NamedRoot {
    pub(crate) fn parts(&self) -> (&str, Option<Layout>) {
        match self {
            Self::Path(path) => (path, None),
            Self::Table { path, layout } => (path, *layout),
        }
    }
}

/// A mistyped `signers` must not switch the check off, so unknown keys are errors here.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct RegistryEntry {
    pub name: String,
    pub url: String,
    pub signers: Option<Vec<Signer>>,
    pub minimum_age: Option<Age>,
}

/// A length of time such as `3d`, as written.
#[derive(Clone)]
pub struct Age {
    pub(crate) text: String,
    pub(crate) duration: SignedDuration,
}

impl std::str::FromStr for Age {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let duration = |span: Span| span.to_duration(SpanRelativeTo::days_are_24_hours());
        match text.parse().and_then(duration) {
            Ok(duration) if !duration.is_negative() => Ok(Self { text: text.to_owned(), duration }),
            _ if text == "0" => Ok(Self { text: text.to_owned(), duration: SignedDuration::ZERO }),
            _ => Err(format!("`{text}` is not an age: write it like 30m, 12h, 3d or 2w")),
        }
    }
}

impl<'de> Deserialize<'de> for Age {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map_err(D::Error::custom)
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mirrors {
    pub pypi: Option<String>,
    pub npm: Option<String>,
}

#[derive(Clone)]
pub struct Manifest {
    pub(crate) file: TextFile,
    /// The text with this run's edits.
    text: String,
    contents: Contents,
    pub(crate) notes: Vec<Note>,
}

impl std::ops::Deref for Manifest {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.contents
    }
}

impl Manifest {
    /// Reads a manifest. A missing one is empty.
    pub fn load(path: &Path, scope: ScopeKind) -> Result<Self> {
        let file = TextFile::read(path, Code::BadManifest)?;
        let bad = |why: String| Error::new(Code::BadManifest, format!("{}{why}", path.display()));
        if let Some(line) = file.conflict_line() {
            return Err(bad(format!(":{line}: there is a merge conflict"))
                .hint("keep the lines that you want, and remove the conflict marks"));
        }
        let mend = |error: Error| error.hint("mend that line of the manifest");
        let contents: Contents = file.toml().map_err(mend)?;
        let mut notes = Vec::new();
        for key in file.toml::<BTreeMap<String, IgnoredAny>>()?.keys() {
            let why = match (SHARED_KEYS.contains(&&**key), USER_KEYS.contains(&&**key)) {
                (false, false) => "is unknown",
                (false, true) if scope == ScopeKind::Project => "counts only in the user manifest",
                _ => continue,
            };
            notes.push(Note::warning(format!("`{key}` in {} {why}", path.display())));
        }
        if contents.own_agents.iter().any(|agent| agent.id.is_empty()) {
            return Err(bad(": an [[agent]] has no `id`".to_owned()).hint("give it one"));
        }
        for (index, entry) in contents.registries.iter().enumerate() {
            check_registry_name(&entry.name)
                .map_err(|error| error.context(path.display()).recode(Code::BadManifest))?;
            if contents.registries[..index].iter().any(|other| other.name == entry.name) {
                return Err(bad(format!(": two registries are named `{}`", entry.name))
                    .hint("rename or remove one"));
            }
        }
        Ok(Self { text: file.text.clone().unwrap_or_default(), file, contents, notes })
    }

    pub(crate) fn exists(&self) -> bool {
        self.file.text.is_some()
    }
}

pub(crate) fn check_registry_name(name: &str) -> Result<()> {
    let legal = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    if name == "builtin" || name.is_empty() || name.starts_with('.') || !name.chars().all(legal) {
        return Err(Error::new(Code::Usage, format!("a registry cannot be named `{name}`"))
            .hint("use letters, digits, `-` and `_`; `builtin` is taken"));
    }
    Ok(())
}
