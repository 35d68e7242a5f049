//! The skills that a repository, folder, zip or site offers: listing them, and choosing among them.

use serde::Serialize;
use skillpkg_index_format::{Name, Version};

use super::install::Picker;
use crate::project::manifest::Source;
use crate::sources::{self, Package, Sources, Spec};
use crate::{Code, Context, Error, Note, Result, Workspace, plural, some_of};

/// The chosen skills of a source, and those beside them that they depend on.
pub(super) fn take(
    workspace: &Workspace,
    sources: &mut Sources,
    source: &Source,
    names: &[String],
    picker: Option<Picker>,
) -> Result<Vec<(Name, Package)>> {
    let mut found = sources.find(source, names)?;
    // A site hands over only what is named, which may depend on its other skills.
    if found.iter().any(|package| {
        package
            .skill
            .head
            .dependencies
            .as_ref()
            .is_ok_and(|needed| !needed.is_empty())
    }) {
        found = sources.find(source, &[])?;
    }
    let (all, differing) = sources::one_of_each(found);
    let mut chosen = match (names, picker) {
        ([], _) if all.len() == 1 => all.clone(),
        ([], Some(pick)) => {
            let labels: Vec<String> = all.iter().map(Package::label).collect();
            pick("Which skills?", &labels)?
                .into_iter()
                .map(|at| all[at].clone())
                .collect()
        }
        ([], None) => {
            let message = format!(
                "the source has {}: {}",
                plural(all.len(), "skill"),
                some_of(all.iter().map(Package::label))
            );
            return Err(Error::new(Code::Usage, message)
                .hint("choose with `--skill NAME` or `--skill '*'`; `--list` shows them all"));
        }
        _ => sources::select(all.clone(), names)?,
    };
    if chosen.is_empty() {
        return Err(
            Error::new(Code::Usage, "no skill was chosen").hint("mark skills with the space bar")
        );
    }
    let mut taken: Vec<(Name, Package)> = Vec::new();
    while let Some(package) = chosen.pop() {
        let Some(name) = package.skill.name.clone() else {
            return Err(Error::new(Code::BadSkill, format!("{} has no usable name", package.place()))
                .hint("give it one as its key under [skills] in the manifest, or publish it with `--name`"));
        };
        if taken.iter().any(|(known, _)| *known == name) {
            continue;
        }
        let needed = package
            .skill
            .head
            .dependencies
            .iter()
            .flat_map(|needed| needed.keys());
        let needed = needed.filter(|name| !workspace.manifest.skills.contains_key(*name));
        chosen.extend(
            needed
                .filter_map(|name| {
                    all.iter()
                        .find(|other| other.skill.name.as_ref() == Some(name))
                })
                .cloned(),
        );
        let passed_over = differing
            .iter()
            .filter(|(other, _)| other.skill.name.as_ref() == Some(&name));
        let notes =
            passed_over.map(|(other, why)| format!("{} was passed over: {why}", other.place()));
        for note in notes.chain(
            package
                .skill
                .notes
                .iter()
                .map(|note| format!("`{name}`: {note}")),
        ) {
            workspace.client.note(Note::plain(note));
        }
        super::pack::warn_of_pointers(workspace.client, &package, &package.sound_contents()?)?;
        taken.push((name, package));
    }
    taken.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(taken)
}

#[derive(Serialize)]
pub struct Available {
    pub skills: Vec<Offered>,
}

#[derive(Serialize)]
pub struct Offered {
    pub name: String,
    pub version: Option<Version>,
    pub description: String,
    pub path: String,
}

/// `install --list`: what the sources among `specs` hold.
pub fn available(context: Context, specs: &[Spec]) -> Result<Available> {
    let (mut sources, mut skills) = (Sources::new(context), Vec::new());
    for spec in specs {
        let Spec::Source(source, _) = spec else {
            return Err(
                Error::new(Code::Usage, "`--list` takes a repository, folder or zip")
                    .hint("for a registry, use `skillpkg search`"),
            );
        };
        skills.extend(
            sources::one_of_each(sources.find(source, &[])?)
                .0
                .into_iter()
                .map(|package| Offered {
                    name: package.label(),
                    path: package.place(),
                    version: package.skill.version,
                    description: package.skill.description,
                }),
        );
    }
    Ok(Available { skills })
}
