//! Changing a registry: archives first and index second, never by force, and again from the
//! start when another publisher got there first.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use fs_err as fs;
use gix::ObjectId;
use skillpkg_index_format::Name;
use skillpkg_index_format::layout::{self, ARCHIVES_BRANCH, INDEX_BRANCH};
use tempfile::TempDir;

use crate::accepted::{INDEX_FILE_BYTES, OnRewrite};
use crate::address::Kind;
use crate::error::PublishError;
use crate::git::{self, Committer, Depth, Repo, branch_ref};
use crate::git_index::Tip;
use crate::{Error, Registry, Result};

/// How long to keep trying while other publishers keep winning.
const RETRY_TIME: Duration = Duration::from_secs(120);
/// A server words some lasting refusals as it does a lost race. If nobody has won for this long,
/// there was no race. A killed publisher's lock on a branch is cleared sooner.
const REFUSAL_TIME: Duration = Duration::from_secs(8);

const ARCHIVES_README: &str = "# skillpkg archives\n\nThe history of this branch holds the zip \
    of every release. Never delete, squash or rewrite it.\n";

/// Changes to a registry, built on the tips that it had a moment ago.
pub(crate) struct Draft {
    repo: Repo,
    index: Option<ObjectId>,
    files: BTreeMap<String, Vec<u8>>,
    archives: Vec<(String, ObjectId)>,
    /// The commit's subject.
    pub message: String,
    /// Holds the repository, if the registry is remote.
    scratch: Option<TempDir>,
}

impl Draft {
    pub(crate) fn new(repo: Repo, index: Option<ObjectId>, scratch: Option<TempDir>) -> Self {
        Self {
            repo,
            index,
            files: BTreeMap::new(),
            archives: Vec::new(),
            message: String::new(),
            scratch,
        }
    }

    /// A file of the index, with this draft's changes. It is empty if there is none.
    pub(crate) fn read(&self, path: &str) -> Result<Vec<u8>> {
        if let Some(bytes) = self.files.get(path) {
            return Ok(bytes.clone());
        }
        let Some(commit) = self.index else {
            return Ok(Vec::new());
        };
        let tree = self.repo.tree_of(commit)?;
        Ok(self
            .repo
            .file(tree, path, INDEX_FILE_BYTES)?
            .unwrap_or_default())
    }

    pub(crate) fn read_skill(&self, name: &Name) -> Result<Vec<u8>> {
        self.read(&layout::index_path(name))
    }

    pub(crate) fn write(&mut self, path: impl Into<String>, bytes: Vec<u8>) {
        self.files.insert(path.into(), bytes);
    }

    /// Fails if the file would be too large for anyone to read.
    pub(crate) fn write_skill(&mut self, name: &Name, bytes: Vec<u8>) -> Result<()> {
        if bytes.len() as u64 > INDEX_FILE_BYTES {
            return Err(PublishError::IndexFileFull { name: name.clone() }.into());
        }
        self.write(layout::index_path(name), bytes);
        Ok(())
    }

    /// Adds a zip to the archives branch, and gives its object id.
    pub(crate) fn add_archive(&mut self, file: String, bytes: &[u8]) -> Result<String> {
        let id = self.repo.write_blob(bytes)?;
        self.archives.push((file, id));
        Ok(id.to_string())
    }

    /// Writes the commits, in the order in which their branches must move. `archives` is the tip
    /// of the archives branch.
    fn commit(&mut self, author: &Committer, archives: Option<ObjectId>) -> Result<Vec<Move>> {
        let mut moves = Vec::new();
        let is_new_registry = self.index.is_none() && archives.is_none();
        if is_new_registry || !self.archives.is_empty() {
            moves.push(self.commit_archives(author, archives)?);
        }
        moves.push(self.commit_index(author)?);
        Ok(moves)
    }

    fn commit_archives(&mut self, author: &Committer, old: Option<ObjectId>) -> Result<Move> {
        let repo = &mut self.repo;
        let mut parent = old;
        if !self.archives.is_empty() {
            let zips = repo.write_tree(None, &self.archives)?;
            parent = Some(author.commit(repo, &self.message, zips, parent)?);
        }
        let readme = repo.write_blob(ARCHIVES_README.as_bytes())?;
        let tree = repo.write_tree(None, &[("README.md".to_owned(), readme)])?;
        let new = author.commit(repo, "Keep the tip small", tree, parent)?;
        Ok(Move {
            branch: ARCHIVES_BRANCH,
            old,
            new,
        })
    }

    fn commit_index(&mut self, author: &Committer) -> Result<Move> {
        let repo = &mut self.repo;
        let old = self.index;
        let mut files = Vec::new();
        for (path, bytes) in &self.files {
            files.push((path.clone(), repo.write_blob(bytes)?));
        }
        let base = old.map(|commit| repo.tree_of(commit)).transpose()?;
        let tree = repo.write_tree(base, &files)?;
        let new = author.commit(repo, &self.message, tree, old)?;
        Ok(Move {
            branch: INDEX_BRANCH,
            old,
            new,
        })
    }

