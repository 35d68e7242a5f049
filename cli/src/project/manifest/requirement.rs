//! One entry under `[skills]`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::de::{self, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer};
use skillpkg_index_format::{Name, Range};

use super::PatchPath;
use crate::skill::alias::AuthorsName;
use crate::skill::packages::{Added, NodePackage, Program, PythonPackage};
use crate::system::words::shell_word;

pub(crate) type Requirements = BTreeMap<Name, Requirement>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Requirement {
    Release {
        range: Range,
        registry: Option<String>,
    },
    Source(Source),
}

impl Requirement {
    /// The versions that it allows. A source has the one version that it has.
    pub(crate) fn range(&self) -> Range {
        match self {
            Self::Release { range, .. } => range.clone(),
            Self::Source(_) => Range::any(),
        }
    }

    /// The registry that it names, if it does.
    pub(crate) fn registry(&self) -> Option<&str> {
        match self {
            Self::Release { registry, .. } => registry.as_deref(),
            Self::Source(_) => None,
        }
    }

    pub(crate) fn source(&self) -> Option<&Source> {
        match self {
            Self::Release { .. } => None,
            Self::Source(source) => Some(source),
        }
    }
}

/// A place beside registries that holds skills. `path` is the skill's folder in it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Git {
        url: String,
        revision: Option<String>,
        path: Option<String>,
    },
    /// A zip, a tarball or a lone `SKILL.md`.
    Zip {
        location: String,
        path: Option<String>,
    },
    Dir {
        location: String,
    },
    /// A web site with well-known discovery.
    Site {
        url: String,
    },
}

impl Source {
    /// Its keys, as the manifest and the lockfile write them.
    pub(crate) fn keys(&self) -> Vec<(&'static str, &str)> {
        let keys = match self {
            Self::Git {
                url,
                revision,
                path,
            } => {
                vec![
                    ("git", Some(url)),
                    ("ref", revision.as_ref()),
                    ("path", path.as_ref()),
                ]
            }
            Self::Zip { location, path } => vec![("zip", Some(location)), ("path", path.as_ref())],
            Self::Dir { location } => vec![("dir", Some(location))],
            Self::Site { url } => vec![("site", Some(url))],
        };
        keys.into_iter()
            .filter_map(|(key, value)| Some((key, value?.as_str())))
            .collect()
    }

    pub(crate) fn path(&self) -> Option<&str> {
        match self {
            Self::Git { path, .. } | Self::Zip { path, .. } => path.as_deref(),
            Self::Dir { .. } | Self::Site { .. } => None,
        }
    }

    /// Its `path`, which is empty for the top.
    pub(crate) fn folder(&self) -> &str {
        self.path().unwrap_or_default()
    }

    /// Its place, without the folder, as one word of a command in a hint.
    pub(crate) fn to_type(&self) -> String {
        let text = self.to_string();
        match self {
            // A bare path would be taken for a folder.
            Self::Git { url, .. } if url.starts_with('/') => shell_word(&format!("file://{text}")),
            Self::Git { url, .. } if Path::new(url).is_absolute() => {
                shell_word(&format!("file:///{text}"))
            }
            _ => shell_word(&text),
        }
    }

    /// The same place with another skill's folder, or with none.
    pub(crate) fn with_path(&self, folder: Option<&str>) -> Self {
        let mut other = self.clone();
        if let Self::Git { path, .. } | Self::Zip { path, .. } = &mut other {
            *path = folder.map(str::to_owned);
        }
        other
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Git {
                url,
                revision: Some(revision),
                ..
            } => write!(f, "{url}#{revision}"),
            Self::Git { url, .. } | Self::Site { url } => f.write_str(url),
            Self::Zip { location, .. } | Self::Dir { location } => f.write_str(location),
        }
    }
}

/// The keys that name a source, in the manifest and the lockfile alike.
#[derive(Default, Deserialize)]
pub(crate) struct SourceKeys {
    git: Option<String>,
    #[serde(rename = "ref")]
    revision: Option<String>,
    path: Option<String>,
    zip: Option<String>,
    dir: Option<String>,
    site: Option<String>,
}

