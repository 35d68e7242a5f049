//! The page of what a release changes from the one before it.

use askama::Template;
use skillpkg_index_format::{Release, Version};

use super::addresses::{self, FROM_RELEASE, Links};
use super::html::{self, Html};
use super::overview::ReleaseView;
use super::relations::origin_of;
use super::{Catalogue, markdown};
use crate::skill::compare::{self, FileChange, FileDifference, Highlight, Side};
use crate::skill::file_set::FileSet;
use crate::skill::inventory::{Inventory, is_too_large, text_limit};
use crate::system::Result;

#[derive(Template)]
#[template(path = "catalogue/changes.html")]
struct Changes<'a> {
    title: &'a str,
    top: &'a str,
    release: &'a Release,
    previous: &'a Version,
    /// What it is compared with. With none, every file is new.
    base: Option<&'a Release>,
    highlights: Vec<String>,
    files: Vec<ChangedFile>,
}

impl Changes<'_> {
    fn is_next_after(&self, base: &Release) -> bool {
        base.version == *self.previous
    }
}

struct ChangedFile {
    path: String,
    change: FileChange,
    link: Option<String>,
    remark: Option<String>,
    lines: Html,
}

pub(super) fn write(
    catalogue: &Catalogue,
    version: &ReleaseView,
    files: &FileSet,
    inventory: &Inventory,
) -> Result<()> {
    let (release, Some(previous)) = (version.release, version.previous) else {
        return Ok(());
    };
    let mut base = None;
    let mut old = Side::nothing();
    // An archive that cannot be unpacked is reported with its own release.
    if let Some(earlier) = version.base
        && let Ok(files) = catalogue.unpack(earlier)?
    {
        base = Some(earlier);
        old = Side::new(earlier.version.to_string(), files);
    }
    let new = Side::new(release.version.to_string(), files.clone());
    let difference = compare::compare(&release.name, &old, &new);
    let mut highlights = Vec::from_iter(base.and_then(|base| new_origin(base, release)));
    highlights.extend(difference.highlights);
    let links = Links::new(FROM_RELEASE, release, inventory);
    let page = Changes {
        title: catalogue.title,
        top: FROM_RELEASE,
        release,
        previous,
        base,
        highlights: highlights.iter().map(ToString::to_string).collect(),
        files: difference
            .files
            .into_iter()
            .map(|it| ChangedFile::new(it, &links))
            .collect(),
    };
    catalogue.write_page(&addresses::changes_page(release), &page)
}

fn new_origin(old: &Release, new: &Release) -> Option<Highlight> {
    let [old, new] =
        [old, new].map(|it| origin_of(it).unwrap_or_else(|| "not recorded".to_owned()));
    (old != new).then(|| Highlight::NewOrigin(format!("{old} -> {new}")))
}

impl ChangedFile {
    fn new(difference: FileDifference, links: &Links) -> Self {
        let mut file = Self {
            link: links.file(&difference.path),
            path: difference.path,
            change: difference.change,
            remark: None,
            lines: Html::default(),
        };
        match difference.patch {
            None => file.remark = Some("It cannot be compared line by line.".to_owned()),
            Some(patch) if is_too_large(&patch) => {
                let limit = text_limit();
                file.remark = Some(format!("Its changes are over the limit of {limit}."));
            }
            Some(patch) => {
                // The first two lines have the file's name.
                let lines: Vec<&str> = patch.split_terminator('\n').skip(2).collect();
                file.remark = remark_on(&lines).map(str::to_owned);
                file.lines = Html(lines.into_iter().map(line).collect());
            }
        }
        file
    }
}

/// For the changes that cannot be seen in the lines themselves.
fn remark_on(lines: &[&str]) -> Option<&'static str> {
    let ends_with_cr = |sign| {
        let mut changed = lines
            .iter()
            .filter(|line| line.starts_with(sign))
            .peekable();
        changed.peek()?;
        Some(changed.any(|line| line.ends_with('\r')))
    };
    match (ends_with_cr('-'), ends_with_cr('+')) {
        (None, None) => Some("None of its lines changed."),
        (Some(false), Some(true)) => Some("Its new lines end with CRLF, and the old with LF."),
        (Some(true), Some(false)) => Some("Its new lines end with LF, and the old with CRLF."),
        _ => None,
    }
}

fn line(line: &str) -> String {
    let text = html::text(line.strip_suffix('\r').unwrap_or(line));
    match line.chars().next() {
        Some('+') => format!("<ins>{text}\n</ins>"),
        Some('-') => format!("<del>{text}\n</del>"),
        Some('@') => format!("<span class=\"hunk\">{text}\n</span>"),
        _ => format!("<span>{text}\n</span>"),
    }
}
