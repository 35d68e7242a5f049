//! Noticing that a skill's releases have come to be published from somewhere else.

use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use skillpkg_index_format::Origin;
use skillpkg_registry::Address;
use url::Url;

use super::archive;
use super::registries::Registries;
use super::spec::web_url;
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
            let registry = registries.of_pin(pin)?;
            let index = registry.registry.index(pin.published_name()).ok()?;
            index.get(&pin.version).cloned()
        };
        Self::of(listed(old)?.origin.as_ref(), listed(new)?.origin.as_ref())
    }
}

/// Whether two paths or addresses are those of versions of one archive: they differ only in
/// numbers such as `1.2`, in a number that ends the file's name, and in the suffix.
pub(crate) fn is_same_archive(a: &str, b: &str) -> bool {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[-_]?v?\d+(\.\d+)+|[-_]v?\d+$").expect("the pattern is valid")
    });
    let without_version = |path: &str| {
        VERSION
            .replace_all(archive::without_suffix(path), "")
            .into_owned()
    };
    match (web_url(a), web_url(b)) {
        (Some(a), Some(b)) => {
            (a.origin(), a.query()) == (b.origin(), b.query())
                && without_version(a.path()) == without_version(b.path())
        }
        _ => without_version(a) == without_version(b),
    }
}

/// Whether two addresses are those of one repository or site, or of versions of one archive.
pub(crate) fn is_same_origin(a: &str, b: &str) -> bool {
    if archive::has_suffix(a) && archive::has_suffix(b) {
        return is_same_archive(a, b);
    }
    is_same_place(a, b)
}

/// Like [`is_same_origin`], but an author's archives may have any names.
fn is_same_place(a: &str, b: &str) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn archives_are_the_same_only_if_their_versions_alone_differ() {
        for (a, b, is_same) in [
            ("ui-1.0.0.zip", "ui-1.1.0.tgz", true),
            ("ui.zip", "ui_v2.zip", true),
            ("download/v1.0/ui.zip", "download/v2.0/ui.zip", true),
            ("one.tgz", "two.tgz", false),
            ("files/one/ui.tgz", "files/two/ui.tgz", false),
            ("files/12/ui.tgz", "files/13/ui.tgz", false),
            ("get?id=1", "get?id=2", false),
        ] {
            for start in ["./", "https://example.com/"] {
                let (a, b) = (format!("{start}{a}"), format!("{start}{b}"));
                assert_eq!(is_same_archive(&a, &b), is_same, "{a}");
            }
        }
    }
}
