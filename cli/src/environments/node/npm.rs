//! Running npm in a copy of a skill.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use fs_err as fs;
use serde_json::Value;
use skillpkg_registry::disk;
use url::Url;

use super::Marker;
use crate::environments::errors::{RunsCode, SetupError, SetupWarning};
use crate::environments::output::NO_GIT;
use crate::environments::tool::Job;
use crate::installed::MODULES_MARKER;
use crate::skill::packages::{ChosenBy, NodeNeed};
use crate::system::Result;
use crate::system::paths::file_name;
use crate::system::platform::NPM_INSTALLS_IN_PREFIX;
use crate::system::text::{MAX_BYTES, read_text};

/// Installs the packages in a copy of the skill at `work`, and returns the `node_modules` there.
pub(in crate::environments) fn build(
    job: &mut Job,
    skill: &Path,
    need: &NodeNeed,
    work: &Path,
) -> Result<PathBuf> {
    let folder = prepare(job, skill, need, work)?;
    let mut command = command(job, &folder)?;
    match (need.chosen_by, &need.lock) {
        (ChosenBy::Author, Some(_)) => command.arg("ci"),
        (ChosenBy::PackageLock, _) => command.args(["ci", "--install-links"]),
        _ if !NPM_INSTALLS_IN_PREFIX => {
            resolve(job, &folder)?;
            command.args(["ci", "--install-links"])
        }
        _ if !job.allow.scripts => {
            resolve(job, &folder)?;
            command.args(["install", "--package-lock=true", "--install-links"])
        }
        (ChosenBy::Manifest, Some(_)) => command.args(["install", "--install-links"]),
        (_, None) => command.args(["install", "--no-package-lock", "--install-links"]),
    };
    command.arg("--omit=dev");
    run(job, command)?;

    let modules = folder.join("node_modules");
    fs::create_dir_all(&modules)?;
    let mut packages = Vec::new();
    remove_skills_and_find_scripts(&modules, &mut packages)?;
    let mut skipped_scripts = Vec::new();
    let has_own_script = has_install_script(&folder, &need.package);
    if !job.allow.scripts && (has_own_script || !packages.is_empty()) {
        skipped_scripts.clone_from(&packages);
        if has_own_script {
            skipped_scripts.push(".".to_owned());
        }
        job.warn(SetupWarning::SkippedScripts {
            packages,
            has_own_script,
            argument: job.argument.clone(),
        });
    }
    let marker = Marker {
        digest: need.digest.clone(),
        skipped_scripts,
    };
    fs::write(modules.join(MODULES_MARKER), serde_json::to_vec(&marker)?)?;
    Ok(modules)
}

/// Has npm write its lockfile, which runs no script, and refuses the folders in that. Only this
/// finds them all: `workspaces`, `overrides` and any package's own dependencies can name one.
fn resolve(job: &Job, folder: &Path) -> Result<()> {
    run(job, lockfile_command(job, folder)?)?;
    let lock = serde_json::from_slice(&fs::read(folder.join("package-lock.json"))?)?;
    Ok(refuse_folders(job, &lock)?)
}

/// Copies the skill to `work`, and returns the folder there that has the files for `need`.
pub(super) fn prepare(
    job: &mut Job,
    skill: &Path,
    need: &NodeNeed,
    work: &Path,
) -> Result<PathBuf> {
    need.check().map_err(SetupError::BadRequirements)?;
    check_sources(job, need)?;
    copy_skill(job, skill, work)?;
    let hosts = need.lock.as_ref().map(other_hosts).unwrap_or_default();
    if !hosts.is_empty() {
        job.warn(SetupWarning::LockfileHosts(hosts));
    }
    if let Some(file) = need.foreign_lock {
        job.warn(SetupWarning::ForeignLockfile {
            file,
            argument: job.has_entry.then(|| job.argument.clone()),
        });
    }
    let folder = work.join(&need.folder);
    if need.chosen_by != ChosenBy::Author {
        let mut package = need.package.clone();
        // A package lock has only what is installed, and `npm ci` wants the two files to agree.
        if let (ChosenBy::PackageLock, Value::Object(package)) = (need.chosen_by, &mut package) {
            package.retain(|key, _| !["devDependencies", "workspaces"].contains(&key.as_str()));
        }
        replace_files(&folder, &package, need.lock.as_ref())?;
    }
    Ok(folder)
}

