//! The skills of a source, each with its rank. Of a large repository, only the entry files that can
//! matter are downloaded.

use std::collections::{BTreeMap, BTreeSet};

use super::discovery::{self, files_under, is_skill};
use super::errors::{Skipped, SourceError};
use super::marketplace::{self, Marketplace};
use super::open::{Opened, Purpose};
use super::package::APPLICATION_FILES;
use super::rank::{self, Aside, Class, Place, Rank};
use super::tree::{
    Node, SourceTree, ancestors, follow, is_within, join, last_part, parent, read_text_if_present,
};
use super::{Package, choice, submodules};
use crate::project::manifest::Source;
use crate::skill::leave_out;
use crate::system::words::fold;
use crate::system::{Diagnostics, Result};

/// The skills at or under the folder `start`: all if there are no `names`, and otherwise at least
/// the best that each name can mean. `builds` are the folders of the agent that is being served.
pub(super) fn search(
    opened: &Opened,
    start: &str,
    names: &[String],
    builds: &[String],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Package>> {
    let tree = &*opened.tree;
    let Ok((start, Node::Folder)) = follow(tree, start) else {
        warn_of_submodules(opened, start, diagnostics)?;
        return Err(SourceError::NoFolderInSource(start.to_owned()).into());
    };
    let folders = discovery::skill_folders(tree, &start, diagnostics)?;
    let top = top_of(opened, &start)?;
    let wants_all = names.is_empty() || names.iter().any(|name| name == choice::ALL);
    let outer_folders = outer_folders(&folders);
    let (first, mut rest): (Vec<&String>, Vec<&String>) = folders.iter().partition(|folder| {
        let is_named = names.iter().any(|name| may_be_named(folder, name));
        wants_all || is_named || outer_folders.contains(folder.as_str())
    });

    // One request gets the entry files, the marketplace and what will most likely be needed next.
    let marketplace_file = join(&top, marketplace::FILE);
    let mut files = Package::head_files(opened, &first)?;
    if let Ok((file, _)) = follow(tree, &marketplace_file) {
        files.push(file);
    }
    if opened.commit.is_some() && opened.purpose != Purpose::Look {
        files.extend(likely_files(tree, &folders, names));
    }
    tree.fetch(&files)?;
    let mut packages = Package::describe_all(opened, &first)?;
    let layout = Layout {
        is_repository: is_repository(tree, &top),
        starts_in_skills: is_folder_of_skills(opened, &top),
        marketplace: read_marketplace(tree, &marketplace_file, diagnostics)?,
        outers: packages
            .iter()
            .filter(|it| outer_folders.contains(it.folder.as_str()))
            .map(|it| (it.folder.clone(), it.aside))
            .collect(),
        has_one_skill: folders.len() == 1,
        top,
        builds,
    };
    packages.iter_mut().for_each(|it| layout.place(it));

    let worst_class = worst_class(&packages, names);
    rest.retain(|folder| {
        worst_class.is_none_or(|class| layout.rank(folder, builds).0.class() < class)
    });
    for mut package in Package::describe_all(opened, &rest)? {
        layout.place(&mut package);
        packages.push(package);
    }
    set_application_aside(tree, &layout, &mut packages);

    let is_missing = |name: &String| choice::meant_by(name, &packages).is_empty();
    if wants_all || names.iter().any(is_missing) {
        warn_of_submodules(opened, &start, diagnostics)?;
        if !layout.marketplace.elsewhere.is_empty() {
            diagnostics.note(Skipped::OtherPlugins(layout.marketplace.elsewhere));
        }
    }
    Ok(packages)
}

fn warn_of_submodules(opened: &Opened, start: &str, diagnostics: &mut Diagnostics) -> Result<()> {
    for submodule in submodules::around(opened, start)? {
        diagnostics.warn(Skipped::Submodule(submodule));
    }
    Ok(())
}

/// The folder that ranks are counted from: `start`, or the one folder that an archive is wrapped in.
fn top_of(opened: &Opened, start: &str) -> Result<String> {
    if start.is_empty() && matches!(opened.source, Source::Zip { .. }) {
        let mut children = opened.tree.list(start)?;
        children.retain(|(name, node)| leave_out::by_name(name, *node == Node::Folder).is_none());
        if let [(wrapper, Node::Folder)] = &children[..] {
            return Ok(wrapper.clone());
        }
    }
    Ok(start.to_owned())
}

/// Whether it is the top of a commit, of a checkout, or of a host's archive of one.
fn is_repository(tree: &dyn SourceTree, folder: &str) -> bool {
    if tree.commit().is_some() {
        return folder.is_empty();
    }
    let has = |name: &&str| tree.child(folder, name).is_some();
    [".git", ".github"].iter().any(has)
}

/// Whether the children of `folder` are where skills are kept: it is a site, or is named `skills`.
/// A repository of that name does not count.
fn is_folder_of_skills(opened: &Opened, folder: &str) -> bool {
    let tree = &*opened.tree;
    matches!(opened.source, Source::Site { .. })
        || last_part(folder) == "skills"
        || (folder.is_empty() && tree.name() == "skills" && tree.commit().is_none())
}

/// Those of `folders` that have another inside.
fn outer_folders(folders: &[String]) -> BTreeSet<&str> {
    let above = folders.iter().flat_map(|folder| ancestors(folder));
    above
        .filter(|above| {
            folders
                .binary_search_by(|it| it.as_str().cmp(above))
                .is_ok()
        })
        .collect()
}

fn may_be_named(folder: &str, name: &str) -> bool {
    fold(last_part(folder)) == fold(name) || choice::is_path_of(name, folder)
}

/// The files of each skill that is all but sure to be chosen: the only one there is, or the only
/// one whose folder has a name that was asked for.
fn likely_files(tree: &dyn SourceTree, folders: &[String], names: &[String]) -> Vec<String> {
    let mut likely = Vec::new();
    if let ([only], []) = (folders, names) {
        likely.push(only);
    }
    for name in names {
        let named = folders.iter().filter(|folder| may_be_named(folder, name));
        if let [only] = named.collect::<Vec<_>>()[..] {
            likely.push(only);
        }
    }
    let files_of = |folder: &String| discovery::certain_files(tree, folder, APPLICATION_FILES);
    likely.into_iter().flat_map(files_of).collect()
}

/// The class that a skill which has not been read would have to beat to be what some name means.
/// `None` if any might be.
fn worst_class(read: &[Package], names: &[String]) -> Option<Class> {
    let mut worst = Class::Main;
    for name in names {
        if name.contains('/') && read.iter().any(|it| choice::is_path_of(name, &it.folder)) {
            continue;
        }
        let has_name = |it: &&Package| fold(&it.label()) == fold(name) && it.is_listed();
        let classes = read.iter().filter(has_name).filter(|it| it.has_own_name());
        worst = worst.max(classes.map(|it| it.rank.class()).min()?);
    }
    Some(worst)
}

fn read_marketplace(
    tree: &dyn SourceTree,
    file: &str,
    diagnostics: &mut Diagnostics,
) -> Result<Marketplace> {
    let Some(text) = read_text_if_present(tree, file)? else {
        return Ok(Marketplace::default());
    };
    Ok(Marketplace::parse(&text).unwrap_or_else(|cause| {
        diagnostics.warn(Skipped::Marketplace(cause));
        Marketplace::default()
    }))
}

/// What the ranks of a source's skills depend on, beside their paths.
struct Layout<'a> {
    top: String,
    is_repository: bool,
    starts_in_skills: bool,
    has_one_skill: bool,
    marketplace: Marketplace,
    builds: &'a [String],
    /// The folders that have others inside, and what their own entry files are.
    outers: BTreeMap<String, Option<Aside>>,
}

