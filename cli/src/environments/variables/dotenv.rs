//! Reading a `.env` file.
//!
//! `$` is never expanded, because a secret may well hold one. In double quotes, `\n` is a line
//! break and `\"` is a quote. Single quotes keep everything as it is.

use std::collections::BTreeMap;
use std::path::Path;

use crate::environments::errors::{BadEnvLine, EnvFault};
use crate::system::text::TextFile;
use crate::system::{Code, Diagnostics};

pub(super) type Values = BTreeMap<String, String>;

/// What cannot be read is a warning, and the skill's variable is then reported as missing.
pub(in crate::environments) fn read(path: &Path, diagnostics: &mut Diagnostics) -> Values {
    let mut values = Values::new();
    let text = match TextFile::read(path, Code::Io) {
        Ok(file) => file.text.unwrap_or_default().replace('\r', "\n"),
        Err(error) => {
            diagnostics.warn(error);
            return values;
        }
    };
    let mut lines = (1..).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        let rest = lines.clone();
        match assignment(line, &mut lines.by_ref().map(|(_, line)| line)) {
            Ok((_, value)) if value.is_empty() || value.contains('\0') => {}
            Ok((name, value)) => {
                values.insert(name.to_owned(), value);
            }
            Err(fault) => {
                if fault == EnvFault::TextAfterQuote {
                    lines = rest;
                }
                diagnostics.warn(BadEnvLine {
                    path: path.to_owned(),
                    line: number,
                    fault,
                });
            }
        }
    }
    values
}

/// The name and value in `[export ]NAME=value`. A value in quotes may go on over `more` lines.
fn assignment<'a>(
    line: &'a str,
    more: &mut impl Iterator<Item = &'a str>,
) -> Result<(&'a str, String), EnvFault> {
    let line = line.trim_start().trim_start_matches("export ");
    let (name, rest) = line.split_once('=').ok_or(EnvFault::NotAnAssignment)?;
    let name = name.trim();
    if name.contains(' ') {
        return Err(EnvFault::NotAnAssignment);
    }
    let value = if let Some(start) = rest.trim_start().strip_prefix('"') {
        let text = quoted(start, '"', more)?;
        text.replace("\\n", "\n").replace("\\\"", "\"")
    } else if let Some(start) = rest.trim_start().strip_prefix('\'') {
        quoted(start, '\'', more)?
    } else {
        rest.split(" #")
            .next()
            .unwrap_or_default()
            .trim()
            .to_owned()
    };
    Ok((name, value))
}

/// The text up to the `quote` that has only a comment, or nothing, after it on its line.
///
/// A value of several lines stops at what looks like the next variable, or a typo would make that
/// one, and its secret, a part of this one.
fn quoted<'a>(
    start: &'a str,
    quote: char,
    more: &mut impl Iterator<Item = &'a str>,
) -> Result<String, EnvFault> {
    let mut lines = Vec::new();
    for line in std::iter::once(start).chain(more) {
        if !lines.is_empty() && is_quoted_assignment(line, quote) {
            return Err(EnvFault::TextAfterQuote);
        }
        for (at, _) in line.match_indices(quote) {
            let after = line[at + 1..].trim_start();
            if after.is_empty() || after.starts_with('#') {
                lines.push(&line[..at]);
                return Ok(lines.join("\n"));
            }
        }
        lines.push(line);
    }
    Err(EnvFault::UnclosedQuote)
}

/// Whether `line` is like `NAME="value"`. The last line of a key in base64 may be like `NAME="`.
fn is_quoted_assignment(line: &str, quote: char) -> bool {
    let line = line.trim().trim_start_matches("export ");
    let Some((name, value)) = line.split_once('=') else {
        return false;
    };
    let is_name = name
        .trim()
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '_');
    let rest = value.trim_start().strip_prefix(quote);
    is_name && rest.is_some_and(|rest| rest.contains(quote))
}
