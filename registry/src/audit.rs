//! Checking a whole registry by the rules that a client applies piece by piece.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use gix::ObjectId;
use serde::Serialize;
use skillpkg_index_format::archive::Archive;
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_index_format::layout::{
    self, ARCHIVES_BRANCH, CONFIG_FILE, INDEX_BRANCH, SKILLS_FOLDER,
};
use skillpkg_index_format::{IndexFile, Name, Range, Release, Status, history, signature};

use crate::accepted::{self, INDEX_FILE_BYTES};
use crate::error::AuditError;
use crate::git::{self, Depth, Repo, branch_ref};
use crate::{Error, ErrorKind, Registry, Result, cache};

#[derive(Default, Serialize)]
pub struct Audit {
    pub skills: usize,
    pub releases: usize,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

impl Registry<'_> {
    /// `visit` is shown each usable release whose signatures are intact. `elsewhere` says whether another registry meets
    /// a dependency.
    pub fn audit(
        &self,
        visit: &mut dyn FnMut(&Release),
        elsewhere: &dyn Fn(&Name, &Range) -> bool,
    ) -> Result<Audit> {
        self.require_git()?;
        let (scratch, branch) = (self.client.cache().scratch()?, branch_ref(INDEX_BRANCH));
        let folder = self
            .local_folder()?
            .unwrap_or_else(|| scratch.path().to_owned());
        if self.is_remote() {
            git::fetch(
                self.client,
                &self.address,
                &folder,
                &[format!("+{branch}:{branch}")],
                Depth::Everything,
            )?;
            self.fetch_archives_branch(&folder)?;
        }
        let repo = Repo::open(&folder)?;
        let top = repo
            .tip(&branch)?
            .map(|tip| repo.tree_of(tip))
            .transpose()?;
        let config = top
            .map(|top| repo.lookup(top, CONFIG_FILE))
            .transpose()?
            .flatten();
        let config = accepted::parse_config(
            &self.address,
            config
                .map(|id| repo.blob(id, 1 << 20))
                .transpose()?
                .as_deref(),
        )?;

        let mut problems = Vec::new();
        match self.refresh_git(false) {
            Err(error) if error.kind() != ErrorKind::IndexRewritten => return Err(error),
            other => problems.extend(other.err()),
        }
        let mut bad = |problem: AuditError| problems.push(problem.into());
        let mut index = BTreeMap::new();
        for (path, (_, id)) in changed_files(&repo, None, top)? {
            let name = name_at(&path);
            let (Some(name), Some(id)) = (name, id) else {
                bad(AuditError::MisplacedFile { path });
                continue;
            };
            let file = IndexFile::parse(&name, &repo.blob(id, INDEX_FILE_BYTES)?);
            for line in &file.bad {
                bad(AuditError::MalformedLine {
                    name: name.clone(),
                    line: line.clone(),
                });
            }
            index.insert(name, file);
        }
        let all = || index.values().flat_map(|file| &file.releases);
        let usable: Vec<&Release> = all()
            .filter(|release| release.status != Status::Revoked)
            .collect();
        for release in usable
            .iter()
            .filter(|release| release.status == Status::Active)
        {
            for (name, range) in &release.dependencies {
                let mut here = index.get(name).into_iter().flat_map(|file| &file.releases);
                if !here
                    .any(|other| other.status == Status::Active && range.matches(&other.version))
                    && !elsewhere(name, range)
                {
                    bad(AuditError::MissingDependency {
                        release: (*release).into(),
                        dependency: name.clone(),
                        range: range.clone(),
                    });
                }
            }
        }
        for release in &usable {
            if signature::signers(release).contains(&None) {
                problems.push(
                    AuditError::BadSignature {
                        release: (*release).into(),
                    }
                    .into(),
                );
            } else {
                visit(release);
            }
        }

        let found = Mutex::new(Vec::new());
        let judge = |release: &Release, bytes: Result<Vec<u8>>| {
            let problem = bytes.and_then(|bytes| check_archive(release, &bytes)).err();
            found
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .extend(problem.map(|error| error.in_release(release)));
            self.client.checkpoint()
        };
        if config.archives.is_some() {
            self.each_archive(&usable, judge)?;
        } else {
            // A server keeps serving a blob that no branch holds, until it collects garbage.
            let mut reachable = BTreeSet::new();
            for commit in commits(&repo, ARCHIVES_BRANCH)? {
                reachable.extend(
                    repo.entries(repo.tree_of(commit)?)?
                        .into_iter()
                        .map(|(_, _, id)| id),
                );
            }
            for release in &usable {
                let id = release
                    .blob
                    .as_ref()
                    .and_then(|id| ObjectId::from_hex(id.as_bytes()).ok())
                    .filter(|id| reachable.contains(id));
                let id = id.ok_or_else(|| AuditError::UnreachableArchive.into());
                judge(
                    release,
                    id.and_then(|id| repo.blob(id, skillpkg_index_format::limits::ZIPPED_BYTES)),
                )?;
            }
        }
        problems.extend(found.into_inner().unwrap_or_else(PoisonError::into_inner));
        problems.extend(rewrites(&repo, &index)?);
        let problems = problems.into_iter().map(Error::found_by_audit).collect();
        Ok(Audit {
            skills: index.len(),
            releases: all().count(),
            problems,
        })
    }
}

