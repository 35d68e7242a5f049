//! A locked skill keeps its identity: it is followed where it moves, and no other skill is ever
//! taken for it.

use skillpkg_index_format::Name;
use skillpkg_index_format::frontmatter::Frontmatter;

use super::discovery::is_skill;
use super::entries::at_place;
use super::errors::EntryError;
use super::open::Opened;
use super::rank::{Aside, Class};
use super::tree::{Needed, is_within};
use super::{Package, Sources, choice};
use crate::project::lockfile::Pin;
use crate::project::manifest::Source;
use crate::system::{Error, Result};

/// A locked skill in its own commit.
struct AtLockedCommit {
    skill: Package,
    /// The other skills that had its name then, and whose folders have gone since.
    removed_rivals: Vec<Package>,
}

/// What has become of a skill that is no longer in its place.
enum MoveResult {
    Moved(Box<Package>),
    /// The paths of the skills that could be it.
    Unclear(Vec<String>),
    Gone,
}

impl Sources<'_> {
    /// The locked skill as it is now, and the source that means it.
    pub(super) fn follow(&mut self, pin: &Pin, source: &Source) -> Result<(Package, Source)> {
        if matches!(source, Source::Git { .. } | Source::Zip { .. }) {
            return self.follow_in_tree(pin, source);
        }
        let package = self.get_as(&pin.name, pin.authors_name(), source)?;
        let is_stand_in = matches!(
            package.aside,
            Some(Aside::Sample | Aside::Translation | Aside::Part)
        );
        if is_stand_in && !package.has_tree(&pin.tree)? {
            return Err(self.unclear(pin, source, vec![package.path_to_type()]));
        }
        // The author of a folder is the user, who may rename it as they like.
        if matches!(source, Source::Site { .. }) && !self.has_locked_name(&package, pin)? {
            return Err(self.other_in_place(pin, source, &package));
        }
        Ok((package, source.clone()))
    }

    /// Whether `new`, which is of the same repository or archive, is where `old` has moved to. If
    /// that cannot be told, it is not.
    pub(crate) fn has_moved_to(&mut self, old: &Pin, new: &Pin) -> bool {
        let (Some(old_source), Some(new_source)) = (old.source(), new.source()) else {
            return false;
        };
        let old_place = new_source.with_path(old_source.path());
        match (self.follow(old, &old_place), self.pinned(new)) {
            (Ok((followed, _)), Ok(new)) => followed.folder == new.folder,
            _ => false,
        }
    }

    fn follow_in_tree(&mut self, pin: &Pin, source: &Source) -> Result<(Package, Source)> {
        let opened = self.open_entry(source, None, Needed::Named(&[]))?;
        let here = at_place(&opened, source)?;
        if let Some(here) = &here
            && self.has_locked_name(here, pin)?
        {
            return Ok((here.clone(), source.clone()));
        }
        let own_name = self
            .locked_head(pin)
            .and_then(|head| head.name?.trim().parse().ok());
        let name = own_name.unwrap_or(pin.published_name().clone());
        let namesakes = self.all_named(&opened, &name)?;
        let mut past = None;
        if !namesakes.is_empty() {
            past = self.past(pin, &name, &opened)?;
        }
        match (find_move(pin, source, past.as_ref(), &namesakes)?, here) {
            (MoveResult::Moved(package), _) => {
                // An entry that names only where to search can stay as it is.
                let was_at_place = past.is_some_and(|past| past.skill.is_at(source));
                let start = source.folder();
                let source = if !was_at_place && is_within(&package.folder, start) {
                    source.clone()
                } else {
                    package.source()
                };
                Ok((*package, source))
            }
            (MoveResult::Unclear(paths), _) => Err(self.unclear(pin, source, paths)),
            (MoveResult::Gone, Some(other)) if namesakes.is_empty() => {
                Err(self.other_in_place(pin, source, &other))
            }
            (MoveResult::Gone, _) => Err(self.gone(pin, source, namesakes.first())),
        }
    }

    /// The manifest may have a skill under another name than its own. One that has no name of its
    /// own is taken for a locked one that is not known to have had any.
    fn has_locked_name(&mut self, package: &Package, pin: &Pin) -> Result<bool> {
        if package.skill.is_named(pin.authors_name()) {
            return Ok(true);
        }
        let locked_name = self.locked_head(pin).and_then(|head| head.name);
        Ok(locked_name == package.skill.head.name || package.has_tree(&pin.tree)?)
    }

    /// The frontmatter of the locked entry file, if that is available.
    fn locked_head(&mut self, pin: &Pin) -> Option<Frontmatter> {
        let head = self.archive(pin).ok()?.open().ok()?.head().ok()?;
        Frontmatter::parse(&head).ok()
    }

    /// The best comes first.
    fn all_named(&self, opened: &Opened, name: &Name) -> Result<Vec<Package>> {
        let mut namesakes = self.search_entry(opened, "", &[])?;
        namesakes.retain(|it| it.skill.name.as_ref() == Some(name));
        namesakes.sort_by_key(Package::precedence);
        Ok(namesakes)
    }

    fn past(&mut self, pin: &Pin, name: &Name, now: &Opened) -> Result<Option<AtLockedCommit>> {
        if !self.has_commit(pin)? {
            return Ok(None);
        }
        let skill = self.pinned(pin)?;
        let mut others = self.all_named(skill.opened(), name)?;
        // Its rank comes from a search of the whole commit.
        let ranked = others.iter().find(|it| it.folder == skill.folder).cloned();
        others.retain(|other| {
            let is_rival = other.is_original() && !other.has_files_of(&skill);
            is_rival && !is_skill(&*now.tree, &other.folder)
        });
        Ok(Some(AtLockedCommit {
            skill: ranked.unwrap_or(skill),
            removed_rivals: others,
        }))
    }

    fn gone(&self, pin: &Pin, source: &Source, namesake: Option<&Package>) -> Error {
        EntryError::SkillIsGone {
            skill: pin.into(),
            source: self.as_typed(source),
            namesake: namesake.map(Package::path_to_type),
            offered: Vec::new(),
        }
        .into()
    }

    fn unclear(&self, pin: &Pin, source: &Source, paths: Vec<String>) -> Error {
        EntryError::UnclearMove {
            skill: pin.into(),
            source: self.as_typed(source),
            paths,
        }
        .into()
    }

    fn other_in_place(&self, pin: &Pin, source: &Source, other: &Package) -> Error {
        EntryError::OtherSkillInPlace {
            skill: pin.into(),
            source: self.as_typed(source),
            other: other.label(),
        }
        .into()
    }
}

