use std::process::ExitCode;

use skillpkg::ops::info::{Info, ReleaseInfo, SignedBy, SourceInfo, VersionStatus, info};
use skillpkg::ops::{Spec, reveal};
use skillpkg::{Machine, Result, some_of};
use skillpkg_index_format::{Dependencies, Requires, Status};

use crate::errors::ProgramError;
use crate::session::{Report, Session};
use crate::terminal::{BOLD, DIM, PLAIN, Terminal};

const LABEL_WIDTH: usize = 14;

/// Show a skill's releases and requirements, or what a source has
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg info weekly-report
  skillpkg info pdf@2.0.1
  skillpkg info obra/superpowers --skill brainstorming")]
pub(crate) struct Args {
    /// Anything that `install` takes
    spec: String,
    /// Show this skill of a repository, folder or archive
    #[arg(short, long, value_name = "NAME")]
    skill: Option<String>,
    /// Look only in this registry
    #[arg(long, value_name = "NAME|URL")]
    registry: Option<String>,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let spec = Spec::parse(&self.spec)?;
        if self.skill.is_some() && !matches!(spec, Spec::Source(_)) {
            return Err(ProgramError::SkillNeedsSource.into());
        }
        if self.registry.is_some() && matches!(spec, Spec::Source(_)) {
            return Err(ProgramError::RegistryNeedsName.into());
        }
        let (skill, registry) = (self.skill.as_ref(), self.registry.as_deref());
        let info = info(session.context, &spec, skill, registry, session.diagnostics)?;
        session.finish(&info)
    }
}

impl Report for Info {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        match self {
            Self::Release(info) => print_release(terminal, info),
            Self::Source(info) => print_source(terminal, info),
            Self::Collection(skills) => skills.print(terminal, machine),
        }
    }
}

type Field = (&'static str, String);

fn print_release(terminal: &mut Terminal, info: &ReleaseInfo) {
    let release = &info.release;
    let origin = release
        .origin
        .iter()
        .flat_map(|origin| [&origin.url, &origin.path, &origin.commit]);
    let mut fields = vec![
        ("status", join(&release.deprecated)),
        ("registry", info.registry.clone()),
        ("versions", join(info.versions.iter().map(describe_version))),
        ("locked", join(&info.locked)),
        ("published", release.published.to_string()),
        (
            "signed by",
            join(info.signed_by.iter().map(describe_signer)),
        ),
        ("license", join(release.recorded_license())),
        ("tags", join(&release.tags)),
    ];
    fields.extend(needs(
        &release.dependencies,
        &release.requires,
        &info.install_recipes,
    ));
    fields.extend([
        ("origin", join(origin.flatten())),
        ("size", format!("{} bytes", release.size)),
        ("sha256", release.sha256.to_string()),
    ]);
    let title = format!("{} {}", release.name, release.version);
    print(terminal, &title, &release.description, fields);
    if let Some(notes) = &release.notes {
        terminal.stdout(&[(DIM, &"notes")]);
        for line in notes.lines() {
            terminal.paragraph(0, &[(PLAIN, &format!("  {}", reveal(line)))]);
        }
    }
}

fn print_source(terminal: &mut Terminal, info: &SourceInfo) {
    let mut fields = vec![
        ("source", info.source.clone()),
        ("folder", join(&info.path)),
        ("commit", join(&info.commit)),
        ("locked", join(&info.locked)),
        ("license", join(&info.license)),
        ("tags", join(&info.tags)),
    ];
    fields.extend(needs(
        &info.dependencies,
        &info.requires,
        &info.install_recipes,
    ));
    let size: u64 = info.files.iter().map(|file| file.size).sum();
    let paths = info.files.iter().map(|file| &file.path);
    let files = if terminal.is_verbose() {
        join(paths)
    } else {
        some_of(paths)
    };
    fields.extend([
        ("files", files),
        ("size", format!("{size} bytes")),
        ("tree", info.tree.to_string()),
    ]);
    let title = format!("{} {}", info.name, info.version);
    print(terminal, &title, &info.description, fields);
}

fn needs(dependencies: &Dependencies, requires: &Requires, recipes: &[String]) -> [Field; 6] {
    let dependencies = dependencies
        .iter()
        .map(|(name, range)| format!("{name} {range}"));
    [
        ("dependencies", join(dependencies)),
        ("variables", join(&requires.env)),
        ("programs", join(&requires.bins)),
        ("one of", join(&requires.any_bins)),
        ("to get them", recipes.join("; ")),
        ("systems", join(&requires.os)),
    ]
}

fn print(terminal: &mut Terminal, title: &str, description: &str, fields: Vec<Field>) {
    terminal.stdout(&[(BOLD, &title)]);
    terminal.paragraph(0, &[(PLAIN, &format!("{description}\n"))]);
    for (label, value) in fields {
        if !value.is_empty() {
            terminal.paragraph(
                LABEL_WIDTH,
                &[
                    (DIM, &format!("{label:LABEL_WIDTH$}")),
                    (PLAIN, &value.replace('\n', " ")),
                ],
            );
        }
    }
}

fn join<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

fn describe_version(
    VersionStatus {
        version,
        status,
        reason,
    }: &VersionStatus,
) -> String {
    match (status, reason) {
        (Status::Active, _) => version.to_string(),
        (_, None) => format!("{version} ({status})"),
        (_, Some(reason)) => format!("{version} ({status}: {reason})"),
    }
}

fn describe_signer(
    SignedBy {
        fingerprint,
        signer,
    }: &SignedBy,
) -> String {
    match signer {
        Some(comment) => format!("{fingerprint} {comment} (a listed signer)"),
        None => fingerprint.clone(),
    }
}
