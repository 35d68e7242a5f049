//! Why a skill gets no plugin, and the sentences for it.

use skillpkg_index_format::Name;
use skillpkg_index_format::layout::MARKETPLACE_BRANCH;

use crate::system::words::shell_word;
use crate::system::{Code, Diagnostic, Error, Machine, Message};

#[derive(Debug)]
pub(super) enum Reason {
    OnlyPrereleases,
    Dependencies,
    Empty,
    NameTaken(Name),
    NoEntryFile(Name),
}

#[derive(Debug)]
pub(super) struct LeftOut {
    pub name: Name,
    pub reason: Reason,
}

impl Diagnostic for LeftOut {
    fn describe(&self, _: &Machine) -> Message {
        let reason = match &self.reason {
            Reason::OnlyPrereleases => "it has only pre-releases".to_owned(),
            Reason::Dependencies => "this registry cannot meet its dependencies".to_owned(),
            Reason::Empty => "it is a bundle of no skills".to_owned(),
            Reason::NameTaken(other) => format!("the plugin of `{other}` has the same name"),
            Reason::NoEntryFile(skill) => format!("`{skill}` has no SKILL.md"),
        };
        let text = format!("`{}` gets no plugin, because {reason}", self.name);
        Message::new(Code::Ignored, text).skill(&self.name)
    }
}

#[derive(Debug)]
pub(super) struct NotBuilt {
    pub name: Name,
    pub cause: skillpkg_registry::Error,
}

impl Diagnostic for NotBuilt {
    fn describe(&self, machine: &Machine) -> Message {
        let cause = self.cause.describe(machine);
        cause.prefix(format!("the plugin of `{}` could not be made", self.name))
    }
}

#[derive(Debug)]
pub(super) struct BranchIsBehind {
    pub address: String,
    pub cause: Error,
}

impl Diagnostic for BranchIsBehind {
    fn describe(&self, machine: &Machine) -> Message {
        let address = shell_word(&self.address);
        self.cause
            .describe(machine)
            .prefix(format!(
                "the index is up to date, but `{MARKETPLACE_BRANCH}` is not"
            ))
            .hint(format!(
                "`skillpkg registry marketplace {address}` tries that again"
            ))
    }
}
