//! What can be wrong with an environment, and the sentences for it.

mod running;
mod setup;

pub(super) use running::{BadEnvLine, ClonedFile, EnvFault, UnusedScriptBlock};
pub(crate) use running::{MissingConfig, NotReady, RunError};
pub(super) use setup::{
    FailedImport, FailedImports, ReleaseDate, RunsCode, SetupError, SetupWarning,
};
