//! What can go wrong in renaming a skill or reading its ignore files, and the sentences for it.

use std::path::PathBuf;

use skillpkg_index_format::Name;

use crate::system::{Code, Diagnostic, Machine, Message};

#[derive(Debug)]
pub(crate) struct CannotRename(pub(super) Name);

impl Diagnostic for CannotRename {
    fn describe(&self, _: &Machine) -> Message {
        let name = &self.0;
        let text = format!(
            "the skill cannot be named `{name}`, because of how its frontmatter is written"
        );
        Message::new(Code::BadSkill, text)
            .hint(
                "the frontmatter must be closed by `---`, and have `name:` once, \
                 at the start of a line",
            )
            .skill(name)
    }
}

/// The patterns of this ignore file cannot be compiled together.
#[derive(Debug, Clone)]
pub(crate) struct TooManyPatterns(pub(super) PathBuf);

impl Diagnostic for TooManyPatterns {
    fn describe(&self, machine: &Machine) -> Message {
        let text = format!("{} has too many patterns to use", machine.show(&self.0));
        Message::new(Code::BadSkill, text).hint("use fewer patterns with wildcards")
    }
}
