//! From a manifest and the old pins to the new pins, asking registries and sources only if the
//! old ones will not do.

use std::cell::RefCell;
use std::collections::BTreeSet;

use skillpkg_index_format::{Dependencies, IndexFile, Name, Range, Status};

use crate::project::lockfile::{Pin, Pins};
use crate::project::manifest::{Requirement, Source};
use crate::sources::Sources;
use crate::sources::registries::{ConfiguredRegistry, Registries, refuse_revoked};
use crate::sync::resolve::{self, Offer};
use crate::{Code, Error, Note, Result, ScopeKind, Workspace};

#[derive(Default)]
pub(crate) struct Preferences {
    /// Skills that should move to the highest version allowed.
    pub unlock: BTreeSet<Name>,
    /// Skills whose range in the manifest is set aside, for this one.
    pub ranges: Dependencies,
    /// Pins that must be as given.
    pub fixed: Pins,
    /// Pins to fall back on where the lockfile's will not do.
    pub spare: Pins,
}

/// The pins that need no registry: those of sources, and those of the lockfile that still stand.
fn standing(
    workspace: &Workspace,
    sources: &mut Sources,
    preferences: &Preferences,
) -> Result<Pins> {
    let mut pins = Pins::new();
    for pin in workspace.lockfile.pins.values() {
        let stands = match (workspace.manifest.skills.get(&pin.name), pin.registry()) {
            (Some(Requirement::Release { registry: Some(wanted), .. }), Some(locked)) => {
                wanted == locked
            }
            (Some(Requirement::Source(source)), _) => Some(source) == pin.source(),
            // A source that has left the manifest stays for as long as another skill needs it.
            (requirement, locked) => requirement.is_none() || locked.is_some(),
        };
        pins.extend(stands.then(|| (pin.name.clone(), pin.clone())));
    }
    for (name, requirement) in &workspace.manifest.skills {
        let Requirement::Source(source) = requirement else { continue };
        let locked = pins.get(name).filter(|_| !preferences.unlock.contains(name));
        if preferences.fixed.contains_key(name)
            || (locked.is_some() && !matches!(source, Source::Dir { .. }))
        {
            continue;
        }
        let package =
            sources.get(name, source, None).map_err(|e| e.context(format!("`{name}`")))?;
        // A new commit that leaves the skill alone is no reason to change its pin.
        if pins.get(name).map(|pin| pin.tree) != Some(package.tree()?) {
            pins.insert(name.clone(), package.pin(workspace.client, name, source.clone())?);
        }
    }
    pins.extend(preferences.fixed.clone());
    Ok(pins)
}

fn wanted(workspace: &Workspace, preferences: &Preferences) -> Dependencies {
    let range = |(name, requirement): (&Name, &Requirement)| match requirement {
        Requirement::Release { range, .. } => (name.clone(), range.clone()),
        Requirement::Source(_) => (name.clone(), Range::any()),
    };
    workspace.manifest.skills.iter().map(range).chain(preferences.ranges.clone()).collect()
}

/// Fails unless the lockfile is exactly what the manifest calls for.
pub(crate) fn require_current(workspace: &Workspace, sources: &mut Sources) -> Result<()> {
    let (path, locked) = (workspace.scope.lockfile_path(), &workspace.lockfile.pins);
    let why = if workspace.lockfile.exists() {
        let preferences = Preferences::default();
        let (pins, wanted) =
            (standing(workspace, sources, &preferences)?, wanted(workspace, &preferences));
        let unmet = |(name, range): (&Name, &Range)| {
            let alone =
                resolve::closure(&Dependencies::from([(name.clone(), range.clone())]), &pins);
            (alone.is_none() || pins.get(name) != locked.get(name)).then(|| format!("`{name}`"))
        };
        let mut names: Vec<String> = wanted.iter().filter_map(unmet).collect();
        if let Some(needed) = resolve::closure(&wanted, &pins) {
            names.extend(
                locked
                    .keys()
                    .filter(|name| !needed.contains_key(*name))
                    .map(|name| format!("`{name}`")),
            );
        }
        if names.is_empty() {
            return Ok(());
        }
        format!("is out of date for {}", crate::some_of(names))
    } else {
        "is missing".to_owned()
    };
    Err(Error::new(Code::LockfileOutdated, format!("{} {why}", workspace.machine.show(&path)))
        .hint("run `skillpkg install` without `--locked`, and commit the lockfile"))
}

