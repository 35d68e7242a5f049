//! `.skillpkg.json`: the file that says skillpkg put a folder there, and what it put in it.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Digest, FileList, Name, RECEIPT_FILE, Version};

use crate::project::lockfile::Pin;
use crate::system::copy::is_occupied;
use crate::system::paths::file_name;
use crate::system::text::{MAX_BYTES, read_bytes};
use crate::system::{Result, ScopeKind};

const FORMAT: u64 = 1;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    format: u64,
    pub scope: ScopeKind,
    pub name: Name,
    pub version: Version,
    pub tree: Digest,
    pub files: FileList,
}

#[derive(Debug)]
pub(crate) enum ReceiptError {
    Unreadable(io::Error),
    Damaged,
    NewerFormat(u64),
}

#[derive(Deserialize)]
struct Head {
    format: u64,
}

impl Receipt {
    pub(crate) fn new(scope: ScopeKind, name: Name, version: Version, files: FileList) -> Self {
        Self {
            format: FORMAT,
            scope,
            name,
            version,
            tree: files.tree(),
            files,
        }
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
            && receipt.format == FORMAT
            && receipt.files.tree() == receipt.tree
        {
            return Ok(receipt);
        }
        match serde_json::from_slice(bytes) {
            Ok(Head { format }) if format > FORMAT => Err(ReceiptError::NewerFormat(format)),
            _ => Err(ReceiptError::Damaged),
        }
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok((serde_json::to_string_pretty(self)? + "\n").into_bytes())
    }

    /// Whether the folder was installed from the release that `pin` names.
    pub(crate) fn is_of(&self, pin: &Pin) -> bool {
        self.name == pin.name && self.version == pin.version && self.tree == pin.tree
    }
}
