//! The questions and the text of `setup --infer`.

use skillpkg::Result;
use skillpkg::ops::setup::Inferred;
use skillpkg::ops::{Group, Offer, OfferKind};

use crate::errors::ProgramError;
use crate::session::unless_interrupted;
use crate::terminal::{BOLD, DIM, GREEN, PLAIN, Terminal, YELLOW, clean};
use crate::width::{pad, widest};

/// A longer requirement does not widen the column for the others.
const MAX_WIDTH: usize = 32;

/// Takes each offer up to the group `last` whose package is known.
pub(super) fn take(offers: &mut [Offer], last: Group) {
    for offer in offers {
        offer.accepted = offer.group <= last && offer.add.is_some();
    }
}

/// Asks, with the groups up to `last` marked at the start. A package that is not known is typed.
pub(super) fn ask(skill: &str, offers: &mut [Offer], last: Group) -> Result<()> {
    take(offers, last);
    let answered =
        select(skill, offers).and_then(|()| offers.iter_mut().try_for_each(type_package));
    // A prompt hides the cursor, and does not show it again when it is interrupted.
    dialoguer::console::Term::stderr().show_cursor()?;
    answered
}

fn select(skill: &str, offers: &mut [Offer]) -> Result<()> {
    for known in offers.chunk_by_mut(|a, b| heading(a) == heading(b)) {
        let heading = heading(&known[0]);
        let mut known: Vec<&mut Offer> = known.iter_mut().filter(|it| it.add.is_some()).collect();
        if known.is_empty() {
            continue;
        }
        let item = |it: &&mut Offer| (clean(&format!("{}: {}", label(it), it.reason)), it.accepted);
        let items: Vec<(String, bool)> = known.iter().map(item).collect();
        let question = format!("{skill}: {heading} (space selects, enter confirms)");
        let answer = dialoguer::MultiSelect::new()
            .with_prompt(clean(&question))
            .items_checked(items)
            .max_length(15)
            .report(false)
            .interact_opt();
        let chosen = unless_interrupted(answer)?.flatten();
        let chosen = chosen.ok_or(ProgramError::NotSetUp)?;
        for (index, offer) in known.iter_mut().enumerate() {
            offer.accepted = chosen.contains(&index);
        }
    }
    Ok(())
}

fn type_package(offer: &mut Offer) -> Result<()> {
    if offer.add.is_some() {
        return Ok(());
    }
    let question = format!("{}. Which package has it? (enter skips)", offer.reason);
    let answer = dialoguer::Input::new()
        .with_prompt(clean(&question))
        .allow_empty(true)
        .validate_with(|text: &String| match offer.kind.parse(text) {
            Err(error) if !text.trim().is_empty() => Err(error.to_string()),
            _ => Ok(()),
        })
        .interact_text();
    let typed: String = unless_interrupted(answer)?.ok_or(ProgramError::NotSetUp)?;
    if !typed.trim().is_empty() {
        offer.add = Some(typed.trim().to_owned());
        offer.accepted = true;
    }
    Ok(())
}

fn heading(offer: &Offer) -> &'static str {
    match (offer.group, offer.kind) {
        (Group::Needed, OfferKind::Program) => "programs that it starts",
        (Group::Needed, _) => "packages that it needs",
        (Group::Optional, _) => "optional",
        (Group::Example, _) => "only in its examples",
    }
}

fn label(offer: &Offer) -> String {
    let name = offer.add.as_deref().unwrap_or("?");
    match offer.kind {
        OfferKind::Node => format!("{name} (npm)"),
        OfferKind::Program if offer.group != Group::Needed => format!("{name} (program)"),
        OfferKind::Python | OfferKind::Program => name.to_owned(),
    }
}

/// What was accepted has a `+`, unless it could not be set up.
pub(super) fn show(terminal: &mut Terminal, skill: &Inferred, is_dry_run: bool) {
    let width = widest(skill.offers.iter().map(label)).min(MAX_WIDTH);
    for offers in skill.offers.chunk_by(|a, b| heading(a) == heading(b)) {
        let heading = format!(": {}", heading(&offers[0]));
        terminal.stdout(&[(BOLD, &skill.name), (PLAIN, &heading)]);
        for offer in offers {
            let is_added = offer.accepted && (skill.recorded || is_dry_run);
            let style = if offer.add.is_some() { PLAIN } else { YELLOW };
            // The spaces before a name count as the line's own indent.
            let (mark, indent) = if is_added {
                (" + ", width + 4)
            } else {
                ("   ", width + 2)
            };
            terminal.paragraph(
                indent,
                &[
                    (GREEN, &mark),
                    (style, &pad(&label(offer), width)),
                    (DIM, &format!("  {}", offer.reason)),
                ],
            );
        }
    }
}
