//! `read`: a file of the copy that wins, and nothing outside it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::limits;

use super::errors::{FileFault, ReadError};
use crate::installed::files::shown_files;
use crate::installed::locked::LockedCopies;
use crate::installed::scan::Installed;
use crate::installed::shadowing::View;
use crate::project::roots::Roots;
use crate::project::{Context, Project};
use crate::skill::leave_out::holds_settings;
use crate::system::paths::real;
use crate::system::text::read_bytes;
use crate::system::{Diagnostics, Result};
use crate::trust::warn_about_copies;

#[derive(Serialize)]
pub struct File {
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    /// `None` if the file is not UTF-8.
    pub text: Option<String>,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

/// Reads `file`, or else the entry file.
pub fn read(
    context: Context,
    agent: Option<&str>,
    name: &str,
    file: Option<&Path>,
    diagnostics: &mut Diagnostics,
) -> Result<File> {
    let project = Project::load(context, diagnostics)?;
    let view = View::named(Roots::of(&project), agent, diagnostics)?;
    let group = LockedCopies::of(&project).group(&view, name)?;
    warn_about_copies(&project, std::slice::from_ref(&group), diagnostics);
    let copy = group.winner();
    let entry = entry_file(copy.files.iter().map(String::as_str)).unwrap_or("SKILL.md");
    let file = file.unwrap_or(Path::new(entry));
    let path = locate(copy, file).map_err(|fault| ReadError::File {
        name: name.to_owned(),
        file: file.to_owned(),
        fault,
    })?;
    let bytes = read_bytes(&path, limits::UNPACKED_BYTES)?;
    Ok(File {
        path,
        text: str::from_utf8(&bytes).ok().map(str::to_owned),
        bytes,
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
    Ok(path)
}
