use std::process::ExitCode;

use skillpkg::ops::new::{Created, Template, new};
use skillpkg::{Machine, Result};
use skillpkg_index_format::Name;

use crate::session::{Report, Session};
use crate::terminal::{BOLD, PLAIN, Terminal};

/// Make a skill from a template
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg new release-notes --template python")]
pub(crate) struct Args {
    name: Name,
    /// What the skill starts with
    #[arg(short, long, value_enum, default_value_t = Kind::Plain)]
    template: Kind,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let template = match self.template {
            Kind::Plain => Template::Plain,
            Kind::Python => Template::Python,
            Kind::Node => Template::Node,
            Kind::AgentCode => Template::AgentCode,
            Kind::Bundle => Template::Bundle,
        };
        session.finish(&new(&session.context.machine.cwd, &self.name, template)?)
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Plain,
    Python,
    Node,
    AgentCode,
    Bundle,
}

impl Report for Created {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        let folder = machine.show(&self.path);
        terminal.status(&[
            (BOLD, &format!("Made {folder}")),
            (PLAIN, &format!(" with {}", self.files.join(", "))),
        ]);
        let install = machine.command(&format!("install ./{folder}"));
        let next = format!("Write its description, then try it with {install}");
        terminal.status(&[(PLAIN, &next)]);
    }
}
