//! `grep`: search the files of the copies that win.

use std::io;
use std::path::Path;

use rayon::prelude::*;
use regex::{Regex, RegexBuilder};
use serde::Serialize;

use super::errors::ReadError;
use crate::installed::files::shown_files;
use crate::installed::locked::LockedCopies;
use crate::installed::shadowing::{Group, View};
use crate::project::roots::Roots;
use crate::project::{Context, Project};
use crate::skill::compare::TEXT_BYTES;
use crate::system::text::{decode, read_bytes, start_if_binary};
use crate::system::{Diagnostics, Result};
use crate::trust::warn_about_copies;

/// A file up to this size is read at once.
const SMALL_BYTES: u64 = 1 << 20;

pub struct Grep {
    pub pattern: String,
    pub ignore_case: bool,
    /// All skills, if `None`.
    pub name: Option<String>,
    pub agent: Option<String>,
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

pub fn grep(context: Context, request: &Grep, diagnostics: &mut Diagnostics) -> Result<Matches> {
    let pattern = RegexBuilder::new(&request.pattern)
        .case_insensitive(request.ignore_case)
        .build()
        .map_err(ReadError::BadPattern)?;
    let project = Project::load(context, diagnostics)?;
    let view = View::named(Roots::of(&project), request.agent.as_deref(), diagnostics)?;
    let groups = match &request.name {
        Some(name) => vec![LockedCopies::of(&project).group(&view, name)?],
        None => view.groups(),
    };
    warn_about_copies(&project, &groups, diagnostics);
    let results: Vec<_> = groups.par_iter().map(|it| search(it, &pattern)).collect();
    let mut matches = Vec::new();
    for (found, unreadable) in results {
        matches.extend(found);
        diagnostics.append(unreadable);
    }
    Ok(Matches { matches })
}

/// The matches in one skill, and a warning for each file that could not be searched.
fn search(group: &Group, pattern: &Regex) -> (Vec<Match>, Diagnostics) {
    let folder = &group.winner().path;
    let mut matches = Vec::new();
    let mut diagnostics = Diagnostics::default();
    for file in shown_files(folder, &mut diagnostics) {
        let bytes = bytes_to_search(&folder.join(&file)).unwrap_or_else(|error| {
            diagnostics.warn(error);
            Vec::new()
        });
        let text = decode(&bytes);
        if text.contains('\0') {
            continue;
        }
        for (number, line) in (1..).zip(text.lines()) {
            if pattern.is_match(line) {
                matches.push(Match {
                    skill: group.name.clone(),
                    file: file.clone(),
                    line: number,
                    text: line.to_owned(),
                });
            }
        }
    }
    (matches, diagnostics)
}

/// Of a binary file, no more is read than shows that it is one.
fn bytes_to_search(path: &Path) -> io::Result<Vec<u8>> {
    if path.metadata()?.len() > SMALL_BYTES
        && let Some(start) = start_if_binary(path)?
    {
        return Ok(start);
    }
    read_bytes(path, TEXT_BYTES)
}
