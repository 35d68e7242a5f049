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

pub(super) use auditing::{AuditFinding, AuditProblem};
pub(super) use authoring::{
    FolderExists, NoSuchDependency, PublishError, PublishWarning, RegistryError, StatusWarning,
};
pub(super) use changes::{ChangeError, ChangeWarning, ImportError, ImportNote};
pub(super) use checks::{
    FolderFault, OverBudget, ProblemsFound, Symptom, UntrustedRelease, VerifyError,
};
pub(super) use lookups::{InfoError, LookupWarning, SomeAreOutdated};
pub(super) use mirroring::{DeprecateError, MirrorError, MirrorNote};
pub(super) use patching::{PatchError, PatchWarning};
pub(super) use reading::{DiffError, FileFault, ReadError, ReadNote};
pub(super) use running::{ByHand, RunError, SetupError, SetupNote};
pub(super) use switches::{SwitchError, SwitchWarning};
