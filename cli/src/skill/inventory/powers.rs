//! What a skill has an agent do without the model's choice or the user's permission.

use std::sync::LazyLock;

use regex::{Match, Regex};
use skillpkg_index_format::frontmatter::{Frontmatter, Quirk};

use super::errors::Doubt;
use super::{Content, Excerpt, Places};
use crate::skill::kinds::{is_loaded, is_plugin_setting};
use crate::skill::scripts::split;

/// The commands that Claude Code runs as it loads a skill, before the model has read any of it.
static COMMAND_ON_LOAD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"```!((?s).*?)```|(?:^|\s)!`([^`]+)`").expect("the pattern is a constant")
});

const HOOKS: &str = "hooks";
const TOOLS: &str = "allowed-tools";

#[derive(Default)]
pub(crate) struct Powers {
    /// Each is YAML from a frontmatter, or a whole file.
    pub hooks: Vec<Excerpt>,
    pub commands_on_load: Vec<Excerpt>,
    pub allowed_tools: Vec<Excerpt>,
    /// Why there may be more.
    pub doubts: Vec<String>,
}

impl Powers {
    pub(super) fn add(&mut self, path: &str, content: &Content) {
        if !is_loaded(path) && !is_plugin_setting(path) {
            return;
        }
        let Content::Text(text) = content else {
            return self.doubt(Doubt::TooLarge(path));
        };
        let (text, places) = (&text.text, &mut Places::new(path, &text.text));
        if is_loaded(path) {
            self.add_frontmatter(path, text, places);
            self.add_commands(text, places);
        } else if split(path).1 != "plugin.json" || starts_something(text) {
            self.hooks.push(places.excerpt(0, text.trim_end()));
        }
    }

    fn add_commands(&mut self, text: &str, places: &mut Places) {
        for command in commands_on_load(text) {
            let excerpt = places.excerpt(command.start(), command.as_str().trim());
            self.commands_on_load.push(excerpt);
        }
    }

    fn doubt(&mut self, doubt: Doubt) {
        self.doubts.push(doubt.to_string());
    }

    fn add_frontmatter(&mut self, path: &str, text: &str, places: &mut Places) {
        let head = match Frontmatter::parse(text.as_bytes()) {
            Ok(head) => head,
            Err(error) => return self.doubt(Doubt::BrokenFrontmatter(path, error)),
        };
        if let Some(quirk) = head.quirks.iter().find(|it| may_hide_a_key(it, &head)) {
            self.doubt(Doubt::OddFrontmatter(path, *quirk));
        }
        let offset_of = |key| text.find(&format!("\n{key}")).map_or(0, |at| at + 1);
        if let Some(yaml) = hooks(&head) {
            self.hooks.push(places.excerpt(offset_of(HOOKS), &yaml));
        }
        let mut tools = head.allowed_tools.clone();
        if tools.is_empty() {
            tools.extend(value_of(TOOLS, &head));
        }
        let at = offset_of(TOOLS);
        self.allowed_tools
            .extend(tools.iter().map(|tool| places.excerpt(at, tool)));
    }
}

pub(in crate::skill) fn commands_on_load(text: &str) -> impl Iterator<Item = Match<'_>> {
    let found = COMMAND_ON_LOAD.captures_iter(text);
    found.filter_map(|found| found.get(1).or(found.get(2)))
}

/// A frontmatter's hooks as YAML, if it has any.
pub(in crate::skill) fn hooks(head: &Frontmatter) -> Option<String> {
    value_of(HOOKS, head)
}

/// Whether a plugin's manifest has more than its name and description.
fn starts_something(manifest: &str) -> bool {
    let Ok(serde_json::Value::Object(keys)) = serde_json::from_str(manifest) else {
        return true;
    };
    keys.keys()
        .any(|key| key == HOOKS || key.ends_with("Servers"))
}

fn has_key(head: &Frontmatter, key: &str) -> bool {
    head.keys.iter().any(|it| it == key)
}

fn may_hide_a_key(quirk: &Quirk, head: &Frontmatter) -> bool {
    match quirk {
        Quirk::ByteOrderMark | Quirk::Missing | Quirk::Preamble | Quirk::BrokenJson { .. } => false,
        // Many descriptions need repair. An agent may repair a line otherwise, and find a key in it.
        Quirk::Repaired { .. } => [HOOKS, TOOLS]
            .iter()
            .any(|key| head.yaml.contains(key) && !has_key(head, key)),
        _ => true,
    }
}

/// A key's value as YAML, unless it is empty. Where it cannot be picked out, this is all of the
/// frontmatter.
fn value_of(key: &str, head: &Frontmatter) -> Option<String> {
    if !has_key(head, key) && !has_key(head, "<<") {
        return None;
    }
    // Parsing it again would multiply the aliases that the first reading refused.
    let is_safe = !head.quirks.contains(&Quirk::TooManyAliases);
    if is_safe
        && let Ok(mut top) = serde_yaml::from_str::<serde_yaml::Value>(&head.yaml)
        && top.apply_merge().is_ok()
        && let Ok(yaml) = serde_yaml::to_string(top.get(key)?)
    {
        let yaml = yaml.trim_end();
        let is_empty = ["null", "[]", "{}", "''"].contains(&yaml);
        return (!is_empty).then(|| yaml.to_owned());
    }
    Some(head.yaml.trim_end().to_owned())
}
