//! What is in a skill's folder without being part of the skill.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use skillpkg_index_format::RECEIPT_FILE;

/// The ignore files, weakest first.
pub(crate) const IGNORE_FILES: [&str; 2] = [".gitignore", ".skillignore"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extra {
    /// A program made it, and can make it again.
    Generated,
    /// It may be the user's own, so it is never deleted without a backup.
    Private,
}

/// Whether a file or folder of this name is left out of every package.
pub(crate) fn by_name(name: &str, is_folder: bool) -> Option<Extra> {
    let is_sample = ["example", "sample", "template", "dist"]
        .iter()
        .any(|word| name.contains(word));
    match name {
        "node_modules" | "__pycache__" | "__MACOSX" | ".DS_Store" | "Thumbs.db"
        | ".pytest_cache" | ".mypy_cache" | ".ruff_cache" | RECEIPT_FILE => Some(Extra::Generated),
        ".git" | ".hg" | ".svn" | ".env" | ".venv" | ".skillpkg" => Some(Extra::Private),
        // Other installers' receipts.
        ".clawhub" | ".clawdhub" | ".openskills.json" | ".skillfish.json" | ".skillcask.json" => {
            Some(Extra::Private)
        }
        _ if is_folder => None,
        _ if name.ends_with(".pyc") => Some(Extra::Generated),
        _ if name.starts_with("._") => Some(Extra::Private),
        _ => (name.starts_with(".env.") && !is_sample).then_some(Extra::Private),
    }
}

/// The ignore files that are in force in one folder, outermost first.
#[derive(Clone, Default)]
pub(crate) struct Rules(Vec<(&'static str, Gitignore)>);

impl Rules {
    /// Adds the ignore file `name` of `folder`. Lines that are no pattern are passed over, as by git.
    pub(crate) fn add(&mut self, folder: &Path, name: &'static str, bytes: &[u8]) {
        let mut builder = GitignoreBuilder::new(folder);
        for line in String::from_utf8_lossy(bytes)
            .trim_start_matches('\u{feff}')
            .lines()
        {
            builder.add_line(None, line).ok();
        }
        self.0
            .extend(builder.build().ok().map(|rules| (name, rules)));
    }

    /// The name of the ignore file that leaves `path` out, if one does.
    pub(crate) fn ignoring(&self, path: &Path, is_folder: bool) -> Option<&'static str> {
        let mut verdicts = self
            .0
            .iter()
            .rev()
            .map(|(name, rules)| (*name, rules.matched(path, is_folder)));
        verdicts
            .find(|(_, verdict)| !verdict.is_none())
            .filter(|(_, v)| v.is_ignore())
            .map(|(name, _)| name)
    }

    /// The `.gitignore` files of the checkout above `skill`. If they ignore the skill itself, they
    /// were not written with its files in mind, and none counts.
    pub(crate) fn above(skill: &Path) -> Self {
        let mut rules = Self::default();
        let Some(top) = skill
            .ancestors()
            .position(|folder| folder.join(".git").exists())
        else {
            return rules;
        };
        let folders: Vec<&Path> = skill.ancestors().take(top + 1).collect();
        for pair in folders.windows(2).rev() {
            if let Ok(bytes) = crate::system::text::read_start(&pair[1].join(".gitignore"), 1 << 20)
            {
                rules.add(pair[1], ".gitignore", &bytes);
            }
            if rules.ignoring(pair[0], true).is_some() {
                return Self::default();
            }
        }
        if rules.ignoring(&skill.join("SKILL.md"), false).is_some() {
            Self::default()
        } else {
            rules
        }
    }
}
