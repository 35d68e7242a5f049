use std::process::ExitCode;

use clap::ValueEnum;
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
        let mut command = crate::help::command();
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
    add_sections(&mut page, program, "SKILLPKG")?;
    Ok(page)
}

fn add_sections(page: &mut Vec<u8>, parent: &clap::Command, title: &str) -> std::io::Result<()> {
    for command in parent
        .get_subcommands()
        .filter(|it| it.get_name() != "help")
    {
        let title = format!("{title} {}", command.get_name().to_uppercase());
        let man = Man::new(command.clone());
        let mut section = Vec::new();
        man.render_description_section(&mut section)?;
        man.render_options_section(&mut section)?;
        let section = String::from_utf8_lossy(&section)
            .replacen(".SH DESCRIPTION", &format!(".SH \"{title}\""), 1)
            .replacen(".SH OPTIONS", ".PP", 1);
        page.extend(section.bytes());
        add_sections(page, command, &title)?;
    }
    Ok(())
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
