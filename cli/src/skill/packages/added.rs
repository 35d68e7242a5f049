//! The packages and programs that a team adds to a skill, as typed values.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use pep508_rs::{ExtraName, PackageName, VersionOrUrl};
use serde::Deserialize;
use url::Url;

use super::errors::{BadName, PythonFault};
use super::requirement::{HASH, names_only_a_package};

/// The keys `python`, `node` and `bins` of a manifest entry.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Added {
    pub python: Vec<PythonPackage>,
    pub node: Vec<NodePackage>,
    pub bins: Vec<Program>,
}

impl Added {
    pub fn is_empty(&self) -> bool {
        self.python.is_empty() && self.node.is_empty() && self.bins.is_empty()
    }

    /// Each key, with its values as they are written.
    pub(crate) fn lists(&self) -> [(&'static str, Vec<String>); 3] {
        fn texts(values: &[impl ToString]) -> Vec<String> {
            values.iter().map(ToString::to_string).collect()
        }
        [
            ("python", texts(&self.python)),
            ("node", texts(&self.node)),
            ("bins", texts(&self.bins)),
        ]
    }

    /// Both lists. Where they name one package, that of `stronger` counts.
    pub(crate) fn overridden_by(mut self, stronger: &Self) -> Self {
        self.python
            .retain(|own| stronger.python.iter().all(|it| it.name() != own.name()));
        self.node
            .retain(|own| stronger.node.iter().all(|it| it.name != own.name));
        self.bins.retain(|own| !stronger.bins.contains(own));
        self.python.extend(stronger.python.iter().cloned());
        self.node.extend(stronger.node.iter().cloned());
        self.bins.extend(stronger.bins.iter().cloned());
        self
    }

    /// Adds what `more` has, and this has not.
    pub(crate) fn extend(&mut self, more: &Self) {
        fn append<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
            for value in more {
                if !list.contains(value) {
                    list.push(value.clone());
                }
            }
        }
        append(&mut self.python, &more.python);
        append(&mut self.node, &more.node);
        append(&mut self.bins, &more.bins);
    }
}

/// A PEP 508 requirement. Its marker stays text, since only an installer can evaluate it.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct PythonPackage {
    text: String,
    parsed: pep508_rs::Requirement<Url>,
}

impl PythonPackage {
    /// Its name, normalized.
    pub(crate) fn name(&self) -> &str {
        self.parsed.name.as_ref()
    }

    pub(crate) fn is_from_index(&self) -> bool {
        !matches!(self.parsed.version_or_url, Some(VersionOrUrl::Url(_)))
    }

    /// Its text, with the extras of `replaced` unless it has its own.
    pub(super) fn with_extras_of(&self, replaced: &[Self]) -> String {
        let same = replaced.iter().filter(|it| it.name() == self.name());
        let extras: BTreeSet<&str> = same
            .flat_map(|it| &it.parsed.extras)
            .map(AsRef::as_ref)
            .collect();
        if extras.is_empty() || !self.parsed.extras.is_empty() {
            return self.text.clone();
        }
        let (name, rest) = self.text.split_at(leading_name(&self.text).len());
        format!("{name}[{}]{rest}", Vec::from_iter(extras).join(","))
    }

    /// Its name, versions and marker, without the extras that a constraint may not have.
    pub(super) fn as_constraint(&self) -> String {
        let mut constraint = self.name().to_owned();
        if let Some(VersionOrUrl::VersionSpecifier(versions)) = &self.parsed.version_or_url {
            constraint += &versions.to_string().replace(' ', "");
        }
        if let Some((_, marker)) = self.text.split_once(';') {
            constraint += &format!(" ;{marker}");
        }
        constraint
    }
}

impl FromStr for PythonPackage {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let text = text.trim();
        let bad = |reason| BadName::Python {
            text: text.to_owned(),
            reason,
        };
        let (spec, marker) = text.split_once(';').unwrap_or((text, ""));
        if !names_only_a_package(text) || text.contains(HASH) {
            return Err(bad(PythonFault::NotOnlyAPackage));
        }
        let is_marker = |c: char| c.is_ascii_alphanumeric() || " \t_.-+*<>=!~()'\"".contains(c);
        if !marker.chars().all(is_marker) {
            return Err(bad(PythonFault::BadMarker));
        }
        // The library panics on a name or an extra that ends in punctuation.
        let name = leading_name(spec);
        let extras = spec[name.len()..].trim_start().strip_prefix('[');
        let extras = extras.and_then(|rest| rest.split(']').next());
        let mut extras = extras.unwrap_or_default().split([',', ' ', '\t']);
        let is_extra = |extra: &str| extra.is_empty() || ExtraName::from_str(extra).is_ok();
        if name.is_empty() || PackageName::from_str(name).is_err() || !extras.all(is_extra) {
            return Err(bad(PythonFault::BadName));
        }
        match spec.parse() {
            Ok(parsed) => Ok(Self {
                text: text.to_owned(),
                parsed,
            }),
            Err(pep508_rs::Pep508Error { message, .. }) => {
                Err(bad(PythonFault::Syntax(message.to_string())))
            }
        }
    }
}

/// The start of `text` that could be a Python package's name.
pub(crate) fn leading_name(text: &str) -> &str {
    let is_other = |c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c);
    text.split(is_other).next().unwrap_or_default()
}

/// A Python package's name as it is compared.
pub(crate) fn normalize_name(name: &str) -> String {
    PackageName::from_str(name).map_or_else(|_| name.to_lowercase(), |name| name.to_string())
}

/// `NAME` or `NAME@RANGE`, as `npm install` takes it.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct NodePackage {
    pub(crate) name: String,
    range: Option<String>,
}

impl NodePackage {
    pub(crate) fn range(&self) -> &str {
        self.range.as_deref().unwrap_or("*")
    }
}

impl FromStr for NodePackage {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let text = text.trim();
        let separator = text.match_indices('@').find(|(at, _)| *at > 0);
        let (name, range) = match separator {
            Some((at, _)) => (&text[..at], Some(&text[at + 1..])),
            None => (text, None),
        };
        if !is_npm_name(name) || range == Some("") || text.contains(char::is_control) {
            return Err(BadName::Node(text.to_owned()));
        }
        Ok(Self {
            name: name.to_owned(),
            range: range.map(str::to_owned),
        })
    }
}

/// Whether it is `name` or `@scope/name`. Old packages have capitals.
pub(crate) fn is_npm_name(text: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric()) && leading_name(part) == part
    };
    match text.strip_prefix('@').map(|rest| rest.split_once('/')) {
        Some(Some((scope, name))) => is_part(scope) && is_part(name),
        Some(None) => false,
        None => is_part(text),
    }
}

/// The name of a program on the PATH.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Program(pub(crate) String);

impl FromStr for Program {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let is_bad = |c: char| c.is_whitespace() || c.is_control() || "/\\".contains(c);
        if text.is_empty() || text.contains(is_bad) {
            return Err(BadName::Program(text.to_owned()));
        }
        Ok(Self(text.to_owned()))
    }
}

impl TryFrom<String> for PythonPackage {
    type Error = BadName;

    fn try_from(text: String) -> Result<Self, BadName> {
        text.parse()
    }
}

impl TryFrom<String> for NodePackage {
    type Error = BadName;

    fn try_from(text: String) -> Result<Self, BadName> {
        text.parse()
    }
}

impl TryFrom<String> for Program {
    type Error = BadName;

    fn try_from(text: String) -> Result<Self, BadName> {
        text.parse()
    }
}

impl fmt::Display for PythonPackage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for NodePackage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.range {
            Some(range) => write!(f, "{}@{range}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
