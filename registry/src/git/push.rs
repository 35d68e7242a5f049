//! Pushing, which only the `git` program can do.

use std::path::Path;

use super::{Git, GitCause};
use crate::{Address, Client, Result};

/// Pushes `refspecs` from the repository at `from`: as one change if the server can do that, and
/// otherwise in order, stopping at the first that fails.
pub(crate) fn push(
    client: &Client,
    address: &Address,
    from: &Path,
    refspecs: &[String],
) -> Result<()> {
    let run = |atomic: &str, refspecs: &[String]| {
        let mut options = vec!["-c", "pack.compression=0", "-c", "core.bigFileThreshold=1k"];
        options.extend([
            "push",
            "--porcelain",
            "--progress",
            "--no-follow-tags",
            atomic,
        ]);
        Git::new(client, address, from)
            .for_upload()
            .run(&options, refspecs)
            .map(drop)
    };
    match run("--atomic", refspecs) {
        Err(error) if error.git_cause() == Some(GitCause::NoAtomicPush) => refspecs
            .chunks(1)
            .try_for_each(|refspec| run("--no-atomic", refspec)),
        result => result,
    }
}
