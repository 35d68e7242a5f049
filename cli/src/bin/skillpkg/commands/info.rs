use std::process::ExitCode;

use skillpkg::ops::Spec;
use skillpkg::ops::info::{Info, SignedBy, VersionStatus, info};
use skillpkg::{Machine, Result};
use skillpkg_index_format::Status;

use crate::errors::ProgramError;
use crate::session::{Report, Session};
use crate::terminal::{BOLD, DIM, PLAIN, Terminal};

/// Show a skill's releases, requirements and signers
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg info weekly-report
  skillpkg info pdf@2.0.1")]
pub(crate) struct Args {
    #[arg(value_name = "NAME[@RANGE]")]
    spec: String,
    /// Look only in this registry
    #[arg(long, value_name = "NAME|URL")]
    registry: Option<String>,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let Spec::Release { name, range } = Spec::parse(&self.spec)? else {
            return Err(ProgramError::InfoNeedsName.into());
        };
        let registry = self.registry.as_deref();
        let info = info(
            session.context,
            &name,
            range.as_ref(),
            registry,
            session.diagnostics,
        )?;
        session.finish(&info)
    }
}

impl Report for Info {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let release = &self.release;
        terminal.stdout(&[(BOLD, &format!("{} {}", release.name, release.version))]);
        terminal.stdout(&[(PLAIN, &format!("{}\n", release.description))]);
        let dependencies = release
            .dependencies
            .iter()
            .map(|(name, range)| format!("{name} {range}"));
        let origin = release
            .origin
            .iter()
            .flat_map(|origin| [&origin.url, &origin.path, &origin.commit]);
        let fields = [
            ("registry", self.registry.clone()),
            ("versions", join(self.versions.iter().map(describe_version))),
            ("locked", join(&self.locked)),
            ("published", release.published.to_string()),
            (
                "signed by",
                join(self.signed_by.iter().map(describe_signer)),
            ),
            ("license", join(&release.license)),
            ("tags", join(&release.tags)),
            ("dependencies", join(dependencies)),
            ("variables", join(&release.requires.env)),
            ("programs", join(&release.requires.bins)),
            ("one of", join(&release.requires.any_bins)),
            ("to get them", self.install_recipes.join("; ")),
            ("systems", join(&release.requires.os)),
            ("origin", join(origin.flatten())),
            ("size", format!("{} bytes", release.size)),
            ("sha256", release.sha256.to_string()),
        ];
        for (label, value) in fields {
            if !value.is_empty() {
                terminal.stdout(&[
                    (DIM, &format!("{label:14}")),
                    (PLAIN, &value.replace('\n', " ")),
                ]);
            }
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
