use std::process::ExitCode;

use skillpkg::ops::list::{ListedSkill, Listing, list};
use skillpkg::{Machine, Result, plural};
use skillpkg_index_format::Version;

use crate::session::{Report, Session};
use crate::terminal::{BOLD, CYAN, DIM, PLAIN, Terminal, YELLOW};
use crate::width::{brief, pad, widest};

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
        let version = |skill: &ListedSkill| {
            skill
                .version
                .as_ref()
                .map_or("-".to_owned(), Version::to_string)
        };
        let names = widest(self.skills.iter().map(|skill| &skill.name)).min(40);
        let versions = self
            .skills
            .iter()
            .map(|skill| version(skill).len())
            .max()
            .unwrap_or(0);
        let room = terminal.room(names + versions + 6);
        for root in &self.roots {
            terminal.stdout(&[
                (CYAN, &machine.show(&root.path)),
                (DIM, &if root.exists { "" } else { " (missing)" }),
            ]);
            root.notes
                .iter()
                .for_each(|note| terminal.stdout(&[(YELLOW, &format!("  note: {note}"))]));
            for skill in self.skills.iter().filter(|skill| skill.root == root.path) {
                let (name, version) = (
                    format!("  {}  ", pad(&brief(&skill.name, 200), names)),
                    format!("{:versions$}  ", version(skill)),
                );
                terminal.stdout(&[
                    (BOLD, &name),
                    (PLAIN, &version),
                    (DIM, &brief(&skill.description, room)),
                ]);
                for (style, detail) in details(skill, machine) {
                    terminal.stdout(&[(style, &format!("    {detail}"))]);
                }
            }
        }
        let hand_made = match self.skills.iter().filter(|skill| !skill.managed).count() {
            0 => String::new(),
            count => format!(" ({count} not installed by skillpkg)"),
        };
        let count = plural(self.skills.len(), "skill");
        terminal.status(&[(
            PLAIN,
            &format!(
                "{count}{hand_made}; descriptions cost about {} of prompt",
                plural(self.prompt_tokens, "token")
            ),
        )]);
    }
}

/// What there is to say of a skill beyond its name and description.
pub(super) fn details(skill: &ListedSkill, machine: &Machine) -> Vec<(anstyle::Style, String)> {
    let mut lines = Vec::new();
    for copy in &skill.shadows {
        let version = copy
            .version
            .as_ref()
            .map_or("no version".to_owned(), Version::to_string);
        let verb = if copy.loaded == Some(false) {
            "shadows"
        } else {
            "also in"
        };
        let (style, same) = if copy.identical {
            (DIM, "identical")
        } else {
            (YELLOW, "differs")
        };
        lines.push((
            style,
            format!("{verb} {} ({version}, {same})", machine.show(&copy.path)),
        ));
    }
    if let Some(state) = &skill.environment {
        lines.push((
            if state.readiness == skillpkg::ops::Readiness::Ready {
                DIM
            } else {
                YELLOW
            },
            format!("environment: {state}"),
        ));
    }
    if !skill.missing_config.is_empty() {
        lines.push((
            YELLOW,
            format!("missing config: {}", skill.missing_config.join(", ")),
        ));
    }
    lines.extend(
        skill
            .notes
            .iter()
            .map(|note| (DIM, format!("note: {}", brief(note, 300)))),
    );
    lines
}
