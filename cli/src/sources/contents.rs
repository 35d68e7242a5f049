//! Which of the files in a skill's folder belong to the skill.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use skillpkg_index_format::archive::{self, Problem};
use skillpkg_index_format::{SkillPath, Version, limits};
use skillpkg_registry::checkout;

use super::Package;
use super::errors::PackProblem;
use super::folder::Folder;
use super::tree::{Node, SourceTree, follow, join, read_all};
use crate::skill::leave_out::{self, GITIGNORE, IGNORE_FILES, Rules, SKILLIGNORE};
use crate::system::Result;
use crate::system::paths::real;
use crate::system::text::MAX_BYTES;

/// Links to folders can make a small tree very large, so folders count towards a limit too.
const MAX_ENTRIES: usize = 4 * limits::FILES;

/// A skill's files, sorted into those that are packed and those that are not.
#[derive(Default)]
pub(crate) struct Contents {
    pub files: BTreeMap<SkillPath, PackedFile>,
    /// A folder's path ends in `/`.
    pub left_out: Vec<String>,
    pub problems: Vec<PackProblem>,
    /// Whether some are packed only because git tracks them.
    pub has_ignored_files: bool,
}

pub(crate) struct PackedFile {
    /// Where its bytes are in the source, after any links.
    pub(super) location: String,
    pub(super) size: u64,
    pub(super) executable: bool,
}

pub(super) fn list(tree: &dyn SourceTree, package: &Package) -> Result<Contents> {
    let on_disk = package.on_disk();
    let top = Visit {
        path: String::new(),
        location: package.folder.clone(),
        rules: on_disk
            .as_deref()
            .map(Rules::above)
            .transpose()?
            .unwrap_or_default(),
        is_gitignored: false,
    };
    let mut walk = Walk {
        tree,
        package,
        top: on_disk.unwrap_or_else(|| PathBuf::from("/")),
        pending: vec![top],
        entries: 0,
        found: Contents::default(),
    };
    while let Some(folder) = walk.pending.pop() {
        walk.visit(folder)?;
        if let Some(problem) = walk.passed_limit() {
            walk.found.problems = vec![problem];
            return Ok(walk.found);
        }
    }
    let mut found = walk.found;
    let sizes = found.files.iter().map(|(path, file)| (path, file.size));
    let broken = archive::check(&sizes.collect::<Vec<_>>());
    found
        .problems
        .extend(broken.into_iter().map(PackProblem::Rule));
    found.left_out.sort();
    Ok(found)
}

struct Walk<'a> {
    tree: &'a dyn SourceTree,
    package: &'a Package,
    /// The skill's folder, as ignore files' patterns see it.
    top: PathBuf,
    pending: Vec<Visit>,
    entries: usize,
    found: Contents,
}

/// A folder to look into.
struct Visit {
    /// Its path in the skill.
    path: String,
    /// Where it is in the source, after any links.
    location: String,
    rules: Rules,
    is_gitignored: bool,
}

