//! What the user typed after `install` or `publish`.

use std::path::Path;

use skillpkg_index_format::archive::entry_file;
use skillpkg_index_format::{InvalidValue, Name, Range};
use url::Url;

use super::errors::SourceError;
use super::{archive, links};
use crate::project::manifest::Source;
use crate::system::paths::{file_name, looks_like_path};
use crate::system::{Machine, Result};

/// Names the skill at the top of a source, as a path.
pub(crate) const TOP: &str = ".";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Spec {
    Release { name: Name, range: Option<Range> },
    Source(Typed),
}

/// A source as the user typed it. Often only the server can tell what it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Typed {
    pub(super) text: String,
    /// What it may be, in the order to try. There is at least one.
    pub(super) readings: Vec<Source>,
    /// The skill that it names in that source.
    pub(super) skill: Option<String>,
}

impl Spec {
    /// The first row that fits counts.
    ///
    /// | `text` | it is |
    /// |---|---|
    /// | a web address | what [`links::read`] says |
    /// | ends like an archive, and is not `OWNER/REPO.skill` | an archive on this machine |
    /// | starts with `.`, `/`, `~`, `\` or `FOLDER\`, or is absolute | a folder or file |
    /// | has a `:`, except after `github` or `gitlab` | a git address |
    /// | `HOST.TLD/PATH` | a web address without its `https://` |
    /// | `OWNER/REPO[/PATH][@SKILL or @VERSION][#REF]` | a repository on GitHub or GitLab |
    /// | anything else | `NAME[@RANGE]` |
    pub fn parse(text: &str) -> Result<Self> {
        if let Some(url) = web_url(text) {
            return Ok(Self::Source(links::read(text, url)));
        }
        if let Some(source) = local_source(text) {
            return Ok(Self::Source(Typed::of(text, source)));
        }
        let (place, revision) = split_revision(text);
        let (host, short) = match place.split_once(':') {
            Some((host @ ("github" | "gitlab"), short)) => (host, short),
            Some(_) => return Ok(Self::Source(Typed::of(text, git(place, revision, &[])))),
            None => ("github", place),
        };
        let (short, after_at_sign) = split_at_sign(short);
        let parts: Vec<&str> = short.trim_end_matches('/').split('/').collect();
        match parts[..] {
            [first, _, ..] if first.contains('.') && is_plain(first) && !place.contains(':') => {
                Self::parse(&format!("https://{text}"))
            }
            [owner, repo, ..] if is_plain(owner) && is_plain(repo) => {
                let mut typed = match after_at_sign {
                    Some(version) if is_version_or_commit(version) => {
                        if revision.is_some() {
                            return Err(SourceError::TwoRevisions(text.to_owned()).into());
                        }
                        at_version(text, host, &parts, version)
                    }
                    _ => shorthand(text, host, &parts, revision),
                };
                if let Some(skill) = after_at_sign.filter(|it| !is_version_or_commit(it)) {
                    typed.skill = Some(skill.to_owned());
                }
                Ok(Self::Source(typed))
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

impl Typed {
    pub(super) fn of(text: &str, source: Source) -> Self {
        Self {
            text: text.to_owned(),
            readings: vec![source],
            skill: None,
        }
    }

    /// Reads `text` for a command that takes only sources, where `skills/pdf` is a folder if
    /// `skills` is one.
    pub(super) fn of_path(text: &str, cwd: &Path) -> Self {
        let path = cwd.join(text);
        let is_in_a_folder = path.parent().is_some_and(|up| up != cwd && up.is_dir());
        let is_local = path.exists() || (is_in_a_folder && !archive::has_suffix(text));
        match Spec::parse(text) {
            Ok(Spec::Source(typed)) if !is_local => typed,
            _ => {
                let location = text.to_owned();
                Self::of(text, Source::Dir { location })
            }
        }
    }

    /// What it most likely is.
    pub(crate) fn likeliest(&self) -> &Source {
        &self.readings[0]
    }

    /// `names`, and the skill that it names itself.
    pub(crate) fn with_own_skill(&self, names: &[String]) -> Vec<String> {
        names.iter().chain(&self.skill).cloned().collect()
    }

    /// Its readings, now that the disk can be looked at. A skill's entry file stands for the skill.
    pub(crate) fn readings_on(&self, machine: &Machine) -> Vec<Source> {
        let path = machine.expand(&self.text, &machine.cwd);
        let is_path = !matches!(self.likeliest(), Source::Git { .. });
        // The folder that it was typed in may have a name that is not UTF-8.
        let folder = |location: &Path| Source::Dir {
            location: location.display().to_string(),
        };
        let typed = Path::new(&self.text);
        match typed.parent() {
            Some(skill) if is_path && is_entry_file(&path) => vec![folder(skill)],
            _ if is_path && path.is_dir() => vec![folder(typed)],
            _ if path.is_file() && (is_path || archive::has_suffix(&self.text)) => {
                vec![file_source(&self.text)]
            }
            _ => self.readings.clone(),
        }
    }
}

fn local_source(text: &str) -> Option<Source> {
    let is_path = looks_like_path(text);
    if archive::has_suffix(text) {
        if let Ok(Ok(file)) = Url::parse(text).map(|url| url.to_file_path()) {
            return Some(file_source(&file.display().to_string()));
        }
        // Many repositories are named so.
        let is_repository = text.ends_with(".skill") && text.contains(['/', ':']) && !is_path;
        if !is_repository {
            return Some(file_source(text));
        }
    }
    if is_path {
        let location = text.to_owned();
        return Some(Source::Dir { location });
    }
    None
}

/// On GitLab, a repository's path may have any number of parts.
fn shorthand(text: &str, host: &str, parts: &[&str], revision: Option<&str>) -> Typed {
    let without_entry_file = match parts {
        [folder @ .., file] if folder.len() >= 2 && entry_file([*file]).is_some() => folder,
        _ => parts,
    };
    let longest = if host == "gitlab" {
        without_entry_file.len()
    } else {
        2
    };
    let reading = |length| {
        let (repository, path) = without_entry_file.split_at(length);
        let repository = repository.join("/");
        let url = format!("https://{host}.com/{}", repository.trim_end_matches(".git"));
        git(&url, revision, path)
    };
    let mut typed = Typed {
        text: text.to_owned(),
        readings: (2..=longest).map(reading).collect(),
        skill: None,
    };
    if without_entry_file.len() == 2 && parts.len() == 3 {
        typed.skill = Some(TOP.to_owned());
    }
    typed
}

/// The tag of `1.0.0` is more often `v1.0.0`.
fn at_version(text: &str, host: &str, parts: &[&str], version: &str) -> Typed {
    let mut typed = shorthand(text, host, parts, Some(version));
    if version.contains('.') && !version.starts_with('v') {
        let tagged = shorthand(text, host, parts, Some(&format!("v{version}")));
        typed.readings.extend(tagged.readings);
    }
    typed
}

pub(super) fn git(url: &str, revision: Option<&str>, path: &[&str]) -> Source {
    Source::Git {
        url: url.to_owned(),
        revision: revision.map(str::to_owned),
        path: Some(path.join("/")).filter(|path| !path.is_empty()),
    }
}

/// An archive, or a lone `SKILL.md`.
pub(super) fn file_source(location: &str) -> Source {
    Source::Zip {
        location: location.to_owned(),
        path: None,
    }
}

/// A `#` at the end of a path is part of a folder's name, as in `o/r/skills/c#`.
fn split_revision(text: &str) -> (&str, Option<&str>) {
    match text.split_once('#') {
        Some((place, "")) if place.contains(':') || place.matches('/').count() < 2 => (place, None),
        Some((_, "")) | None => (text, None),
        Some((place, revision)) => (place, Some(revision)),
    }
}

fn split_at_sign(text: &str) -> (&str, Option<&str>) {
    match text.split_once('@') {
        Some((before, after)) => (before, Some(after)),
        None => (text, None),
    }
}

/// Whether it is like `v1.0.0`, or a whole commit id. No skill is named so.
fn is_version_or_commit(text: &str) -> bool {
    let number = text.strip_prefix('v').unwrap_or(text);
    let is_version = number.starts_with(|c: char| c.is_ascii_digit()) && number.contains('.');
    is_version || (text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Whether it could be the name of a host, an owner or a repository.
pub(super) fn is_plain(part: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    !matches!(part, "" | "." | "..") && part.chars().all(is_allowed)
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
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    Some(git(url, Some(&format!("{revision}/{first}")), &[rest]))
}

#[cfg(test)]
mod tests;
