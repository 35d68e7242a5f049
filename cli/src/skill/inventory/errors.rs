//! Why an inventory may be incomplete, and the sentences for it.

use std::fmt;

use skillpkg_index_format::frontmatter::{self, Quirk};

use super::text_limit;

/// Each path is one in the skill.
pub(super) enum Doubt<'a> {
    TooLarge(&'a str),
    BrokenFrontmatter(&'a str, frontmatter::Error),
    /// It was read in a way that may have missed a key.
    OddFrontmatter(&'a str, Quirk),
    /// A requirements file has this option.
    OtherIndex(&'a str),
    /// That of this folder.
    MalformedPackageJson(&'a str),
}

impl fmt::Display for Doubt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(path) => {
                let limit = text_limit();
                write!(f, "{path} is over the limit of {limit}, and was not read")
            }
            Self::BrokenFrontmatter(path, error) => {
                write!(f, "the frontmatter of {path} was not read in full: {error}")
            }
            Self::OddFrontmatter(path, quirk) => {
                write!(f, "the frontmatter of {path} was not read in full: {quirk}")
            }
            Self::OtherIndex(flag) => {
                write!(
                    f,
                    "its requirements name another place for packages with `{flag}`"
                )
            }
            Self::MalformedPackageJson("") => f.write_str("package.json is malformed"),
            Self::MalformedPackageJson(folder) => write!(f, "{folder}/package.json is malformed"),
        }
    }
}
