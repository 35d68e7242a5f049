//! Checking a whole registry by the rules that a client applies piece by piece.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use gix::ObjectId;
use serde::Serialize;
use skillpkg_index_format::archive::Archive;
use skillpkg_index_format::frontmatter::Frontmatter;
use skillpkg_index_format::history::{self, Rewrite};
use skillpkg_index_format::layout::{
    self, ARCHIVES_BRANCH, CONFIG_FILE, INDEX_BRANCH, SKILLS_FOLDER,
};
use skillpkg_index_format::{IndexFile, Name, Range, Release, Status, limits, signature};

use crate::accepted::{self, CONFIG_BYTES, INDEX_FILE_BYTES, OnRewrite};
use crate::download::blob_id;
use crate::error::{AuditError, IndexError};
use crate::git::{self, Depth, Repo, TreeEntry, branch_ref};
use crate::{Error, ErrorKind, Registry, Result, cache};

#[derive(Default, Serialize)]
pub struct Audit {
    pub skills: usize,
    pub releases: usize,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

type Index = BTreeMap<Name, IndexFile>;

impl Registry<'_> {
    /// `visit` is shown each usable release whose signatures are intact. `elsewhere` says whether
    /// another registry meets a dependency.
    pub fn audit(
        &self,
        visit: &mut dyn FnMut(&Release),
        elsewhere: &dyn Fn(&Name, &Range) -> bool,
    ) -> Result<Audit> {
        self.require_git()?;
        let scratch = self.client.cache().scratch()?;
        let repo = self.open_with_history(scratch.path())?;
        let Some(tip) = repo.tip(&branch_ref(INDEX_BRANCH))? else {
            let address = self.address.clone();
            return Err(IndexError::NoConfig { address }.into());
        };
        let top = repo.tree_of(tip)?;
        let config = repo.file(top, CONFIG_FILE, CONFIG_BYTES)?;
        let config = accepted::parse_config(&self.address, config.as_deref())?;

        let mut problems = Vec::new();
        match self.refresh_git(OnRewrite::Refuse) {
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::IndexRewritten => problems.push(error),
            Err(error) => return Err(error),
        }
        let (index, too_large) = read_index(&repo, top, &mut problems)?;
        for name in too_large.iter().cloned() {
            let address = self.address.clone();
            problems.push(IndexError::FileTooLarge { address, name }.into());
        }
        let mut usable: Vec<&Release> = index.values().flat_map(|file| &file.releases).collect();
        let releases = usable.len();
        usable.retain(|release| release.status != Status::Revoked);

        problems.extend(check_dependencies(&index, &usable, elsewhere));
        problems.extend(check_signatures(&usable, visit));
        problems.extend(match config.archives {
            Some(_) => self.check_archives_in_store(&usable)?,
            None => self.check_archives_in_git(&repo, &usable)?,
        });
        problems.extend(check_history(&repo, &index, &too_large)?);
        Ok(Audit {
            skills: index.len() + too_large.len(),
            releases,
            problems: problems.into_iter().map(Error::found_by_audit).collect(),
        })
    }

    /// The registry's repository. A remote one is fetched whole into `scratch`.
    fn open_with_history(&self, scratch: &Path) -> Result<Repo> {
        if let Some(folder) = self.local_folder()? {
            return Repo::open(&folder);
        }
        git::fetch_branch(
            self.client,
            &self.address,
            scratch,
            INDEX_BRANCH,
            Depth::Everything,
        )?;
        self.fetch_archives_branch(scratch)?;
        Repo::open(scratch)
    }