fn check_archive(release: &Release, bytes: &[u8]) -> Result<()> {
    cache::verify(&release.sha256, bytes)?;
    let mut archive = Archive::open(bytes)?;
    let field = match Frontmatter::parse(&archive.head()?).and_then(|head| head.dependencies) {
        _ if bytes.len() as u64 != release.size => "size",
        _ if archive.files()?.tree() != release.tree => "tree",
        Ok(declared) if declared == release.dependencies => return Ok(()),
        _ => "dependencies",
    };
    Err(AuditError::ArchiveDiffers { field }.into())
}

fn name_at(path: &str) -> Option<Name> {
    let name = path
        .rsplit('/')
        .next()?
        .strip_suffix(".jsonl")?
        .parse()
        .ok()?;
    (layout::index_path(&name) == path).then_some(name)
}

/// Every commit of a branch.
fn commits(repo: &Repo, branch: &str) -> Result<Vec<ObjectId>> {
    let (mut found, mut queue) = (
        BTreeSet::new(),
        Vec::from_iter(repo.tip(&branch_ref(branch))?),
    );
    while let Some(id) = queue.pop() {
        if found.insert(id) {
            queue.extend(
                repo.gix
                    .find_commit(id)?
                    .parent_ids()
                    .map(|parent| parent.detach()),
            );
        }
    }
    Ok(Vec::from_iter(found))
}

type Changes = BTreeMap<String, (Option<ObjectId>, Option<ObjectId>)>;

/// The paths under `skills/<xx>/` that differ between two trees of the index, with both their ids.
fn changed_files(repo: &Repo, old: Option<ObjectId>, new: Option<ObjectId>) -> Result<Changes> {
    let inside =
        |top: Option<ObjectId>| top.map_or(Ok(None), |top| repo.lookup(top, SKILLS_FOLDER));
    let mut level = Changes::from([(SKILLS_FOLDER.to_owned(), (inside(old)?, inside(new)?))]);
    for _ in 0..2 {
        let mut next = Changes::new();
        for (path, (old, new)) in level {
            let children = |id: Option<ObjectId>| id.map_or(Ok(Vec::new()), |id| repo.entries(id));
            let (Ok(before), Ok(after)) = (children(old), children(new)) else {
                next.insert(path, (old, new));
                continue;
            };
            before.into_iter().for_each(|(name, _, id)| {
                next.entry(format!("{path}/{name}")).or_default().0 = Some(id)
            });
            after.into_iter().for_each(|(name, _, id)| {
                next.entry(format!("{path}/{name}")).or_default().1 = Some(id)
            });
        }
        next.retain(|_, (old, new)| old != new);
        level = next;
    }
    Ok(level)
}

/// What the history has said and the index no longer does. A change that was put right is none.
fn rewrites(repo: &Repo, index: &BTreeMap<Name, IndexFile>) -> Result<Vec<Error>> {
    let (mut found, gone) = (Vec::new(), IndexFile::default());
    for commit in commits(repo, INDEX_BRANCH)? {
        for parent in repo.gix.find_commit(commit)?.parent_ids() {
            let trees = (repo.tree_of(parent.detach())?, repo.tree_of(commit)?);
            for (path, (old, new)) in changed_files(repo, Some(trees.0), Some(trees.1))? {
                let (Some(name), Some(old)) = (name_at(&path), old) else {
                    continue;
                };
                let read = |id| {
                    repo.blob(id, INDEX_FILE_BYTES)
                        .map(|bytes| IndexFile::parse(&name, &bytes))
                };
                let (old, new) = (read(old)?, new.map(read).transpose()?.unwrap_or_default());
                let lasting = history::rewrites(&name, &old, index.get(&name).unwrap_or(&gone));
                let made = history::rewrites(&name, &old, &new)
                    .into_iter()
                    .filter(|rewrite| lasting.contains(rewrite));
                found.extend(
                    made.map(|rewrite| Error::from(AuditError::Rewritten { rewrite, commit })),
                );
            }
        }
    }
    found.sort_by_cached_key(Error::to_string);
    found.dedup_by_key(|error| error.to_string());
    Ok(found)
}
