//! Pinning the packages of one `node_modules`, with npm.

use std::path::Path;

use fs_err as fs;
use serde_json::Value;

use super::npm;
use crate::environments::errors::{SetupError, SetupWarning};
use crate::environments::setup::Resolution;
use crate::environments::tool::Job;
use crate::skill::packages::{NodeNeed, PackageLock};
use crate::system::Result;

/// Adds the pins for `need` to `lock`.
pub(in crate::environments) fn lock(
    job: &mut Job,
    skill: &Path,
    need: &NodeNeed,
    resolution: &Resolution,
    lock: &mut PackageLock,
) -> Result<()> {
    let work = tempfile::tempdir_in(job.scratch)?.keep();
    let folder = npm::prepare(job, skill, need, &work)?;
    // With a `package.json` that is not JSON, npm says what is wrong.
    if need.package.is_object() {
        let preferred = resolution.preferred.node_pins(need).unwrap_or_else(|_| {
            job.warn(SetupWarning::UnreadablePins);
            None
        });
        let preferred = preferred.as_ref().or(need.lock.as_ref());
        npm::replace_files(&folder, &need.bare_package().into(), preferred)?;
    }
    let mut command = npm::lockfile_command(job, &folder)?;
    command.arg("--omit-lockfile-registry-resolved");
    if let Some(time) = resolution.as_of {
        command.arg(format!("--before={time}"));
    }
    npm::run(job, command)?;

    let mut pins: Value = serde_json::from_slice(&fs::read(folder.join("package-lock.json"))?)?;
    // npm names the project after the folder that it happens to be in.
    for pointer in ["", "/packages/"] {
        if let Some(Value::Object(project)) = pins.pointer_mut(pointer) {
            project.retain(|key, _| key != "name" && key != "version");
        }
    }
    let unhashed = lacking_integrity(&pins);
    if !unhashed.is_empty() {
        return Err(SetupError::NoHashes(unhashed).into());
    }
    lock.set_node(need, &pins);
    Ok(())
}

/// The packages that a lockfile takes from the registry with no hash.
fn lacking_integrity(pins: &Value) -> Vec<String> {
    let mut names = Vec::new();
    for (path, package) in pins["packages"].as_object().into_iter().flatten() {
        let is_pinned = ["integrity", "resolved", "inBundle"]
            .iter()
            .any(|key| package.get(key).is_some());
        if let Some((_, name)) = path.rsplit_once("node_modules/")
            && !is_pinned
        {
            names.push(name.to_owned());
        }
    }
    names
}
