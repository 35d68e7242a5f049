//! Whether the locked skills are installed, and whether every release in sight may be used.

use std::collections::BTreeSet;

use skillpkg_index_format::Name;

use super::Findings;
use crate::installed::receipt::Receipt;
use crate::installed::shadowing::View;
use crate::installed::survey::Survey;
use crate::ops::errors::{Symptom, UntrustedRelease};
use crate::project::Project;
use crate::project::placement::{Placement, place, source_folders};
use crate::project::roots::Root;
use crate::sources::registries::Registries;
use crate::system::{Error, Result, ScopeKind, Severity};
use crate::trust::{Freshness, Trust, Verdict};

/// Judges the pins and every copy that an agent could load, whichever scope installed it. It
/// returns a problem for each skill that must not be used.
pub(super) fn examine(
    project: &Project,
    targets: &[Root],
    views: &[&View],
    findings: &mut Findings,
) -> Result<Vec<UntrustedRelease>> {
    let pins = &project.lockfile.pins;
    let source_folders = source_folders(project.context, pins);
    let survey = Survey::take(project, targets, &source_folders, None)?;
    let receipts = receipts(&survey, views);
    let registries = Registries::with_users(project)?;
    let current = refresh(project, &registries, &receipts, findings);

    let trust = Trust::new(project, &registries);
    let mut untrusted = Untrusted::default();
    for pin in pins.values() {
        let is_current = pin.registry().is_some_and(|name| current.contains(name));
        let freshness = if is_current {
            Freshness::Current
        } else {
            Freshness::LastAccepted
        };
        untrusted.add(&pin.name, trust.pin(pin, freshness), findings);
    }
    for receipt in receipts {
        untrusted.add(&receipt.name, trust.copy(receipt), findings);
    }

    let scope = project.context.scope.kind;
    for name in project
        .manifest
        .skills
        .keys()
        .filter(|name| !pins.contains_key(*name))
    {
        findings.add(
            Severity::Error,
            Symptom::NotLocked {
                name: name.clone(),
                scope,
            },
        );
    }
    let mut reported = untrusted.names;
    for placement in place(pins, targets, &source_folders) {
        if !is_installed(&survey, &placement) && reported.insert(placement.pin.name.clone()) {
            let pin = placement.pin.clone();
            let root = placement.root.path.clone();
            findings.add(Severity::Error, Symptom::NotInstalled { pin, root, scope });
        }
    }
    Ok(untrusted.problems)
}

fn is_installed(survey: &Survey, placement: &Placement) -> bool {
    let found = survey.at(placement);
    found.is_linked
        || found
            .copy
            .is_some_and(|copy| copy.receipt.is_of(placement.pin))
}

/// One receipt for each release that is on disk.
fn receipts<'a>(survey: &'a Survey, views: &[&'a View]) -> Vec<&'a Receipt> {
    let mut receipts: Vec<&Receipt> = survey.copies().map(|copy| &copy.receipt).collect();
    for root in views.iter().flat_map(|view| &view.roots) {
        receipts.extend(root.skills.iter().filter_map(|copy| copy.receipt.as_ref()));
    }
    Receipt::distinct(receipts)
}

/// Asks for news of the pins, and asks the user's registries about the user's own skills. It
/// returns the names of the registries that are now current.
fn refresh<'a>(
    project: &Project,
    registries: &'a Registries,
    receipts: &[&Receipt],
    findings: &mut Findings,
) -> BTreeSet<&'a str> {
    let of_user = || {
        receipts
            .iter()
            .filter(|receipt| receipt.scope == ScopeKind::User)
    };
    let mut current = BTreeSet::new();
    for registry in registries.iter() {
        let mut names = registry.names_of(project.lockfile.pins.values());
        if registry.user_name.is_some() {
            names.extend(of_user().map(|receipt| receipt.name.clone()));
        }
        match Freshness::refresh(project.context.client, registry, &names) {
            Ok(Freshness::Current) => {
                current.insert(registry.name());
            }
            Ok(Freshness::LastAccepted) => {}
            Err(error) => findings.add(Severity::Warning, registry.error(error)),
        }
    }
    current
}

#[derive(Default)]
struct Untrusted {
    names: BTreeSet<Name>,
    problems: Vec<UntrustedRelease>,
}

impl Untrusted {
    fn add(&mut self, name: &Name, verdict: Verdict, findings: &mut Findings) {
        let verdict: Error = match verdict {
            Verdict::Allowed => return,
            Verdict::Warning(concern) => return findings.add(Severity::Warning, concern),
            Verdict::Refused(refusal) => refusal.into(),
            Verdict::Unknown(doubt) => doubt.into(),
        };
        findings.add(Severity::Error, verdict.clone());
        if self.names.insert(name.clone()) {
            self.problems.push(UntrustedRelease {
                name: name.clone(),
                verdict,
            });
        }
    }
}
