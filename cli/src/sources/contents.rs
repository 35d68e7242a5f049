//! Which of the files in a skill's folder belong to the skill.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillpkg_index_format::archive::{self, Problem};
use skillpkg_index_format::{SkillPath, Version, limits};
use skillpkg_registry::checkout;

use super::Package;
use super::errors::PackProblem;
use super::open::Purpose;
use super::symlinks::{self, Target};
use super::tree::{Node, SourceTree, is_within, join, read_all};
use crate::skill::leave_out::{self, CLAWHUB_IGNORE_FILES, GITIGNORE, Rules, SKILLIGNORE};
use crate::system::Result;
use crate::system::paths::real;
use crate::system::text::{MAX_BYTES, decode};

/// Links to folders can make a small tree very large, so folders count towards a limit too.
const MAX_ENTRIES: usize = 4 * limits::FILES;

/// A skill's files, sorted into those that are packed and those that are not.
#[derive(Default)]
pub(crate) struct Contents {
    pub files: BTreeMap<SkillPath, PackedFile>,
    /// A folder's path ends in `/`.
    pub left_out: Vec<String>,
    pub problems: Vec<PackProblem>,
    pub dead_links: Vec<String>,
    /// Each `.skillignore` that was not read, because it is a link.
    pub unread_ignore_links: Vec<String>,
    /// They stop a release. An install goes on without them, or existing pins would not restore.
    pub unusable_ignore_files: Vec<leave_out::TooManyPatterns>,
    /// Whether some are packed only because git tracks them.
    pub relies_on_git: bool,
}

pub(crate) struct PackedFile {
    /// Where its bytes are in the source, after any links.
    pub(super) location: String,
    pub size: u64,
    pub executable: bool,
}

/// Downloads the files, unless there are too many, and applies the rules for an archive.
pub(super) fn list(tree: &dyn SourceTree, package: &Package, purpose: Purpose) -> Result<Contents> {
    let mut found = walk(tree, package, purpose)?;
    if found.files.is_empty() && !found.problems.is_empty() {
        return Ok(found);
    }
    tree.fetch(&found.locations())?;
    for file in found.files.values_mut() {
        file.size = tree.size(&file.location)?;
    }
    let sizes = found.files.iter().map(|(path, file)| (path, file.size));
    let broken = archive::check(&sizes.collect::<Vec<_>>());
    if broken.is_empty() {
        for file in found.files.values_mut() {
            file.size = tree.smaller_size(&file.location)?.unwrap_or(file.size);
        }
    }
    found
        .problems
        .extend(broken.into_iter().map(PackProblem::Rule));
    found.left_out.sort();
    Ok(found)
}

impl Contents {
    /// Leaves out what `pack --name` wrote when it was run inside the skill.
    pub(super) fn leave_out_zips_of(&mut self, name: &str) {
        self.files.retain(|path, _| {
            let is_zip = is_zip_of(path.as_str(), name);
            if is_zip {
                self.left_out.push(path.to_string());
            }
            !is_zip
        });
        self.left_out.sort();
    }

    pub(super) fn locations(&self) -> Vec<String> {
        self.files.values().map(|it| it.location.clone()).collect()
    }
}

/// Sorts the files by their names, and leaves their sizes at 0. Past a limit, it gives only that.
pub(super) fn walk(tree: &dyn SourceTree, package: &Package, purpose: Purpose) -> Result<Contents> {
    let on_disk = package.on_disk();
    let mut found = Contents::default();
    let rules = match &on_disk {
        Some(folder) => Rules::above(folder, &mut found.unusable_ignore_files)?,
        None => Rules::default(),
    };
    let top = Visit {
        path: String::new(),
        location: package.folder.clone(),
        rules,
        is_gitignored: false,
    };
    let mut walk = Walk {
        tree,
        package,
        purpose,
        top: on_disk.unwrap_or_else(|| PathBuf::from("/")),
        pending: vec![top],
        entries: 0,
        found,
    };
    while let Some(folder) = walk.pending.pop() {
        walk.visit(folder)?;
        if purpose == Purpose::Release
            && let Some(error) = walk.found.unusable_ignore_files.pop()
        {
            return Err(error.into());
        }
        if let Some(problem) = walk.passed_limit() {
            return Ok(Contents {
                problems: vec![problem],
                ..Contents::default()
            });
        }
    }
    Ok(walk.found)
}

