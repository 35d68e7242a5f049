//! One skill in a source: which of its files belong to it, and its archive.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use skillpkg_index_format::archive::{self, Compression, Packed, Problem, entry_file};
use skillpkg_index_format::frontmatter::HEAD_BYTES;
use skillpkg_index_format::{Digest, FileList, FileRecord, Name, SkillPath, Version, limits};
use skillpkg_registry::checkout;

use super::tree::{self, Node, SourceTree, join};
use super::{Opened, folder::Folder};
use crate::project::lockfile::{Locked, Pin};
use crate::project::manifest::Source;
use crate::skill::leave_out::{self, IGNORE_FILES, Rules};
use crate::skill::{self, Skill};
use crate::{Client, Code, Error, Result};

#[derive(Clone)]
pub(crate) struct Package {
    opened: Opened,
    /// The skill's folder in the volume.
    pub folder: String,
    pub skill: Skill,
    /// The name of its entry file.
    pub entry: String,
}

/// A skill's files, sorted into those that are packed and those that are not.
#[derive(Default)]
pub(crate) struct Contents {
    /// Each file, and where its bytes are in the volume.
    pub files: BTreeMap<SkillPath, (archive::Source, String)>,
    pub left_out: Vec<String>,
    /// Each reason why it cannot be packed.
    pub problems: Vec<String>,
}

pub(super) fn describe_all(opened: &Opened, folders: &[String]) -> Result<Vec<Package>> {
    let alone = folders.len() == 1;
    folders
        .par_iter()
        .map(|folder| Package::describe(opened, folder, alone))
        .collect()
}

impl Package {
    /// The skill in a folder on this machine.
    pub(crate) fn at(path: &Path) -> Result<Self> {
        let source = Source::Dir {
            location: path.display().to_string(),
        };
        Self::describe(
            &Opened {
                volume: Arc::new(Folder::open(path)?),
                source,
                commit: None,
            },
            "",
            true,
        )
    }

    fn describe(opened: &Opened, folder: &str, alone: bool) -> Result<Self> {
        let volume = &*opened.volume;
        let children = volume.list(folder)?;
        let names = children.iter().filter(|(_, node)| *node != Node::Folder);
        let entry = entry_file(names.map(|(name, _)| name.as_str())).unwrap_or("SKILL.md");
        // What cannot be read here is reported when the skill is packed.
        let start = |name: &str| {
            let (_, node) = children.iter().find(|(found, _)| found == name)?;
            let (path, Node::File { .. }) = locate(volume, folder, &join(folder, name), node)?
            else {
                return None;
            };
            let mut bytes = Vec::new();
            volume
                .read(&path)
                .ok()?
                .take(HEAD_BYTES)
                .read_to_end(&mut bytes)
                .ok()?;
            Some(bytes)
        };
        let markdown = start(entry).filter(|_| entry != "skill.py");
        let (python, meta) = (start("skill.py"), start("_meta.json"));
        let own = folder.rsplit('/').next().unwrap_or_default();
        let outer = volume.name();
        // `hello_world-1.0.0.zip` holds `hello_world/`, and only the zip's name has the version.
        let wrapped = alone && matches!(opened.source, Source::Zip { .. }) && !own.contains('.');
        let named = match outer.rsplit_once('-') {
            _ if own.is_empty() => outer.clone(),
            _ if wrapped && outer.starts_with(&format!("{own}-")) && outer.contains('.') => {
                outer.clone()
            }
            Some((_, version))
                if wrapped && version.contains('.') && Version::lenient(version).is_ok() =>
            {
                format!("{own}-{version}")
            }
            _ => own.to_owned(),
        };
        let skill = Skill::describe(&skill::Files {
            folder: &named,
            markdown: markdown.as_deref(),
            python: python.as_deref(),
            meta: meta.as_deref(),
        });
        Ok(Self {
            opened: opened.clone(),
            folder: folder.to_owned(),
            skill,
            entry: entry.to_owned(),
        })
    }

    /// Its name, or failing that its folder's.
    pub(crate) fn label(&self) -> String {
        let folder = self
            .folder
            .rsplit('/')
            .next()
            .filter(|name| !name.is_empty());
        let folder = || folder.map_or_else(|| self.opened.volume.name(), str::to_owned);
        self.skill
            .name
            .as_ref()
            .map_or_else(folder, Name::to_string)
    }

    /// Where it is, for messages.
    pub(crate) fn place(&self) -> String {
        match self.source() {
            Source::Dir { location } => location.trim_start_matches("./").to_owned(),
            source if self.folder.is_empty() => source.to_string(),
            _ => self.folder.clone(),
        }
    }

