//! What is in a skill's folder without being part of the skill.

use std::path::Path;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use skillpkg_index_format::RECEIPT_FILE;
use skillpkg_registry::text::{decode_utf8, is_utf16};

pub(crate) use super::errors::TooManyPatterns;
use crate::system::Result;
use crate::system::text::{MAX_BYTES, read_bytes};

pub(crate) const GITIGNORE: &str = ".gitignore";
pub(crate) const SKILLIGNORE: &str = ".skillignore";

/// ClawHub's, under its old name and its new.
pub(crate) const CLAWHUB_IGNORE_FILES: [&str; 2] = [".clawdhubignore", ".clawhubignore"];

/// The file that every venv has at its top.
pub(crate) const VENV_MARKER: &str = "pyvenv.cfg";

/// The ignore files, weakest first.
pub(crate) const IGNORE_FILES: [&str; 2] = [GITIGNORE, SKILLIGNORE];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Excluded {
    /// A program made it, and can make it again.
    Generated,
    /// It may be the user's own, so it is never deleted without a backup.
    Private,
}

/// Whether a file or folder of this name is left out of every package.
pub(crate) fn by_name(name: &str, is_folder: bool) -> Option<Excluded> {
    match name {
        "node_modules" | "__pycache__" | "__MACOSX" | ".DS_Store" | "Thumbs.db"
        | ".pytest_cache" | ".mypy_cache" | ".ruff_cache" | RECEIPT_FILE => {
            Some(Excluded::Generated)
        }
        ".git" | ".hg" | ".svn" | ".env" | ".venv" | ".skillpkg" => Some(Excluded::Private),
        // Other installers' receipts.
        ".clawhub" | ".clawdhub" | ".openskills.json" | ".skillfish.json" | ".skillcask.json" => {
            Some(Excluded::Private)
        }
        _ if is_folder => None,
        _ if name.ends_with(".pyc") => Some(Excluded::Generated),
        _ if name.starts_with("._") || holds_settings(name) => Some(Excluded::Private),
        _ => None,
    }
}

pub(crate) fn is_venv(folder: &Path) -> bool {
    folder.join(VENV_MARKER).exists()
}

/// Whether a file of this name holds the user's variables, as `.env.local` does and
/// `.env.example` does not.
pub(crate) fn holds_settings(name: &str) -> bool {
    let sample_words = ["example", "sample", "template", "dist"];
    let is_sample = sample_words.iter().any(|word| name.contains(word));
    name == ".env" || (name.starts_with(".env.") && !is_sample)
}

/// Whether a skill's file is a `.skillignore` that has no effect, because it is UTF-16. Reading it
/// would change what lockfiles have pinned.
pub(crate) fn is_unread_skillignore(path: &str, bytes: &[u8]) -> bool {
    Path::new(path).ends_with(SKILLIGNORE) && is_utf16(bytes)
}

/// Why a line of an ignore file may not leave out what its author meant.
#[derive(Debug, Clone, Copy)]
pub(super) enum LineFault {
    NotAPattern,
    /// Git takes a brace literally. Here `{a,b}` is a choice, which lockfiles have come to depend
    /// on, so `{1}` matches `1`.
    Brace,
}

/// The number of each such line in a skill's file, if that is an ignore file.
pub(super) fn doubtful_lines(path: &str, bytes: &[u8]) -> Vec<(usize, LineFault)> {
    let mut found = Vec::new();
    if is_utf16(bytes) || !IGNORE_FILES.iter().any(|it| Path::new(path).ends_with(it)) {
        return found;
    }
    for (number, line) in (1..).zip(decode_utf8(bytes).lines()) {
        if line.starts_with('#') {
            continue;
        }
        let has_brace = line
            .replace("\\{", "")
            .replace("\\}", "")
            .contains(['{', '}']);
        if has_brace && !line.contains(',') {
            found.push((number, LineFault::Brace));
        } else if GitignoreBuilder::new("").add_line(None, line).is_err() {
            found.push((number, LineFault::NotAPattern));
        }
    }
    found
}

/// The ignore files that are in force in one folder, outermost first.
#[derive(Clone, Default)]
pub(crate) struct Rules(Vec<(&'static str, Gitignore)>);

impl Rules {
    /// Adds the ignore file `name` of `folder`. It skips a line that is not a pattern, which
    /// [`doubtful_lines`] finds for `check`.
    pub(crate) fn add(
        &mut self,
        folder: &Path,
        name: &'static str,
        bytes: &[u8],
    ) -> Result<(), TooManyPatterns> {
        let mut builder = GitignoreBuilder::new(folder);
        for line in decode_utf8(bytes).lines() {
            builder.add_line(None, line).ok();
        }
        let patterns = builder
            .build()
            .map_err(|_| TooManyPatterns(folder.join(name)))?;
        self.0.push((name, patterns));
        Ok(())
    }

    /// The name of the ignore file that leaves `path` out, if one does. The last match decides.
    pub(crate) fn ignoring(&self, path: &Path, is_folder: bool) -> Option<&'static str> {
        for (name, patterns) in self.0.iter().rev() {
            match patterns.matched(path, is_folder) {
                Match::Ignore(_) => return Some(name),
                Match::Whitelist(_) => return None,
                Match::None => {}
            }
        }
        None
    }

    /// The `.gitignore` files of the checkout above `skill`. If they ignore the skill itself, they
    /// were not written with its files in mind, and none counts. Any that cannot be used goes
    /// into `unusable`.
    pub(crate) fn above(skill: &Path, unusable: &mut Vec<TooManyPatterns>) -> Result<Self> {
        let mut rules = Self::default();
        let is_top = |folder: &Path| folder.join(".git").exists();
        let Some(depth) = skill.ancestors().position(is_top) else {
            return Ok(rules);
        };
        let folders: Vec<&Path> = skill.ancestors().take(depth + 1).collect();
        for pair in folders.windows(2).rev() {
            let (child, parent) = (pair[0], pair[1]);
            let file = parent.join(GITIGNORE);
            if file.is_file() {
                let bytes = read_bytes(&file, MAX_BYTES)?;
                unusable.extend(rules.add(parent, GITIGNORE, &bytes).err());
            }
            if rules.ignoring(child, true).is_some() {
                return Ok(Self::default());
            }
        }
        if rules.ignoring(&skill.join("SKILL.md"), false).is_some() {
            return Ok(Self::default());
        }
        Ok(rules)
    }
}
