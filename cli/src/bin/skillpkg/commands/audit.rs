use std::collections::BTreeSet;
use std::process::ExitCode;

use serde::Serialize;
use skillpkg::ops::audit::{Audit, AuditReport, AuditedProject, AuditedSkill, audit};
use skillpkg::{Code, Machine, Result, Severity, SkillPattern, plural, some_of};

use crate::errors::ProgramError;
use crate::session::{Report, Session};
use crate::terminal::{BOLD, HINT, PLAIN, Terminal, severity};

/// Check the lockfiles of many projects against a policy
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg audit ~/src --policy acme.toml
  skillpkg audit ~/src --skill pdf@0.1.0
  skillpkg audit --format sarif > skills.sarif")]
pub(crate) struct Args {
    /// The folders to look under [default: the current one]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Show who uses this skill, and check only that
    #[arg(short, long, value_name = "NAME[@RANGE]")]
    skill: Option<SkillPattern>,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The findings, by project
    Text,
    /// The findings, for code scanning
    Sarif,
    /// A list of the skills and their locked packages
    Cyclonedx,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        if self.format != Format::Text && session.wants_json() {
            return Err(ProgramError::FormatWithJson.into());
        }
        let context = session.context;
        let mut paths: Vec<_> = self.paths.iter().map(|path| session.path(path)).collect();
        if paths.is_empty() && session.is_global {
            paths.push(context.scope.folder.clone());
        } else if paths.is_empty() {
            paths.push(session.path("."));
        }
        let request = Audit {
            paths,
            skill: self.skill,
            packages: self.format == Format::Cyclonedx,
        };
        let report = Printed {
            report: audit(context, &request, session.diagnostics)?,
            format: self.format,
            skill: request.skill,
        };
        session.finish(&report)
    }
}

#[derive(Serialize)]
struct Printed {
    #[serde(flatten)]
    report: AuditReport,
    #[serde(skip)]
    format: Format,
    #[serde(skip)]
    skill: Option<SkillPattern>,
}

impl Report for Printed {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        let report = &self.report;
        match self.format {
            Format::Text => self.print_projects(terminal, machine),
            Format::Sarif => terminal.json(&format!("{:#}", report.to_sarif(machine))),
            Format::Cyclonedx => {
                terminal.json(&format!("{:#}", report.to_cyclonedx(machine)));
                print_errors(terminal, machine, report);
            }
        }
        terminal.summary(&format!("Audited {}", plural(report.audited, "project")));
        if let Some(skill) = &self.skill {
            let users = report.projects.iter().filter(|it| !it.skills.is_empty());
            let text = format!("Found {skill} in {}", plural(users.count(), "project"));
            terminal.status(&[(PLAIN, &text)]);
        }
    }
}

impl Printed {
    fn print_projects(&self, terminal: &mut Terminal, machine: &Machine) {
        for project in &self.report.projects {
            if project.findings.is_empty() && self.skill.is_none() {
                continue;
            }
            terminal.stdout(&[(BOLD, &one_line(&machine.show(&project.path)))]);
            if self.skill.is_some() {
                for skill in &project.skills {
                    terminal.sentence(&[(PLAIN, &format!("  {}", one_line(&describe(skill))))]);
                }
            }
            print_findings(terminal, project);
        }
    }
}

/// A hint is given once in a project, and its unsigned skills share a line.
fn print_findings(terminal: &mut Terminal, project: &AuditedProject) {
    let mut given_hints = BTreeSet::new();
    let mut unsigned = Vec::new();
    for finding in &project.findings {
        let message = &finding.message;
        if message.code == Code::Unsigned && !terminal.is_verbose() {
            unsigned.extend(&message.skill);
            continue;
        }
        terminal.sentence(&[
            (PLAIN, &"  "),
            severity(finding.severity),
            (PLAIN, &one_line(&message.text)),
        ]);
        for hint in message
            .hints
            .iter()
            .filter(|hint| given_hints.insert(*hint))
        {
            terminal.sentence(&[(PLAIN, &"  "), HINT, (PLAIN, &one_line(hint))]);
        }
    }
    if !unsigned.is_empty() {
        let text = format!("unsigned: {}", some_of(unsigned));
        terminal.sentence(&[(PLAIN, &"  "), severity(Severity::Note), (PLAIN, &text)]);
    }
}

/// For a format that has no place for them.
fn print_errors(terminal: &mut Terminal, machine: &Machine, report: &AuditReport) {
    for project in &report.projects {
        for finding in project
            .findings
            .iter()
            .filter(|it| it.severity == Severity::Error)
        {
            let text = format!("{}: {}", machine.show(&project.path), finding.message.text);
            terminal.stderr(&[severity(Severity::Error), (PLAIN, &one_line(&text))]);
        }
    }
}

fn describe(skill: &AuditedSkill) -> String {
    let from = skill.registry.as_ref().unwrap_or(&skill.source);
    let mut text = format!("{} {} from {from}", skill.name, skill.version);
    if let Some(name) = &skill.alias_of {
        text += &format!(", an alias of {name}");
    }
    if !skill.needed_by.is_empty() {
        text += &format!(", needed by {}", some_of(&skill.needed_by));
    }
    text
}

/// What follows a line break in a publisher's text must not pass for a project of its own.
fn one_line(text: &str) -> String {
    text.replace('\n', " ")
}
