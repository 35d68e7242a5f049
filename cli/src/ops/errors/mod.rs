//! What the operations have to say, and the sentences for it.

mod authoring;
mod changes;
mod checks;
mod lookups;
mod patching;
mod reading;
mod running;
mod switches;

pub(super) use authoring::{
    FolderExists, NoSuchDependency, PublishError, PublishWarning, RegistryError, StatusWarning,
};
pub(super) use changes::{ChangeError, ChangeWarning, ImportError, ImportNote};
pub(super) use checks::{
    FolderFault, OverBudget, ProblemsFound, Symptom, UntrustedRelease, VerifyError,
};
pub(super) use lookups::{InfoError, LookupWarning};
pub(super) use patching::{PatchError, PatchWarning};
pub(super) use reading::{DiffError, FileFault, ReadError, ReadNote};
pub(super) use running::{ByHand, RunError, SetupError, SetupNote};
pub(super) use switches::{SwitchError, SwitchWarning};
