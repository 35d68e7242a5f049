//! The `skillpkg` program: arguments and variables in, text or JSON and an exit code out.

mod changes;
mod commands;
mod errors;
mod help;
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
use crate::errors::StartError;
use crate::outcome::Outcome;
use crate::settings::Global;
use crate::terminal::{Output, Terminal};

/// glibc before 2.38 often cannot reuse an aligned block, and each file that is zipped needs one of
/// 300 KB. With it, some runs that packed thousands of files kept all of those.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A package manager for AI agents' skills, with any git repository as the registry
#[derive(Parser)]
#[command(name = "skillpkg", bin_name = "skillpkg", version, max_term_width = 80)]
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
    let output = Output {
        json: std::env::args_os().any(|word| word == "--json"),
        ..Output::default()
    };
    let fail = |message| Outcome::failed(message).print_failure(&mut Terminal::new(output));
    let parsed = Arguments::try_parse();
    let takes_any_text = parsed.as_ref().is_ok_and(|it| it.command.takes_any_text());
    if !takes_any_text && let Some(word) = misquoted_path() {
        return fail(StartError::MisquotedPath(word).describe());
    }
    match parsed {
        // Whatever goes wrong in a hook, the session or the checkout goes on.
        Ok(Arguments { command, global }) if command.is_hook() => {
            session::run(command, &global);
            ExitCode::SUCCESS
        }
        Ok(Arguments { command, global }) => session::run(command, &global),
        Err(error) if error.use_stderr() && output.json => fail(usage_message(&error)),
        Err(error) => help::improve(error).exit(),
    }
}

fn misquoted_path() -> Option<String> {
    let mut words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    words.find(|word| platform::has_lost_its_closing_quote(word))
}

/// clap's own message, without the usage that follows it.
fn usage_message(error: &clap::Error) -> Message {
    let text = error.to_string();
    let first_paragraph = text.split("\n\n").next().unwrap_or_default();
    Message::new(Code::Usage, first_paragraph.trim_start_matches("error: "))
        .hint("see `skillpkg --help`")
}
