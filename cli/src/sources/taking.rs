//! Taking skills from a source, for `install`.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use skillpkg_index_format::Name;
use skillpkg_registry::Client;

use super::choice::{self, Namesakes};
use super::errors::ChoiceError;
use super::listing::AvailableSkill;
use super::tree::parent;
use super::{Aside, Package, Sources, Typed};
use crate::project::lockfile::{Pin, reachable};
use crate::project::manifest::{Requirement, Requirements};
use crate::system::words::fold;
use crate::system::{Batch, Diagnostics, Error, Result, Subject};

/// One line of a question with several answers.
pub struct Item {
    pub name: String,
    pub description: String,
}

/// Asks the user to choose among items, and returns the positions of those chosen.
pub type Picker<'a> = &'a dyn Fn(&str, &[Item]) -> Result<Vec<usize>>;

/// Which skills of a source to install.
pub(crate) struct Wanted<'a> {
    pub names: &'a [String],
    /// The name to give the one skill that is chosen.
    pub alias: Option<&'a Name>,
    /// Asks, if there are no `names` and the source has several skills.
    pub picker: Option<Picker<'a>>,
    /// A dependency that the manifest has already is not taken from the source.
    pub in_manifest: &'a Requirements,
}

#[derive(Default)]
pub(crate) struct Taken {
    pub pins: BTreeMap<Name, Pin>,
    /// How many skills were asked for. The rest are their dependencies.
    pub chosen: usize,
}

/// What has come of the skills so far.
#[derive(Default)]
struct Outcome {
    /// The names that were looked for, whether or not the source has them.
    tried: BTreeSet<Name>,
    pins: BTreeMap<Name, Pin>,
    /// By the folded form of each skill's name, which may not be a valid one.
    failed: BTreeMap<String, Error>,
}

impl Outcome {
    /// Has each skill fail that needs one which did, unless the manifest has that already.
    fn drop_dependants(&mut self, manifest: &Requirements) {
        loop {
            let has_failed = |name: &&Name| {
                self.failed.contains_key(&name.folded()) && !manifest.contains_key(*name)
            };
            let blocked = self.pins.values().find_map(|pin| {
                let dependency = pin.dependencies.keys().find(has_failed)?;
                Some((pin.name.clone(), dependency.clone()))
            });
            let Some((name, dependency)) = blocked else {
                return;
            };
            self.pins.remove(&name);
            self.failed.insert(
                name.folded(),
                ChoiceError::UnusableDependency { name, dependency }.into(),
            );
        }
    }
}

impl Sources<'_> {
    /// Pins the wanted skills of a source, and those beside them that they depend on. One that
    /// cannot be used is a problem, and so is each that depends on it.
    pub(crate) fn take(
        &mut self,
        typed: &Typed,
        wanted: &Wanted,
        diagnostics: &mut Diagnostics,
    ) -> Result<Taken> {
        let mut round = self.choose(typed, wanted, diagnostics)?;
        if wanted.alias.is_some() && round.len() > 1 {
            let offered = round.iter().map(|it| it.best.label()).collect();
            return Err(ChoiceError::MustChooseOne { offered }.into());
        }
        let chosen = round.len();
        let mut outcome = Outcome::default();
        let mut alias = wanted.alias;
        let mut asked_for = None;
        while !round.is_empty() {
            let packages = pick_copies(round, wanted.in_manifest, diagnostics);
            // The later rounds are of dependencies, which keep their own names.
            let mut needed = self.pin_all(&packages, alias.take(), &mut outcome, diagnostics)?;
            asked_for.get_or_insert_with(|| Vec::from_iter(outcome.pins.keys().cloned()));
            needed.retain(|name| {
                !wanted.in_manifest.contains_key(name) && outcome.tried.insert(name.clone())
            });
            round = self.siblings(typed, &needed, &packages, diagnostics)?;
        }
        outcome.drop_dependants(wanted.in_manifest);
        // The dependencies of a skill that was dropped are of no use without it.
        let asked_for = asked_for.iter().flatten().collect();
        let reached = reachable(&outcome.pins, asked_for, |_| true);
        let mut pins = outcome.pins.clone();
        pins.retain(|name, _| reached.contains(name));
        let errors: Vec<Error> = outcome.failed.into_values().collect();
        if pins.is_empty() && !errors.is_empty() {
            return Err(Batch::of("installed", errors));
        }
        for error in errors {
            diagnostics.problem(error);
        }
        Ok(Taken { pins, chosen })
    }

    /// Adds each of `packages` to `outcome`, and gives the dependencies of those that it pinned.
    fn pin_all(
        &self,
        packages: &[Package],
        alias: Option<&Name>,
        outcome: &mut Outcome,
        diagnostics: &mut Diagnostics,
    ) -> Result<BTreeSet<Name>> {
        Package::fetch_all(packages)?;
        let client = self.context.client;
        let results: Vec<_> = packages
            .par_iter()
            .map(|it| pin(client, it, alias))
            .collect();
        client.checkpoint()?;
        let mut needed = BTreeSet::new();
        for (package, result) in packages.iter().zip(results) {
            outcome.tried.extend(package.skill.name.clone());
            match result {
                Ok((pin, notes)) => {
                    diagnostics.append(notes);
                    needed.extend(pin.dependencies.keys().cloned());
                    outcome.pins.insert(pin.name.clone(), pin);
                }
                Err(error) => {
                    outcome.failed.insert(fold(&package.label()), error);
                }
            }
        }
        Ok(needed)
    }

    fn choose(
        &mut self,
        typed: &Typed,
        wanted: &Wanted,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Namesakes>> {
        let names = typed.with_own_skill(wanted.names);
        let offered = choice::by_name(self.select(typed, &names, diagnostics)?);
        for namesakes in &offered {
            let is_named_by_path = |it: &&Package| {
                let mut paths = names.iter().filter(|name| name.contains('/'));
                paths.any(|path| choice::is_path_of(path, &it.folder))
            };
            require_only_one(namesakes.all().filter(is_named_by_path))?;
        }
        if !names.is_empty() || offered.len() == 1 {
            return Ok(offered);
        }
        let Some(pick) = wanted.picker else {
            let offered = offered.iter().map(|it| it.best.label()).collect();
            return Err(ChoiceError::MustChoose { offered }.into());
        };
        ask(pick, &offered)
    }

    /// Those of `names` that the source offers, or has right beside one of `dependants`. The others
    /// are for a registry to supply.
    fn siblings(
        &mut self,
        typed: &Typed,
        names: &BTreeSet<Name>,
        dependants: &[Package],
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Namesakes>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let texts: Vec<String> = names.iter().map(Name::to_string).collect();
        let mut discarded = Diagnostics::default();
        let mut found = self.find(typed, &texts, &mut discarded)?;
        // A dependency that a site fails to deliver must not come from elsewhere in silence.
        for problem in discarded.problems() {
            diagnostics.problem(problem.clone());
        }
        let places: BTreeSet<_> = dependants.iter().map(|it| parent(&it.folder)).collect();
        found.retain(|it| {
            let is_needed = it
                .skill
                .name
                .as_ref()
                .is_some_and(|name| names.contains(name));
            let is_offered = matches!(it.aside, None | Some(Aside::Internal));
            is_needed && (is_offered || places.contains(&parent(&it.folder)))
        });
        Ok(choice::by_name(found))
    }
}

