//! One skill in a source: what it is, where it is, and its archive.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use skillpkg_index_format::archive::{self, Compression, Packed};
use skillpkg_index_format::{Digest, FileList, FileRecord, Name, SkillPath, Version, limits};
use skillpkg_registry::Client;
use skillpkg_registry::checkout::Committed;

use super::contents::{self, Contents, PackedFile};
use super::errors::{PackError, PackNote, PackProblem};
use super::folder::{Folder, LineEndings};
use super::heads::{MetadataFiles, aside_by_content, read_head};
use super::open::{Opened, Purpose};
use super::rank::{Aside, Class, Rank};
use super::spec::TOP;
use super::tree::{follow, join, last_part, read_all};
use crate::project::lockfile::{Locked, Pin};
use crate::project::manifest::Source;
use crate::skill::leave_out::{SKILLIGNORE, is_unread_skillignore};
use crate::skill::lints::is_lfs_pointer;
use crate::skill::{self, Skill};
use crate::system::copy::is_occupied;
use crate::system::paths::{real, with_slashes};
use crate::system::words::fold;
use crate::system::{Diagnostics, Error, Result, Subject};

/// Only a file of such a size can be a Git LFS pointer.
const LFS_POINTER_BYTES: Range<u64> = 100..200;

/// With more files or bytes than these, the top of a source is likely a whole application. Of a
/// hundred skills, one has over 59 files or 1 MB.
pub(super) const APPLICATION_FILES: usize = 300;
const APPLICATION_BYTES: u64 = 20 << 20;

#[derive(Clone)]
pub(crate) struct Package {
    opened: Opened,
    /// The skill's folder in the source.
    pub folder: String,
    pub skill: Skill,
    /// The name of its entry file.
    pub entry: String,
    /// Whether that is only a link to the entry file of another folder.
    pub(super) has_linked_entry: bool,
    pub(super) rank: Rank,
    /// How many folders it is below the place that was searched.
    pub(super) depth: usize,
    pub aside: Option<Aside>,
    /// Whether the place that was searched is this skill's own folder, and not a collection.
    pub is_typed: bool,
}

/// Which of the skills of one name counts. The first field that differs decides, and `false` or
/// the lesser value wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Precedence {
    is_not_typed: bool,
    is_unlisted: bool,
    class: Class,
    has_other_folder_name: bool,
    rank: Rank,
    depth: usize,
    folder: String,
}

impl Package {
    /// The skill in a folder on this machine.
    pub(crate) fn at(path: &Path) -> Result<Self> {
        let location = path.display().to_string();
        let tree = Arc::new(Folder::open(path, LineEndings::AsOnDisk)?);
        let opened = Opened::new(tree, Source::Dir { location }, Purpose::Install);
        Self::describe(&opened, "", &opened.tree.name())
    }

    /// The files that describing these folders reads, where they have to be fetched.
    pub(super) fn head_files(opened: &Opened, folders: &[&String]) -> Result<Vec<String>> {
        let mut files = Vec::new();
        if opened.commit.is_some() {
            for folder in folders {
                let heads = MetadataFiles::of(&*opened.tree, folder)?;
                files.extend(
                    [heads.markdown, heads.python, heads.meta]
                        .into_iter()
                        .flatten(),
                );
            }
        }
        Ok(files)
    }

    pub(super) fn describe_all(opened: &Opened, folders: &[&String]) -> Result<Vec<Self>> {
        opened.tree.fetch(&Self::head_files(opened, folders)?)?;
        let describe = |folder: &&String| {
            let name = match last_part(folder) {
                "" => opened.tree.name(),
                own if is_alone_in_archive(opened, folder) => {
                    with_version_of_zip(own, &opened.tree.name())
                }
                own => own.to_owned(),
            };
            Self::describe(opened, folder, &name)
        };
        folders.par_iter().map(describe).collect()
    }

