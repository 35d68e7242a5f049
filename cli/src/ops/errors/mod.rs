//! What the operations have to say, and the sentences for it.

mod auditing;
mod authoring;
mod changes;
mod checks;
mod lookups;
mod mirroring;
mod patching;
mod reading;
mod running;
mod switches;

use std::fmt;

use crate::sources::registries::{ConfiguredRegistry, Origin};
use crate::system::words::shell_word;

pub(super) use auditing::{AuditFinding, AuditProblem};
pub(super) use authoring::{
    DependencyFault, FolderExists, PublishError, PublishWarning, RegistryError, StatusError,
    StatusWarning, UnmetDependency,
};
pub(super) use changes::{ChangeError, ChangeWarning, ImportError, ImportNote, LockFault};
pub(super) use checks::{
    DoctorFinding, FolderFault, OverBudget, ProblemsFound, UntrustedRelease, VerifyError,
};
pub(super) use lookups::{InfoError, LookupWarning, SomeAreOutdated};
pub(super) use mirroring::{DeprecateError, MirrorError, MirrorNote};
pub(super) use patching::{PatchError, PatchWarning};
pub(super) use reading::{DiffError, FileFault, ReadError, ReadNote};
pub(super) use running::{ByHand, RunUsageError, SetupError, SetupNote};
pub(super) use switches::{SwitchError, SwitchWarning};

/// The `--registry` that makes a command in a hint go to one registry.
#[derive(Debug)]
pub(crate) struct RegistryFlag(String);

impl RegistryFlag {
    /// A registry that was only typed has no name in the next run.
    pub(super) fn of(registry: &ConfiguredRegistry) -> Self {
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