impl SourceKeys {
    pub(crate) fn into_source(self) -> Result<Option<Source>, &'static str> {
        Ok(Some(
            match (
                self.git,
                self.zip,
                self.dir,
                self.site,
                self.revision,
                self.path,
            ) {
                (None, None, None, None, None, None) => return Ok(None),
                (Some(url), None, None, None, revision, path) => Source::Git {
                    url,
                    revision,
                    path,
                },
                (None, Some(location), None, None, None, path) => Source::Zip { location, path },
                (None, None, Some(location), None, None, None) => Source::Dir { location },
                (None, None, None, Some(url), None, None) => Source::Site { url },
                _ => {
                    return Err(
                        "give one of `git` (with `ref` and `path`), `zip` (with `path`), \
                            `dir` and `site`",
                    );
                }
            },
        ))
    }
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Entry {
    /// `None` if the entry only has packages or settings, for a skill that another one needs.
    pub requirement: Option<Requirement>,
    pub added: Added,
    pub alias_of: Option<AuthorsName>,
    pub patch: Option<PatchPath>,
    pub agents: Option<Vec<String>>,
    pub enabled: Option<bool>,
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(RangeOrTable)
    }
}

struct RangeOrTable;

impl<'de> Visitor<'de> for RangeOrTable {
    type Value = Entry;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "a version range in quotes, or a table; a setting such as `agents` goes at the top of \
             the file",
        )
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Entry, E> {
        let requirement = Requirement::Release {
            range: text.parse().map_err(E::custom)?,
            registry: None,
        };
        Ok(Entry {
            requirement: Some(requirement),
            ..Entry::default()
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Entry, A::Error> {
        let table = EntryTable::deserialize(MapAccessDeserializer::new(map))?;
        if let Some(key) = table.unknown.keys().next() {
            return Err(de::Error::custom(format!(
                "unknown key `{key}` in a skill's entry"
            )));
        }
        let names_release = table.version.is_some() || table.registry.is_some();
        let adds = table.python.is_some() || table.node.is_some() || table.bins.is_some();
        let has_settings =
            table.patch.is_some() || table.agents.is_some() || table.enabled.is_some();
        let only_has_extras = (adds || has_settings) && !names_release && table.skill.is_none();
        let requirement = match table.source.into_source().map_err(de::Error::custom)? {
            Some(_) if names_release => {
                return Err(de::Error::custom(
                    "`version` and `registry` cannot be used with `git`, `zip`, `dir` or `site`",
                ));
            }
            Some(source) => Some(Requirement::Source(source)),
            None if only_has_extras => None,
            None => Some(Requirement::Release {
                range: table.version.unwrap_or_else(Range::any),
                registry: table.registry,
            }),
        };
        if let (Some(Requirement::Release { .. }), Some(name)) = (&requirement, &table.skill) {
            name.as_str().parse::<Name>().map_err(de::Error::custom)?;
        }
        if table.agents.as_ref().is_some_and(Vec::is_empty) {
            return Err(de::Error::custom(
                "`agents` is empty; to switch a skill off, write `enabled = false`",
            ));
        }
        let added = Added {
            python: table.python.unwrap_or_default(),
            node: table.node.unwrap_or_default(),
            bins: table.bins.unwrap_or_default(),
        };
        Ok(Entry {
            requirement,
            added,
            alias_of: table.skill,
            patch: table.patch,
            agents: table.agents,
            enabled: table.enabled,
        })
    }
}

/// An entry that is written as a table. An unknown key is an error, so that no older skillpkg
/// installs a skill without something that a newer one would do to it.
#[derive(Deserialize)]
struct EntryTable {
    version: Option<Range>,
    registry: Option<String>,
    python: Option<Vec<PythonPackage>>,
    node: Option<Vec<NodePackage>>,
    bins: Option<Vec<Program>>,
    skill: Option<AuthorsName>,
    patch: Option<PatchPath>,
    agents: Option<Vec<String>>,
    enabled: Option<bool>,
    #[serde(flatten)]
    source: SourceKeys,
    #[serde(flatten)]
    unknown: BTreeMap<String, de::IgnoredAny>,
}
