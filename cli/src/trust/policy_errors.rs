//! The rules that a skill can break, and the sentences for them.

use std::path::PathBuf;

use super::errors::{SignatureFault, Waiting};
use crate::project::policy::{Policy, SkillPattern};
use crate::system::words::some_of;
use crate::system::{Code, Diagnostic, Machine, Message};

/// A rule that a skill breaks.
#[derive(Debug, Clone)]
pub(crate) struct Violation {
    file: PathBuf,
    pub(super) rule: Rule,
}

#[derive(Debug, Clone)]
pub(super) enum Rule {
    Sources {
        address: String,
        allowed: Vec<String>,
    },
    Deny(SkillPattern),
    Licenses {
        found: Option<String>,
        allowed: Vec<String>,
    },
    /// `None` for a skill from a source.
    Signers(Option<SignatureFault>),
    /// `None` for a skill that has no date.
    MinimumAge(Option<Waiting>),
}

#[derive(Debug)]
pub(super) enum Unknown {
    NotLocked,
    NotLookedUp,
}

impl Diagnostic for Unknown {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NotLocked => {
                Message::new(Code::Unverified, "the lockfile does not have this copy").hint(
                    format!("{} replaces or removes it", machine.command("install")),
                )
            }
            Self::NotLookedUp => {
                Message::new(Code::Unverified, "this machine has not looked it up").hint(format!(
                    "run {} when you are online",
                    machine.command("verify")
                ))
            }
        }
    }
}

impl Violation {
    pub(super) fn new(policy: &Policy, rule: Rule) -> Self {
        let file = policy.file.clone();
        Self { file, rule }
    }

    /// What follows a skill's name in a sentence.
    pub(super) fn predicate(&self, machine: &Machine) -> Message {
        let (key, why) = match &self.rule {
            Rule::Sources { address, .. } => ("sources", format!("it comes from {address}")),
            Rule::Deny(pattern) => ("deny", format!("it matches `{pattern}`")),
            Rule::Licenses { found, .. } => {
                let found = found.as_deref().unwrap_or("not known");
                ("licenses", format!("its licence is {found}"))
            }
            Rule::Signers(Some(fault)) => ("signers", format!("it {}", fault.describe())),
            Rule::Signers(None) => ("signers", "only a registry's release can be signed".into()),
            Rule::MinimumAge(Some(waiting)) => {
                let (age, until) = (&waiting.age, waiting.end());
                (
                    "minimum-age",
                    format!("it is younger than {age}, and is allowed from {until}"),
                )
            }
            Rule::MinimumAge(None) => ("minimum-age", "its source has no date".into()),
        };
        let file = machine.show(&self.file);
        let text = format!("is not allowed by `{key}` in {file}: {why}");
        Message::new(Code::Policy, text)
            .hint(self.hint(&file))
            .path(&self.file)
    }

    fn hint(&self, file: &str) -> String {
        match &self.rule {
            Rule::Licenses { found: None, .. } => {
                "its author can name one in its frontmatter, such as `license: MIT`".to_owned()
            }
            Rule::Sources { allowed, .. } | Rule::Licenses { allowed, .. }
                if !allowed.is_empty() =>
            {
                format!("that policy allows {}", some_of(allowed))
            }
            Rule::Signers(_) => {
                "one of those signers must release it with `skillpkg publish --sign KEY`".to_owned()
            }
            _ => format!("no flag overrides a policy; ask the owner of {file}"),
        }
    }
}

impl Diagnostic for Violation {
    fn describe(&self, machine: &Machine) -> Message {
        let mut message = self.predicate(machine);
        message.text.insert_str(0, "that skill ");
        message
    }
}
