//! `read` and `grep`: the files of the winning copies, and nothing outside them.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::limits;

use crate::skill::leave_out;
use crate::system::paths::real;
use crate::system::{legacy::suggest, text::read_start};
use crate::{Code, Context, Error, Result};

#[derive(Serialize)]
pub struct File {
    pub path: PathBuf,
    /// `None` if the file is not UTF-8.
    pub text: Option<String>,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

pub fn read(
    context: Context,
    agent: Option<&str>,
    name: &str,
    file: Option<&Path>,
) -> Result<File> {
    let workspace = context.read()?;
    let view = context.client.noting(|d| {
        crate::installed::shadowing::View::named(
            crate::project::roots::Roots::of(&workspace),
            agent,
            d,
        )
    })?;
    let copy = view.group(name)?.copies[0].installed;
    let file = file.unwrap_or_else(|| {
        Path::new(entry_file(copy.files.iter().map(String::as_str)).unwrap_or("SKILL.md"))
    });
    let (top, path) = (real(&copy.path), real(&copy.path.join(file)));
    let Ok(inside) = path.strip_prefix(&top) else {
        return Err(Error::new(
            Code::NotFound,
            format!("`{}` is outside the skill `{name}`", file.display()),
        )
        .hint("give a path inside the skill's folder"));
    };
    if inside.iter().any(|part| {
        part.to_str().is_some_and(|part| {
            part.starts_with(".env") && leave_out::by_name(part, false).is_some()
        })
    }) {
        return Err(Error::new(
            Code::NotFound,
            format!(
                "`{}` holds your settings, and is no part of the skill",
                file.display()
            ),
        )
        .hint(format!("open it yourself, in `skillpkg which {name}`")));
    } else if !path.is_file() {
        let error = Error::new(
            Code::NotFound,
            format!("`{name}` has no file `{}`", file.display()),
        );
        let files = files(&copy.path);
        return Err(suggest(error, &file.to_string_lossy(), &files)
            .hint(format!("it has {}", crate::some_of(&files))));
    }
    let bytes = read_start(&path, limits::UNPACKED_BYTES)?;
    Ok(File {
        path,
        text: String::from_utf8(bytes.clone()).ok(),
        bytes,
    })
}

#[derive(Serialize)]
pub struct Matches {
    pub matches: Vec<Match>,
}

#[derive(Serialize)]
pub struct Match {
    pub skill: String,
    pub file: String,
    pub line: usize,
    pub text: String,
}

pub fn grep(
    context: Context,
    agent: Option<&str>,
    pattern: &str,
    ignore_case: bool,
    name: Option<&str>,
) -> Result<Matches> {
    let pattern = regex::RegexBuilder::new(pattern)
        .case_insensitive(ignore_case)
        .build()
        .map_err(|error| {
            Error::new(Code::Usage, error.to_string())
                .hint("the pattern is a regular expression: put `\\` before marks such as `(`")
        })?;
    let workspace = context.read()?;
    let view = context.client.noting(|d| {
        crate::installed::shadowing::View::named(
            crate::project::roots::Roots::of(&workspace),
            agent,
            d,
        )
    })?;
    let groups = name.map_or_else(
        || Ok(view.groups()),
        |name| view.group(name).map(|group| vec![group]),
    )?;
    let search = |group: &crate::installed::shadowing::Group| {
        let (folder, mut found) = (&group.copies[0].installed.path, Vec::new());
        for file in files(folder) {
            let bytes = read_start(&folder.join(&file), 16 << 20).unwrap_or_default();
            let text = if bytes.contains(&0) {
                Default::default()
            } else {
                String::from_utf8_lossy(&bytes)
            };
            for (index, line) in text
                .trim_start_matches('\u{feff}')
                .lines()
                .enumerate()
                .filter(|(_, line)| pattern.is_match(line))
            {
                found.push(Match {
                    skill: group.name.clone(),
                    file: file.clone(),
                    line: index + 1,
                    text: line.to_owned(),
                });
            }
        }
        found
    };
    Ok(Matches {
        matches: groups.par_iter().flat_map_iter(search).collect(),
    })
}

/// A skill's regular files, without its environments and settings. No link is followed.
fn files(folder: &Path) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            leave_out::by_name(&entry.file_name().to_string_lossy(), is_folder).is_none()
                && !(is_folder && entry.path().join("pyvenv.cfg").exists())
        });
    let files = walk
        .build()
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files
        .filter_map(|file| {
            Some(
                file.path()
                    .strip_prefix(folder)
                    .ok()?
                    .to_string_lossy()
                    .replace('\\', "/"),
            )
        })
        .collect()
}
