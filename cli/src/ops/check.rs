//! `check`: lint skills before they are published.

use rayon::prelude::*;
use serde::Serialize;
use skillpkg_index_format::{Name, Range};
use skillpkg_registry::Client;

use super::errors::{DependencyFault, ProblemsFound, UnmetDependency};
use crate::agents::lints::Audience;
use crate::agents::{self, Agent};
use crate::project::{Context, Project};
use crate::skill::lints::{self, Finding, Findings, LintedSkill};
use crate::sources::choice::Namesakes;
use crate::sources::registries::{Origin, Registries};
use crate::sources::{PackNote, Package, SameName, Sources};
use crate::sync::resolve::has_usable;
use crate::system::paths::{file_name, relative};
use crate::system::words::shell_word;
use crate::system::{Batch, Diagnostics, Machine, Result, Severity};

pub struct Check {
    pub paths: Vec<String>,
    /// All that the paths offer, if empty.
    pub skills: Vec<String>,
    /// All, if empty.
    pub agents: Vec<String>,
    /// Whether the specification counts too, and a warning is a failure.
    pub strict: bool,
}

#[derive(Serialize)]
pub struct CheckReport {
    pub skills: Vec<CheckedSkill>,
}

#[derive(Serialize)]
pub struct CheckedSkill {
    pub name: String,
    pub path: String,
    pub findings: Vec<Finding>,
}

impl CheckReport {
    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        let findings = self.skills.iter().flat_map(|skill| &skill.findings);
        findings.filter(|it| it.severity == severity).count()
    }
}

pub fn check(
    context: Context,
    request: &Check,
    diagnostics: &mut Diagnostics,
) -> Result<CheckReport> {
    let project = Project::load(context, diagnostics)?;
    let (agents, audience) = if request.agents.is_empty() {
        (project.agents.all().iter().collect(), Audience::All)
    } else {
        (project.agents.get_all(&request.agents)?, Audience::Named)
    };
    let mut unreadable = Vec::new();
    let mut sources = Sources::for_release(context);
    let chosen = sources.select_in_paths(
        &request.paths,
        &request.skills,
        &mut unreadable,
        diagnostics,
    )?;
    if chosen.is_empty() {
        Batch::check("checked", std::mem::take(&mut unreadable))?;
    }
    for error in unreadable {
        diagnostics.problem(error);
    }
    let same_names = chosen.iter().flat_map(Namesakes::ties).collect();
    let mut packages = Vec::new();
    for namesakes in chosen {
        packages.push(namesakes.best);
        packages.extend(namesakes.rivals);
    }
    Package::fetch_all(&packages)?;
    let checker = Checker {
        machine: context.machine,
        client: context.client,
        registries: Registries::with_users(&project)?,
        agents,
        audience,
        strict: request.strict,
        packages: &packages,
        same_names,
    };
    let skills = packages.par_iter().map(|package| checker.check(package));
    let report = CheckReport {
        skills: skills.collect::<Result<_>>()?,
    };
    let mut count = report.count(Severity::Error);
    if request.strict {
        count += report.count(Severity::Warning);
    }
    if count > 0 {
        diagnostics.problem(ProblemsFound { count });
    }
    Ok(report)
}

struct Checker<'a> {
    machine: &'a Machine,
    client: &'a Client,
    registries: Registries<'a>,
    agents: Vec<&'a Agent>,
    audience: Audience,
    strict: bool,
    /// All that are being checked.
    packages: &'a [Package],
    same_names: Vec<SameName>,
}

