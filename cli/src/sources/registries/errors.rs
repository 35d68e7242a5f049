//! Why a registry, or a skill in one, cannot be found, and the sentences for it.

use skillpkg_index_format::Name;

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
    },
    NotInRegistry {
        name: Name,
        registry: String,
    },
}

impl Diagnostic for LookupError {
    fn describe(&self, machine: &Machine) -> Message {
        let search = machine.command("search WORD");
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
            } => {
                let text = format!(
                    "no skill is named `{name}` in `{}`",
                    registries.join("` or `")
                );
                Message::new(Code::NotFound, text)
                    .suggest(similar)
                    .hint(format!(
                        "{search} finds skills; a folder's path starts with `./`"
                    ))
                    .skill(name)
            }
            Self::NotInRegistry { name, registry } => Message::new(
                Code::NotFound,
                format!("registry `{registry}` has no `{name}`"),
            )
            .hint(format!("{search} finds skills"))
            .skill(name),
        }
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
