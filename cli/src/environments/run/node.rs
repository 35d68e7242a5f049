//! What Node needs to be told, or would get wrong.

use std::path::Path;
use std::process::Command;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use skillpkg_registry::checkout;

use super::prepend;
use super::script::{Interpreter, Script};
use crate::environments::errors::{ClonedFile, RunError};
use crate::environments::node::modules;
use crate::installed::scan::Installed;
use crate::skill::imports::is_commonjs;
use crate::skill::packages::NodeNeed;
use crate::system::copy::is_occupied;
use crate::system::paths::real;
use crate::system::text::{MAX_BYTES, read_text};
use crate::system::{Diagnostics, Machine};

/// `import` ignores `NODE_PATH`, unless it is given this.
const HOOK: &str = include_str!("node_path.mjs");

/// Lets code outside the skill at `top` find its packages.
pub(super) fn add_packages(
    command: &mut Command,
    machine: &Machine,
    top: &Path,
    needs: &[NodeNeed],
) -> Result<(), RunError> {
    if needs.is_empty() {
        return Ok(());
    }
    let folders = needs.iter().map(|need| modules(top, need)).collect();
    command.env("NODE_PATH", prepend(machine, "NODE_PATH", folders)?);
    let hook = utf8_percent_encode(HOOK, NON_ALPHANUMERIC);
    command.arg(format!("--import=data:text/javascript,{hook}"));
    Ok(())
}

/// Warns of packages that came with the clone, in a folder above the skill where Node looks too.
pub(super) fn warn_of_packages_above(copy: &Installed, diagnostics: &mut Diagnostics) {
    for folder in real(&copy.path).ancestors().skip(1) {
        let modules = folder.join("node_modules");
        if !is_occupied(&modules) {
            continue;
        }
        match checkout::tracked(&modules) {
            Ok(tracked) if tracked.is_empty() => {}
            Ok(_) => diagnostics.warn(ClonedFile::Packages(modules)),
            Err(error) => diagnostics.warn(error),
        }
    }
}

/// Fails if a `package.json` above the skill makes Node misread its script.
pub(super) fn check_module_type(script: &Script, copy: &Installed) -> Result<(), RunError> {
    let (Some(file), Interpreter::Node) = (&script.file, &script.interpreter) else {
        return Ok(());
    };
    let mut packages = file.ancestors().map(|folder| folder.join("package.json"));
    let Some(package) = packages.find(|package| package.is_file()) else {
        return Ok(());
    };
    let top = real(&copy.path);
    if package.starts_with(&top) || file.extension() != Some("js".as_ref()) {
        return Ok(());
    }
    // Node says what is wrong with a file that cannot be read.
    let text = read_text(&package, MAX_BYTES).unwrap_or_default();
    let json: Value = serde_json::from_str(&text).unwrap_or_default();
    if json["type"] != "module" || !is_commonjs(file) {
        return Ok(());
    }
    // A stray file in a root upsets some agents, so the folder above the root is better.
    let below_package = top
        .ancestors()
        .take_while(|it| Some(*it) != package.parent());
    let folder = below_package.take(3).last().unwrap_or(&top).to_owned();
    Err(RunError::CommonJs {
        script: file.clone(),
        package,
        folder,
    })
}
