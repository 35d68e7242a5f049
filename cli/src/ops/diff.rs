//! `diff`: the user's edits, or what changes between releases or lockfiles.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use skillpkg_index_format::{Name, Range};

use crate::installed::survey::Survey;
use crate::project::lockfile::{Locked, Lockfile, Pin, Pins};
pub use crate::skill::compare::{Difference, FileDifference};
use crate::skill::compare::{Side, compare, unpack};
use crate::sources::registries::Registries;
use crate::sources::{Sources, Spec};
use crate::{Code, Context, Error, Result, Workspace};

#[derive(Serialize)]
pub struct Diff {
    pub differences: Vec<Difference>,
}

pub fn diff(context: Context, specs: &[Spec], from: Option<&Path>) -> Result<Diff> {
    let workspace = context.read()?;
    let (registries, mut sources) = (
        crate::sources::registries::Registries::with_users(&workspace)?,
        Sources::new(context),
    );
    let usage = || {
        Error::new(Code::Usage, "that is not something to compare")
            .hint("give NAME, NAME@VERSION, two of those, or `--from OLD.lock`")
    };
    let specs = specs.iter().map(|spec| match spec {
        Spec::Release { name, range } => Ok((name, range.as_ref())),
        Spec::Source(..) => Err(usage()),
    });
    let specs: Vec<(&Name, Option<&Range>)> = specs.collect::<Result<_>>()?;
    let names: Vec<&Name> = specs.iter().map(|(name, _)| *name).collect();
    let pin = |(name, range): (&Name, Option<&Range>)| match range {
        None => workspace.pin(name).cloned(),
        Some(range) => release(&workspace, &registries, name, range),
    };
    let differences = match (&specs[..], from) {
        (_, None) if specs.iter().all(|(_, range)| range.is_none()) => {
            edits(&workspace, &registries, &names)?
        }
        (_, Some(path)) if specs.iter().all(|(_, range)| range.is_none()) => {
            let old = Lockfile::load_other(path)?;
            let only = |pins: &Pins| {
                pins.clone()
                    .into_iter()
                    .filter(|(name, _)| names.is_empty() || names.contains(&name))
                    .collect()
            };
            between_pins(
                &workspace,
                &registries,
                &mut sources,
                &only(&old),
                &only(&workspace.lockfile.pins),
            )?
        }
        (&[new], None) => vec![between(
            &workspace,
            &registries,
            &mut sources,
            Some(workspace.pin(new.0)?),
            Some(&pin(new)?),
        )?],
        (&[old, new], None) => vec![between(
            &workspace,
            &registries,
            &mut sources,
            Some(&pin(old)?),
            Some(&pin(new)?),
        )?],
        _ => return Err(usage()),
    };
    Ok(Diff { differences })
}

/// The highest release in `range`, from the registry that the skill is locked to, if it is.
fn release(
    workspace: &Workspace,
    registries: &Registries,
    name: &Name,
    range: &Range,
) -> Result<Pin> {
    let (known, file) = match workspace.lockfile.pins.get(name).and_then(Pin::registry) {
        Some(home) => registries
            .named(home)
            .map_err(Error::from)
            .and_then(|known| Ok((known, known.current(name)?)))?,
        None => registries
            .first_with(name)?
            .ok_or_else(|| registries.not_found(name))?,
    };
    let found = file
        .releases
        .iter()
        .rev()
        .find(|release| range.matches(&release.version));
    found
        .map(|release| Pin::of(release, &known.entry.name))
        .ok_or_else(|| {
            Error::new(Code::NotFound, format!("there is no `{name}` {range}"))
                .hint(format!("`skillpkg info {name}` lists its versions"))
        })
}

