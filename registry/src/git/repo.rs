//! Objects and refs of one repository on this machine.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use fs_err as fs;
use gix::ObjectId;
use gix::hash::Kind as Hash;
use gix::objs::Kind;
use gix::objs::tree::{EntryKind, EntryMode};
use gix::refs::Target;
use gix::refs::transaction::{Change, LogChange, PreviousValue, RefEdit};
use rayon::prelude::*;

use crate::error::{GitError, LibraryError, PublishError, SystemError};
use crate::{Result, disk, platform};

/// Checking a repository skips larger files, to bound the memory that a server can make it use.
const LARGEST_CHECKED_BYTES: u64 = 64 << 20;

pub(crate) fn branch_ref(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

/// One child of a tree.
pub(crate) struct TreeEntry {
    pub name: String,
    pub mode: EntryMode,
    pub id: ObjectId,
}

pub(crate) struct Repo {
    pub gix: gix::Repository,
    /// The objects written through this handle.
    written: Vec<ObjectId>,
}

impl From<&gix::ThreadSafeRepository> for Repo {
    fn from(shared: &gix::ThreadSafeRepository) -> Self {
        Self {
            gix: shared.to_thread_local(),
            written: Vec::new(),
        }
    }
}

impl Repo {
    /// Opens a repository, ignoring the user's git configuration and a hook's variables.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, &[])
    }

    /// Like [`Repo::open`], with more `settings`, each as `key=value`.
    pub(super) fn open_with(path: &Path, settings: &[&str]) -> Result<Self> {
        let usual = [
            "committer.name=skillpkg",
            "committer.email=skillpkg@localhost",
            // What is large here is zipped already.
            "core.looseCompression=0",
        ];
        let settings = usual.iter().chain(settings).copied();
        let options = gix::open::Options::isolated().config_overrides(settings);
        let gix = gix::open_opts(path, options).map_err(|error| GitError::NotARepository {
            path: path.to_owned(),
            cause: LibraryError::new(&error),
        })?;
        Ok(Self {
            gix,
            written: Vec::new(),
        })
    }

    /// For several threads to read. The packs' indexes are loaded first: while one thread loads an
    /// index, gix can tell another that an object in it does not exist.
    pub(crate) fn share(&self) -> Result<gix::ThreadSafeRepository> {
        self.gix.objects.packed_object_count()?;
        Ok(self.gix.clone().into_sync())
    }

    /// Makes a bare repository with no sample hooks, unless one is there.
    pub(crate) fn create_if_missing(path: &Path) -> Result<()> {
        Self::create_with(path, Hash::Sha1)
    }

    /// Like [`Repo::create_if_missing`], for objects that are named by `hash`.
    pub(crate) fn create_with(path: &Path, hash: Hash) -> Result<()> {
        if !path.join("HEAD").exists() {
            for folder in ["objects/pack", "objects/info", "refs/heads"] {
                fs::create_dir_all(path.join(folder))?;
            }
            write_config(path, hash)?;
            fs::write(path.join("HEAD"), "ref: refs/heads/skillpkg/index\n")?;
        }
        Ok(())
    }

    /// Has a repository of ours use SHA-256, and says whether that was a change. One that has
    /// objects already is left alone.
    pub(crate) fn switch_to_sha256(path: &Path) -> Result<bool> {
        let is_empty = fs::read_dir(path.join("objects/pack"))?.next().is_none();
        if !is_empty || Self::open(path)?.hash() == Hash::Sha256 {
            return Ok(false);
        }
        write_config(path, Hash::Sha256)?;
        Ok(true)
    }

    /// Leaves a repository of ours with only its objects. With a ref, git would tell the server
    /// that it has the files of that commit, and would not be sent them.
    pub(crate) fn forget_refs(path: &Path) -> Result<()> {
        let hash = Self::open(path)?.hash();
        for part in ["refs", "packed-refs", "shallow"] {
            disk::remove(&path.join(part))?;
        }
        fs::create_dir_all(path.join("refs/heads"))?;
        Ok(write_config(path, hash)?)
    }

    /// Makes a repository at `path` that can read the objects of this one.
    pub(crate) fn create_with_alternates(&self, path: &Path) -> Result<()> {
        Self::create_with(path, self.hash())?;
        let objects = self.objects_folder();
        let alternates = objects.as_os_str().as_encoded_bytes();
        Ok(fs::write(path.join("objects/info/alternates"), alternates)?)
    }

    /// Whether the repository at `path` keeps its refs in reftables, which gix cannot read.
    pub(crate) fn has_reftables(path: &Path) -> bool {
        path.join("reftable").is_dir() || path.join(".git/reftable").is_dir()
    }

    pub(super) fn hash(&self) -> Hash {
        self.gix.object_hash()
    }

    pub(crate) fn objects_folder(&self) -> PathBuf {
        self.gix.common_dir().join("objects")
    }

    /// What the full ref `name` points at.
    pub(crate) fn tip(&self, name: &str) -> Result<Option<ObjectId>> {
        let found = self.gix.try_find_reference(name)?;
        Ok(found
            .map(|mut found| found.peel_to_commit().map(|commit| commit.id))
            .transpose()?)
    }

    /// Fails if moving a branch of the registry would pull it out from under a checkout. The next
    /// commit there would undo the change.
    pub(crate) fn require_no_checkout_of_own_branch(&self) -> Result<()> {
        let mut checkouts = Vec::new();
        let main = self.gix.main_repo()?;
        if let Some(folder) = main.workdir() {
            checkouts.push((folder.to_owned(), main.git_dir().join("HEAD")));
        }
        for worktree in self.gix.worktrees()? {
            // Git keeps its record of a worktree whose folder was deleted.
            if let Ok(folder) = worktree.base()
                && folder.exists()
            {
                checkouts.push((folder, worktree.git_dir().join("HEAD")));
            }
        }
        for (folder, head) in checkouts {
            let head = disk::read_if_present(&head)?.unwrap_or_default();
            if let Some(branch) = head.strip_prefix(b"ref: refs/heads/")
                && branch.starts_with(b"skillpkg/")
            {
                let folder = disk::normalize(&folder);
                let branch = String::from_utf8_lossy(branch.trim_ascii_end()).into_owned();
                return Err(PublishError::BranchCheckedOut { folder, branch }.into());
            }
        }
        Ok(())
    }

    pub(crate) fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        Ok(self.gix.find_commit(commit)?.tree_id()?.detach())
    }

    pub(crate) fn entries(&self, tree: ObjectId) -> Result<Vec<TreeEntry>> {
        let tree = self.gix.find_tree(tree)?;
        let entries = tree.decode()?.entries;
        Ok(entries
            .iter()
            .map(|entry| TreeEntry {
                name: entry.filename.to_string(),
                mode: entry.mode,
                id: entry.oid.to_owned(),
            })
            .collect())
    }

    pub(crate) fn lookup(&self, tree: ObjectId, path: &str) -> Result<Option<ObjectId>> {
        Ok(self
            .gix
            .find_tree(tree)?
            .lookup_entry(path.split('/'))?
            .map(|e| e.object_id()))
    }

    pub(crate) fn size(&self, id: ObjectId) -> Result<u64> {
        Ok(self.gix.find_header(id)?.size())
    }

    /// The bytes of the blob that is the file at `path`. One of more than `limit` is refused unread.
    pub(crate) fn blob(&self, id: ObjectId, path: &str, limit: u64) -> Result<Vec<u8>> {
        if self.size(id)? > limit {
            let path = path.to_owned();
            return Err(GitError::FileTooLarge { path, limit }.into());
        }
        Ok(self.gix.find_blob(id)?.take_data())
    }

    /// The bytes of the file at `path` in `tree`, if there is one.
    pub(crate) fn file(&self, tree: ObjectId, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        match self.lookup(tree, path)? {
            Some(id) => Ok(Some(self.blob(id, path, limit)?)),
            None => Ok(None),
        }
    }

    /// Whether `tip`, every object that it leads to, and what every other ref names can be read.
    pub(crate) fn is_intact(&self, tip: ObjectId) -> bool {
        self.read_everything(tip).is_ok() && self.has_only_valid_refs()
    }

    /// Git will not fetch into a repository that has a ref to a missing object.
    fn has_only_valid_refs(&self) -> bool {
        let Ok(refs) = self.gix.references() else {
            return false;
        };
        let Ok(mut all) = refs.all() else {
            return false;
        };
        all.all(|it| it.is_ok_and(|it| it.try_id().is_none_or(|id| self.gix.has_object(id))))
    }

    fn read_everything(&self, tip: ObjectId) -> Result<()> {
        let shallow = self.gix.shallow_commits()?;
        let mut seen = HashSet::new();
        let mut queue = vec![tip];
        while let Some(id) = queue.pop() {
            if !seen.insert(id) {
                continue;
            }
            let header = self.gix.find_header(id)?;
            match header.kind() {
                Kind::Commit => {
                    queue.push(self.tree_of(id)?);
                    if !shallow.as_ref().is_some_and(|ends| ends.contains(&id)) {
                        queue.extend(self.parents(id)?);
                    }
                }
                Kind::Tree => {
                    for entry in self.entries(id)? {
                        // A submodule's commit is in another repository.
                        if !entry.mode.is_commit() {
                            queue.push(entry.id);
                        }
                    }
                }
                Kind::Blob | Kind::Tag => {
                    if header.size() <= LARGEST_CHECKED_BYTES {
                        self.gix.find_object(id)?;
                    }
                }
            }
        }
        Ok(())
    }

    pub(crate) fn parents(&self, commit: ObjectId) -> Result<Vec<ObjectId>> {
        Ok(self
            .gix
            .find_commit(commit)?
            .parent_ids()
            .map(|id| id.detach())
            .collect())
    }

    pub(crate) fn write_blob(&mut self, bytes: &[u8]) -> Result<ObjectId> {
        let id = self.gix.write_blob(bytes)?.detach();
        self.written.push(id);
        Ok(id)
    }

    /// Writes `base`, or the empty tree, with `files` added or replaced.
    pub(crate) fn write_tree(
        &mut self,
        base: Option<ObjectId>,
        files: &[(String, ObjectId)],
    ) -> Result<ObjectId> {
        let entries = files
            .iter()
            .map(|(path, id)| (path.clone(), EntryKind::Blob, *id));
        self.write_entries(base, &Vec::from_iter(entries))
    }

    /// Like [`Repo::write_tree`], for entries of any kind.
    pub(crate) fn write_entries(
        &mut self,
        base: Option<ObjectId>,
        entries: &[(String, EntryKind, ObjectId)],
    ) -> Result<ObjectId> {
        let base = base.unwrap_or_else(|| ObjectId::empty_tree(self.gix.object_hash()));
        let mut editor = self.gix.edit_tree(base)?.detach();
        for (path, kind, id) in entries {
            editor.upsert(path.split('/'), *kind, *id)?;
        }
        let mut written = Vec::new();
        let id = editor.write(|tree| {
            let id = self.gix.write_object(tree)?.detach();
            written.push(id);
            Ok::<_, gix::Error>(id)
        })?;
        self.written.extend(written);
        Ok(id)
    }

    pub(crate) fn write_commit(
        &mut self,
        author: &gix::actor::Signature,
        message: &str,
        tree: ObjectId,
        parent: Option<ObjectId>,
    ) -> Result<ObjectId> {
        let mut time = gix::date::parse::TimeBuf::default();
        let author = author.to_ref(&mut time);
        let id = self
            .gix
            .new_commit_as(author, author, message, tree, parent)?
            .id;
        self.written.push(id);
        Ok(id)
    }

    /// Takes over a commit, byte for byte.
    pub(crate) fn copy_commit(&mut self, from: &Self, id: ObjectId) -> Result<ObjectId> {
        let commit = from.gix.find_commit(id)?;
        let id = gix::objs::Write::write_buf(&self.gix, Kind::Commit, &commit.data)?;
        self.written.push(id);
        Ok(id)
    }

    /// Moves `branch` from `old` to `new`, after its objects are safely on disk.
    pub(crate) fn advance(
        &mut self,
        branch: &str,
        old: Option<ObjectId>,
        new: ObjectId,
    ) -> Result<()> {
        self.sync_written()?;
        let name = branch_ref(branch);
        let expected = match old {
            Some(old) => PreviousValue::MustExistAndMatch(Target::Object(old)),
            None => PreviousValue::MustNotExist,
        };
        let edit = RefEdit {
            change: Change::Update {
                log: LogChange::default(),
                expected,
                new: new.into(),
            },
            name: name
                .as_str()
                .try_into()
                .map_err(|error| SystemError::Library(LibraryError::new(&error)))?,
            deref: false,
        };
        let file = self.gix.common_dir().join(&name);
        match self.gix.edit_reference(edit) {
            Ok(_) => Ok(platform::sync(&file)?),
            Err(_) if self.tip(&name)? != old || clear_dead_lock(&file) => {
                Err(PublishError::BranchMoved {
                    branch: branch.to_owned(),
                }
                .into())
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Waits until the objects that were written through this handle are on the disk.
    fn sync_written(&mut self) -> io::Result<()> {
        let written = std::mem::take(&mut self.written);
        let objects = self.objects_folder();
        written.par_iter().try_for_each(|id| {
            let hex = id.to_string();
            match platform::sync(&objects.join(&hex[..2]).join(&hex[2..])) {
                // An object that was packed already has no file of its own.
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                result => result,
            }
        })
    }
}

fn write_config(repository: &Path, hash: Hash) -> io::Result<()> {
    let format = if hash == Hash::Sha256 {
        "repositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256"
    } else {
        "repositoryformatversion = 0"
    };
    let text = format!("[core]\n\tbare = true\n\t{format}\n");
    fs::write(repository.join("config"), text)
}

/// Whether a ref's lock file stood in the way. Nobody holds one for seconds, so an old one is a
/// killed process's, and is removed.
fn clear_dead_lock(reference: &Path) -> bool {
    let lock = reference.with_extension("lock");
    let Ok(time) = std::fs::metadata(&lock).and_then(|found| found.modified()) else {
        return false;
    };
    if time.elapsed().is_ok_and(|age| age.as_secs() >= 5) {
        std::fs::remove_file(lock).ok();
    }
    true
}
