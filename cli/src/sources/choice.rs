//! Choosing among the skills of a source. Every command that reads a source chooses so.

use std::collections::BTreeSet;

use super::errors::{ChoiceError, ChoiceNote};
use super::rank::Aside;
use super::spec::TOP;
use super::{Package, SameName};
use crate::system::words::{fold, similar};
use crate::system::{Diagnostics, Result};

/// The name that means every skill that is not set aside.
pub(super) const ALL: &str = "*";

/// The skills of one name.
pub(crate) struct Namesakes {
    pub best: Package,
    /// Those that are other skills: they differ, and are no translation, sample or build.
    pub rivals: Vec<Package>,
    pub copies: Vec<Package>,
}

impl Namesakes {
    /// `all` have one name, and the best comes first.
    fn of(best: Package, others: Vec<Package>) -> Self {
        let mut originals: Vec<Package> = Vec::new();
        let mut namesakes = Self {
            best: best.clone(),
            rivals: Vec::new(),
            copies: Vec::new(),
        };
        if best.is_original() {
            originals.push(best);
        }
        for other in others {
            let is_new = other.is_original() && !originals.iter().any(|it| it.has_files_of(&other));
            // The first original is what an agent's build was made from.
            if is_new && !originals.is_empty() {
                namesakes.rivals.push(other.clone());
            } else {
                namesakes.copies.push(other.clone());
            }
            if is_new {
                originals.push(other);
            }
        }
        namesakes
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Package> {
        [&self.best]
            .into_iter()
            .chain(&self.rivals)
            .chain(&self.copies)
    }

    /// The rivals of an author's own that only the order of the alphabet puts behind the best.
    pub(crate) fn ties(&self) -> Vec<SameName> {
        let is_tie = |rival: &&Package| {
            let is_level = (rival.rank, rival.depth) == (self.best.rank, self.best.depth);
            !rival.is_from_source_of(&self.best) || (is_level && rival.commit().is_none())
        };
        let same_name = |rival: &Package| {
            Some(SameName {
                name: rival.skill.name.clone()?,
                place: rival.place(),
                first: self.best.place(),
            })
        };
        self.rivals
            .iter()
            .filter(is_tie)
            .filter_map(same_name)
            .collect()
    }
}

/// Sorts skills by name, and those of one name by [`Package::precedence`].
pub(crate) fn by_name(mut all: Vec<Package>) -> Vec<Namesakes> {
    all.sort_by_cached_key(|package| (fold(&package.label()), package.precedence()));
    let have_one_name =
        |a: &Package, b: &Package| a.skill.name.is_some() && a.skill.name == b.skill.name;
    let groups = all.chunk_by(have_one_name);
    groups
        .map(|group| Namesakes::of(group[0].clone(), group[1..].to_vec()))
        .collect()
}

pub(crate) fn best_of<'a>(packages: impl Iterator<Item = &'a Package>) -> Option<&'a Package> {
    packages.min_by_key(|package| package.precedence())
}

