//! `.skillpkg.json`: the file that says skillpkg put a folder there, and what it put in it.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Digest, FileList, Name, RECEIPT_FILE, Version};

use crate::project::lockfile::Pin;
use crate::skill::alias::{self, AuthorsName};
use crate::skill::patch::Patch;
use crate::system::copy::is_occupied;
use crate::system::paths::file_name;
use crate::system::text::{MAX_BYTES, read_bytes, too_large};
use crate::system::{FormatOnly, Result, ScopeKind};

/// What is written for a skill as it was published.
const FIRST_FORMAT: u64 = 1;
const NEWEST_FORMAT: u64 = 2;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    format: u64,
    pub scope: ScopeKind,
    pub name: Name,
    pub version: Version,
    /// The digest of the published content.
    pub tree: Digest,
    #[serde(rename = "skill", skip_serializing_if = "Option::is_none")]
    pub alias_of: Option<AuthorsName>,
    /// The digest of `files`, if a patch or an alias has a say in them.
    #[serde(skip_serializing_if = "Option::is_none")]
    installed_tree: Option<Digest>,
    /// Whether the folder is a copy of a working folder, where a link to that cannot be used.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub linked: bool,
    pub files: FileList,
    /// The manifest's patch may have changed by the time that this one is needed, as part of the
    /// base for merging the user's edits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<Patch>,
}

#[derive(Debug)]
pub(crate) enum ReceiptError {
    Unreadable(io::Error),
    Damaged,
    NewerFormat(u64),
}

impl Receipt {
    pub(crate) fn new(scope: ScopeKind, name: Name, version: Version, files: FileList) -> Self {
        Self {
            format: FIRST_FORMAT,
            scope,
            name,
            version,
            tree: files.tree(),
            alias_of: None,
            installed_tree: None,
            linked: false,
            files,
            patch: None,
        }
    }

    /// For the `files` that `pin` has with its `patch` and its alias.
    pub(crate) fn of(scope: ScopeKind, pin: &Pin, patch: Option<&Patch>, files: FileList) -> Self {
        let plain = Self::new(scope, pin.name.clone(), pin.version.clone(), files);
        if pin.installed_tree.is_none() {
            return plain;
        }
        Self {
            format: NEWEST_FORMAT,
            tree: pin.tree,
            alias_of: pin.alias_of.clone(),
            installed_tree: Some(plain.tree),
            patch: patch.cloned(),
            ..plain
        }
    }

    /// For a copy of a working folder.
    pub(crate) fn of_link(scope: ScopeKind, name: Name, files: FileList) -> Self {
        Self {
            format: NEWEST_FORMAT,
            linked: true,
            ..Self::new(scope, name, Version::of_tree(&files.tree()), files)
        }
    }

    /// The name that a registry has it under.
    pub(crate) fn published_name(&self) -> &Name {
        alias::published_name(&self.name, self.alias_of.as_ref())
    }

    /// The digest of `files`.
    pub(crate) fn tree_on_disk(&self) -> Digest {
        self.installed_tree.unwrap_or(self.tree)
    }

    /// The receipt of `folder`. A folder that has none, or that the user has renamed or copied to
    /// another name, is the user's.
    pub(crate) fn read(folder: &Path) -> Result<Option<Self>, ReceiptError> {
        let receipt = Self::of_any_folder(folder)?;
        Ok(receipt.filter(|receipt| receipt.fits_folder(&file_name(folder))))
    }

    /// The receipt in `folder`, whatever that is called now.
    pub(crate) fn of_any_folder(folder: &Path) -> Result<Option<Self>, ReceiptError> {
        let path = folder.join(RECEIPT_FILE);
        match read_bytes(&path, MAX_BYTES) {
            Ok(bytes) => Self::parse(&bytes).map(Some),
            Err(_) if !is_occupied(&path) => Ok(None),
            Err(error) => Err(ReceiptError::Unreadable(error)),
        }
    }

    /// Whether `folder` is the skill's name in either layout.
    fn fits_folder(&self, folder: &str) -> bool {
        let Some(rest) = folder.strip_prefix(self.name.as_str()) else {
            return false;
        };
        let is_version = |text: &str| text.parse::<Version>().is_ok();
        rest.is_empty() || rest.strip_prefix('-').is_some_and(is_version)
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, ReceiptError> {
        if let Ok(receipt) = serde_json::from_slice::<Self>(bytes)
            && receipt.format == receipt.expected_format()
            && receipt.files.tree() == receipt.tree_on_disk()
        {
            return Ok(receipt);
        }
        match serde_json::from_slice(bytes) {
            Ok(FormatOnly { format }) if format > NEWEST_FORMAT => {
                Err(ReceiptError::NewerFormat(format))
            }
            _ => Err(ReceiptError::Damaged),
        }
    }

    fn expected_format(&self) -> u64 {
        if self.installed_tree.is_some() || self.linked {
            NEWEST_FORMAT
        } else {
            FIRST_FORMAT
        }
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        // It could not be read again.
        if text.len() as u64 > MAX_BYTES {
            return Err(too_large(RECEIPT_FILE.as_ref(), MAX_BYTES).into());
        }
        Ok(text.into_bytes())
    }

    /// Whether the folder was installed from the release that `pin` names, with its patch.
    pub(crate) fn is_of(&self, pin: &Pin) -> bool {
        self.has_release_of(pin)
            && self.installed_tree == pin.installed_tree
            && self.patch.as_ref().map(|patch| patch.digest) == pin.patch
    }

    /// Like [`Receipt::is_of`], with any patch or none.
    pub(crate) fn has_release_of(&self, pin: &Pin) -> bool {
        self.name == pin.name
            && self.version == pin.version
            && self.tree == pin.tree
            && self.alias_of == pin.alias_of
    }
}