struct Walk<'a> {
    tree: &'a dyn SourceTree,
    package: &'a Package,
    purpose: Purpose,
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
            self.visit_child(&folder, &name, node)?;
        }
        Ok(())
    }

    /// In a commit, git has applied its own, and whoever made an archive chose what is in it.
    fn read_ignore_files(&mut self, folder: &mut Visit, children: &[(String, Node)]) -> Result<()> {
        // The weakest comes first.
        let mut names = Vec::new();
        if self.package.on_disk().is_some() {
            names.push(GITIGNORE);
        }
        if self.purpose == Purpose::Release {
            names.extend(CLAWHUB_IGNORE_FILES);
        }
        names.push(SKILLIGNORE);
        for name in names {
            let Some((_, node)) = children.iter().find(|(child, _)| child == name) else {
                continue;
            };
            let Some(file) = self.locate_ignore_file(folder, name, *node)? else {
                continue;
            };
            self.tree.fetch(std::slice::from_ref(&file))?;
            let mut bytes = read_all(self.tree, &file, MAX_BYTES)?;
            if CLAWHUB_IGNORE_FILES.contains(&name) {
                bytes = decode(&bytes).into_owned().into_bytes();
            }
            let added = folder.rules.add(&self.top.join(&folder.path), name, &bytes);
            self.found.unusable_ignore_files.extend(added.err());
        }
        Ok(())
    }

    /// Where the bytes of an ignore file are, if it counts.
    ///
    /// | a link | is |
    /// |---|---|
    /// | named `.gitignore` | not followed, as by git |
    /// | in a release | followed |
    /// | in an install | noted and not followed, or existing pins would not restore |
    fn locate_ignore_file(
        &mut self,
        folder: &Visit,
        name: &str,
        node: Node,
    ) -> Result<Option<String>> {
        let is_link = node == Node::Link;
        if is_link && name == GITIGNORE {
            return Ok(None);
        }
        let location = join(&folder.location, name);
        let target = symlinks::resolve(self.tree, &self.package.folder, &location, node)?;
        let Target::At(file, Node::File { .. }) = target else {
            return Ok(None);
        };
        if is_link && self.purpose != Purpose::Release {
            self.found
                .unread_ignore_links
                .push(join(&folder.path, name));
            return Ok(None);
        }
        Ok(Some(file))
    }

    fn visit_child(&mut self, folder: &Visit, name: &str, node: Node) -> Result<()> {
        let path = join(&folder.path, name);
        let location = join(&folder.location, name);
        let is_folder = node == Node::Folder;
        let mut ignored_by = None;
        if path != self.package.entry {
            ignored_by = folder.rules.ignoring(&self.top.join(&path), is_folder);
        }
        let is_gitignored = folder.is_gitignored || ignored_by == Some(GITIGNORE);
        // Git does not ignore what it tracks, so a checkout packs as its commit does.
        let is_left_out = leave_out::by_name(name, is_folder).is_some()
            || self.is_own_zip(&path)
            || ignored_by.is_some_and(|file| file != GITIGNORE)
            || ((is_gitignored || is_outside(&location)) && !self.is_tracked(&path, &location)?);
        if is_left_out {
            let slash = if is_folder { "/" } else { "" };
            self.found.left_out.push(path + slash);
            return Ok(());
        }

        self.entries += 1;
        self.found.relies_on_git |= is_gitignored;
        let skill_path = match path.parse::<SkillPath>() {
            Ok(skill_path) => skill_path,
            Err(error) => {
                self.found.problems.push(PackProblem::Rule(error.into()));
                return Ok(());
            }
        };
        match symlinks::resolve(self.tree, &self.package.folder, &location, node)? {
            Target::At(location, Node::File { executable }) => {
                self.add_file(skill_path, location, executable);
            }
            Target::At(location, Node::Folder) if !is_within(&folder.location, &location) => {
                self.pending.push(Visit {
                    path,
                    location,
                    rules: folder.rules.clone(),
                    is_gitignored,
                });
            }
            Target::At(_, Node::Special(kind)) => {
                self.found
                    .problems
                    .push(PackProblem::Special { path, kind });
            }
            Target::Dead => self.found.dead_links.push(path),
            Target::At(..) | Target::Refused => {
                self.found.problems.push(PackProblem::BadLink(path))
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: SkillPath, location: String, executable: bool) {
        self.found.relies_on_git |= is_outside(&location);
        let file = PackedFile {
            size: 0,
            location,
            executable,
        };
        if self.found.files.insert(path.clone(), file).is_some() {
            self.found.problems.push(PackProblem::SameName(path));
        }
    }

    /// Whether git tracks the file at `path` in the skill, or any in the folder there.
    fn is_tracked(&self, path: &str, location: &str) -> Result<bool> {
        let on_disk = if is_outside(location) {
            PathBuf::from(location)
        } else {
            real(&self.top).join(path)
        };
        Ok(!checkout::tracked(&on_disk)?.is_empty())
    }

    /// Whether `path` is what `pack` wrote when it was run inside the skill.
    fn is_own_zip(&self, path: &str) -> bool {
        is_zip_of(path, &self.package.label()) && self.package.on_disk().is_some()
    }
}

/// Whether `path` is `<name>-<version>.zip`.
fn is_zip_of(path: &str, name: &str) -> bool {
    let Some(stem) = path.strip_suffix(".zip") else {
        return false;
    };
    let version = stem.strip_prefix(&format!("{name}-"));
    version.is_some_and(|version| version.parse::<Version>().is_ok())
}

/// Whether a link has led to another part of the checkout.
fn is_outside(location: &str) -> bool {
    Path::new(location).is_absolute()
}