    pub(crate) fn on_disk(&self) -> Option<PathBuf> {
        self.opened.volume.on_disk(&self.folder)
    }

    pub(crate) fn commit(&self) -> Option<&String> {
        self.opened.commit.as_ref()
    }

    /// The source that means this skill alone.
    pub(crate) fn source(&self) -> Source {
        let folder = Some(self.folder.as_str()).filter(|folder| !folder.is_empty());
        match (&self.opened.source, folder) {
            (Source::Dir { location }, Some(folder)) => Source::Dir {
                location: join(location, folder),
            },
            // A lone skill is found wherever a later zip wraps it.
            (zip @ Source::Zip { .. }, _) if self.is_alone() => zip.clone(),
            (source, folder) => source.with_path(folder),
        }
    }

    fn is_alone(&self) -> bool {
        tree::discover(&*self.opened.volume, "").is_ok_and(|(skills, _)| skills.len() == 1)
    }

    pub(crate) fn contents(&self) -> Result<Contents> {
        let volume = &*self.opened.volume;
        let top = self.on_disk().unwrap_or_else(|| PathBuf::from("/"));
        let rules = self
            .on_disk()
            .map(|path| Rules::above(&path))
            .unwrap_or_default();
        // Git does not ignore what it tracks, so a checkout packs as its commit does.
        let tracked = OnceCell::new();
        let is_tracked = |path: &str| {
            let mut files = tracked.get_or_init(|| checkout::tracked(&top)).iter();
            files.any(|file| {
                file.strip_prefix(path)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            })
        };
        let (mut found, mut visited) = (Contents::default(), 0);
        let mut folders = vec![(String::new(), self.folder.clone(), rules, false)];
        while let Some((inside, actual, mut rules, only_tracked)) = folders.pop() {
            let children = volume.list(&actual)?;
            if !inside.is_empty() && children.iter().any(|(name, _)| name == "pyvenv.cfg") {
                found.left_out.push(inside + "/");
                continue;
            }
            for name in &IGNORE_FILES[usize::from(!volume.heeds_gitignore())..] {
                if children
                    .iter()
                    .any(|(child, node)| child == name && matches!(node, Node::File { .. }))
                {
                    rules.add(
                        &top.join(&inside),
                        name,
                        &read_all(volume, &join(&actual, name))?,
                    );
                }
            }
            for (name, node) in children {
                let (path, is_folder) = (join(&inside, &name), node == Node::Folder);
                let ignored = rules
                    .ignoring(&top.join(&path), is_folder)
                    .filter(|_| path != self.entry);
                let by_git = only_tracked || ignored == Some(".gitignore");
                if leave_out::by_name(&name, is_folder).is_some()
                    || self.is_own_zip(&path)
                    || ignored == Some(".skillignore")
                    || (by_git && !is_tracked(&path))
                {
                    found
                        .left_out
                        .push(if is_folder { path + "/" } else { path });
                    continue;
                }
                visited += 1;
                if found.files.len() > limits::FILES || visited > 4 * limits::FILES {
                    found.problems = vec![Problem::TooManyFiles.to_string()];
                    return Ok(found);
                }
                match (
                    locate(volume, &self.folder, &join(&actual, &name), &node),
                    path.parse::<SkillPath>(),
                ) {
                    (_, Err(error)) => found.problems.push(error.to_string()),
                    (Some((to, Node::Folder)), _)
                        if !format!("{actual}/").starts_with(&format!("{to}/"))
                            && !to.is_empty() =>
                    {
                        folders.push((path, to, rules.clone(), by_git));
                    }
                    (Some((to, Node::File { executable })), Ok(path)) => {
                        let source = archive::Source {
                            path: path.clone(),
                            size: volume.size(&to)?,
                            executable,
                        };
                        if found.files.insert(path.clone(), (source, to)).is_some() {
                            found.problems.push(format!(
                                "two files are named `{path}` but for their accents' encoding"
                            ));
                        }
                    }
                    (Some((_, Node::Other(what))), _) => {
                        found.problems.push(format!("`{path}` is {what}"))
                    }
                    _ => found.problems.push(format!(
                        "`{path}` is a link that is dead, loops or leaves the skill"
                    )),
                }
            }
        }
        let sizes: Vec<_> = found
            .files
            .iter()
            .map(|(path, (file, _))| (path, file.size))
            .collect();
        found
            .problems
            .extend(archive::check(&sizes).iter().map(Problem::to_string));
        found.left_out.sort();
        Ok(found)
    }

