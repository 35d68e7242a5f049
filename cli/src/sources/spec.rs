//! What the user typed after `install` or `publish`.

use std::path::Path;

use percent_encoding::percent_decode_str;
use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::{InvalidValue, Name, Range};
use url::Url;

use super::errors::SourceError;
use crate::project::manifest::Source;
use crate::system::Result;
use crate::system::paths::file_name;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Spec {
    Release {
        name: Name,
        range: Option<Range>,
    },
    /// A source, and the skill that `owner/repo@skill` names in it.
    Source(Source, Option<String>),
}

impl Spec {
    /// The first row that fits counts.
    ///
    /// | `text` | it is |
    /// |---|---|
    /// | a web address | a zip, a site, or a repository or a page of one |
    /// | ends in `.zip` | a zip on this machine |
    /// | starts with `.`, `/`, `\` or `~`, or is absolute | a folder |
    /// | has a `:`, except after `github` or `gitlab` | a git address |
    /// | `HOST.TLD/PATH` | a web address without its `https://` |
    /// | `OWNER/REPO[/PATH][@SKILL][#REF]` | a repository on GitHub or GitLab |
    /// | anything else | `NAME[@RANGE]` |
    pub fn parse(text: &str) -> Result<Self> {
        if let Some(source) = web_or_local_source(text) {
            return Ok(Self::Source(source, None));
        }
        let (place, revision) = match text.split_once('#') {
            Some((place, "")) => (place, None),
            Some((place, revision)) => (place, Some(revision.to_owned())),
            None => (text, None),
        };
        let git = |url, path| Source::Git {
            url,
            revision,
            path,
        };
        let (host, short) = match place.split_once(':') {
            Some((host @ ("github" | "gitlab"), short)) => (host, short),
            Some(_) => return Ok(Self::Source(git(place.to_owned(), None), None)),
            None => ("github", place),
        };
        let (short, skill) = split_at_sign(short);
        let parts: Vec<&str> = short.trim_end_matches('/').splitn(3, '/').collect();
        match parts[..] {
            [first, _, ..] if first.contains('.') && is_plain(first) => {
                Self::parse(&format!("https://{text}"))
            }
            [owner, repo, ..] if is_plain(owner) && is_plain(repo) => {
                let repo = repo.trim_end_matches(".git");
                let path = parts.get(2).map(|path| (*path).to_owned());
                let source = git(format!("https://{host}.com/{owner}/{repo}"), path);
                Ok(Self::Source(source, skill.map(str::to_owned)))
            }
            _ => Ok(Self::release(text).map_err(SourceError::BadSpec)?),
        }
    }

    pub fn parse_all(texts: &[String]) -> Result<Vec<Self>> {
        texts.iter().map(|text| Self::parse(text)).collect()
    }

    fn release(text: &str) -> Result<Self, InvalidValue> {
        let (name, range) = split_at_sign(text);
        Ok(Self::Release {
            range: range.map(str::parse).transpose()?,
            name: name.parse()?,
        })
    }
}

fn web_or_local_source(text: &str) -> Option<Source> {
    let is_zip = |path: &str| path.to_ascii_lowercase().ends_with(".zip");
    if let Some(url) = web_url(text) {
        if is_zip(url.path()) {
            return Some(zip_source(text));
        }
        return Some(web_source(url));
    }
    if is_zip(text) {
        return Some(match Url::parse(text).map(|url| url.to_file_path()) {
            Ok(Ok(file)) => zip_source(&file.display().to_string()),
            _ => zip_source(text),
        });
    }
    if text.starts_with(['.', '/', '~', '\\']) || Path::new(text).is_absolute() {
        let location = text.to_owned();
        return Some(Source::Dir { location });
    }
    None
}

fn zip_source(location: &str) -> Source {
    Source::Zip {
        location: location.to_owned(),
        path: None,
    }
}

fn split_at_sign(text: &str) -> (&str, Option<&str>) {
    match text.split_once('@') {
        Some((before, after)) => (before, Some(after)),
        None => (text, None),
    }
}

/// Whether it could be the name of a host, an owner or a repository.
fn is_plain(part: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    !matches!(part, "" | "." | "..") && part.chars().all(is_allowed)
}

/// Reads `text` for a command that takes only sources, where `skills/pdf` is a folder if `skills`
/// is one. Like [`Spec::Source`], it returns the skill that was named too.
pub(super) fn parse_source(text: &str, cwd: &Path) -> (Source, Option<String>) {
    let path = cwd.join(text);
    let is_in_a_folder = path.parent().is_some_and(|up| up != cwd && up.is_dir());
    match Spec::parse(text) {
        Ok(Spec::Source(zip @ Source::Zip { .. }, _)) if !path.is_dir() => (zip, None),
        _ if path.is_file() && !is_entry_file(&path) => (zip_source(text), None),
        Ok(Spec::Source(source, skill)) if !path.exists() && !is_in_a_folder => (source, skill),
        _ => (folder_source(text, cwd), None),
    }
}

/// The folder that a typed path means. A skill's entry file stands for the skill.
pub(super) fn folder_source(text: &str, cwd: &Path) -> Source {
    let path = cwd.join(text);
    let location = match path.parent() {
        Some(skill) if is_entry_file(&path) => skill.display().to_string(),
        _ => text.to_owned(),
    };
    Source::Dir { location }
}

