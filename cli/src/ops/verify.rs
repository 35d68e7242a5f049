//! `verify`: hash every installed file, and compare with the lockfile.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;
use skillpkg_index_format::{Digest, Name, Version};

use crate::installed::survey::{self, Ours};
use crate::project::state::CheckoutState;
use crate::sources::Sources;
use crate::sync::choose;
use crate::sync::fetch::Fetcher;
use crate::system::paths::relative;
use crate::{Code, Context, Error, Note, Result, Workspace, some_of};

#[derive(Serialize)]
pub struct Verified {
    pub skills: Vec<Checked>,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

#[derive(Serialize)]
pub struct Checked {
    pub name: Name,
    pub version: Version,
    pub path: PathBuf,
    /// `ok`, `modified`, `missing`, `other-release`, `unmanaged` or `revoked`.
    pub state: &'static str,
    pub edited: Vec<String>,
    pub missing: Vec<String>,
    pub added: Vec<PathBuf>,
}

pub fn verify(context: Context) -> Result<Verified> {
    let (workspace, _lock) = context.open(false).or_else(|error| match error.said().code {
        // A read-only checkout can be verified too.
        Code::Io => Ok((context.read()?, None)),
        _ => Err(error),
    })?;
    let (registries, pins, show) =
        (workspace.registries(false)?, &workspace.lockfile.pins, |path: &PathBuf| {
            context.machine.show(path)
        });
    let mut problems =
        Vec::from_iter(choose::require_current(&workspace, &mut Sources::new(context)).err());
    for known in &registries.0 {
        match known.refresh_pins(pins.values()) {
            Err(error) if error.said().code != Code::Offline => {
                problems.push(
                    error.hint("`--offline` checks the files against what was last accepted"),
                );
            }
            _ => {}
        }
    }
    let revoked = Fetcher::new(&workspace, &registries).vet(pins, &[]).unwrap_or_else(|error| {
        problems.extend(
            (!problems.iter().any(|known| known.said().text == error.said().text)).then_some(error),
        );
        Default::default()
    });
    let state = CheckoutState::load(context.scope)?;
    let survey = survey::take(
        &workspace,
        &workspace.targets(&state)?,
        &state,
        pins,
        &BTreeSet::new(),
        None,
    )?;
    let restore = "`skillpkg install` makes the roots match the lockfile";
    let mut skills = Vec::new();
    for place in survey.iter().filter(|place| place.is_target) {
        for pin in pins.values().filter(|pin| !place.at_home.contains(&pin.name)) {
            let expected = place.root.folder(&pin.name, &pin.version);
            let copies = place.ours.iter().filter(|ours| ours.receipt.name == pin.name);
            let ours = copies.max_by_key(|ours| ours.path == expected);
            let path = ours.map_or(expected.clone(), |ours| ours.path.clone());
            let fault = |code, what: &str| Error::new(code, format!("{} {what}", show(&path)));
            let (state, problem) = match ours {
                _ if revoked.contains_key(&pin.name) => ("revoked", None),
                Some(ours) if registries.refuse_copy(&ours.receipt).is_err() => {
                    ("revoked", registries.refuse_copy(&ours.receipt).err())
                }
                None if place.others.contains_key(&path) => (
                    "unmanaged",
                    Some(
                        fault(Code::Modified, "has no sound receipt")
                            .hint("`skillpkg install --force` replaces it, after a backup"),
                    ),
                ),
                None => ("missing", Some(fault(Code::NotInstalled, "is missing").hint(restore))),
                Some(ours) if ours.receipt.tree != pin.tree || ours.path != expected => {
                    let code =
                        if ours.receipt.version == pin.version && ours.receipt.tree != pin.tree {
                            Code::Modified
                        } else {
                            Code::NotInstalled
                        };
                    (
                        "other-release",
                        Some(fault(code, &format!("is not the locked {pin}")).hint(restore)),
                    )
                }
                Some(ours) if ours.status.is_modified() => {
                    ("modified", Some(modified(&workspace, ours)))
                }
                Some(_) => ("ok", None),
            };
            problems.extend(problem);
            let status = ours.map(|ours| ours.status.clone()).unwrap_or_default();
            if !status.modes.is_empty() {
                context.client.note(Note::warning(format!(
                    "in {}, the executable bit differs on {}",
                    show(&path),
                    some_of(&status.modes)
                )));
            }
            let [edited, missing] = [status.edited, status.missing]
                .map(|paths| paths.iter().map(ToString::to_string).collect());
            skills.push(Checked {
                name: pin.name.clone(),
                version: pin.version.clone(),
                path,
                state,
                edited,
                missing,
                added: status.added,
            });
        }
        problems.extend(place.unreadable.values().cloned());
        let extra = place.ours.iter().filter(|ours| {
            place.prunable.allows(&ours.receipt.name)
                && !skills.iter().any(|checked| checked.path == ours.path)
        });
        problems.extend(extra.map(|ours| {
            Error::new(Code::NotInstalled, format!("{} is not in the lockfile", show(&ours.path)))
                .hint(restore)
        }));
    }
    problems.extend(revoked.into_values());
    Ok(Verified { skills, problems })
}

fn modified(workspace: &Workspace, ours: &Ours) -> Error {
    let Ours { path, receipt, status } = ours;
    let only_line_ends = |file: &skillpkg_index_format::SkillPath| {
        let bytes = std::fs::read(path.join(file.as_str())).unwrap_or_default();
        let lines: Vec<&[u8]> = bytes
            .split(|byte| *byte == b'\n')
            .map(|line| line.strip_suffix(b"\r").unwrap_or(line))
            .collect();
        [&b"\n"[..], b"\r\n"]
            .iter()
            .any(|end| Digest::of(lines.join(*end)) == receipt.files[file].sha256)
    };
    let folder = workspace.machine.show(path);
    if status.missing.is_empty()
        && status.added.is_empty()
        && status.edited.iter().all(only_line_ends)
    {
        let root = relative(path.parent().unwrap_or(path), &workspace.scope.folder);
        return Error::new(
            Code::Modified,
            format!("in {folder}, only line endings have changed: {}", some_of(&status.edited)),
        )
        .hint(format!(
            "add `{}/** -text` to .gitattributes, and run `skillpkg install --force`",
            root.trim_start_matches("./")
        ));
    }
    Error::new(Code::Modified, format!("{folder} is modified: {}", status.summary()))
        .hint("`skillpkg diff NAME` shows the changes; `skillpkg install --force` undoes them, after a backup")
}
