//! What a skill's instructions refer to outside its folder. In its repository that was there, and
//! once it is installed it is not.

use std::collections::BTreeMap;

use skillpkg_index_format::Name;

use crate::installed::scan::Installed;
use crate::project::lockfile::Pin;
use crate::project::manifest::Source;
use crate::skill::lints::references;
use crate::sources::Sources;
use crate::sync::Prepared;
use crate::system::words::{shell_word, some_names, some_of};
use crate::system::{Code, Diagnostic, Diagnostics, Machine, Message};

#[derive(Debug)]
enum BrokenReference {
    /// Each skill's name, and its source if it has no registry.
    Skills {
        name: Name,
        others: BTreeMap<String, Option<Source>>,
    },
    Files {
        name: Name,
        paths: Vec<String>,
    },
    /// Only the entry file was served.
    OwnFiles {
        name: Name,
        paths: Vec<String>,
    },
}

pub(super) fn warn(
    prepared: &Prepared,
    copy: &Installed,
    pin: &Pin,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) {
    let is_pinned = |name: &str| {
        name.parse()
            .is_ok_and(|it: Name| prepared.pins().contains_key(&it))
    };
    let mut others = BTreeMap::new();
    let mut paths = Vec::new();
    let is_lone_file = matches!(pin.source(), Some(Source::Zip { .. } | Source::Site { .. }))
        && copy
            .receipt
            .as_ref()
            .is_some_and(|it| it.files.iter().count() == 1);
    let references = references(copy.folder(), is_lone_file);
    for path in references.outside {
        let sibling = path.split('/').nth(1).unwrap_or_default();
        // The folders of a versioned root get a note of their own.
        if is_pinned(sibling) || copy.path.join(&path).exists() {
            continue;
        }
        let holder = match pin.source() {
            Some(_) => sources
                .skill_at(pin, &path)
                .map(|(name, source)| (name, Some(source))),
            None if is_published(prepared, sibling) => Some((sibling.to_owned(), None)),
            None => None,
        };
        match holder {
            Some((name, source)) if !is_pinned(&name) => {
                others.insert(name, source);
            }
            _ => paths.push(path),
        }
    }
    let name = &pin.name;
    if !references.inside.is_empty() {
        let (name, paths) = (name.clone(), Vec::from_iter(references.inside));
        diagnostics.warn(BrokenReference::OwnFiles { name, paths });
    }
    if !others.is_empty() {
        let name = name.clone();
        diagnostics.warn(BrokenReference::Skills { name, others });
    }
    if !paths.is_empty() {
        let name = name.clone();
        diagnostics.warn(BrokenReference::Files { name, paths });
    }
}

/// A registry that cannot say only has nothing to suggest.
fn is_published(prepared: &Prepared, name: &str) -> bool {
    let registries = prepared.request.registries;
    name.parse()
        .is_ok_and(|name| matches!(registries.first_with(&name), Ok(Some(_))))
}

impl Diagnostic for BrokenReference {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::Skills { name, others } => {
                let verb = if others.len() == 1 { "is" } else { "are" };
                let names = some_names(others.keys());
                let add = machine.command(&format!("add {}", arguments_to_add(others)));
                let text = format!("`{name}` refers to {names}, which {verb} not installed");
                Message::new(Code::NotInstalled, text)
                    .hint(format!("run {add}"))
                    .skill(name)
            }
            Self::OwnFiles { name, paths } => {
                let text = format!(
                    "`{name}` is a lone SKILL.md, without the files that it links to: {}",
                    some_of(paths)
                );
                Message::new(Code::NotInstalled, text)
                    .hint("add it from its repository or an archive, if it has one")
                    .skill(name)
            }
            Self::Files { name, paths } => {
                let text = format!(
                    "`{name}` refers to files outside its folder, which are not installed: {}",
                    some_of(paths)
                );
                Message::new(Code::NotInstalled, text)
                    .hint(
                        "its author can move such a file into the skill, or link to it from there",
                    )
                    .skill(name)
            }
        }
    }
}

/// They are all from one place.
fn arguments_to_add(skills: &BTreeMap<String, Option<Source>>) -> String {
    let mut words = Vec::new();
    for (name, source) in skills {
        match source {
            None => words.push(shell_word(name)),
            Some(folder @ Source::Dir { .. }) => words.push(folder.to_type()),
            Some(source) => {
                if words.is_empty() {
                    words.push(source.to_type());
                }
                words.push(format!(
                    "--skill {}",
                    shell_word(source.path().unwrap_or(name))
                ));
            }
        }
    }
    words.join(" ")
}
