use std::process::ExitCode;

use skillpkg::ops::Spec;
use skillpkg::ops::lookup::{Info, info};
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
        session.finish(&info(session.context, &name, range.as_ref(), self.registry.as_deref())?)
    }
}

impl Report for Info {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        let release = &self.release;
        terminal.stdout(&[(BOLD, &format!("{} {}", release.name, release.version))]);
        terminal.stdout(&[(PLAIN, &format!("{}\n", release.description))]);
        let join = |items: &mut dyn Iterator<Item = String>| items.collect::<Vec<_>>().join(", ");
        let versions =
            join(&mut self.versions.iter().map(|listed| match (listed.status, &listed.reason) {
                (Status::Active, _) => listed.version.to_string(),
                (status, None) => format!("{} ({status})", listed.version),
                (status, Some(reason)) => format!("{} ({status}: {reason})", listed.version),
            }));
        let signers = join(&mut self.signed_by.iter().map(|key| match &key.signer {
            Some(comment) => format!("{} {comment} (a listed signer)", key.fingerprint),
            None => key.fingerprint.clone(),
        }));
        let origin = release
            .origin
            .iter()
            .flat_map(|origin| [&origin.url, &origin.path, &origin.commit])
            .flatten();
        for (label, value) in [
            ("registry", self.registry.clone()),
            ("versions", versions),
            ("locked", join(&mut self.locked.iter().map(ToString::to_string))),
            ("published", release.published.to_string()),
            ("signed by", signers),
            ("license", release.license.clone().unwrap_or_default()),
            ("tags", release.tags.join(", ")),
            (
                "dependencies",
                join(
                    &mut release.dependencies.iter().map(|(name, range)| format!("{name} {range}")),
                ),
            ),
            ("variables", release.requires.env.join(", ")),
            ("programs", release.requires.bins.join(", ")),
            ("one of", release.requires.any_bins.join(", ")),
            ("to get them", self.install_recipes.join("; ")),
            ("systems", release.requires.os.join(", ")),
            ("origin", join(&mut origin.cloned())),
            ("size", format!("{} bytes", release.size)),
            ("sha256", release.sha256.to_string()),
        ] {
            if !value.is_empty() {
                terminal
                    .stdout(&[(DIM, &format!("{label:14}")), (PLAIN, &value.replace('\n', " "))]);
            }
        }
    }
}
