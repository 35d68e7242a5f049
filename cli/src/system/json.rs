//! Paths in JSON, for `serialize_with`. Serde fails on one that is not UTF-8, and a report must be
//! printable wherever the project is. Such a byte becomes U+FFFD.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::paths::native;

pub(crate) fn path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    native(path).serialize(serializer)
}

pub(crate) fn optional_path<S: Serializer>(
    path: &Option<PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    path.as_deref().map(native).serialize(serializer)
}

pub(crate) fn paths<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| native(path)))
}