    fn check_archives_in_store(&self, releases: &[&Release]) -> Result<Vec<Error>> {
        let problems = Mutex::new(Vec::new());
        self.each_archive(releases, |release, bytes| {
            if let Err(error) = bytes.and_then(|bytes| check_archive(release, &bytes)) {
                let mut problems = problems.lock().unwrap_or_else(PoisonError::into_inner);
                problems.push(error.in_release(release));
            }
            self.client.checkpoint()
        })?;
        Ok(problems
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner))
    }

    fn check_archives_in_git(&self, repo: &Repo, releases: &[&Release]) -> Result<Vec<Error>> {
        // A server keeps serving a blob that no branch holds, until it collects garbage.
        let mut reachable = BTreeSet::new();
        for commit in commits(repo, ARCHIVES_BRANCH)? {
            let entries = repo.entries(repo.tree_of(commit)?)?;
            reachable.extend(entries.iter().map(|entry| entry.id));
        }
        let mut problems = Vec::new();
        for release in releases {
            let bytes = match blob_id(release) {
                Some(id) if reachable.contains(&id) => repo.blob(
                    id,
                    &layout::archive_path(&release.sha256),
                    limits::ZIPPED_BYTES,
                ),
                _ => Err(AuditError::UnreachableArchive.into()),
            };
            if let Err(error) = bytes.and_then(|bytes| check_archive(release, &bytes)) {
                problems.push(error.in_release(release));
            }
            self.client.checkpoint()?;
        }
        Ok(problems)
    }
}

/// Reads every skill's file in the tree `top`, and notes misplaced files and bad lines. It also
/// gives the skills whose files are too large to read.
fn read_index(
    repo: &Repo,
    top: ObjectId,
    problems: &mut Vec<Error>,
) -> Result<(Index, BTreeSet<Name>)> {
    let mut too_large = BTreeSet::new();
    let mut index = Index::new();
    for (path, change) in changed_files(repo, None, top)? {
        let (Some(name), Some(id)) = (name_at(&path), change.new) else {
            problems.push(AuditError::MisplacedFile { path }.into());
            continue;
        };
        let Some(file) = read_file(repo, &name, id)? else {
            too_large.insert(name);
            continue;
        };
        for line in &file.bad {
            let problem = AuditError::MalformedLine {
                name: name.clone(),
                line: line.clone(),
            };
            problems.push(problem.into());
        }
        index.insert(name, file);
    }
    Ok((index, too_large))
}

/// `None` if it is over the limit.
fn read_file(repo: &Repo, name: &Name, id: ObjectId) -> Result<Option<IndexFile>> {
    if repo.size(id)? > INDEX_FILE_BYTES {
        return Ok(None);
    }
    let bytes = repo.blob(id, &layout::index_path(name), INDEX_FILE_BYTES)?;
    Ok(Some(IndexFile::parse(name, &bytes)))
}

fn check_dependencies(
    index: &Index,
    releases: &[&Release],
    elsewhere: &dyn Fn(&Name, &Range) -> bool,
) -> Vec<Error> {
    let mut problems = Vec::new();
    for &release in releases {
        if release.status != Status::Active {
            continue;
        }
        for (name, range) in &release.dependencies {
            let is_here = index.get(name).is_some_and(|file| has_active(file, range));
            if !is_here && !elsewhere(name, range) {
                let problem = AuditError::MissingDependency {
                    release: release.into(),
                    dependency: name.clone(),
                    range: range.clone(),
                };
                problems.push(problem.into());
            }
        }
    }
    problems
}

fn has_active(file: &IndexFile, range: &Range) -> bool {
    file.releases
        .iter()
        .any(|release| release.status == Status::Active && range.matches(&release.version))
}

fn check_signatures(releases: &[&Release], visit_valid: &mut dyn FnMut(&Release)) -> Vec<Error> {
    let mut problems = Vec::new();
    for &release in releases {
        if signature::signers(release).contains(&None) {
            let release = release.into();
            problems.push(AuditError::BadSignature { release }.into());
        } else {
            visit_valid(release);
        }
    }
    problems
}

fn check_archive(release: &Release, bytes: &[u8]) -> Result<()> {
    cache::verify(&release.sha256, bytes, None)?;
    let mut archive = Archive::open(bytes)?;
    let declared = Frontmatter::parse(&archive.head()?).and_then(|head| head.dependencies);
    let field = if bytes.len() as u64 != release.size {
        "size"
    } else if archive.files()?.tree() != release.tree {
        "tree"
    } else if declared.as_ref() != Ok(&release.dependencies) {
        "dependencies"
    } else {
        return Ok(());
    };
    Err(AuditError::ArchiveDiffers { field }.into())
}