/// Which of `namesakes` the locked skill has become. The first row that fits counts.
///
/// | there is | the skill |
/// |---|---|
/// | one in the folder that was locked | is that |
/// | one in a new place, and no other skill could have moved there | is that |
/// | one with the locked content | is that |
/// | any in a new place | could be any of those |
/// | only one that was there all along, or a sample, translation or part | is gone |
fn find_move(
    pin: &Pin,
    source: &Source,
    past: Option<&AtLockedCommit>,
    namesakes: &[Package],
) -> Result<MoveResult> {
    let moved_to = |package: &Package| MoveResult::Moved(Box::new(package.clone()));
    if let Some(past) = past
        && let Some(same) = namesakes.iter().find(|it| it.folder == past.skill.folder)
    {
        return Ok(moved_to(same));
    }
    let removed = past.map_or(&[][..], |past| &past.removed_rivals);
    let is_candidate = |package: &&Package| {
        is_in_new_place(package, source, past)
            && is_of_same_kind(package, past)
            && !removed.iter().any(|rival| rival.has_files_of(package))
    };
    let candidates = namesakes.iter().filter(is_candidate).cloned();
    let Some(found) = choice::by_name(candidates.collect()).pop() else {
        let offered = namesakes.iter().filter(|it| it.aside.is_none());
        return Ok(with_content_of(pin, offered)?.map_or(MoveResult::Gone, moved_to));
    };
    let is_found_again = |rival: &Package| namesakes.iter().any(|it| it.has_files_of(rival));
    // Without the locked commit, nothing says which other skills there were.
    let is_history_lost = past.is_none() && pin.commit().is_some();
    if found.rivals.is_empty() && removed.iter().all(is_found_again) && !is_history_lost {
        return Ok(moved_to(&found.best));
    }
    let all: Vec<&Package> = [&found.best].into_iter().chain(&found.rivals).collect();
    Ok(match with_content_of(pin, all.iter().copied())? {
        Some(same) => moved_to(same),
        None => MoveResult::Unclear(all.iter().map(|it| it.path_to_type()).collect()),
    })
}

fn is_in_new_place(package: &Package, source: &Source, past: Option<&AtLockedCommit>) -> bool {
    if let Some(past) = past {
        return !is_skill(&*past.skill.opened().tree, &package.folder);
    }
    let start = source.folder();
    if let Source::Zip { .. } = source
        && let Some((old_top, old_rest)) = start.split_once('/')
        && let Some((top, rest)) = package.folder.split_once('/')
    {
        return rest == old_rest && words_of_wrapper(top) == words_of_wrapper(old_top);
    }
    is_within(&package.folder, start)
}

/// The folder that an archive is wrapped in often has a version or a commit in its name. These are
/// the other words.
fn words_of_wrapper(folder: &str) -> Vec<&str> {
    let is_version_or_commit = |word: &str| {
        let number = word.strip_prefix('v').unwrap_or(word);
        number.contains(|c: char| c.is_ascii_digit())
            && number.chars().all(|c| c.is_ascii_hexdigit())
    };
    let words = folder.split(['-', '_', '.']);
    words.filter(|word| !is_version_or_commit(word)).collect()
}

/// A skill does not turn into a translation, a sample or a part of another, unless it was one.
fn is_of_same_kind(package: &Package, past: Option<&AtLockedCommit>) -> bool {
    let (class, aside) = match past {
        Some(AtLockedCommit { skill, .. }) => (skill.rank.class(), skill.aside),
        None => (Class::Main, None),
    };
    package.rank.class() <= class.max(Class::OtherForm)
        && (package.is_listed() || package.aside == aside)
}

/// The first of `packages` that has the locked content.
fn with_content_of<'a>(
    pin: &Pin,
    packages: impl Iterator<Item = &'a Package>,
) -> Result<Option<&'a Package>> {
    for package in packages {
        if package.has_tree(&pin.tree)? {
            return Ok(Some(package));
        }
    }
    Ok(None)
}
