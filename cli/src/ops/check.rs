//! `check`: lint skills before they are published.

use rayon::prelude::*;
use serde::Serialize;

use crate::Severity;
use crate::skill::lints::{self, Finding};
use crate::sources::registries::ConfiguredRegistry;
use crate::sources::{Package, Sources};
use crate::{Code, Context, Error, Result, plural};

#[derive(Serialize)]
pub struct CheckReport {
    pub skills: Vec<CheckedSkill>,
    #[serde(skip)]
    pub problems: Vec<Error>,
}

#[derive(Serialize)]
pub struct CheckedSkill {
    pub name: String,
    pub path: String,
    pub findings: Vec<Finding>,
}

/// Checks for the agents in `ids`, or for all. With `strict`, a warning is a failure.
pub fn check(
    context: Context,
    paths: &[String],
    ids: &[String],
    strict: bool,
) -> Result<CheckReport> {
    let workspace = context.read()?;
    let mut agents: Vec<_> = workspace.agents.get_all(ids)?;
    agents.extend(workspace.agents.all().iter().filter(|_| ids.is_empty()));
    let (mut sources, mut packages) = (Sources::new(context), Vec::new());
    for path in paths {
        packages.extend(sources.find_typed(path, &[])?);
    }
    let (_, differing) = crate::sources::one_of_each(packages.clone());
    let registries = crate::sources::registries::Registries::with_users(&workspace)?;
    let check = |package: &Package| {
        let mut findings = lints::check(package, &agents, !ids.is_empty(), strict)
            .map_err(|error| error.context(package.place()))?;
        findings.extend(
            differing
                .iter()
                .filter(|(other, _)| other.place() == package.place())
                .map(|(_, why)| Finding {
                    file: package.entry.clone(),
                    line: 1,
                    severity: Severity::Error,
                    message: why.clone(),
                    cure: "rename one of the two".to_owned(),
                }),
        );
        for (name, range) in package.skill.head.dependencies.iter().flatten() {
            // A registry that cannot be reached may well have it.
            let offers = |known: &ConfiguredRegistry| {
                known.current(name).map_or(true, |file| {
                    file.releases
                        .iter()
                        .any(|release| range.matches(&release.version))
                })
            };
            if !packages
                .iter()
                .any(|other| other.skill.name.as_ref() == Some(name))
                && !registries.iter().any(offers)
            {
                findings.push(Finding {
                    file: package.entry.clone(),
                    line: package.skill.head.yaml_line
                        + package
                            .skill
                            .head
                            .yaml
                            .lines()
                            .position(|line| line.contains(name.as_str()))
                            .unwrap_or(0),
                    severity: if registries.iter().count() > 1 {
                        Severity::Error
                    } else {
                        Severity::Warning
                    },
                    message: format!("no configured registry has `{name}` {range}"),
                    cure: "publish it first, or in the same command".to_owned(),
                });
            }
        }
        let path = package
            .on_disk()
            .map_or_else(|| package.place(), |path| context.machine.show(&path));
        Ok(CheckedSkill {
            name: package.label(),
            path,
            findings,
        })
    };
    let skills: Vec<CheckedSkill> = packages.par_iter().map(check).collect::<Result<_>>()?;
    let worst = if strict {
        Severity::Warning
    } else {
        Severity::Error
    };
    let count = skills
        .iter()
        .flat_map(|skill| &skill.findings)
        .filter(|finding| finding.severity <= worst)
        .count();
    let problem = (count > 0).then(|| {
        Error::new(
            Code::CheckFailed,
            format!("found {}", plural(count, "problem")),
        )
    });
    Ok(CheckReport {
        skills,
        problems: Vec::from_iter(problem),
    })
}