/// Finds what the history has said and the index no longer does. That is not known of the skills
/// whose files are `too_large` now.
fn check_history(repo: &Repo, index: &Index, too_large: &BTreeSet<Name>) -> Result<Vec<Error>> {
    let mut found = Vec::new();
    for commit in commits(repo, INDEX_BRANCH)? {
        for parent in repo.parents(commit)? {
            for rewrite in lasting_rewrites(repo, parent, commit, index)? {
                if !too_large.contains(&rewrite.name) {
                    found.push((rewrite, commit));
                }
            }
        }
    }
    found.sort_by_cached_key(|(rewrite, commit)| {
        (rewrite.name.clone(), rewrite.version.clone(), *commit)
    });
    // A merge shows the same rewrite against each of its parents.
    found.dedup();
    Ok(found
        .into_iter()
        .map(|(rewrite, commit)| AuditError::Rewritten { rewrite, commit }.into())
        .collect())
}

/// The rewrites that `commit` made, without those that were undone later.
fn lasting_rewrites(
    repo: &Repo,
    parent: ObjectId,
    commit: ObjectId,
    index: &Index,
) -> Result<Vec<Rewrite>> {
    let empty = IndexFile::default();
    let mut found = Vec::new();
    for (path, change) in changed_files(repo, Some(repo.tree_of(parent)?), repo.tree_of(commit)?)? {
        let (Some(name), Some(old)) = (name_at(&path), change.old) else {
            continue;
        };
        // No client has accepted anything from a file that is over the limit.
        let Some(old) = read_file(repo, &name, old)? else {
            continue;
        };
        let lasting = history::rewrites(&name, &old, index.get(&name).unwrap_or(&empty));
        let new = match change.new {
            Some(new) => read_file(repo, &name, new)?,
            None => Some(IndexFile::default()),
        };
        // Any of them may have been made while the file could not be read.
        let Some(new) = new else {
            found.extend(lasting);
            continue;
        };
        let made = history::rewrites(&name, &old, &new);
        found.extend(made.into_iter().filter(|made| lasting.contains(made)));
    }
    Ok(found)
}

/// The skill whose file belongs at `path`.
fn name_at(path: &str) -> Option<Name> {
    let file = path.rsplit('/').next()?;
    let name = file.strip_suffix(".jsonl")?.parse().ok()?;
    if layout::index_path(&name) == path {
        Some(name)
    } else {
        None
    }
}

/// Every commit of a branch.
fn commits(repo: &Repo, branch: &str) -> Result<BTreeSet<ObjectId>> {
    let mut found = BTreeSet::new();
    let mut queue = Vec::from_iter(repo.tip(&branch_ref(branch))?);
    while let Some(id) = queue.pop() {
        if found.insert(id) {
            queue.extend(repo.parents(id)?);
        }
    }
    Ok(found)
}

/// What a path holds in each of two trees.
#[derive(Default)]
struct Change {
    old: Option<ObjectId>,
    new: Option<ObjectId>,
}

type Changes = BTreeMap<String, Change>;

/// The paths under `skills/<xx>/` that differ between two trees of the index.
fn changed_files(repo: &Repo, old: Option<ObjectId>, new: ObjectId) -> Result<Changes> {
    let old = match old {
        Some(top) => repo.lookup(top, SKILLS_FOLDER)?,
        None => None,
    };
    let new = repo.lookup(new, SKILLS_FOLDER)?;
    let skills = Changes::from([(SKILLS_FOLDER.to_owned(), Change { old, new })]);
    let shards = changed_children(repo, skills);
    Ok(changed_children(repo, shards))
}

/// Replaces each folder by those of its children that differ. Anything else stays as it is.
fn changed_children(repo: &Repo, folders: Changes) -> Changes {
    let children = |tree: Option<ObjectId>| match tree {
        Some(tree) => repo.entries(tree),
        None => Ok(Vec::new()),
    };
    let mut changes = Changes::new();
    for (path, folder) in folders {
        let (Ok(before), Ok(after)) = (children(folder.old), children(folder.new)) else {
            changes.insert(path, folder);
            continue;
        };
        for TreeEntry { name, id, .. } in before {
            changes.entry(format!("{path}/{name}")).or_default().old = Some(id);
        }
        for TreeEntry { name, id, .. } in after {
            changes.entry(format!("{path}/{name}")).or_default().new = Some(id);
        }
    }
    changes.retain(|_, change| change.old != change.new);
    changes
}
