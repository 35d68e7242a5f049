//! The grounds of a verdict, and the sentences for them.

use std::io;
use std::path::PathBuf;

use jiff::Timestamp;
use skillpkg_index_format::{Deprecation, Name, RECEIPT_FILE, Version};

use super::policy_errors::Violation;
use crate::installed::receipt::ReceiptError;
use crate::installed::scan::Installed;
use crate::project::manifest::Age;
use crate::system::{Code, Diagnostic, Error, Machine, Message, NewerFormat, ScopeKind};

/// Why a release must not be used.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub name: Name,
    pub version: Version,
    pub reason: Reason,
}

#[derive(Debug, Clone)]
pub(crate) enum Reason {
    /// There is a remedy only for a release that is pinned or installed.
    Revoked {
        revocation: Box<Revocation>,
        remedy: Option<Box<Remedy>>,
    },
    Yanked {
        reason: Option<String>,
    },
    TooYoung(Waiting),
    /// There is a remedy only for a release that is locked.
    Policy {
        violation: Box<Violation>,
        remedy: Option<Box<Remedy>>,
    },
    BadSignature {
        registry: String,
        fault: SignatureFault,
    },
    /// The index and the lockfile disagree on `field`.
    Mismatch {
        registry: String,
        field: &'static str,
    },
    NotListed {
        registry: String,
    },
    /// Only a later skillpkg can install it.
    TooNew,
}

#[derive(Debug, Clone)]
pub(crate) struct Revocation {
    reason: Option<String>,
    /// The revoked release whose content it has, if it is not that release itself.
    same_as: Option<Version>,
    /// The registry that has revoked it, if it comes from another.
    elsewhere: Option<String>,
}

/// A release's wait for `minimum-age`.
#[derive(Debug, Clone)]
pub(crate) struct Waiting {
    pub age: Age,
    pub until: Timestamp,
}

#[derive(Debug, Clone)]
pub(crate) enum SignatureFault {
    Unsigned,
    Invalid,
    OtherSigner { fingerprint: String },
}

/// How to get off a release that is revoked, yanked or against a policy.
#[derive(Debug, Clone)]
pub(crate) struct Remedy {
    pub scope: ScopeKind,
    pub step: Step,
}

#[derive(Debug, Clone)]
pub(crate) enum Step {
    /// The lockfile has moved on, and the folder has not.
    Install,
    Update {
        version: Version,
        is_in_range: bool,
        waiting: Option<Waiting>,
    },
    /// No other release suits this skill, which depends on that one.
    UpdateDependant(Name),
    WaitOrRemove,
    /// Taking it from another place would not help.
    Remove,
    /// It may be allowed from another place, such as this registry.
    Replace {
        registry: Option<String>,
    },
}

impl Reason {
    pub(crate) fn revoked(reason: Option<String>, same_as: Option<Version>) -> Self {
        Self::Revoked {
            revocation: Box::new(Revocation {
                reason,
                same_as,
                elsewhere: None,
            }),
            remedy: None,
        }
    }
}

impl Refusal {
    pub(crate) fn is_revocation(&self) -> bool {
        matches!(self.reason, Reason::Revoked { .. })
    }

    pub(crate) fn is_by_policy(&self) -> bool {
        matches!(self.reason, Reason::Policy { .. })
    }

    /// Says that a revocation is from `registry`, which the release does not come from.
    pub(super) fn by_other_registry(mut self, registry: &str) -> Self {
        if let Reason::Revoked { revocation, .. } = &mut self.reason {
            revocation.elsewhere = Some(registry.to_owned());
        }
        self
    }

    pub(super) fn new(name: &Name, version: &Version, reason: Reason) -> Self {
        Self {
            name: name.clone(),
            version: version.clone(),
            reason,
        }
    }
}

