use std::process::ExitCode;

use skillpkg::ops::Selection;
use skillpkg::ops::pack::{Pack, PackReport, pack};
use skillpkg::{Machine, Result, plural};
use skillpkg_index_format::{Name, Version};

use crate::session::{Report, Session};
use crate::terminal::{PLAIN, Terminal};

/// Write each skill as <name>-<version>.zip
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg pack ./pdf --version 1.0.0
  skillpkg pack ./hello_world --wrap --out dist")]
pub(crate) struct Args {
    /// A skill, a folder of skills, an archive or a repository
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<String>,
    #[command(flatten)]
    options: Options,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    out: String,
    /// Put the skill in a folder inside the zip, as Agent Code's users share it
    #[arg(long)]
    wrap: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let request = Pack {
            selection: self.options.select(self.paths),
            out: session.path(&self.out),
            wrap: self.wrap,
            dry_run: self.dry_run.into(),
        };
        let report = pack(session.context, &request, session.diagnostics)?;
        session.finish(&report)
    }
}

#[derive(clap::Args)]
pub(super) struct Options {
    /// Take only this skill of those found (repeatable)
    #[arg(short, long = "skill", value_name = "NAME", value_delimiter = ',')]
    skills: Vec<String>,
    /// Use this name, not the skill's own
    #[arg(long)]
    name: Option<Name>,
    /// Use this version, not the skill's own
    #[arg(long, value_parser = Version::lenient)]
    version: Option<Version>,
    /// Go on even if a file looks as if it holds a key or token
    #[arg(long)]
    allow_secrets: bool,
}

impl Options {
    pub(super) fn select(self, paths: Vec<String>) -> Selection {
        Selection {
            paths,
            skills: self.skills,
            name: self.name,
            version: self.version,
            allow_secrets: self.allow_secrets,
        }
    }
}

impl Report for PackReport {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        for archive in &self.archives {
            terminal.stdout(&[(PLAIN, &machine.show(&archive.path))]);
        }
        let verb = if self.dry_run { "Would pack" } else { "Packed" };
        terminal.summary(&format!("{verb} {}", plural(self.archives.len(), "skill")));
    }
}
