//! What the user typed after `install` or `publish`.

use std::path::Path;

use percent_encoding::percent_decode_str;
use skillpkg_index_format::{Name, Range};
use url::Url;

use super::folder;
use crate::project::manifest::Source;
use crate::{Code, Error, Result};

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
    pub fn parse(text: &str) -> Result<Self> {
        let is_zip = |text: &str| text.to_ascii_lowercase().ends_with(".zip");
        let source = |source| Ok(Self::Source(source, None));
        if let Some(url) = web_url(text) {
            return source(match is_zip(url.path()) {
                true => Source::Zip {
                    location: text.to_owned(),
                    path: None,
                },
                false => web_source(url),
            });
        }
        if is_zip(text) {
            let file = Url::parse(text)
                .ok()
                .and_then(|url| url.to_file_path().ok());
            let location = file.map_or_else(|| text.to_owned(), |file| file.display().to_string());
            return source(Source::Zip {
                location,
                path: None,
            });
        }
        if text.starts_with(['.', '/', '~', '\\']) || Path::new(text).is_absolute() {
            return source(Source::Dir {
                location: text.to_owned(),
            });
        }
        let (place, revision) = match text.split_once('#') {
            Some((place, revision)) => (place, Some(revision.to_owned()).filter(|r| !r.is_empty())),
            None => (text, None),
        };
        let (host, short) = match place.split_once(':') {
            Some((host @ ("github" | "gitlab"), short)) => (host, short),
            Some(_) => {
                return source(Source::Git {
                    url: place.to_owned(),
                    revision,
                    path: None,
                });
            }
            None => ("github", place),
        };
        let (short, after) = short
            .split_once('@')
            .map_or((short, None), |(a, b)| (a, Some(b)));
        let usage = |error: &dyn ToString| {
            Error::new(Code::Usage, error.to_string())
                .hint("give NAME, NAME@RANGE, OWNER/REPO, a URL, or a path that starts with `./`")
        };
        let plain = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match short
            .trim_end_matches('/')
            .splitn(3, '/')
            .collect::<Vec<_>>()[..]
        {
            [host, _, ..] if host.contains('.') && plain(host) => {
                Self::parse(&format!("https://{text}"))
            }
            [owner, repo, ref path @ ..] if plain(owner) && plain(repo) => {
                let url = format!(
                    "https://{host}.com/{owner}/{}",
                    repo.trim_end_matches(".git")
                );
                let path = path.first().map(|path| (*path).to_owned());
                Ok(Self::Source(
                    Source::Git {
                        url,
                        revision,
                        path,
                    },
                    after.map(str::to_owned),
                ))
            }
            _ => {
                let (name, range) = text
                    .split_once('@')
                    .map_or((text, None), |(a, b)| (a, Some(b)));
                let range = range
                    .map(str::parse)
                    .transpose()
                    .map_err(|error| usage(&error))?;
                Ok(Self::Release {
                    name: name.parse().map_err(|error| usage(&error))?,
                    range,
                })
            }
        }
    }

    /// For the commands that take only sources, where `skills/pdf` is a folder if there is one.
    pub(crate) fn parse_source(text: &str, cwd: &Path) -> Result<(Source, Option<String>)> {
        let path = cwd.join(text);
        match Self::parse(text) {
            Ok(Self::Source(zip @ Source::Zip { .. }, _)) if !path.is_dir() => Ok((zip, None)),
            _ if path.is_file() && folder::meant(&path) == path => Ok((
                Source::Zip {
                    location: text.to_owned(),
                    path: None,
                },
                None,
            )),
            Ok(Self::Source(source, skill))
                if !path.exists() && !path.parent().is_some_and(|up| up != cwd && up.is_dir()) =>
            {
                Ok((source, skill))
            }
            _ => Ok((Self::folder(text, cwd), None)),
        }
    }

    /// The folder that a typed path means.
    pub(crate) fn folder(text: &str, cwd: &Path) -> Source {
        let path = cwd.join(text);
        let location = match folder::meant(&path) {
            meant if meant == path => text.to_owned(),
            meant => meant.display().to_string(),
        };
        Source::Dir { location }
    }
}

pub(super) fn web_url(text: &str) -> Option<Url> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
}

pub(super) fn without_credentials(mut url: Url) -> String {
    url.set_username("").and(url.set_password(None)).ok();
    url.into()
}

/// A repository, or a GitHub, GitLab or Gitea page for a folder or file in one.
fn web_source(mut url: Url) -> Source {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let fragment = url
        .fragment()
        .map(decode)
        .filter(|fragment| !fragment.is_empty());
    url.set_fragment(None);
    url.set_query(None);
    if url.path().contains("/.well-known/") {
        return Source::Site { url: url.into() };
    }
    let whole = url.path().to_owned();
    let parts: Vec<&str> = whole.split('/').filter(|part| !part.is_empty()).collect();
    let page = (2..parts.len()).find_map(|at| match parts[at..] {
        ["-", "tree" | "blob" | "raw", _, ..] | ["src", "branch" | "tag" | "commit", _, ..] => {
            Some((at, at + 2))
        }
        ["tree" | "blob" | "raw", _, ..] if at == 2 => Some((at, at + 1)),
        _ => None,
    });
    let Some((end, at)) = page else {
        let url = url.as_str().trim_end_matches('/').to_owned();
        return Source::Git {
            url,
            revision: fragment,
            path: None,
        };
    };
    url.set_path(&parts[..end].join("/"));
    let mut inside = &parts[at + 1..];
    if let [folder @ .., file] = inside
        && (file.eq_ignore_ascii_case("skill.md") || *file == "skill.py")
    {
        inside = folder;
    }
    let path = Some(decode(&inside.join("/"))).filter(|path| !path.is_empty());
    Source::Git {
        url: url.into(),
        revision: Some(decode(parts[at])),
        path,
    }
}

/// Adds a hint where the user may have meant something on this machine.
pub(super) fn advise(error: Error, source: &Source, cwd: &Path) -> Error {
    match source {
        Source::Git { url, .. } => {
            match url
                .strip_prefix("https://github.com/")
                .filter(|path| cwd.join(path).is_dir())
            {
                Some(path) => error.hint(format!("for the folder, type `./{path}`")),
                None => error,
            }
        }
        Source::Dir { location } if location.contains('#') => {
            error.hint("for a branch or tag, give a file:// URL")
        }
        _ => error,
    }
}

/// What else a typed source might mean, given how opening it failed.
pub(super) fn other_reading(source: &Source, failure: Code) -> Option<Source> {
    let Source::Git {
        url,
        revision,
        path,
    } = source.clone()
    else {
        return None;
    };
    match (revision, path) {
        // In a page's address, nothing marks where a branch such as `fix/typo` ends.
        (Some(revision), Some(path)) if failure == Code::NotFound => {
            let (first, rest) = path
                .split_once('/')
                .map_or((&*path, None), |(a, b)| (a, Some(b.to_owned())));
            Some(Source::Git {
                url,
                revision: Some(format!("{revision}/{first}")),
                path: rest,
            })
        }
        (None, None) if web_url(&url).is_some() && !url.ends_with(".git") => {
            Some(Source::Site { url })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
            assert_eq!(
                Spec::parse(typed).unwrap_err().said().code,
                Code::Usage,
                "{typed}"
            );
        }
    }
}
