//! What can be written to a registry: its first commit, releases, and their status.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gix::hash::Kind as Hash;
use serde::Serialize;
use serde_json::{Map, Value};
use skillpkg_index_format::layout::{self, CONFIG_FILE, Config, INDEX_BRANCH, ObjectStore};
use skillpkg_index_format::{
    Deprecation, Digest, IndexFile, Name, Release, Status, Version, signature,
};

use crate::error::{IndexError, PublishError, ReleaseId};
use crate::git::{self, Depth, GitCause, Repo, branch_ref};
use crate::object_store::Store;
use crate::parallel::InFlight;
use crate::transaction::{Draft, Race};
use crate::{Registry, Result, Warning, plural};

const INDEX_README: &str = "# skillpkg index\n\nThis branch lists the releases of a skillpkg \
    registry, one line each. Change it only with `skillpkg`.\n";

/// A release with its archive.
pub struct Upload {
    pub release: Release,
    pub archive: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Published,
    /// The same content was there, and gained a signature.
    Signed,
    Unchanged,
}

pub enum Init {
    Made(Option<Warning>),
    WasRegistry,
}

/// What publishing `release` would do to a skill whose index is `file`.
pub fn judge(file: &IndexFile, release: &Release) -> Result<Outcome> {
    let Release { name, version, .. } = release;
    if let Some(other) = file
        .releases
        .iter()
        .find(|old| old.name.as_str() != name.as_str())
    {
        return Err(PublishError::OtherSpelling {
            name: name.clone(),
            published: other.name.clone(),
        }
        .into());
    }

    match (file.get(version), file.status(version)) {
        (_, None) => {
            RevokedContent::of([file]).refuse(release)?;
            Ok(Outcome::Published)
        }
        (_, Some(Status::Revoked)) => Err(PublishError::VersionRevoked {
            release: release.into(),
        }
        .into()),
        (Some(old), _) if old.tree == release.tree => {
            if old.sha256 == release.sha256 && has_new_signer(old, release) {
                Ok(Outcome::Signed)
            } else {
                Ok(Outcome::Unchanged)
            }
        }
        _ => Err(PublishError::VersionExists {
            release: release.into(),
        }
        .into()),
    }
}

/// The contents of revoked releases, which may not be published again under any name or version.
#[derive(Default)]
pub struct RevokedContent(BTreeMap<Digest, Release>);

impl RevokedContent {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a IndexFile>) -> Self {
        let releases = files.into_iter().flat_map(|file| &file.releases);
        let revoked = releases.filter(|release| release.status == Status::Revoked);
        Self(revoked.map(|it| (it.tree, it.clone())).collect())
    }

    pub fn refuse(&self, release: &Release) -> Result<()> {
        let Some(revoked) = self.0.get(&release.tree) else {
            return Ok(());
        };
        Err(PublishError::ContentRevoked {
            release: release.into(),
            revoked: Box::new(revoked.into()),
            reason: revoked.reason.clone(),
        }
        .into())
    }
}

fn has_new_signer(old: &Release, new: &Release) -> bool {
    let known = signature::signers(old);
    signature::signers(new)
        .iter()
        .any(|key| !known.contains(key))
}

pub(crate) fn start(draft: &mut Draft, config: &Config) -> Result<()> {
    draft.message = "Start a skillpkg registry".to_owned();
    draft.write(
        CONFIG_FILE,
        format!("{}\n", serde_json::to_string(config)?).into(),
    );
    draft.write("README.md", INDEX_README.into());
    Ok(())
}

/// Adds a release's line, and its archive if that is given.
pub(crate) fn append(draft: &mut Draft, release: &Release, archive: Option<&[u8]>) -> Result<()> {
    let mut release = release.clone();
    let file = format!(
        "{}-{}-{}.zip",
        release.name,
        release.version,
        release.sha256.short()
    );
    release.blob = archive
        .map(|bytes| draft.add_archive(file, bytes))
        .transpose()?;
    let mut text = draft.read_skill(&release.name)?;
    IndexFile::append(&mut text, &release)?;
    draft.write_skill(&release.name, text)
}

/// Adds the signatures of `release` to the line that it has already.
fn add_signatures(draft: &mut Draft, release: &Release) -> Result<()> {
    let text = draft.read_skill(&release.name)?;
    let text = IndexFile::amend(&text, &release.version, |line| {
        if let Value::Array(list) = line.entry("signatures").or_insert(Value::Array(Vec::new())) {
            list.extend(release.signatures.iter().cloned().map(Value::String));
        }
    });
    draft.write_skill(&release.name, text)
}

