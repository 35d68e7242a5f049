//! Whether the pins and the installed copies may be used, and are what the lockfile says.

use std::collections::BTreeSet;

use super::Findings;
use crate::installed::conflicts::Conflicts;
use crate::installed::scan::Installed;
use crate::installed::shadowing::View;
use crate::installed::survey::Survey;
use crate::installed::unlocked::Provenance;
use crate::ops::errors::{DoctorFinding, UntrustedRelease};
use crate::project::Project;
use crate::project::placement::{Placement, Placer};
use crate::sources::Sources;
use crate::sources::registries::Registries;
use crate::sync::resolve::unlocked_skills;
use crate::system::{Error, Result, ScopeKind, Severity};
use crate::trust::{NoRevocationNews, Refreshed, Trust, Verdict, facts_of, judge_copies};

/// Judges every pin, every copy in the scope's roots and every copy in `views`. It returns a problem
/// for each skill that must not be used.
pub(super) fn examine(
    project: &Project,
    placer: &Placer,
    views: &[&View],
    findings: &mut Findings,
) -> Result<Vec<UntrustedRelease>> {
    let pins = &project.lockfile.pins;
    let survey = Survey::take(project, placer, None)?;
    let roots = views.iter().flat_map(|view| &view.roots);
    let copies: Vec<&Installed> = roots.flat_map(|root| &root.scanned.skills).collect();
    let registries = registries(project, findings)?;
    let refreshed = refresh(project, &registries, &copies, findings);

    let facts = facts_of(project, pins.values(), &mut Sources::new(project.context));
    let trust = Trust::new(project, &registries).with_facts(&facts);
    let mut untrusted = Untrusted::default();
    for pin in pins.values() {
        let verdict = trust.pin(pin, refreshed.freshness_of(pin));
        untrusted.add(pin.name.as_str(), verdict, findings);
    }
    for copy in survey.copies() {
        let verdict = trust.copy(&copy.receipt);
        untrusted.add(copy.receipt.name.as_str(), verdict, findings);
        if let Some(code) = copy.unlocked_code(Provenance::Clone) {
            findings.add(Severity::Error, code);
        } else if let Some(code) = copy.unlocked_code(Provenance::Unknown) {
            findings.add(Severity::Warning, code);
        }
    }
    for (name, verdict) in judge_copies(project, &registries, copies) {
        untrusted.add(&name, verdict, findings);
    }

    for name in unlocked_skills(project) {
        findings.add(Severity::Error, DoctorFinding::NotLocked { name });
    }
    let scope = project.context.scope;
    for name in Conflicts::names(scope) {
        if let Some(conflicts) = Conflicts::load(scope, &name) {
            let name = conflicts.change().to.name.clone();
            findings.add(Severity::Warning, DoctorFinding::UpdateStopped { name });
        }
    }
    let mut reported = untrusted.names;
    for placement in placer.copies() {
        if let Some(finding) = examine_place(&survey, &placement)
            && reported.insert(placement.pin.name.to_string())
        {
            findings.add(Severity::Error, finding);
        }
    }
    Ok(untrusted.problems)
}

/// A fault in the user's manifest is one finding, and no reason to look no further.
fn registries<'a>(project: &Project<'a>, findings: &mut Findings) -> Result<Registries<'a>> {
    Registries::with_users(project).or_else(|cause| {
        findings.add(Severity::Warning, NoRevocationNews(cause));
        Registries::of_scope(project)
    })
}

fn examine_place(survey: &Survey, placement: &Placement) -> Option<DoctorFinding> {
    let found = survey.at(placement);
    let pin = placement.pin.clone();
    if found.holds(&pin) {
        return None;
    }
    if found.foreign.is_some() {
        let folder = placement.folder.clone();
        return Some(DoctorFinding::InTheWay { pin, folder });
    }
    let root = placement.root.path.clone();
    Some(DoctorFinding::NotInstalled { pin, root })
}

/// Refreshes what the registries say of the pins, and the user's registries of the user's skills.
fn refresh(
    project: &Project,
    registries: &Registries,
    copies: &[&Installed],
    findings: &mut Findings,
) -> Refreshed {
    let mut of_user = BTreeSet::new();
    for receipt in copies.iter().filter_map(|copy| copy.receipt.as_ref()) {
        if receipt.scope == ScopeKind::User {
            of_user.insert(receipt.published_name().clone());
        }
    }
    let mut refreshed = Refreshed::default();
    for registry in registries.iter() {
        let mut names = registry.names_of(project.lockfile.pins.values());
        if registry.user_name.is_some() {
            names.extend(of_user.iter().cloned());
        }
        if let Err(error) = refreshed.refresh(project.context.client, registry, &names) {
            findings.add(Severity::Warning, registry.error(error));
        }
    }
    refreshed
}

#[derive(Default)]
struct Untrusted {
    names: BTreeSet<String>,
    problems: Vec<UntrustedRelease>,
}

impl Untrusted {
    fn add(&mut self, name: &str, verdict: Verdict, findings: &mut Findings) {
        let verdict: Error = match verdict {
            Verdict::Allowed => return,
            Verdict::Warning(concern) => return findings.add(Severity::Warning, concern),
            Verdict::Refused(refusal) => refusal.into(),
            Verdict::Unknown(doubt) => doubt.into(),
        };
        findings.add(Severity::Error, verdict.clone());
        if self.names.insert(name.to_owned()) {
            let name = name.to_owned();
            self.problems.push(UntrustedRelease { name, verdict });
        }
    }
}
