//! For finding and choosing the skills of a source.

use std::collections::BTreeMap;
use std::io;

use skillpkg_index_format::Name;

use crate::sources::marketplace;
use crate::sources::rank::Aside;
use crate::sources::submodules::Submodule;
use crate::system::words::{plural, some_names, some_of};
use crate::system::{Code, Diagnostic, Machine, Message};

/// How many of the folders that are set aside a message names.
const NAMED_FOLDERS: usize = 3;

/// Something that the search for skills went past.
#[derive(Debug)]
pub(crate) enum Skipped {
    Unreadable(io::Error),
    InstalledCopies(Vec<String>),
    DeadLinks(Vec<String>),
    Submodule(Submodule),
    Marketplace(serde_json::Error),
    /// The repositories of a marketplace's plugins that are not in this one.
    OtherPlugins(Vec<String>),
    SiteEntry(String),
    UnknownType {
        name: String,
        kind: String,
    },
}

impl Diagnostic for Skipped {
    fn describe(&self, machine: &Machine) -> Message {
        let text = match self {
            Self::Unreadable(cause) => format!("{cause}; that folder was not searched for skills"),
            Self::InstalledCopies(folders) => match &folders[..] {
                [folder] => format!("`{folder}` is an installed copy, and was skipped"),
                _ => format!(
                    "each of {} is an installed copy, and was skipped",
                    some_names(folders)
                ),
            },
            Self::DeadLinks(paths) => match &paths[..] {
                [path] => format!("`{path}` is a dead link"),
                [path, rest @ ..] if rest.len() > 2 => {
                    format!("`{path}` and {} more are dead links", rest.len())
                }
                _ => format!("{} are dead links", some_names(paths)),
            },
            Self::Submodule(Submodule { folder, source }) => {
                let add = machine.command(&format!("add {}", source.to_type()));
                format!("`{folder}` is a submodule, and was not searched; {add} takes its skills")
            }
            Self::Marketplace(cause) => format!("{} was not used: {cause}", marketplace::FILE),
            Self::OtherPlugins(addresses) => format!(
                "the source's marketplace also has {} in other repositories, such as {}; add \
                 those by their own addresses",
                plural(addresses.len(), "plugin"),
                addresses[0]
            ),
            Self::SiteEntry(name) => {
                format!("the site lists `{name}`, which is not a valid name or entry")
            }
            Self::UnknownType { name, kind } => {
                format!("`{name}` was skipped: the site gives it the unknown type `{kind}`")
            }
        };
        Message::new(Code::Ignored, text)
    }
}

/// What was passed over in choosing. Folders are given by their paths in the source.
#[derive(Debug)]
pub(crate) enum ChoiceNote {
    SetAside(Vec<(String, Aside)>),
    NotListed(BTreeMap<Aside, usize>),
    SkillsInside {
        name: String,
        inside: Vec<String>,
    },
    Rivals {
        name: String,
        taken: String,
        others: Vec<String>,
    },
    /// `example` is one of them, and `taken` the skill that it is a copy of.
    Copies {
        count: usize,
        example: String,
        taken: String,
    },
}

impl Diagnostic for ChoiceNote {
    fn describe(&self, _: &Machine) -> Message {
        let ignored = |text: String| Message::new(Code::Ignored, text);
        match self {
            Self::SetAside(folders) => ignored(format!(
                "left out unless named with `--skill`: {}",
                list(folders)
            )),
            Self::NotListed(counts) => {
                let kinds = counts.iter().map(|(aside, count)| counted(*aside, *count));
                ignored(format!("the source also has {}", some_of(kinds)))
                    .hint("`--skill PATH` takes one, by the path that `--verbose` shows")
            }
            Self::SkillsInside { name, inside } => {
                ignored(format!("`{name}` holds other skills: {}", some_of(inside)))
                    .hint("`--skill NAME` takes one by itself")
                    .skill(name)
            }
            Self::Rivals {
                name,
                taken,
                others,
            } => {
                let text = format!(
                    "`{name}` is taken from {taken}, not from {}",
                    some_of(others)
                );
                Message::new(Code::Shadowed, text)
                    .hint("to take another skill of that name, give its path to `--skill`")
                    .skill(name)
            }
            Self::Copies {
                count: 1,
                example,
                taken,
            } => ignored(format!("{taken} is taken, not its other copy {example}")),
            Self::Copies {
                count,
                example,
                taken,
            } => ignored(format!(
                "{count} other copies are left out; for example, {taken} is used, not {example}"
            )),
        }
    }
}

