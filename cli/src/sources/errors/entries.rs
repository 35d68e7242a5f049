//! For a source that no longer has the skill of a manifest entry or a pin.

use skillpkg_index_format::Name;

use crate::project::lockfile::Pin;
use crate::project::manifest::Source;
use crate::system::words::{shell_word, similar, some_of};
use crate::system::{Code, Diagnostic, Error, Machine, Message};

/// What a skill is called in the manifest and in its source. They differ for an alias.
#[derive(Debug)]
pub(crate) struct EntryName {
    pub name: Name,
    pub authors_name: String,
}

impl From<&Pin> for EntryName {
    fn from(pin: &Pin) -> Self {
        Self {
            name: pin.name.clone(),
            authors_name: pin.authors_name().to_owned(),
        }
    }
}

impl EntryName {
    fn is_alias(&self) -> bool {
        self.name.as_str() != self.authors_name
    }

    /// The command that takes `other`, which is a name or a path in `source`, in its place.
    fn add_command(&self, machine: &Machine, source: &Source, other: &str) -> String {
        let mut words = format!("add {} --skill {}", source.to_type(), shell_word(other));
        if self.is_alias() {
            words += &format!(" --as {}", self.name);
        }
        machine.command(&words)
    }
}

#[derive(Debug)]
pub(crate) enum EntryError {
    CommitIsGone(Box<Pin>),
    /// A site may have the skill in one of the entries that failed.
    NotDownloaded {
        skill: EntryName,
        causes: Vec<Error>,
    },
    SkillIsGone {
        skill: EntryName,
        source: Source,
        /// The path of another skill of that name.
        namesake: Option<String>,
        /// The names of the skills that are there instead.
        offered: Vec<String>,
    },
    OtherSkillInPlace {
        skill: EntryName,
        source: Source,
        other: String,
    },
    UnclearMove {
        skill: EntryName,
        source: Source,
        paths: Vec<String>,
    },
    ContentChanged {
        name: Name,
        source: Source,
    },
    NotCached(Name),
}

impl Diagnostic for EntryError {
    fn describe(&self, machine: &Machine) -> Message {
        let not_found = |text: String| Message::new(Code::NotFound, text);
        match self {
            Self::CommitIsGone(pin) => {
                let (name, commit) = (&pin.name, pin.commit().unwrap_or_default());
                let hint = if pin.is_held_by_ref() {
                    format!("change the `ref` of `{name}` in the manifest, which is that commit")
                } else {
                    let update = machine.command(&format!("update {name}"));
                    format!("{update} locks the skill as it is now")
                };
                not_found(format!(
                    "its repository no longer has the locked commit {commit}"
                ))
                .hint(hint)
                .skill(name)
            }
            Self::NotDownloaded { skill, causes } => {
                let heading = format!(
                    "`{}` may be in an entry of its site that could not be downloaded",
                    skill.authors_name
                );
                let parts = causes.iter().map(|cause| cause.describe(machine));
                Message::join(&heading, parts.collect())
                    .unwrap_or_else(|| not_found(heading))
                    .skill(&skill.name)
            }
            Self::SkillIsGone {
                skill,
                source,
                namesake,
                offered,
            } => {
                let EntryName { name, authors_name } = skill;
                let text = format!("{source} has no skill where `{authors_name}` should be");
                let mut message = not_found(text).suggest(&similar(authors_name, offered));
                if !offered.is_empty() {
                    message = message.hint(format!("it has {}", some_of(offered)));
                }
                if let Some(path) = namesake {
                    let add = skill.add_command(machine, source, path);
                    message = message.hint(format!(
                        "{path} is another skill of that name; {add} takes it"
                    ));
                }
                let remove = machine.command(&format!("remove {name}"));
                message
                    .hint(format!(
                        "fix the entry of `{name}` in the manifest, or run {remove}"
                    ))
                    .skill(name)
            }
            Self::OtherSkillInPlace {
                skill,
                source,
                other,
            } => {
                let EntryName { name, authors_name } = skill;
                let mut commands = skill.add_command(machine, source, other);
                if !skill.is_alias() {
                    commands += &format!(" and {}", machine.command(&format!("remove {name}")));
                }
                not_found(format!(
                    "{source} now has `{other}` where `{authors_name}` was"
                ))
                .hint(format!("if it was renamed, run {commands}"))
                .skill(name)
            }
            Self::UnclearMove {
                skill,
                source,
                paths,
            } => {
                let EntryName { name, authors_name } = skill;
                let add = skill.add_command(machine, source, &paths[0]);
                let (text, hint) = match &paths[..] {
                    [path] => (
                        format!(
                            "in {source}, {path} may not be the `{authors_name}` that is locked"
                        ),
                        format!("if you want it, run {add}"),
                    ),
                    _ => (
                        format!(
                            "in {source}, `{authors_name}` may have moved to any of {}",
                            some_of(paths)
                        ),
                        format!("choose one, as with {add}"),
                    ),
                };
                Message::new(Code::Conflict, text).hint(hint).skill(name)
            }
            Self::ContentChanged { name, source } => {
                let text = format!("{source} no longer holds the `{name}` that is locked");
                let update = machine.command(&format!("update {name}"));
                let hint = format!("if the change is intended, run {update}");
                Message::new(Code::DigestMismatch, text)
                    .hint(hint)
                    .skill(name)
            }
            Self::NotCached(name) => {
                Message::new(Code::Io, format!("`{name}` is no longer in the cache"))
                    .hint("run the command again")
                    .skill(name)
            }
        }
    }
}
