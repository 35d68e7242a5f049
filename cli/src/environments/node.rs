//! `node_modules`, which Node looks for beside a skill's `package.json`.
//!
//! It is built outside the root and moved in whole, with a marker inside that says what it was
//! built from, so its state travels with it through an update.

use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::{Deserialize, Serialize};
use skillpkg_registry::disk;

use super::Readiness;
use super::tool::{ALLOW_HINT, Job};
use crate::installed::backup::{Backup, Extent};
use crate::installed::{MODULES_MARKER as MARKER, is_our_node_modules as is_ours};
use crate::skill::packages::{NodeNeed, read_text};
use crate::system::copy::{CopyMode, copy};
use crate::system::platform;
use crate::{Note, Result, some_of};

#[derive(Serialize, Deserialize)]
pub(super) struct Marker {
    digest: String,
    /// The packages whose install scripts were not run.
    pub skipped_scripts: Vec<String>,
}

pub(super) fn modules(skill: &Path, need: &NodeNeed) -> PathBuf {
    skill.join(need.folder).join("node_modules")
}

pub(super) fn marker(skill: &Path, need: &NodeNeed) -> Option<Marker> {
    serde_json::from_str(&read_text(&modules(skill, need).join(MARKER), 1 << 20)?).ok()
}

pub(super) fn state(
    skill: &Path,
    need: &NodeNeed,
) -> Result<(), (Readiness, Option<&'static str>)> {
    match marker(skill, need) {
        Some(marker) if marker.digest == need.digest => Ok(()),
        Some(_) => Err((Readiness::Stale, Some("the requirements changed"))),
        None => Err((Readiness::Absent, None)),
    }
}

/// Installs the packages in a copy of the skill at `work`, and gives the `node_modules` there.
pub(super) fn build(job: &Job, skill: &Path, need: &NodeNeed, work: &Path) -> Result<PathBuf> {
    let npm = job.program("npm", "install Node.js, which comes with npm")?;
    let lists = ["dependencies", "optionalDependencies", "peerDependencies"]
        .map(|kind| need.package[kind].as_object());
    for (name, spec) in lists
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|(name, spec)| Some((name, spec.as_str()?)))
    {
        if spec.starts_with("npm:") || !(spec.contains(['/', ':']) || spec.starts_with('.')) {
            continue;
        }
        // npm prepares a repository or a folder by running its scripts, whatever it is told.
        if !(job.allow.scripts || spec.ends_with(".tgz") || spec.ends_with(".tar.gz")) {
            return Err(job.needs_scripts(format_args!("`{name}` from {spec}")));
        }
        job.note(format_args!(
            "`{name}` comes from {spec}, not from your npm registry"
        ));
    }
    copy_sources(job, skill, work, 0)?;
    let folder = work.join(need.folder);
    let lock = need
        .lock
        .and_then(|name| read_text(&folder.join(name), 16 << 20));
    let lock: serde_json::Value = lock
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default();
    let packages = lock["packages"]
        .as_object()
        .into_iter()
        .flat_map(|packages| packages.values());
    let hosts = packages.filter_map(|package| url::Url::parse(package["resolved"].as_str()?).ok());
    // npm sends these to the user's own registry.
    let hosts = hosts.filter_map(|url| {
        url.host_str()
            .filter(|host| !host.ends_with(".npmjs.org"))
            .map(str::to_owned)
    });
    let hosts: std::collections::BTreeSet<String> = hosts.collect();
    if !hosts.is_empty() {
        job.note(format_args!(
            "its npm lockfile takes packages from {}",
            some_of(hosts)
        ));
    }

    let mut install = job.command(&npm);
    install.args(if need.lock.is_some() {
        &["ci"][..]
    } else {
        &["install", "--no-package-lock", "--install-links"]
    });
    install.args([
        "--omit=dev",
        "--no-audit",
        "--no-fund",
        "--no-update-notifier",
        "--global=false",
        "--prefix",
    ]);
    install
        .arg(&folder)
        .args(job.workspace.client.settings.offline.then_some("--offline"));
    if !job.allow.scripts {
        install.args(["--ignore-scripts", "--git=git-needs-allow-scripts"]);
    }
    job.run(&mut install).map_err(|error| {
        match error.said().text.contains("git-needs-allow-scripts") {
            true => job.needs_scripts("a package from git"),
            false => error,
        }
    })?;

    let built = folder.join("node_modules");
    fs::create_dir_all(&built)?;
    let mut skipped_scripts = Vec::new();
    tidy(&built, &mut skipped_scripts)?;
    skipped_scripts
        .extend(has_install_script(&folder, &need.package).then(|| "the skill itself".to_owned()));
    skipped_scripts.retain(|_| !job.allow.scripts);
    if !skipped_scripts.is_empty() {
        let packages = some_of(&skipped_scripts);
        job.note(format_args!(
            "the install scripts of {packages} were not run; should it not work, and {}",
            ALLOW_HINT
        ));
    }
    fs::write(
        built.join(MARKER),
        serde_json::to_vec(&Marker {
            digest: need.digest.clone(),
            skipped_scripts,
        })?,
    )?;
    Ok(built)
}

