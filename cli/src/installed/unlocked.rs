//! Code in an installed folder that the lockfile does not cover, although an interpreter may load it.
//!
//! Most of it is edited or added files, and so a modification. The rest hides among what packing
//! leaves out: `node_modules`, bytecode, venvs and ignored files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillpkg_index_format::RECEIPT_FILE;
use skillpkg_registry::checkout;

use super::errors::UnlockedCode;
use super::is_our_node_modules;
use super::scan::Installed;
use super::seal::is_built_here;
use super::status::Status;
use crate::system::paths::real;
use crate::system::{Diagnostics, Machine, Result, Subject};

const CODE_EXTENSIONS: [&str; 24] = [
    "py", "pyc", "pyw", "pyd", "pth", "so", "dylib", "dll", "exe", "js", "mjs", "cjs", "jsx", "ts",
    "mts", "cts", "tsx", "node", "sh", "bash", "ps1", "rb", "bat", "cmd",
];

/// Where left-out code came from, the least trusted last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Provenance {
    /// The user or the skill may well have made it.
    Unknown,
    /// It has the marker of `setup`, which did not build it here.
    OtherMachine,
    /// Git tracks it.
    Clone,
}

/// By its path in the skill.
pub(crate) type LeftOutCode = BTreeMap<PathBuf, Provenance>;

/// Whether an interpreter may load a file of this name. Node tries a name without an extension first.
pub(super) fn is_code(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match name.rsplit_once('.') {
        Some(("package", "json")) => true,
        Some((_, extension)) => CODE_EXTENSIONS.contains(&&*extension.to_lowercase()),
        // LICENSE and the like are not.
        None => name.chars().any(char::is_lowercase),
    }
}

pub(super) fn is_bytecode(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("pyc"))
}

pub(super) fn is_in_pycache(path: &Path) -> bool {
    path.parent().is_some_and(|it| it.ends_with("__pycache__"))
}

/// The code among what `status` does not count as a modification of `folder`.
pub(crate) fn left_out_code(
    machine: &Machine,
    folder: &Path,
    status: &Status,
) -> Result<LeftOutCode> {
    let mut found = LeftOutCode::new();
    for path in &status.hidden_code {
        found.insert(path.clone(), Provenance::Unknown);
    }
    let top = real(folder);
    for path in status.private.iter().chain(&status.generated) {
        let place = top.join(path);
        let is_modules = path.ends_with("node_modules");
        if is_our_node_modules(&place) && is_built_here(machine, &place) {
            continue;
        }
        let mut tracked = checkout::tracked(&place)?;
        tracked.retain(|it| (is_modules || is_code(it)) && it.symlink_metadata().is_ok());
        if !tracked.is_empty() && !path.ends_with(RECEIPT_FILE) {
            found.retain(|inside, _| !inside.starts_with(path));
            found.insert(path.clone(), Provenance::Clone);
        } else if is_our_node_modules(&place) {
            found.insert(path.clone(), Provenance::OtherMachine);
        } else if is_modules {
            found.insert(path.clone(), Provenance::Unknown);
        }
    }
    Ok(found)
}

/// Fails if running `copy` could load code that nobody here wrote and no reviewer would see, and
/// warns of any other code that is not the release's.
pub(crate) fn check_before_running(
    machine: &Machine,
    copy: &Installed,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let Some(receipt) = &copy.receipt else {
        return Ok(());
    };
    let about = |error| crate::system::Error::from(error).about(Subject::Skill(copy.name.clone()));
    let status = Status::of_code(&copy.path, receipt).map_err(about)?;
    let (mut refused, mut others): (Vec<PathBuf>, Vec<PathBuf>) = (status.added.iter())
        .filter(|path| is_code(path))
        .cloned()
        .partition(|path| is_bytecode(path));
    others.extend(status.edited.iter().map(|path| path.as_str().into()));
    for (path, provenance) in left_out_code(machine, &copy.path, &status)? {
        // Python is told to look for its bytecode elsewhere.
        if provenance == Provenance::Unknown || path.ends_with("__pycache__") {
            others.push(path);
        } else {
            refused.push(path);
        }
    }
    let code = |paths| UnlockedCode {
        name: receipt.name.clone(),
        folder: copy.path.clone(),
        paths,
    };
    if !refused.is_empty() {
        return Err(code(refused).into());
    }
    if !others.is_empty() {
        diagnostics.warn(code(others));
    }
    Ok(())
}