/// Has the user choose among `offered`, where each rival has a row of its own.
fn ask(pick: Picker, offered: &[Namesakes]) -> Result<Vec<Namesakes>> {
    let mut rows = Vec::new();
    let mut items = Vec::new();
    for namesakes in offered {
        for package in [&namesakes.best].into_iter().chain(&namesakes.rivals) {
            let row = AvailableSkill::among(package, namesakes);
            let remark = row.remark.map(|it| format!("({it}) ")).unwrap_or_default();
            items.push(Item {
                name: row.name,
                description: remark + &row.description,
            });
            rows.push(package);
        }
    }
    let positions = pick("Which skills?", &items)?;
    if positions.is_empty() {
        return Err(ChoiceError::NothingChosen.into());
    }
    let picked = choice::by_name(positions.iter().map(|at| rows[*at].clone()).collect());
    for namesakes in &picked {
        require_only_one(namesakes.all())?;
    }
    Ok(picked)
}

/// Fails if several skills of one name were each asked for.
fn require_only_one<'a>(namesakes: impl Iterator<Item = &'a Package>) -> Result<()> {
    let namesakes: Vec<&Package> = namesakes.collect();
    if namesakes.len() < 2 {
        return Ok(());
    }
    Err(ChoiceError::SeveralOfOneName {
        name: namesakes[0].label(),
        paths: namesakes.iter().map(|it| it.path_to_type()).collect(),
    }
    .into())
}

/// The best of each name, or the copy that the manifest has already.
fn pick_copies(
    round: Vec<Namesakes>,
    manifest: &Requirements,
    diagnostics: &mut Diagnostics,
) -> Vec<Package> {
    let is_in_manifest = |package: &&Package| {
        let entry = package
            .skill
            .name
            .as_ref()
            .and_then(|name| manifest.get(name));
        entry.and_then(Requirement::source) == Some(&package.source())
    };
    let (mut packages, mut new) = (Vec::new(), Vec::new());
    for namesakes in round {
        let present = namesakes.all().find(is_in_manifest).cloned();
        match present {
            Some(package) => packages.push(package),
            None => {
                packages.push(namesakes.best.clone());
                new.push(namesakes);
            }
        }
    }
    choice::report(&new, diagnostics);
    packages
}

fn pin(client: &Client, package: &Package, alias: Option<&Name>) -> Result<(Pin, Diagnostics)> {
    let Some(name) = alias.or(package.skill.name.as_ref()) else {
        let place = package.place();
        return Err(ChoiceError::NoName { place }.into());
    };
    client.checkpoint()?;
    let mut notes = Diagnostics::default();
    for note in &package.skill.notes {
        if alias.is_none() || !note.is_about_name() {
            notes.note(Error::from(note.clone()).about(Subject::Skill(name.to_string())));
        }
    }
    let mut pin = package.pin(client, name, package.source(), &mut notes)?;
    let declared = package.skill.head.name.as_deref().map(str::trim);
    if alias.is_some() && declared != Some(name.as_str()) {
        pin.alias_of = Some(declared.map_or(package.label(), str::to_owned).into());
    }
    Ok((pin, notes))
}
