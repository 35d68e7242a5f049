//! For building an environment.

use std::io;
use std::path::PathBuf;

use skillpkg_index_format::Digest;

use crate::environments::output::ToolFailure;
use crate::skill::imports::Ecosystem;
use crate::skill::packages::{Fault, IgnoredSetting};
use crate::system::words::{some_names, some_of};
use crate::system::{Code, Diagnostic, Error, Machine, Message};

const ALLOW_SCRIPTS: &str = "if you trust it, run this command again with `--allow-scripts`";
const WRONG_HASH: &str = "either the index now has another file, or a lock was edited by hand: \
    undo such an edit, and choose the version in skillpkg.toml";

#[derive(Debug)]
pub(in crate::environments) enum SetupError {
    /// Whatever stopped one skill's build, and where its log is.
    Failed {
        name: String,
        log: PathBuf,
        cause: Error,
        /// The kind of the pins that cannot be met, if the manifest can override them.
        may_override: Option<Ecosystem>,
        /// Whether they cannot be met as of a date.
        may_be_too_early: bool,
    },
    /// It needs different packages from the copy that the lock was made from.
    CopyDiffers(PathBuf),
    NoUv,
    NoHashes(Vec<String>),
    ThroughLink(PathBuf),
    OutsideProject(PathBuf),
    BadToolConfig {
        path: PathBuf,
        reason: String,
    },
    BadRequirements(Fault),
    NeedsScripts(RunsCode),
    BadPythonRange(String),
    NoPython {
        range: Option<String>,
    },
    NoNode,
    NoNpm,
    DidNotStart {
        tool: String,
        cause: io::Error,
    },
    ToolFailed(ToolFailure),
    MayNeedBuild {
        failure: ToolFailure,
        /// The package that may lack a wheel, if consent for it alone could help.
        package: Option<String>,
    },
    WrongHash {
        file: String,
        sha256: Digest,
    },
}

/// A package that cannot be installed without running its own code.
#[derive(Debug)]
pub(in crate::environments) enum RunsCode {
    Python {
        requirement: String,
    },
    Node {
        name: String,
        spec: String,
    },
    /// A dependency of a dependency, of which only npm knows the name.
    FromGit,
}

impl Diagnostic for SetupError {
    fn describe(&self, machine: &Machine) -> Message {
        let failed = |text: String| Message::new(Code::SetupFailed, text);
        match self {
            Self::Failed {
                name,
                log,
                cause,
                may_override,
                may_be_too_early,
            } => {
                let mut message = cause.describe(machine);
                if *may_be_too_early {
                    message = message
                        .hint("the date may be too early, or the index may give no upload times");
                } else if let Some(ecosystem) = may_override {
                    message = message.hint(how_to_override(*ecosystem));
                }
                message
                    .prefix(format!("`{name}` could not be set up"))
                    .hint(format!("the whole log is {}", machine.show(log)))
                    .skill(name)
            }
            Self::CopyDiffers(copy) => {
                let copy_name = machine.show(copy);
                failed(format!(
                    "{copy_name} needs different packages from the skill's other copies"
                ))
                .hint("all copies share one package lock, so undo that edit, or make it in each")
                .path(copy)
            }
            Self::NoUv => {
                failed("locking Python packages needs `uv`, which is not on the PATH".to_owned())
                    .hint("install uv; those who only install the lock can do without it")
            }
            Self::NoHashes(packages) => failed(format!(
                "the index gives no hash for {}",
                some_names(packages)
            ))
            .hint("lock with an index that does"),
            Self::ThroughLink(folder) => {
                let text = format!("{} goes through a link", machine.show(folder));
                Message::new(Code::OutsideProject, text)
                    .hint("remove that link")
                    .path(folder)
            }
            Self::OutsideProject(folder) => {
                let text = format!("{} is outside the project", machine.show(folder));
                Message::new(Code::OutsideProject, text)
                    .hint("to set it up there, name its root with `--root`")
                    .path(folder)
            }
            Self::BadToolConfig { path, reason } => {
                failed(format!("{} is malformed: {reason}", machine.show(path)))
                    .hint("fix that line, since the file may name your package index")
                    .path(path)
            }
            Self::BadRequirements(fault) => {
                failed(fault.to_string()).hint("the skill's author has to fix that")
            }
            Self::NeedsScripts(package) => {
                let package = match package {
                    RunsCode::Python { requirement } => format!("`{requirement}`"),
                    RunsCode::Node { name, spec } => format!("`{name}` from {spec}"),
                    RunsCode::FromGit => "a package from git".to_owned(),
                };
                failed(format!("installing {package} would run its own code")).hint(ALLOW_SCRIPTS)
            }
            Self::BadPythonRange(range) => {
                failed(format!("`{range}` is not a range of Python versions"))
                    .hint("write `requires-python` like \">=3.10\"")
            }
            Self::NoPython { range } => {
                let range = range.as_deref().unwrap_or("3");
                failed(format!("there is no Python {range} on the PATH"))
                    .hint("install one, or install uv, which can fetch it")
            }
            Self::NoNode => failed("`node` is not on the PATH".to_owned()).hint("install Node.js"),
            Self::NoNpm => failed("`npm` is not on the PATH".to_owned())
                .hint("install Node.js, which comes with npm"),
            Self::DidNotStart { tool, cause } => failed(format!("`{tool}` did not start: {cause}")),
            Self::ToolFailed(failure) if failure.met_wrong_hash() => {
                failed(tool_failed(failure)).hint(WRONG_HASH)
            }
            Self::ToolFailed(failure) => failed(tool_failed(failure)),
            Self::MayNeedBuild { failure, package } => {
                failed(tool_failed(failure)).hint(how_to_allow_build(package.as_deref()))
            }
            Self::WrongHash { file, sha256 } => failed(format!(
                "{file} has the sha256 {sha256}, which the skill's lock does not list"
            ))
            .hint(WRONG_HASH),
        }
    }
}

