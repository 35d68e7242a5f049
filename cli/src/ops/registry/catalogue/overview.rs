//! The page of a release, and that of a skill, which is its latest release's with lists added.

use askama::Template;
use skillpkg_index_format::signature::signers;
use skillpkg_index_format::{
    Deprecation, IndexFile, Name, Range, Release, Status, Version, layout,
};

use super::addresses::{self, FROM_RELEASE, FROM_SKILL, Links};
use super::availability::Availability;
use super::facts::{self, Fact};
use super::files::{self, Folder};
use super::html::{self, Html};
use super::relations::origin_of;
use super::{Catalogue, Contents, markdown};
use crate::skill::inventory::{Content, Inventory, split_frontmatter};
use crate::skill::license::is_license_file;
use crate::system::Result;

/// All that the pages of a release say, beside what its archive has. It has nothing of later
/// releases, so that publishing one leaves these pages as they are.
#[derive(Debug)]
pub(super) struct ReleaseView<'a> {
    pub release: &'a Release,
    pub availability: Availability<'a>,
    /// The release before it, and the last one before it that is not revoked.
    pub previous: Option<&'a Version>,
    pub base: Option<&'a Release>,
    deprecation: Option<&'a Deprecation>,
    successor: Option<NamedSkill<'a>>,
    dependencies: Vec<(NamedSkill<'a>, &'a Range)>,
}

/// A skill that another names.
#[derive(Debug)]
struct NamedSkill<'a> {
    name: &'a Name,
    has_page: bool,
    is_deprecated: bool,
}

impl<'a> ReleaseView<'a> {
    /// The lowest comes first.
    pub(super) fn all_of(catalogue: &Catalogue<'a>, file: &'a IndexFile) -> Vec<Self> {
        let index = &catalogue.export.index;
        let mention = |name: &'a Name| NamedSkill {
            name,
            has_page: index.get(name).is_some_and(|it| !it.releases.is_empty()),
            is_deprecated: index.get(name).is_some_and(|it| it.deprecation().is_some()),
        };
        let deprecation = file.deprecation();
        let (mut previous, mut base) = (None, None);
        let mut versions = Vec::new();
        for release in &file.releases {
            let dependencies = release.dependencies.iter();
            versions.push(Self {
                release,
                availability: catalogue.offers.availability(release),
                previous,
                base,
                deprecation,
                successor: deprecation
                    .and_then(|it| it.successor.as_ref())
                    .map(mention),
                dependencies: dependencies
                    .map(|(name, range)| (mention(name), range))
                    .collect(),
            });
            previous = Some(&release.version);
            if release.status != Status::Revoked {
                base = Some(release);
            }
        }
        versions
    }

    fn has_changes(&self) -> bool {
        let is_unreadable = matches!(self.availability, Availability::Unreadable(_));
        self.previous.is_some() && self.release.status != Status::Revoked && !is_unreadable
    }

    /// What to give `install` for exactly this release.
    fn spec(&self) -> String {
        format!("{}@{}", self.release.name, self.release.version)
    }
}

/// What only a skill's own page has.
#[derive(Debug)]
pub(super) struct SkillLists<'a> {
    versions: &'a [ReleaseView<'a>],
    /// Those whose lines only a newer skillpkg can read.
    newer: Vec<&'a Version>,
    bundles: Vec<&'a Name>,
    dependants: Vec<&'a Name>,
    /// Each one's name and description.
    related: Vec<(&'a Name, &'a str)>,
}

impl<'a> SkillLists<'a> {
    pub(super) fn new(
        catalogue: &Catalogue<'a>,
        file: &'a IndexFile,
        versions: &'a [ReleaseView<'a>],
        shown: &Release,
    ) -> Self {
        let relations = &catalogue.relations;
        let dependants = relations.dependants_of(&shown.name).iter().copied();
        let (bundles, dependants): (Vec<_>, Vec<_>) = dependants.partition(|it| it.bundle);
        let related = relations.related_to(shown).into_iter();
        Self {
            versions,
            newer: file.newer.iter().map(|it| &it.version).collect(),
            bundles: bundles.into_iter().map(|it| &it.name).collect(),
            dependants: dependants.into_iter().map(|it| &it.name).collect(),
            related: related
                .map(|it| (&it.name, it.description.as_str()))
                .collect(),
        }
    }
}

#[derive(Template)]
#[template(path = "catalogue/skill.html")]
struct Overview<'a> {
    title: &'a str,
    top: &'a str,
    release: &'a Release,
    version: &'a ReleaseView<'a>,
    lists: Option<&'a SkillLists<'a>>,
    facts: Vec<Fact>,
    instructions: Option<Instructions>,
    folders: Vec<Folder<'a>>,
    file_count: usize,
    /// The path and page of each licence file.
    licenses: Vec<(&'a str, String)>,
}

struct Instructions {
    path: String,
    source: String,
    /// They are `None` if the file cannot be shown.
    frontmatter: Option<Html>,
    body: Option<Html>,
}

/// With `lists` it writes the skill's page, and otherwise the release's.
pub(super) fn write(
    catalogue: &Catalogue,
    version: &ReleaseView,
    contents: &Contents,
    lists: Option<&SkillLists>,
) -> Result<()> {
    let release = version.release;
    let (path, top) = match lists {
        Some(_) => (addresses::skill_page(&release.name), FROM_SKILL),
        None => (addresses::release_page(release), FROM_RELEASE),
    };
    let mut page = Overview {
        title: catalogue.title,
        top,
        release,
        version,
        lists,
        facts: Vec::new(),
        instructions: None,
        folders: Vec::new(),
        file_count: 0,
        licenses: Vec::new(),
    };
    if let Contents::Files(files, inventory) = contents {
        let links = Links::new(top, release, inventory);
        page.facts = facts::of(release, inventory, &links);
        page.instructions = Instructions::of(inventory, &links);
        page.folders = files::folders(files, &links);
        page.file_count = files.len();
        for path in inventory.contents.keys().filter(|it| is_license_file(it)) {
            page.licenses
                .extend(links.file(path).map(|link| (path.as_str(), link)));
        }
    }
    catalogue.write_page(&path, &page)
}

impl Instructions {
    fn of(inventory: &Inventory, links: &Links) -> Option<Self> {
        let path = inventory.entry.as_ref()?;
        let mut instructions = Self {
            path: path.clone(),
            source: links.file(path)?,
            frontmatter: None,
            body: None,
        };
        if let Content::Text(text) = &inventory.contents[path] {
            let (head, body) = split_frontmatter(&text.text);
            if !head.is_empty() {
                instructions.frontmatter = Some(html::text(head));
            }
            instructions.body = Some(markdown::file(body, path, links));
        }
        Some(instructions)
    }
}

impl Overview<'_> {
    /// A skill's page installs its name, so that the manifest allows later versions.
    fn spec(&self) -> String {
        if self.lists.is_some() && !self.release.version.is_prerelease() {
            return self.release.name.to_string();
        }
        self.version.spec()
    }

    /// The fingerprint of each key that signed it, or `None` for a signature that does not match.
    fn fingerprints(&self) -> Vec<Option<String>> {
        let signers = signers(self.release).into_iter();
        signers.map(|it| Some(it?.fingerprint())).collect()
    }
}
