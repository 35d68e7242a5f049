//! Keeping a marketplace on a branch of the registry.
//!
//! The branch moves after the index does, in a push of its own, so that nothing about it can hold
//! up a revocation. Its tip is read before the index is, and it gets a commit for each state of the
//! index, even one that changes no file. So a writer who has missed a change loses the race to the
//! one who made it, and starts again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gix::ObjectId;
use gix::object::tree::EntryKind;
use serde_json::Value;
use skillpkg_index_format::layout::MARKETPLACE_BRANCH;

use super::{
    Contents, File, LIST_FILE, MANIFEST_FILE, MarketplaceName, PLUGINS_FOLDER, Plugin, Select, list,
};
use crate::accepted::OnRewrite;
use crate::error::{AuditError, MarketplaceError};
use crate::git::{self, Committer, Depth, Repo, branch_ref};
use crate::publish::set_config;
use crate::transaction::Race;
use crate::{Registry, Result};

const LIST_BYTES: u64 = 256 << 20;

/// Which plugins are made again from their archives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rebuild {
    /// Those whose version has changed.
    Changed,
    All,
}

/// The branch, in a repository that new objects can be written to.
struct Branch {
    repo: Repo,
    tip: Option<ObjectId>,
}

impl Branch {
    fn tree(&self) -> Result<Option<ObjectId>> {
        self.tip.map(|tip| self.repo.tree_of(tip)).transpose()
    }

    fn has_message(&self, message: &str) -> Result<bool> {
        let Some(tip) = self.tip else {
            return Ok(false);
        };
        let commit = self.repo.gix.find_commit(tip)?;
        Ok(commit.message_raw_sloppy().starts_with(message.as_bytes()))
    }

    /// The name of the marketplace that is on it.
    fn name(&self) -> Result<Option<MarketplaceName>> {
        let Some(tree) = self.tree()? else {
            return Ok(None);
        };
        let list = self
            .repo
            .file(tree, LIST_FILE, LIST_BYTES)?
            .unwrap_or_default();
        let list: Value = serde_json::from_slice(&list).unwrap_or_default();
        Ok(list["name"]
            .as_str()
            .map(|it| MarketplaceName(it.to_owned())))
    }

    /// The tree of each plugin in the tree `top`.
    fn plugins(&self, top: Option<ObjectId>) -> Result<BTreeMap<String, ObjectId>> {
        let mut plugins = BTreeMap::new();
        let Some(top) = top else {
            return Ok(plugins);
        };
        for folder in self.repo.entries(top)? {
            if folder.name == PLUGINS_FOLDER && folder.mode.is_tree() {
                for entry in self.repo.entries(folder.id)? {
                    if entry.mode.is_tree() {
                        plugins.insert(entry.name, entry.id);
                    }
                }
            }
        }
        Ok(plugins)
    }

    fn entry(&mut self, file: &File) -> Result<(String, EntryKind, ObjectId)> {
        let kind = if file.executable {
            EntryKind::BlobExecutable
        } else {
            EntryKind::Blob
        };
        Ok((file.path.clone(), kind, self.repo.write_blob(&file.bytes)?))
    }

    fn write_plugin(&mut self, files: &[File]) -> Result<ObjectId> {
        let entries: Result<Vec<_>> = files.iter().map(|file| self.entry(file)).collect();
        self.repo.write_entries(None, &entries?)
    }
}