fn is_entry_file(path: &Path) -> bool {
    entry_file([file_name(path).as_str()]).is_some() && path.is_file()
}

pub(super) fn web_url(text: &str) -> Option<Url> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
}

pub(super) fn without_credentials(mut url: Url) -> String {
    // These fail only for a URL that cannot hold credentials.
    url.set_username("").ok();
    url.set_password(None).ok();
    url.into()
}

/// A site, a repository, or a GitHub, GitLab or Gitea page for a folder or file in one.
fn web_source(mut url: Url) -> Source {
    let fragment = url.fragment().and_then(decoded);
    url.set_fragment(None);
    url.set_query(None);
    if url.path().contains("/.well-known/") {
        return Source::Site { url: url.into() };
    }
    let whole = url.path().to_owned();
    let parts: Vec<&str> = whole.split('/').filter(|part| !part.is_empty()).collect();
    let Some(page) = Page::find(&parts) else {
        return Source::Git {
            url: url.as_str().trim_end_matches('/').to_owned(),
            revision: fragment,
            path: None,
        };
    };
    url.set_path(&page.repository.join("/"));
    let folder = match page.path {
        [folder @ .., file] if entry_file([*file]).is_some() => folder,
        folder => folder,
    };
    Source::Git {
        url: url.into(),
        revision: decoded(page.revision),
        path: decoded(&folder.join("/")),
    }
}

/// A part of a URL as text, or `None` if it is empty.
fn decoded(part: &str) -> Option<String> {
    if part.is_empty() {
        return None;
    }
    Some(percent_decode_str(part).decode_utf8_lossy().into_owned())
}

/// The path of a host's page that shows a folder or file.
struct Page<'a> {
    repository: &'a [&'a str],
    revision: &'a str,
    path: &'a [&'a str],
}

impl<'a> Page<'a> {
    fn find(parts: &'a [&'a str]) -> Option<Self> {
        for length in 2..parts.len() {
            let (repository, rest) = parts.split_at(length);
            let (revision, path) = match rest {
                // GitLab, where a repository's path can have more than two parts
                ["-", "tree" | "blob" | "raw", revision, path @ ..] => (revision, path),
                // Gitea
                ["src", "branch" | "tag" | "commit", revision, path @ ..] => (revision, path),
                // GitHub
                ["tree" | "blob" | "raw", revision, path @ ..] if length == 2 => (revision, path),
                _ => continue,
            };
            return Some(Self {
                repository,
                revision,
                path,
            });
        }
        None
    }
}

/// The site that a bare web address may be, if it is not a repository.
pub(super) fn as_site(source: &Source) -> Option<Source> {
    match source {
        Source::Git {
            url,
            revision: None,
            path: None,
        } if web_url(url).is_some() && !url.ends_with(".git") => {
            Some(Source::Site { url: url.clone() })
        }
        _ => None,
    }
}

/// `source` with the first folder of its path moved to its branch. In a page's address, nothing
/// marks where a branch such as `fix/typo` ends.
pub(super) fn with_longer_branch(source: &Source) -> Option<Source> {
    let Source::Git {
        url,
        revision: Some(revision),
        path: Some(path),
    } = source
    else {
        return None;
    };
    let (first, rest) = match path.split_once('/') {
        Some((first, rest)) => (first, Some(rest.to_owned())),
        None => (path.as_str(), None),
    };
    Some(Source::Git {
        url: url.clone(),
        revision: Some(format!("{revision}/{first}")),
        path: rest,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::{Code, Machine};

    #[test]
    fn every_way_to_type_a_repository_gives_its_url_ref_and_folder() {
        let github = "https://github.com/o/r";
        for (typed, url, revision, path) in [
            ("o/r", github, None, None),
            ("github:o/r.git#v1", github, Some("v1"), None),
            ("o/r/skills/a", github, None, Some("skills/a")),
            ("github.com/o/r/", github, None, None),
            (
                "https://github.com/o/r/tree/main/skills/a%20b",
                github,
                Some("main"),
                Some("skills/a b"),
            ),
            (
                "https://github.com/o/r/blob/v2/a/SKILL.md?plain=1#L3",
                github,
                Some("v2"),
                Some("a"),
            ),
            (
                "https://gitlab.com/g/sub/r/-/tree/dev/a",
                "https://gitlab.com/g/sub/r",
                Some("dev"),
                Some("a"),
            ),
            (
                "git@example.com:o/r.git#fix/x",
                "git@example.com:o/r.git",
                Some("fix/x"),
                None,
            ),
            (
                "ssh://git@example.com:2222/r",
                "ssh://git@example.com:2222/r",
                None,
                None,
            ),
        ] {
            let (revision, path) = (revision.map(String::from), path.map(String::from));
            let expected = Spec::Source(
                Source::Git {
                    url: url.into(),
                    revision,
                    path,
                },
                None,
            );
            assert_eq!(Spec::parse(typed).unwrap(), expected, "{typed}");
        }
    }

    #[test]
    fn nonsense_is_wrong_usage() {
        for typed in ["", "Pdf", "pdf@", "pdf@one", "@1", "a b/c", "pdf#1"] {
            let message = Spec::parse(typed)
                .unwrap_err()
                .describe(&Machine::example());
            assert_eq!(message.code, Code::Usage, "{typed}");
        }
    }
}
