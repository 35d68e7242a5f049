//! What `info` says of a skill in a repository, folder, archive or site.

use serde::Serialize;
use skillpkg_index_format::{Dependencies, Digest, Requires, Version};

use crate::project::Project;
use crate::sources::Package;
use crate::system::{Diagnostics, Error, Result, Subject};

#[derive(Serialize)]
pub struct SourceInfo {
    pub name: String,
    pub version: Version,
    pub description: String,
    pub source: String,
    /// Its folder in the source.
    pub path: Option<String>,
    pub commit: Option<String>,
    pub tree: Digest,
    /// The version in this scope's lockfile.
    pub locked: Option<Version>,
    pub license: Option<String>,
    pub tags: Vec<String>,
    pub dependencies: Dependencies,
    pub requires: Requires,
    /// The author's recipes for installing the programs that it requires. They are never run.
    pub install_recipes: Vec<String>,
    pub files: Vec<FileInfo>,
}

#[derive(Serialize)]
pub struct FileInfo {
    pub path: String,
    pub size: u64,
}

pub(super) fn describe(
    project: &Project,
    package: &Package,
    diagnostics: &mut Diagnostics,
) -> Result<SourceInfo> {
    let contents = package.packable_contents()?;
    package.warn_of_files(&contents, diagnostics)?;
    let (skill, source, tree) = (package.skill.clone(), package.source(), package.tree()?);
    for note in skill.notes {
        diagnostics.note(Error::from(note).about(Subject::Skill(package.label())));
    }
    let pin = skill.name.and_then(|name| project.lockfile.pins.get(&name));
    // The lockfile may have another skill of that name.
    let pin = pin.filter(|pin| pin.tree == tree || pin.source() == Some(&source));
    let files = contents.files.iter().map(|(path, file)| FileInfo {
        path: path.to_string(),
        size: file.size,
    });
    Ok(SourceInfo {
        name: package.label(),
        version: package.version(&tree),
        description: skill.description,
        source: source.to_string(),
        path: source.path().map(str::to_owned),
        commit: package.commit().cloned(),
        tree,
        locked: pin.map(|pin| pin.version.clone()),
        license: skill.head.license,
        tags: skill.head.tags,
        dependencies: skill.head.dependencies.unwrap_or_default(),
        requires: skill.head.requires,
        install_recipes: skill.head.install_recipes,
        files: files.collect(),
    })
}
