//! A diagnostic in words.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Code;

/// What happened, to which skill or file, and what to type next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Message {
    pub code: Code,
    #[serde(rename = "message")]
    pub text: String,
    pub hints: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    #[serde(
        skip_serializing_if = "Option::is_none",
        serialize_with = "crate::system::json::optional_path"
    )]
    pub path: Option<PathBuf>,
    /// The separate problems, if this message joins several.
    #[serde(skip)]
    pub parts: Vec<Message>,
}

impl Message {
    pub fn new(code: Code, text: impl Into<String>) -> Self {
        Self {
            code,
            text: text.into(),
            hints: Vec::new(),
            skill: None,
            path: None,
            parts: Vec::new(),
        }
    }

    /// One message for several problems, or `None` if there are none. A single problem needs no
    /// heading. The code is that of the first integrity problem, or else of the first problem.
    pub fn join(heading: &str, mut parts: Vec<Self>) -> Option<Self> {
        if parts.len() < 2 {
            return parts.pop();
        }
        let worst = parts.iter().find(|part| part.code.is_integrity());
        let mut joined = Self::new(worst.unwrap_or(&parts[0]).code, heading);
        for part in &parts {
            joined.text += &format!("\n  {}", part.text.replace('\n', "\n  "));
            for hint in &part.hints {
                if !joined.hints.contains(hint) {
                    joined.hints.push(hint.clone());
                }
            }
        }
        joined.parts = parts;
        Some(joined)
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Adds "did you mean", if there are any `similar` names.
    #[must_use]
    pub(crate) fn suggest(self, similar: &[String]) -> Self {
        if similar.is_empty() {
            return self;
        }
        self.hint(format!("did you mean `{}`?", similar.join("` or `")))
    }

    #[must_use]
    pub fn skill(mut self, name: impl fmt::Display) -> Self {
        self.skill = Some(name.to_string());
        self
    }

    #[must_use]
    pub fn path(mut self, path: &Path) -> Self {
        self.path = Some(path.to_owned());
        self
    }

    #[must_use]
    pub(crate) fn with_code(mut self, code: Code) -> Self {
        self.code = code;
        self
    }

    /// Puts what was being done before the cause.
    #[must_use]
    pub fn prefix(mut self, context: impl fmt::Display) -> Self {
        self.text = format!("{context}: {}", self.text);
        self
    }
}

/// How bad a finding of `check` or `doctor` is, the worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}