    /// Moves the branches of a repository on this machine.
    pub(crate) fn commit_locally(mut self, author: &Committer) -> Result<()> {
        self.repo.require_no_checkout_of_own_branch()?;
        let archives = self.repo.tip(&branch_ref(ARCHIVES_BRANCH))?;
        for Move { branch, old, new } in self.commit(author, archives)? {
            self.repo.advance(branch, old, new)?;
        }
        Ok(())
    }
}

/// A change of a branch's tip.
struct Move {
    branch: &'static str,
    old: Option<ObjectId>,
    new: ObjectId,
}

/// The attempts at one change.
pub(crate) struct Race {
    start: Instant,
    attempts: u64,
    /// The index's commit at the last attempt, and since when it has been that.
    last: Option<(Option<ObjectId>, Instant)>,
}

impl Race {
    pub(crate) fn start() -> Self {
        Self {
            start: Instant::now(),
            attempts: 0,
            last: None,
        }
    }

    /// Waits for the next attempt after one on `commit` has failed, or fails if there is no point.
    pub(crate) fn wait_after(
        &mut self,
        registry: &Registry,
        error: Error,
        commit: Option<ObjectId>,
    ) -> Result<()> {
        if !error.is_lost_race() {
            return Err(error);
        }
        match self.last {
            Some((last, since)) if last == commit && since.elapsed() > REFUSAL_TIME => {
                return Err(error);
            }
            Some((last, _)) if last == commit => {}
            _ => self.last = Some((commit, Instant::now())),
        }
        if self.start.elapsed() > RETRY_TIME {
            let address = registry.address.clone();
            return Err(PublishError::Busy { address }.into());
        }
        registry.client.checkpoint()?;
        self.attempts += 1;
        let longest = 50 * self.attempts.min(20);
        std::thread::sleep(Duration::from_millis(fastrand::u64(..longest)));
        Ok(())
    }
}

impl Registry<'_> {
    pub fn require_writable(&self) -> Result<()> {
        match self.address.kind {
            Kind::Builtin => Err(PublishError::Builtin.into()),
            Kind::Sparse(_) => Err(PublishError::StaticSite {
                address: self.address.clone(),
            }
            .into()),
            Kind::Local(_) => Ok(()),
            Kind::Git(_) => self.client.require_network(&self.address),
        }
    }

    /// Applies `edit` to the newest index and commits the result, if it changed anything.
    pub(crate) fn transact<T>(&self, mut edit: impl FnMut(&mut Draft) -> Result<T>) -> Result<T> {
        self.require_writable()?;
        let mut race = Race::start();
        loop {
            let tip = self.refresh_git(OnRewrite::Refuse)?;
            let mut draft = self.draft_on(&tip)?;
            let value = edit(&mut draft)?;
            if draft.files.is_empty() {
                return Ok(value);
            }
            let Err(error) = self.commit_and_push(draft) else {
                return Ok(value);
            };
            let commit = tip.commit;
            drop(tip);
            race.wait_after(self, error, Some(commit))?;
        }
    }

    fn draft_on(&self, tip: &Tip) -> Result<Draft> {
        if self.local_folder()?.is_some() {
            let repo = Repo::open(tip.repo.gix.git_dir())?;
            return Ok(Draft::new(repo, Some(tip.commit), None));
        }
        // The new zips stay out of the mirror, whose objects are only borrowed.
        let scratch = self.client.cache().scratch()?;
        let folder = scratch.path();
        tip.repo.create_with_alternates(folder)?;
        fs::write(folder.join("shallow"), format!("{}\n", tip.commit))?;
        let repo = Repo::open(folder)?;
        Ok(Draft::new(repo, Some(tip.commit), Some(scratch)))
    }

    /// Commits the draft, and moves the registry's branches.
    pub(crate) fn commit_and_push(&self, mut draft: Draft) -> Result<()> {
        let author = Committer::user(self.client)?;
        let Some(scratch) = &draft.scratch else {
            let _commit = self.client.settings.interrupt.begin_commit();
            return draft.commit_locally(&author);
        };
        let folder = scratch.path().to_owned();
        let mut archives = None;
        if !draft.archives.is_empty() || draft.index.is_none() {
            archives = self.fetch_archives_tip(&folder)?;
        }
        let moves = draft.commit(&author, archives)?;
        let refspecs: Vec<String> = moves
            .iter()
            .map(|Move { branch, new, .. }| format!("{new}:{}", branch_ref(branch)))
            .collect();
        git::push(self.client, &self.address, &folder, &refspecs)
    }

    fn fetch_archives_tip(&self, into: &Path) -> Result<Option<ObjectId>> {
        if !git::fetch_branch_if_present(
            self.client,
            &self.address,
            into,
            ARCHIVES_BRANCH,
            Depth::Tip,
        )? {
            return Ok(None);
        }
        Repo::open(into)?.tip(&branch_ref(ARCHIVES_BRANCH))
    }
}
