//! What there is to say about agents, and the sentences for it.

use std::path::PathBuf;
use std::{fmt, io};

use super::settings::MAX_BRACKETS;
use super::{Effect, Hidden, Incompatibility, Violation};
use crate::system::words::{some_names, some_of};
use crate::system::{Code, Diagnostic, Error, Machine, Message, ScopeKind, Severity};

#[derive(Debug)]
pub(crate) enum AgentError {
    Unknown {
        id: String,
        similar: Vec<String>,
    },
    NoRoot {
        agent: String,
        scope: ScopeKind,
    },
    /// `others` are the agents that have one.
    NoHook {
        agent: String,
        others: Vec<String>,
    },
    SettingsTooDeep {
        path: PathBuf,
    },
    BadSettings {
        path: PathBuf,
        cause: serde_yaml::Error,
    },
}

impl Diagnostic for AgentError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::Unknown { id, similar } => Message::new(
                Code::Usage,
                format!("no agent is named `{id}`"),
            )
            .suggest(similar)
            .hint("`skillpkg agents` lists them; add your own with [[agent]] in the user manifest"),
            Self::NoRoot { agent, scope } => {
                Message::new(Code::Usage, format!("{agent} has no {scope} root")).hint(
                    match scope {
                        ScopeKind::User => "install in a project for it, without `-g`",
                        ScopeKind::Project => "install with `-g` for it",
                    },
                )
            }
            Self::NoHook { agent, others } => {
                let text = format!(
                    "skillpkg has no hook for {agent}, only for {}",
                    some_of(others)
                );
                Message::new(Code::Usage, text)
                    .hint("`skillpkg hook install --git` keeps every agent's skills up to date")
            }
            Self::SettingsTooDeep { path } => {
                let text = format!(
                    "{} is over the limit of {MAX_BRACKETS} brackets",
                    machine.show(path)
                );
                Message::new(Code::Io, text).path(path)
            }
            Self::BadSettings { path, cause } => {
                Message::new(Code::Io, format!("{}: {cause}", machine.show(path))).path(path)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) enum AgentWarning {
    UnreadableSettings {
        agent: String,
        cause: Error,
    },
    /// The user has not yet told it whether to trust the project.
    AsksForTrust {
        agent: String,
    },
    /// It reads `root` when it is started in `project`, and not in the current folder.
    DoesNotReadHere {
        agent: String,
        root: PathBuf,
        project: PathBuf,
    },
    /// Agent Smith's config does not list these `folders`.
    MissingFeatures {
        config: PathBuf,
        folders: Vec<PathBuf>,
    },
    DoesNotRead {
        agent: String,
        root: PathBuf,
        scope: ScopeKind,
    },
    Incompatible {
        agent: String,
        skill: String,
        path: PathBuf,
        violation: Violation,
    },
    NestedSkill {
        agent: String,
        path: PathBuf,
    },
    CrashesOnStray {
        agent: String,
        path: PathBuf,
    },
    /// Several skills define a tool or command of one name.
    DefinedTwice {
        kind: &'static str,
        name: String,
        skills: Vec<String>,
    },
    /// `cause` names the file.
    ToolsNotChecked {
        agent: String,
        cause: io::Error,
    },
    /// These skills have packages, which the agent's own interpreter lacks.
    ImportsSkills {
        agent: String,
        skills: Vec<String>,
    },
    /// These skills have packages, which plain `python` lacks.
    MissesPackages {
        agent: String,
        /// Whether its session-start hook would give it the shims.
        hook_helps: bool,
        skills: Vec<String>,
    },
}

impl AgentWarning {
    /// How `doctor` rates it: an error if a skill does not load as it should.
    pub(crate) fn severity(&self) -> Severity {
        match self {
            Self::MissingFeatures { .. }
            | Self::DoesNotRead { .. }
            | Self::Incompatible { .. }
            | Self::CrashesOnStray { .. }
            | Self::DefinedTwice { .. } => Severity::Error,
            Self::UnreadableSettings { .. }
            | Self::AsksForTrust { .. }
            | Self::NestedSkill { .. }
            | Self::ToolsNotChecked { .. }
            | Self::ImportsSkills { .. }
            | Self::MissesPackages { .. } => Severity::Warning,
            Self::DoesNotReadHere { .. } => Severity::Note,
        }
    }
}

