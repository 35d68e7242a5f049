//! `.skillpkg.json`: the file that says skillpkg put a folder there, and what it put in it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use skillpkg_index_format::{Digest, FileList, Name, RECEIPT_FILE, Version};

use crate::system::text::read_start;
use crate::{Code, Error, Result, ScopeKind};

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

impl Receipt {
    pub(crate) fn new(scope: ScopeKind, name: Name, version: Version, files: FileList) -> Self {
        Self { format: FORMAT, scope, name, version, tree: files.tree(), files }
    }

    /// The receipt of `folder`. A folder that has none, or that the user has renamed or copied to
    /// another name, is the user's.
    pub(crate) fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(RECEIPT_FILE);
        let bytes = match read_start(&path, 16 << 20) {
            Err(_) if path.symlink_metadata().is_err() => return Ok(None),
            other => other?,
        };
        let receipt = Self::parse(&bytes).map_err(|error| error.context(path.display()))?;
        let folder = folder.file_name().unwrap_or_default().to_string_lossy();
        let named = folder.strip_prefix(receipt.name.as_str()).is_some_and(|rest| {
            rest.is_empty() || rest.strip_prefix('-').is_some_and(|v| v.parse::<Version>().is_ok())
        });
        Ok(named.then_some(receipt))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            format: u64,
        }
        match serde_json::from_slice::<Self>(bytes) {
            Ok(found) if found.format == FORMAT && found.files.tree() == found.tree => Ok(found),
            _ => Err(match serde_json::from_slice(bytes) {
                Ok(Head { format }) if format > FORMAT => Error::new(
                    Code::NewerFormat,
                    format!("the receipt has format {format}, which is too new"),
                )
                .hint("upgrade skillpkg"),
                _ => Error::new(Code::Modified, "the receipt is damaged"),
            }),
        }
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok((serde_json::to_string_pretty(self)? + "\n").into_bytes())
    }
}