    /// `folder_name` is what the skill's name and version may be read from.
    fn describe(opened: &Opened, folder: &str, folder_name: &str) -> Result<Self> {
        let tree = &*opened.tree;
        let heads = MetadataFiles::of(tree, folder)?;
        let [markdown, python, meta] = [&heads.markdown, &heads.python, &heads.meta]
            .map(|file| read_head(tree, file.as_ref()?));
        let files = skill::Files {
            folder: folder_name,
            markdown: markdown.as_deref(),
            python: python.as_deref(),
            meta: meta.as_deref(),
        };
        let skill = Skill::describe(&files);
        Ok(Self {
            opened: opened.clone(),
            folder: folder.to_owned(),
            rank: Rank::Elsewhere,
            depth: 0,
            aside: aside_by_content(&heads.entry, &files, &skill),
            is_typed: false,
            has_linked_entry: heads.has_linked_entry(folder),
            entry: heads.entry,
            skill,
        })
    }

    /// Downloads the files of many skills, with one request to each repository.
    pub(crate) fn fetch_all(packages: &[Self]) -> Result<()> {
        let mut remote: Vec<&Self> = packages.iter().filter(|it| it.commit().is_some()).collect();
        remote.sort_by_key(|package| package.commit());
        for neighbours in remote.chunk_by(|a, b| a.is_from_source_of(b)) {
            let Opened { tree, purpose, .. } = &neighbours[0].opened;
            // What cannot be listed is reported when it is packed.
            let listed = neighbours
                .iter()
                .flat_map(|it| contents::walk(&**tree, it, *purpose));
            tree.fetch(&Vec::from_iter(listed.flat_map(|it| it.locations())))?;
        }
        Ok(())
    }

    /// Among skills of one name, the least counts.
    pub(super) fn precedence(&self) -> Precedence {
        Precedence {
            is_not_typed: !self.is_typed,
            is_unlisted: !self.is_listed(),
            class: self.rank.class(),
            has_other_folder_name: !self.has_own_name(),
            rank: self.rank,
            depth: self.depth,
            folder: self.folder.clone(),
        }
    }

    /// Whether it has a row of its own among the source's skills, unless it is a copy.
    pub(super) fn is_listed(&self) -> bool {
        self.aside.is_none_or(Aside::is_listed)
    }

    /// Whether it is no variant or part of another, so that two such of one name are two skills.
    pub(super) fn is_original(&self) -> bool {
        self.rank.is_original() && self.is_listed()
    }

    /// Whether its folder has its name.
    pub(super) fn has_own_name(&self) -> bool {
        fold(self.folder_name()) == fold(&self.label())
    }

