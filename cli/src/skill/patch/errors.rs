//! What can be wrong with a patch.

use std::fmt;

use skillpkg_index_format::archive::Problem;
use skillpkg_index_format::{InvalidValue, SkillPath, frontmatter, limits};

use super::PATCH_BYTES;

#[derive(Debug, Clone)]
pub(crate) enum PatchFault {
    NotText,
    TooLarge,
    Empty,
    Syntax {
        line: usize,
        reason: SyntaxFault,
    },
    /// The lines that the hunk at `line` replaces are not in the file.
    Mismatch {
        file: SkillPath,
        line: usize,
    },
    /// A binary file is not the one that the patch was made from, or a deleted one has other lines.
    OtherContents(SkillPath),
    NoSuchFile(SkillPath),
    FileExists(SkillPath),
    /// The patched files could not be a release.
    BreaksRule(Problem),
    AddsLeftOutFile(SkillPath),
    BreaksFrontmatter(frontmatter::Error),
    ChangesName,
    ChangesDependencies,
}

impl PatchFault {
    /// Whether it might fit another release.
    pub(crate) fn does_not_apply(&self) -> bool {
        matches!(
            self,
            Self::Mismatch { .. }
                | Self::OtherContents(_)
                | Self::NoSuchFile(_)
                | Self::FileExists(_)
        )
    }
}

impl fmt::Display for PatchFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotText => f.write_str("it is not UTF-8 text"),
            Self::TooLarge => write!(f, "it is over the limit of {} MiB", PATCH_BYTES >> 20),
            Self::Empty => f.write_str("no line starts with `diff --git`"),
            Self::Syntax { line, reason } => write!(f, "line {line}: {reason}"),
            Self::Mismatch { file, line } => {
                write!(f, "the change at its line {line} does not fit {file}")
            }
            Self::OtherContents(file) => {
                write!(f, "it was made from a different version of {file}")
            }
            Self::NoSuchFile(file) => write!(f, "the skill has no {file}"),
            Self::FileExists(file) => write!(f, "it adds {file}, which the skill has already"),
            Self::BreaksRule(problem) => {
                write!(f, "it makes the skill invalid: {problem}")
            }
            Self::AddsLeftOutFile(file) => {
                write!(f, "it adds {file}, which a skill may not contain")
            }
            Self::BreaksFrontmatter(cause) => {
                write!(f, "it makes the frontmatter invalid: {cause}")
            }
            Self::ChangesName => {
                f.write_str("it changes the skill's name; to rename a skill, use `install --as`")
            }
            Self::ChangesDependencies => {
                f.write_str("it changes the skill's dependencies, which only its author can do")
            }
        }
    }
}

/// What is wrong with one line of a patch.
#[derive(Debug, Clone)]
pub(crate) enum SyntaxFault {
    NoLineEnd,
    MergeConflict,
    BinaryMissing,
    Unexpected,
    NotOneFile,
    NoNewFileLine,
    NoChange,
    NotRegularFile,
    BadQuoting,
    NameNotUtf8,
    OtherFile,
    NoHunk,
    BadHeading,
    EndsInHunk,
    BinaryDelta,
    NoBinarySize,
    BinaryDamaged,
    BinaryTooLarge,
    BadPath(InvalidValue),
    /// It has the `a/` or `b/` that a name lacks.
    NoPrefix(&'static str),
}

impl fmt::Display for SyntaxFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoLineEnd => "it has no line end, so the file may be cut short",
            Self::MergeConflict => "there is a merge conflict",
            Self::BinaryMissing => "the binary file is missing; git includes it with `--binary`",
            Self::Unexpected => "it is not part of a patch, or the heading above it is wrong",
            Self::NotOneFile => "it must name one file, as in `a/SKILL.md b/SKILL.md`",
            Self::NoNewFileLine => "a line that starts with `+++` must follow",
            Self::NoChange => "no change follows, so the file may be cut short",
            Self::NotRegularFile => "a skill can have only regular files, and no links",
            Self::BadQuoting => "a name is not quoted correctly",
            Self::NameNotUtf8 => "a name is not UTF-8",
            Self::OtherFile => "its file is not the one on the `diff --git` line",
            Self::NoHunk => "a line that starts with `@@` must follow",
            Self::BadHeading => "a heading must be like `@@ -1,3 +1,4 @@`",
            Self::EndsInHunk => "the file ends inside a change, so it may be cut short",
            Self::BinaryDelta => "a binary file must be given whole, and not as a delta",
            Self::NoBinarySize => "`literal` and a size must follow",
            Self::BinaryDamaged => "the binary file that ends here is damaged",
            Self::BinaryTooLarge => {
                let limit = limits::UNPACKED_BYTES >> 20;
                return write!(f, "the binary files are over the limit of {limit} MiB");
            }
            Self::BadPath(error) => return error.fmt(f),
            Self::NoPrefix(side) => return write!(f, "the name must start with `{side}`"),
        })
    }
}
