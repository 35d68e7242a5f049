//! The lockfile of the `skills` installer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Found, name_of};
use crate::ops::errors::{ImportError, LockFault};
use crate::project::Context;
use crate::project::manifest::Source;
use crate::sources::{Sources, Spec};
use crate::system::text::TextFile;
use crate::system::{Code, Diagnostics, Result, ScopeKind, Subject};

#[derive(Deserialize)]
pub(crate) struct SkillsLock {
    pub skills: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Entry {
    source: String,
    source_url: Option<String>,
    /// For a site, the address that was typed. `source_url` may then be a file on another host.
    source_base_url: Option<String>,
    source_type: String,
    #[serde(rename = "ref")]
    revision: Option<String>,
    /// The path of its `SKILL.md` in the source.
    skill_path: Option<String>,
}

impl SkillsLock {
    /// There is at least one. The installer uses the first, but may have used the other before.
    pub(super) fn usual_paths(context: Context) -> Vec<PathBuf> {
        if context.scope.kind == ScopeKind::Project {
            return vec![context.scope.folder.join("skills-lock.json")];
        }
        let state = context.machine.var("XDG_STATE_HOME");
        let mut folders = Vec::from_iter(state.map(|it| Path::new(it).join("skills")));
        folders.push(context.machine.home.join(".agents"));
        let lock_in = |folder: &PathBuf| folder.join(".skill-lock.json");
        folders.iter().map(lock_in).collect()
    }

    /// Each as its source is now, since no commit is recorded. One that cannot be read is a problem.
    pub(super) fn skills(
        &self,
        sources: &mut Sources,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Found> {
        let places: Vec<Source> = self.skills.values().flat_map(Entry::source).collect();
        sources.prefetch(places.iter().map(|source| (source, None)));
        let mut find = |key: &str, entry: &Entry| -> Result<Found> {
            let name = name_of(key)?;
            let package = sources.get(&name, &entry.source()?)?;
            Ok(Found::new(name, package))
        };
        let mut found = Vec::new();
        for (key, entry) in &self.skills {
            match find(key, entry) {
                Ok(skill) => found.push(skill),
                Err(error) => diagnostics.problem(error.about(Subject::Skill(key.clone()))),
            }
        }
        found
    }

    pub(super) fn read(path: &Path) -> Result<Option<Self>> {
        let Some(text) = TextFile::read(path, Code::BadLockfile)?.text else {
            return Ok(None);
        };
        let malformed = |cause: serde_json::Error| ImportError::Malformed {
            path: path.to_owned(),
            cause: LockFault::Json(cause),
        };
        Ok(Some(serde_json::from_str(&text).map_err(malformed)?))
    }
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
            "well-known" => Ok(site(self.source_base_url.as_ref().unwrap_or(place))),
            "github" | "gitlab" | "git" if is_address => Ok(self.git(place.clone())),
            "gitlab" => Ok(self.git(format!("https://gitlab.com/{place}"))),
            "github" | "git" => {
                if let Ok(Spec::Source(typed)) = Spec::parse(place)
                    && let Source::Git { url, .. } = typed.likeliest()
                {
                    return Ok(self.git(url.clone()));
                }
                Err(unknown())
            }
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
