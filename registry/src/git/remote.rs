//! A repository of skills on a server. As for a registry, gix takes the plain case, and the `git`
//! program takes the rest and whatever gix fails at.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use gix::ObjectId;

use super::connection::{Connection, RemoteRef, Wanted};
use super::fetch::{Depth, Files, git_fetch, gix_can_fetch, list_refs};
use super::gix_fetch::{Meter, WebOptions, supervise};
use super::{GitCause, Repo};
use crate::error::GitError;
use crate::{Address, Client, Error, ErrorKind, Result};

const TIP: &str = "refs/skillpkg/snapshot";
/// How long a host has to accept an ssh key. Many networks drop ssh without a word.
const SSH_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Remote {
    client: Client,
    address: Address,
    transport: Transport,
    /// Whether each connection has git or ssh ask the user. Then as few are made as can be.
    needs_prompt: bool,
}

enum Transport {
    /// The connection is made when it is first needed.
    Gix(Option<Box<Connection>>),
    Git,
}

impl Remote {
    pub fn new(client: &Client, address: Address) -> Result<Self> {
        let transport = if gix_can_fetch(client, &address)? {
            Transport::Gix(None)
        } else {
            Transport::Git
        };
        Ok(Self {
            client: client.clone(),
            address,
            transport,
            needs_prompt: false,
        })
    }

    pub(super) fn client(&self) -> &Client {
        &self.client
    }

    /// The commit of the branch or tag `revision`, or else of the default branch. It is `None` if
    /// there is no such ref, and if the user would have to be asked for a password.
    pub fn tip(&mut self, revision: Option<&str>) -> Result<Option<String>> {
        let revision = self.checked(revision)?;
        let names = full_names(revision);
        let asked = names.clone();
        let refs = match self.with_gix(move |server, meter, _| server.refs(&asked, meter))? {
            Some(refs) => refs,
            None => self
                .with_silent_git(|client, address| list_refs(client, address, revision))?
                .unwrap_or_default(),
        };
        Ok(first_of(&names, &refs).map(|found| found.commit.to_string()))
    }

    /// Fetches the commit that `revision` means, and leaves `into` with objects but no refs.
    pub(super) fn fetch_commit(
        &mut self,
        into: &Path,
        revision: Option<&str>,
        files: Files,
    ) -> Result<ObjectId> {
        let revision = self.checked(revision)?;
        let fetch = CommitFetch {
            revision: revision.to_owned(),
            files,
            into: into.to_owned(),
        };
        let job = fetch.clone();
        let found =
            match self.with_gix(move |server, meter, stop| job.by_gix(server, meter, stop))? {
                Some(found) => found,
                None => self.fetch_commit_with_git(fetch)?,
            };
        found.ok_or_else(|| self.missing(revision))
    }

    fn fetch_commit_with_git(&mut self, mut fetch: CommitFetch) -> Result<Option<ObjectId>> {
        if let Some(found) =
            self.with_silent_git(|client, address| fetch.by_git(client, address))?
        {
            return Ok(found);
        }
        fetch.files = Files::Now;
        Repo::create_if_missing(&fetch.into)?;
        Repo::forget_refs(&fetch.into)?;
        fetch.by_git(&self.client, &self.address)
    }

    /// Fetches files of `commit`. A server that will not send them one by one sends all.
    pub(super) fn fetch_blobs(
        &mut self,
        into: &Path,
        commit: ObjectId,
        ids: &[ObjectId],
    ) -> Result<()> {
        let wanted = Wanted {
            ids: ids.to_vec(),
            depth: Depth::Everything,
            files: Files::Now,
            into: into.to_owned(),
        };
        let fetched =
            self.with_gix(move |server, meter, stop| server.fetch(&wanted, meter, stop))?;
        if fetched.is_some() {
            return Ok(());
        }
        let ids: Vec<String> = ids.iter().map(ToString::to_string).collect();
        let by_id = |client: &Client, address: &Address| {
            git_fetch(client, address, into, &ids, Depth::Everything, Files::Now)
        };
        let fetched = match self.with_silent_git(by_id).transpose() {
            Some(fetched) => fetched,
            None => by_id(&self.client, &self.address),
        };
        match fetched {
            Err(error) if error.may_refuse_single_objects() => {
                self.fetch_commit(into, Some(&commit.to_string()), Files::Now)?;
                Ok(())
            }
            other => other,
        }
    }

