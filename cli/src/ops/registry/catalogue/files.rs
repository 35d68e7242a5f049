//! A page for each file of a release, and the list of them.

use std::collections::BTreeMap;

use askama::Template;
use skillpkg_index_format::{Release, layout};

use super::addresses::{self, FROM_RELEASE, Links};
use super::html::{self, Html};
use super::{Catalogue, markdown};
use crate::skill::file_set::FileSet;
use crate::skill::inventory::{Content, Inventory, is_markdown, split_frontmatter, text_limit};
use crate::skill::scripts::split;
use crate::system::Result;

pub(super) struct Folder<'a> {
    /// The skill's own is empty.
    pub path: &'a str,
    pub files: Vec<ListedFile<'a>>,
}

pub(super) struct ListedFile<'a> {
    pub name: &'a str,
    pub size: String,
    pub link: String,
}

pub(super) fn folders<'a>(files: &'a FileSet, links: &Links) -> Vec<Folder<'a>> {
    let mut folders: BTreeMap<&str, Vec<ListedFile>> = BTreeMap::new();
    for (path, file) in files {
        let (folder, name) = split(path.as_str());
        folders.entry(folder).or_default().push(ListedFile {
            name,
            size: html::size(file.bytes.len() as u64),
            link: links.file(path.as_str()).unwrap_or_default(),
        });
    }
    let folders = folders.into_iter();
    folders
        .map(|(path, files)| Folder { path, files })
        .collect()
}

#[derive(Template)]
#[template(path = "catalogue/file.html")]
struct FilePage<'a> {
    title: &'a str,
    top: &'a str,
    release: &'a Release,
    path: &'a str,
    size: String,
    is_executable: bool,
    content: &'a Content,
    preview: Option<Preview>,
}

struct Preview {
    frontmatter: Html,
    body: Html,
}

pub(super) fn write(
    catalogue: &Catalogue,
    release: &Release,
    files: &FileSet,
    inventory: &Inventory,
) -> Result<()> {
    let from_top = Links::new("", release, inventory);
    let links = Links::new(FROM_RELEASE, release, inventory);
    for (path, file) in files {
        let path = path.as_str();
        let content = &inventory.contents[path];
        let mut preview = None;
        // The entry file's preview is the release's own page.
        if let Content::Text(text) = content
            && is_markdown(path)
            && inventory.entry.as_deref() != Some(path)
        {
            let (head, body) = split_frontmatter(&text.text);
            preview = Some(Preview {
                frontmatter: html::text(head),
                body: markdown::file(body, path, &links),
            });
        }
        let page = FilePage {
            title: catalogue.title,
            top: FROM_RELEASE,
            release,
            path,
            size: html::size(file.bytes.len() as u64),
            is_executable: file.executable,
            content,
            preview,
        };
        catalogue.write_page(&from_top.file(path).unwrap_or_default(), &page)?;
    }
    Ok(())
}
