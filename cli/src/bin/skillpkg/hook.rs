//! The program as a hook. It is silent unless something changed or is wrong.

use std::path::PathBuf;
use std::process::ExitCode;

use skillpkg::ops::SyncReport;
use skillpkg::ops::hook::{AgentSession, scopes_to_restore};
use skillpkg::ops::install::{Install, install};
use skillpkg::{Code, Context, Diagnostics, Error, Machine, Result, Scope, ScopeKind, some_of};
use skillpkg_registry::platform::shell_word;

use crate::changes::{backup_line, summary};
use crate::outcome::Outcome;
use crate::session::Session;
use crate::terminal::clean;

pub(crate) fn run(
    session: &mut Session,
    agent: Option<&str>,
    projects: &[PathBuf],
) -> Result<ExitCode> {
    let context = Context {
        client: &session.context.client.for_hook(),
        ..session.context
    };
    let machine = context.machine;
    let agent = agent.map(AgentSession::of).transpose()?;
    let mut lines = Vec::new();
    if let Some(agent) = &agent
        && let Err(error) = agent.add_shims(machine)
    {
        lines.push(format!("skillpkg: {}", error.describe(machine).text));
    }
    let mut all = SyncReport::default();
    for scope in scopes_to_restore(context, projects) {
        let mut diagnostics = Diagnostics::default();
        let report = restore(context, &scope, &mut diagnostics).unwrap_or_else(|error| {
            diagnostics.problem(error);
            SyncReport::default()
        });
        lines.extend(describe(machine, &scope, &report, &diagnostics));
        session.diagnostics.append(diagnostics);
        all.changes.extend(report.changes);
        all.backups.extend(report.backups);
        all.locked += report.locked;
    }
    match agent {
        Some(agent) => {
            if !all.changes.is_empty() && !agent.reloads_skills() {
                lines.push("hint: start a new session to use the change".to_owned());
            }
            session.print_json(&agent.reply(&clean(&lines.join("\n"))));
        }
        None if session.wants_json() => return session.finish(&all),
        None => session.stderr(&lines.join("\n")),
    }
    Ok(ExitCode::SUCCESS)
}

/// For a failure before anything could be restored. It is `None` for an agent that has no hooks.
pub(crate) fn reply_to_failure(agent: &str, error: &Error, machine: &Machine) -> Option<String> {
    let cause = error.describe(machine).text;
    let text = format!("skillpkg could not restore anything: {cause}");
    Some(AgentSession::of(agent).ok()?.reply(&clean(&text)))
}

fn restore(context: Context, scope: &Scope, diagnostics: &mut Diagnostics) -> Result<SyncReport> {
    let _cache = context.client.use_cache()?;
    let mut context = Context { scope, ..context };
    if scope.kind == ScopeKind::Project {
        context.project = Some(&scope.folder);
    }
    install(context, &Install::for_hook(), diagnostics)
}

/// What there is to say of one scope.
fn describe(
    machine: &Machine,
    scope: &Scope,
    report: &SyncReport,
    diagnostics: &Diagnostics,
) -> Vec<String> {
    let mut who = "skillpkg".to_owned();
    let mut install = "install --locked".to_owned();
    if scope.kind == ScopeKind::Project && !machine.cwd.starts_with(&scope.folder) {
        who += &format!(" in {}", machine.show(&scope.folder));
        install += &format!(" -C {}", shell_word(&scope.folder.to_string_lossy()));
    }
    let outcome = Outcome::of(diagnostics, machine);
    let mut lines = Vec::new();
    if !report.changes.is_empty() {
        let names = some_of(report.changes.iter().map(|change| &change.name));
        lines.push(format!("{who}: {} ({names})", summary(report)));
        lines.extend(outcome.warnings().map(|it| it.text.clone()));
    }
    lines.extend(report.backups.iter().map(|it| backup_line(it, machine)));
    if let Some(error) = outcome.error() {
        lines.push(format!(
            "{who} could not restore everything: {}",
            error.text
        ));
        // A failure's own hint may name a flag or a time-out that a hook does not take.
        let install = machine.command(&install);
        lines.push(match error.code {
            Code::Network | Code::Io => format!("hint: run {install}, which waits longer"),
            _ => format!("hint: run {install} to see what to do"),
        });
    }
    lines
}
