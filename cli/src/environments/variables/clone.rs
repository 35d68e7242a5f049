//! Whether a project's `.env` is the user's own. One that a stranger wrote could send the user's
//! token to the stranger's server.

use std::path::Path;

use skillpkg_registry::checkout;

use crate::installed::seal::was_written_here;
use crate::system::Result;
use crate::system::paths::real;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    User,
    /// It was unpacked from an archive or copied with its times.
    Unknown,
    /// Git tracks it, or a link on the way to it.
    Clone,
}

pub(super) fn author_of(file: &Path, project: &Path) -> Result<Author> {
    let mut paths: Vec<&Path> = file.ancestors().take_while(|it| *it != project).collect();
    let target = real(file);
    paths.retain(|path| path.is_symlink());
    if target.starts_with(project) {
        paths.push(&target);
    }
    for path in paths {
        if checkout::tracked(path)?.iter().any(|it| it == path) {
            return Ok(Author::Clone);
        }
    }
    if was_written_here(&fs_err::symlink_metadata(file)?) {
        return Ok(Author::User);
    }
    Ok(Author::Unknown)
}
