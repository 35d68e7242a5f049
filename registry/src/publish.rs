//! What can be written to a registry: its first commit, releases, and their status.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value};
use skillpkg_index_format::layout::{self, CONFIG_FILE, Config, INDEX_BRANCH, ObjectStore};
use skillpkg_index_format::{IndexFile, Name, Release, Status, Version, signature};

use crate::error::{PublishError, ReleaseId};
use crate::git::{self, Depth, Repo, branch_ref};
use crate::object_store::Store;
use crate::transaction::Draft;
use crate::{Registry, Result, http, plural};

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
        (_, None) => Ok(Outcome::Published),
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
    draft.write(layout::index_path(&release.name), text);
    Ok(())
}

/// Adds the signatures of `release` to the line that it has already.
fn add_signatures(draft: &mut Draft, release: &Release) -> Result<()> {
    let text = draft.read_skill(&release.name)?;
    let text = IndexFile::amend(&text, &release.version, |line| {
        if let Value::Array(list) = line.entry("signatures").or_insert(Value::Array(Vec::new())) {
            list.extend(release.signatures.iter().cloned().map(Value::String));
        }
    });
    draft.write(layout::index_path(&release.name), text);
    Ok(())
}

/// Has `config.json` name the object store, and keeps its other fields.
fn set_store(draft: &mut Draft, store: &ObjectStore) -> Result<()> {
    let mut config: Map<String, Value> = serde_json::from_slice(&draft.read(CONFIG_FILE)?)?;
    let archives = serde_json::to_value(store)?;
    if config.get("archives") != Some(&archives) {
        config.insert("archives".to_owned(), archives);
        draft.write(CONFIG_FILE, format!("{}\n", Value::Object(config)).into());
        draft.message = "Move the archives to an object store".to_owned();
    }
    Ok(())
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
    if repo.tip(&branch_ref(INDEX_BRANCH))?.is_some() {
        return Ok(None);
    }
    Ok(Some(Draft::new(repo, None, None)))
}

impl Registry<'_> {
    /// Makes the address a registry. It gives `false` if it was one already.
    pub fn init(&self, archives: Option<ObjectStore>) -> Result<bool> {
        self.require_writable()?;
        if let Some(store) = &archives {
            // Bad settings are refused before anything is written.
            Store::new(self.client, store)?;
        }
        let draft = match self.local_folder()? {
            Some(folder) => first_local_draft(&folder)?,
            None => self.first_remote_draft()?,
        };
        let Some(mut draft) = draft else {
            return Ok(false);
        };
        let mut config = Config::default();
        config.archives = archives;
        start(&mut draft, &config)?;
        self.land(draft)
    }

    /// The first draft of a registry on a server, or `None` if one is there.
    fn first_remote_draft(&self) -> Result<Option<Draft>> {
        let scratch = self.client.cache().scratch()?;
        let folder = scratch.path();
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
        let mut stored = false;
        self.transact(|draft| {
            let store = self.accepted.state()?.config.archives;
            let mut outcomes = Vec::new();
            let mut new = Vec::new();
            for upload @ Upload { release, archive } in uploads {
                let text = draft.read_skill(&release.name)?;
                let outcome = judge(&IndexFile::parse(&release.name, &text), release)?;
                match outcome {
                    Outcome::Published => {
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
                && !stored
            {
                let store = Store::new(self.client, &config)?;
                http::in_parallel(&new, |new| store.put(&new.release.sha256, &new.archive))?;
                stored = true;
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
            for shard in self.accepted.state()?.shards.keys() {
                for (name, record) in self.accepted.shard(shard)? {
                    releases.extend(IndexFile::parse(&name, &record.bytes).releases);
                }
            }
            releases.retain(|release| {
                release.status != Status::Revoked && copied.insert(release.sha256)
            });
            self.copy_archives(&Vec::from_iter(&releases), |release, bytes| {
                store.put(&release.sha256, bytes)
            })?;
            set_store(draft, config)?;
            Ok(copied.len())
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
            match IndexFile::parse(name, &text).status(version) {
                Some(old) if old == status => return Ok(false),
                Some(Status::Revoked) => {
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
            draft.write(layout::index_path(name), text);
            draft.message = format!("Mark {name} {version} as {status}");
            Ok(true)
        })
    }
}
