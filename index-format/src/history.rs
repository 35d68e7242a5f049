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
    change: Change,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Change {
    Removed,
    NoLongerRevoked,
    Field(&'static str),
}

impl fmt::Display for Rewrite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {} ", self.name, self.version)?;
        match self.change {
            Change::Removed => write!(f, "is no longer listed"),
            Change::NoLongerRevoked => write!(f, "was revoked, and no longer is"),
            Change::Field(field) => write!(f, "has a different `{field}`"),
        }
    }
}

/// Every forbidden change between two states of the file of `name`.
pub fn rewrites(name: &Name, old: &IndexFile, new: &IndexFile) -> Vec<Rewrite> {
    let mut found = Vec::new();
    for (version, old_status) in old.statuses() {
        if let Some(change) = change_of(version, old_status, old, new) {
            found.push(Rewrite {
                name: name.clone(),
                version: version.clone(),
                change,
            });
        }
    }
    found
}

fn change_of(
    version: &Version,
    old_status: Status,
    old: &IndexFile,
    new: &IndexFile,
) -> Option<Change> {
    let Some(new_status) = new.status(version) else {
        return Some(Change::Removed);
    };
    if old_status == Status::Revoked && new_status != Status::Revoked {
        return Some(Change::NoLongerRevoked);
    }
    match (old.get(version), new.get(version)) {
        (Some(old), Some(new)) => changed_field(old, new).map(Change::Field),
        // Both lines are in a newer format, whose fields cannot be compared here.
        (None, None) => None,
        _ => Some(Change::Field("v")),
    }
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
        ("bundle", old.bundle == new.bundle),
        ("published", old.published == new.published),
    ];
    fields
        .into_iter()
        .find(|(_, same)| !same)
        .map(|(field, _)| field)
}
