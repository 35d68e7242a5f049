//! `remove`: unpin skills, and take away whatever nothing needs any more.

use skillpkg_index_format::Name;

use crate::project::state::CheckoutState;
use crate::sources::Sources;
use crate::sync::choose::{self, Preferences};
use crate::sync::{InstallReport, Options, Road};
use crate::{Code, Context, Error, Note, Result, some_of};

pub fn remove(context: Context, names: &[Name], dry_run: bool) -> Result<InstallReport> {
    let (mut workspace, _lock) = context.open(dry_run)?;
    let needers = |pins: &crate::project::lockfile::Pins, name: &Name| {
        let needing = pins.values().filter(|pin| pin.dependencies.contains_key(name));
        some_of(needing.map(|pin| format!("`{}`", pin.name)))
    };
    let names: std::collections::BTreeSet<Name> = names.iter().cloned().collect();
    let asked_for = workspace.manifest.skills.clone();
    for name in &names {
        if asked_for.contains_key(name) {
            workspace.manifest.remove_skill(name)?;
        } else if !workspace.lockfile.pins.contains_key(name) {
            return Err(workspace.not_here(name));
        }
    }
    let (registries, mut sources) = (workspace.registries(false)?, Sources::new(context));
    // Removing one skill is no occasion to follow another's folder.
    let fixed = workspace.lockfile.pins.iter().filter(|(name, pin)| {
        matches!(workspace.manifest.skills.get(*name), Some(crate::project::manifest::Requirement::Source(source)) if Some(source) == pin.source())
    });
    let preferences = Preferences {
        fixed: fixed.map(|(name, pin)| (name.clone(), pin.clone())).collect(),
        ..Preferences::default()
    };
    let pins = choose::choose(&workspace, &registries, &mut sources, &preferences)?;
    for name in names.iter().filter(|name| pins.contains_key(*name)) {
        let text = format!("`{name}` stays, because {} needs it", needers(&pins, name));
        if !asked_for.contains_key(name) {
            return Err(Error::new(Code::Conflict, text).hint("remove the skill that needs it"));
        }
        context.client.note(Note::plain(text));
    }
    let named: std::collections::BTreeSet<Name> =
        names.into_iter().filter(|name| !pins.contains_key(name)).collect();
    let options = Options { dry_run, named: named.clone(), lenient: true, ..Options::default() };
    let state = CheckoutState::load(context.scope)?;
    let report = Road {
        workspace: &workspace,
        registries: &registries,
        sources: &mut sources,
        state,
        options,
    }
    .travel(&pins)?;
    for change in report
        .changes
        .iter()
        .filter(|change| named.contains(&change.name) && change.removed.is_empty())
    {
        context.client.note(Note::warning(format!("`{0}` is unpinned, but no folder of it with a sound receipt was in these roots; `skillpkg which {0}` finds any other", change.name)));
    }
    Ok(report)
}
