//! What there is to say about hooks, and the sentences for it.

use std::path::PathBuf;

use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug)]
pub(crate) enum HookError {
    NoManifest {
        path: PathBuf,
    },
    GitNeedsProject,
    NoRepository,
    LineBreakInPath,
    TakesNoRoot,
    /// The user has changed our command in this file.
    Edited {
        path: PathBuf,
    },
    /// The settings are JSON, with something else where the hooks belong.
    OtherShape {
        path: PathBuf,
    },
    /// `line` is what our script would have run.
    Taken {
        path: PathBuf,
        line: String,
    },
    HooksElsewhere {
        line: String,
    },
}

impl Diagnostic for HookError {
    fn describe(&self, machine: &Machine) -> Message {
        match self {
            Self::NoManifest { path } => {
                let text = format!(
                    "there is no {}, so a hook would have nothing to restore",
                    machine.show(path)
                );
                Message::new(Code::NotFound, text).hint("install a skill first")
            }
            Self::GitNeedsProject => Message::new(
                Code::Usage,
                "git's hooks can restore only a project's skills",
            )
            .hint("run it in the project, without `-g`"),
            Self::NoRepository => {
                Message::new(Code::NotFound, "this project is not in a git repository").hint(
                    "`git init` makes one; in a worktree that has moved, run \
                 `git worktree repair`",
                )
            }
            Self::LineBreakInPath => Message::new(
                Code::Usage,
                "a hook cannot name a folder that has a line break in its name",
            )
            .hint("rename the folder"),
            Self::TakesNoRoot => Message::new(Code::Usage, "`--root` cannot be used with a hook")
                .hint("list the root under `roots` in the manifest"),
            Self::Edited { path } => {
                let text = format!(
                    "the hook in {} was changed by hand, and is left alone",
                    machine.show(path)
                );
                Message::new(Code::Occupied, text)
                    .hint("remove it by hand")
                    .path(path)
            }
            Self::OtherShape { path } => {
                let text = format!("{} has no place for a hook", machine.show(path));
                Message::new(Code::Io, text)
                    .hint(
                        "it must be a JSON object, in which `hooks` is an object and \
                         `hooks.SessionStart` a list",
                    )
                    .path(path)
            }
            Self::Taken { path, line } => {
                let text = format!(
                    "{} is someone else's hook, and is left alone",
                    machine.show(path)
                );
                Message::new(Code::Occupied, text)
                    .hint(format!("add this line to it:\n{line}"))
                    .path(path)
            }
            Self::HooksElsewhere { line } => Message::new(
                Code::Occupied,
                "git's hooks are managed elsewhere, by `core.hooksPath` or a link, and are \
                 left alone",
            )
            .hint(format!(
                "add this line to post-checkout, post-merge and post-rewrite there:\n{line}"
            )),
        }
    }
}

#[derive(Debug)]
pub(crate) enum HookNote {
    NeedsApproval {
        agent: String,
        how: &'static str,
    },
    NextSession {
        agent: String,
    },
    /// The scope's skills are not installed where the agent looks.
    NotServed {
        agent: String,
    },
    /// The settings in `path` switch all hooks off.
    SwitchedOff {
        agent: String,
        path: PathBuf,
    },
    /// The personal settings are tracked, or not ignored.
    WouldBeCommitted {
        path: PathBuf,
    },
}

impl Diagnostic for HookNote {
    fn describe(&self, machine: &Machine) -> Message {
        let notice = |text: String| Message::new(Code::Notice, text);
        match self {
            Self::NeedsApproval { agent, how } => {
                notice(format!("{agent} runs a hook only once you allow it")).hint(*how)
            }
            Self::NextSession { agent } => notice(format!(
                "{agent} sees restored skills only in its next session"
            )),
            Self::NotServed { agent } => {
                let install = machine.command(&format!("install -a {agent}"));
                notice(format!("these skills are not installed for {agent}"))
                    .hint(format!("run {install}"))
            }
            Self::SwitchedOff { agent, path } => notice(format!(
                "{agent} runs no hooks, because of {}",
                machine.show(path)
            ))
            .path(path),
            Self::WouldBeCommitted { path } => notice(format!(
                "git does not ignore {}, and the hook in it is for this machine only",
                machine.show(path)
            ))
            .hint("add it to .gitignore, and do not commit it")
            .path(path),
        }
    }
}
