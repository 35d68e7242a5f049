//! For building an environment.

use std::io;
use std::path::PathBuf;

use skillpkg_index_format::Digest;

use crate::environments::output::ToolFailure;
use crate::skill::packages::{Fault, IgnoredSetting};
use crate::system::words::some_of;
use crate::system::{Code, Diagnostic, Error, Machine, Message};

const ALLOW_SCRIPTS: &str = "if you trust it, run `setup` again with `--allow-scripts`";

#[derive(Debug)]
pub(in crate::environments) enum SetupError {
    /// Whatever stopped one skill's build, and where its log is.
    Failed {
        name: String,
        log: PathBuf,
        cause: Error,
    },
    ThroughLink(PathBuf),
    OutsideProject(PathBuf),
    BadPipConfig {
        path: PathBuf,
        reason: String,
    },
    BadRequirements(Fault),
    NeedsScripts(RunsCode),
    BadPythonRange(String),
    NoPython {
        range: Option<String>,
    },
    NoNpm,
    DidNotStart {
        tool: String,
        cause: io::Error,
    },
    ToolFailed(ToolFailure),
    MayNeedBuild(ToolFailure),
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
            Self::Failed { name, log, cause } => cause
                .describe(machine)
                .prefix(format!("`{name}` could not be set up"))
                .hint(format!("the whole log is {}", machine.show(log)))
                .skill(name),
            Self::ThroughLink(folder) => {
                let text = format!("{} goes through a link", folder.display());
                Message::new(Code::OutsideProject, text)
                    .hint("remove that link")
                    .path(folder)
            }
            Self::OutsideProject(folder) => {
                let text = format!("{} is outside the project", folder.display());
                Message::new(Code::OutsideProject, text)
                    .hint("to set it up there, name its root with `--root`")
                    .path(folder)
            }
            Self::BadPipConfig { path, reason } => {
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
            Self::NoNpm => failed("`npm` is not on the PATH".to_owned())
                .hint("install Node.js, which comes with npm"),
            Self::DidNotStart { tool, cause } => failed(format!("`{tool}` did not start: {cause}")),
            Self::ToolFailed(failure) => failed(tool_failed(failure)),
            Self::MayNeedBuild(failure) => failed(tool_failed(failure)).hint(format!(
                "a package may need building from source: {ALLOW_SCRIPTS}"
            )),
            Self::WrongHash { file, sha256 } => failed(format!(
                "{file} has the sha256 {sha256}, which the skill's lock does not list"
            )),
        }
    }
}

fn tool_failed(failure: &ToolFailure) -> String {
    let mut text = format!("`{}` failed", failure.tool);
    for line in failure.last_lines() {
        text += &format!("\n  {line}");
    }
    text
}

/// These are said of one skill, whose name is put before them.
#[derive(Debug)]
pub(in crate::environments) enum SetupWarning {
    IgnoredSetting(IgnoredSetting),
    IgnoredIndexOption(String),
    UsedIndexOption(String),
    IgnoredNpmrc,
    NotFromIndex { requirement: String },
    NotFromRegistry { name: String, spec: String },
    LockfileHosts(Vec<String>),
    SkippedScripts(Vec<String>),
    Saved { folder: PathBuf, backup: PathBuf },
}

impl Diagnostic for SetupWarning {
    fn describe(&self, machine: &Machine) -> Message {
        let ignored = |text: String| Message::new(Code::Ignored, text);
        let notice = |text: String| Message::new(Code::Notice, text);
        match self {
            Self::IgnoredSetting(setting) => ignored(format!("{setting} is ignored")),
            Self::IgnoredIndexOption(option) => ignored(format!(
                "its `{option}` is ignored without `--allow-indexes`"
            )),
            Self::UsedIndexOption(option) => notice(format!("using its `{option}`")),
            Self::IgnoredNpmrc => ignored("its .npmrc is ignored".to_owned()),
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
            Self::SkippedScripts(packages) => {
                let packages = some_of(packages);
                ignored(format!("the install scripts of {packages} were not run")).hint(
                    "if the skill does not work and you trust it, \
                     run `setup` again with `--allow-scripts`",
                )
            }
            Self::Saved { folder, backup } => {
                let text = format!("saved {} as {}", machine.show(folder), machine.show(backup));
                notice(text).path(backup)
            }
        }
    }
}
