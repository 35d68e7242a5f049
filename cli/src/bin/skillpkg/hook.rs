//! The program as a hook. It is silent unless something changed or is wrong.

use std::path::Path;
use std::process::ExitCode;

use skillpkg::ops::SyncReport;
use skillpkg::ops::hook::{AgentSession, scope_to_restore};
use skillpkg::ops::install::{Install, install};
use skillpkg::{Code, Context, Diagnostics, Message, Result, Scope, ScopeKind};

use crate::changes::summary;
use crate::outcome::Outcome;
use crate::session::Session;
use crate::terminal::clean;

pub(crate) fn run(
    session: &mut Session,
    agent: Option<&str>,
    project: Option<&Path>,
) -> Result<ExitCode> {
    let machine = session.context.machine;
    let agent = agent.map(AgentSession::of).transpose()?;
    if let Some(agent) = &agent
        && let Err(error) = agent.add_shims(machine)
    {
        session.diagnostics.problem(error);
    }
    let mut report = SyncReport::default();
    if let Some(scope) = scope_to_restore(session.context, project) {
        match restore(session.context, &scope, session.diagnostics) {
            Ok(restored) => report = restored,
            Err(error) => session.diagnostics.problem(error),
        }
    }
    if session.wants_json() && agent.is_none() {
        return session.finish(&report);
    }

    let outcome = Outcome::of(session.diagnostics, machine);
    let mut lines = Vec::new();
    if !report.changes.is_empty() {
        lines.push(format!("skillpkg: {}", summary(&report)));
        if agent.as_ref().is_some_and(|it| !it.reloads_skills()) {
            lines.push("start a new session to use the change".to_owned());
        }
        lines.extend(outcome.pressing().map(|it| it.text.clone()));
    }
    if let Some(error) = outcome.error() {
        lines.push(format!(
            "skillpkg could not restore everything: {}",
            error.text
        ));
        lines.extend(hints(error, session).iter().map(|it| format!("hint: {it}")));
    }
    let message = clean(&lines.join("\n"));
    match agent {
        Some(agent) => session.answer(&agent.reply(&message)),
        None => session.tell(&message),
    }
    Ok(ExitCode::SUCCESS)
}

/// A failure's own hint may be to raise the time-out, which a hook does not heed.
fn hints(error: &Message, session: &Session) -> Vec<String> {
    if !matches!(error.code, Code::Network | Code::Io) {
        return error.hints.clone();
    }
    let install = session.context.machine.command("install --locked");
    vec![format!("run {install}, which waits longer than a hook")]
}

fn restore(context: Context, scope: &Scope, diagnostics: &mut Diagnostics) -> Result<SyncReport> {
    let client = &context.client.for_hook();
    let _cache = client.use_cache()?;
    let mut context = Context {
        client,
        scope,
        ..context
    };
    if scope.kind == ScopeKind::Project {
        context.project = Some(&scope.folder);
    }
    install(context, &Install::locked(), diagnostics)
}
