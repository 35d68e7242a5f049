//! What there is to say about a skill's imports, and the sentences for it.

use std::fmt;

use skillpkg_index_format::limits;

use super::{SCRIPT_BYTES, Undeclared, Unparsed, python};
use crate::system::words::some_of;
use crate::system::{Code, Diagnostic, Machine, Message};

/// The imports that a skill's scripts fail without.
#[derive(Debug)]
pub(crate) struct UndeclaredImports {
    pub name: String,
    pub imports: Vec<Undeclared>,
    /// What `setup` knows the skill by: its name, or the path of its folder. It is `None` where
    /// `setup --infer` has just offered these, and so is no advice.
    pub argument: Option<String>,
}

impl UndeclaredImports {
    /// `None` if all of `imports` are optional.
    pub(crate) fn of(
        name: &str,
        argument: Option<&str>,
        mut imports: Vec<Undeclared>,
    ) -> Option<Self> {
        imports.retain(|import| !import.optional);
        if imports.is_empty() {
            return None;
        }
        Some(Self {
            name: name.to_owned(),
            imports,
            argument: argument.map(str::to_owned),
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
        let message = Message::new(Code::Undeclared, text).skill(name);
        let Some(argument) = argument else {
            return message;
        };
        let infer = machine.command(&format!("setup --infer {argument}"));
        message.hint(format!("run {infer}"))
    }
}

/// Such as "yaml (pyyaml)".
impl fmt::Display for Undeclared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.package {
            Some(package) if *package != self.import => write!(f, "{} ({package})", self.import),
            _ => f.write_str(&self.import),
        }
    }
}

/// Code whose imports are not known.
#[derive(Debug, Clone)]
pub(crate) enum NotChecked {
    File { file: String, reason: Unparsed },
    TooManyFiles,
}

impl fmt::Display for NotChecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { file, reason } => {
                write!(f, "the imports of {file} were not checked: {reason}")
            }
            Self::TooManyFiles => write!(
                f,
                "some imports were not checked: the skill has more than {} files",
                limits::FILES
            ),
        }
    }
}

impl fmt::Display for Unparsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => write!(f, "it is over the limit of {} MiB", SCRIPT_BYTES >> 20),
            Self::TooDeep => write!(
                f,
                "it is nested past the limit of {} levels",
                python::MAX_DEPTH
            ),
            Self::TooComplex => f.write_str("it has too many syntax errors to parse"),
            Self::Unreadable(cause) => f.write_str(cause),
        }
    }
}

impl Diagnostic for NotChecked {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(Code::Notice, self.to_string())
            .hint("make sure that its packages are declared")
    }
}
