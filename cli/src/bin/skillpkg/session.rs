//! One run of one command: what it is given, and how its report is printed.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use serde::Serialize;
use skillpkg::ops::Confirm;
use skillpkg::{Context, Diagnostics, Machine, Manifest, Message, Policy, Result, Scope};
use skillpkg_registry::{Client, end_children, platform};

use crate::commands::Command;
use crate::errors::ProgramError;
use crate::outcome::Outcome;
use crate::progress::Bars;
use crate::settings::{self, Global};
use crate::terminal::{PLAIN, Terminal, clean};
use crate::{hook, interrupt};

/// An operation's result. Its JSON is its fields.
pub(crate) trait Report: Serialize {
    fn print(&self, terminal: &mut Terminal, machine: &Machine);
}

/// What to do where the user has a choice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Questions {
    Ask,
    /// `--yes`: take all that is offered.
    AssumeYes,
    /// Nobody is there to answer.
    Never,
}

pub(crate) struct Session<'a> {
    pub context: Context<'a>,
    pub diagnostics: &'a mut Diagnostics,
    pub questions: Questions,
    /// Whether `-g` was typed. The home folder has the user's scope without that too.
    pub is_global: bool,
    terminal: &'a mut Terminal,
    /// Whether the command changes anything, so that its report is due even after Ctrl-C.
    writes: bool,
}

impl Session<'_> {
    /// A path that the user typed.
    pub(crate) fn path(&self, typed: &str) -> PathBuf {
        self.context
            .machine
            .expand(typed, &self.context.machine.cwd)
    }

    /// Prints a report with the run's diagnostics, and returns the exit code.
    pub(crate) fn finish(&mut self, report: &impl Report) -> Result<ExitCode> {
        if !self.writes {
            self.context.client.checkpoint()?;
        }
        let outcome = Outcome::of(self.diagnostics, self.context.machine);
        if self.terminal.wants_json() {
            self.terminal.json(&outcome.to_json(report)?);
        } else {
            report.print(self.terminal, self.context.machine);
            outcome.print(self.terminal);
        }
        *self.diagnostics = Diagnostics::default();
        self.terminal.close().map_err(ProgramError::Stdout)?;
        Ok(outcome.exit_code())
    }

    pub(crate) fn wants_json(&self) -> bool {
        self.terminal.wants_json()
    }

    /// Prints the JSON that another program expects, in place of a report.
    pub(crate) fn print_json(&mut self, json: &str) {
        self.terminal.json(json);
        // The program has gone, and there is nobody to tell.
        self.terminal.close().ok();
    }

    /// Prints a message in place of a report, unless it is empty.
    pub(crate) fn stderr(&mut self, message: &str) {
        if !message.is_empty() {
            self.terminal.stderr(&[(PLAIN, &message)]);
        }
    }

    /// Who answers a question before a step that cannot be taken back, if anyone is to.
    pub(crate) fn confirm(&self) -> Option<Confirm<'static>> {
        match self.questions {
            Questions::Ask => Some(&ask),
            Questions::AssumeYes | Questions::Never => None,
        }
    }

    /// Prints the warnings so far, for a command that hands stdout over to another program.
    pub(crate) fn print_diagnostics(&mut self) {
        let diagnostics = std::mem::take(self.diagnostics);
        Outcome::of(&diagnostics, self.context.machine).print(self.terminal);
    }

    /// Becomes a skill's script.
    pub(crate) fn hand_over(&mut self, command: std::process::Command) -> Result<ExitCode> {
        self.print_diagnostics();
        let program = command.get_program().into();
        let cause = platform::hand_over(command);
        Err(ProgramError::DidNotStart { program, cause }.into())
    }
}

