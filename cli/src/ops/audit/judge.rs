//! The findings of one project.

use skillpkg_index_format::{Release, signature};

use super::refreshes::Refreshes;
use super::{AuditedProject, AuditedSkill, Opened};
use crate::ops::errors::AuditFinding;
use crate::project::lockfile::{Locked, Pin, dependants};
use crate::project::manifest::BUILTIN;
use crate::sources::facts::KnownFacts;
use crate::sync::resolve::unlocked_skills;
use crate::system::{Machine, Severity};
use crate::trust::{Freshness, Trust, Verdict};

pub(super) fn judge(opened: &Opened, refreshes: &Refreshes, facts: &KnownFacts) -> AuditedProject {
    let project = &opened.project;
    let machine = project.context.machine;
    let mut report = AuditedProject::new(&project.context.scope.folder);
    for (_, warning) in opened.diagnostics.messages() {
        report.add(machine, Severity::Warning, warning.clone());
    }
    // Whatever skill the audit is about may be among the dependencies of one of these.
    for name in unlocked_skills(project) {
        report.add(machine, Severity::Error, AuditFinding::NotLocked(name));
    }
    for registry in opened.registries_to_ask() {
        let name = registry.name().to_owned();
        match refreshes.of(registry) {
            Ok(Freshness::Current) => {}
            Ok(Freshness::LastAccepted) => {
                report.add(machine, Severity::Warning, AuditFinding::NotAsked(name));
            }
            Err(cause) => {
                let cause = cause.clone().into();
                report.add(
                    machine,
                    Severity::Error,
                    AuditFinding::Unreachable { name, cause },
                );
            }
        }
    }
    let trust = Trust::new(project, &opened.registries).with_facts(facts);
    for pin in opened.pins() {
        let release = opened.release_of(pin);
        let first = report.findings.len();
        judge_pin(opened, &trust, refreshes, pin, &mut report);
        if report.findings[first..]
            .iter()
            .all(|it| it.severity != Severity::Error)
        {
            note_if_unsigned(machine, opened, pin, release.as_ref(), &mut report);
        }
        if pin.patch.is_some()
            && pin
                .registry()
                .is_some_and(|it| opened.demands_signature(it))
        {
            let finding = AuditFinding::Patched(Box::new(pin.clone()));
            report.add(machine, Severity::Warning, finding);
        }
        for finding in &mut report.findings[first..] {
            finding.message.skill = Some(pin.name.to_string());
            finding.version = Some(pin.version.clone());
            finding.line = project.lockfile.line_of(&pin.name);
        }
        report.skills.push(describe(opened, facts, pin, release));
    }
    report.findings.sort_by_key(|finding| finding.severity);
    report
}

fn judge_pin(
    opened: &Opened,
    trust: &Trust,
    refreshes: &Refreshes,
    pin: &Pin,
    report: &mut AuditedProject,
) {
    let machine = opened.project.context.machine;
    let registry = opened.registries.of_pin(pin);
    let freshness = registry.and_then(|registry| refreshes.of(registry).ok());
    for verdict in trust.all_on_pin(pin, freshness.unwrap_or(Freshness::LastAccepted)) {
        match verdict {
            Verdict::Allowed => {}
            Verdict::Warning(concern) => report.add(machine, Severity::Warning, concern),
            Verdict::Refused(refusal) => report.add(machine, Severity::Error, refusal),
            Verdict::Unknown(doubt) => report.add(machine, Severity::Error, doubt),
        }
    }
}

/// For a pin that nothing refuses. So if a signature is demanded, it has a good one.
fn note_if_unsigned(
    machine: &Machine,
    opened: &Opened,
    pin: &Pin,
    release: Option<&Release>,
    report: &mut AuditedProject,
) {
    let is_unsigned = match (pin.registry(), release) {
        (None, _) => true,
        (Some(BUILTIN), _) | (_, None) => false,
        (Some(registry), Some(release)) => {
            !opened.demands_signature(registry)
                && signature::signers(release).iter().all(Option::is_none)
        }
    };
    if is_unsigned {
        report.add(
            machine,
            Severity::Note,
            AuditFinding::Unsigned(Box::new(pin.clone())),
        );
    }
}

fn describe(
    opened: &Opened,
    facts: &KnownFacts,
    pin: &Pin,
    release: Option<Release>,
) -> AuditedSkill {
    let project = &opened.project;
    let (source, sha256) = match &pin.from {
        Locked::Release {
            registry, sha256, ..
        } => {
            let found = opened.registries.named(registry);
            let address = found.map(|it| it.registry.address().to_string());
            (address.unwrap_or_default(), Some(*sha256))
        }
        Locked::Source { source, .. } => (source.to_string(), None),
    };
    let license = match (release, facts.get(project.context, pin)) {
        (Some(release), _) => release.recorded_license().map(str::to_owned),
        (None, Some(Ok(facts))) => facts.license.clone(),
        (None, _) => None,
    };
    AuditedSkill {
        name: pin.name.clone(),
        version: pin.version.clone(),
        alias_of: pin.alias_of.as_ref().map(ToString::to_string),
        registry: pin.registry().map(str::to_owned),
        source,
        commit: pin.commit().map(str::to_owned),
        tree: pin.tree,
        patched: pin.patch.is_some(),
        needed_by: dependants(&project.lockfile.pins, &pin.name),
        sha256,
        license,
        packages: Default::default(),
    }
}
