//! What a link in a skill stands for.

use std::io;
use std::path::Path;

use skillpkg_registry::checkout;

use super::folder::{Folder, LineEndings, destination, node_of_file};
use super::tree::{Node, SourceTree, Unresolved, follow, is_within, join};
use crate::skill::leave_out;
use crate::system::paths::{real, with_slashes};

pub(super) enum Target {
    /// Its path in the source. In a checkout, one outside the skill is a whole path on this machine.
    At(String, Node),
    Dead,
    Refused,
}

/// Where the bytes of `path`, which is in the folder `skill`, really are.
///
/// | a link leads to | it is |
/// |---|---|
/// | something that is always left out, such as `.env`, or a folder that holds the skill | refused |
/// | something in the skill | packed as that |
/// | something else that the same repository tracks | packed as that |
/// | nothing | left out, with a warning |
/// | anywhere else, or round in a loop | refused |
pub(super) fn resolve(
    tree: &dyn SourceTree,
    skill: &str,
    path: &str,
    node: Node,
) -> skillpkg_registry::Result<Target> {
    if node != Node::Link {
        return Ok(Target::At(path.to_owned(), node));
    }
    let (Some(top), Some(link)) = (tree.on_disk(skill), tree.on_disk(path)) else {
        let may_be_at = |place: &str| tree.commit().is_some() || is_within(place, skill);
        return Ok(match follow(tree, path) {
            Ok((target, node)) if may_be_at(&target) => checked(skill, target, node),
            Err(Unresolved::Missing(target)) if may_be_at(&target) => Target::Dead,
            _ => Target::Refused,
        });
    };
    // The skill's own folder may have been reached by a link, so the search starts there.
    if let Ok(inside) = link.strip_prefix(&top)
        && let Ok(folder) = Folder::open(&top, LineEndings::AsOnDisk)
        && let Ok((target, node)) = follow(&folder, &with_slashes(inside))
        && !target.is_empty()
    {
        return Ok(checked(skill, join(skill, &target), node));
    }
    in_checkout(&real(&top), &link)
}

fn checked(skill: &str, target: String, node: Node) -> Target {
    if is_within(skill, &target) || is_private(parts_below(skill, &target)) {
        return Target::Refused;
    }
    Target::At(target, node)
}

/// Whether a link in `folder`, which is above a skill, may bring in the file `target` as the
/// skill's licence. In a checkout, git must track that file.
pub(super) fn may_be_shared(
    tree: &dyn SourceTree,
    folder: &str,
    target: &str,
) -> skillpkg_registry::Result<bool> {
    if is_private(parts_below(folder, target)) {
        return Ok(false);
    }
    let Some(file) = tree.on_disk(target).map(|it| real(&it)) else {
        return Ok(true);
    };
    Ok(checkout::top(&file).is_none() || !checkout::tracked(&file)?.is_empty())
}

/// All of `path`, if it is not in `folder`.
fn parts_below<'a>(folder: &str, path: &'a str) -> &'a str {
    match path.strip_prefix(folder) {
        Some(rest) if is_within(path, folder) => rest,
        _ => path,
    }
}

fn is_private(path: &str) -> bool {
    let mut parts = path.split(['/', '\\']);
    parts.any(|part| leave_out::by_name(part, false).is_some())
}

/// Git must track the link too. A folder that was unpacked into a repository of dotfiles could
/// otherwise bring in any of those.
fn in_checkout(skill: &Path, link: &Path) -> skillpkg_registry::Result<Target> {
    let target = match destination(link) {
        Ok(target) => target,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Target::Dead),
        Err(_) => return Ok(Target::Refused),
    };
    let (Some(folder), Some(name)) = (link.parent(), link.file_name()) else {
        return Ok(Target::Refused);
    };
    let link = real(folder).join(name);
    let Some(top) = checkout::top(skill).filter(|top| checkout::top(&target) == Some(top)) else {
        return Ok(Target::Refused);
    };
    let inside = target.strip_prefix(top).ok().and_then(Path::to_str);
    if inside.is_none_or(is_private)
        || skill.starts_with(&target)
        || checkout::tracked(&link)?.is_empty()
        || checkout::tracked(&target)?.is_empty()
    {
        return Ok(Target::Refused);
    }
    let metadata = fs_err::metadata(&*target)?;
    let node = if metadata.is_dir() {
        Node::Folder
    } else if metadata.is_file() {
        node_of_file(&target, &metadata)?
    } else {
        return Ok(Target::Refused);
    };
    Ok(Target::At(target.to_string_lossy().into_owned(), node))
}
