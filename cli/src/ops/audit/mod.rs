//! `audit`: judge the lockfiles of many projects, and change none of them.

mod cyclonedx;
mod find;
mod judge;
mod packages;
mod refreshes;
mod sarif;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use rayon::prelude::*;
use serde::Serialize;
use skillpkg_index_format::{Digest, Name, Release, Version};

use self::find::Found;
use self::packages::{Inventory, Packages};
use self::refreshes::Refreshes;
use super::errors::{AuditFinding, AuditProblem};
use crate::project::lockfile::Pin;
use crate::project::manifest::BUILTIN;
use crate::project::policy::SkillPattern;
use crate::project::{Context, Project, Scope};
use crate::sources::Sources;
use crate::sources::facts::KnownFacts;
use crate::sources::registries::{ConfiguredRegistry, Registries};
use crate::system::paths::real;
use crate::system::{Diagnostics, Error, Machine, Message, Result, Severity};
use crate::trust::learn_facts;

/// What is escaped in one part of a URL's path.
const URL_PART: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub struct Audit {
    pub paths: Vec<PathBuf>,
    /// The only skills to report on.
    pub skill: Option<SkillPattern>,
    /// Whether to list each skill's locked packages, which takes its archive.
    pub packages: bool,
}

#[derive(Serialize)]
pub struct AuditReport {
    /// How many projects were found.
    pub audited: usize,
    /// With [`Audit::skill`], only those that have it, or may.
    pub projects: Vec<AuditedProject>,
    /// Whether all that was asked for could be judged.
    #[serde(skip)]
    pub is_complete: bool,
}

#[derive(Serialize)]
pub struct AuditedProject {
    #[serde(serialize_with = "crate::system::json::path")]
    pub path: PathBuf,
    pub skills: Vec<AuditedSkill>,
    /// The worst comes first.
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct AuditedSkill {
    pub name: Name,
    pub version: Version,
    pub alias_of: Option<String>,
    /// Its name in the project's manifest.
    pub registry: Option<String>,
    /// The address of that registry, or the source.
    pub source: String,
    pub commit: Option<String>,
    pub tree: Digest,
    pub patched: bool,
    pub needed_by: Vec<Name>,
    #[serde(skip)]
    sha256: Option<Digest>,
    #[serde(skip)]
    license: Option<String>,
    #[serde(skip)]
    packages: Packages,
}

#[derive(Serialize)]
pub struct Finding {
    pub severity: Severity,
    #[serde(flatten)]
    pub message: Message,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    /// In the lockfile.
    #[serde(skip)]
    line: Option<usize>,
}

impl AuditedProject {
    fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            skills: Vec::new(),
            findings: Vec::new(),
        }
    }

    fn unreadable(machine: &Machine, path: &Path, cause: Error) -> Self {
        let mut report = Self::new(path);
        report.add(machine, Severity::Error, AuditFinding::Unreadable(cause));
        report
    }

    fn add(&mut self, machine: &Machine, severity: Severity, finding: impl Into<Error>) {
        let message = finding.into().describe(machine);
        if self
            .findings
            .iter()
            .all(|it| it.message.text != message.text)
        {
            self.findings.push(Finding {
                severity,
                message,
                version: None,
                line: None,
            });
        }
    }

    fn has(&self, severity: Severity) -> bool {
        self.findings.iter().any(|it| it.severity == severity)
    }
}

/// A project whose files could be read.
struct Opened<'a> {
    project: Project<'a>,
    registries: Registries<'a>,
    pattern: Option<&'a SkillPattern>,
    /// What is odd about its manifest, such as a mistyped `[policy]`.
    diagnostics: Diagnostics,
}

impl<'a> Opened<'a> {
    fn new(context: Context<'a>, pattern: Option<&'a SkillPattern>) -> Result<Self> {
        let mut diagnostics = Diagnostics::default();
        let project = Project::load(context, &mut diagnostics)?;
        Ok(Self {
            registries: Registries::of_scope(&project)?,
            project,
            pattern,
            diagnostics,
        })
    }

    /// Those that the audit is about.
    fn pins(&self) -> impl Iterator<Item = &Pin> {
        self.project.lockfile.pins.values().filter(|pin| {
            self.pattern.is_none_or(|pattern| {
                let names = [pin.name.as_str(), pin.authors_name()];
                names.iter().any(|name| pattern.matches(name, &pin.version))
            })
        })
    }