impl Walk<'_> {
    fn passed_limit(&self) -> Option<PackProblem> {
        if self.found.files.len() > limits::FILES {
            Some(PackProblem::Rule(Problem::TooManyFiles))
        } else if self.entries > MAX_ENTRIES {
            Some(PackProblem::TooManyEntries { limit: MAX_ENTRIES })
        } else {
            None
        }
    }

    fn visit(&mut self, mut folder: Visit) -> Result<()> {
        let children = self.tree.list(&folder.location)?;
        let is_venv = children
            .iter()
            .any(|(name, _)| name == leave_out::VENV_MARKER);
        if is_venv && !folder.path.is_empty() {
            self.found.left_out.push(folder.path + "/");
            return Ok(());
        }
        self.read_ignore_files(&mut folder, &children)?;
        for (name, node) in children {
            if self.passed_limit().is_some() {
                break;
            }
            self.visit_child(&folder, &name, &node)?;
        }
        Ok(())
    }

    fn read_ignore_files(&self, folder: &mut Visit, children: &[(String, Node)]) -> io::Result<()> {
        for name in IGNORE_FILES {
            let is_here = children
                .iter()
                .any(|(child, node)| child == name && matches!(node, Node::File { .. }));
            if is_here && (name != GITIGNORE || self.tree.heeds_gitignore()) {
                let bytes = read_all(self.tree, &join(&folder.location, name), MAX_BYTES)?;
                folder.rules.add(&self.top.join(&folder.path), name, &bytes);
            }
        }
        Ok(())
    }

    fn visit_child(&mut self, folder: &Visit, name: &str, node: &Node) -> Result<()> {
        let path = join(&folder.path, name);
        let is_folder = *node == Node::Folder;
        let mut ignored_by = None;
        if path != self.package.entry {
            ignored_by = folder.rules.ignoring(&self.top.join(&path), is_folder);
        }
        let is_gitignored = folder.is_gitignored || ignored_by == Some(GITIGNORE);
        // Git does not ignore what it tracks, so a checkout packs as its commit does.
        let is_left_out = leave_out::by_name(name, is_folder).is_some()
            || self.is_own_zip(&path)
            || ignored_by == Some(SKILLIGNORE)
            || (is_gitignored && !self.is_tracked(&path)?);
        if is_left_out {
            let slash = if is_folder { "/" } else { "" };
            self.found.left_out.push(path + slash);
            return Ok(());
        }

        self.entries += 1;
        self.found.has_ignored_files |= is_gitignored;
        let skill_path = match path.parse::<SkillPath>() {
            Ok(skill_path) => skill_path,
            Err(error) => {
                self.found.problems.push(PackProblem::Rule(error.into()));
                return Ok(());
            }
        };
        let location = join(&folder.location, name);
        match locate(self.tree, &self.package.folder, &location, node) {
            Some((location, Node::File { executable })) => {
                self.add_file(skill_path, location, executable)?;
            }
            Some((location, Node::Folder)) if !is_within(&folder.location, &location) => {
                self.pending.push(Visit {
                    path,
                    location,
                    rules: folder.rules.clone(),
                    is_gitignored,
                });
            }
            Some((_, Node::Special(kind))) => {
                self.found
                    .problems
                    .push(PackProblem::Special { path, kind });
            }
            _ => self.found.problems.push(PackProblem::BadLink(path)),
        }
        Ok(())
    }

    fn add_file(&mut self, path: SkillPath, location: String, executable: bool) -> io::Result<()> {
        let file = PackedFile {
            size: self.tree.size(&location)?,
            location,
            executable,
        };
        if self.found.files.insert(path.clone(), file).is_some() {
            self.found.problems.push(PackProblem::SameName(path));
        }
        Ok(())
    }

    /// Whether git tracks the file at `path`, or any in the folder there.
    fn is_tracked(&self, path: &str) -> Result<bool> {
        Ok(!checkout::tracked(&real(&self.top).join(path))?.is_empty())
    }

    /// Whether `path` is what `pack` wrote when it was run inside the skill.
    fn is_own_zip(&self, path: &str) -> bool {
        let Some(stem) = path.strip_suffix(".zip") else {
            return false;
        };
        let version = stem.strip_prefix(&format!("{}-", self.package.label()));
        version.is_some_and(|version| version.parse::<Version>().is_ok())
            && self.package.on_disk().is_some()
    }
}

/// Whether `path` is `folder` or lies in it.
fn is_within(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder);
    folder.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Where a child's bytes are: itself, or for a link its target, which must be inside `skill`.
pub(super) fn locate(
    tree: &dyn SourceTree,
    skill: &str,
    path: &str,
    node: &Node,
) -> Option<(String, Node)> {
    if *node != Node::Link {
        return Some((path.to_owned(), *node));
    }
    let (target, node) = match tree.on_disk(skill) {
        // The skill's own folder may have been reached by a link.
        Some(top) => {
            let inside = path.strip_prefix(skill)?.trim_start_matches('/');
            let (target, node) = follow(&Folder::open(&top).ok()?, inside, "")?;
            (join(skill, &target), node)
        }
        None => follow(tree, path, skill)?,
    };
    // A link must not bring in what is always left out, such as `.env`.
    let mut parts = target.strip_prefix(skill)?.split('/');
    let is_private = parts.any(|part| leave_out::by_name(part, false).is_some());
    let is_skill_itself = target.ends_with('/');
    if is_private || is_skill_itself {
        return None;
    }
    Some((target, node))
}
