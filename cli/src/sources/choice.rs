//! Choosing among the skills of a source.

use std::collections::BTreeMap;

use skillpkg_index_format::Name;

use super::errors::{ChoiceError, PackNote};
use super::{Package, SameName, Sources};
use crate::project::manifest::{Requirements, Source};
use crate::system::words::{fold, similar};
use crate::system::{Diagnostics, Error, Result, Subject};

/// Asks the user to choose among items, and returns the positions of those chosen.
pub type Picker<'a> = &'a dyn Fn(&str, &[String]) -> Result<Vec<usize>>;

/// Skills of which no two have one name.
pub(crate) struct Distinct {
    pub packages: Vec<Package>,
    /// Those that were left out, and are not copies of the one that was kept.
    pub differing: Vec<SameName>,
}

/// Keeps one skill of each name, since collections often hold a copy for each agent. It prefers one
/// outside dot-folders, then one whose folder has its name, then the one nearest the top.
pub(crate) fn one_of_each(mut all: Vec<Package>) -> Distinct {
    all.sort_by_cached_key(|package| {
        let label = package.label();
        (
            fold(&label),
            package.folder.starts_with('.'),
            package.folder_name() != label,
            package.folder.matches('/').count(),
        )
    });
    let mut packages: Vec<Package> = Vec::new();
    let mut differing = Vec::new();
    for package in all {
        match (packages.last(), &package.skill.name) {
            (Some(first), Some(name)) if first.skill.name.as_ref() == Some(name) => {
                // Two that cannot be packed count as the same, and packing the first says why.
                if first.tree().ok() != package.tree().ok() {
                    differing.push(SameName {
                        name: name.clone(),
                        place: package.place(),
                        first: first.place(),
                    });
                }
            }
            _ => packages.push(package),
        }
    }
    Distinct {
        packages,
        differing,
    }
}

/// Those of `packages` that `names` mean. Each name must mean at least one.
pub(super) fn select(packages: &[Package], names: &[String]) -> Result<Vec<Package>> {
    let mut positions = Vec::new();
    for name in names {
        let meant = meant_by(name, packages);
        if meant.is_empty() {
            let offered = labels(packages);
            let error = ChoiceError::NoSuchSkill {
                name: name.clone(),
                similar: similar(name, &offered),
                offered,
            };
            return Err(error.into());
        }
        positions.extend(meant);
    }
    positions.sort_unstable();
    positions.dedup();
    Ok(positions.iter().map(|at| packages[*at].clone()).collect())
}

/// The positions of the skills of that name, or failing any, of those whose folder or frontmatter
/// spells it so. `*` means all.
fn meant_by(name: &str, packages: &[Package]) -> Vec<usize> {
    let positions = |test: &dyn Fn(&Package) -> bool| -> Vec<usize> {
        (0..packages.len())
            .filter(|at| test(&packages[*at]))
            .collect()
    };
    let by_name = positions(&|package| name == "*" || fold(&package.label()) == fold(name));
    if !by_name.is_empty() {
        return by_name;
    }
    positions(&|package| {
        package.folder_name() == name || package.skill.head.name.as_deref() == Some(name)
    })
}

fn labels(packages: &[Package]) -> Vec<String> {
    packages.iter().map(Package::label).collect()
}

/// Which skills of a source to install.
pub(crate) struct Wanted<'a> {
    pub names: &'a [String],
    /// Asks, if there are no `names` and the source has several skills.
    pub picker: Option<Picker<'a>>,
    /// A dependency that the manifest has already is not taken from the source.
    pub in_manifest: &'a Requirements,
}

/// The wanted skills of a source, and those beside them that they depend on.
pub(crate) fn take(
    sources: &mut Sources,
    source: &Source,
    wanted: &Wanted,
    diagnostics: &mut Diagnostics,
) -> Result<BTreeMap<Name, Package>> {
    let mut found = sources.find(source, wanted.names, diagnostics)?;
    // A site hands over only what is named, which may depend on its other skills.
    let has_dependencies = |package: &Package| package.skill.dependency_names().next().is_some();
    if found.iter().any(has_dependencies) {
        found = sources.find(source, &[], diagnostics)?;
    }
    let all = one_of_each(found);
    let mut queue = choose(&all.packages, wanted)?;
    let mut taken = BTreeMap::new();
    while let Some(package) = queue.pop() {
        let Some(name) = package.skill.name.clone() else {
            let place = package.place();
            return Err(ChoiceError::NoName { place }.into());
        };
        if taken.contains_key(&name) {
            continue;
        }
        for needed in package.skill.dependency_names() {
            let is_needed = |other: &&Package| other.skill.name.as_ref() == Some(needed);
            if !wanted.in_manifest.contains_key(needed) {
                queue.extend(all.packages.iter().find(is_needed).cloned());
            }
        }
        for other in all.differing.iter().filter(|other| other.name == name) {
            diagnostics.note(PackNote::Skipped(other.clone()));
        }
        for note in &package.skill.notes {
            diagnostics.note(Error::from(note.clone()).about(Subject::Skill(name.to_string())));
        }
        package.warn_of_files(&package.packable_contents()?, diagnostics)?;
        taken.insert(name, package);
    }
    Ok(taken)
}

fn choose(packages: &[Package], wanted: &Wanted) -> Result<Vec<Package>> {
    if !wanted.names.is_empty() {
        return select(packages, wanted.names);
    }
    if packages.len() == 1 {
        return Ok(packages.to_vec());
    }
    let offered = labels(packages);
    let Some(pick) = wanted.picker else {
        return Err(ChoiceError::MustChoose { offered }.into());
    };
    let positions = pick("Which skills?", &offered)?;
    if positions.is_empty() {
        return Err(ChoiceError::NothingChosen.into());
    }
    Ok(positions.iter().map(|at| packages[*at].clone()).collect())
}