/// Those of `packages` that `names` mean, with their namesakes. Each name must mean at least one.
pub(super) fn select(
    packages: &[Package],
    names: &[String],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Package>> {
    let mut positions = BTreeSet::new();
    for name in names {
        let meant = meant_by(name, packages);
        if meant.is_empty() {
            return Err(no_such_skill(name, packages).into());
        }
        positions.extend(meant);
    }
    let (mut taken, mut left) = (Vec::new(), Vec::new());
    for (position, package) in packages.iter().enumerate() {
        if positions.contains(&position) {
            taken.push(package.clone());
        } else {
            left.push(package);
        }
    }
    left.retain(|package| package.aside != Some(Aside::Part));
    if names.iter().any(|name| name == ALL) && !left.is_empty() {
        diagnostics.note(ChoiceNote::SetAside(described(left)));
    }
    Ok(taken)
}

/// What a command takes from a source when no skill is named: the one whose own folder was typed,
/// or else all.
pub(crate) fn unnamed(packages: &[Package], diagnostics: &mut Diagnostics) -> Result<Vec<Package>> {
    let Some(typed) = packages.iter().find(|package| package.is_typed) else {
        return select(packages, &[ALL.to_owned()], diagnostics);
    };
    let inside = packages
        .iter()
        .filter(|it| !it.is_typed && it.aside.is_none());
    let inside: Vec<String> = inside.map(Package::label).collect();
    if !inside.is_empty() {
        let name = typed.label();
        diagnostics.note(ChoiceNote::SkillsInside { name, inside });
    }
    Ok(vec![typed.clone()])
}

/// The positions of the skills that `name` means. The first row that fits any counts.
///
/// | `name` is | it means |
/// |---|---|
/// | `*` | all that are not set aside; if there are none, all that are listed |
/// | a skill's name | those of that name |
/// | the path of a skill's folder | that one |
/// | a folder's name, or a name as the frontmatter spells it | the best of those, and its namesakes |
pub(super) fn meant_by(name: &str, packages: &[Package]) -> Vec<usize> {
    let positions = |test: &dyn Fn(&Package) -> bool| -> Vec<usize> {
        (0..packages.len())
            .filter(|at| test(&packages[*at]))
            .collect()
    };
    if name == ALL {
        let mut offered = positions(&|package| package.aside.is_none());
        if offered.is_empty() {
            offered = positions(&Package::is_listed);
        }
        let names: BTreeSet<String> = offered
            .iter()
            .map(|at| fold(&packages[*at].label()))
            .collect();
        let is_copy = |it: &Package| it.skill.name.is_some() && names.contains(&fold(&it.label()));
        offered.extend(positions(&is_copy));
        return offered;
    }
    let by_name = positions(&|package| fold(&package.label()) == fold(name));
    if !by_name.is_empty() {
        return by_name;
    }
    let by_path = positions(&|it| {
        is_path_of(name, &it.folder) || it.place() == name || (name == TOP && it.depth == 0)
    });
    if !by_path.is_empty() {
        return by_path;
    }
    let is_spelled_so = |package: &Package| {
        package.folder_name() == name || package.skill.head.name.as_deref() == Some(name)
    };
    let spelled_so = packages.iter().filter(|package| is_spelled_so(package));
    let Some(best) = best_of(spelled_so) else {
        return Vec::new();
    };
    positions(&|package| is_spelled_so(package) && package.label() == best.label())
}

pub(super) fn is_path_of(name: &str, folder: &str) -> bool {
    let path = name
        .strip_prefix("./")
        .unwrap_or(name)
        .trim_end_matches('/');
    path == folder || (path == TOP && folder.is_empty())
}

fn no_such_skill(name: &str, packages: &[Package]) -> ChoiceError {
    let offered = listed_names(packages);
    if offered.is_empty() && !packages.is_empty() {
        return ChoiceError::AllSetAside(described(Vec::from_iter(packages)));
    }
    ChoiceError::NoSuchSkill {
        name: name.to_owned(),
        similar: similar(name, &offered),
        offered,
    }
}

pub(super) fn listed_names(packages: &[Package]) -> Vec<String> {
    let listed = packages.iter().filter(|package| package.is_listed());
    Vec::from_iter(listed.map(Package::label).collect::<BTreeSet<_>>())
}

/// The path of each, and why it is set aside. Those that are most like a skill come first.
pub(super) fn described(mut packages: Vec<&Package>) -> Vec<(String, Aside)> {
    packages.sort_by_key(|package| package.aside);
    let describe = |it: &&Package| (it.path().to_owned(), it.aside.unwrap_or(Aside::Copy));
    packages.iter().map(describe).collect()
}

/// Says what was passed over for the best of each name.
pub(crate) fn report(chosen: &[Namesakes], diagnostics: &mut Diagnostics) {
    let mut copies = Vec::new();
    for namesakes in chosen {
        let best = &namesakes.best;
        if !namesakes.rivals.is_empty() {
            diagnostics.warn(ChoiceNote::Rivals {
                name: best.label(),
                taken: best.path().to_owned(),
                others: namesakes.rivals.iter().map(Package::path_to_type).collect(),
            });
        }
        let differing = namesakes.copies.iter().filter(|it| !it.has_files_of(best));
        copies.extend(differing.map(|copy| (best, copy)));
    }
    if let Some((best, copy)) = copies.first() {
        diagnostics.note(ChoiceNote::Copies {
            count: copies.len(),
            example: copy.path().to_owned(),
            taken: best.path().to_owned(),
        });
    }
}
