//! The sentences for the caveats of a placement.

use super::Caveat;
use crate::system::words::some_of;
use crate::system::{Code, Diagnostic, Machine, Message};

impl Diagnostic for Caveat {
    fn describe(&self, machine: &Machine) -> Message {
        let unlink = |name| machine.command(&format!("unlink {name}"));
        match self {
            Self::NoRoot {
                name,
                agents,
                has_given_root,
            } => {
                let text = format!(
                    "`{name}` is only for {}, and is not installed here",
                    some_of(agents)
                );
                let agent = &agents[0];
                let hint = if *has_given_root {
                    format!("to install it, run `install` with `-a {agent}` and without `--root`")
                } else {
                    let install = machine.command(&format!("install -a {agent}"));
                    format!("to install for that agent too, run {install}")
                };
                Message::new(Code::NotInstalled, text)
                    .hint(hint)
                    .skill(name)
            }
            Self::SharedRoot { name, root, others } => {
                let text = format!(
                    "`{name}` will also be loaded by {}, since it is in a root that they share: {}",
                    some_of(others),
                    machine.show(root)
                );
                Message::new(Code::Ignored, text).skill(name).path(root)
            }
            Self::WithoutDependency {
                name,
                dependency,
                is_off: true,
                ..
            } => {
                let enable = machine.command(&format!("enable {dependency}"));
                Message::new(
                    Code::NotInstalled,
                    format!("`{name}` needs `{dependency}`, which is off"),
                )
                .hint(format!("run {enable}, or disable `{name}` too"))
                .skill(name)
            }
            Self::WithoutDependency {
                name,
                dependency,
                root,
                ..
            } => {
                let text = format!(
                    "`{name}` needs `{dependency}`, whose `agents` keep it out of {}",
                    machine.show(root)
                );
                Message::new(Code::NotInstalled, text)
                    .hint("give both the same `agents` in the manifest")
                    .skill(name)
                    .path(root)
            }
            Self::LoadedInPlace { name, folder } => {
                let text = format!(
                    "`{name}` is still loaded from {}, which is its source folder",
                    machine.show(folder)
                );
                Message::new(Code::Ignored, text)
                    .hint("move the source out of the root, and install it from there")
                    .skill(name)
                    .path(folder)
            }
            Self::Linked { name, folder } => Message::new(
                Code::Modified,
                format!("`{name}` is linked to {}", machine.show(folder)),
            )
            .hint(format!("{} restores the locked version", unlink(name)))
            .skill(name)
            .path(folder),
            Self::WorkingFolderGone { name, folder } => {
                let text = format!(
                    "`{name}` is linked to {}, which is gone, so the link is not used",
                    machine.show(folder)
                );
                Message::new(Code::NotFound, text)
                    .hint(format!("run {}", unlink(name)))
                    .skill(name)
                    .path(folder)
            }
        }
    }
}
