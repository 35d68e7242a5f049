//! `diff`: the user's edits, or what changes between releases or lockfiles.

use std::path::Path;

use serde::Serialize;
use skillpkg_index_format::{Name, Range};
use skillpkg_registry::checkout::{self, FileAt};

use super::errors::DiffError;
use super::release_in;
use crate::installed::original::original;
use crate::installed::survey::{Foreign, ManagedCopy, Survey};
use crate::project::lockfile::{Lockfile, Pin, Pins};
use crate::project::placement::{Caveat, Placer};
use crate::project::roots::Roots;
use crate::project::{Context, Project};
use crate::skill::compare::{Difference, Side, TEXT_BYTES, compare};
use crate::skill::file_set::File;
use crate::sources::registries::Registries;
use crate::sources::registries::notes::{self, ReleaseNotes};
use crate::sources::{Sources, Spec};
use crate::sync::differences::Comparer;
use crate::system::paths::{file_name, looks_like_path, with_slashes};
use crate::system::text::{TextFile, read_bytes, start_if_binary};
use crate::system::{Code, Diagnostics, Result};

#[derive(Serialize)]
pub struct Diff {
    pub differences: Vec<Difference>,
    /// Of the releases between two lockfiles.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<ReleaseNotes>,
    /// Whether all that was asked for could be compared.
    #[serde(skip)]
    pub is_complete: bool,
}

/// A skill as the user named it. With no range, it is the locked release.
struct Named<'a> {
    name: &'a Name,
    range: Option<&'a Range>,
}

