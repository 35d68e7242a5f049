use std::collections::BTreeSet;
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
const MAX_NAME_WIDTH: usize = 32;

/// List the installed skills
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillpkg list
  skillpkg list --agent claude-code --json")]
pub(crate) struct Args {
    /// Look at the skills that this agent would load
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
        let detail = if terminal.is_verbose() {
            Detail::All
        } else {
            Detail::Unusual
        };
        for root in &self.roots {
            let is_here = |it: &&ListedSkill| it.root == root.path && it.plugin == root.plugin;
            let skills = Vec::from_iter(self.skills.iter().filter(is_here));
            let is_of_interest = !skills.is_empty() || !root.notes.is_empty();
            if is_of_interest || self.has_given_roots || detail == Detail::All {
                terminal.stdout(&[(CYAN, &machine.show(&root.path)), (DIM, &remark_on(root))]);
            }
            for note in &root.notes {
                terminal.sentence(&[(YELLOW, &format!("  note: {note}"))]);
            }
            for skill in skills {
                columns.print(terminal, &Row::of(skill));
                for (style, line) in details(skill, detail, machine) {
                    terminal.sentence(&[(style, &format!("    {line}"))]);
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
        let copies = self.skills.iter().flat_map(|skill| &skill.shadows);
        let roots = copies.filter(|copy| is_for_another_agent(copy));
        let roots = BTreeSet::from_iter(roots.map(|copy| machine.show(&copy.root)));
        if !roots.is_empty() && detail == Detail::Unusual {
            let line = format!("Identical copies are in {}", some_of(roots));
            terminal.status(&[(DIM, &line)]);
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
        let mut text = skill.description.clone();
        let changes = changes(skill);
        if !changes.is_empty() {
            text = format!("({}) {text}", changes.join(", "));
        }
        Self {
            name: skill.name.clone(),
            version: version_of(skill),
            cost: match skill.cost {
                Some(_) if !skill.loaded => "not sent".to_owned(),
                Some(cost) => format!("{cost} chars"),
                None => String::new(),
            },
            text,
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
        let gaps = if cost == 0 { 6 } else { 8 };
        let text = terminal.room(name + version + cost + gaps);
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
        let overhang = widest([&row.name]).saturating_sub(self.name);
        let mut text = brief(&row.text, self.text.saturating_sub(overhang));
        if !row.cost.is_empty() {
            let text_width = self.longest.saturating_sub(overhang);
            text = format!("{}  {:>2$}", pad(&text, text_width), row.cost, self.cost);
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

/// How the manifest has changed a skill from what its author published.
pub(super) fn changes(skill: &ListedSkill) -> Vec<String> {
    let mut changes = Vec::new();
    if let Some(name) = &skill.alias_of {
        changes.push(format!("alias of {}", brief(name, 200)));
    }
    if skill.patched {
        changes.push("patched".to_owned());
    }
    changes
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// A skill that is as it should be has none.
    Unusual,
    All,
}

/// What there is to say of a skill under its own line.
pub(super) fn details(
    skill: &ListedSkill,
    detail: Detail,
    machine: &Machine,
) -> Vec<(Style, String)> {
    let mut lines = Vec::new();
    if let Some(folder) = &skill.linked_to {
        lines.push((YELLOW, format!("linked to {}", machine.show(folder))));
    }
    for copy in &skill.shadows {
        if detail == Detail::All || !is_for_another_agent(copy) {
            lines.push(other_copy(copy, machine));
        }
    }
    if let Some(state) = &skill.environment {
        if !state.is_ready() {
            lines.push((YELLOW, format!("environment: {state}")));
        } else if detail == Detail::All {
            lines.push((DIM, format!("environment: {state}")));
        }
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
    if !optional.is_empty() && detail == Detail::All {
        let optional = some_of(optional);
        lines.push((DIM, format!("undeclared optional imports: {optional}")));
    }
    for note in &skill.notes {
        lines.push((DIM, format!("note: {}", brief(note, 300))));
    }
    lines
}

/// Whether it is just what skillpkg installed in another root, and is not loaded as well.
fn is_for_another_agent(copy: &Shadowed) -> bool {
    copy.identical && copy.is_of_same_scope && copy.loaded == Some(false)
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
