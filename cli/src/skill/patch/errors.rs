//! What can be wrong with a patch.

use std::fmt;

use skillpkg_index_format::archive::Problem;
use skillpkg_index_format::{SkillPath, frontmatter};

use super::PATCH_BYTES;

#[derive(Debug, Clone)]
pub(crate) enum PatchFault {
    NotText,
    TooLarge,
    Empty,
    /// `reason` says what is wrong with the line.
    Syntax {
        line: usize,
        reason: String,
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
            Self::OtherContents(file) => write!(f, "it was made from another {file}"),
            Self::NoSuchFile(file) => write!(f, "the skill has no {file}"),
            Self::FileExists(file) => write!(f, "it adds {file}, which the skill has already"),
            Self::BreaksRule(problem) => {
                write!(f, "the skill could not be installed with it: {problem}")
            }
            Self::AddsLeftOutFile(file) => write!(f, "it adds {file}, which packing leaves out"),
            Self::BreaksFrontmatter(cause) => {
                write!(f, "the frontmatter could not be read with it: {cause}")
            }
            Self::ChangesName => {
                f.write_str("it changes the skill's name, which is the job of `install --as`")
            }
            Self::ChangesDependencies => {
                f.write_str("it changes the skill's dependencies, which only its author can do")
            }
        }
    }
}
