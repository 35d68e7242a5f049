//! The lockfile of apm. It has commits, so its skills are pinned exactly as apm installed them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Found, name_of};
use crate::ops::errors::{ImportError, ImportNote, LockFault};
use crate::project::Context;
use crate::project::manifest::Source;
use crate::sources::{Package, Sources, choice};
use crate::system::text::TextFile;
use crate::system::words::fold;
use crate::system::{Code, Diagnostics, Result, ScopeKind, Subject};

/// Where apm looks for a package's skills.
const SKILL_FOLDERS: [&str; 2] = [".apm/skills", "skills"];
/// Parsing takes time with the square of the nesting, and apm writes none in brackets.
const MAX_BRACKETS: usize = 2048;

#[derive(Deserialize)]
pub(crate) struct ApmLock {
    lockfile_version: Option<String>,
    pub dependencies: Vec<Dependency>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Dependency {
    repo_url: String,
    host: Option<String>,
    port: Option<u16>,
    registry_prefix: Option<String>,
    is_insecure: bool,
    /// `local` or `registry`, or nothing for git.
    source: Option<String>,
    local_path: Option<String>,
    resolved_commit: Option<String>,
    resolved_ref: Option<String>,
    /// Where `resolved_ref` is a range of versions.
    resolved_tag: Option<String>,
    virtual_path: Option<String>,
    package_type: Option<String>,
    alias: Option<String>,
    skill_subset: Vec<String>,
    deployed_files: Vec<String>,
}

impl ApmLock {
    pub(super) fn usual_path(context: Context) -> PathBuf {
        match context.scope.kind {
            ScopeKind::Project => context.scope.folder.join("apm.lock.yaml"),
            ScopeKind::User => context.machine.home.join(".apm").join("apm.lock.yaml"),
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
        Ok(Some(Self::parse(&text).map_err(malformed)?))
    }

    pub(crate) fn parse(text: &str) -> Result<Self, LockFault> {
        if text.matches(['[', '{']).count() > MAX_BRACKETS + text.matches(": []").count() {
            return Err(LockFault::TooManyBrackets {
                limit: MAX_BRACKETS,
            });
        }
        let lock: Self = serde_yaml::from_str(text).map_err(LockFault::Yaml)?;
        match lock.lockfile_version.as_deref() {
            None | Some("1" | "2") => Ok(lock),
            Some(other) => Err(LockFault::UnknownVersion(other.to_owned())),
        }
    }

    /// A dependency that cannot be read is a problem.
    pub(super) fn skills(
        &self,
        sources: &mut Sources,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Found> {
        let mut found = Vec::new();
        let mut without_skills = Vec::new();
        for dependency in &self.dependencies {
            match dependency.skills(sources) {
                Ok(skills) if skills.is_empty() => without_skills.push(dependency.label()),
                Ok(skills) => found.extend(skills),
                Err(error) => diagnostics.problem(error.about(Subject::Place(dependency.label()))),
            }
        }
        if !without_skills.is_empty() {
            diagnostics.note(ImportNote::NoSkills(without_skills));
        }
        found
    }
}

impl Dependency {
    fn label(&self) -> String {
        match (&self.local_path, &self.virtual_path) {
            (Some(path), _) => path.clone(),
            (None, Some(path)) => format!("{}/{path}", self.repo_url),
            (None, None) => self.repo_url.clone(),
        }
    }

    pub(crate) fn source(&self) -> Result<Source, ImportError> {
        match (self.source.as_deref(), &self.local_path) {
            (Some("local"), Some(location)) => Ok(Source::Dir {
                location: location.clone(),
            }),
            (None | Some("git"), _) if self.resolved_commit.is_none() => Err(ImportError::NoCommit),
            (None | Some("git"), _) => Ok(Source::Git {
                url: self.url(),
                revision: self.resolved_tag.clone().or(self.resolved_ref.clone()),
                path: self.virtual_path.clone(),
            }),
            (Some(kind), _) => Err(ImportError::UnknownSourceType {
                kind: kind.to_owned(),
            }),
        }
    }

    fn url(&self) -> String {
        if self.repo_url.contains(':') {
            return self.repo_url.clone();
        }
        let (host, path) = match (&self.host, self.repo_url.split_once('/')) {
            (Some(host), Some((first, rest))) if first == host => (first, rest),
            (Some(host), _) => (host.as_str(), self.repo_url.as_str()),
            (None, Some((first, rest))) if first.contains('.') => (first, rest),
            (None, _) => ("github.com", self.repo_url.as_str()),
        };
        let path = match path.rsplit_once('/') {
            Some((project, name)) if host == "dev.azure.com" && !project.ends_with("/_git") => {
                format!("{project}/_git/{name}")
            }
            _ => path.to_owned(),
        };
        let scheme = if self.is_insecure { "http" } else { "https" };
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        let prefix = self.registry_prefix.as_ref().map(|it| format!("/{it}"));
        format!(
            "{scheme}://{host}{port}{}/{path}",
            prefix.unwrap_or_default()
        )
    }

    /// The folders that apm made for it in the agents' roots.
    fn deployed(&self) -> BTreeSet<&str> {
        let mut folders = BTreeSet::new();
        for file in &self.deployed_files {
            let parts: Vec<&str> = file.trim_end_matches('/').split('/').collect();
            if let Some(at) = parts.iter().position(|part| *part == "skills")
                && let [folder] | [folder, "SKILL.md"] = parts[at + 1..]
            {
                folders.insert(folder);
            }
        }
        folders
    }

    /// Each is named as its folder is, so that the folder can be taken over.
    fn skills(&self, sources: &mut Sources) -> Result<Vec<Found>> {
        let mut names = self.deployed();
        let is_one_file = self
            .virtual_path
            .as_ref()
            .is_some_and(|it| it.ends_with(".md"));
        if is_one_file || (names.is_empty() && !self.deployed_files.is_empty()) {
            return Ok(Vec::new());
        }
        if names.is_empty() {
            names.extend(self.skill_subset.iter().map(String::as_str));
        }
        let source = self.source()?;
        let mut packages =
            sources.all_in(&source, self.resolved_commit.as_deref(), &SKILL_FOLDERS)?;
        let own = packages.iter().position(|package| package.is_at(&source));
        let own = own.map(|position| packages.remove(position));
        if names.is_empty() {
            return self.all_skills(own, packages);
        }
        self.named_skills(&names, own, &packages)
    }

    fn is_one_skill(&self) -> bool {
        matches!(
            self.package_type.as_deref(),
            None | Some("claude_skill" | "hybrid")
        )
    }

    /// For a package of which apm recorded no names. `own` is the skill at its top, and `inner` are
    /// the others.
    fn all_skills(&self, own: Option<Package>, mut inner: Vec<Package>) -> Result<Vec<Found>> {
        if let Some(own) = own
            && self.is_one_skill()
        {
            let name = self.alias.clone().unwrap_or(own.label());
            return Ok(vec![found(&name, own)?]);
        }
        inner.retain(|package| package.aside.is_none());
        let best = choice::by_name(inner).into_iter().map(|it| it.best);
        best.map(|package| found(&package.label(), package))
            .collect()
    }

    /// A name means the inner skill that has it, or else `own`.
    fn named_skills(
        &self,
        names: &BTreeSet<&str>,
        mut own: Option<Package>,
        inner: &[Package],
    ) -> Result<Vec<Found>> {
        // A package that is one skill may be deployed under any name, even that of one inside it.
        let is_only_own = own.is_some() && self.is_one_skill() && names.len() == 1;
        let mut skills = Vec::new();
        for &name in names {
            let is_meant =
                |it: &&Package| it.folder_name() == name || fold(&it.label()) == fold(name);
            let package = match choice::best_of(inner.iter().filter(is_meant)) {
                Some(package) if !is_only_own => Some(package.clone()),
                _ => own.take(),
            };
            let missing = || ImportError::NotInPackage(name.to_owned());
            skills.push(found(name, package.ok_or_else(missing)?)?);
        }
        Ok(skills)
    }
}

fn found(name: &str, package: Package) -> Result<Found> {
    Ok(Found::new(name_of(name)?, package))
}
