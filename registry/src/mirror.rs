//! The cached copy of a remote registry's index branch, so that a refresh fetches only what is new.

use std::path::{Path, PathBuf};

use gix::ObjectId;
use skillpkg_index_format::layout::INDEX_BRANCH;

use crate::git::{self, Depth, GitCause, Repo, branch_ref};
use crate::{Address, Client, Error, Result, disk};

/// Each fetch adds a pack, which is two files. A limit on them bounds the mirror's size.
const MAX_PACK_FILES: usize = 128;
/// Exists during a fetch, so it is found afterwards only if skillpkg was killed.
const FETCH_MARKER: &str = "fetching";

/// Whoever uses it must hold the registry's lock.
pub(crate) struct Mirror<'a> {
    client: &'a Client,
    address: &'a Address,
    folder: PathBuf,
}

impl<'a> Mirror<'a> {
    pub(crate) fn new(client: &'a Client, address: &'a Address) -> Self {
        let folder = client
            .settings
            .cache_dir
            .join("mirrors")
            .join(address.slug());
        Self {
            client,
            address,
            folder,
        }
    }

    /// Brings the mirror up to date.
    ///
    /// | the mirror | what happens |
    /// |---|---|
    /// | is missing, has too many packs, or was left in the middle of a fetch | it is recreated |
    /// | cannot be fetched into, and turns out to be damaged | it is recreated |
    /// | cannot be fetched into, and is intact | it is kept, and the error is returned |
    pub(crate) fn update(&self) -> Result<Repo> {
        if self.address.path().is_none() {
            self.client.require_network(self.address)?;
        }
        if !self.is_reusable() {
            return self.recreate();
        }
        let marker = self.folder.join(FETCH_MARKER);
        fs_err::write(&marker, "")?;
        let fetched = self.fetch_into(&self.folder, Depth::Everything);
        disk::remove(&marker)?;
        match fetched {
            Err(error) if may_be_caused_by_damage(&error) && self.is_damaged() => self.recreate(),
            Err(error) => Err(error),
            Ok(()) => Repo::open(&self.folder),
        }
    }

    /// Fetches the branch's tip into a new mirror. The old one stays until that has worked.
    pub(crate) fn recreate(&self) -> Result<Repo> {
        let new = self.folder.with_extension("new");
        disk::remove(&new)?;
        if let Err(error) = self.fetch_into(&new, Depth::Tip) {
            // The fetch's error matters more, and the next attempt removes what is left.
            disk::remove(&new).ok();
            return Err(error);
        }
        disk::remove(&self.folder)?;
        crate::platform::rename(&new, &self.folder)?;
        Repo::open(&self.folder)
    }

    /// Whether an object cannot be read, or a killed git left a lock. It reads the whole mirror.
    pub(crate) fn is_damaged(&self) -> bool {
        let locks = [
            format!("{}.lock", branch_ref(INDEX_BRANCH)),
            "shallow.lock".to_owned(),
        ];
        if locks.iter().any(|lock| self.folder.join(lock).exists()) {
            return true;
        }
        !self
            .open_tip()
            .is_some_and(|(repo, tip)| repo.is_intact(tip))
    }

    fn is_reusable(&self) -> bool {
        let packs = std::fs::read_dir(self.folder.join("objects/pack"));
        packs.map_or(0, Iterator::count) < MAX_PACK_FILES
            && !self.folder.join(FETCH_MARKER).exists()
            && self.open_tip().is_some()
    }

    /// The repository and the branch's commit, if both can be read.
    fn open_tip(&self) -> Option<(Repo, ObjectId)> {
        let repo = Repo::open(&self.folder).ok()?;
        let tip = repo.tip(&branch_ref(INDEX_BRANCH)).ok()??;
        repo.tree_of(tip).ok()?;
        Some((repo, tip))
    }

    fn fetch_into(&self, folder: &Path, depth: Depth) -> Result<()> {
        git::fetch_branch(self.client, self.address, folder, INDEX_BRANCH, depth)
    }
}

/// The other causes are the server's or the network's, and are not worth reading the mirror for.
fn may_be_caused_by_damage(error: &Error) -> bool {
    matches!(
        error.git_cause(),
        Some(GitCause::Unknown | GitCause::Temporary)
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ErrorKind, Registry};

    /// A registry in `folder`, and a client with its cache there.
    fn registry_in(folder: &Path) -> (Client, Address) {
        let client = Client::for_tests(folder);
        let address = Address::local(&folder.join("object-store.git"));
        Registry::new(&client, address.clone()).init(None).unwrap();
        (client, address)
    }

    #[test]
    fn an_intact_mirror_is_kept_when_the_server_is_gone() {
        let folder = tempfile::tempdir().unwrap();
        let (client, address) = registry_in(folder.path());
        let mirror = Mirror::new(&client, &address);
        mirror.update().unwrap();
        disk::remove(address.path().unwrap()).unwrap();
        assert_eq!(mirror.update().err().unwrap().kind(), ErrorKind::Network);
        assert!(mirror.is_reusable() && !mirror.is_damaged());
    }

    #[test]
    fn a_mirror_that_is_due_to_be_recreated_is_kept_when_the_server_is_gone() {
        let folder = tempfile::tempdir().unwrap();
        let (client, address) = registry_in(folder.path());
        let mirror = Mirror::new(&client, &address);
        mirror.update().unwrap();
        fs_err::write(mirror.folder.join(FETCH_MARKER), "").unwrap();
        disk::remove(address.path().unwrap()).unwrap();
        assert_eq!(mirror.update().err().unwrap().kind(), ErrorKind::Network);
        assert!(!mirror.is_damaged());
        let mirrors = mirror.folder.parent().unwrap();
        assert_eq!(fs_err::read_dir(mirrors).unwrap().count(), 1);
    }

    #[test]
    fn a_missing_file_is_damage() {
        let folder = tempfile::tempdir().unwrap();
        let (client, address) = registry_in(folder.path());
        // The registry's objects are loose, so one of them can be deleted.
        let mirror = Mirror {
            folder: address.path().unwrap().into(),
            ..Mirror::new(&client, &address)
        };
        assert!(!mirror.is_damaged());
        let (repo, tip) = mirror.open_tip().unwrap();
        let file = repo
            .lookup(repo.tree_of(tip).unwrap(), "README.md")
            .unwrap()
            .unwrap();
        let hex = file.to_string();
        disk::remove(&repo.objects_folder().join(&hex[..2]).join(&hex[2..])).unwrap();
        assert!(mirror.is_damaged());
    }

    #[test]
    fn a_ref_to_a_missing_object_is_damage() {
        let folder = tempfile::tempdir().unwrap();
        let (client, address) = registry_in(folder.path());
        let mirror = Mirror::new(&client, &address);
        mirror.update().unwrap();
        fs_err::write(mirror.folder.join("refs/heads/other"), "1".repeat(40)).unwrap();
        assert!(mirror.is_damaged());
    }

    #[test]
    fn a_mirror_that_a_killed_git_left_locked_is_recreated() {
        let folder = tempfile::tempdir().unwrap();
        let (client, address) = registry_in(folder.path());
        let mirror = Mirror::new(&client, &address);
        mirror.update().unwrap();
        fs_err::write(mirror.folder.join("refs/heads/skillpkg/index.lock"), "").unwrap();
        let change = |draft: &mut crate::transaction::Draft| {
            draft.write("new", Vec::new());
            Ok(())
        };
        Registry::new(&client, address.clone())
            .transact(change)
            .unwrap();
        mirror.update().unwrap();
        assert!(!mirror.is_damaged());
    }
}
