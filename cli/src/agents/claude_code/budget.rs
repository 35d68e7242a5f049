//! The room in Claude Code's list of skills. The figures are measured from the requests of the
//! version that `tests/interop/` installs.

use std::path::Path;

use skillpkg_index_format::frontmatter::HEAD_BYTES;
use unicode_width::UnicodeWidthStr;

use super::{Layer, Settings};
use crate::agents::budget::{Budget, Limit, ListEntry};
use crate::agents::{RootOwner, Setup, Visibility};
use crate::skill::{Files, Skill};
use crate::system::Machine;
use crate::system::text::read_start;

const DEFAULT_FRACTION: f64 = 0.01;
const LONGEST_DESCRIPTION: usize = 1536;
/// Its own skills, whose descriptions it never drops.
const BUILT_IN: usize = 6450;

/// Models with 200,000 tokens of context and four characters to a token. Later ones have a million
/// tokens, of three characters.
const OLDER_MODELS: [&str; 6] = ["claude-3", "-4-0", "-4-1", "-4-2025", "-4-5", "-4-6"];

pub(super) fn of(layers: &[Layer], machine: &Machine) -> Budget {
    let settings = || layers.iter().rev().map(|layer| &layer.settings);
    let variable = |name: &str| {
        let set = settings().find_map(|it: &Settings| it.env.get(name));
        match set {
            Some(serde_json::Value::String(text)) => Some(text.clone()),
            Some(other) => Some(other.to_string()),
            None => machine.var(name).map(str::to_owned),
        }
    };
    let model = variable("ANTHROPIC_MODEL").or_else(|| settings().find_map(|it| it.model.clone()));
    let model = model.unwrap_or_else(|| "opus".to_owned());
    // An alias such as `sonnet` can be pinned to one model.
    let pinned = variable(&format!("ANTHROPIC_DEFAULT_{}_MODEL", model.to_uppercase()));
    let model = pinned.unwrap_or(model);
    let is_short = variable("CLAUDE_CODE_DISABLE_1M_CONTEXT").is_some_and(|it| it == "1");
    let context = context_characters(&model, is_short);
    let fraction = settings().find_map(|it| it.skill_listing_budget_fraction);
    let limit = match variable("SLASH_COMMAND_TOOL_CHAR_BUDGET").map(|it| it.parse()) {
        Some(Ok(limit)) => limit,
        _ => (context * fraction.unwrap_or(DEFAULT_FRACTION)) as usize,
    };
    let longest = settings().find_map(|it| it.skill_listing_max_desc_chars);
    let has_built_in = settings().find_map(|it| it.disable_bundled_skills) != Some(true);
    Budget {
        limit: Limit::Characters(limit),
        reserved: if has_built_in { BUILT_IN } else { 0 },
        longest_description: Some(longest.unwrap_or(LONGEST_DESCRIPTION)),
    }
}

fn context_characters(model: &str, is_short: bool) -> f64 {
    let is_older = OLDER_MODELS.iter().any(|older| model.contains(older));
    let is_long = !is_short && (!is_older || model.ends_with("[1m]"));
    let tokens = if is_long { 1_000_000.0 } else { 200_000.0 };
    tokens * if is_older { 4.0 } else { 3.0 }
}

/// It goes by columns, so a Chinese character counts twice.
pub(super) fn cost(entry: ListEntry, budget: &Budget) -> usize {
    let mut name = entry.standing.name.clone();
    if let Some(stated) = &entry.folder.skill.head.name {
        let stated = match &entry.root.prefix {
            Some(prefix) => format!("{prefix}:{stated}"),
            None => stated.clone(),
        };
        if stated != name {
            name += &format!(" ({stated})");
        }
    }
    line_width(&name, entry.folder.skill, entry.standing.visibility, budget)
}

fn line_width(name: &str, skill: &Skill, visibility: Visibility, budget: &Budget) -> usize {
    let mut description = skill.description.clone();
    if let Some(when) = skill.head.values.get("when_to_use") {
        description += &format!(" - {when}");
    }
    let line = match budget.cut(&description, visibility) {
        description if description.is_empty() => format!("- {name}"),
        description => format!("- {name}: {description}"),
    };
    line.width() + 1
}

/// The Markdown files in a folder `commands` beside a root are in the same list.
pub(super) fn of_commands(setup: &Setup) -> usize {
    let mut cost = 0;
    for root in &setup.roots {
        if root.off.is_none() && root.owner != RootOwner::System && root.path.ends_with("skills") {
            let mut walk = ignore::WalkBuilder::new(root.path.with_file_name("commands"));
            // What cannot be read here, the agent cannot list.
            for file in walk.standard_filters(false).build().flatten() {
                cost += cost_of_command(file.path(), &setup.budget).unwrap_or(0);
            }
        }
    }
    cost
}

fn cost_of_command(file: &Path, budget: &Budget) -> Option<usize> {
    let name = file.file_name()?.to_str()?.strip_suffix(".md")?;
    let bytes = read_start(file, HEAD_BYTES).ok()?;
    let command = Skill::describe(&Files {
        folder: name,
        markdown: Some(&bytes),
        ..Files::default()
    });
    Some(line_width(name, &command, Visibility::Listed, budget))
}
