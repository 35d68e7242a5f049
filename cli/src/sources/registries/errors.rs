//! Why a registry, or a skill in one, cannot be found, and the sentences for it.

use std::fmt;

use skillpkg_index_format::Name;

use super::{ConfiguredRegistry, Origin};
use crate::system::words::shell_word;
use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug, Clone)]
pub(crate) enum LookupError {
    /// A manifest's `url` is not an address.
    BadAddress {
        registry: String,
        cause: skillpkg_registry::Error,
    },
    NoneConfigured,
    UnknownRegistry {
        name: String,
        similar: Vec<String>,
    },
    NotInAny {
        name: Name,
        registries: Vec<String>,
        similar: Vec<String>,
        is_agent: bool,
    },
    NotInRegistry {
        name: Name,
        registry: String,
        flag: RegistryFlag,
    },
}

impl LookupError {
    pub(crate) fn not_in(registry: &ConfiguredRegistry, name: &Name) -> Self {
        Self::NotInRegistry {
            name: name.clone(),
            registry: registry.name().to_owned(),
            flag: RegistryFlag::of(registry),
        }
    }
}

impl Diagnostic for LookupError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::BadAddress { registry, cause } => cause
                .describe(machine)
                .prefix(format!("registry `{registry}`"))
                .with_code(Code::BadManifest),
            Self::NoneConfigured => {
                let add = machine.command("registry add NAME URL");
                Message::new(Code::Usage, "no registry is configured")
                    .hint(format!("pass `--registry URL`, or run {add}"))
            }
            Self::UnknownRegistry { name, similar } => {
                let add = machine.command(&format!("registry add {} URL", shell_word(name)));
                Message::new(
                    Code::NotFound,
                    format!("there is no registry named `{name}`"),
                )
                .suggest(similar)
                .hint(format!("add it with {add}"))
            }
            Self::NotInAny {
                name,
                registries,
                similar,
                is_agent,
            } => {
                let text = format!(
                    "no skill is named `{name}` in `{}`",
                    registries.join("` or `")
                );
                let hint = if *is_agent {
                    format!("`{name}` is an agent; separate agents with commas, as in `-a A,B`")
                } else {
                    let search = machine.command("search WORD");
                    format!("{search} finds skills; a folder's path starts with `./`")
                };
                Message::new(Code::NotFound, text)
                    .suggest(similar)
                    .hint(hint)
                    .skill(name)
            }
            Self::NotInRegistry {
                name,
                registry,
                flag,
            } => {
                let search = machine.command(&format!("search {flag}"));
                Message::new(
                    Code::NotFound,
                    format!("registry `{registry}` has no `{name}`"),
                )
                .hint(format!("{search} lists its skills"))
                .skill(name)
            }
        }
    }
}

/// The `--registry` that makes a command in a hint go to one registry.
#[derive(Debug, Clone)]
pub(crate) struct RegistryFlag(String);

impl RegistryFlag {
    /// A registry that was only typed has no name in the next run.
    pub(crate) fn of(registry: &ConfiguredRegistry) -> Self {
        if registry.origin == Origin::Elsewhere && registry.user_name.is_none() {
            return Self(registry.registry.address().to_string());
        }
        Self(registry.name().to_owned())
    }
}

impl fmt::Display for RegistryFlag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--registry {}", shell_word(&self.0))
    }
}

/// A password or token was typed as part of an address.
#[derive(Debug)]
pub(crate) struct LoginNotRecorded;

impl Diagnostic for LoginNotRecorded {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(
            Code::Ignored,
            "the credentials in the address are not recorded",
        )
        .hint("use a git credential helper, or [credentials] in your user manifest")
    }
}
