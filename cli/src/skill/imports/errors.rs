//! What there is to say about a skill's imports, and the sentences for it.

use super::{Undeclared, Unparsed};
use crate::system::words::some_of;
use crate::system::{Code, Diagnostic, Machine, Message};

/// The imports that a skill's scripts fail without.
#[derive(Debug)]
pub(crate) struct UndeclaredImports {
    pub name: String,
    pub imports: Vec<Undeclared>,
    /// What `setup` knows the skill by: its name, or the path of its folder.
    pub argument: String,
}

impl UndeclaredImports {
    /// `None` if all of `imports` are optional.
    pub(crate) fn of(name: &str, argument: &str, mut imports: Vec<Undeclared>) -> Option<Self> {
        imports.retain(|import| !import.optional);
        if imports.is_empty() {
            return None;
        }
        Some(Self {
            name: name.to_owned(),
            imports,
            argument: argument.to_owned(),
        })
    }
}

impl Diagnostic for UndeclaredImports {
    fn describe(&self, machine: &Machine) -> Message {
        let Self {
            name,
            imports,
            argument,
        } = self;
        let what = if imports.len() == 1 {
            "a package"
        } else {
            "packages"
        };
        let text = format!(
            "`{name}` imports {what} that it does not declare: {}",
            some_of(imports)
        );
        let infer = machine.command(&format!("setup --infer {argument}"));
        Message::new(Code::Undeclared, text)
            .hint(format!("run {infer}"))
            .skill(name)
    }
}

/// Such as "yaml (pyyaml)".
impl std::fmt::Display for Undeclared {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.package {
            Some(package) if *package != self.import => write!(f, "{} ({package})", self.import),
            _ => f.write_str(&self.import),
        }
    }
}

/// A script whose imports are not known.
#[derive(Debug, Clone)]
pub(crate) struct NotChecked {
    pub file: String,
    pub reason: Unparsed,
}

impl std::fmt::Display for NotChecked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { file, reason } = self;
        write!(f, "the imports of {file} were not checked: {reason}")
    }
}

impl Diagnostic for NotChecked {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(Code::Notice, self.to_string())
            .hint("make sure that its packages are declared")
    }
}
