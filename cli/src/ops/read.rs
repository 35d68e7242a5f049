//! `read`: a file of the copy that wins, of a release or of a source, and nothing outside that skill.

use std::path::{Path, PathBuf};

use serde::Serialize;
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::{Name, Range, limits};

use super::errors::{FileFault, ReadError, ReadNote};
use super::release_in;
use crate::installed::files::shown_files;
use crate::installed::locked::LockedCopies;
use crate::installed::scan::Installed;
use crate::installed::shadowing::View;
use crate::project::lockfile::Pin;
use crate::project::roots::Roots;
use crate::project::{Context, Project};
use crate::skill::leave_out::holds_settings;
use crate::sources::registries::Registries;
use crate::sources::{Sources, Spec, Typed};
use crate::system::paths::{normalize, real, with_slashes};
use crate::system::text::read_bytes;
use crate::system::{Diagnostics, Result};
use crate::trust::{Freshness, Trust, warn_about_copies};

#[derive(Serialize)]
pub struct File {
    /// For a skill that is not installed, its path in the skill.
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    /// `None` if the file is not UTF-8.
    pub text: Option<String>,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl File {
    fn new(path: PathBuf, bytes: Vec<u8>) -> Self {
        let text = str::from_utf8(&bytes).ok().map(str::to_owned);
        Self { path, text, bytes }
    }
}

pub struct Read<'a> {
    /// An installed skill's name, a release or a source.
    pub spec: &'a str,
    /// The entry file, if none is given.
    pub file: Option<&'a Path>,
    pub agent: Option<&'a str>,
    /// Which skill of a source.
    pub skill: Option<&'a String>,
}

/// A bare name means the installed skill. Only where the scope knows nothing of it is it looked up
/// in the registries.
pub fn read(context: Context, request: &Read, diagnostics: &mut Diagnostics) -> Result<File> {
    let project = Project::load(context, diagnostics)?;
    let view = View::named(Roots::of(&project), request.agent, diagnostics)?;
    let not_installed = match LockedCopies::of(&project).group(&view, request.spec) {
        Ok(group) => {
            warn_about_copies(&project, std::slice::from_ref(&group), diagnostics);
            return of_copy(group.winner(), request);
        }
        Err(error) => error,
    };
    let _cache = context.client.use_cache()?;
    match Spec::parse(request.spec) {
        Ok(Spec::Source(typed)) => of_source(&project, &typed, request, diagnostics),
        Ok(Spec::Release {
            name,
            range: Some(range),
        }) => of_release(&project, &name, &range, request, diagnostics),
        Ok(Spec::Release { name, .. }) if request.agent.is_none() && !project.has(&name) => {
            let registries = Registries::with_users(&project)?;
            match registries.first_with(&name) {
                Ok(Some(_)) => of_release(&project, &name, &Range::any(), request, diagnostics),
                Ok(None) => Err(not_installed),
                Err(cause) => {
                    diagnostics.warn(cause);
                    Err(not_installed)
                }
            }
        }
        // A folder that skillpkg did not install may have any other name.
        Err(error) if request.spec.contains(['@', '/', ':']) => Err(error),
        _ => Err(not_installed),
    }
}

fn of_copy(copy: &Installed, request: &Read) -> Result<File> {
    let entry = entry_file(copy.files.iter().map(String::as_str)).unwrap_or("SKILL.md");
    let file = request.file.unwrap_or(Path::new(entry));
    let path = locate(copy, file).map_err(|fault| ReadError::File {
        name: request.spec.to_owned(),
        file: file.to_owned(),
        fault,
    })?;
    let bytes = read_bytes(&path, limits::UNPACKED_BYTES)?;
    Ok(File::new(path, bytes))
}

fn of_source(
    project: &Project,
    typed: &Typed,
    request: &Read,
    diagnostics: &mut Diagnostics,
) -> Result<File> {
    let agents = match request.agent {
        Some(id) => vec![project.agents.get(id)?],
        None => Roots::of(project).served_agents()?,
    };
    let names = Vec::from_iter(request.skill.cloned());
    let mut sources = Sources::for_looking(project.context, &agents);
    let package = sources.one(typed, &names, diagnostics)?;
    let linked = sources.file_meant(typed, &package)?;
    let files = package.file_names()?;
    let path = choose_file(
        &package.label(),
        files.keys().map(|it| it.as_str()),
        request.file.or(linked.as_deref().map(Path::new)),
    )?;
    let bytes = package.fetch_and_read(&files[path.as_str()])?;
    Ok(File::new(path.into(), bytes))
}

/// A release that must not be used may still be looked at, with a warning.
fn of_release(
    project: &Project,
    name: &Name,
    range: &Range,
    request: &Read,
    diagnostics: &mut Diagnostics,
) -> Result<File> {
    let mut registries = Registries::with_users(project)?;
    let locked = project.lockfile.pins.get(name);
    let name = locked.map_or(name, Pin::published_name);
    if let Some(home) = locked.and_then(Pin::registry) {
        registries = registries.only(home, diagnostics)?;
    }
    let Some((registry, index)) = registries.first_with(name)? else {
        return Err(registries.not_found(name).into());
    };
    let release = release_in(registry, &index, name, range)?;
    let pin = Pin::of(release, registry.name());
    Trust::new(project, &registries)
        .pin(&pin, Freshness::Current)
        .warn(diagnostics);
    let archive = registry.registry.archive(release)?;
    let mut archive = archive.open()?;
    let files = archive.paths().map(|(path, _)| path.as_str());
    let path = choose_file(name.as_str(), files, request.file)?;
    let bytes = archive.read(&path)?.unwrap_or_default();
    diagnostics.note(ReadNote::FromRegistry(pin));
    Ok(File::new(path.into(), bytes))
}

/// The one of a skill's `files` that the user means.
fn choose_file<'a>(
    name: &str,
    files: impl Iterator<Item = &'a str>,
    typed: Option<&Path>,
) -> Result<String, ReadError> {
    let files: Vec<&str> = files.collect();
    let entry = entry_file(files.iter().copied()).unwrap_or("SKILL.md");
    let file = typed.unwrap_or(Path::new(entry));
    let path = with_slashes(&normalize(file));
    let is_outside = file.has_root() || file.starts_with("..");
    if !is_outside && files.contains(&path.as_str()) {
        return Ok(path);
    }
    let others = files.into_iter().map(str::to_owned).collect();
    Err(ReadError::File {
        name: name.to_owned(),
        file: file.to_owned(),
        fault: if is_outside {
            FileFault::Outside
        } else {
            FileFault::Missing { others }
        },
    })
}

fn locate(copy: &Installed, file: &Path) -> Result<PathBuf, FileFault> {
    let path = real(&copy.path.join(file));
    let Ok(inside) = path.strip_prefix(real(&copy.path)) else {
        return Err(FileFault::Outside);
    };
    if inside
        .iter()
        .any(|part| holds_settings(&part.to_string_lossy()))
    {
        return Err(FileFault::Settings);
    }
    if !path.is_file() {
        let others = shown_files(&copy.path, &mut Diagnostics::default());
        return Err(FileFault::Missing { others });
    }
    Ok(path.into_path())
}