    pub(super) fn is_from_source_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.opened.tree, &other.opened.tree)
    }

    /// In a repository, that is known without their files. Two that cannot be packed count as the
    /// same, and packing the first says why.
    pub(super) fn has_files_of(&self, other: &Self) -> bool {
        match (self.object_id(), other.object_id()) {
            (Some(own), Some(others)) => own == others,
            _ => self.tree().ok() == other.tree().ok(),
        }
    }

    /// Git's id for its folder.
    pub(crate) fn object_id(&self) -> Option<String> {
        self.opened.tree.object_id(&self.folder)
    }

    pub(super) fn opened(&self) -> &Opened {
        &self.opened
    }

    /// Its folder, or `.` for the top.
    pub(crate) fn path(&self) -> &str {
        if self.folder.is_empty() {
            TOP
        } else {
            &self.folder
        }
    }

    /// Like [`Package::path`], and never to be taken for a name or a flag.
    pub(super) fn path_to_type(&self) -> String {
        let is_clear = self.folder.contains('/') && !self.folder.starts_with('-');
        if is_clear || self.folder.is_empty() {
            return self.path().to_owned();
        }
        format!("./{}", self.folder)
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
        let top = real(&self.source_on_disk().unwrap_or_default());
        for file in self.contents()?.files.values() {
            let location = Path::new(&file.location);
            let path = with_slashes(location.strip_prefix(&top).unwrap_or(location));
            if !committed.has(&path, &self.read(file)?, file.executable) {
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
            zip @ Source::Zip { .. } if is_alone_in_archive(&self.opened, &self.folder) => {
                zip.clone()
            }
            source => source.with_path(Some(&self.folder)),
        }
    }

    /// Whether it is what `source` itself names, and was not found somewhere under that.
    pub(crate) fn is_at(&self, source: &Source) -> bool {
        let place = follow(&*self.opened.tree, source.folder());
        place.is_ok_and(|(folder, _)| folder == self.folder)
    }

    pub(crate) fn contents(&self) -> Result<Contents> {
        contents::list(&*self.opened.tree, self, self.opened.purpose)
            .map_err(|error| self.error(error))
    }

    /// Its contents, if nothing stops it from being packed.
    pub(crate) fn packable_contents(&self) -> Result<Contents> {
        let contents = self.contents_with_all_problems()?;
        if contents.problems.is_empty() {
            return Ok(contents);
        }
        Err(self.refuse(contents.problems))
    }

    fn contents_with_all_problems(&self) -> Result<Contents> {
        let mut contents = self.contents()?;
        if let Some(error) = self.skill.frontmatter_error() {
            contents.problems.push(PackProblem::Frontmatter {
                entry: self.entry.clone(),
                cause: error.clone(),
            });
        }
        Ok(contents)
    }

    fn refuse(&self, problems: Vec<PackProblem>) -> Error {
        let place = self.place();
        PackError::Problems { place, problems }.into()
    }

    pub(crate) fn read(&self, file: &PackedFile) -> io::Result<Vec<u8>> {
        read_all(&*self.opened.tree, &file.location, limits::UNPACKED_BYTES)
    }

    /// Its files, without their sizes. None of them is downloaded.
    pub(crate) fn file_names(&self) -> Result<BTreeMap<SkillPath, PackedFile>> {
        let contents = contents::walk(&*self.opened.tree, self, self.opened.purpose)?;
        if contents.files.is_empty() {
            return Err(self.refuse(contents.problems));
        }
        Ok(contents.files)
    }

    pub(crate) fn fetch_and_read(&self, file: &PackedFile) -> Result<Vec<u8>> {
        self.opened
            .tree
            .fetch(std::slice::from_ref(&file.location))?;
        Ok(self.read(file)?)
    }

    /// Warns of the files that are not what their author meant.
    pub(crate) fn warn_of_files(
        &self,
        contents: &Contents,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        if !contents.dead_links.is_empty() {
            let (skill, paths) = (self.label(), contents.dead_links.clone());
            diagnostics.warn(PackNote::DeadLinks { skill, paths });
        }
        for file in &contents.unusable_ignore_files {
            diagnostics.warn(file.clone());
        }
        for path in &contents.unread_ignore_links {
            let (skill, path) = (self.label(), path.clone());
            diagnostics.warn(PackNote::LinkedIgnore { skill, path });
        }
        let files = contents.files.len();
        let bytes = contents.files.values().map(|file| file.size).sum();
        if self.depth == 0 && (files > APPLICATION_FILES || bytes > APPLICATION_BYTES) {
            let skill = self.label();
            diagnostics.warn(PackNote::Large {
                skill,
                files,
                bytes,
            });
        }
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
        self.digest(self.packable_contents()?)
    }

    fn digest(&self, contents: Contents) -> Result<FileList> {
        let record = |(path, file): (SkillPath, PackedFile)| {
            let (sha256, _) = Digest::of_copy(self.opened.tree.read(&file.location)?, io::sink())?;
            let executable = file.executable;
            Ok((path, FileRecord { sha256, executable }))
        };
        contents.files.into_iter().map(record).collect()
    }

    pub(crate) fn tree(&self) -> Result<Digest> {
        Ok(self.files()?.tree())
    }

    /// Whether its content is `tree`. That of one which cannot be packed is not, but a failure to
    /// get its files is an error.
    pub(super) fn has_tree(&self, tree: &Digest) -> Result<bool> {
        let contents = self.contents_with_all_problems()?;
        Ok(contents.problems.is_empty() && self.digest(contents)?.tree() == *tree)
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
    pub(crate) fn pin(
        &self,
        client: &Client,
        name: &Name,
        source: Source,
        diagnostics: &mut Diagnostics,
    ) -> Result<Pin> {
        let contents = self.packable_contents()?;
        let packed = self.pack_contents(&contents)?;
        self.warn_of_files(&contents, diagnostics)?;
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
            is_bundle: self.skill.head.bundle,
            alias_of: None,
            patch: None,
            installed_tree: None,
        })
    }
}

fn is_alone_in_archive(opened: &Opened, folder: &str) -> bool {
    matches!(opened.source, Source::Zip { .. })
        && opened.only_skill_in("").as_deref() == Some(folder)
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
