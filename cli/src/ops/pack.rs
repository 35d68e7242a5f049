//! `pack`: write each skill as a zip.

use std::io::{self, Cursor, Write};
use std::path::PathBuf;

use serde::Serialize;
use skillpkg_index_format::archive::{Archive, Packed};
use skillpkg_index_format::{Digest, Name, Version};
use skillpkg_registry::disk;
use zip::write::SimpleFileOptions;

use crate::project::{Context, DryRun};
use crate::sources::PackError;
use crate::sources::packing::{PackedSkill, Selection, pack_selected};
use crate::system::{Batch, Diagnostics, Result};

pub struct Pack {
    pub selection: Selection,
    /// The folder to write to.
    pub out: PathBuf,
    /// Whether the skill is in a folder inside its zip.
    pub wrap: bool,
    pub dry_run: DryRun,
}

#[derive(Serialize)]
pub struct PackReport {
    pub dry_run: bool,
    pub archives: Vec<Written>,
}

#[derive(Serialize)]
pub struct Written {
    pub name: Name,
    pub version: Version,
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    pub sha256: Digest,
    pub size: usize,
    pub tree: Digest,
    pub left_out: Vec<String>,
}

pub fn pack(context: Context, request: &Pack, diagnostics: &mut Diagnostics) -> Result<PackReport> {
    let mut problems = Vec::new();
    let mut versioned = Vec::new();
    for skill in pack_selected(context, &request.selection, &mut problems, diagnostics)? {
        if let Some(version) = skill.version.clone() {
            versioned.push((skill, version));
        } else {
            let (place, flags) = (skill.package.place(), "`--version`");
            problems.push(PackError::NoVersion { place, flags }.into());
        }
    }
    Batch::check("packed", problems)?;
    let mut archives = Vec::new();
    for (skill, version) in versioned {
        archives.push(write(skill, version, request)?);
    }
    Ok(PackReport {
        dry_run: request.dry_run == DryRun::Yes,
        archives,
    })
}

fn write(skill: PackedSkill, version: Version, request: &Pack) -> Result<Written> {
    let PackedSkill {
        name,
        archive,
        left_out,
        ..
    } = skill;
    let tree = archive.files.tree();
    let bytes = if request.wrap {
        wrapped(&name, &archive)?
    } else {
        archive.bytes
    };
    let path = request.out.join(format!("{name}-{version}.zip"));
    if request.dry_run == DryRun::No {
        disk::replace(&path, &bytes)?;
    }
    Ok(Written {
        name,
        version,
        path,
        sha256: Digest::of(&bytes),
        size: bytes.len(),
        tree,
        left_out,
    })
}

fn wrapped(name: &Name, packed: &Packed) -> Result<Vec<u8>> {
    let mut archive = Archive::open(&packed.bytes)?;
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, file) in packed.files.iter() {
        let options = SimpleFileOptions::default()
            .system(zip::System::Unix)
            .last_modified_time(zip::DateTime::DEFAULT)
            .unix_permissions(if file.executable { 0o755 } else { 0o644 });
        zip.start_file(format!("{name}/{path}"), options)
            .map_err(io::Error::from)?;
        zip.write_all(&archive.read(path.as_str())?.unwrap_or_default())?;
    }
    Ok(zip.finish().map_err(io::Error::from)?.into_inner())
}