    /// Whether `path` is what `pack` wrote when it was run inside the skill.
    fn is_own_zip(&self, path: &str) -> bool {
        let version = || {
            path.strip_suffix(".zip")?
                .strip_prefix(&format!("{}-", self.label()))?
                .parse::<Version>()
                .ok()
        };
        version().is_some() && self.on_disk().is_some()
    }

    /// Its contents, if nothing stops it from being packed.
    pub(crate) fn sound_contents(&self) -> Result<Contents> {
        let contents = self
            .contents()
            .map_err(|error| error.context(self.place()))?;
        let mut problems = contents.problems.clone();
        let in_entry = self
            .skill
            .broken
            .as_ref()
            .or(self.skill.head.dependencies.as_ref().err());
        problems.extend(in_entry.map(|error| format!("{}: {error}", self.entry)));
        match problems.is_empty() {
            true => Ok(contents),
            false => Err(self.refuse(&problems.join("; "))),
        }
    }

    fn refuse(&self, why: &str) -> Error {
        Error::new(Code::BadSkill, format!("{}: {why}", self.place()))
            .hint("mend that, or leave the file out with a line in the skill's .skillignore")
    }

    pub(crate) fn read(&self, contents: &Contents, path: &str) -> Result<Option<Vec<u8>>> {
        let file = contents.files.get(path);
        Ok(file
            .map(|(_, actual)| read_all(&*self.opened.volume, actual))
            .transpose()?)
    }

    /// Digests the files without packing them.
    pub(crate) fn files(&self) -> Result<FileList> {
        let record = |(path, (file, actual)): (SkillPath, (archive::Source, String))| {
            let (sha256, _) = Digest::of_copy(self.opened.volume.read(&actual)?, io::sink())?;
            Ok((
                path,
                FileRecord {
                    sha256,
                    executable: file.executable,
                },
            ))
        };
        self.sound_contents()?
            .files
            .into_iter()
            .map(record)
            .collect()
    }

    pub(crate) fn tree(&self) -> Result<Digest> {
        Ok(self.files()?.tree())
    }

    pub(crate) fn pack(&self) -> Result<Packed> {
        self.pack_contents(&self.sound_contents()?)
    }

    pub(crate) fn pack_contents(&self, contents: &Contents) -> Result<Packed> {
        let sources: Vec<_> = contents
            .files
            .values()
            .map(|(file, _)| file.clone())
            .collect();
        let open = |path: &SkillPath| self.opened.volume.read(&contents.files[path].1);
        archive::pack(&sources, Compression::Deflate, open).map_err(|error| match error {
            archive::Error::Io(error) => Error::from(error).context(self.place()),
            refused => self.refuse(&refused.to_string()),
        })
    }

    /// Packs it into the cache, and gives the pin that means it under `name`.
    pub(crate) fn pin(&self, client: &Client, name: &Name, source: Source) -> Result<Pin> {
        let packed = self.pack()?;
        let tree = packed.files.tree();
        client.cache().store_packed(&tree, &packed.bytes)?;
        Ok(Pin {
            name: name.clone(),
            version: self
                .skill
                .version
                .clone()
                .unwrap_or_else(|| Version::of_tree(&tree)),
            from: Locked::Source {
                source,
                commit: self.commit().cloned(),
            },
            tree,
            dependencies: self.skill.head.dependencies.clone().unwrap_or_default(),
        })
    }
}

/// Where a child's bytes are: itself, or for a link its target, which must be inside `skill`.
fn locate(volume: &dyn SourceTree, skill: &str, path: &str, node: &Node) -> Option<(String, Node)> {
    if *node != Node::Link {
        return Some((path.to_owned(), node.clone()));
    }
    let (found, node) = match volume.on_disk(skill) {
        // The skill's own folder may have been reached by a link.
        Some(top) => {
            let inside = path.strip_prefix(skill)?.trim_start_matches('/');
            let (found, node) = tree::follow(&Folder::open(&top).ok()?, inside, "")?;
            (join(skill, &found), node)
        }
        None => tree::follow(volume, path, skill)?,
    };
    // A link must not carry in what is always left out, such as `.env`.
    let private = found[skill.len()..]
        .split('/')
        .any(|part| leave_out::by_name(part, false).is_some());
    (!private && !found.ends_with('/')).then_some((found, node))
}

fn read_all(volume: &dyn SourceTree, file: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    volume
        .read(file)?
        .take(limits::UNPACKED_BYTES)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