pub(crate) fn choose(
    workspace: &Workspace,
    registries: &Registries,
    sources: &mut Sources,
    preferences: &Preferences,
) -> Result<Pins> {
    let (mut pins, wanted) =
        (standing(workspace, sources, preferences)?, wanted(workspace, preferences));
    // Of two sides of a merge, one that is revoked gives way.
    for (name, spare) in &preferences.spare {
        let known =
            pins.get(name).and_then(|pin| Some((pin, registries.named(pin.registry()?).ok()?)));
        if known.is_some_and(|(pin, known)| {
            known.current(name).is_ok_and(|file| refuse_revoked(&file, pin).is_err())
        }) {
            pins.insert(name.clone(), spare.clone());
        }
    }
    let is_fixed = |name: &Name| {
        preferences.fixed.contains_key(name)
            || pins.get(name).is_some_and(|pin| pin.source().is_some())
    };
    if preferences.unlock.iter().all(is_fixed)
        && let Some(needed) = resolve::closure(&wanted, &pins)
    {
        return Ok(needed);
    }
    let home = |name: &Name| match workspace.manifest.skills.get(name) {
        Some(Requirement::Release { registry: Some(registry), .. }) => Some(registry.as_str()),
        _ => pins.get(name)?.registry(),
    };
    // A static site is asked for all that is already known in one go.
    let mut open: BTreeSet<&Name> =
        wanted.keys().chain(pins.keys()).filter(|name| !is_fixed(name)).collect();
    for known in &registries.0 {
        let here =
            open.iter().filter(|name| home(name).is_none_or(|home| home == known.entry.name));
        let here: Vec<Name> = here.map(|name| (*name).clone()).collect();
        if !here.is_empty() {
            known.refresh(&here)?;
        }
        for name in
            here.iter().filter(|name| known.registry.index(name).is_ok_and(|file| !file.is_empty()))
        {
            open.remove(name);
        }
    }
    let passed_over = RefCell::new(Vec::new());
    let offer = |name: &Name| {
        if is_fixed(name) {
            return Ok(Offer {
                candidates: Vec::from_iter(pins.get(name).cloned()),
                ..Offer::default()
            });
        }
        let found = match home(name).map(|home| registries.named(home)).transpose()? {
            Some(known) => Some((known, known.current(name)?)).filter(|(_, file)| !file.is_empty()),
            None => registries.first_with(name)?,
        };
        let Some((known, file)) = found else {
            return match (wanted.contains_key(name), home(name)) {
                (_, Some(home)) => {
                    Err(Error::new(Code::NotFound, format!("registry `{home}` has no `{name}`"))
                        .hint("`skillpkg search WORD` finds skills"))
                }
                (true, None) => Err(registries.not_found(name)),
                (false, None) => Ok(Offer::default()),
            };
        };
        for newer in &file.newer {
            let text = format!(
                "`{name}` {} needs a newer skillpkg: upgrade skillpkg to get it",
                newer.version
            );
            workspace.client.note(Note::plain(text));
        }
        let offer = offer_of(
            known,
            &file,
            pins.get(name),
            preferences.spare.get(name),
            preferences.unlock.contains(name),
        )?;
        passed_over.borrow_mut().extend(
            offer.withheld.iter().filter(|(_, why)| why.said().code == Code::NotReady).cloned(),
        );
        Ok(offer)
    };
    let who =
        if workspace.scope.kind == ScopeKind::User { "your user manifest" } else { "this project" };
    let chosen = resolve::resolve(who, &wanted, &offer)?;
    for (young, why) in passed_over.into_inner() {
        let allowed = wanted.get(&young.name).is_none_or(|range| range.matches(&young.version));
        if allowed && chosen.get(&young.name).is_some_and(|pin| pin.version < young.version) {
            workspace.client.note(Note::plain(why.said().text));
        }
    }
    Ok(chosen)
}

/// Orders a skill's releases: the locked one first unless it is to move, then highest first.
pub(crate) fn offer_of(
    known: &ConfiguredRegistry,
    file: &IndexFile,
    locked: Option<&Pin>,
    spare: Option<&Pin>,
    unlock: bool,
) -> Result<Offer> {
    let (mut offer, mut last_resort) = (Offer { urgent: unlock, ..Offer::default() }, None);
    for release in file.releases.iter().rev() {
        let pin = Pin::of(release, &known.entry.name);
        let locked = locked.filter(|locked| locked.version == release.version);
        locked.map(|locked| known.check_pin(locked, release)).transpose()?;
        let reason =
            release.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let why = match (release.status, known.too_young(release)) {
            _ if locked.is_some() && !unlock => {
                offer.candidates.insert(0, pin);
                continue;
            }
            (Status::Revoked, _) => refuse_revoked(file, &pin).err(),
            (Status::Yanked, _) if locked.is_some() => {
                last_resort = Some(pin);
                continue;
            }
            (Status::Yanked, _) => {
                Some(Error::new(Code::NotFound, format!("{pin} was yanked{reason}")))
            }
            (Status::Active, Some(ripe)) if locked.is_none() => {
                let when = ripe.strftime("%Y-%m-%d %H:%M UTC");
                let message =
                    format!("{pin} is younger than `minimum-age`, and can be picked from {when}");
                Some(Error::new(Code::NotReady, message))
            }
            (Status::Active, _) => None,
        };
        match why {
            Some(why) => offer.withheld.push((pin, why)),
            None => offer.candidates.push(pin),
        }
    }
    offer.candidates.extend(last_resort);
    if let Some(at) = offer.candidates.iter().skip(1).position(|pin| Some(pin) == spare) {
        offer.candidates[1..=at + 1].rotate_right(1);
    }
    // A locked release that the index has lost is kept, and reported when it is vetted.
    let lost = locked.filter(|locked| !unlock && file.get(&locked.version).is_none());
    offer.candidates.splice(..0, lost.cloned());
    Ok(offer)
}