pub(crate) fn run(command: Command, global: &Global) -> ExitCode {
    let mut terminal = Terminal::new(global.output());
    let machine = match settings::machine(global) {
        Ok(machine) => machine,
        Err(error) => return Outcome::failed(error.describe()).print_failure(&mut terminal),
    };
    let hooks_agent = command.agent_of_hook().map(str::to_owned);
    let mut diagnostics = Diagnostics::default();
    let error = match run_on(&machine, command, global, &mut terminal, &mut diagnostics) {
        Ok(code) => return code,
        Err(error) => error,
    };
    // An agent shows only what is in its hook's reply.
    if !terminal.wants_json()
        && let Some(reply) =
            hooks_agent.and_then(|it| hook::reply_to_failure(&it, &error, &machine))
    {
        terminal.json(&reply);
    }
    diagnostics.problem(error);
    Outcome::of(&diagnostics, &machine).print_failure(&mut terminal)
}

fn run_on(
    machine: &Machine,
    command: Command,
    global: &Global,
    terminal: &mut Terminal,
    diagnostics: &mut Diagnostics,
) -> Result<ExitCode> {
    let output = global.output();
    let interactive =
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && !output.json;
    let mut user = None;
    if command.may_use_network() {
        user = Some(Manifest::load(&Scope::user(machine).manifest_path())?);
    }
    let settings = settings::settings(global, machine, user.as_ref(), interactive)?;
    if !command.hands_over() {
        interrupt::catch(&settings.interrupt, output)?;
    }
    let client = Client::new(settings, Arc::new(Bars::new(output)));
    let _cache = if command.needs_cache() {
        client.use_cache()?
    } else {
        None
    };

    let project = Scope::project(machine, command.creates_manifest());
    let scope = match &project {
        Some(project) if !global.global => project.clone(),
        _ => Scope::user(machine),
    };
    if project.is_none() && !global.global && command.is_about_a_scope() {
        diagnostics.note(ProgramError::NoProjectInHome);
    }
    let paths = |typed: &[String]| -> Vec<PathBuf> {
        let expand = |path: &String| machine.expand(path, &machine.cwd);
        typed.iter().map(expand).collect()
    };
    let roots = paths(&global.roots);
    if !global.policies.is_empty() && command.starts_later_runs() {
        return Err(ProgramError::PolicyWouldBeLost.into());
    }
    if matches!(command, Command::Exec(_)) && (global.global || !roots.is_empty()) {
        diagnostics.warn(ProgramError::ScopeWouldBeLost);
    }
    let policies = Policy::load_all(machine, &paths(&global.policies))?;
    let context = Context {
        machine,
        client: &client,
        scope: &scope,
        project: project.as_ref().map(|project| project.folder.as_path()),
        roots: &roots,
        policies: &policies,
    };
    let questions = if global.yes {
        Questions::AssumeYes
    } else if interactive {
        Questions::Ask
    } else {
        Questions::Never
    };
    let writes = command.writes();
    let result = command.run(&mut Session {
        context,
        diagnostics,
        questions,
        is_global: global.global,
        terminal,
        writes,
    });
    if client.settings.interrupt.is_requested() {
        end_children();
    }
    result
}

/// Shows what is at stake, and asks. Anything but a yes stops the command.
fn ask(facts: &[Message], question: &str) -> Result<()> {
    let terminal = dialoguer::console::Term::stderr();
    for fact in facts {
        terminal.write_line(&clean(&fact.text))?;
    }
    let prompt = dialoguer::Confirm::new().with_prompt(clean(question));
    let answer = prompt.default(false).wait_for_newline(true).interact_opt();
    // The prompt hides the cursor, and does not show it again when it is interrupted.
    terminal.show_cursor()?;
    if unless_interrupted(answer)?.flatten() != Some(true) {
        return Err(ProgramError::Declined.into());
    }
    Ok(())
}

/// The answer to a prompt, or `None` after Ctrl-C.
pub(crate) fn unless_interrupted<T>(answer: dialoguer::Result<T>) -> io::Result<Option<T>> {
    match answer.map_err(io::Error::from) {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(None),
        other => other.map(Some),
    }
}
