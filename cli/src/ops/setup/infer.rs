//! `setup --infer`: offering the packages and programs that a skill seems to need.

use serde::Serialize;

use super::targets::{Progress, Target};
use super::{SetupRequest, Skills, author};
use crate::environments::Environments;
use crate::ops::errors::{SetupError, SetupNote};
use crate::skill::imports::offers::Offer;
use crate::skill::imports::{Undeclared, UndeclaredImports};
use crate::system::{Diagnostics, Result};

/// It is given a skill's name and its offers, and marks those that are accepted. It may fill in an
/// `add` with what the user types.
pub type Chooser<'a> = &'a dyn Fn(&str, &mut [Offer]) -> Result<()>;

#[derive(Serialize)]
pub struct Inferred {
    pub name: String,
    pub offers: Vec<Offer>,
    /// Whether those that were accepted have been written down.
    pub recorded: bool,
}

/// | the skill | what is accepted goes |
/// |---|---|
/// | is pinned in this scope | to the manifest |
/// | is hand-made and not linked, and was named | into its own files |
/// | is any other | nowhere, so nothing is offered |
pub(super) fn offer(
    environments: &Environments,
    target: &mut Target,
    request: &SetupRequest,
    choose: Chooser,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let copy = target.copy();
    let is_named = matches!(request.skills, Skills::Named(_));
    if is_named && environments.is_linked(copy) {
        diagnostics.problem(SetupError::Linked(copy.name.clone()));
        return Ok(());
    }
    if target.pinned.is_none() && !(is_named && copy.is_hand_made()) {
        if is_named {
            diagnostics.problem(SetupError::not_pinned(copy, "--infer"));
        }
        return Ok(());
    }
    let mut offers = environments.offers(copy, diagnostics);
    if target.pinned.is_none() {
        let declared = environments.needs(copy).declared;
        author::keep_writable(copy, &declared, &mut offers, diagnostics);
    }
    if !offers.is_empty() {
        choose(&target.name, &mut offers)?;
    }
    for offer in offers.iter().filter(|offer| offer.accepted) {
        if let Some(text) = &offer.add {
            target.accepted.extend(&offer.kind.parse(text)?);
        }
    }
    if target.pinned.is_some() {
        target.recipe.added.extend(&target.accepted);
    }
    target.offers = Some(offers);
    Ok(())
}

pub(super) fn report(target: &Target) -> Option<Inferred> {
    let offers = target.offers.clone().filter(|offers| !offers.is_empty())?;
    Some(Inferred {
        name: target.name.clone(),
        offers,
        recorded: target.progress == Progress::Built && !target.accepted.is_empty(),
    })
}

/// Warns of the imports whose package only the user can name, and of those that were declined.
/// Running `setup --infer` again is no advice for either.
pub(super) fn warn_of_imports_left(
    target: &Target,
    mut imports: Vec<Undeclared>,
    diagnostics: &mut Diagnostics,
) {
    for import in imports
        .iter()
        .filter(|it| !it.optional && it.package.is_none())
    {
        diagnostics.warn(SetupNote::UnknownPackage {
            skill: target.name.clone(),
            import: import.clone(),
            has_entry: target.pinned.is_some(),
        });
    }
    imports.retain(|import| was_declined(target, import));
    if let Some(warning) = UndeclaredImports::of(&target.copy().name, None, imports) {
        diagnostics.warn(warning);
    }
}

/// Whether a package was offered for an import, and not taken.
fn was_declined(target: &Target, import: &Undeclared) -> bool {
    let offers = target.offers.iter().flatten();
    let mut declined = offers.filter(|it| it.add.is_some() && !it.accepted);
    declined.any(|offer| offer.import.as_ref() == Some(&import.import))
}