impl Diagnostic for AgentWarning {
    fn describe(&self, machine: &Machine) -> Message {
        let message = |text: String| Message::new(Code::Incompatible, text);
        match self {
            Self::UnreadableSettings { agent, cause } => cause.describe(machine).prefix(format!(
                "skillpkg cannot read {agent}'s settings, and ignores them"
            )),
            Self::AsksForTrust { agent } => Message::new(
                Code::Notice,
                format!("{agent} loads this project's skills once you tell it to trust the folder"),
            ),
            Self::DoesNotReadHere {
                agent,
                root,
                project,
            } => message(format!(
                "{agent} does not read {} when it is started in this folder",
                machine.show(root)
            ))
            .hint(format!("start it in {}", machine.show(project)))
            .path(root),
            Self::MissingFeatures { config, folders } => {
                let lines: String = folders.iter().map(|folder| yaml_item(folder)).collect();
                message("agent-smith's config lacks `features:` lines".to_owned())
                    .hint(format!(
                        "add this to {} and run `lm conf`:\nfeatures:{lines}",
                        machine.show(config)
                    ))
                    .path(config)
            }
            Self::DoesNotRead { agent, root, scope } => {
                let hint = match scope {
                    ScopeKind::Project => "add that folder in its settings, or install with `-g`",
                    ScopeKind::User => "add that folder in its settings",
                };
                message(format!("{agent} does not read {}", machine.show(root)))
                    .hint(hint)
                    .path(root)
            }
            Self::Incompatible {
                agent,
                skill,
                path,
                violation,
            } => {
                let Violation {
                    incompatibility,
                    effect,
                    ..
                } = violation;
                message(format!(
                    "{}: {agent} {effect}: {incompatibility}",
                    machine.show(path)
                ))
                .hint(incompatibility.hint())
                .skill(skill)
                .path(path)
            }
            Self::NestedSkill { agent, path } => {
                message(format!("{agent} also loads {}", machine.show(path)))
                    .hint("remove or rename it, if it is not meant as a skill")
                    .path(path)
            }
            Self::CrashesOnStray { agent, path } => message(format!(
                "{} is not a skill, and crashes {agent}",
                machine.show(path)
            ))
            .hint("move it out of the root")
            .path(path),
            Self::DefinedTwice { kind, name, skills } => message(format!(
                "the {kind} `{name}` is defined by {}",
                some_names(skills)
            ))
            .hint(format!("remove one of the skills, or rename its {kind}")),
            Self::ToolsNotChecked { agent, cause } => message(format!(
                "a skill's tools for {agent} were not checked: {cause}"
            ))
            .hint("make sure that no other skill has a tool of the same name"),
            Self::ImportsSkills { agent, skills } => message(format!(
                "{agent} imports {} into its own Python, where a venv does not help",
                some_names(skills)
            ))
            .hint(format!("install their packages beside {agent}")),
            Self::MissesPackages {
                agent,
                hook_helps,
                skills,
            } => {
                let skills = some_names(skills);
                let mut message = message(format!(
                    "{agent} would run the scripts of {skills} without their packages"
                ));
                let mut start = "start it with `skillpkg exec -- AGENT`".to_owned();
                if *hook_helps {
                    let hook = machine.command(&format!("hook install -a {agent}"));
                    message = message.hint(format!("run {hook}"));
                    start.insert_str(0, "or ");
                }
                let install = machine.command("install skillpkg");
                message.hint(start).hint(format!(
                    "or run {install}, a skill that teaches it to use `skillpkg run`"
                ))
            }
        }
    }
}

/// A path as an item of a YAML list, quoted if need be.
fn yaml_item(path: &std::path::Path) -> String {
    let text = path.to_string_lossy();
    let quoted = serde_yaml::to_string(&text).unwrap_or_else(|_| text.into_owned());
    format!("\n  - {}", quoted.trim_end())
}

impl fmt::Display for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnsetVariables(names) => {
                let names = some_of(names);
                write!(f, "lemonclaw hides it until .lemonclaw/.env sets {names}")
            }
            Self::NotSetUp(name) => {
                write!(
                    f,
                    "lemonclaw hides it until you run `skillpkg setup {name}`"
                )
            }
        }
    }
}

impl Diagnostic for Hidden {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(Code::NotReady, self.to_string()).hint("do that, then type `/skills reload`")
    }
}

