//! Writing a registry's commits as the user's git would: under their name, and signed if they sign.

use std::process::Stdio;

use gix::ObjectId;
use gix::actor::Signature;

use super::output::{self, queries};
use super::user_config::user_config;
use super::{Repo, checkout, program};
use crate::error::{GitError, LibraryError};
use crate::{Client, Result, Wait};

pub(crate) struct Committer<'a> {
    author: Signature,
    signing: Signing<'a>,
}

enum Signing<'a> {
    Off,
    ByGit(&'a Client),
}

impl<'a> Committer<'a> {
    pub(crate) fn user(client: &'a Client) -> Result<Self> {
        let now = jiff::Timestamp::now().as_second();
        let mut committer = Self::skillpkg(now);
        if let Some(user) = checkout::identity(client)? {
            committer.author.name = user.name.into();
            committer.author.email = user.email.into();
        }
        if user_config(client)?.signs_commits {
            committer.signing = Signing::ByGit(client);
        }
        Ok(committer)
    }

    /// The program itself, so many seconds after 1970.
    pub(crate) fn skillpkg(seconds: i64) -> Self {
        let author = Signature {
            name: "skillpkg".into(),
            email: "skillpkg@localhost".into(),
            time: gix::date::Time::new(seconds, 0),
        };
        Self {
            author,
            signing: Signing::Off,
        }
    }

    pub(crate) fn commit(
        &self,
        repo: &mut Repo,
        message: &str,
        tree: ObjectId,
        parent: Option<ObjectId>,
    ) -> Result<ObjectId> {
        let Signing::ByGit(client) = self.signing else {
            return repo.write_commit(&self.author, message, tree, parent);
        };
        // A registry's own configuration could name the program to sign with, so git works in a
        // repository of ours, which borrows the objects.
        let scratch = client.cache().scratch()?;
        repo.create_with_alternates(scratch.path())?;
        let mut git = program::in_repository(scratch.path());
        user_config(client)?.apply_to(&mut git);
        git.args(["commit-tree", "-S", "-m", message, &tree.to_string()]);
        if let Some(parent) = parent {
            git.args(["-p", &parent.to_string()]);
        }
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), self.author.name.to_string())
                .env(format!("GIT_{role}_EMAIL"), self.author.email.to_string());
        }
        let child = git.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let child = child.map_err(|error| GitError::NotStartedToSign {
            cause: LibraryError::new(&error),
        })?;
        let printed = client.wait_for("git", child, Wait::Signing)?;
        let Ok(signed) = queries::value(&String::from_utf8_lossy(&printed.stdout)).parse() else {
            let output = output::explanation("", &String::from_utf8_lossy(&printed.stderr));
            return Err(GitError::NotSigned { output }.into());
        };
        repo.copy_commit(&Repo::open(scratch.path())?, signed)
    }
}