    /// Any registry but the built-in one can revoke a skill, wherever that comes from.
    fn registries_to_ask(&self) -> impl Iterator<Item = &ConfiguredRegistry<'a>> {
        self.registries.iter().filter(|registry| {
            let name = registry.name();
            self.pins()
                .any(|pin| name != BUILTIN || pin.registry() == Some(name))
        })
    }

    fn release_of(&self, pin: &Pin) -> Option<Release> {
        let registry = self.registries.of_pin(pin)?;
        // An index that cannot be read is in the pin's verdict.
        let index = registry.registry.index(pin.published_name()).ok()?;
        index.get(&pin.version).cloned()
    }

    fn demands_signature(&self, registry: &str) -> bool {
        let mut policies = self.project.policies.iter();
        policies.any(|policy| policy.rules.signers.is_some())
            || self
                .registries
                .named(registry)
                .is_ok_and(|it| it.entry.signers.is_some())
    }
}

pub fn audit(
    context: Context,
    request: &Audit,
    diagnostics: &mut Diagnostics,
) -> Result<AuditReport> {
    let machine = context.machine;
    let found = find_projects(&request.paths, diagnostics);
    let has_all_paths = diagnostics.problems().is_empty();
    let user = Scope::user(machine);
    let scope_at = |folder: &PathBuf| {
        if *real(&user.folder) == **folder {
            return user.clone();
        }
        Scope::project_at(folder)
    };
    let scopes: Vec<Scope> = found.projects.iter().map(scope_at).collect();
    let open = |scope| Opened::new(context.in_project(scope), request.skill.as_ref());
    let results: Vec<Result<Opened>> = scopes.par_iter().map(open).collect();
    let opened: Vec<&Opened> = results.iter().flatten().collect();

    let refreshes = Refreshes::run(context.client, &opened);
    let mut facts = KnownFacts::default();
    for one in &opened {
        context.client.checkpoint()?;
        let sources = &mut Sources::new(one.project.context);
        learn_facts(&mut facts, &one.project, one.pins(), sources);
    }
    let mut projects: Vec<AuditedProject> = opened
        .par_iter()
        .map(|one| judge::judge(one, &refreshes, &facts))
        .collect();
    if request.packages {
        let mut inventory = Inventory::default();
        for (report, one) in projects.iter_mut().zip(&opened) {
            context.client.checkpoint()?;
            inventory.add_to(report, one);
        }
    }

    for (scope, result) in scopes.iter().zip(&results) {
        if let Err(cause) = result {
            projects.push(AuditedProject::unreadable(
                machine,
                &scope.folder,
                cause.clone(),
            ));
        }
    }
    for (folder, cause) in found.unreadable {
        projects.push(AuditedProject::unreadable(machine, &folder, cause.into()));
    }
    if request.skill.is_some() {
        projects.retain(|it| !it.skills.is_empty() || it.has(Severity::Error));
    }
    projects.sort_by(|a, b| a.path.cmp(&b.path));
    let incomplete = report_refusals(&projects, diagnostics);
    let is_complete = has_all_paths && incomplete.is_empty();
    if !incomplete.is_empty() {
        diagnostics.problem(AuditProblem::Incomplete(incomplete));
    }
    Ok(AuditReport {
        audited: scopes.len(),
        projects,
        is_complete,
    })
}

/// A path with no project under it is a problem, since a mistyped one must not pass.
fn find_projects(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Found {
    let mut all = Found::default();
    for path in paths {
        let found = Found::under(path);
        if found.projects.is_empty() && found.unreadable.is_empty() {
            diagnostics.problem(AuditProblem::NoProjects(path.clone()));
        }
        all.projects.extend(found.projects);
        all.unreadable.extend(found.unreadable);
    }
    all
}

/// Adds a problem for each thing that is refused, and gives the projects that have other errors.
fn report_refusals(
    projects: &[AuditedProject],
    diagnostics: &mut Diagnostics,
) -> BTreeSet<PathBuf> {
    let mut refused: BTreeMap<_, BTreeSet<PathBuf>> = BTreeMap::new();
    let mut incomplete = BTreeSet::new();
    for project in projects {
        for finding in project
            .findings
            .iter()
            .filter(|it| it.severity == Severity::Error)
        {
            let Message { code, skill, .. } = &finding.message;
            if code.is_integrity() {
                let release = skill.clone().zip(finding.version.clone());
                refused
                    .entry((release, *code))
                    .or_default()
                    .insert(project.path.clone());
            } else {
                incomplete.insert(project.path.clone());
            }
        }
    }
    for ((release, code), projects) in refused {
        diagnostics.problem(AuditProblem::Refused {
            release,
            code,
            projects,
        });
    }
    incomplete
}