    fn checked<'a>(&self, revision: Option<&'a str>) -> Result<&'a str> {
        let revision = revision.unwrap_or("HEAD");
        match gix::validate::reference::name_partial(revision.into()) {
            Ok(_) => Ok(revision),
            Err(_) => Err(self.missing(revision)),
        }
    }

    fn missing(&self, revision: &str) -> Error {
        GitError::NoSuchRevision {
            address: self.address.clone(),
            revision: revision.to_owned(),
        }
        .into()
    }

    /// Gives `None` if git has to do it, and then everything after it too.
    fn with_gix<T: Send + 'static>(
        &mut self,
        job: impl FnOnce(&mut Connection, Meter, &AtomicBool) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Transport::Gix(open) = &mut self.transport else {
            return Ok(None);
        };
        let (open, client) = (open.take(), &self.client);
        client.require_network(&self.address)?;
        let (address, options) = (self.address.clone(), WebOptions::of(client));
        let done = supervise(client, &self.address, move |meter, stop| {
            let mut connection = match open {
                Some(connection) => connection,
                None => Box::new(Connection::open(&address, options, meter.clone())?),
            };
            let value = job(&mut connection, meter, stop)?;
            Ok((connection, value))
        });
        match done {
            Ok((connection, value)) => {
                self.transport = Transport::Gix(Some(connection));
                Ok(Some(value))
            }
            // Git would wait just as long.
            Err(error) if error.is_timeout() => Err(error),
            Err(error) => {
                client.checkpoint()?;
                let reason = format!("trying git, because: {error}");
                client.progress.detail(&reason);
                self.transport = Transport::Git;
                Ok(None)
            }
        }
    }

    /// Runs git without prompts, and gives `None` if it needs one. `owner/repo` does not say how to
    /// log in, and many people have only an ssh key.
    ///
    /// | git fails because | then |
    /// |---|---|
    /// | of the login or the network, and that host takes the user's ssh key | it runs over ssh |
    /// | of the login or an unknown host key, and there is a terminal | it needs a prompt |
    /// | of anything else | that is the error |
    fn with_silent_git<T>(
        &mut self,
        job: impl Fn(&Client, &Address) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.address.path().is_none() {
            self.client.require_network(&self.address)?;
        }
        if self.needs_prompt {
            return Ok(None);
        }
        let silent = self.client.without_prompts();
        let error = match job(&silent, &self.address) {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error,
        };
        let cause = error.git_cause();
        if matches!(cause, Some(GitCause::Credentials | GitCause::Unreachable))
            && let Some(ssh) = self.address.as_ssh()
            && list_refs(&self.client.with_short_timeout(SSH_TIMEOUT), &ssh, "HEAD").is_ok()
        {
            self.address = ssh;
            return job(&silent, &self.address).map(Some);
        }
        self.client.checkpoint()?;
        self.needs_prompt = self.client.settings.interactive
            && matches!(
                cause,
                Some(GitCause::Credentials | GitCause::UntrustedServer)
            );
        if self.needs_prompt {
            Ok(None)
        } else {
            Err(error)
        }
    }
}

#[derive(Clone)]
struct CommitFetch {
    revision: String,
    files: Files,
    into: std::path::PathBuf,
}

impl CommitFetch {
    fn by_gix(
        &self,
        server: &mut Connection,
        meter: Meter,
        stop: &AtomicBool,
    ) -> Result<Option<ObjectId>> {
        let wanted = |ids, depth| Wanted {
            ids,
            depth,
            files: self.files,
            into: self.into.clone(),
        };
        if let Ok(id) = self.revision.parse() {
            server.fetch(&wanted(vec![id], Depth::Tip), meter, stop)?;
            return self.commit_starting_with(&self.revision);
        }
        let names = full_names(&self.revision);
        if let Some(found) = first_of(&names, &server.refs(&names, meter.clone())?) {
            server.fetch(&wanted(vec![found.id], Depth::Tip), meter, stop)?;
            return Ok(Some(found.commit));
        }
        if !is_commit_id(&self.revision) {
            return Ok(None);
        }
        let kinds = ["refs/heads/", "refs/tags/"].map(str::to_owned);
        let all = server.refs(&kinds, meter.clone())?;
        if all.is_empty() {
            return Ok(None);
        }
        let ids = all.iter().map(|found| found.id).collect();
        server.fetch(&wanted(ids, Depth::Everything), meter, stop)?;
        self.commit_starting_with(&self.revision)
    }

    fn by_git(&self, client: &Client, address: &Address) -> Result<Option<ObjectId>> {
        let Self { revision, into, .. } = self;
        match revision.parse::<ObjectId>() {
            Ok(id) => Repo::create_with(into, id.kind())?,
            Err(_) => Repo::create_if_missing(into)?,
        }
        let fetch =
            |refspec, depth| git_fetch(client, address, into, &[refspec], depth, self.files);
        let commit = match fetch(format!("+{revision}:{TIP}"), Depth::Tip) {
            Ok(()) => Repo::open(into)?.tip(TIP)?,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            // A short id needs the history, and so does a server that sends only what refs name.
            Err(_) if is_commit_id(revision) => {
                let all = |kind| {
                    fetch(
                        format!("+refs/{kind}/*:refs/all/{kind}/*"),
                        Depth::Everything,
                    )
                };
                all("heads")?;
                // The commit may be on a branch, so the tags are not required.
                if let Err(error) = all("tags") {
                    let reason = format!("going on without tags, because: {error}");
                    client.progress.detail(&reason);
                }
                self.commit_starting_with(revision)?
            }
            Err(_) => None,
        };
        Repo::forget_refs(into)?;
        Ok(commit)
    }

    fn commit_starting_with(&self, digits: &str) -> Result<Option<ObjectId>> {
        let Ok(prefix) = gix::hash::Prefix::from_hex(digits) else {
            return Ok(None);
        };
        let repo = Repo::open(&self.into)?.gix;
        match repo.objects.lookup_prefix(prefix, None) {
            Ok(Some(Ok(id))) => Ok(Some(repo.find_object(id)?.peel_to_commit()?.id)),
            // No object that can be read starts with these digits, or several do.
            _ => Ok(None),
        }
    }
}

fn is_commit_id(revision: &str) -> bool {
    revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The refs that git takes `revision` for, in its order.
fn full_names(revision: &str) -> Vec<String> {
    let starts = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"];
    starts.map(|start| format!("{start}{revision}")).to_vec()
}

fn first_of<'a>(names: &[String], refs: &'a [RemoteRef]) -> Option<&'a RemoteRef> {
    let with_name = |name: &String| refs.iter().find(|found| found.name == *name);
    names.iter().find_map(with_name)
}
