//! The stable name of each kind of error and warning.

use serde::Serialize;
use skillpkg_registry::ErrorKind;

/// Its kebab-case name is the `code` of the JSON output, so a variant is never renamed or removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    Usage,
    NotFound,
    Conflict,
    Io,
    Network,
    Credentials,
    Certificate,
    PushRejected,
    Offline,
    BadRegistry,
    BadArchive,
    BadManifest,
    BadLockfile,
    BadSkill,
    BadPatch,
    NewerFormat,
    LockfileOutdated,
    VersionExists,
    Occupied,
    OutsideProject,
    MergeConflict,
    NotInstalled,
    SetupFailed,
    NotReady,
    CheckFailed,
    Interrupted,
    DigestMismatch,
    BadSignature,
    Revoked,
    IndexRewritten,
    Modified,
    /// A policy does not allow a skill.
    Policy,
    BadPolicy,
    /// `outdated --exit-code` has listed a skill.
    Outdated,
    /// It is not known whether a release was revoked, or is allowed by policy.
    Unverified,

    // These are usually only warnings.
    Yanked,
    Deprecated,
    /// A skill has no signature, and none is demanded.
    Unsigned,
    /// A release is younger than `minimum-age`.
    TooYoung,
    /// Another skill of the same name is used.
    Shadowed,
    /// An agent would not load a skill as it is meant.
    Incompatible,
    /// A script imports a package that its skill does not declare.
    Undeclared,
    /// A setting or a file has no effect.
    Ignored,
    /// Any other thing that is good to know.
    Notice,
}

impl Code {
    /// Whether something is not what it was promised to be, or must not be used.
    pub fn is_integrity(self) -> bool {
        matches!(
            self,
            Self::DigestMismatch
                | Self::BadSignature
                | Self::Revoked
                | Self::IndexRewritten
                | Self::Modified
                | Self::Policy
        )
    }
}

impl From<ErrorKind> for Code {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Usage => Self::Usage,
            ErrorKind::NotFound => Self::NotFound,
            ErrorKind::Io => Self::Io,
            ErrorKind::Network => Self::Network,
            ErrorKind::Credentials => Self::Credentials,
            ErrorKind::Certificate => Self::Certificate,
            ErrorKind::PushRejected => Self::PushRejected,
            ErrorKind::Offline => Self::Offline,
            ErrorKind::BadRegistry => Self::BadRegistry,
            ErrorKind::BadArchive => Self::BadArchive,
            ErrorKind::BadSkill => Self::BadSkill,
            ErrorKind::NewerFormat => Self::NewerFormat,
            ErrorKind::VersionExists => Self::VersionExists,
            ErrorKind::Occupied => Self::Occupied,
            ErrorKind::Interrupted => Self::Interrupted,
            ErrorKind::DigestMismatch => Self::DigestMismatch,
            ErrorKind::BadSignature => Self::BadSignature,
            ErrorKind::Revoked => Self::Revoked,
            ErrorKind::IndexRewritten => Self::IndexRewritten,
        }
    }
}
