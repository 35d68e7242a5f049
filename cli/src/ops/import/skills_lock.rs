//! The lockfile of the `skills` installer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillpkg_index_format::Name;

use crate::ops::errors::ImportError;
use crate::project::Context;
use crate::project::manifest::Source;
use crate::sources::Spec;
use crate::system::text::TextFile;
use crate::system::{Code, Result, ScopeKind};

#[derive(Deserialize)]
pub(crate) struct SkillsLock {
    pub skills: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Entry {
    source: String,
    source_url: Option<String>,
    source_type: String,
    #[serde(rename = "ref")]
    revision: Option<String>,
    /// The path of its `SKILL.md` in the source.
    skill_path: Option<String>,
}

impl SkillsLock {
    pub(super) fn usual_path(context: Context) -> PathBuf {
        match context.scope.kind {
            ScopeKind::Project => context.scope.folder.join("skills-lock.json"),
            ScopeKind::User => context.machine.home.join(".agents/.skill-lock.json"),
        }
    }

    pub(super) fn read(path: &Path) -> Result<Option<Self>> {
        let Some(text) = TextFile::read(path, Code::BadLockfile)?.text else {
            return Ok(None);
        };
        let malformed = |cause| ImportError::Malformed {
            path: path.to_owned(),
            cause,
        };
        Ok(Some(serde_json::from_str(&text).map_err(malformed)?))
    }
}

/// Our name for one of its keys, which may have capitals and spaces.
pub(crate) fn name_of(key: &str) -> Result<Name, ImportError> {
    let tidy = key
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    tidy.parse().map_err(ImportError::InvalidName)
}

impl Entry {
    pub(crate) fn source(&self) -> Result<Source, ImportError> {
        let place = self
            .source_url
            .as_ref()
            .filter(|url| !url.is_empty())
            .unwrap_or(&self.source);
        let is_address = place.contains(':') || place.starts_with(['/', '.']);
        let unknown = || ImportError::UnknownSourceType {
            kind: self.source_type.clone(),
        };
        match self.source_type.as_str() {
            "local" => Ok(Source::Dir {
                location: self.source.clone(),
            }),
            "well-known" => Ok(site(place)),
            "github" | "gitlab" | "git" if is_address => Ok(self.git(place.clone())),
            "gitlab" => Ok(self.git(format!("https://gitlab.com/{place}"))),
            "github" | "git" => match Spec::parse(place) {
                Ok(Spec::Source(Source::Git { url, .. }, _)) => Ok(self.git(url)),
                _ => Err(unknown()),
            },
            _ => Err(unknown()),
        }
    }

    fn git(&self, url: String) -> Source {
        let entry_file = self
            .skill_path
            .as_deref()
            .unwrap_or_default()
            .replace('\\', "/");
        let path = entry_file
            .rsplit_once('/')
            .map(|(folder, _)| folder.to_owned());
        Source::Git {
            url,
            revision: self.revision.clone(),
            path,
        }
    }
}

fn site(place: &str) -> Source {
    let site = place.split("/.well-known/").next().unwrap_or_default();
    let scheme = if site.contains("://") { "" } else { "https://" };
    Source::Site {
        url: format!("{scheme}{site}"),
    }
}