/// Sets or removes a field of `config.json`, and keeps the others. Gives `false` if that changed
/// nothing.
pub(crate) fn set_config(draft: &mut Draft, field: &str, value: Option<Value>) -> Result<bool> {
    let mut config: Map<String, Value> = serde_json::from_slice(&draft.read(CONFIG_FILE)?)?;
    if config.get(field) == value.as_ref() {
        return Ok(false);
    }
    match value {
        Some(value) => config.insert(field.to_owned(), value),
        None => config.shift_remove(field),
    };
    draft.write(CONFIG_FILE, format!("{}\n", Value::Object(config)).into());
    Ok(true)
}

/// Whether a release's line would change. With the same status and no new reason, the old reason
/// stays.
pub fn would_change(
    file: &IndexFile,
    version: &Version,
    status: Status,
    reason: Option<&str>,
) -> bool {
    let old_reason = file.get(version).and_then(|it| it.reason.as_deref());
    file.status(version) != Some(status) || (reason.is_some() && reason != old_reason)
}

fn publish_message(new: &[&Upload]) -> String {
    match new {
        [] => "Sign releases".to_owned(),
        [one] => format!("Publish {} {}", one.release.name, one.release.version),
        _ => format!("Publish {}", plural(new.len(), "release")),
    }
}

/// The first draft of a registry in `folder`, or `None` if one is there.
fn first_local_draft(folder: &Path) -> Result<Option<Draft>> {
    let has_files = std::fs::read_dir(folder).is_ok_and(|mut inside| inside.next().is_some());
    if !has_files {
        Repo::create_if_missing(folder)?;
    }
    let repo = Repo::open(folder).map_err(|cause| PublishError::UnusableFolder { cause })?;
    if repo.tip(&branch_ref("skillpkg"))?.is_some() {
        return Err(PublishError::BranchInTheWay.into());
    }
    if repo.tip(&branch_ref(INDEX_BRANCH))?.is_some() {
        return Ok(None);
    }
    Ok(Some(Draft::new(repo, None, None)))
}

