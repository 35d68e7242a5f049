use std::process::ExitCode;

use anstyle::Style;
use skillpkg::ops::list::{ListedSkill, Listing, Shadowed, list};
use skillpkg::ops::{BudgetReport, RootReport};
use skillpkg::{Machine, Result, plural, some_of, version_label};
use skillpkg_index_format::{Name, Version};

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
        let columns = Columns::of(self, terminal);
        for root in &self.roots {
            terminal.stdout(&[(CYAN, &machine.show(&root.path)), (DIM, &remark_on(root))]);
            for note in &root.notes {
                terminal.stdout(&[(YELLOW, &format!("  note: {note}"))]);
            }
            let is_here = |it: &&ListedSkill| it.root == root.path && it.plugin == root.plugin;
            for skill in self.skills.iter().filter(is_here) {
                columns.print(terminal, &Row::of(skill));
                for (style, detail) in details(skill, machine) {
                    terminal.stdout(&[(style, &format!("    {detail}"))]);
                }
            }
        }
        for (heading, rows) in other_rows(self) {
            if !rows.is_empty() {
                terminal.stdout(&[(CYAN, &heading)]);
            }
            for row in rows {
                columns.print(terminal, &row);
            }
        }
        terminal.status(&[(PLAIN, &summary(self))]);
        if let Some(budget) = &self.budget {
            let style = if budget.is_exceeded() { YELLOW } else { PLAIN };
            terminal.status(&[(style, &describe_budget(budget))]);
        }
    }
}

struct Row {
    name: String,
    version: String,
    cost: String,
    text: String,
}

impl Row {
    fn of(skill: &ListedSkill) -> Self {
        Self {
            name: skill.name.clone(),
            version: version_of(skill),
            cost: match skill.cost {
                Some(_) if !skill.loaded => "not sent".to_owned(),
                Some(cost) => format!("{cost} chars"),
                None => String::new(),
            },
            text: skill.description.clone(),
        }
    }
}

/// What is locked and has no folder, under its headings.
fn other_rows(listing: &Listing) -> [(&'static str, Vec<Row>); 2] {
    let row = |name: &Name, version: &Version, text: String| Row {
        name: name.to_string(),
        version: version.to_string(),
        cost: String::new(),
        text,
    };
    let bundles = listing.bundles.iter();
    let bundles = bundles.map(|it| row(&it.name, &it.version, some_of(&it.skills)));
    let off = listing.off.iter();
    let off = off.map(|it| row(&it.name, &it.version, it.reason.to_string()));
    [("bundles", bundles.collect()), ("off", off.collect())]
}

/// The widths of a row's parts.
struct Columns {
    name: usize,
    version: usize,
    /// The room for a description, and the most that one takes.
    text: usize,
    longest: usize,
    cost: usize,
}

impl Columns {
    fn of(listing: &Listing, terminal: &Terminal) -> Self {
        let mut rows: Vec<Row> = listing.skills.iter().map(Row::of).collect();
        rows.extend(other_rows(listing).into_iter().flat_map(|(_, rows)| rows));
        let name = widest(rows.iter().map(|row| &row.name)).min(MAX_NAME_WIDTH);
        let version = widest(rows.iter().map(|row| &row.version));
        let cost = widest(rows.iter().map(|row| &row.cost));
        let text = terminal.room(name + version + cost + 6);
        let longest = widest(rows.iter().map(|row| brief(&row.text, text)));
        Self {
            name,
            version,
            text,
            longest,
            cost,
        }
    }

    fn print(&self, terminal: &mut Terminal, row: &Row) {
        let name = format!("  {}  ", pad(&brief(&row.name, 200), self.name));
        let version = pad(&row.version, self.version + 2);
        let mut text = brief(&row.text, self.text);
        if !row.cost.is_empty() {
            text = format!("{}  {:>2$}", pad(&text, self.longest), row.cost, self.cost);
        }
        terminal.stdout(&[(BOLD, &name), (PLAIN, &version), (DIM, &text)]);
    }
}

pub(super) fn remark_on(root: &RootReport) -> String {
    match &root.plugin {
        Some(id) => format!(" (plugin {})", brief(id, 200)),
        None if root.exists => String::new(),
        None => " (missing)".to_owned(),
    }
}

pub(super) fn describe_budget(budget: &BudgetReport) -> String {
    let used = budget.used;
    let mut text = match budget.limit {
        Some(limit) if budget.is_exceeded() => {
            format!("the list of skills takes about {used} characters, over its budget of {limit}")
        }
        Some(limit) => format!("the list of skills takes about {used} of {limit} characters"),
        None if budget.known => {
            format!("the list of skills takes about {used} characters, and has no budget")
        }
        None => {
            format!("the list of skills takes about {used} characters; its budget is not known")
        }
    };
    if !budget.descriptions {
        text += "; it has no descriptions";
    }
    text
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
    if listing.budget.is_some() {
        let not_sent = listing.skills.iter().filter(|skill| !skill.loaded).count();
        if not_sent > 0 {
            skills += &format!("; {not_sent} not sent to the model");
        }
        return skills;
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