impl Diagnostic for Refusal {
    fn describe(&self, machine: &Machine) -> Message {
        let Self {
            name,
            version,
            reason,
        } = self;
        let says = |code, text: String| Message::new(code, format!("`{name}` {version} {text}"));
        let message = match reason {
            Reason::Revoked { revocation, remedy } => {
                let Revocation {
                    reason,
                    same_as,
                    elsewhere,
                } = &**revocation;
                let mut text = "was revoked".to_owned();
                if let Some(registry) = elsewhere {
                    text += &format!(" in registry `{registry}`");
                }
                if let Some(version) = same_as {
                    text += &format!(": it has the same content as {version}");
                }
                let reason = reason.as_deref().unwrap_or("no reason given");
                Message {
                    hints: remedy
                        .iter()
                        .map(|remedy| remedy.hint(name, machine))
                        .collect(),
                    ..says(Code::Revoked, format!("{text}: {reason}"))
                }
            }
            Reason::Yanked { reason: None } => says(Code::Yanked, "was yanked".to_owned()),
            Reason::Yanked {
                reason: Some(reason),
            } => says(Code::Yanked, format!("was yanked: {reason}")),
            Reason::TooYoung(waiting) => says(Code::TooYoung, waiting.describe())
                .hint("to take a release sooner, pass `--minimum-age 0` to `install` or `update`"),
            Reason::Policy { violation, remedy } => {
                let mut message = violation.predicate(machine);
                message.text.insert_str(0, &format!("`{name}` {version} "));
                message
                    .hints
                    .extend(remedy.iter().map(|remedy| remedy.hint(name, machine)));
                message
            }
            Reason::BadSignature { registry, fault } => says(Code::BadSignature, fault.describe())
                .hint(format!(
                    "one of the `signers` that this manifest or your own lists for registry \
                     `{registry}` must publish that release again with `--sign KEY`"
                )),
            Reason::Mismatch { registry, field } => says(
                Code::DigestMismatch,
                format!("has a different `{field}` in registry `{registry}` and in the lockfile"),
            )
            .hint("find out which of the two was changed, and by whom, before you trust either"),
            Reason::NotListed { registry } => says(
                Code::NotFound,
                format!("is locked, but was not found in registry `{registry}`"),
            )
            .hint(format!(
                "check the registry's address, or run {}",
                machine.command(&format!("update {name}"))
            )),
            Reason::TooNew => says(Code::NewerFormat, "is too new for this skillpkg".to_owned())
                .hint("upgrade skillpkg"),
        };
        message.skill(name)
    }
}

impl Waiting {
    pub(super) fn end(&self) -> String {
        self.until.strftime("%Y-%m-%d %H:%M UTC").to_string()
    }

    fn describe(&self) -> String {
        let (age, until) = (&self.age, self.end());
        format!("is younger than `minimum-age` ({age}), and can be picked from {until}")
    }
}

impl SignatureFault {
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Unsigned => "is not signed".to_owned(),
            Self::Invalid => "has a signature that does not match it".to_owned(),
            Self::OtherSigner { fingerprint } => {
                format!("is signed by {fingerprint}, which is not a listed signer")
            }
        }
    }
}

impl Remedy {
    fn hint(&self, name: &Name, machine: &Machine) -> String {
        let command = |words: &str| machine.command_in(self.scope, words);
        let remove = command(&format!("remove {name}"));
        match &self.step {
            Step::Install => format!("{} replaces or removes this copy", command("install")),
            Step::Update {
                version,
                is_in_range,
                waiting,
            } => {
                let latest = if *is_in_range { "" } else { " --latest" };
                let update = format!("update {name}{latest}");
                match waiting {
                    None => format!("move to {version} with {}", command(&update)),
                    Some(waiting) => format!(
                        "{version} {}; {} takes it now",
                        waiting.describe(),
                        command(&format!("{update} --minimum-age 0"))
                    ),
                }
            }
            Step::UpdateDependant(dependant) => format!(
                "no other release suits `{dependant}`; {} may find a newer `{dependant}`",
                command(&format!("update {dependant} {name}"))
            ),
            Step::Replace { registry } => {
                let registry = registry.as_deref().unwrap_or("URL");
                let install = command(&format!("install {name} --registry {registry}"));
                format!("if an allowed registry has it, run {install}; otherwise run {remove}")
            }
            Step::WaitOrRemove => {
                format!("there is no release to move to: wait for one, or run {remove}")
            }
            Step::Remove => format!("to go on without it, run {remove}"),
        }
    }
}

/// Why a release that may be used deserves a warning.
#[derive(Debug, Clone)]
pub(crate) enum Concern {
    Yanked {
        name: Name,
        version: Version,
        reason: Option<String>,
        remedy: Option<Box<Remedy>>,
    },
    Deprecated {
        name: Name,
        deprecation: Deprecation,
    },
    /// This machine has not seen the release in the registry's index.
    NotChecked { registry: String },
    /// Another registry than its own may have revoked it.
    Elsewhere(Box<Doubt>),
}

impl Diagnostic for Concern {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::Yanked {
                name,
                version,
                reason,
                remedy,
            } => {
                let mut text = format!("`{name}` {version} was yanked");
                if let Some(reason) = reason {
                    text += &format!(": {reason}");
                }
                Message {
                    hints: remedy
                        .iter()
                        .map(|remedy| remedy.hint(name, machine))
                        .collect(),
                    ..Message::new(Code::Yanked, text).skill(name)
                }
            }
            Self::Deprecated { name, deprecation } => {
                Message::new(Code::Deprecated, format!("`{name}` is {deprecation}")).skill(name)
            }
            Self::Elsewhere(doubt) => doubt.describe(machine),
            Self::NotChecked { registry } => Message::new(
                Code::Unverified,
                format!(
                    "this machine has not checked registry \
                 `{registry}` for revocations of these skills"
                ),
            )
            .hint(format!(
                "run {} when the registry can be reached",
                machine.command("verify")
            )),
        }
    }
}

