use std::process::ExitCode;

use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;
use skillpkg::{Machine, Result};

use crate::session::{Report, Session};
use crate::terminal::Terminal;

/// Print completions for a shell, or the man page
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg completions bash > ~/.local/share/bash-completion/completions/skillpkg
  skillpkg completions man > ~/.local/share/man/man1/skillpkg.1")]
pub(crate) struct Args {
    #[arg(value_parser = ["bash", "elvish", "fish", "powershell", "zsh", "man"])]
    shell: String,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let mut command = crate::Arguments::command();
        let mut text = Vec::new();
        match Shell::from_str(&self.shell, false) {
            Ok(shell) => clap_complete::generate(shell, &mut command, "skillpkg", &mut text),
            Err(_not_a_shell) => text = man_page(&command)?,
        }
        let text = String::from_utf8_lossy(&text).into_owned();
        session.finish(&Script { text })
    }
}

/// One page, with a section for each command's options.
fn man_page(program: &clap::Command) -> std::io::Result<Vec<u8>> {
    let mut page = Vec::new();
    Man::new(program.clone()).render(&mut page)?;
    for command in program.get_subcommands() {
        let mut options = Vec::new();
        Man::new(command.clone()).render_options_section(&mut options)?;
        let heading = format!(".SH \"SKILLPKG {}\"", command.get_name().to_uppercase());
        let section = String::from_utf8_lossy(&options).replacen(".SH OPTIONS", &heading, 1);
        page.extend(section.bytes());
    }
    Ok(page)
}

#[derive(serde::Serialize)]
struct Script {
    text: String,
}

impl Report for Script {
    fn print(&self, terminal: &mut Terminal, _: &Machine) {
        terminal.raw(self.text.as_bytes());
    }
}
