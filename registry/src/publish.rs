//! What can be written to a registry: its first commit, releases, and their status.

use serde::Serialize;
use skillpkg_index_format::layout::{self, CONFIG_FILE, Config, INDEX_BRANCH, ObjectStore};
use skillpkg_index_format::{IndexFile, Name, Release, Status, Version};

use crate::error::{PublishError, ReleaseId};
use crate::git::{self, Depth, Repo, branch_ref};
use crate::object_store::Store;
use crate::transaction::Draft;
use crate::{ErrorKind, Registry, Result, http, plural};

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
            let keys = |release| skillpkg_index_format::signature::signers(release);
            let known = keys(old);
            let new = keys(release).iter().any(|key| !known.contains(key));
            Ok(if new && old.sha256 == release.sha256 {
                Outcome::Signed
            } else {
                Outcome::Unchanged
            })
        }
        _ => Err(PublishError::VersionExists {
            release: release.into(),
        }
        .into()),
    }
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

impl Registry<'_> {
    /// Makes the address a registry. It gives `false` if it was one already.
    pub fn init(&self, archives: Option<ObjectStore>) -> Result<bool> {
        self.require_writable()?;
        archives
            .as_ref()
            .map(|store| Store::new(self.client, store))
            .transpose()?;
        let branch = branch_ref(INDEX_BRANCH);
        let mut draft = match self.local_folder()? {
            Some(folder) => {
                if std::fs::read_dir(&folder).map_or(true, |mut inside| inside.next().is_none()) {
                    Repo::create_if_missing(&folder)?;
                }
                let repo =
                    Repo::open(&folder).map_err(|cause| PublishError::UnusableFolder { cause })?;
                if repo.tip(&branch)?.is_some() {
                    return Ok(false);
                }
                Draft::new(repo, None, None)
            }
            None => {
                let scratch = self.client.cache().scratch()?;
                let refspec = [format!("+{branch}:{branch}")];
                match git::fetch(
                    self.client,
                    &self.address,
                    scratch.path(),
                    &refspec,
                    Depth::Tip,
                ) {
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    other => return other.map(|()| false),
                }
                Draft::new(Repo::open(scratch.path())?, None, Some(scratch))
            }
        };
        let mut config = Config::default();
        config.archives = archives;
        start(&mut draft, &config)?;
        self.land(draft)
    }

    /// Publishes all of `uploads` in one push, or none.
    pub fn publish(&self, uploads: &[Upload]) -> Result<Vec<Outcome>> {
        let mut stored = false;
        self.transact(|draft| {
            let store = self.accepted.state()?.config.archives;
            let (mut outcomes, mut new) = (Vec::new(), Vec::new());
            for upload @ Upload { release, archive } in uploads {
                let text = draft.read_skill(&release.name)?;
                let outcome = judge(&IndexFile::parse(&release.name, &text), release)?;
                match outcome {
                    Outcome::Published => {
                        append(draft, release, store.is_none().then_some(archive))?;
                        new.push(upload);
                    }
                    Outcome::Signed => {
                        let text = IndexFile::amend(&text, &release.version, |line| {
                            let list = line.entry("signatures").or_insert(serde_json::json!([]));
                            let added = release.signatures.iter().map(|s| s.as_str().into());
                            list.as_array_mut()
                                .map(|list| list.extend(added))
                                .unwrap_or_default();
                        });
                        draft.write(layout::index_path(&release.name), text);
                    }
                    Outcome::Unchanged => {}
                }
                outcomes.push(outcome);
            }
            draft.message = match new[..] {
                [] => "Sign releases".to_owned(),
                [one] => format!("Publish {} {}", one.release.name, one.release.version),
                _ => format!("Publish {}", plural(new.len(), "release")),
            };
            if let (Some(config), false) = (store, stored) {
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
        let mut copied = std::collections::BTreeSet::new();
        // Whatever is published meanwhile loses this the race, and is copied on the next attempt.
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
            for batch in releases.chunks(2000) {
                self.each_archive(&Vec::from_iter(batch), |release, bytes| {
                    let bytes = bytes?;
                    crate::cache::verify(&release.sha256, &bytes)
                        .map_err(|error| error.in_release(release))?;
                    store.put(&release.sha256, &bytes)
                })?;
            }
            let mut json: serde_json::Map<_, _> =
                serde_json::from_slice(&draft.read(CONFIG_FILE)?)?;
            let archives = serde_json::to_value(config)?;
            if json.insert("archives".to_owned(), archives.clone()) != Some(archives) {
                draft.write(
                    CONFIG_FILE,
                    format!("{}\n", serde_json::Value::Object(json)).into(),
                );
                draft.message = "Move the archives to an object store".to_owned();
            }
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
                line.extend(reason.map(|reason| ("reason".to_owned(), reason.into())));
            });
            draft.write(layout::index_path(name), text);
            draft.message = format!("Mark {name} {version} as {status}");
            Ok(true)
        })
    }
}
