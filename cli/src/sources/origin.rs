//! Noticing that a skill's releases have come to be published from somewhere else.

use std::fmt;
use std::path::Path;

use skillpkg_index_format::Origin;
use skillpkg_registry::Address;
use url::Url;

use super::archive;
use super::registries::Registries;
use crate::project::lockfile::Pin;

/// Two repositories or sites. `None` stands for a folder that had no remote.
#[derive(Debug, Clone)]
pub(crate) struct OriginChange {
    old: Option<String>,
    new: Option<String>,
}

impl OriginChange {
    pub(crate) fn of(old: Option<&Origin>, new: Option<&Origin>) -> Option<Self> {
        let [old, new] = [old, new].map(|origin| origin?.url.clone());
        let is_same = match (&old, &new) {
            (Some(old), Some(new)) => is_same_place(old, new),
            _ => old == new,
        };
        if is_same {
            return None;
        }
        Some(Self { old, new })
    }

    /// Between two releases that the accepted indexes list.
    pub(crate) fn of_pins(registries: &Registries, old: &Pin, new: &Pin) -> Option<Self> {
        if old == new {
            return None;
        }
        let listed = |pin: &Pin| {
            let registry = registries.named(pin.registry()?).ok()?;
            let index = registry.registry.index(&pin.name).ok()?;
            index.get(&pin.version).cloned()
        };
        Self::of(listed(old)?.origin.as_ref(), listed(new)?.origin.as_ref())
    }
}

/// Whether two paths or addresses are those of versions of one archive.
pub(crate) fn is_same_archive(a: &str, b: &str) -> bool {
    if a.contains("://") {
        return is_same_place(a, b);
    }
    let before_version = |path| {
        let stem = archive::without_suffix(path);
        let version = stem.rfind(|c: char| !c.is_ascii_digit() && c != '.');
        stem[..version.map_or(0, |at| stem.ceil_char_boundary(at + 1))]
            .trim_end_matches(['v', '-', '_'])
    };
    before_version(a) == before_version(b)
}

pub(crate) fn is_same_place(a: &str, b: &str) -> bool {
    // An archive's address changes with each version, but not how it starts.
    let start_of_archive = |text: &str| {
        let url = Url::parse(text)
            .ok()
            .filter(|it| archive::has_suffix(it.path()) && !it.path().ends_with(".skill"))?;
        let mut parts: Vec<String> = url.path_segments()?.map(str::to_owned).collect();
        parts.pop();
        parts.truncate(1);
        Some((url.origin(), parts))
    };
    if let (Some(a), Some(b)) = (start_of_archive(a), start_of_archive(b)) {
        return a == b;
    }
    match [a, b].map(|text| Address::parse(text, Path::new("/"))) {
        [Ok(a), Ok(b)] => a.canonical() == b.canonical(),
        _ => a == b,
    }
}

impl fmt::Display for OriginChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [old, new] =
            [&self.old, &self.new].map(|url| url.as_deref().unwrap_or("a folder with no remote"));
        write!(f, "{new}, not {old}")
    }
}