impl Registry<'_> {
    /// Makes the address a registry.
    pub fn init(&self, archives: Option<ObjectStore>) -> Result<Init> {
        self.require_writable()?;
        if let Some(store) = &archives {
            // Bad settings are refused before anything is written.
            Store::new(self.client, store)?;
        }
        let mut config = Config::default();
        config.archives = archives;
        let mut race = Race::start();
        let mut hash = Hash::Sha1;
        loop {
            let draft = match self.local_folder()? {
                Some(folder) => first_local_draft(&folder)?,
                None => self.first_remote_draft(hash)?,
            };
            let Some(mut draft) = draft else {
                return Ok(Init::WasRegistry);
            };
            let mut warning = None;
            if self.is_remote() && !git::has_branches(self.client, &self.address)? {
                let address = self.address.to_string();
                warning = Some(Warning::FirstBranch { address });
            }
            start(&mut draft, &config)?;
            match self.commit_and_push(draft) {
                Ok(()) => return Ok(Init::Made(warning)),
                // A fetch that finds no branch does not tell which hash the repository uses.
                Err(error)
                    if error.git_cause() == Some(GitCause::OtherHash) && hash == Hash::Sha1 =>
                {
                    hash = Hash::Sha256;
                }
                Err(error) => race.wait_after(self, error, None)?,
            }
        }
    }

    /// What the accepted index has revoked.
    pub fn revoked_content(&self) -> Result<RevokedContent> {
        let word = format!("\"{}\"", Status::Revoked);
        Ok(RevokedContent::of(&self.accepted.files_with(&word)?))
    }

    /// The active releases in the accepted index that depend on `name`.
    pub fn dependants(&self, name: &Name) -> Result<Vec<Release>> {
        // Either of `-` and `_` may be in the index.
        let word = name.as_str().split(['-', '_']).max_by_key(|it| it.len());
        let files = self.accepted.files_with(word.unwrap_or_default())?;
        let mut releases: Vec<Release> = files.into_iter().flat_map(|it| it.releases).collect();
        releases.retain(|it| it.status == Status::Active && it.dependencies.contains_key(name));
        Ok(releases)
    }

    /// The first draft of a registry on a server, or `None` if one is there.
    fn first_remote_draft(&self, hash: Hash) -> Result<Option<Draft>> {
        let scratch = self.client.cache().scratch()?;
        let folder = scratch.path();
        Repo::create_with(folder, hash)?;
        if git::fetch_branch_if_present(
            self.client,
            &self.address,
            folder,
            INDEX_BRANCH,
            Depth::Tip,
        )? {
            return Ok(None);
        }
        Ok(Some(Draft::new(Repo::open(folder)?, None, Some(scratch))))
    }

    /// Publishes all of `uploads` in one push, or none.
    pub fn publish(&self, uploads: &[Upload]) -> Result<Vec<Outcome>> {
        // The registry may move to another store between two attempts.
        let mut uploaded_to = None;
        self.transact(|draft| {
            let store = self.accepted.state()?.config.archives;
            let revoked = self.revoked_content()?;
            let mut outcomes = Vec::new();
            let mut new = Vec::new();
            for upload @ Upload { release, archive } in uploads {
                let text = draft.read_skill(&release.name)?;
                let outcome = judge(&IndexFile::parse(&release.name, &text), release)?;
                match outcome {
                    Outcome::Published => {
                        revoked.refuse(release)?;
                        let in_git = match store {
                            Some(_) => None,
                            None => Some(archive.as_slice()),
                        };
                        append(draft, release, in_git)?;
                        new.push(upload);
                    }
                    Outcome::Signed => add_signatures(draft, release)?,
                    Outcome::Unchanged => {}
                }
                outcomes.push(outcome);
            }
            draft.message = publish_message(&new);
            if let Some(config) = store
                && uploaded_to.as_ref() != Some(&config)
            {
                let store = Store::new(self.client, &config)?;
                InFlight::MOST.run(&new, |new| store.put(&new.release.sha256, &new.archive))?;
                uploaded_to = Some(config);
            }
            Ok(outcomes)
        })
    }

    /// Copies every archive to an object store, and has the index say that they are there. The
    /// archives branch is left as it is. It gives the number of archives.
    pub fn move_archives(&self, config: &ObjectStore) -> Result<usize> {
        self.require_writable()?;
        let store = Store::new(self.client, config)?;
        let mut copied = BTreeSet::new();
        // If someone publishes meanwhile, this loses the race, and copies that on its next attempt.
        self.transact(|draft| {
            let mut releases = Vec::new();
            // The archive of a line that cannot be read would be left behind.
            self.each_record(|name, record| {
                let file = self.parse_record(&name, &record)?;
                if let Some(newer) = file.newer.first() {
                    let (place, format) = (layout::index_path(&name), newer.v);
                    return Err(IndexError::NewerFormat { place, format }.into());
                }
                releases.extend(file.releases);
                Ok(())
            })?;
            releases.retain(|release| {
                release.status != Status::Revoked && copied.insert(release.sha256)
            });
            self.copy_archives(&Vec::from_iter(&releases), |release, bytes| {
                store.put(&release.sha256, bytes)
            })?;
            set_config(draft, "archives", Some(serde_json::to_value(config)?))?;
            draft.message = "Move the archives to an object store".to_owned();
            Ok(copied.len())
        })
    }

    /// Retires a skill, or with `None` takes that back. It gives `false` if that changed nothing.
    pub fn set_deprecation(&self, name: &Name, deprecation: Option<&Deprecation>) -> Result<bool> {
        self.transact(|draft| {
            let mut text = draft.read_skill(name)?;
            let file = self.parse_index(name, &text)?;
            let Some(highest) = file.releases.last() else {
                let (address, name) = (self.address.clone(), name.clone());
                return Err(PublishError::NoSuchSkill { address, name }.into());
            };
            if file.deprecation() == deprecation {
                return Ok(false);
            }
            for release in file.releases.iter().filter(|it| it.deprecated.is_some()) {
                text = IndexFile::amend(&text, &release.version, |line| {
                    line.shift_remove("deprecated");
                });
            }
            draft.message = format!("Undo the deprecation of {name}");
            if let Some(deprecation) = deprecation {
                let value = serde_json::to_value(deprecation)?;
                text = IndexFile::amend(&text, &highest.version, |line| {
                    line.insert("deprecated".to_owned(), value.clone());
                });
                draft.message = format!("Deprecate {name}");
            }
            draft.write_skill(name, text)?;
            Ok(true)
        })
    }

    /// Yanks, restores or revokes a release. It gives `false` if that changed nothing.
    pub fn set_status(
        &self,
        name: &Name,
        version: &Version,
        status: Status,
        reason: Option<&str>,
    ) -> Result<bool> {
        self.transact(|draft| {
            let release = ReleaseId {
                name: name.clone(),
                version: version.clone(),
            };
            let text = draft.read_skill(name)?;
            let file = IndexFile::parse(name, &text);
            match file.status(version) {
                Some(_) if !would_change(&file, version, status, reason) => return Ok(false),
                Some(Status::Revoked) if status != Status::Revoked => {
                    return Err(PublishError::StatusIsFinal { release }.into());
                }
                Some(_) => {}
                None => {
                    let address = self.address.clone();
                    return Err(PublishError::NoSuchRelease { address, release }.into());
                }
            }
            let text = IndexFile::amend(&text, version, |line| {
                line.insert("status".to_owned(), status.to_string().into());
                line.shift_remove("reason");
                if let Some(reason) = reason {
                    line.insert("reason".to_owned(), reason.into());
                }
            });
            draft.write_skill(name, text)?;
            draft.message = format!("Mark {name} {version} as {status}");
            Ok(true)
        })
    }
}
