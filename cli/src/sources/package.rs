//! One skill in a source: what it is, where it is, and its archive.

use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use skillpkg_index_format::archive::{self, Compression, Packed, entry_file};
use skillpkg_index_format::{Digest, FileList, FileRecord, Name, SkillPath, Version, limits};
use skillpkg_registry::Client;
use skillpkg_registry::checkout::Committed;

use super::contents::{self, Contents, PackedFile};
use super::errors::{PackError, PackNote, PackProblem};
use super::folder::Folder;
use super::tree::{Node, SourceTree, follow, join, read_all};
use super::{Opened, discovery};
use crate::project::lockfile::{Locked, Pin};
use crate::project::manifest::Source;
use crate::skill::leave_out::{SKILLIGNORE, is_unread_skillignore};
use crate::skill::lints::is_lfs_pointer;
use crate::skill::{self, Skill};
use crate::system::copy::is_occupied;
use crate::system::{Diagnostics, Error, Result, Subject};

/// Only a file of such a size can be a Git LFS pointer.
const LFS_POINTER_BYTES: Range<u64> = 100..200;

#[derive(Clone)]
pub(crate) struct Package {
    opened: Opened,
    /// The skill's folder in the source.
    pub folder: String,
    pub skill: Skill,
    /// The name of its entry file.
    pub entry: String,
}

impl Package {
    /// The skill in a folder on this machine.
    pub(crate) fn at(path: &Path) -> Result<Self> {
        let opened = Opened {
            tree: Arc::new(Folder::open(path)?),
            source: Source::Dir {
                location: path.display().to_string(),
            },
            commit: None,
            has_one_skill: Arc::default(),
        };
        Self::describe(&opened, "", &opened.tree.name())
    }

    pub(super) fn describe_all(opened: &Opened, folders: &[String]) -> Result<Vec<Self>> {
        let is_lone_zip = folders.len() == 1 && matches!(opened.source, Source::Zip { .. });
        let describe = |folder: &String| {
            let name = match last_part(folder) {
                "" => opened.tree.name(),
                own if is_lone_zip => with_version_of_zip(own, &opened.tree.name()),
                own => own.to_owned(),
            };
            Self::describe(opened, folder, &name)
        };
        folders.par_iter().map(describe).collect()
    }

    /// `folder_name` is what the skill's name and version may be read from.
    fn describe(opened: &Opened, folder: &str, folder_name: &str) -> Result<Self> {
        let tree = &*opened.tree;
        let children = tree.list(folder)?;
        let files = children.iter().filter(|(_, node)| *node != Node::Folder);
        let entry = entry_file(files.map(|(name, _)| name.as_str())).unwrap_or("SKILL.md");
        let head_of = |name: &str| {
            let (_, node) = children.iter().find(|(found, _)| found == name)?;
            read_head(tree, folder, name, node)
        };
        let markdown = if entry == "skill.py" {
            None
        } else {
            head_of(entry)
        };
        let skill = Skill::describe(&skill::Files {
            folder: folder_name,
            markdown: markdown.as_deref(),
            python: head_of("skill.py").as_deref(),
            meta: head_of("_meta.json").as_deref(),
        });
        Ok(Self {
            opened: opened.clone(),
            folder: folder.to_owned(),
            skill,
            entry: entry.to_owned(),
        })
    }

    /// The last part of `folder`, which is empty if the skill is the whole source.
    pub(crate) fn folder_name(&self) -> &str {
        last_part(&self.folder)
    }

    /// Its name, or failing that its folder's.
    pub(crate) fn label(&self) -> String {
        match &self.skill.name {
            Some(name) => name.to_string(),
            None if self.folder.is_empty() => self.opened.tree.name(),
            None => self.folder_name().to_owned(),
        }
    }

    /// Where it is, for messages.
    pub(crate) fn place(&self) -> String {
        match self.source() {
            Source::Dir { location } => location.trim_start_matches("./").to_owned(),
            source if self.folder.is_empty() => source.to_string(),
            _ => self.folder.clone(),
        }
    }

    /// Says that an error is about this skill.
    pub(crate) fn error(&self, error: impl Into<Error>) -> Error {
        error.into().about(Subject::Place(self.place()))
    }

    pub(crate) fn on_disk(&self) -> Option<PathBuf> {
        self.opened.tree.on_disk(&self.folder)
    }

    /// The folder that it was found in, if that is on this machine.
    pub(crate) fn source_on_disk(&self) -> Option<PathBuf> {
        self.opened.tree.on_disk("")
    }

    /// Whether a commit of [`Package::source_on_disk`] has its files, and none that has gone since.
    pub(crate) fn is_as(&self, committed: &Committed) -> Result<bool> {
        for file in self.contents()?.files.values() {
            if !committed.has(&file.location, &self.read(file)?, file.executable) {
                return Ok(false);
            }
        }
        let is_there = |path: &String| {
            self.opened
                .tree
                .on_disk(path)
                .is_some_and(|it| is_occupied(&it))
        };
        Ok(committed.paths(join(&self.folder, "")).all(is_there))
    }

    pub(crate) fn commit(&self) -> Option<&String> {
        self.opened.commit.as_ref()
    }

    pub(crate) fn commit_time(&self) -> Option<jiff::Timestamp> {
        self.opened.tree.commit_time()
    }

    /// The source that means this skill alone.
    pub(crate) fn source(&self) -> Source {
        match &self.opened.source {
            source if self.folder.is_empty() => source.clone(),
            Source::Dir { location } => Source::Dir {
                location: join(location, &self.folder),
            },
            // A lone skill is found wherever a later zip wraps it.
            zip @ Source::Zip { .. } if self.is_alone() => zip.clone(),
            source => source.with_path(Some(&self.folder)),
        }
    }

