//! The changes that an index may make: it can add releases and change their status, and that is
//! all that a client relies on.

use std::fmt;

use crate::{IndexFile, Name, Release, Status, Version};

/// A release that the index no longer describes as it once did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rewrite {
    /// The skill.
    pub name: Name,
    /// The release.
    pub version: Version,
    what: String,
}

impl fmt::Display for Rewrite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {} {}", self.name, self.version, self.what)
    }
}

/// Every illegal change between two states of the file of `name`.
pub fn rewrites(name: &Name, old: &IndexFile, new: &IndexFile) -> Vec<Rewrite> {
    let change = |version: &Version, before: Status| match new.status(version) {
        None => Some("is no longer listed".to_owned()),
        Some(now) if before == Status::Revoked && now != before => {
            Some("was revoked, and no longer is".to_owned())
        }
        Some(_) => match (old.get(version), new.get(version)) {
            (Some(old), Some(new)) => changed_field(old, new),
            (None, None) => None,
            _ => Some("v"),
        }
        .map(|field| format!("has another `{field}`")),
    };
    old.statuses()
        .filter_map(|(version, status)| {
            let what = change(version, status)?;
            Some(Rewrite {
                name: name.clone(),
                version: version.clone(),
                what,
            })
        })
        .collect()
}

fn changed_field(old: &Release, new: &Release) -> Option<&'static str> {
    let fields = [
        ("name", old.name.as_str() == new.name.as_str()),
        (
            "version",
            old.version.to_string() == new.version.to_string(),
        ),
        ("sha256", old.sha256 == new.sha256),
        ("size", old.size == new.size),
        ("tree", old.tree == new.tree),
        ("dependencies", old.dependencies == new.dependencies),
        ("published", old.published == new.published),
    ];
    fields
        .into_iter()
        .find(|(_, same)| !same)
        .map(|(field, _)| field)
}
