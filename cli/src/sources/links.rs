//! What a web address means: each host's pages, and the files and sites of any other.

use percent_encoding::percent_decode_str;
use skillpkg_index_format::archive::entry_file;
use url::{Position, Url};

use super::archive;
use super::spec::{TOP, Typed, file_source, git, is_plain};
use crate::project::manifest::Source;

/// Hosts that have only repositories.
const GIT_HOSTS: [&str; 5] = [
    "github.com",
    "gist.github.com",
    "gitlab.com",
    "bitbucket.org",
    "codeberg.org",
];

/// The first row that fits counts.
///
/// | the address | it is |
/// |---|---|
/// | ends like an archive | that file; for a host's page about it, the file itself |
/// | has `/.well-known/`, and is no host's page | a site, and perhaps one skill of it |
/// | is a host's page or raw file | that repository, branch and folder |
/// | ends in `.md` | that file |
/// | ends in `.git`, has a `#ref`, or is on a host of repositories | a repository |
/// | anything else | a repository, or else a site, or else a file |
pub(super) fn read(text: &str, url: Url) -> Typed {
    let parts: Vec<&str> = url.path().split('/').filter(|it| !it.is_empty()).collect();
    let link = Link {
        text,
        origin: &url[..Position::BeforePath],
        host: url
            .host_str()
            .unwrap_or_default()
            .trim_start_matches("www."),
        parts: &parts,
        url: &url,
    };
    link.archive()
        .or_else(|| link.well_known())
        .or_else(|| link.on_own_host())
        .or_else(|| link.azure())
        .or_else(|| link.bitbucket_server())
        .or_else(|| link.page())
        .unwrap_or_else(|| link.plain())
}

struct Link<'a> {
    text: &'a str,
    url: &'a Url,
    /// All before the path.
    origin: &'a str,
    host: &'a str,
    /// Those of the path, still encoded.
    parts: &'a [&'a str],
}

/// The path of a host's page that shows a branch, folder or file.
struct Page<'a> {
    repository: &'a [&'a str],
    /// The position of the part that says what is shown, such as `blob`.
    view: usize,
    revision: &'a str,
    path: &'a [&'a str],
}

impl<'a> Page<'a> {
    fn find(parts: &'a [&'a str]) -> Option<Self> {
        let is_gitlabs = parts
            .windows(2)
            .any(|pair| matches!(pair, ["-", "tree" | "blob" | "raw"]));
        for length in 2..parts.len() {
            let (repository, rest) = parts.split_at(length);
            let (revision, path) = match rest {
                // GitLab, where a repository's path can have more than two parts
                ["-", "tree" | "blob" | "raw" | "tags" | "commit", rest @ ..] => split_ref(rest)?,
                // Gitea, which may be served under a path
                [
                    "src" | "raw" | "media",
                    "branch" | "tag" | "commit",
                    rest @ ..,
                ] => split_ref(rest)?,
                // GitHub and Bitbucket
                ["tree" | "blob" | "raw" | "src" | "commit", rest @ ..]
                | ["releases", "tag", rest @ ..]
                    if length == 2 && !is_gitlabs =>
                {
                    split_ref(rest)?
                }
                _ => continue,
            };
            return Some(Self {
                repository,
                view: length + usize::from(rest[0] == "-"),
                revision,
                path,
            });
        }
        None
    }
}

/// A branch or tag, and the path after it.
fn split_ref<'a>(parts: &'a [&'a str]) -> Option<(&'a str, &'a [&'a str])> {
    match parts {
        ["refs", "heads" | "tags", revision, path @ ..] | [revision, path @ ..] => {
            Some((revision, path))
        }
        [] => None,
    }
}

