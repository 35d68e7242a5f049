//! `pack`, and the packing that `publish` starts with.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use skillpkg_index_format::archive::{Archive, Packed};
use skillpkg_index_format::{Digest, Name, Version};
use skillpkg_registry::disk;

use crate::skill::lints::LFS_POINTER;
use crate::skill::secrets;
use crate::sources::{self, Contents, Package, Sources};
use crate::{Client, Code, Context, Error, Note, Result, some_of};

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

pub(super) struct Prepared {
    pub package: Package,
    pub name: Name,
    pub version: Option<Version>,
    pub packed: Packed,
    pub left_out: Vec<String>,
}

/// Packs every selected skill. Those that cannot be packed are given with the reason.
pub(super) fn prepare(
    context: Context,
    selection: &Selection,
) -> Result<(Vec<Prepared>, Vec<Error>)> {
    let (mut sources, mut packages) = (Sources::new(context), Vec::new());
    let (names, mut problems) = (&selection.skills, Vec::new());
    for path in &selection.paths {
        match sources.find_typed(path, names) {
            Ok(found) => packages.extend(found),
            Err(error) => problems.push(error),
        }
    }
    if packages.is_empty() {
        return Ok((Vec::new(), problems));
    }
    let packages = if names.is_empty() {
        packages
    } else {
        sources::select(packages, names)?
    };
    let (packages, differing) = sources::one_of_each(packages);
    if selection.name.is_some() && packages.len() > 1 {
        return Err(Error::new(
            Code::Usage,
            format!("`--name` names one skill, but there are {}", packages.len()),
        )
        .hint("give that skill's folder alone"));
    }
    let refuse = |(package, why): (Package, String)| {
        Error::new(Code::BadSkill, format!("{}: {why}", package.place()))
            .hint("publish one of the two alone, with `--name`")
    };
    problems.extend(differing.into_iter().map(refuse));
    let task = context
        .client
        .progress
        .start("Packing", packages.len() as u64);
    let one = |package: Package| {
        task.advance(1);
        context.client.checkpoint()?;
        prepare_one(context.client, package, selection)
    };
    let mut prepared = Vec::new();
    for outcome in packages
        .into_par_iter()
        .with_max_len(4)
        .map(one)
        .collect::<Vec<_>>()
    {
        match outcome {
            Ok(one) => prepared.push(one),
            Err(error) => problems.push(error),
        }
    }
    context.client.checkpoint()?;
    for Prepared {
        package,
        name,
        left_out,
        ..
    } in &prepared
    {
        let overridden =
            |note: &&String| selection.version.is_some() && note.contains("which is used");
        package
            .skill
            .notes
            .iter()
            .filter(|note| !overridden(note))
            .for_each(|note| {
                context
                    .client
                    .note(Note::plain(format!("`{name}`: {note}")))
            });
        if let Some((declared, typed)) = package
            .skill
            .version
            .as_ref()
            .zip(selection.version.as_ref())
            .filter(|(a, b)| a != b)
        {
            context.client.note(Note::plain(format!(
                "`{name}`: `--version` says {typed}, which is used, but its files say {declared}"
            )));
        }
        if !left_out.is_empty() {
            context.client.note(Note::plain(format!(
                "`{name}`: left out {}",
                some_of(left_out)
            )));
        }
    }
    Ok((prepared, problems))
}

fn prepare_one(client: &Client, package: Package, selection: &Selection) -> Result<Prepared> {
    let refuse = |why: String| Error::new(Code::BadSkill, format!("{}: {why}", package.place()));
    let contents = package.sound_contents()?;
    let name = selection.name.clone().or(package.skill.name.clone());
    let name = name.ok_or_else(|| {
        refuse("it has no usable name".to_owned()).hint("give it one with `--name`")
    })?;
    let packed = package.pack_contents(&contents)?;
    let mut found = Vec::new();
    for path in contents.files.keys().filter(|_| !selection.allow_secrets) {
        let bytes = package.read(&contents, path.as_str())?.unwrap_or_default();
        found.extend(
            secrets::find(&bytes)
                .into_iter()
                .map(|(line, kind)| format!("{path}:{line} looks like {kind}")),
        );
    }
    if !found.is_empty() {
        return Err(refuse(some_of(found)).hint(
            "a release is for good: take the secret out, or pass `--allow-secrets` if it is none",
        ));
    }
    warn_of_pointers(client, &package, &contents)?;
    let version = selection.version.clone().or(package.skill.version.clone());
    Ok(Prepared {
        package,
        name,
        version,
        packed,
        left_out: contents.left_out,
    })
}

pub(super) fn warn_of_pointers(
    client: &Client,
    package: &Package,
    contents: &Contents,
) -> Result<()> {
    for (path, _) in contents
        .files
        .iter()
        .filter(|(_, (file, _))| (100..200).contains(&file.size))
    {
        if package
            .read(contents, path.as_str())?
            .is_some_and(|bytes| bytes.starts_with(LFS_POINTER))
        {
            client.note(Note::warning(format!(
                "`{}`: {path} is a Git LFS pointer, not the file",
                package.label()
            )));
        }
    }
    Ok(())
}

pub(super) fn no_version(package: &Package, flags: &str) -> Error {
    Error::new(
        Code::BadSkill,
        format!("{}: it has no version", package.place()),
    )
    .hint(format!(
        "pass {flags}, or write `metadata.version` in the frontmatter"
    ))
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
    pub path: PathBuf,
    pub sha256: Digest,
    pub size: usize,
    pub tree: Digest,
    pub left_out: Vec<String>,
}

/// Writes `<name>-<version>.zip` into `out`; with `wrap`, with the skill in a folder inside it.
pub fn pack(
    context: Context,
    selection: &Selection,
    out: &Path,
    wrap: bool,
    dry_run: bool,
) -> Result<PackReport> {
    let (prepared, mut problems) = prepare(context, selection)?;
    problems.extend(
        prepared
            .iter()
            .filter(|one| one.version.is_none())
            .map(|one| no_version(&one.package, "`--version`")),
    );
    crate::system::Batch::check("packed", problems)?;
    let mut archives = Vec::new();
    for Prepared {
        name,
        version,
        packed,
        left_out,
        ..
    } in prepared
    {
        let (Some(version), tree) = (version, packed.files.tree()) else {
            continue;
        };
        let bytes = if wrap {
            wrapped(&name, &packed)?
        } else {
            packed.bytes
        };
        let path = out.join(format!("{name}-{version}.zip"));
        if !dry_run {
            disk::replace(&path, &bytes)?;
        }
        archives.push(Written {
            name,
            version,
            path,
            sha256: Digest::of(&bytes),
            size: bytes.len(),
            tree,
            left_out,
        });
    }
    Ok(PackReport { dry_run, archives })
}

fn wrapped(name: &Name, packed: &Packed) -> Result<Vec<u8>> {
    let failed = |error: zip::result::ZipError| Error::from_chain(Code::Io, &error);
    let (mut archive, mut zip) = (
        Archive::open(&packed.bytes)?,
        zip::ZipWriter::new(Cursor::new(Vec::new())),
    );
    let options = zip::write::SimpleFileOptions::default()
        .system(zip::System::Unix)
        .last_modified_time(zip::DateTime::DEFAULT);
    for (path, file) in packed.files.iter() {
        zip.start_file(
            format!("{name}/{path}"),
            options.unix_permissions(if file.executable { 0o755 } else { 0o644 }),
        )
        .map_err(failed)?;
        zip.write_all(&archive.read(path.as_str())?.unwrap_or_default())?;
    }
    Ok(zip.finish().map_err(failed)?.into_inner())
}