    /// Whether it is what `source` itself names, and was not found somewhere under that.
    pub(super) fn is_at(&self, source: &Source) -> bool {
        let place = follow(&*self.opened.tree, source.path().unwrap_or_default(), "");
        place.is_some_and(|(folder, _)| folder == self.folder)
    }

    fn is_alone(&self) -> bool {
        *self.opened.has_one_skill.get_or_init(|| {
            discovery::skill_folders(&*self.opened.tree, "", &mut Diagnostics::default())
                .is_ok_and(|folders| folders.len() == 1)
        })
    }

    pub(crate) fn contents(&self) -> Result<Contents> {
        contents::list(&*self.opened.tree, self).map_err(|error| self.error(error))
    }

    /// Its contents, if nothing stops it from being packed.
    pub(super) fn packable_contents(&self) -> Result<Contents> {
        let mut contents = self.contents()?;
        if let Some(error) = self.skill.frontmatter_error() {
            contents.problems.push(PackProblem::Frontmatter {
                entry: self.entry.clone(),
                cause: error.clone(),
            });
        }
        if contents.problems.is_empty() {
            return Ok(contents);
        }
        Err(self.refuse(contents.problems))
    }

    fn refuse(&self, problems: Vec<PackProblem>) -> Error {
        let place = self.place();
        PackError::Problems { place, problems }.into()
    }

    pub(crate) fn read(&self, file: &PackedFile) -> io::Result<Vec<u8>> {
        read_all(&*self.opened.tree, &file.location, limits::UNPACKED_BYTES)
    }

    /// Warns of the files that are not what their author meant.
    pub(super) fn warn_of_files(
        &self,
        contents: &Contents,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        for (path, file) in &contents.files {
            if LFS_POINTER_BYTES.contains(&file.size) && is_lfs_pointer(&self.read(file)?) {
                diagnostics.warn(PackNote::LfsPointer {
                    skill: self.label(),
                    path: path.clone(),
                });
            }
            if path.as_str().ends_with(SKILLIGNORE)
                && is_unread_skillignore(path.as_str(), &self.read(file)?)
            {
                diagnostics.warn(PackNote::Utf16Ignore {
                    skill: self.label(),
                    path: path.clone(),
                });
            }
        }
        Ok(())
    }

    /// Digests the files without packing them.
    pub(crate) fn files(&self) -> Result<FileList> {
        let record = |(path, file): (SkillPath, PackedFile)| {
            let (sha256, _) = Digest::of_copy(self.opened.tree.read(&file.location)?, io::sink())?;
            let executable = file.executable;
            Ok((path, FileRecord { sha256, executable }))
        };
        let files = self.packable_contents()?.files;
        files.into_iter().map(record).collect()
    }

    pub(crate) fn tree(&self) -> Result<Digest> {
        Ok(self.files()?.tree())
    }

    pub(super) fn pack(&self) -> Result<Packed> {
        self.pack_contents(&self.packable_contents()?)
    }

    pub(super) fn pack_contents(&self, contents: &Contents) -> Result<Packed> {
        let mut sources = Vec::new();
        for (path, file) in &contents.files {
            sources.push(archive::Source {
                path: path.clone(),
                size: file.size,
                executable: file.executable,
            });
        }
        let open = |path: &SkillPath| self.opened.tree.read(&contents.files[path].location);
        archive::pack(&sources, Compression::Deflate, open).map_err(|error| match error {
            archive::Error::Refused(broken) => {
                self.refuse(broken.into_iter().map(PackProblem::Rule).collect())
            }
            other => self.error(other),
        })
    }

    /// The version that it is pinned under, if its content is `tree`.
    pub(crate) fn version(&self, tree: &Digest) -> Version {
        let declared = self.skill.version.clone();
        declared.unwrap_or_else(|| Version::of_tree(tree))
    }

    /// Packs it into the cache, and gives the pin that means it under `name`.
    pub(crate) fn pin(&self, client: &Client, name: &Name, source: Source) -> Result<Pin> {
        let packed = self.pack()?;
        let tree = packed.files.tree();
        client.cache().store_packed(&tree, &packed.bytes)?;
        Ok(Pin {
            name: name.clone(),
            version: self.version(&tree),
            from: Locked::Source {
                source,
                commit: self.commit().cloned(),
            },
            tree,
            dependencies: self.skill.head.dependencies.clone().unwrap_or_default(),
        })
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// `hello_world-1.0.0.zip` holds `hello_world/`, and only the zip's name has the version.
fn with_version_of_zip(folder: &str, zip: &str) -> String {
    if folder.contains('.') {
        return folder.to_owned();
    }
    if zip.starts_with(&format!("{folder}-")) && zip.contains('.') {
        return zip.to_owned();
    }
    match zip.rsplit_once('-') {
        Some((_, version)) if version.contains('.') && Version::lenient(version).is_ok() => {
            format!("{folder}-{version}")
        }
        _ => folder.to_owned(),
    }
}

/// The start of a file at a skill's top. If it cannot be read, packing the skill says why.
fn read_head(tree: &dyn SourceTree, skill: &str, name: &str, node: &Node) -> Option<Vec<u8>> {
    let (path, Node::File { .. }) = contents::locate(tree, skill, &join(skill, name), node)? else {
        return None;
    };
    let mut bytes = Vec::new();
    let mut head = tree.read(&path).ok()?.take(skill::READ_BYTES);
    head.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