pub(super) fn how_to_override(ecosystem: Ecosystem) -> String {
    let example = match ecosystem {
        Ecosystem::Python => "NAME==VERSION",
        Ecosystem::Node => "NAME@VERSION",
    };
    let key = ecosystem.key();
    format!(
        "if one of the skill's pins is at fault, \
         override it with `{key} = [\"{example}\"]` in its entry in skillpkg.toml"
    )
}

fn how_to_allow_build(package: Option<&str>) -> String {
    match package {
        None => format!("a package may need building from source: {ALLOW_SCRIPTS}"),
        Some(package) => format!(
            "`{package}` may need building from source: if you trust it, run this command again with \
             `--allow-build {package}`, or with `--allow-scripts` for every package"
        ),
    }
}

fn tool_failed(failure: &ToolFailure) -> String {
    let mut text = format!("`{}` failed", failure.tool);
    for line in failure.last_lines() {
        text += &format!("\n  {line}");
    }
    text
}

/// These are said of one skill, whose name is put before them. An `argument` is what `setup` knows
/// it by.
#[derive(Debug)]
pub(in crate::environments) enum SetupWarning {
    IgnoredSetting(IgnoredSetting),
    IgnoredIndexOption(String),
    UsedIndexOption(String),
    IgnoredNpmrc,
    ForeignLockfile {
        file: &'static str,
        /// `None` if it cannot have a package lock.
        argument: Option<String>,
    },
    SkippedProject {
        argument: String,
    },
    UnreadablePins,
    NoWheel {
        package: String,
        systems: Vec<&'static str>,
    },
    WheelsNotChecked(&'static str),
    NotFromIndex {
        requirement: String,
    },
    NotFromRegistry {
        name: String,
        spec: String,
    },
    LockfileHosts(Vec<String>),
    SkippedScripts {
        packages: Vec<String>,
        has_own_script: bool,
        argument: String,
    },
    Saved {
        folder: PathBuf,
        backup: PathBuf,
    },
}

impl Diagnostic for SetupWarning {
    fn describe(&self, machine: &Machine) -> Message {
        let ignored = |text: String| Message::new(Code::Ignored, text);
        let notice = |text: String| Message::new(Code::Notice, text);
        let if_trusted = |words: String| {
            let command = machine.command(&words);
            format!("if the skill does not work and you trust it, run {command}")
        };
        match self {
            Self::IgnoredSetting(setting) => ignored(format!("{setting} is ignored")),
            Self::IgnoredIndexOption(option) => ignored(format!(
                "its `{option}` is ignored without `--allow-indexes`"
            )),
            Self::UsedIndexOption(option) => notice(format!("using its `{option}`")),
            Self::IgnoredNpmrc => ignored("its .npmrc is ignored".to_owned()),
            Self::ForeignLockfile { file, argument } => {
                let hint = match argument {
                    Some(argument) => format!(
                        "pin them with `node` in the manifest, or with {}",
                        machine.command(&format!("setup --lock {argument}"))
                    ),
                    None => "pin them with a package-lock.json beside it".to_owned(),
                };
                ignored(format!(
                    "npm cannot install from its {file}, so the versions may differ"
                ))
                .hint(hint)
            }
            Self::UnreadablePins => notice(
                "its locked package-lock.json is not JSON, so its versions are chosen again"
                    .to_owned(),
            ),
            Self::SkippedProject { argument } => {
                ignored("its requirements name the skill itself, which is not built".to_owned())
                    .hint(if_trusted(format!(
                        "setup --force --allow-scripts {argument}"
                    )))
            }
            Self::NoWheel { package, systems } => {
                let systems = systems.join(", ");
                notice(format!("the locked `{package}` has no wheel for {systems}")).hint(format!(
                    "choose another version with `python` in the manifest, \
                     or try building it there with `--allow-build {package}`"
                ))
            }
            Self::WheelsNotChecked(system) => notice(format!(
                "uv could not tell whether its lock installs on {system}"
            )),
            Self::NotFromIndex { requirement } => notice(format!(
                "`{requirement}` does not come from your package index"
            )),
            Self::NotFromRegistry { name, spec } => notice(format!(
                "`{name}` comes from {spec}, not from your npm registry"
            )),
            Self::LockfileHosts(hosts) => notice(format!(
                "its npm lockfile takes packages from {}",
                some_of(hosts)
            )),
            Self::SkippedScripts {
                packages,
                has_own_script,
                argument,
            } => {
                let mut owners: Vec<String> = packages.iter().map(|it| format!("`{it}`")).collect();
                if *has_own_script {
                    owners.push("the skill itself".to_owned());
                }
                ignored(format!(
                    "the install scripts of {} were not run",
                    some_of(owners)
                ))
                .hint(if_trusted(format!("setup --allow-scripts {argument}")))
            }
            Self::Saved { folder, backup } => {
                let text = format!("saved {} as {}", machine.show(folder), machine.show(backup));
                notice(text).path(backup)
            }
        }
    }
}

/// What `setup --check` found.
#[derive(Debug)]
pub(in crate::environments) struct FailedImports {
    pub name: String,
    /// What `setup` knows the skill by.
    pub argument: String,
    pub failed: Vec<FailedImport>,
    pub has_undeclared: bool,
    /// `None` if it cannot have a package lock.
    pub date: Option<ReleaseDate>,
}

/// Whether `--as-of release` can tell when a skill was written.
#[derive(Debug, Clone, Copy)]
pub(in crate::environments) enum ReleaseDate {
    Known,
    Unknown,
}

#[derive(Debug)]
pub(in crate::environments) struct FailedImport {
    pub place: String,
    pub error: String,
}

impl Diagnostic for FailedImports {
    fn describe(&self, machine: &Machine) -> Message {
        let Self { name, argument, .. } = self;
        let mut text = format!("`{name}` has imports that fail");
        for FailedImport { place, error } in &self.failed {
            text += &format!("\n  {place}: {}", error.lines().next().unwrap_or_default());
        }
        let changed = "a package may have changed since the skill was written";
        let hint = if self.has_undeclared {
            format!(
                "run {}",
                machine.command(&format!("setup --infer {argument}"))
            )
        } else if let Some(date) = self.date {
            let date = match date {
                ReleaseDate::Known => "release",
                ReleaseDate::Unknown => "YYYY-MM-DD",
            };
            let lock = machine.command(&format!("setup --lock --as-of {date} {argument}"));
            format!("{changed}: {lock} takes the versions of that time")
        } else {
            format!("{changed}: limit its version in the skill's requirements")
        };
        Message::new(Code::CheckFailed, text).hint(hint).skill(name)
    }
}