/// Why it cannot be told whether a release may be used.
#[derive(Debug, Clone)]
pub(crate) struct Doubt {
    name: String,
    /// `None` if it is not even known which release it is.
    version: Option<Version>,
    question: Question,
    cause: Error,
}

#[derive(Debug, Clone, Copy)]
enum Question {
    Revocation,
    Policy,
}

impl Doubt {
    pub(super) fn of_policy(name: &Name, version: &Version, cause: Error) -> Self {
        Self {
            question: Question::Policy,
            ..Self::new(name, version, cause)
        }
    }

    pub(super) fn new(name: &Name, version: &Version, cause: impl Into<Error>) -> Self {
        Self {
            name: name.to_string(),
            version: Some(version.clone()),
            question: Question::Revocation,
            cause: cause.into(),
        }
    }

    pub(super) fn of_unknown_release(name: &str, cause: UnreadableReceipt) -> Self {
        Self {
            name: name.to_owned(),
            version: None,
            question: Question::Revocation,
            cause: cause.into(),
        }
    }
}

impl Diagnostic for Doubt {
    fn describe(&self, machine: &Machine) -> Message {
        let name = &self.name;
        let question = match self.question {
            Question::Revocation => "was revoked",
            Question::Policy => "is allowed by policy",
        };
        let context = match &self.version {
            Some(version) => format!("cannot tell whether `{name}` {version} {question}"),
            None => format!("cannot tell whether `{name}` {question}"),
        };
        self.cause.describe(machine).prefix(context).skill(name)
    }
}

#[derive(Debug)]
pub(super) enum UnreadableReceipt {
    Newer(NewerFormat),
    Damaged(PathBuf),
    Unreadable(PathBuf, io::Error),
}

impl UnreadableReceipt {
    pub(super) fn of(copy: &Installed) -> Option<Self> {
        let path = copy.path.join(RECEIPT_FILE);
        Some(match copy.receipt_error()? {
            &ReceiptError::NewerFormat(format) => Self::Newer(NewerFormat { path, format }),
            ReceiptError::Damaged => Self::Damaged(path),
            ReceiptError::Unreadable(cause) => {
                Self::Unreadable(path, io::Error::new(cause.kind(), cause.to_string()))
            }
        })
    }
}

impl Diagnostic for UnreadableReceipt {
    fn describe(&self, machine: &Machine) -> Message {
        let (path, cause) = match self {
            Self::Newer(cause) => return cause.describe(machine),
            Self::Damaged(path) => (path, None),
            Self::Unreadable(path, cause) => (path, Some(cause)),
        };
        let mut text = format!("its receipt, {}, cannot be read", machine.show(path));
        let mut hint =
            "install it again with `--force`, or delete the receipt if the folder is yours";
        if let Some(cause) = cause {
            text += &format!(": {}", cause.describe(machine).text);
            if cause.kind() == io::ErrorKind::PermissionDenied {
                hint = "fix the permissions of that file";
            }
        }
        Message::new(Code::Modified, text).hint(hint).path(path)
    }
}

/// Revocations could not be looked for at all, or not in the current index.
#[derive(Debug)]
pub(crate) struct NoRevocationNews(pub Error);

impl Diagnostic for NoRevocationNews {
    fn describe(&self, machine: &Machine) -> Message {
        self.0
            .describe(machine)
            .prefix("could not check for revoked releases")
    }
}

#[derive(Debug)]
pub(super) struct SignError {
    pub key: PathBuf,
    pub fault: SignFault,
}

#[derive(Debug)]
pub(super) enum SignFault {
    NoProgram,
    /// It has what `ssh-keygen` printed.
    Refused(String),
    UnsupportedKey,
}

impl Diagnostic for SignError {
    fn describe(&self, _: &Machine) -> Message {
        let why = match &self.fault {
            SignFault::NoProgram => "`ssh-keygen` is not on the PATH",
            SignFault::Refused(reason) => reason,
            SignFault::UnsupportedKey => "skillpkg cannot verify that kind of key",
        };
        let text = format!("cannot sign with {}: {why}", self.key.display());
        Message::new(Code::Credentials, text)
            .hint("give a private key's file, or the .pub file of a key that is in the ssh agent")
            .path(&self.key)
    }
}