impl Link<'_> {
    fn address(&self, parts: &[&str]) -> String {
        let address = format!("{}/{}", self.origin, parts.join("/"));
        address.trim_end_matches('/').to_owned()
    }

    fn query(&self, key: &str) -> Option<String> {
        let mut pairs = self.url.query_pairs();
        pairs
            .find(|(it, _)| it == key)
            .map(|(_, it)| it.into_owned())
    }

    /// A folder of a repository, or the skill whose entry file `path` is. All is decoded.
    fn in_repository(&self, url: &str, revision: Option<&str>, path: &str) -> Typed {
        let parts: Vec<&str> = path.split('/').filter(|it| !it.is_empty()).collect();
        let folder = match &parts[..] {
            [folder @ .., file] if entry_file([*file]).is_some() => folder,
            folder => folder,
        };
        let mut typed = Typed::of(self.text, git(url, revision, folder));
        if folder.is_empty() && !parts.is_empty() {
            typed.skill = Some(TOP.to_owned());
        }
        typed
    }

    fn archive(&self) -> Option<Typed> {
        let file = self.parts.last().filter(|it| archive::has_suffix(it))?;
        if let Some(page) = Page::find(self.parts) {
            let mut raw = self.parts.to_vec();
            if page.path.is_empty() || raw[page.view] == "tree" {
                return None;
            }
            if ["blob", "src"].contains(&raw[page.view]) && !self.is_bare_src_page(&page) {
                raw[page.view] = "raw";
                return Some(Typed::of(self.text, file_source(&self.address(&raw))));
            }
        }
        let mut typed = Typed::of(self.text, file_source(self.text));
        // Many repositories are named so.
        if file.ends_with(".skill") {
            if self.parts.len() == 2 && GIT_HOSTS.contains(&self.host) {
                return None;
            }
            typed.readings.push(self.repository());
        }
        Some(typed)
    }

    fn well_known(&self) -> Option<Typed> {
        let at = self.parts.iter().position(|it| *it == ".well-known")?;
        // A host's page shows that folder, and does not serve it.
        if let Some(page) = Page::find(&self.parts[..at])
            && self.parts[page.view] != "raw"
            && !self.is_bare_src_page(&page)
        {
            return None;
        }
        let url = format!("{}/", self.address(&self.parts[..at]));
        let mut typed = Typed::of(self.text, Source::Site { url });
        if let [_, _, skill, rest @ ..] = &self.parts[at..]
            && *skill != "index.json"
        {
            typed.skill = Some(decoded(skill));
            if !rest.is_empty() {
                typed.readings.push(file_source(self.text));
            }
        }
        Some(typed)
    }

    /// The hosts that show what is in a repository elsewhere.
    fn on_own_host(&self) -> Option<Typed> {
        let github = |owner, name| format!("https://github.com/{owner}/{name}");
        match (self.host, self.parts) {
            ("raw.githubusercontent.com", [owner, name, rest @ ..]) => {
                let (revision, path) = split_ref(rest)?;
                let (revision, path) = (decoded(revision), decoded(&path.join("/")));
                Some(self.in_repository(&github(owner, name), Some(&revision), &path))
            }
            ("gist.githubusercontent.com", [user, id, "raw", "SKILL.md"]) => {
                let url = format!("https://gist.github.com/{user}/{id}");
                Some(self.in_repository(&url, None, ""))
            }
            // The digits in such a link may be those of a commit or of a file.
            ("gist.githubusercontent.com", _) => Some(Typed::of(self.text, file_source(self.text))),
            // `/p/` is for packs, which are sites.
            ("skills.sh", [owner, name, skill @ ..])
                if *owner != "p" && !owner.contains('.') && is_plain(name) =>
            {
                let mut typed = self.in_repository(&github(owner, name), None, "");
                typed.skill = skill.first().map(|skill| decoded(skill));
                Some(typed)
            }
            _ => None,
        }
    }

    /// `…/_git/REPO?path=/FOLDER&version=GBBRANCH`, with `GT` for a tag and `GC` for a commit.
    fn azure(&self) -> Option<Typed> {
        let at = self.parts.iter().position(|it| *it == "_git")?;
        let (repository, rest) = self.parts.split_at_checked(at + 2)?;
        let version = self.query("version").unwrap_or_default();
        let revision = match (version.split_at_checked(2), rest) {
            (Some(("GB" | "GT" | "GC", revision)), _) => Some(revision.to_owned()),
            (_, ["commit", id, ..]) => Some((*id).to_owned()),
            _ if !version.is_empty() => Some(version),
            _ => self.revision(),
        };
        let path = self.query("path").unwrap_or_default();
        Some(self.in_repository(&self.address(repository), revision.as_deref(), &path))
    }

    /// `…/projects/KEY/repos/REPO/browse/FOLDER?at=REF`.
    fn bitbucket_server(&self) -> Option<Typed> {
        let at = self.parts.iter().position(|it| *it == "projects")?;
        let [_, key, "repos", name, "browse" | "raw", path @ ..] = &self.parts[at..] else {
            return None;
        };
        let url = format!("{}/scm/{key}/{name}.git", self.address(&self.parts[..at]));
        let revision = self.query("at");
        let revision = revision
            .as_deref()
            .map(|it| it.trim_start_matches("refs/heads/"));
        Some(self.in_repository(&url, revision, &decoded(&path.join("/"))))
    }

    fn page(&self) -> Option<Typed> {
        let page = Page::find(self.parts)?;
        let (revision, path) = (decoded(page.revision), decoded(&page.path.join("/")));
        let mut typed = self.in_repository(&self.address(page.repository), Some(&revision), &path);
        if self.is_bare_src_page(&page) {
            let plain = self.plain();
            if self.url.path().ends_with(".git") || self.revision().is_some() {
                return Some(plain);
            }
            typed.readings.push(plain.likeliest().clone());
        }
        Some(typed)
    }

    /// Bitbucket's `/src/` is a word that other servers' paths have too.
    fn is_bare_src_page(&self, page: &Page) -> bool {
        let is_giteas = ["branch", "tag", "commit"].contains(&self.parts[page.view + 1]);
        self.parts[page.view] == "src" && !is_giteas && !GIT_HOSTS.contains(&self.host)
    }

    fn plain(&self) -> Typed {
        let last = self.parts.last().unwrap_or(&"").to_ascii_lowercase();
        let is_repository = self.parts.len() == 2 && GIT_HOSTS.contains(&self.host);
        if last.ends_with(".md") && !is_repository {
            return Typed::of(self.text, file_source(self.text));
        }
        let mut typed = Typed::of(self.text, self.repository());
        if !is_repository && !last.ends_with(".git") && self.revision().is_none() {
            let url = self.address(self.parts);
            typed.readings.push(Source::Site { url });
            typed.readings.push(file_source(self.text));
        }
        typed
    }

    fn repository(&self) -> Source {
        let url = self.url[..Position::AfterPath].trim_end_matches('/');
        git(url, self.revision().as_deref(), &[])
    }

    /// What follows `#`, unless it is a place on the page that a browser has added.
    fn revision(&self) -> Option<String> {
        let fragment = decoded(self.url.fragment()?);
        let is_anchor = match self.host {
            "gist.github.com" => fragment.starts_with("file-"),
            "github.com" => fragment == "readme" || self.query("tab").is_some(),
            _ => false,
        };
        if is_anchor || fragment.is_empty() {
            return None;
        }
        Some(fragment)
    }
}

fn decoded(part: &str) -> String {
    percent_decode_str(part).decode_utf8_lossy().into_owned()
}
