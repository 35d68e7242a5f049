//! What the operations have to say, and the sentences for it.

mod changes;
mod checks;
mod lookups;

pub(super) use changes::{ChangeError, ChangeWarning, ImportError};
pub(super) use checks::{DoctorError, FolderFault, Symptom, VerifyError};
pub(super) use lookups::{InfoError, LookupWarning};