fn counted(aside: Aside, count: usize) -> String {
    let (one, many) = match aside {
        Aside::Application | Aside::Copy => ("other copy", "other copies"),
        Aside::Sample => ("sample", "samples"),
        Aside::Translation => ("translation", "translations"),
        Aside::Part => ("skill inside another", "skills inside others"),
        Aside::Internal => ("internal skill", "internal skills"),
        Aside::Empty => ("empty skill", "empty skills"),
        Aside::Stray => (
            "stray skill.md or skill.py",
            "stray files named skill.md or skill.py",
        ),
    };
    format!("{count} {}", if count == 1 { one } else { many })
}

fn list(folders: &[(String, Aside)]) -> String {
    let named = folders.iter().take(NAMED_FOLDERS);
    let text = some_of(named.map(|(path, aside)| format!("`{path}` ({aside})")));
    match folders.len().saturating_sub(NAMED_FOLDERS) {
        0 => text,
        more => format!("{text} and {more} more"),
    }
}

#[derive(Debug)]
pub(crate) enum ChoiceError {
    NoSuchSkill {
        name: String,
        similar: Vec<String>,
        offered: Vec<String>,
    },
    AllSetAside(Vec<(String, Aside)>),
    MustChoose {
        offered: Vec<String>,
    },
    MustChooseOne {
        offered: Vec<String>,
    },
    NothingChosen,
    SeveralOfOneName {
        name: String,
        paths: Vec<String>,
    },
    NoName {
        place: String,
    },
    UnusableDependency {
        name: Name,
        dependency: Name,
    },
}

impl Diagnostic for ChoiceError {
    fn describe(&self, _: &Machine) -> Message {
        let has_several = |offered: &[String]| {
            let count = plural(offered.len(), "skill");
            let text = format!("the source has {count}: {}", some_of(offered));
            Message::new(Code::Usage, text)
        };
        match self {
            Self::NoSuchSkill {
                name,
                similar,
                offered,
            } => Message::new(Code::NotFound, format!("the source has no skill `{name}`"))
                .suggest(similar)
                .hint(format!("it has {}", some_of(offered)))
                .skill(name),
            Self::AllSetAside(folders) => {
                let text = format!("the source offers no skill; it has only {}", list(folders));
                Message::new(Code::NotFound, text).hint("to use one anyway, pass `--skill PATH`")
            }
            Self::MustChoose { offered } => has_several(offered)
                .hint("choose with `--skill NAME` or `--skill \"*\"`; `--list` shows them all"),
            Self::MustChooseOne { offered } => {
                has_several(offered).hint("choose one with `--skill NAME`")
            }
            Self::SeveralOfOneName { name, paths } => {
                let text = format!("only one can be installed as `{name}`: {}", some_of(paths));
                Message::new(Code::Usage, text).hint(
                    "add them one at a time, and give the second another name with `--as NAME`",
                )
            }
            Self::NothingChosen => Message::new(Code::Usage, "no skill was chosen")
                .hint("mark skills with the space bar"),
            Self::NoName { place } => {
                Message::new(Code::BadSkill, format!("{place} has no usable name"))
                    .hint("give it a name with `--as NAME`")
            }
            Self::UnusableDependency { name, dependency } => {
                let text = format!("`{name}` needs `{dependency}`, which cannot be installed");
                Message::new(Code::BadSkill, text).skill(name)
            }
        }
    }
}
