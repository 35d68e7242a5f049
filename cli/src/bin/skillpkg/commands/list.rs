use std::process::ExitCode;

use anstyle::Style;
use skillpkg::ops::list::{ListedSkill, Listing, Shadowed, list};
use skillpkg::{Machine, Result, plural, some_of, version_label};
use skillpkg_index_format::Version;

use crate::session::{Report, Session};
use crate::terminal::{BOLD, CYAN, DIM, PLAIN, Terminal, YELLOW};
use crate::width::{brief, pad, widest};

/// A longer name does not widen the column for the others.
const MAX_NAME_WIDTH: usize = 40;

/// List the installed skills, and the copies that they shadow
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg list
  skillpkg list --agent claude-code --json")]
pub(crate) struct Args {
    /// Use this agent's roots, order and rule
    #[arg(short, long)]
    agent: Option<String>,
}

impl Args {
    pub(crate) fn run(self, session: &mut Session) -> Result<ExitCode> {
        let listing = list(session.context, self.agent.as_deref(), session.diagnostics)?;
        session.finish(&listing)
    }
}

impl Report for Listing {
    fn print(&self, terminal: &mut Terminal, machine: &Machine) {
        let mut rows = Vec::from_iter(
            self.skills
                .iter()
                .map(|it| (it.name.clone(), version_of(it))),
        );
        rows.extend(
            self.bundles
                .iter()
                .map(|it| (it.name.to_string(), it.version.to_string())),
        );
        rows.extend(
            self.off
                .iter()
                .map(|it| (it.name.to_string(), it.version.to_string())),
        );
        let names = widest(rows.iter().map(|(name, _)| name)).min(MAX_NAME_WIDTH);
        let versions = widest(rows.iter().map(|(_, version)| version));
        let room = terminal.room(names + versions + 6);
        let row = |terminal: &mut Terminal, name: &str, version: &str, text: &str| {
            let name = format!("  {}  ", pad(&brief(name, 200), names));
            let version = format!("{version:versions$}  ");
            terminal.stdout(&[(BOLD, &name), (PLAIN, &version), (DIM, &brief(text, room))]);
        };
        for root in &self.roots {
            let missing = if root.exists { "" } else { " (missing)" };
            terminal.stdout(&[(CYAN, &machine.show(&root.path)), (DIM, &missing)]);
            for note in &root.notes {
                terminal.stdout(&[(YELLOW, &format!("  note: {note}"))]);
            }
            for skill in self.skills.iter().filter(|skill| skill.root == root.path) {
                row(
                    terminal,
                    &skill.name,
                    &version_of(skill),
                    &skill.description,
                );
                for (style, detail) in details(skill, machine) {
                    terminal.stdout(&[(style, &format!("    {detail}"))]);
                }
            }
        }
        if !self.bundles.is_empty() {
            terminal.stdout(&[(CYAN, &"bundles")]);
        }
        for bundle in &self.bundles {
            row(
                terminal,
                bundle.name.as_str(),
                &bundle.version.to_string(),
                &some_of(&bundle.skills),
            );
        }
        if !self.off.is_empty() {
            terminal.stdout(&[(CYAN, &"off")]);
        }
        for skill in &self.off {
            row(
                terminal,
                skill.name.as_str(),
                &skill.version.to_string(),
                &skill.reason.to_string(),
            );
        }
        terminal.status(&[(PLAIN, &summary(self))]);
    }
}

fn version_of(skill: &ListedSkill) -> String {
    let version = skill.version.as_ref();
    version.map_or("-".to_owned(), Version::to_string)
}

fn summary(listing: &Listing) -> String {
    let mut skills = plural(listing.skills.len(), "skill");
    let is_hand_made = |skill: &&ListedSkill| !skill.managed && skill.linked_to.is_none();
    let hand_made = listing.skills.iter().filter(is_hand_made).count();
    if hand_made > 0 {
        skills += &format!(" ({hand_made} not installed by skillpkg)");
    }
    if !listing.off.is_empty() {
        skills += &format!(", and {} off", listing.off.len());
    }
    let tokens = plural(listing.prompt_tokens, "token");
    format!("{skills}; descriptions cost about {tokens} of prompt")
}

/// What there is to say of a skill beyond its name and description.
pub(super) fn details(skill: &ListedSkill, machine: &Machine) -> Vec<(Style, String)> {
    let mut lines = Vec::new();
    if let Some(name) = &skill.alias_of {
        lines.push((DIM, format!("alias of {}", brief(name, 200))));
    }
    if skill.patched {
        lines.push((DIM, "patched".to_owned()));
    }
    if let Some(folder) = &skill.linked_to {
        lines.push((YELLOW, format!("linked to {}", machine.show(folder))));
    }
    for copy in &skill.shadows {
        lines.push(other_copy(copy, machine));
    }
    if let Some(state) = &skill.environment {
        let style = if state.is_ready() { DIM } else { YELLOW };
        lines.push((style, format!("environment: {state}")));
    }
    if !skill.missing_config.is_empty() {
        let missing = skill.missing_config.iter().map(ToString::to_string);
        let missing = missing.collect::<Vec<_>>().join(", ");
        lines.push((YELLOW, format!("missing config: {missing}")));
    }
    let (optional, needed): (Vec<_>, Vec<_>) = skill.undeclared.iter().partition(|it| it.optional);
    if let Some(command) = &skill.undeclared_hint {
        let needed = some_of(needed);
        lines.push((
            YELLOW,
            format!("undeclared imports: {needed}; run {command}"),
        ));
    }
    if !optional.is_empty() {
        let optional = some_of(optional);
        lines.push((DIM, format!("undeclared optional imports: {optional}")));
    }
    for note in &skill.notes {
        lines.push((DIM, format!("note: {}", brief(note, 300))));
    }
    lines
}

fn other_copy(copy: &Shadowed, machine: &Machine) -> (Style, String) {
    let verb = match copy.loaded {
        Some(false) => "shadows",
        Some(true) | None => "also in",
    };
    let path = machine.show(&copy.path);
    let version = version_label(copy.version.as_ref());
    if copy.identical {
        (DIM, format!("{verb} {path} ({version}, identical)"))
    } else {
        (YELLOW, format!("{verb} {path} ({version}, differs)"))
    }
}
