//! The `skillpkg` program: arguments and variables in, text or JSON and an exit code out.

mod changes;
mod commands;
mod errors;
mod hook;
mod interrupt;
mod outcome;
mod picker;
mod progress;
mod review;
mod session;
mod settings;
mod shim;
mod terminal;
mod width;

use std::process::ExitCode;

use clap::Parser;
use skillpkg::{Code, Message};
use skillpkg_registry::platform;

use crate::commands::Command;
use crate::outcome::Outcome;
use crate::settings::Global;
use crate::terminal::Terminal;

/// glibc before 2.38 often cannot reuse an aligned block, and each file that is zipped needs one of
/// 300 KB. With it, some runs that packed thousands of files kept all of those.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A package manager for AI agents' skills, with any git repository as the registry
#[derive(Parser)]
#[command(
    name = "skillpkg",
    bin_name = "skillpkg",
    version,
    max_term_width = 100
)]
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
    platform::with_usual_stack(run)
}

fn run() -> ExitCode {
    if let Some(call) = settings::shim_call() {
        return shim::run(call);
    }
    let wants_json = std::env::args_os().any(|word| word == "--json");
    let fail =
        |message| Outcome::failed(message).print_failure(&mut Terminal::new(wants_json, false));
    let parsed = Arguments::try_parse();
    let takes_any_text = parsed.as_ref().is_ok_and(|it| it.command.takes_any_text());
    if !takes_any_text && let Some(message) = misquoted_path() {
        return fail(message);
    }
    match parsed {
        // Whatever goes wrong in a hook, the session or the checkout goes on.
        Ok(Arguments { command, global }) if command.is_hook() => {
            session::run(command, &global);
            ExitCode::SUCCESS
        }
        Ok(Arguments { command, global }) => session::run(command, &global),
        Err(error) if error.use_stderr() && wants_json => fail(usage_message(&error)),
        Err(error) => error.exit(),
    }
}

fn misquoted_path() -> Option<Message> {
    let mut words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let word = words.find(|word| platform::has_lost_its_closing_quote(word))?;
    let text = format!("the argument `{word}` has a `\"`, which no path can have");
    Some(Message::new(Code::Usage, text).hint("leave out the `\\` before the closing quote"))
}

/// clap's own message, without the usage that follows it.
fn usage_message(error: &clap::Error) -> Message {
    let text = error.to_string();
    let first_paragraph = text.split("\n\n").next().unwrap_or_default();
    Message::new(Code::Usage, first_paragraph.trim_start_matches("error: "))
        .hint("see `skillpkg --help`")
}
