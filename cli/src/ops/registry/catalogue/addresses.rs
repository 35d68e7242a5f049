//! Where each page is, from the site's top, and where a link in a skill leads.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use skillpkg_index_format::{Digest, Name, Release};

use crate::skill::imports::Place;
use crate::skill::inventory::Inventory;
use crate::skill::scripts::split;

/// From a skill's page, and from a page of a release, to the site's top.
pub(super) const FROM_SKILL: &str = "../";
pub(super) const FROM_RELEASE: &str = "../../";

/// Keeps a heading's id apart from those of the page around it.
pub(super) const HEADING_PREFIX: &str = "md-";

/// No skill has a dot in its name.
pub(super) const ALL_SKILLS: &str = "browse/all.skills.html";

pub(super) fn skill_page(name: &Name) -> String {
    format!("browse/{}.html", name.folded())
}

/// A version that a host or a file system could take for another is spelled as its digest.
pub(super) fn release_folder(release: &Release) -> String {
    let mut version = release.version.to_string();
    let is_plain = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '.' | '-');
    if version.len() > 32 || !version.chars().all(is_plain) {
        version = Digest::of(version).short();
    }
    format!("browse/{}@{version}/", release.name.folded())
}

pub(super) fn release_page(release: &Release) -> String {
    release_folder(release) + "index.html"
}

pub(super) fn changes_page(release: &Release) -> String {
    release_folder(release) + "changes.html"
}

/// The number makes the name unique. Without dots, no server takes `a.php.html` for a program.
fn file_page(number: usize, path: &str) -> String {
    let name = split(path).1.to_ascii_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let mut slug = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    slug.truncate(40);
    format!("{number}-{slug}.html")
}

/// Whether a page in a release's folder is that of a file, or of the changes.
pub(super) fn has_files_text(page: &str) -> bool {
    let number = page
        .split_once('-')
        .map(|(number, _)| number.parse::<usize>());
    page == "changes.html" || (matches!(number, Some(Ok(_))) && page.ends_with(".html"))
}

/// The pages of one release's files, as a page links to them.
#[derive(Default)]
pub(super) struct Links<'a> {
    name: &'a str,
    /// From that page to the site's top, and to the release's folder.
    top: &'a str,
    folder: String,
    pages: BTreeMap<&'a str, String>,
    entry: Option<&'a str>,
}

impl<'a> Links<'a> {
    pub(super) fn new(top: &'a str, release: &'a Release, inventory: &'a Inventory) -> Self {
        let paths = inventory.contents.keys().zip(1..);
        let pages = paths.map(|(path, number)| (path.as_str(), file_page(number, path)));
        Self {
            name: release.name.as_str(),
            top,
            folder: format!("{top}{}", release_folder(release)),
            pages: pages.collect(),
            entry: inventory.entry.as_deref(),
        }
    }

    /// Those of a skill `a` with these files, of which the first is the entry file.
    #[cfg(any(test, fuzzing))]
    pub(super) fn example(folder: &str, paths: &[&'a str]) -> Self {
        let numbered = paths.iter().zip(1..);
        let pages = numbered.map(|(path, number)| (*path, file_page(number, path)));
        Self {
            name: "a",
            top: "",
            folder: folder.to_owned(),
            pages: pages.collect(),
            entry: paths.first().copied(),
        }
    }

    pub(super) fn file(&self, path: &str) -> Option<String> {
        Some(format!("{}{}", self.folder, self.pages.get(path)?))
    }

    pub(super) fn line(&self, place: &Place) -> Option<String> {
        Some(format!("{}#L{}", self.file(&place.file)?, place.line))
    }

    /// Where a link in the file `from` leads, if that is on this site.
    pub(super) fn resolve(&self, from: &str, link: &str) -> Option<String> {
        let (path, fragment) = link.split_once('#').unwrap_or((link, ""));
        let [path, fragment] =
            &[path, fragment].map(|it| percent_decode_str(it).decode_utf8_lossy());
        if path.is_empty() {
            return (!fragment.is_empty()).then(|| anchor(fragment));
        }
        let paths = self.candidates(from, path);
        let inside = paths.iter().find_map(|path| self.inside(path, fragment));
        inside.or_else(|| paths.iter().find_map(|path| self.sibling(path)))
    }

    /// The page of the first other file that some code in the file `from` names, as
    /// `python scripts/a.py` does.
    pub(super) fn named_by_code(&self, from: &str, code: &str) -> Option<String> {
        let words = code
            .split([' ', '"', '\''])
            .filter(|word| word.contains(['.', '/']));
        let mut paths = words.flat_map(|word| self.candidates(from, word));
        paths.find_map(|path| if path == from { None } else { self.file(&path) })
    }

    /// The paths from the skill's top that `path` may mean in the file `from`. Authors start one at
    /// the file's own folder or at the skill's, which they may write as a variable or by its name.
    fn candidates(&self, from: &str, path: &str) -> Vec<String> {
        let mut paths = vec![format!("{}/{path}", split(from).0), path.to_owned()];
        if let Some((variable, rest)) = path.split_once('/')
            && variable.starts_with(['$', '{', '<'])
        {
            paths.push(rest.to_owned());
        }
        if let Some((_, rest)) = format!("/{path}").split_once(&format!("/{}/", self.name)) {
            paths.push(rest.to_owned());
        }
        paths.iter().map(|path| normalize(path)).collect()
    }

    fn inside(&self, path: &str, fragment: &str) -> Option<String> {
        let overview = format!("{}index.html", self.folder);
        if self.entry == Some(path) && !is_line(fragment) {
            return Some(overview + &anchor(fragment));
        }
        if let Some(page) = self.file(path) {
            return Some(page + &anchor(fragment));
        }
        let folder = format!("{path}/");
        let (next, _) = self.pages.range(folder.as_str()..).next()?;
        next.starts_with(&folder).then(|| overview + "#files")
    }

    /// `../other/SKILL.md` leads to a search, which stays right as skills come and go.
    fn sibling(&self, path: &str) -> Option<String> {
        let folder = path.strip_prefix("../")?.strip_suffix("/SKILL.md")?;
        let name: Name = split(folder).1.parse().ok()?;
        Some(format!("{}index.html?q={name}", self.top))
    }
}

fn normalize(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            part => parts.push(part),
        }
    }
    parts.join("/")
}

fn is_line(fragment: &str) -> bool {
    let number = fragment.strip_prefix('L');
    number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
}

fn anchor(fragment: &str) -> String {
    if fragment.is_empty() {
        String::new()
    } else if is_line(fragment) {
        format!("#{}", fragment.split('-').next().unwrap_or_default())
    } else {
        format!("#{HEADING_PREFIX}{}", fragment.to_lowercase())
    }
}
