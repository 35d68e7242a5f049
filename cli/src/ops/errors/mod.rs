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
    DependencyFault, FolderExists, PublishError, PublishWarning, RegistryError, StatusError,
    StatusWarning, UnmetDependency,
};
pub(super) use changes::{ChangeError, ChangeWarning, ImportError, ImportNote, LockFault};
pub(super) use checks::{
    DoctorFinding, FolderFault, OverBudget, ProblemsFound, UntrustedRelease, VerifyError,
};
pub(super) use lookups::{InfoError, ListNote, LookupWarning, SomeAreOutdated};
pub(super) use mirroring::{DeprecateError, MirrorError, MirrorNote};
pub(super) use patching::{PatchError, PatchWarning};
pub(super) use reading::{DiffError, FileFault, ReadError, ReadNote};
pub(super) use running::{ByHand, RunUsageError, SetupError, SetupNote};
pub(super) use switches::{SwitchError, SwitchWarning};
