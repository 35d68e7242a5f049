//! `[policy]`: which skills may be used. It can be in several files, and each must allow a skill.

mod errors;
mod pattern;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use skillpkg_index_format::signature::Signer;
use skillpkg_registry::Address;
use spdx::expression::{ExprNode, Operator};
use spdx::{Expression, LicenseReq};

pub use pattern::SkillPattern;

use self::errors::{Fault, bad};
use super::manifest::{self, Age, BUILTIN};
use crate::skill::license;
use crate::system::copy::is_occupied;
use crate::system::text::TextFile;
use crate::system::{Code, Machine, Result};

/// One `[policy]` table. A mistyped key must not switch a rule off, so it is an error.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[serde(expecting = "a [policy] table")]
pub(crate) struct Rules {
    pub sources: Option<Vec<String>>,
    pub licenses: Option<Vec<Licenses>>,
    #[serde(default)]
    pub deny: Vec<SkillPattern>,
    pub signers: Option<Vec<Signer>>,
    pub minimum_age: Option<Age>,
}

/// One entry of `licenses`: a licence, or several with `OR` between them.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Licenses(pub Expression);

impl TryFrom<String> for Licenses {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let Some(expression) = license::parse(&text) else {
            return Err(format!(
                "`{text}` is not an SPDX licence, such as `MIT`, `Apache-2.0` or `LicenseRef-Acme`"
            ));
        };
        if expression
            .iter()
            .any(|it| *it == ExprNode::Op(Operator::And))
        {
            return Err(format!("list each licence of `{text}` by itself"));
        }
        Ok(Self(expression))
    }
}

impl Licenses {
    pub(crate) fn has(&self, wanted: &LicenseReq) -> bool {
        self.0.requirements().any(|listed| listed.req == *wanted)
    }
}

/// The rules of one file.
#[derive(Clone)]
pub struct Policy {
    pub(crate) file: PathBuf,
    pub(crate) rules: Rules,
    /// What `sources` means.
    places: Vec<Address>,
}

/// A file that is there for its policy. It may be a manifest.
#[derive(Deserialize)]
struct PolicyFile {
    policy: Option<Rules>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

impl Policy {
    /// The policies that no manifest has: the machine's, and those in the `given` files.
    pub fn load_all(machine: &Machine, given: &[PathBuf]) -> Result<Vec<Self>> {
        let mut paths = machine.profile.policy_files();
        paths.retain(|path| is_occupied(path) || path.try_exists().is_err_and(|it| is_denied(&it)));
        paths.extend(given.iter().cloned());
        let load = |path: &PathBuf| {
            let file = TextFile::read_named(path, Code::BadPolicy);
            Self::parse(
                machine,
                &file.map_err(|it| bad(path, Fault::Unreadable(it)))?,
            )
        };
        paths.iter().map(load).collect()
    }

    pub(crate) fn parse(machine: &Machine, file: &TextFile) -> Result<Self> {
        let path = &file.path;
        let parsed: PolicyFile = file.toml().map_err(|it| bad(path, Fault::Unreadable(it)))?;
        let Some(rules) = parsed.policy else {
            return Err(bad(path, Fault::NoTable));
        };
        if let Some(key) = parsed.others.into_keys().find(|it| !manifest::is_key(it)) {
            return Err(bad(path, Fault::StrayKey(key)));
        }
        Self::new(machine, path, rules)
    }

    /// A relative path in `sources` starts at the folder of `file`.
    pub(super) fn new(machine: &Machine, file: &Path, rules: Rules) -> Result<Self> {
        let folder = file.parent().unwrap_or(file);
        let mut places = Vec::new();
        for text in rules.sources.iter().flatten() {
            let place = place(machine, text, folder);
            places.push(place.ok_or_else(|| bad(file, Fault::Source(text.clone())))?);
        }
        Ok(Self {
            file: file.to_owned(),
            rules,
            places,
        })
    }

    pub(crate) fn allows_source(&self, address: &Address) -> bool {
        self.rules.sources.is_none() || self.places.iter().any(|place| address.is_within(place))
    }

    pub(crate) fn has_rules(&self) -> bool {
        self.asks_about_origin() || !self.rules.deny.is_empty()
    }

    /// Whether it has a rule that a name and a version cannot settle.
    pub(crate) fn asks_about_origin(&self) -> bool {
        let rules = &self.rules;
        rules.sources.is_some()
            || rules.licenses.is_some()
            || rules.signers.is_some()
            || self.minimum_age().is_some()
    }

    /// Its `minimum-age`, unless that is none at all.
    pub(crate) fn minimum_age(&self) -> Option<&Age> {
        let age = self.rules.minimum_age.as_ref();
        age.filter(|age| !age.duration.is_zero())
    }
}

fn is_denied(error: &std::io::Error) -> bool {
    error.kind() == std::io::ErrorKind::PermissionDenied
}

/// `None` for an entry that would not mean what its writer thinks.
fn place(machine: &Machine, text: &str, folder: &Path) -> Option<Address> {
    if text == BUILTIN {
        return Some(Address::builtin());
    }
    let address = machine.address(text, folder).ok()?;
    let first_part = text.split(['/', '\\']).next().unwrap_or_default();
    let is_bare_host = first_part.trim_start_matches('.').contains('.')
        && address.path().is_some_and(|path| !path.exists());
    if is_bare_host || text.contains('*') {
        return None;
    }
    Some(address)
}
