//! The YAML at the top of a `SKILL.md`.
//!
//! One skill in six breaks a rule of the format, so reading is lenient. Whatever had to be
//! guessed is recorded as a [`Quirk`].

mod fields;
mod repair;
mod yaml;

use std::collections::BTreeMap;
use std::fmt;

use crate::{Dependencies, Requires, limits};

/// How much of a file [`Frontmatter::parse`] looks at. Callers need read no more.
pub const HEAD_BYTES: u64 = 1 << 20;

/// What an entry file says about its skill.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Frontmatter {
    /// `name`, as written: it may not be a valid [`Name`](crate::Name).
    pub name: Option<String>,
    /// `description`.
    pub description: Option<String>,
    /// `version`, as written.
    pub version: Option<String>,
    /// `metadata.version`, as written.
    pub metadata_version: Option<String>,
    /// `license`.
    pub license: Option<String>,
    /// `tags` and `metadata.tags`.
    pub tags: Vec<String>,
    /// `allowed-tools`.
    pub allowed_tools: Vec<String>,
    /// What the skill needs from the machine. `primaryEnv` counts among the variables.
    pub requires: Requires,
    /// `metadata.skillpkg.dependencies` and `requires.skills`, or what is wrong with them.
    pub dependencies: Result<Dependencies, Error>,
    /// `metadata.skillpkg.bundle`: whether the skill only stands for its dependencies.
    pub bundle: bool,
    /// The author's recipes for installing programs, as text to show.
    pub install_recipes: Vec<String>,
    /// Those keys of `metadata` whose value is one text, number or boolean, each as written.
    pub metadata: BTreeMap<String, String>,
    /// The same for the top-level keys, apart from `description`.
    pub values: BTreeMap<String, String>,
    /// Every top-level key.
    pub keys: Vec<String>,
    /// The YAML between the `---` lines.
    pub yaml: String,
    /// The number of the file's line on which `yaml` starts.
    pub yaml_line: usize,
    /// The offset in the file's bytes at which the instructions start.
    pub body_offset: usize,
    /// What had to be guessed.
    pub quirks: Vec<Quirk>,
}

/// A departure from the format that reading got past.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quirk {
    /// The file starts with a byte order mark.
    ByteOrderMark,
    /// Blank lines or comments come before the opening `---`.
    Preamble,
    /// There is no frontmatter.
    Missing,
    /// The opening `---` has no closing one.
    Unclosed,
    /// No frontmatter has ended within [`HEAD_BYTES`], though one may end later.
    PastHead,
    /// There would be frontmatter, if a CR with no LF after it ended a line.
    BareCr,
    /// Aliases multiply the text too far, so the keys that have them were not read as YAML.
    TooManyAliases,
    /// A value is not valid YAML, and was taken as text.
    Repaired {
        /// Its line in the file.
        line: usize,
    },
    /// A key is not valid YAML, and was left out.
    Skipped {
        /// Its line in the file.
        line: usize,
    },
    /// A string that stands for a map is not valid JSON, and was left out. The YAML is valid.
    BrokenJson {
        /// `metadata`, or a key in it.
        key: &'static str,
    },
}

impl fmt::Display for Quirk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ByteOrderMark => write!(f, "the file starts with a byte order mark"),
            Self::Preamble => write!(f, "the frontmatter does not start on the first line"),
            Self::Missing => write!(f, "there is no frontmatter"),
            Self::Unclosed => write!(f, "the frontmatter is never closed by `---`"),
            Self::PastHead => write!(
                f,
                "no frontmatter ends within the limit of {} MiB, so none is read",
                HEAD_BYTES >> 20
            ),
            Self::BareCr => write!(
                f,
                "the frontmatter is not read, because its lines end in a bare CR; \
                 save the file with LF line ends"
            ),
            Self::TooManyAliases => write!(
                f,
                "the frontmatter's aliases expand past the limit of {} times its size or {} MiB",
                yaml::MAX_GROWTH,
                yaml::MAX_EXPANDED >> 20
            ),
            Self::Repaired { line } => {
                write!(
                    f,
                    "line {line} is not valid YAML, and was read as if quoted"
                )
            }
            Self::Skipped { line } => write!(f, "line {line} is not valid YAML, and was skipped"),
            Self::BrokenJson { key } => {
                write!(f, "the JSON in `{key}` is not valid, and was skipped")
            }
        }
    }
}

/// Why frontmatter cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is UTF-16.
    #[error("the file is encoded as UTF-16; save it as UTF-8")]
    Utf16,
    /// The file is not text.
    #[error("the file is binary, not text")]
    Binary,
    /// See [`limits::FRONTMATTER_BYTES`].
    #[error("the frontmatter is over the limit of {} KiB", limits::FRONTMATTER_BYTES >> 10)]
    TooLarge,
    /// See [`limits::FRONTMATTER_DEPTH`].
    #[error(
        "the frontmatter is nested past the limit of {} levels",
        limits::FRONTMATTER_DEPTH
    )]
    TooDeep,
    /// It has so many `[` and `{` that parsing could take very long.
    #[error("the frontmatter is over the limit of {} brackets", yaml::MAX_BRACKETS)]
    TooManyBrackets,
    /// The declared dependencies are malformed.
    #[error("in `metadata.skillpkg.dependencies`, {0}")]
    Dependencies(String),
}

