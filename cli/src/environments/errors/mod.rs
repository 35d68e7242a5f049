//! What can be wrong with an environment, and the sentences for it.

mod running;
mod setup;

pub(crate) use running::{MissingConfig, NotReady};
pub(super) use running::{NotAnAssignment, RunError, UnusedScriptBlock};
pub(super) use setup::{RunsCode, SetupError, SetupWarning};