/// Gives npm these in place of the author's `package.json` and lockfile.
pub(super) fn replace_files(folder: &Path, package: &Value, lock: Option<&Value>) -> Result<()> {
    for name in ["package.json", "package-lock.json", "npm-shrinkwrap.json"] {
        disk::remove(&folder.join(name))?;
    }
    fs::write(folder.join("package.json"), package.to_string())?;
    if let Some(lock) = lock {
        fs::write(folder.join("package-lock.json"), lock.to_string())?;
    }
    Ok(())
}

/// Warns of each package that does not come from the registry. One from a repository or a folder
/// needs permission, because npm runs its scripts whatever it is told.
fn check_sources(job: &mut Job, need: &NodeNeed) -> Result<(), SetupError> {
    for (name, spec) in need.dependencies() {
        let names_a_place = spec.contains(['/', ':']) || spec.starts_with('.');
        if !names_a_place || spec.starts_with("npm:") {
            continue;
        }
        let (name, spec) = (name.to_owned(), spec.to_owned());
        if !is_tarball(&spec) && !job.allow.scripts {
            return Err(SetupError::NeedsScripts(RunsCode::Node { name, spec }));
        }
        job.warn(SetupWarning::NotFromRegistry { name, spec });
    }
    match &need.lock {
        Some(lock) => refuse_folders(job, lock),
        None => Ok(()),
    }
}

fn refuse_folders(job: &Job, lock: &Value) -> Result<(), SetupError> {
    match first_folder(lock) {
        Some(package) if !job.allow.scripts => Err(SetupError::NeedsScripts(package)),
        _ => Ok(()),
    }
}

/// A package that a lockfile takes from a folder, whatever `package.json` asks for.
///
/// | the package | is from a folder |
/// |---|---|
/// | is only for development, or links to one that is | no: it is not installed |
/// | names no place | no: it is the registry's |
/// | is a link | yes |
/// | names an address or a tarball | no |
/// | names any other place | yes |
fn first_folder(lock: &Value) -> Option<RunsCode> {
    let mut queue = vec![&lock["packages"], &lock["dependencies"]];
    while let Some(list) = queue.pop() {
        for (path, package) in list.as_object().into_iter().flatten() {
            // Lockfiles of npm 6 nest their packages, and may have the place in `version`.
            queue.push(&package["dependencies"]);
            let version = package["version"]
                .as_str()
                .filter(|it| it.contains(['/', ':']));
            let Some(place) = package["resolved"].as_str().or(version) else {
                continue;
            };
            let is_remote = ["http:", "https:", "git:", "git+", "github:", "npm:"]
                .iter()
                .any(|it| place.starts_with(it));
            let is_folder = package["link"] == true || !(is_remote || is_tarball(place));
            if is_folder && package["dev"] != true && lock["packages"][place]["dev"] != true {
                let name = path.rsplit("node_modules/").next().unwrap_or_default();
                let (name, spec) = (name.to_owned(), place.to_owned());
                return Some(RunsCode::Node { name, spec });
            }
        }
    }
    None
}

fn is_tarball(spec: &str) -> bool {
    spec.ends_with(".tgz") || spec.ends_with(".tar.gz")
}

/// The hosts in a lockfile, but for the default one, which npm replaces with the user's registry.
fn other_hosts(lock: &Value) -> Vec<String> {
    let mut hosts = BTreeSet::new();
    for (_path, package) in lock["packages"].as_object().into_iter().flatten() {
        if let Some(Ok(url)) = package["resolved"].as_str().map(Url::parse)
            && let Some(host) = url.host_str()
            && !host.ends_with(".npmjs.org")
        {
            hosts.insert(host.to_owned());
        }
    }
    hosts.into_iter().collect()
}