/// What `check` finds for some agent.
#[derive(Debug)]
pub(super) enum AgentLint {
    Incompatible {
        violation: Violation,
        agents: Vec<String>,
    },
    /// `skill.py` lacks this name.
    MissingDefinition(&'static str),
    MissingSkillKey(&'static str),
    NoCallable(String),
    DotInActionName,
    NoToolKey,
    /// `open` and `close` are what a docblock is between.
    BadDocblock {
        fault: DocblockFault,
        open: &'static str,
        close: &'static str,
    },
    LongPrompt {
        characters: usize,
    },
}

#[derive(Debug)]
pub(super) enum DocblockFault {
    TooDeep,
    Invalid,
    ByteOrderMark,
    Shebang,
    Crlf,
    NotFirst,
}

impl Diagnostic for AgentLint {
    fn describe(&self, _: &Machine) -> Message {
        const NOT_A_TOOL: &str = "agent-smith would not register this action as a tool";
        let lint = |text: &str| Message::new(Code::Incompatible, text);
        match self {
            Self::Incompatible { violation, agents } => {
                let Violation {
                    incompatibility,
                    effect,
                    ..
                } = violation;
                lint(&format!(
                    "{incompatibility}, so {} {effect}",
                    some_of(agents)
                ))
                .hint(incompatibility.hint())
            }
            Self::MissingDefinition(name) => {
                lint(&format!("there is no `{name}`, which agent-code requires"))
                    .hint("define it at the top level")
            }
            Self::MissingSkillKey(key) => lint(&format!("`SKILL` has no `{key}`")).hint("add it"),
            Self::NoCallable(tool) => lint(&format!(
                "the tool `{tool}` has a schema but no callable, so agent-code would drop the skill"
            ))
            .hint("add it to `TOOL_CALLABLES`"),
            Self::DotInActionName => {
                lint("a dot in an action's name crashes agent-smith's `lm update`")
                    .hint("rename the file")
            }
            Self::NoToolKey => {
                lint(&format!("{NOT_A_TOOL}: it has no `tool:` key")).hint("add one")
            }
            Self::BadDocblock { fault, open, close } => {
                let hint =
                    format!("start the file with exactly {open:?}, and YAML up to `{close}`");
                lint(&format!("{NOT_A_TOOL}: {fault}")).hint(hint)
            }
            Self::LongPrompt { characters } => lint(&format!(
                "the top-level Markdown has {characters} characters, \
                 and lemonclaw cuts the middle out if there are over 10,000"
            ))
            .hint("move some of it into references/"),
        }
    }
}

impl fmt::Display for DocblockFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooDeep => {
                return write!(
                    f,
                    "its docblock is over the limit of {MAX_BRACKETS} brackets"
                );
            }
            Self::Invalid => "its docblock is not closed, or is not valid YAML",
            Self::ByteOrderMark => "it starts with a byte order mark",
            Self::Shebang => "it starts with a shebang",
            Self::Crlf => "it has CRLF line ends",
            Self::NotFirst => "it does not start with the docblock",
        })
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Drops => "would drop it",
            Self::Misreads => "would misread it",
            Self::Crashes => "would crash on it",
        })
    }
}

impl fmt::Display for Incompatibility {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ByteOrderMark => "the file starts with a byte order mark",
            Self::InvalidYaml => "the frontmatter is not valid YAML",
            Self::NoDescription => "there is no description",
            Self::NoName => "there is no name",
            Self::LongDescription => "the description is over 1,024 characters",
            Self::FlushList => "a list is not indented under its key",
            Self::FoldedDescription => "the description is not on one line",
            Self::NestedName => "`name:` or `version:` is nested",
            Self::EntryName => "the entry file is not named as it expects",
            Self::NotText => "the entry file cannot be read as text",
            Self::NoPython => "there is no skill.py",
        })
    }
}

impl Incompatibility {
    pub(crate) fn hint(self) -> &'static str {
        match self {
            Self::ByteOrderMark => "save it as UTF-8 without one",
            Self::InvalidYaml => "put the value in quotes",
            Self::NoDescription => "add `description:` to the frontmatter",
            Self::NoName => "add `name:` to the frontmatter",
            Self::LongDescription => "shorten it",
            Self::FlushList => "indent its items",
            Self::FoldedDescription => "write it on one line",
            Self::NestedName => "write that mapping inline, in { }",
            Self::EntryName => "name it SKILL.md, or skill.md beside a skill.py for Agent Code",
            Self::NotText => "save it as UTF-8",
            Self::NoPython => "give it one, or install it for another agent",
        }
    }
}