/// | `specs` | `from` | what is compared |
/// |---|---|---|
/// | names, or none for all | | the installed folders with their releases |
/// | names, or none for all | a lockfile, or a git ref | its pins with today's |
/// | one, with a range | | the locked release with that one |
/// | two, at least one with a range | | those two releases |
pub fn diff(
    context: Context,
    specs: &[Spec],
    from: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Diff> {
    let project = Project::load(context, diagnostics)?;
    let registries = Registries::with_users(&project)?;
    let mut named = Vec::new();
    for spec in specs {
        let Spec::Release { name, range } = spec else {
            return Err(DiffError::Usage.into());
        };
        let range = range.as_ref();
        named.push(Named { name, range });
    }
    let names: Vec<&Name> = named.iter().map(|named| named.name).collect();
    let has_range = named.iter().any(|named| named.range.is_some());
    if !has_range && from.is_none() {
        let differences = edits(&project, &registries, &names, diagnostics)?;
        return Ok(Diff {
            differences,
            notes: Vec::new(),
            is_complete: diagnostics.problems().is_empty(),
        });
    }

    let mut comparer = Comparer {
        project: &project,
        registries: &registries,
        sources: &mut Sources::new(context),
        diagnostics,
    };
    let pin = |named| find_pin(&project, &registries, named);
    let mut notes = Vec::new();
    let differences = match (&named[..], from) {
        (_, Some(from)) if !has_range => {
            let mut old = older_pins(context, from)?;
            let mut new = project.lockfile.pins.clone();
            for &name in &names {
                if !old.contains_key(name) && !new.contains_key(name) {
                    return Err(project.unknown_skill(name).into());
                }
            }
            if !names.is_empty() {
                old.retain(|name, _| names.contains(&name));
                new.retain(|name, _| names.contains(&name));
            }
            let differences = comparer.all(&old, &new)?;
            notes = notes::of_moves(&registries, &old, &new)?;
            differences
        }
        ([new], None) => {
            vec![comparer.one(new.name, Some(project.pin(new.name)?), Some(&pin(new)?))?]
        }
        ([old, new], None) => vec![comparer.one(new.name, Some(&pin(old)?), Some(&pin(new)?))?],
        _ => return Err(DiffError::Usage.into()),
    };
    Ok(Diff {
        differences,
        notes,
        is_complete: true,
    })
}

/// The pins of a file, or those that a git ref has. A branch under review could bring a file with
/// a ref's name, so where `from` is both, they must agree.
fn older_pins(context: Context, from: &str) -> Result<Pins> {
    let path = context.machine.expand(from, &context.machine.cwd);
    if !path.metadata().is_ok_and(|found| !found.is_dir()) {
        let at_ref = pins_at_ref(context, from)?;
        return at_ref.ok_or_else(|| DiffError::NoSuchFileOrRef(from.to_owned()).into());
    }
    let in_file = Lockfile::pins_in(TextFile::read_named(&path, Code::BadLockfile)?)?;
    // No ref starts as a path does.
    if looks_like_path(from) {
        return Ok(in_file);
    }
    let from = from.to_owned();
    match pins_at_ref(context, &from) {
        Ok(Some(pins)) if pins != in_file => Err(DiffError::FileAndRef(from).into()),
        Ok(_) => Ok(in_file),
        Err(cause) => Err(DiffError::FileAndUnreadableRef { from, cause }.into()),
    }
}

/// `None` if there is no such ref. A commit from before there was a lockfile has no pins.
fn pins_at_ref(context: Context, revision: &str) -> Result<Option<Pins>> {
    let name = file_name(&context.scope.lockfile_path());
    match checkout::file_at(context.client, &context.scope.folder, revision, &name)? {
        FileAt::Text(text) => {
            let label = format!("{revision}:{name}");
            let file = TextFile::from_bytes(label.as_ref(), text.as_bytes(), Code::BadLockfile)?;
            Ok(Some(Lockfile::pins_in(file)?))
        }
        FileAt::NoSuchFile => Ok(Some(Pins::new())),
        FileAt::NoSuchRevision => Ok(None),
    }
}

/// The release in the range, from the registry that the skill is locked to, if it is.
fn find_pin(project: &Project, registries: &Registries, named: &Named) -> Result<Pin> {
    let name = named.name;
    let Some(range) = named.range else {
        return project.pin(name).cloned();
    };
    let locked = project.lockfile.pins.get(name);
    let name = locked.map_or(name, Pin::published_name);
    let (registry, index) = match locked.and_then(Pin::registry) {
        Some(home) => {
            let registry = registries.named(home)?;
            (registry, registry.current(name)?)
        }
        None => registries
            .first_with(name)?
            .ok_or_else(|| registries.not_found(name))?,
    };
    let release = release_in(registry, &index, name, range)?;
    Ok(Pin::of(release, registry.name()))
}

fn edits(
    project: &Project,
    registries: &Registries,
    names: &[&Name],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Difference>> {
    for name in names {
        project.pin(name)?;
    }
    let (context, pins) = (project.context, &project.lockfile.pins);
    let targets = Roots::of(project).targets(diagnostics)?;
    let placer = Placer::of(project, &targets)?;
    let survey = Survey::take(project, &placer, None)?;
    let is_wanted = |name: &Name| names.is_empty() || names.contains(&name);
    for (name, error) in survey.roots.iter().flat_map(|root| &root.unreadable) {
        if is_wanted(name) {
            diagnostics.problem(error.clone());
        }
    }
    for placement in placer.copies() {
        let is_users = matches!(survey.at(&placement).foreign, Some(Foreign::Users));
        if is_users && is_wanted(&placement.pin.name) {
            let (name, folder) = (placement.pin.name.clone(), placement.folder);
            diagnostics.problem(DiffError::NotOurs { name, folder });
        }
    }
    for link in placer.links().iter().filter(|link| is_wanted(link.name)) {
        let (name, folder) = (link.name.clone(), link.working_folder.to_path_buf());
        diagnostics.warn(Caveat::Linked { name, folder });
    }
    let mut differences = Vec::new();
    for copy in survey.copies().filter(|copy| copy.status.is_modified()) {
        let receipt = &copy.receipt;
        if !is_wanted(&receipt.name) {
            continue;
        }
        let Some(files) = original(context, pins, registries, receipt) else {
            let (name, status) = (receipt.name.clone(), copy.status.clone());
            return Err(DiffError::NoOriginal { name, status }.into());
        };
        let old = Side::new(receipt.version.to_string(), files);
        let mut new = with_edits(old.clone(), copy)?;
        new.label = context.machine.show(&copy.path);
        differences.push(compare(&receipt.name, &old, &new));
    }
    Ok(differences)
}

/// A release's files, with what the user has done to them in `copy`.
fn with_edits(mut side: Side, copy: &ManagedCopy) -> Result<Side> {
    for path in &copy.status.missing {
        side.files.remove(path.as_str());
    }
    let edited = copy.status.edited.iter().map(|it| Path::new(it.as_str()));
    for path in edited.chain(copy.status.added.iter().map(AsRef::as_ref)) {
        let key = with_slashes(path);
        let on_disk = copy.status.spellings.get(key.as_str());
        let file = File {
            bytes: bytes_to_show(&copy.path.join(on_disk.map_or(path, AsRef::as_ref)))?.into(),
            executable: side.files.get(&key).is_some_and(|old| old.executable),
        };
        side.files.insert(key, file);
    }
    Ok(side)
}

fn bytes_to_show(path: &Path) -> Result<Vec<u8>> {
    if let Ok(target) = path.read_link() {
        return Ok(format!("a link to {}\n", target.display()).into_bytes());
    }
    if !path.is_file() {
        return Ok(b"a pipe, socket or device\n".to_vec());
    }
    // All that is shown of a binary file is that it differs, as one of this size must.
    if path.metadata()?.len() > TEXT_BYTES
        && let Some(start) = start_if_binary(path)?
    {
        return Ok(start);
    }
    Ok(read_bytes(path, TEXT_BYTES)?)
}
