//! Code in an installed folder that the lockfile does not cover, although an interpreter may load it.
//!
//! Most of it is edited or added files, and so a modification. The rest hides among what packing
//! leaves out: `node_modules`, bytecode, venvs and ignored files.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use skillpkg_registry::{checkout, disk};

use super::errors::UnlockedCode;
use super::is_our_node_modules;
use super::owner::Home;
use super::scan::Installed;
use super::seal::is_built_here;
use super::status::Status;
use crate::system::copy::is_occupied;
use crate::system::paths::real;
use crate::system::text::read_start;
use crate::system::{Diagnostics, Error, Machine, Result, Subject, platform};

const CODE_EXTENSIONS: [&str; 34] = [
    "py", "pyc", "pyw", "pyd", "pth", "so", "dylib", "dll", "exe", "js", "mjs", "cjs", "jsx", "ts",
    "mts", "cts", "tsx", "node", "wasm", "sh", "bash", "zsh", "fish", "ps1", "bat", "cmd", "rb",
    "pl", "pm", "php", "lua", "r", "jar", "class",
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

fn has_extension_of_code(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    path.ends_with("package.json") || CODE_EXTENSIONS.contains(&&*extension.to_lowercase())
}

/// Node and shells load a file that has no extension. `LICENSE` and `.env` are not meant.
fn has_bare_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !name.contains('.') && name.chars().any(char::is_lowercase)
}

pub(super) fn has_name_of_code(path: &Path) -> bool {
    has_extension_of_code(path) || has_bare_name(path)
}

/// Whether an interpreter may load the file or link at `path`.
fn may_be_code(path: &Path) -> bool {
    has_bare_name(path) || is_code(path)
}

/// Like [`may_be_code`], for a place where a skill keeps its data, which often has no extension.
///
/// | without an extension of code, it | is code if |
/// |---|---|
/// | leads to a folder | always, since that may be imported |
/// | has a bare name | it is executable, or Node would take it for a file beside it |
/// | has any other name | it is executable, and starts with `#!` |
pub(super) fn is_code(path: &Path) -> bool {
    if has_extension_of_code(path) {
        return true;
    }
    let Ok(file) = path.metadata() else {
        return false;
    };
    let is_executable = platform::is_executable(&file) == Some(true);
    if file.is_dir() {
        true
    } else if has_bare_name(path) {
        let is_beside = |extension: &&str| path.with_extension(extension).exists();
        is_executable || ["js", "json", "node", "ts"].iter().any(is_beside)
    } else {
        is_executable && read_start(path, 2).is_ok_and(|start| start == b"#!")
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
    for path in &status.private {
        // What else is in such a folder may be the user's, so each file is listed.
        for file in checkout::tracked(&top.join(path))? {
            if may_be_code(&file)
                && is_occupied(&file)
                && let Ok(inside) = file.strip_prefix(&top)
            {
                found.insert(inside.to_owned(), Provenance::Clone);
            }
        }
    }
    for path in &status.generated {
        let place = top.join(path);
        let is_modules = path.ends_with("node_modules");
        if is_our_node_modules(&place) && is_built_here(machine, &place) {
            continue;
        }
        let mut tracked = checkout::tracked(&place)?;
        tracked.retain(|it| (is_modules || may_be_code(it)) && is_occupied(it));
        if !tracked.is_empty() {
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
///
/// Python would take a file in `__pycache__` for the script that it claims to be made from, so
/// those are deleted. If some must stay, this gives the folder for Python to use in their place.
pub(crate) fn prepare_to_run(
    machine: &Machine,
    copy: &Installed,
    home: Home,
    diagnostics: &mut Diagnostics,
) -> Result<Option<PathBuf>> {
    let Some(receipt) = &copy.receipt else {
        return Ok(None);
    };
    let about = |error| Error::from(error).about(Subject::Skill(copy.name.clone()));
    let status = Status::of_code(&copy.path, receipt).map_err(about)?;
    let left_out = left_out_code(machine, &copy.path, &status)?;
    let (mut refused, mut others): (Vec<PathBuf>, Vec<PathBuf>) = (status.added.iter())
        .filter(|path| may_be_code(&copy.path.join(path)))
        .cloned()
        .partition(|path| is_bytecode(path) || path.ends_with("__pycache__"));
    others.extend(status.edited.iter().map(|path| path.as_str().into()));
    for (path, provenance) in &left_out {
        if *provenance == Provenance::Unknown || path.ends_with("__pycache__") {
            others.push(path.clone());
        } else {
            refused.push(path.clone());
        }
    }
    if !refused.is_empty() {
        return Err(UnlockedCode::new(receipt, &copy.path, home, refused, &left_out).into());
    }
    if !others.is_empty() {
        diagnostics.warn(UnlockedCode::new(
            receipt, &copy.path, home, others, &left_out,
        ));
    }
    for folder in status.bytecode_folders() {
        if left_out.contains_key(folder) || delete_bytecode(&copy.path.join(folder)).is_err() {
            let name = format!("bytecode-{}", status.fingerprint);
            return Ok(Some(machine.cache_dir.join("tmp").join(name)));
        }
    }
    Ok(None)
}

fn delete_bytecode(folder: &Path) -> io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if is_bytecode(&path) {
            disk::remove(&path)?;
        }
    }
    Ok(())
}
