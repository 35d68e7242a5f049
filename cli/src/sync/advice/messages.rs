//! The sentences for what will really be loaded, and for what is still needed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillpkg_index_format::{Name, Version};

use crate::agents::Rule;
use crate::project::manifest::Source;
use crate::skill::packages::Languages;
use crate::system::words::{shell_word, some_names, some_of, version_label};
use crate::system::{Code, Diagnostic, Machine, Message};

/// A copy, as a warning about shadowing names it.
#[derive(Debug)]
pub(super) struct CopyLabel {
    pub path: PathBuf,
    pub version: Option<Version>,
}

/// Who reads two copies of one name.
#[derive(Debug)]
pub(super) enum Reader {
    Skillpkg,
    Agent {
        id: String,
        rule: Rule,
    },
    /// Whichever agents read the shared folders.
    Unknown,
}

/// What will really be loaded, and what is still needed.
#[derive(Debug)]
pub(super) enum Advice {
    Shadows {
        name: String,
        reader: Reader,
        first: CopyLabel,
        others: Vec<CopyLabel>,
    },
    /// Each thing to do, with the agents that need it.
    Reload(Vec<(String, Vec<String>)>),
    /// `wanted` is what `-a` must be to serve them too.
    Unserved {
        agents: Vec<String>,
        wanted: Vec<String>,
    },
    /// The skills went to this root, which is skillpkg's own.
    NoAgent(PathBuf),
    AssumesPlainFolder {
        name: String,
        root: PathBuf,
    },
    NeedsSetup {
        name: String,
        languages: Languages,
    },
    ManyNeedSetup {
        names: Vec<String>,
    },
    AddedToNothing(Name),
    /// An older lockfile or index does not mark bundles.
    BundleWithFolder(Name),
    PackageLockGone {
        name: Name,
        folder: PathBuf,
        /// Whether the lockfile no longer says that there is one.
        is_forgotten: bool,
    },
}

impl Diagnostic for Advice {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::Shadows {
                name,
                reader,
                first,
                others,
            } => {
                let text = describe_shadows(machine, name, reader, first, others);
                Message::new(Code::Shadowed, text)
                    .skill(name)
                    .path(&first.path)
            }
            Self::Reload(ways) => {
                let way = |(how, agents): &(String, Vec<String>)| {
                    format!("for {} to see the change, {how}", some_of(agents))
                };
                Message::new(
                    Code::Notice,
                    ways.iter().map(way).collect::<Vec<_>>().join("; "),
                )
            }
            Self::Unserved { agents, wanted } => {
                let command = machine.command(&format!("install -a {}", wanted.join(",")));
                let agents = some_of(agents);
                let text = format!(
                    "skills were not installed for {agents}, which you also use: run {command}"
                );
                Message::new(Code::NotInstalled, text)
            }
            Self::NoAgent(root) => {
                let text = format!(
                    "no agent loads {}: add `-a AGENT` to the command, with a name from \
                     `skillpkg agents`",
                    machine.show(root)
                );
                Message::new(Code::NotInstalled, text)
            }
            Self::AssumesPlainFolder { name, root } => {
                let shown = machine.show(root);
                let text = format!(
                    "`{name}` refers to skill folders by name, \
                     but the folders in {shown} have a version in their names"
                );
                Message::new(Code::Incompatible, text)
                    .skill(name)
                    .path(root)
            }
            Self::NeedsSetup { name, languages } => {
                let command = machine.command(&format!("setup {name}"));
                let text = format!("`{name}` needs {languages} packages: run {command}");
                Message::new(Code::NotReady, text).skill(name)
            }
            Self::BundleWithFolder(name) => {
                let text = format!(
                    "`{name}` is a bundle, but gets a folder, because an older skillpkg published or locked it"
                );
                Message::new(Code::Notice, text)
                    .hint("publish a new version with this skillpkg, and update to that")
                    .skill(name)
            }
            Self::AddedToNothing(name) => {
                let text = format!(
                    "the manifest has packages or settings for `{name}`, which nothing asks for"
                );
                Message::new(Code::Ignored, text)
                    .hint("give that entry a `version` to install the skill, or remove it")
                    .skill(name)
            }
            Self::PackageLockGone {
                name,
                folder,
                is_forgotten,
            } => {
                let mut text = format!("{} is missing", machine.show(folder));
                if *is_forgotten {
                    text += &format!(", so the packages of `{name}` are no longer locked");
                }
                let lock = machine.command(&format!("setup --lock {name}"));
                Message::new(Code::NotReady, text)
                    .hint(format!(
                        "if it was not meant to go, get it back from git, or run {lock}"
                    ))
                    .skill(name)
                    .path(folder)
            }
            Self::ManyNeedSetup { names } => {
                let command = machine.command("setup");
                let text = format!("{} need packages: run {command}", some_names(names));
                Message::new(Code::NotReady, text)
            }
        }
    }
}

fn describe_shadows(
    machine: &Machine,
    name: &str,
    reader: &Reader,
    first: &CopyLabel,
    others: &[CopyLabel],
) -> String {
    let label = |copy: &CopyLabel| {
        let version = version_label(copy.version.as_ref());
        format!("{} ({version})", machine.show(&copy.path))
    };
    let first = label(first);
    let others = some_of(others.iter().map(label));
    match reader {
        Reader::Skillpkg => format!("{first} shadows {others}"),
        Reader::Agent { id, rule } if rule.has_winner() => {
            format!("{id} will load {first}, which shadows {others}")
        }
        Reader::Agent { id, rule } => {
            format!("`{name}` is in both {first} and {others}: {id} {rule}")
        }
        Reader::Unknown => {
            format!("{first} differs from {others}, and agents disagree on which wins")
        }
    }
}

/// What a skill refers to, and is not installed.
#[derive(Debug)]
pub(super) enum BrokenReference {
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