impl Layout<'_> {
    /// A link can lead to a skill that is not under the top.
    fn parts_from<'f>(above: &str, folder: &'f str) -> Vec<&'f str> {
        let start = if is_within(folder, above) {
            above.len()
        } else {
            0
        };
        let parts = folder[start..].split('/');
        parts.filter(|part| !part.is_empty()).collect()
    }

    fn rank(&self, folder: &str, builds: &[String]) -> (Rank, Option<Aside>) {
        let parts = Self::parts_from(&self.top, folder);
        let place = Place {
            parts: &parts,
            starts_in_skills: self.starts_in_skills,
            is_in_marketplace: self.marketplace.names(&parts.join("/")),
        };
        place.rank(builds)
    }

    /// Gives a package its rank. So far it is set aside only for what its entry file says.
    fn place(&self, package: &mut Package) {
        // A link to another folder's entry file is no build, and lacks the files beside that.
        let builds = if package.has_linked_entry {
            &[]
        } else {
            self.builds
        };
        let (rank, aside) = self.rank(&package.folder, builds);
        package.rank = rank;
        package.depth = Self::parts_from(&self.top, &package.folder).len();
        if package.depth == 0 {
            let is_skill = !matches!(package.aside, Some(Aside::Empty | Aside::Stray));
            package.is_typed = self.has_one_skill || (is_skill && !self.is_repository);
        }
        // Where skills are kept, a `skill.md` needs no frontmatter to be one.
        let is_where_skills_are = parent(&package.folder)
            .is_some_and(|it| last_part(it) == "skills")
            || (self.starts_in_skills && package.depth == 1)
            || rank == Rank::Marketplace;
        let is_page = package.aside == Some(Aside::Stray) && package.entry != "skill.py";
        if package.is_typed || (is_page && is_where_skills_are) {
            package.aside = None;
        }
        if rank != Rank::Marketplace && self.is_part(&package.folder) {
            package.aside = package.aside.or(Some(Aside::Part));
        }
        package.aside = package.aside.or(aside);
    }

    fn is_part(&self, folder: &str) -> bool {
        let is_skill = |outer: &&str| {
            let aside = self.outers.get(*outer);
            aside.is_some_and(|it| !matches!(it, Some(Aside::Empty | Aside::Stray)))
        };
        ancestors(folder).filter(is_skill).any(|outer| {
            let mut between = Self::parts_from(outer, folder);
            between.pop();
            rank::is_part(&between, self.is_repository && outer == self.top)
        })
    }
}

fn set_application_aside(tree: &dyn SourceTree, layout: &Layout, packages: &mut [Package]) {
    let has_others = packages.iter().any(|it| it.depth > 0 && it.aside.is_none());
    for top in packages
        .iter_mut()
        .filter(|it| it.depth == 0 && !it.is_typed)
    {
        if has_others && files_under(tree, &layout.top, APPLICATION_FILES).is_none() {
            top.aside = top.aside.or(Some(Aside::Application));
            top.rank = Rank::Application;
        }
    }
}

/// The folder that a typed path means. A link to any file of a skill stands for the skill.
pub(super) fn folder_meant(tree: &dyn SourceTree, path: &str) -> String {
    let Ok((file, Node::File { .. })) = follow(tree, path) else {
        return path.to_owned();
    };
    let skill = ancestors(&file).find(|folder| is_skill(tree, folder));
    skill.or(parent(&file)).unwrap_or_default().to_owned()
}