fn edits(
    workspace: &Workspace,
    registries: &Registries,
    names: &[&Name],
) -> Result<Vec<Difference>> {
    names
        .iter()
        .try_for_each(|name| workspace.pin(name).map(drop))?;
    let roots = crate::project::roots::Roots::of(workspace);
    let targets = workspace.client.noting(|d| roots.targets(d))?.roots;
    let pins = &workspace.lockfile.pins;
    let sources = crate::project::placement::source_folders(workspace.context, pins);
    let survey = Survey::take(workspace, &targets, &sources, None)?;
    let copies = survey.copies().filter(|ours| ours.status.is_modified());
    let mut differences = Vec::new();
    for ours in copies.filter(|ours| names.is_empty() || names.contains(&&ours.receipt.name)) {
        let archive = crate::installed::original::original(
            workspace.context,
            pins,
            registries,
            &ours.receipt,
        )
        .ok_or_else(|| {
            let message = format!(
                "the release of `{}` cannot be had to compare with: {}",
                ours.receipt.name,
                ours.status.summary()
            );
            Error::new(Code::NotFound, message).hint("try again when its source can be reached")
        })?;
        let old = unpack(&archive)?;
        let mut new = old.clone();
        new.retain(|path, _| {
            !ours
                .status
                .missing
                .iter()
                .any(|missing| missing.as_str() == path)
        });
        let edited = ours
            .status
            .edited
            .iter()
            .map(|path| Path::new(path.as_str()));
        for path in edited.chain(ours.status.added.iter().map(|path| path.as_path())) {
            let (file, key) = (
                ours.path.join(path),
                path.to_string_lossy().replace('\\', "/"),
            );
            let bytes = match file.read_link() {
                Ok(target) => format!("a link to {}\n", target.display()).into_bytes(),
                Err(_) => crate::system::text::read_start(&file, 16 << 20).unwrap_or_default(),
            };
            new.insert(
                key.clone(),
                (
                    bytes,
                    old.get(&key).is_some_and(|(_, executable)| *executable),
                ),
            );
        }
        let (from, to) = (
            ours.receipt.version.to_string(),
            workspace.machine.show(&ours.path),
        );
        differences.push(compare(&ours.receipt.name, from, to, &old, &new));
    }
    Ok(differences)
}

pub(super) fn between_pins(
    workspace: &Workspace,
    registries: &Registries,
    sources: &mut Sources,
    old: &Pins,
    new: &Pins,
) -> Result<Vec<Difference>> {
    let names: BTreeSet<&Name> = old
        .keys()
        .chain(new.keys())
        .filter(|name| old.get(name) != new.get(name))
        .collect();
    names
        .into_iter()
        .map(|name| between(workspace, registries, sources, old.get(name), new.get(name)))
        .collect()
}

fn between(
    workspace: &Workspace,
    registries: &Registries,
    sources: &mut Sources,
    old: Option<&Pin>,
    new: Option<&Pin>,
) -> Result<Difference> {
    let mut side = |pin: &Pin| {
        let archive = match &pin.from {
            Locked::Source { .. } => sources.archive(pin)?,
            Locked::Release { registry, .. } => {
                let known = registries.named(registry)?;
                let file = known.current(&pin.name)?;
                let release = file.get(&pin.version).ok_or_else(|| {
                    Error::new(
                        Code::NotFound,
                        format!("registry `{registry}` has no {pin}"),
                    )
                })?;
                crate::trust::check_pin(pin, release, registry)?;
                let verdict = crate::trust::Trust::new(workspace, registries)
                    .pin(pin, crate::trust::Freshness::Current);
                workspace.client.noting(|d| verdict.warn(d));
                known.registry.archive(release)?
            }
        };
        unpack(&archive)
    };
    let [before, after] = [old, new].map(|pin| pin.map_or(Ok(Side::new()), &mut side));
    let label = |pin: Option<&Pin>| pin.map_or("nothing".to_owned(), |pin| pin.version.to_string());
    let name = new
        .or(old)
        .map(|pin| &pin.name)
        .ok_or_else(|| Error::new(Code::Usage, "nothing to compare"))?;
    let mut difference = compare(name, label(old), label(new), &before?, &after?);
    let place = |pin: &Pin| {
        pin.source().map_or_else(
            || format!("registry `{}`", pin.registry().unwrap_or_default()),
            ToString::to_string,
        )
    };
    if let Some(new) = new
        .map(place)
        .filter(|new| old.map(place).as_ref() != Some(new))
    {
        difference
            .highlights
            .insert(0, format!("new source: {new}"));
    }
    Ok(difference)
}
