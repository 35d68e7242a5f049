//! Changing a registry: archives first and index second, never by force, and again from the
//! start when another publisher got there first.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use fs_err as fs;
use gix::ObjectId;
use gix::actor::Signature;
use skillpkg_index_format::Name;
use skillpkg_index_format::layout::{self, ARCHIVES_BRANCH, INDEX_BRANCH};
use tempfile::TempDir;

use crate::accepted::INDEX_FILE_BYTES;
use crate::address::Kind;
use crate::error::PublishError;
use crate::git::{self, Depth, GitCause, Repo, branch_ref, checkout};
use crate::{ErrorKind, Registry, Result};

/// How long to keep trying while other publishers keep winning.
const PATIENCE: Duration = Duration::from_secs(120);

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
        let (files, archives, message) = Default::default();
        Self {
            repo,
            index,
            files,
            archives,
            message,
            scratch,
        }
    }

    /// A file of the index, with this draft's changes. It is empty if there is none.
    pub(crate) fn read(&self, path: &str) -> Result<Vec<u8>> {
        let id = match (self.files.get(path), self.index) {
            (Some(bytes), _) => return Ok(bytes.clone()),
            (None, Some(commit)) => self.repo.lookup(self.repo.tree_of(commit)?, path)?,
            (None, None) => None,
        };
        id.map_or(Ok(Vec::new()), |id| self.repo.blob(id, INDEX_FILE_BYTES))
    }

    pub(crate) fn read_skill(&self, name: &Name) -> Result<Vec<u8>> {
        self.read(&layout::index_path(name))
    }

    pub(crate) fn write(&mut self, path: impl Into<String>, bytes: Vec<u8>) {
        self.files.insert(path.into(), bytes);
    }

    /// Adds a zip to the archives branch, and gives its object id.
    pub(crate) fn add_archive(&mut self, file: String, bytes: &[u8]) -> Result<String> {
        let id = self.repo.write_blob(bytes)?;
        self.archives.push((file, id));
        Ok(id.to_string())
    }

    /// Writes the commits: for each branch that moves, its old and new tip.
    fn commit(&mut self, author: &Signature, archives: Option<ObjectId>) -> Result<Vec<Move>> {
        let Self { repo, message, .. } = self;
        let mut moves = Vec::new();
        if !self.archives.is_empty() || (self.index.is_none() && archives.is_none()) {
            let mut tip = archives;
            if !self.archives.is_empty() {
                let zips = repo.write_tree(None, &self.archives)?;
                tip = Some(repo.write_commit(author, message, zips, tip)?);
            }
            let readme = repo.write_blob(ARCHIVES_README.as_bytes())?;
            let tree = repo.write_tree(None, &[("README.md".to_owned(), readme)])?;
            let tip = repo.write_commit(author, "Keep the tip small", tree, tip)?;
            moves.push((ARCHIVES_BRANCH, archives, tip));
        }
        let mut files = Vec::new();
        for (path, bytes) in &self.files {
            files.push((path.clone(), repo.write_blob(bytes)?));
        }
        let base = self.index.map(|commit| repo.tree_of(commit)).transpose()?;
        let tree = repo.write_tree(base, &files)?;
        moves.push((
            INDEX_BRANCH,
            self.index,
            repo.write_commit(author, message, tree, self.index)?,
        ));
        Ok(moves)
    }

    /// Moves the branches of a repository on this machine. It gives `false` on a lost race.
    pub(crate) fn land_here(mut self, author: &Signature) -> Result<bool> {
        let checked_out = self
            .repo
            .gix
            .head_name()?
            .filter(|_| !self.repo.gix.is_bare());
        if checked_out.is_some_and(|name| name.as_bstr().starts_with(b"refs/heads/skillpkg/")) {
            return Err(PublishError::BranchCheckedOut.into());
        }
        let archives = self.repo.tip(&branch_ref(ARCHIVES_BRANCH))?;
        for (branch, old, new) in self.commit(author, archives)? {
            if !self.repo.advance(branch, old, new)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

type Move = (&'static str, Option<ObjectId>, ObjectId);

pub(crate) fn signature(name: &str, email: &str, seconds: i64) -> Signature {
    Signature {
        name: name.into(),
        email: email.into(),
        time: gix::date::Time::new(seconds, 0),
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

    /// Applies `edit` to the newest index and lands the result, if it changed anything.
    pub(crate) fn transact<T>(&self, mut edit: impl FnMut(&mut Draft) -> Result<T>) -> Result<T> {
        self.require_writable()?;
        let start = Instant::now();
        for attempt in 1_u64.. {
            let tip = self.refresh_git(false)?;
            let mut draft = match self.is_remote() {
                false => Draft::new(Repo::open(tip.repo.gix.git_dir())?, Some(tip.commit), None),
                true => {
                    // The new zips stay out of the mirror, whose objects are only borrowed.
                    let scratch = self.client.cache().scratch()?;
                    let folder = scratch.path();
                    Repo::create_if_missing(folder)?;
                    let objects = tip.repo.objects_folder();
                    let alternates = objects.as_os_str().as_encoded_bytes();
                    fs::write(folder.join("objects/info/alternates"), alternates)?;
                    fs::write(folder.join("shallow"), format!("{}\n", tip.commit))?;
                    Draft::new(Repo::open(folder)?, Some(tip.commit), Some(scratch))
                }
            };
            let value = edit(&mut draft)?;
            if draft.files.is_empty() || self.land(draft)? {
                return Ok(value);
            }
            drop(tip);
            if start.elapsed() > PATIENCE {
                break;
            }
            self.client.checkpoint()?;
            std::thread::sleep(Duration::from_millis(fastrand::u64(..50 * attempt.min(20))));
        }
        let address = self.address.clone();
        Err(PublishError::Busy { address }.into())
    }

    /// It gives `false` on a lost race.
    pub(crate) fn land(&self, mut draft: Draft) -> Result<bool> {
        let now = jiff::Timestamp::now().as_second();
        let author = match checkout::identity() {
            Some(user) => signature(&user.name, &user.email, now),
            None => signature("skillpkg", "skillpkg@localhost", now),
        };
        let Some(folder) = draft
            .scratch
            .as_ref()
            .map(|scratch| scratch.path().to_owned())
        else {
            return draft.land_here(&author);
        };
        let mut archives = None;
        if !draft.archives.is_empty() || draft.index.is_none() {
            let branch = branch_ref(ARCHIVES_BRANCH);
            let refspec = [format!("+{branch}:{branch}")];
            match git::fetch(self.client, &self.address, &folder, &refspec, Depth::Tip) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                other => archives = other.and_then(|()| Repo::open(&folder)?.tip(&branch))?,
            }
        }
        let moves = draft.commit(&author, archives)?;
        let refspecs: Vec<String> = moves
            .iter()
            .map(|(branch, _, new)| format!("{new}:{}", branch_ref(branch)))
            .collect();
        match git::push(self.client, &self.address, &folder, &refspecs) {
            Ok(()) => Ok(true),
            Err(error) if error.git_cause() == Some(GitCause::LostRace) => Ok(false),
            Err(error) => Err(error),
        }
    }
}