/// Copies the skill, since its packages may be files in it, but not what would steer npm.
fn copy_sources(job: &Job, from: &Path, to: &Path, depth: usize) -> Result<()> {
    fs::create_dir_all(to)?;
    for child in fs::read_dir(from)? {
        let child = child?;
        match child.file_name().to_str() {
            Some(".npmrc") => job.note("its .npmrc is ignored"),
            Some("node_modules" | ".git" | ".env" | ".venv") => {}
            _ if child.file_type()?.is_dir() && depth < 64 => {
                copy_sources(job, &child.path(), &to.join(child.file_name()), depth + 1)?;
            }
            _ if child.path().is_file() => {
                fs::copy(child.path(), to.join(child.file_name())).map(drop)?
            }
            _ => {}
        }
    }
    Ok(())
}

fn has_install_script(folder: &Path, package: &serde_json::Value) -> bool {
    let scripts = ["preinstall", "install", "postinstall"];
    scripts
        .iter()
        .any(|script| package["scripts"][script].is_string())
        || folder.join("binding.gyp").exists()
}

/// Removes each `SKILL.md`, which some agents would load, and lists the packages that have scripts.
fn tidy(folder: &Path, scripted: &mut Vec<String>) -> Result<()> {
    let is_package = folder.ancestors().nth(1).is_some_and(|up| {
        up.ends_with("node_modules")
            || up
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"))
    });
    for child in fs::read_dir(folder)? {
        let child = child?;
        if child.file_type()?.is_dir() {
            tidy(&child.path(), scripted)?;
        } else if child.file_name().eq_ignore_ascii_case("skill.md") {
            fs::remove_file(child.path())?;
        } else if is_package && child.file_name() == "package.json" {
            let package =
                read_text(&child.path(), 1 << 20).and_then(|text| serde_json::from_str(&text).ok());
            let package: serde_json::Value = package.unwrap_or_default();
            scripted.extend(
                package["name"]
                    .as_str()
                    .filter(|_| has_install_script(folder, &package))
                    .map(|name| format!("`{name}`")),
            );
        }
    }
    Ok(())
}

/// Puts a copy of `built` in `skill` by one rename from `spare`, a free path outside the root.
pub(super) fn place(
    job: &Job,
    built: &Path,
    skill: &Path,
    need: &NodeNeed,
    spare: &Path,
) -> Result<()> {
    let live = modules(skill, need);
    // Only a root on another file system has to hold the copy while it is being made.
    let inside = live.with_file_name(".skillpkg");
    let near = platform::same_file_system(spare.parent().unwrap_or(spare), skill)?;
    let spare = if near { spare } else { &inside };
    disk::remove(spare)?;
    copy(built, spare, CopyMode::Plain)?;
    let occupied = live.symlink_metadata().is_ok();
    if occupied && !is_ours(&live) {
        let machine = job.workspace.machine;
        let saved = Backup::save(machine, &live, &live, Extent::Whole)?.path;
        job.workspace.client.note(Note::plain(format!(
            "saved {} as {}",
            machine.show(&live),
            machine.show(&saved)
        )));
    }
    if !occupied || !platform::exchange(spare, &live)? {
        disk::remove(&live.join(MARKER)).ok();
        disk::remove(&live)?;
        fs::rename(spare, &live)?;
    }
    Ok(disk::remove(spare)?)
}
