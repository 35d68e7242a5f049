//! The `skillpkg` program: arguments and variables in, text or JSON and an exit code out.

mod changes;
mod commands;
mod progress;
mod settings;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use skillpkg::{Code, Error};

use crate::commands::Command;
use crate::settings::Global;
use crate::terminal::Terminal;

/// A package manager for AI agents' skills, with any git repository as the registry
#[derive(Parser)]
#[command(name = "skillpkg", version, max_term_width = 100)]
#[command(after_help = "Examples:
  skillpkg install weekly-report          Add a skill to this project
  skillpkg install --locked               Restore exactly what the lockfile pins
  skillpkg list --agent claude-code       See what an agent will load
  skillpkg publish skills/ --bump patch   Release the skills that changed")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

fn main() -> ExitCode {
    let Arguments { command, global } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let text = error.to_string();
            let message =
                text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let error = Error::new(Code::Usage, message).hint("see `skillpkg --help`");
            return Terminal::new(true, false).fail(Vec::new(), error);
        }
        Err(error) => error.exit(),
    };
    let mut terminal = Terminal::new(global.json, global.quiet);
    settings::with_context(&global, command, |command, session| {
        command.run(&session, &mut terminal)
    })
    .unwrap_or_else(|(notes, error)| terminal.fail(notes, error))
}

/// The exit code for an error.
fn exit_code(error: &Error) -> ExitCode {
    ExitCode::from(match error.code {
        code if code.is_integrity() => 3,
        Code::Usage => 2,
        Code::Interrupted => 130,
        _ => 1,
    })
}
