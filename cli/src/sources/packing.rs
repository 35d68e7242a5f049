//! Packing the skills that the user named, which is how `pack` and `publish` both start.

use rayon::prelude::*;
use skillpkg_index_format::archive::Packed;
use skillpkg_index_format::{Digest, Name, SkillPath, Version};
use skillpkg_registry::{Client, checkout};

use super::choice::Namesakes;
use super::errors::PackNote;
use super::{PackError, Package, Sources, choice};
use crate::project::Context;
use crate::skill::{SkillNote, secrets};
use crate::system::{Diagnostics, Error, Result, Subject};

/// Which skills to pack, and as what.
#[derive(Default)]
pub struct Selection {
    pub paths: Vec<String>,
    /// All, if empty.
    pub skills: Vec<String>,
    pub name: Option<Name>,
    pub version: Option<Version>,
    pub allow_secrets: bool,
}

pub(crate) struct PackedSkill {
    pub package: Package,
    pub name: Name,
    pub version: Option<Version>,
    pub archive: Packed,
    pub tree: Digest,
    pub left_out: Vec<String>,
}

/// Packs every selected skill. Each that cannot be packed adds its reason to `problems`.
pub(crate) fn pack_selected(
    context: Context,
    selection: &Selection,
    problems: &mut Vec<Error>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<PackedSkill>> {
    let packages = find_selected(context, selection, problems, diagnostics)?;
    let client = context.client;
    let task = client.progress.start("Packing", packages.len() as u64);
    let pack = |package| {
        task.advance(1);
        client.checkpoint()?;
        pack_one(client, package, selection)
    };
    let results: Vec<_> = packages.into_par_iter().with_max_len(4).map(pack).collect();
    client.checkpoint()?;

    let mut packed = Vec::new();
    for result in results {
        match result {
            Ok((skill, notes)) => {
                diagnostics.append(notes);
                packed.push(skill);
            }
            Err(error) => problems.push(error),
        }
    }
    Ok(packed)
}

fn find_selected(
    context: Context,
    selection: &Selection,
    problems: &mut Vec<Error>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Package>> {
    let Selection { paths, skills, .. } = selection;
    let mut sources = Sources::for_release(context);
    let mut chosen = sources.select_in_paths(paths, skills, problems, diagnostics)?;
    let count = chosen.len();
    if selection.name.is_some() && count > 1 {
        return Err(PackError::OneNameForMany { count }.into());
    }
    // Neither of two that tie is packed, since a release would settle the name for good.
    for tie in chosen.iter().flat_map(Namesakes::ties) {
        problems.push(PackError::SameName(tie).into());
    }
    chosen.retain(|namesakes| namesakes.ties().is_empty());
    choice::report(&chosen, diagnostics);
    let packages: Vec<Package> = chosen.into_iter().map(|it| it.best).collect();
    Package::fetch_all(&packages)?;
    Ok(packages)
}

fn pack_one(
    client: &Client,
    package: Package,
    selection: &Selection,
) -> Result<(PackedSkill, Diagnostics)> {
    let mut contents = package.packable_contents()?;
    // Another user's word is not enough to send out what `.gitignore` keeps private, or what is
    // outside the skill.
    if contents.relies_on_git
        && let Some(folder) = package.on_disk()
    {
        checkout::require_safe(client, &folder).map_err(|error| package.error(error))?;
    }
    let Some(name) = selection.name.clone().or(package.skill.name.clone()) else {
        let place = package.place();
        return Err(PackError::NoName { place }.into());
    };
    if package.on_disk().is_some() {
        contents.leave_out_zips_of(name.as_str());
    }
    let archive = package.pack_contents(&contents)?;
    if !selection.allow_secrets {
        let files = contents.files.iter();
        let files = files.map(|(path, file)| Ok((path, package.read(file)?)));
        refuse_secrets(package.place(), files)?;
    }
    let mut diagnostics = Diagnostics::default();
    package.warn_of_files(&contents, &mut diagnostics)?;
    let packed = PackedSkill {
        version: selection.version.clone().or(package.skill.version.clone()),
        left_out: contents.left_out,
        tree: archive.files.tree(),
        package,
        name,
        archive,
    };
    add_notes(&packed, selection, &mut diagnostics);
    Ok((packed, diagnostics))
}

pub(crate) fn refuse_secrets<'a>(
    place: String,
    files: impl Iterator<Item = Result<(&'a SkillPath, Vec<u8>)>>,
) -> Result<()> {
    let mut found = Vec::new();
    for file in files {
        let (path, bytes) = file?;
        for secret in secrets::find(&bytes) {
            found.push((path.clone(), secret));
        }
    }
    if found.is_empty() {
        return Ok(());
    }
    Err(PackError::Secrets { place, found }.into())
}

fn add_notes(packed: &PackedSkill, selection: &Selection, diagnostics: &mut Diagnostics) {
    let PackedSkill { package, name, .. } = packed;
    for note in &package.skill.notes {
        let is_overruled =
            selection.version.is_some() && matches!(note, SkillNote::VersionsDiffer { .. });
        if !is_overruled {
            diagnostics.note(Error::from(note.clone()).about(Subject::Skill(name.to_string())));
        }
    }
    if let (Some(typed), Some(declared)) = (&selection.version, &package.skill.version)
        && typed != declared
    {
        diagnostics.note(PackNote::VersionReplaced {
            name: name.clone(),
            typed: typed.clone(),
            declared: declared.clone(),
        });
    }
    if !packed.left_out.is_empty() {
        diagnostics.note(PackNote::LeftOut {
            name: name.clone(),
            paths: packed.left_out.clone(),
        });
    }
}