impl Default for Frontmatter {
    fn default() -> Self {
        Self {
            name: None,
            description: None,
            version: None,
            metadata_version: None,
            license: None,
            tags: Vec::new(),
            allowed_tools: Vec::new(),
            requires: Requires::default(),
            dependencies: Ok(Dependencies::new()),
            bundle: false,
            install_recipes: Vec::new(),
            metadata: BTreeMap::new(),
            values: BTreeMap::new(),
            keys: Vec::new(),
            yaml: String::new(),
            yaml_line: 1,
            body_offset: 0,
            quirks: Vec::new(),
        }
    }
}

impl Frontmatter {
    /// Reads the frontmatter from the bytes of an entry file.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        let file = &file[..file.len().min(HEAD_BYTES as usize)];
        if file.starts_with(&[0xff, 0xfe]) || file.starts_with(&[0xfe, 0xff]) {
            return Err(Error::Utf16);
        }
        if file[..file.len().min(512)].contains(&0) {
            return Err(Error::Binary);
        }
        let mut this = Self::default();
        if file.starts_with("\u{feff}".as_bytes()) {
            this.quirks.push(Quirk::ByteOrderMark);
            this.body_offset = 3;
        }
        let head = match this.locate(file) {
            Ok(head) => head,
            Err(_) if has_bare_cr_frontmatter(&file[this.body_offset..]) => {
                this.quirks.push(Quirk::BareCr);
                return Ok(this);
            }
            Err(quirk) => {
                this.quirks.push(quirk);
                return Ok(this);
            }
        };
        if head.len() > limits::FRONTMATTER_BYTES {
            return Err(Error::TooLarge);
        }
        this.yaml = String::from_utf8_lossy(head).replace("\r\n", "\n");
        yaml::check_nesting(&this.yaml)?;
        let top = this.parse_yaml()?;
        if top.depth() > limits::FRONTMATTER_DEPTH {
            return Err(Error::TooDeep);
        }
        fields::fill(&mut this, &top)?;
        Ok(this)
    }

    /// Parses `yaml`, repairing it if it is not a valid map.
    fn parse_yaml(&mut self) -> Result<yaml::Node, Error> {
        let error_location = match yaml::parse(&self.yaml) {
            Ok(top @ (yaml::Node::Map(_) | yaml::Node::Null)) => return Ok(top),
            Ok(_) => None,
            Err(yaml::Failure::TooDeep) => return Err(Error::TooDeep),
            Err(yaml::Failure::TooManyAliases(location)) => {
                self.quirks.push(Quirk::TooManyAliases);
                location
            }
            Err(yaml::Failure::Syntax(location)) => location,
        };
        let quirks_before = self.quirks.len();
        let top = repair::repair(&self.yaml, self.yaml_line, &mut self.quirks);
        if self.quirks.len() == quirks_before {
            let offset = error_location.map_or(0, |at| at.line().saturating_sub(1));
            let line = self.yaml_line + offset;
            self.quirks.push(Quirk::Repaired { line });
        }
        Ok(top)
    }

    /// Finds the text between the `---` lines, and sets where it and the body start. Failing that,
    /// it says why there is none.
    fn locate<'a>(&mut self, file: &'a [u8]) -> Result<&'a [u8], Quirk> {
        let mut offset = self.body_offset;
        let mut start = None;
        let mut in_comment = false;
        for (index, line) in file[offset..]
            .split_inclusive(|byte| *byte == b'\n')
            .enumerate()
        {
            let text = line.trim_ascii_end();
            let next = offset + line.len();
            match start {
                Some(start) if matches!(text, b"---" | b"...") => {
                    self.body_offset = next;
                    return Ok(&file[start..offset]);
                }
                Some(_) => {}
                None if in_comment || text.trim_ascii().starts_with(b"<!--") => {
                    in_comment = !text.ends_with(b"-->");
                }
                None if text.trim_ascii() == b"---" && starts_with_key(&file[next..], index) => {
                    if index > 0 {
                        self.quirks.push(Quirk::Preamble);
                    }
                    start = Some(next);
                    self.yaml_line = index + 2;
                }
                None if text.is_empty() || text.starts_with(b"#") => {}
                None => return Err(Quirk::Missing),
            }
            offset = next;
        }
        if file.len() as u64 >= HEAD_BYTES {
            Err(Quirk::PastHead)
        } else if start.is_some() {
            Err(Quirk::Unclosed)
        } else {
            Err(Quirk::Missing)
        }
    }
}

/// Such frontmatter stays unread: reading it would change the version and dependencies of releases
/// that are already published and locked.
fn has_bare_cr_frontmatter(file: &[u8]) -> bool {
    if !file.contains(&b'\r') {
        return false;
    }
    let text = String::from_utf8_lossy(file);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Frontmatter::default().locate(text.as_bytes()).is_ok()
}

/// Below the first line, `---` may be a rule under a heading. It opens frontmatter only if a
/// lower-case key follows.
fn starts_with_key(rest: &[u8], line_index: usize) -> bool {
    let rest = rest.trim_ascii_start();
    let word = rest
        .iter()
        .take_while(|b| matches!(b, b'a'..=b'z' | b'-' | b'_'))
        .count();
    line_index == 0 || (word > 0 && rest.get(word) == Some(&b':'))
}

#[cfg(test)]
mod tests;
