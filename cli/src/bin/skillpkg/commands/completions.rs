use std::process::ExitCode;

use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;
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
        let (mut command, mut text) = (crate::Arguments::command(), Vec::new());
        match Shell::from_str(&self.shell, false) {
            Ok(shell) => clap_complete::generate(shell, &mut command, "skillpkg", &mut text),
            Err(_) => {
                clap_mangen::Man::new(command.clone()).render(&mut text)?;
                for inner in command.get_subcommands() {
                    let mut options = Vec::new();
                    clap_mangen::Man::new(inner.clone()).render_options_section(&mut options)?;
                    let heading = format!(".SH \"SKILLPKG {}\"", inner.get_name().to_uppercase());
                    text.extend(
                        String::from_utf8_lossy(&options)
                            .replacen(".SH OPTIONS", &heading, 1)
                            .bytes(),
                    );
                }
            }
        }
        session.finish(&Script {
            text: String::from_utf8_lossy(&text).into_owned(),
        })
    }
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