impl Registry<'_> {
    /// The name of the marketplace that the registry keeps, by its last refresh.
    pub fn marketplace(&self) -> Result<Option<MarketplaceName>> {
        let Some(name) = self.accepted.state()?.config.marketplace else {
            return Ok(None);
        };
        let Ok(valid) = MarketplaceName::new(&name) else {
            let address = self.address.clone();
            return Err(MarketplaceError::BadNameInConfig { address, name }.into());
        };
        Ok(Some(valid))
    }

    /// Has `config.json` ask for the branch, or no longer ask. Gives `false` if it did so already.
    pub fn set_marketplace(&self, name: Option<&MarketplaceName>) -> Result<bool> {
        self.transact(|draft| {
            draft.message = match name {
                Some(_) => "Keep a plugin marketplace".to_owned(),
                None => "Stop keeping a plugin marketplace".to_owned(),
            };
            set_config(
                draft,
                "marketplace",
                name.map(|it| Value::from(it.as_str())),
            )
        })
    }

    /// Brings the branch in line with the newest index. If that asks for no marketplace, a branch
    /// that is there is emptied, since it would go on offering what is revoked later.
    pub fn update_marketplace(&self, rebuild: Rebuild, select: Select) -> Result<Contents> {
        let mut race = Race::start();
        loop {
            let scratch = self.client.cache().scratch()?;
            let mut branch = self.open_marketplace(scratch.path())?;
            let index = self.refresh_git(OnRewrite::Refuse)?.commit;
            let Some((tree, mut contents)) = self.wanted_tree(&mut branch, rebuild, select)? else {
                return Ok(Contents::default());
            };
            contents.has_changed = branch.tree()? != Some(tree);
            let message = format!("Follow the index at {index}");
            if !contents.has_changed && branch.has_message(&message)? {
                return Ok(contents);
            }
            let tip = branch.tip;
            match self.push_marketplace(branch, tree, &message, scratch.path()) {
                Ok(()) => return Ok(contents),
                Err(error) => race.wait_after(self, error, tip)?,
            }
        }
    }

    /// `None` if there is no branch, and the registry asks for none.
    fn wanted_tree(
        &self,
        branch: &mut Branch,
        rebuild: Rebuild,
        select: Select,
    ) -> Result<Option<(ObjectId, Contents)>> {
        if let Some(name) = self.marketplace()? {
            let (plugins, faults) = self.select_plugins(select)?;
            let (tree, mut contents) = self.build(branch, &name, &plugins, rebuild)?;
            contents.failed.extend(faults);
            return Ok(Some((tree, contents)));
        }
        match branch.name()? {
            Some(name) => self.build(branch, &name, &[], rebuild).map(Some),
            None => Ok(None),
        }
    }

    /// Fails unless the branch is exactly what the index makes.
    pub fn check_marketplace(&self, select: Select) -> Result<()> {
        if self.marketplace()?.is_none() {
            return Ok(());
        }
        let scratch = self.client.cache().scratch()?;
        let mut branch = self.open_marketplace(scratch.path())?;
        if self.local_folder()?.is_some() {
            // A check writes nothing into the registry.
            branch.repo.create_with_alternates(scratch.path())?;
            branch.repo = Repo::open(scratch.path())?;
        }
        self.refresh(&[])?;
        let Some(name) = self.marketplace()? else {
            return Ok(());
        };
        // The audit reports the invalid files.
        let (plugins, _) = self.select_plugins(select)?;
        let (wanted, contents) = self.build(&mut branch, &name, &plugins, Rebuild::All)?;
        if let Some((_, error)) = contents.failed.into_iter().next() {
            return Err(error);
        }
        let found = branch.tree()?;
        if found == Some(wanted) {
            return Ok(());
        }
        let (found, wanted) = (branch.plugins(found)?, branch.plugins(Some(wanted))?);
        let names: BTreeSet<&String> = found.keys().chain(wanted.keys()).collect();
        let differing = names
            .into_iter()
            .filter(|it| found.get(*it) != wanted.get(*it));
        Err(AuditError::MarketplaceDiffers {
            address: self.address.clone(),
            plugins: differing.cloned().collect(),
        }
        .into())
    }

    /// A remote registry's branch is fetched into `scratch`.
    fn open_marketplace(&self, scratch: &Path) -> Result<Branch> {
        let repo = match self.local_folder()? {
            Some(folder) => Repo::open(&folder)?,
            None => {
                // A fetch that finds no branch does not tell which hash the repository uses.
                Repo::create_with(scratch, self.hash()?)?;
                let (client, address) = (self.client, &self.address);
                git::fetch_branch_if_present(
                    client,
                    address,
                    scratch,
                    MARKETPLACE_BRANCH,
                    Depth::Tip,
                )?;
                Repo::open(scratch)?
            }
        };
        let tip = repo.tip(&branch_ref(MARKETPLACE_BRANCH))?;
        Ok(Branch { repo, tip })
    }

    /// What the repository names its objects by. The server is asked only if no id is known.
    fn hash(&self) -> Result<gix::hash::Kind> {
        let trees = self.accepted.state()?.shards;
        if let Some(tree) = trees.values().next()
            && let Ok(id) = tree.parse::<ObjectId>()
        {
            return Ok(id.kind());
        }
        Ok(self.refresh_git(OnRewrite::Refuse)?.commit.kind())
    }

    /// Writes the tree that the branch should have. A plugin whose archives are not available
    /// stays as it is if its version does, and is otherwise left out.
    fn build(
        &self,
        branch: &mut Branch,
        name: &MarketplaceName,
        plugins: &[Plugin],
        rebuild: Rebuild,
    ) -> Result<(ObjectId, Contents)> {
        let old = branch.plugins(branch.tree()?)?;
        let mut trees = BTreeMap::new();
        for plugin in plugins {
            let manifest = branch.repo.write_blob(&plugin.manifest(name).bytes)?;
            if let Some(&tree) = old.get(&plugin.name())
                && branch.repo.lookup(tree, MANIFEST_FILE)? == Some(manifest)
            {
                trees.insert(plugin.name(), tree);
            }
        }
        let mut wanted = Vec::from_iter(plugins);
        if rebuild == Rebuild::Changed {
            wanted.retain(|plugin| !trees.contains_key(&plugin.name()));
        }
        let mut contents = self.each_plugin(name, &wanted, |plugin, files| {
            trees.insert(plugin.name(), branch.write_plugin(&files)?);
            Ok(())
        })?;
        contents.plugins = trees.len();
        contents.removed = old
            .into_keys()
            .filter(|it| !trees.contains_key(it))
            .collect();

        let listed = plugins.iter().filter(|it| trees.contains_key(&it.name()));
        let list = File::json(LIST_FILE, &list(name, &Vec::from_iter(listed)));
        let mut entries = vec![branch.entry(&list)?];
        for (plugin, tree) in trees {
            entries.push((format!("{PLUGINS_FOLDER}/{plugin}"), EntryKind::Tree, tree));
        }
        Ok((branch.repo.write_entries(None, &entries)?, contents))
    }

    fn push_marketplace(
        &self,
        mut branch: Branch,
        tree: ObjectId,
        message: &str,
        scratch: &Path,
    ) -> Result<()> {
        let author = Committer::user(self.client)?;
        let commit = author.commit(&mut branch.repo, message, tree, branch.tip)?;
        if self.local_folder()?.is_none() {
            let refspec = format!("{commit}:{}", branch_ref(MARKETPLACE_BRANCH));
            return git::push(self.client, &self.address, scratch, &[refspec]);
        }
        branch.repo.require_no_checkout_of_own_branch()?;
        let _commit = self.client.settings.interrupt.begin_commit();
        branch.repo.advance(MARKETPLACE_BRANCH, branch.tip, commit)
    }
}
