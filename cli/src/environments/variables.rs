//! The variables, programs and system that a skill requires. No value here is ever shown.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::installed::scan::Installed;
use crate::system::platform::SYSTEM_NAMES;
use crate::system::text::TextFile;
use crate::{Code, Machine, Note, Workspace};

type Values = BTreeMap<String, String>;

/// The values in the `.env` files.
pub(crate) struct Variables {
    /// The project's, then the user's.
    ours: Values,
    lemonclaw: Values,
    lemonclaw_root: Option<PathBuf>,
}

impl Variables {
    pub(crate) fn load(workspace: &Workspace) -> Self {
        let read = |path: PathBuf| read(workspace, &path);
        let mut ours = read(workspace.machine.config_dir.join(".env"));
        ours.extend(
            workspace
                .project
                .into_iter()
                .flat_map(|project| read(project.join(".skillpkg/.env"))),
        );
        let top = workspace.project.map(|project| project.join(".lemonclaw"));
        let lemonclaw = top.iter().flat_map(|top| read(top.join(".env"))).collect();
        Self {
            ours,
            lemonclaw,
            lemonclaw_root: top.map(|top| top.join("skills")),
        }
    }

    fn is_lemonclaws(&self, copy: &Installed) -> bool {
        copy.path.parent() == self.lemonclaw_root.as_deref()
    }

    fn value(&self, copy: &Installed, name: &str) -> Option<&String> {
        self.ours.get(name).or_else(|| {
            self.lemonclaw
                .get(name)
                .filter(|_| self.is_lemonclaws(copy))
        })
    }

    /// The values from files that a skill declares and the process lacks.
    pub(crate) fn for_run<'a>(
        &'a self,
        machine: &Machine,
        copy: &'a Installed,
    ) -> Vec<(&'a String, &'a String)> {
        let unset = copy
            .skill
            .head
            .requires
            .env
            .iter()
            .filter(|name| machine.var(name).is_none());
        unset
            .filter_map(|name| Some((name, self.value(copy, name)?)))
            .collect()
    }

    /// The variables for lack of which LemonClaw hides a skill. It reads only its own file.
    pub(crate) fn unset_for_lemonclaw<'a>(
        &self,
        machine: &Machine,
        copy: &'a Installed,
    ) -> Vec<&'a String> {
        let unset =
            |name: &&String| machine.var(name).is_none() && !self.lemonclaw.contains_key(*name);
        copy.skill
            .head
            .requires
            .env
            .iter()
            .filter(unset)
            .filter(|_| self.is_lemonclaws(copy))
            .collect()
    }

    /// The sentence that tells of [`Variables::missing`], if anything is.
    pub(crate) fn complaint(&self, machine: &Machine, copy: &Installed) -> Option<String> {
        let missing = self.missing(machine, copy);
        (!missing.is_empty())
            .then(|| format!("`{}` has missing config: {}", copy.name, missing.join(", ")))
    }

    /// What a skill requires and this machine lacks.
    pub(crate) fn missing(&self, machine: &Machine, copy: &Installed) -> Vec<String> {
        let requires = &copy.skill.head.requires;
        let absent = |name: &String| machine.program(name).is_none();
        let unset = requires
            .env
            .iter()
            .filter(|name| machine.var(name).is_none() && self.value(copy, name).is_none());
        let mut missing: Vec<String> = unset.map(|name| format!("variable {name}")).collect();
        missing.extend(
            requires
                .bins
                .iter()
                .filter(|name| absent(name))
                .map(|name| format!("program {name}")),
        );
        if !requires.any_bins.is_empty() && requires.any_bins.iter().all(absent) {
            missing.push(format!("program {}", requires.any_bins.join(" or ")));
        }
        if !requires.os.is_empty()
            && !requires
                .os
                .iter()
                .any(|os| SYSTEM_NAMES.contains(&os.to_lowercase().as_str()))
        {
            missing.push(format!("system {}", requires.os.join(" or ")));
        }
        missing
    }
}

fn read(workspace: &Workspace, path: &Path) -> Values {
    let warn = |text: String| workspace.client.note(Note::warning(text));
    let file = TextFile::read(path, Code::Io).map_err(|error| warn(error.said().text));
    let text = file.ok().and_then(|file| file.text).unwrap_or_default();
    let mut values = Values::new();
    let mut lines = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim_start().starts_with('#'));
    while let Some((line, number)) = lines.next() {
        let entry = line.trim().trim_start_matches("export ").split_once('=');
        let entry = entry.filter(|(name, _)| !name.trim().contains(' '));
        match entry.and_then(|(name, rest)| Some((name.trim(), value(rest, &mut lines)?))) {
            Some((_, value)) if value.is_empty() || value.contains('\0') => {}
            Some((name, value)) => drop(values.insert(name.to_owned(), value)),
            None if line.trim().is_empty() => {}
            None => warn(format!(
                "{}:{number} is not NAME=value",
                workspace.machine.show(path)
            )),
        }
    }
    values
}

/// The value after `=`. Nothing in it is expanded, because a secret may well hold `$` or `\`.
/// One in quotes may go on over `more` lines.
fn value<'a>(text: &'a str, more: &mut impl Iterator<Item = (&'a str, usize)>) -> Option<String> {
    let Some(quote) = text
        .trim_start()
        .chars()
        .next()
        .filter(|c| ['"', '\''].contains(c))
    else {
        return Some(text.split(" #").next()?.trim().to_owned());
    };
    let mut quoted = text.trim_start()[1..].to_owned();
    loop {
        let closes = |(at, _): &(usize, &str)| {
            matches!(
                quoted[at + 1..].trim_start().chars().next(),
                None | Some('#')
            )
        };
        match quoted.match_indices(quote).find(closes) {
            Some((end, _)) if quote == '"' => {
                return Some(quoted[..end].replace("\\n", "\n").replace("\\\"", "\""));
            }
            Some((end, _)) => return Some(quoted[..end].to_owned()),
            None => quoted = format!("{quoted}\n{}", more.next()?.0),
        }
    }
}