/// npm for the project in `folder`, with no subcommand yet.
fn command(job: &Job, folder: &Path) -> Result<Command, SetupError> {
    let npm = job.context.machine.program("npm");
    let mut command = job.command(&npm.ok_or(SetupError::NoNpm)?);
    command.args(["--no-audit", "--no-fund"]);
    command.args(["--no-update-notifier", "--global=false"]);
    command.arg("--prefix").arg(folder);
    if job.is_offline() {
        command.arg("--offline");
    }
    // npm 12 refuses these by default. They are variables, since older ones know no such flags.
    command.envs([
        ("npm_config_allow_remote", "all"),
        ("npm_config_allow_git", "all"),
    ]);
    if job.allow.scripts {
        command.env("npm_config_dangerously_allow_all_scripts", "true");
    } else {
        command.arg("--ignore-scripts");
        command.arg(format!("--git={NO_GIT}"));
    }
    Ok(command)
}

/// Makes the lockfile in `folder` fit its `package.json`, and installs nothing.
pub(super) fn lockfile_command(job: &Job, folder: &Path) -> Result<Command, SetupError> {
    let mut command = command(job, folder)?;
    if NPM_INSTALLS_IN_PREFIX {
        command.arg("install");
    } else {
        // An update of a package that is not there changes only what an install would.
        command.args(["update", "skillpkg-no-such-package"]);
    }
    command.args(["--package-lock-only", "--install-links"]);
    command.args(["--package-lock=true", "--lockfile-version=3", "--save=true"]);
    Ok(command)
}

pub(super) fn run(job: &Job, command: Command) -> Result<()> {
    match job.try_run(command)? {
        Ok(()) => Ok(()),
        Err(failure) if failure.needed_git() => {
            Err(SetupError::NeedsScripts(RunsCode::FromGit).into())
        }
        Err(failure) => Err(SetupError::ToolFailed(failure).into()),
    }
}

/// Copies the skill, since its packages may be files in it, but not what would steer npm.
fn copy_skill(job: &mut Job, from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for child in fs::read_dir(from)? {
        let child = child?;
        let name = child.file_name();
        // Some disks ignore case. With `--prefix`, npm takes `etc/npmrc` there for the machine's.
        match name.to_ascii_lowercase().to_str() {
            Some(".npmrc") => job.warn(SetupWarning::IgnoredNpmrc),
            Some("npmrc") if file_name(from).eq_ignore_ascii_case("etc") => {
                job.warn(SetupWarning::IgnoredNpmrc);
            }
            Some("node_modules" | ".git" | ".env" | ".venv") => {}
            _ if child.file_type()?.is_dir() => {
                copy_skill(job, &child.path(), &to.join(name))?;
            }
            _ if child.path().is_file() => {
                fs::copy(child.path(), to.join(name))?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn has_install_script(folder: &Path, package: &Value) -> bool {
    let has = |script: &str| package["scripts"][script].is_string();
    has("preinstall") || has("install") || has("postinstall") || folder.join("binding.gyp").exists()
}

/// Removes each `SKILL.md`, which some agents would load, and lists the packages that have scripts.
fn remove_skills_and_find_scripts(folder: &Path, with_scripts: &mut Vec<String>) -> Result<()> {
    let parent = folder.parent().map(file_name).unwrap_or_default();
    let is_package = parent == "node_modules" || parent.starts_with('@');
    for child in fs::read_dir(folder)? {
        let child = child?;
        if child.file_type()?.is_dir() {
            remove_skills_and_find_scripts(&child.path(), with_scripts)?;
        } else if child.file_name().eq_ignore_ascii_case("skill.md") {
            fs::remove_file(child.path())?;
        } else if is_package
            && child.file_name() == "package.json"
            && let Ok(text) = read_text(&child.path(), MAX_BYTES)
            && let Ok(package) = serde_json::from_str::<Value>(&text)
            && let Some(name) = package["name"].as_str()
            && has_install_script(folder, &package)
        {
            with_scripts.push(name.to_owned());
        }
    }
    Ok(())
}
