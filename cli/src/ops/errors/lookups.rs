//! For `list`, `search`, `info` and `outdated`.

use skillpkg_index_format::{Name, Range, Status, Version};
use skillpkg_registry::search::Withdrawal;

use crate::agents::{Agent, Violation};
use crate::environments::Unmet;
use crate::sources::registries::RegistryFlag;
use crate::system::words::some_names;
use crate::system::{Code, Diagnostic, Error, Machine, Message};

#[derive(Debug)]
pub(crate) enum InfoError {
    OnlyNewerFormats {
        name: Name,
        format: u64,
    },
    NoneInRange {
        name: Name,
        range: Range,
        registry: RegistryFlag,
    },
}

impl Diagnostic for InfoError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::OnlyNewerFormats { name, format } => {
                let text = format!("`{name}` has format {format}, which is too new");
                Message::new(Code::NewerFormat, text)
                    .hint("upgrade skillpkg")
                    .skill(name)
            }
            Self::NoneInRange {
                name,
                range,
                registry,
            } => {
                let info = machine.command(&format!("info {name} {registry}"));
                Message::new(
                    Code::NotFound,
                    format!("no version of `{name}` matches {range}"),
                )
                .hint(format!("{info} lists its versions"))
                .skill(name)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum LookupWarning {
    InvalidSignature {
        name: Name,
        version: Version,
    },
    /// A hit is in `registry`, and `install` would go to `resolves_to`.
    ResolvesElsewhere {
        name: Name,
        registry: String,
        resolves_to: String,
    },
    Unresolved {
        name: Name,
        cause: Error,
    },
    /// A skill that matches has no active release.
    Withdrawn {
        name: Name,
        version: Version,
        registry: String,
        withdrawal: Withdrawal,
    },
    WithdrawnNotSearched {
        cause: Error,
    },
}

impl Diagnostic for LookupWarning {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::InvalidSignature { name, version } => {
                let text = format!("`{name}` {version} has a signature that does not match it");
                Message::new(Code::BadSignature, text).skill(name)
            }
            Self::ResolvesElsewhere {
                name,
                registry,
                resolves_to,
            } => {
                let text = format!(
                    "`{name}` resolves to registry `{resolves_to}`, \
                     not to the one shown from `{registry}`"
                );
                let install = machine.command(&format!("install {name} --registry {registry}"));
                Message::new(Code::Shadowed, text)
                    .hint(format!("{install} takes the one shown"))
                    .skill(name)
            }
            Self::Unresolved { name, cause } => cause
                .describe(machine)
                .prefix(format!("cannot tell which registry `{name}` resolves to"))
                .skill(name),
            Self::Withdrawn {
                name,
                version,
                registry,
                withdrawal: Withdrawal { status, reason },
            } => {
                let mut text = format!(
                    "`{name}` has no release left in registry `{registry}`; {version} was {status}"
                );
                if let Some(reason) = reason {
                    text += &format!(": {reason}");
                }
                let code = match status {
                    Status::Revoked => Code::Revoked,
                    _ => Code::Yanked,
                };
                Message::new(code, text).skill(name)
            }
            Self::WithdrawnNotSearched { cause } => cause
                .describe(machine)
                .prefix("withdrawn skills were not searched"),
        }
    }
}

#[derive(Debug)]
pub(crate) struct SomeAreOutdated(pub Vec<Name>);

impl Diagnostic for SomeAreOutdated {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(
            Code::Outdated,
            format!("not up to date: {}", some_names(&self.0)),
        )
    }
}

/// What `list` says of a skill and one agent.
pub(crate) enum ListNote {
    Violation(Violation),
    /// What the agent's settings do to the skill.
    Standing(String),
    /// The agent loads this many copies, and has no rule for which wins.
    Copies(usize),
    Unmet(Unmet),
}

impl ListNote {
    pub(crate) fn text(self, agent: &Agent) -> String {
        let id = &agent.id;
        match self {
            Self::Violation(it) => format!("{id} {}: {}", it.effect, it.incompatibility),
            Self::Standing(text) => text,
            Self::Copies(count) => {
                format!("there are {count} copies, and {id} {}", agent.duplicates)
            }
            Self::Unmet(Unmet::OwnSetup(hidden)) => hidden.to_string(),
            Self::Unmet(Unmet::Requirement) => {
                format!("{id} hides it until it has what it requires")
            }
            Self::Unmet(Unmet::Variables) => {
                format!("{id} may hide it, unless its settings supply the variables")
            }
        }
    }
}
