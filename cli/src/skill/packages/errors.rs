//! What can be wrong with a skill's requirements, and the sentences for it.

use std::{fmt, io};

use super::requirements_file::{MAX_INCLUDES, MAX_LINES};
use crate::system::text::MAX_BYTES;
use crate::system::{Code, Diagnostic, Machine, Message};

/// Why a skill's packages cannot be installed.
#[derive(Debug, Clone)]
pub(crate) enum Fault {
    Malformed {
        file: String,
        reason: String,
    },
    /// A `pyproject.toml` keeps its packages where only a build tool would find them.
    NoDependencyList {
        file: String,
    },
    /// `cause` names the file.
    Unreadable {
        cause: String,
    },
    IncludeMissing {
        file: String,
    },
    IncludeOutside {
        file: String,
    },
    IncludeLoop {
        file: String,
    },
    TooLarge {
        file: String,
        limit: Limit,
    },
    HasOption {
        line: String,
    },
    NotInSkill {
        line: String,
    },
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Limit {
    Bytes,
    Lines,
    Includes,
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        let cause = error.to_string();
        Self::Unreadable { cause }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes => write!(
                f,
                "{} MiB, with the files that it includes",
                MAX_BYTES >> 20
            ),
            Self::Lines => write!(f, "{MAX_LINES} requirements"),
            Self::Includes => write!(f, "{MAX_INCLUDES} included files"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed { file, reason } => write!(f, "{file} is malformed: {reason}"),
            Self::NoDependencyList { file } => write!(
                f,
                "{file} does not list its packages under `project.dependencies`, \
                 and no requirements.txt does"
            ),
            Self::Unreadable { cause } => f.write_str(cause),
            Self::TooLarge { file, limit } => write!(f, "{file} is over the limit of {limit}"),
            Self::IncludeMissing { file } => write!(f, "{file} does not exist"),
            Self::IncludeOutside { file } => write!(f, "{file} is outside the skill"),
            Self::IncludeLoop { file } => write!(f, "{file} includes itself"),
            Self::HasOption { line } => write!(
                f,
                "the requirement `{line}` has an option or a variable, which is not allowed"
            ),
            Self::NotInSkill { line } => {
                write!(f, "the requirement `{line}` is not a file of the skill")
            }
        }
    }
}

/// A setting in a skill's files that never reaches the installer.
#[derive(Debug, Clone)]
pub(crate) enum IgnoredSetting {
    /// A line of a requirements file.
    Option(String),
    UvKey {
        key: String,
        file: String,
    },
    File(String),
}

impl fmt::Display for IgnoredSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Option(line) => write!(f, "`{line}`"),
            Self::UvKey { key, file } => write!(f, "`tool.uv.{key}` in {file}"),
            Self::File(file) => f.write_str(file),
        }
    }
}

/// Why a value of `python`, `node` or `bins` cannot be used.
#[derive(Debug)]
pub enum BadName {
    Python { text: String, reason: PythonFault },
    Node(String),
    Program(String),
}

/// Why some text is not a Python requirement.
#[derive(Debug)]
pub enum PythonFault {
    NotOnlyAPackage,
    BadMarker,
    BadName,
    /// In the parser's words.
    Syntax(String),
}

impl fmt::Display for PythonFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotOnlyAPackage => "it has an option, a variable or no name",
            Self::BadMarker => "what follows `;` is not a marker",
            Self::BadName => "a name starts and ends with a letter or a digit",
            Self::Syntax(reason) => reason,
        })
    }
}

impl fmt::Display for BadName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Python { text, reason } => write!(
                f,
                "`{text}` is not a Python requirement, such as `pypdf>=5`: {reason}"
            ),
            Self::Node(text) => write!(f, "`{text}` is not an npm package, such as `docx@^9`"),
            Self::Program(text) => write!(f, "`{text}` is not a program's name, such as `soffice`"),
        }
    }
}

impl Diagnostic for BadName {
    fn describe(&self, _: &Machine) -> Message {
        Message::new(Code::Usage, self.to_string())
    }
}