impl Checker<'_> {
    fn check(&self, package: &Package) -> Result<CheckedSkill> {
        let mut findings = self.lint(package)?;
        let place = package.place();
        for same in self.same_names.iter().filter(|same| same.place == place) {
            findings.add(Severity::Error, &package.entry, 1, same.clone());
        }
        self.check_dependencies(package, &mut findings);
        Ok(CheckedSkill {
            name: package.label(),
            path: package.on_disk().map_or(place, |it| self.machine.show(&it)),
            findings: findings.describe(self.machine),
        })
    }

    fn lint(&self, package: &Package) -> Result<Findings> {
        let contents = package.contents()?;
        let read = |path: &str| {
            let bytes = package.read(&contents.files[path]);
            bytes.map_err(|error| package.error(error))
        };
        let folder = match package.on_disk() {
            Some(path) => file_name(&path),
            None => package.folder_name().to_owned(),
        };
        let linted = LintedSkill {
            skill: &package.skill,
            entry: &package.entry,
            folder: Some(folder).filter(|name| !name.is_empty()),
            files: contents.files.keys().map(|path| path.as_str()).collect(),
            read: &read,
        };
        let mut findings = Findings::default();
        for problem in &contents.problems {
            findings.add(Severity::Error, linted.entry, 1, problem.clone());
        }
        if !contents.dead_links.is_empty() {
            let (skill, paths) = (package.label(), contents.dead_links.clone());
            findings.add(
                Severity::Warning,
                linted.entry,
                1,
                PackNote::DeadLinks { skill, paths },
            );
        }
        lints::check_metadata(&linted, &mut findings);
        agents::lints::check_entry_file(&self.agents, self.audience, &linted, &mut findings);
        if self.strict {
            lints::specification::check(&linted, &mut findings);
        }
        // A skill that breaks the rules may be far too large to read.
        if contents.problems.is_empty() {
            lints::check_files(&linted, &mut findings)?;
            agents::lints::check_files(&self.agents, self.audience, &linted, &mut findings)?;
            let scratch = self.client.cache().scratch()?;
            let argument = match package.on_disk() {
                Some(folder) => shell_word(&relative(&folder, &self.machine.cwd)),
                None => package.label(),
            };
            lints::imports::check(&linted, scratch.path(), &argument, &mut findings)?;
        }
        Ok(findings)
    }

    /// It is only a warning where `publish` may still find the dependency: in a registry that is
    /// given then or can be read then, or under a version that `--bump` gives it.
    fn check_dependencies(&self, package: &Package, findings: &mut Findings) {
        let has_registry = self
            .registries
            .iter()
            .any(|it| it.origin != Origin::Builtin);
        let head = &package.skill.head;
        for (name, range) in head.dependencies.iter().flatten() {
            let Err(fault) = self.find_dependency(name, range) else {
                continue;
            };
            let severity = match fault {
                DependencyFault::Missing | DependencyFault::Withdrawn if has_registry => {
                    Severity::Error
                }
                DependencyFault::RegistryUnreadable(_) if self.client.settings.offline => {
                    Severity::Note
                }
                _ => Severity::Warning,
            };
            let index = head.yaml.lines().position(|it| it.contains(name.as_str()));
            let line = head.yaml_line + index.unwrap_or(0);
            let lint = UnmetDependency {
                name: name.clone(),
                range: range.clone(),
                fault,
            };
            findings.add(severity, &package.entry, line, lint);
        }
    }

    /// Looks among the skills that are being checked, and then in the registries.
    fn find_dependency(&self, name: &Name, range: &Range) -> Result<(), DependencyFault> {
        let mut fault = None;
        for Package { skill, .. } in self.packages {
            if skill.name.as_ref() != Some(name) {
                continue;
            }
            match &skill.version {
                Some(version) if !range.matches(version) => {
                    fault = Some(DependencyFault::OtherVersion(version.clone()));
                }
                _ => return Ok(()),
            }
        }
        for registry in self.registries.iter() {
            match registry.current(name) {
                Ok(index) if has_usable(&index, range) => {
                    return Ok(());
                }
                Ok(_) => {}
                Err(cause) => fault = Some(DependencyFault::RegistryUnreadable(cause)),
            }
        }
        if let Some(fault) = fault {
            return Err(fault);
        }
        let mut registries = self.registries.iter();
        if registries.any(|it| matches!(it.has(name, range), Ok(true))) {
            return Err(DependencyFault::Withdrawn);
        }
        Err(DependencyFault::Missing)
    }
}
