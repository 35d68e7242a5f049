//! For a source that no longer has the skill of a manifest entry or a pin.

use skillpkg_index_format::Name;

use crate::project::lockfile::Pin;
use crate::project::manifest::Source;
use crate::system::words::{shell_word, some_of};
use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug)]
pub(crate) enum EntryError {
    CommitIsGone(Box<Pin>),
    SkillIsGone {
        name: Name,
        source: Source,
        /// The path of another skill of that name.
        namesake: Option<String>,
    },
    OtherSkillInPlace {
        name: Name,
        source: Source,
        other: String,
    },
    UnclearMove {
        name: Name,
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
            Self::SkillIsGone {
                name,
                source,
                namesake,
            } => {
                let mut message =
                    not_found(format!("{source} has no skill where `{name}` should be"));
                if let Some(path) = namesake {
                    let add = add_command(machine, source, path);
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
                name,
                source,
                other,
            } => {
                let add = add_command(machine, source, other);
                let remove = machine.command(&format!("remove {name}"));
                not_found(format!("{source} now has `{other}` where `{name}` was"))
                    .hint(format!("if it was renamed, run {add} and {remove}"))
                    .skill(name)
            }
            Self::UnclearMove {
                name,
                source,
                paths,
            } => {
                let add = add_command(machine, source, &paths[0]);
                let (text, hint) = match &paths[..] {
                    [path] => (
                        format!("in {source}, {path} may not be the `{name}` that is locked"),
                        format!("if you want it, run {add}"),
                    ),
                    _ => (
                        format!(
                            "in {source}, `{name}` may have moved to any of {}",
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

fn add_command(machine: &Machine, source: &Source, skill: &str) -> String {
    machine.command(&format!(
        "add {} --skill {}",
        source.to_type(),
        shell_word(skill)
    ))
}
