//! What is in the roots that a scope writes to, or wrote to: the facts that a plan is made from.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fs_err as fs;
use rayon::prelude::*;
use skillpkg_index_format::{Name, RECEIPT_FILE};

use super::owner::Home;
use super::pruning::RootRole;
use super::receipt::{Receipt, ReceiptError};
use super::scan::is_a_skill;
use super::status::{Status, StatusCache};
use super::surveyed_roots::roots_to_survey;
use super::unlocked::{LeftOutCode, Provenance, left_out_code};
use super::{InstalledError, UnlockedCode};
use crate::project::choices::ChoicesFile;
use crate::project::lockfile::{Pin, Pins};
use crate::project::placement::{Placement, Placer, SourceFolders};
use crate::project::roots::Root;
use crate::project::state::CheckoutState;
use crate::project::{Project, Scope};
use crate::system::copy::is_occupied;
use crate::system::paths::{RealPath, real};
use crate::system::{Error, Machine, NewerFormat, Result, Subject};

/// A folder with a receipt of this kind of scope.
#[derive(Debug)]
pub(crate) struct ManagedCopy {
    pub path: PathBuf,
    pub receipt: Receipt,
    pub status: Status,
    /// Whether this checkout installed it or locks it. If not, someone brought it here, and it
    /// may be the only copy there is.
    pub is_accounted_for: bool,
    pub left_out_code: LeftOutCode,
}

impl ManagedCopy {
    /// The paths of its left-out code whose provenance is `least` or worse.
    pub(crate) fn code_from(&self, least: Provenance) -> Vec<PathBuf> {
        let found = self.left_out_code.iter().filter(|(_, it)| **it >= least);
        found.map(|(path, _)| path.clone()).collect()
    }

    /// [`ManagedCopy::code_from`] as a diagnostic, if there is any.
    pub(crate) fn unlocked_code(&self, least: Provenance) -> Option<UnlockedCode> {
        let paths = self.code_from(least);
        if paths.is_empty() {
            return None;
        }
        let left_out = &self.left_out_code;
        Some(UnlockedCode::new(
            &self.receipt,
            &self.path,
            Home::ThisScope,
            paths,
            left_out,
        ))
    }
}

/// Anything else in a root.
#[derive(Debug)]
pub(crate) enum Foreign {
    /// It is the user's, and only `--force` replaces it.
    Users,
    /// A link, with where it leads. It is not followed on into a working folder.
    Link(PathBuf),
    /// It is, or holds, a skill's source folder.
    Source,
    NewerReceipt(NewerFormat),
}

/// What `link` has put in a root.
#[derive(Debug, Clone)]
pub(crate) enum OurLink {
    To(Name, RealPath),
    /// A copy of the working folder, where a link cannot be used.
    Copy(Arc<ManagedCopy>),
}

impl OurLink {
    pub(crate) fn name(&self) -> &Name {
        match self {
            Self::To(name, _) => name,
            Self::Copy(copy) => &copy.receipt.name,
        }
    }
}

#[derive(Debug)]
pub(crate) struct RootSurvey {
    pub root: Root,
    pub role: RootRole,
    /// Whether skills are installed here, or only pruned from it.
    pub is_target: bool,
    /// Whether it only stands in for a root, to hold that one's inactive copies.
    pub is_inactive: bool,
    /// For a target, the position in the survey of its inactive folder, and the reverse.
    pub counterpart: Option<usize>,
    /// The pinned skills that are on here.
    pub on: BTreeSet<Name>,
    /// The names that this checkout wrote here.
    pub written: BTreeSet<Name>,
    /// Each name's copies, in the order of their paths.
    pub managed: BTreeMap<Name, Vec<Arc<ManagedCopy>>>,
    /// Which skill each of those folders holds.
    pub names: BTreeMap<PathBuf, Name>,
    pub links: BTreeMap<PathBuf, OurLink>,
    pub foreign: BTreeMap<PathBuf, Foreign>,
    /// Skills whose folder here is ours but cannot be read, so that they cannot change.
    pub unreadable: Vec<(Name, Error)>,
    /// If its disk ignores case, the path of each thing in it, by its name in lower case.
    pub by_lowercase: BTreeMap<OsString, PathBuf>,
}

impl RootSurvey {
    pub(crate) fn empty(root: Root, role: RootRole) -> Self {
        Self {
            root,
            role,
            is_target: false,
            is_inactive: false,
            counterpart: None,
            on: BTreeSet::new(),
            written: BTreeSet::new(),
            managed: BTreeMap::new(),
            names: BTreeMap::new(),
            links: BTreeMap::new(),
            foreign: BTreeMap::new(),
            unreadable: Vec::new(),
            by_lowercase: BTreeMap::new(),
        }
    }

    /// The copy of a skill: the one at `place`, or else one that holds work.
    fn copy_of(&self, name: &Name, place: &Path) -> Option<&Arc<ManagedCopy>> {
        let copies = self.managed.get(name)?.iter();
        copies.max_by_key(|copy| (copy.path == place, copy.status.holds_work()))
    }

    pub(crate) fn add(&mut self, copy: Arc<ManagedCopy>) {
        let name = copy.receipt.name.clone();
        self.names.insert(copy.path.clone(), name.clone());
        self.managed.entry(name).or_default().push(copy);
    }

    pub(crate) fn copies(&self) -> impl Iterator<Item = &Arc<ManagedCopy>> {
        self.managed.values().flatten()
    }

    /// The path of what the disk takes `folder` for, such as `PDF` for `pdf`.
    pub(crate) fn occupant<'a>(&'a self, folder: &'a PathBuf) -> &'a PathBuf {
        let name = folder.file_name().unwrap_or_default().to_ascii_lowercase();
        self.by_lowercase.get(&name).unwrap_or(folder)
    }
}

pub(crate) struct Survey {
    /// The targets come first.
    pub roots: Vec<RootSurvey>,
}

/// What is where a placement wants a copy.
pub(crate) struct Found<'a> {
    /// The place, as the disk spells it.
    pub place: &'a Path,
    /// The skill's copy in that root: the one at the very place, or else one that holds work.
    pub copy: Option<&'a Arc<ManagedCopy>>,
    /// The skill's inactive copy, or for an inactive place its copy in the root itself.
    pub counterpart: Option<&'a Arc<ManagedCopy>>,
    /// Whether the place is for an inactive copy.
    pub is_inactive: bool,
    pub foreign: Option<&'a Foreign>,
    /// Another skill's copy that has the folder's name.
    pub other_skill: Option<&'a Name>,
    /// Whether the place is a link to the skill's place in another target, as the `skills`
    /// installer leaves it. It then needs no copy.
    pub leads_to_other_copy: bool,
}

impl<'a> Found<'a> {
    /// Whether the place has the release that `pin` names, or a link to where that belongs.
    pub(crate) fn holds(&self, pin: &Pin) -> bool {
        self.leads_to_other_copy || self.copy.is_some_and(|copy| copy.receipt.is_of(pin))
    }

    /// The copy that only has to be moved here. One that is being switched off may be of any release.
    pub(crate) fn to_move(&self, pin: &Pin) -> Option<&'a Arc<ManagedCopy>> {
        let is_free = self.copy.is_none() && self.foreign.is_none();
        self.counterpart
            .filter(|it| is_free && (self.is_inactive || it.receipt.is_of(pin)))
    }
}

impl Survey {
    /// Looks at the targets, and at the roots that may hold this scope's folders from before.
    pub(crate) fn take(
        project: &Project,
        placer: &Placer,
        cache: Option<&StatusCache>,
    ) -> Result<Self> {
        let ChoicesFile { saved, wanted, .. } = &project.choices;
        let surveyor = Surveyor {
            machine: project.context.machine,
            scope: project.context.scope,
            locked: &project.lockfile.pins,
            state: &project.state,
            sources: &placer.sources,
            working_folders: saved
                .working_folders()
                .chain(wanted.working_folders())
                .collect(),
            cache,
        };
        let mut roots = roots_to_survey(project, placer);
        for root in &mut roots {
            surveyor.fill(root)?;
        }
        Ok(Self { roots })
    }

    pub(crate) fn copies(&self) -> impl Iterator<Item = &Arc<ManagedCopy>> {
        self.roots.iter().flat_map(RootSurvey::copies)
    }

    /// The targets, and their inactive folders.
    pub(crate) fn targets(&self) -> impl Iterator<Item = &RootSurvey> {
        self.roots.iter().filter(|root| root.is_target)
    }

    pub(crate) fn target(&self, root: &Root) -> &RootSurvey {
        let found = self.targets().find(|target| target.root == *root);
        found.expect("a placement is in a target, and every target is surveyed")
    }

    pub(crate) fn at<'a>(&'a self, placement: &'a Placement) -> Found<'a> {
        let Placement { pin, root, folder } = placement;
        let root = self.target(root);
        let folder = root.occupant(folder);
        let copy = root.copy_of(&pin.name, folder);
        let counterpart = root.counterpart.and_then(|index| {
            let other = &self.roots[index];
            other.copy_of(&pin.name, &other.root.folder(&pin.name, &pin.version))
        });
        let foreign = root.foreign.get(folder);
        let mut other_skill = None;
        if copy.is_none_or(|copy| copy.path != *folder) {
            other_skill = root.names.get(folder);
        }
        let leads_to_other_copy = match foreign {
            Some(Foreign::Link(target)) => self.targets().any(|other| {
                let place = other.root.folder(&pin.name, &pin.version);
                other.on.contains(&pin.name)
                    && !matches!(other.foreign.get(&place), Some(Foreign::Link(_)))
                    && other.root.real.join(place.file_name().unwrap_or_default()) == *target
            }),
            _ => false,
        };
        Found {
            place: folder,
            copy,
            counterpart,
            is_inactive: root.is_inactive,
            foreign,
            other_skill,
            leads_to_other_copy,
        }
    }
}

/// Whether the disk finds one of a folder's `children` under a name in other case. Any system can
/// have such a disk, and macOS and Windows can have the other kind.
fn ignores_case(children: &[fs::DirEntry]) -> bool {
    for child in children {
        let name = child.file_name();
        for other in [name.to_ascii_uppercase(), name.to_ascii_lowercase()] {
            if other != name {
                return is_occupied(&child.path().with_file_name(&other))
                    && children.iter().all(|it| it.file_name() != other);
            }
        }
    }
    false
}

struct Surveyor<'a> {
    machine: &'a Machine,
    scope: &'a Scope,
    locked: &'a Pins,
    state: &'a CheckoutState,
    sources: &'a SourceFolders,
    /// Those that are linked, or were when the command started.
    working_folders: Vec<(&'a Name, RealPath)>,
    cache: Option<&'a StatusCache>,
}

enum Child {
    Managed(Arc<ManagedCopy>),
    Link(OurLink),
    Unreadable(Name, Error),
    Foreign(Foreign),
}

impl Surveyor<'_> {
    /// The source folders and the working folders, which must never be changed.
    fn authors_folders(&self) -> impl Iterator<Item = (&Name, &RealPath)> {
        let linked = self.working_folders.iter();
        let linked = linked.map(|(name, folder)| (*name, folder));
        self.sources.iter().chain(linked)
    }

    fn fill(&self, survey: &mut RootSurvey) -> Result<()> {
        let children: Vec<fs::DirEntry> = match fs::read_dir(&survey.root.path) {
            Ok(children) => children.collect::<io::Result<_>>()?,
            // A former root that cannot be read only stays as it is.
            Err(error) if error.kind() == io::ErrorKind::NotFound || !survey.is_target => {
                Vec::new()
            }
            Err(error) => return Err(error.into()),
        };
        if survey.is_target {
            self.check_target(&survey.root, &children)?;
            if ignores_case(&children) {
                let keyed = |it: &fs::DirEntry| (it.file_name().to_ascii_lowercase(), it.path());
                survey.by_lowercase = children.iter().map(keyed).collect();
            }
        }
        let holding_sources: BTreeSet<&OsStr> = self
            .authors_folders()
            .filter_map(|(_, source)| source.strip_prefix(&survey.root.real).ok()?.iter().next())
            .collect();
        let classify = |child: &fs::DirEntry| {
            if holding_sources.contains(&*child.file_name()) {
                return Child::Foreign(Foreign::Source);
            }
            self.classify(survey, child)
        };
        let found: Vec<Child> = children.par_iter().with_min_len(4).map(classify).collect();
        for (entry, child) in children.iter().zip(found) {
            match child {
                Child::Managed(copy) => survey.add(copy),
                Child::Link(link) => {
                    survey.links.insert(entry.path(), link);
                }
                Child::Unreadable(name, error) => {
                    let error = error.about(Subject::Skill(name.to_string()));
                    survey.unreadable.push((name, error));
                }
                Child::Foreign(foreign) => {
                    survey.foreign.insert(entry.path(), foreign);
                }
            }
        }
        for copies in survey.managed.values_mut() {
            copies.sort_by(|a, b| a.path.cmp(&b.path));
        }
        Ok(())
    }

    /// Fails if installing into `root` would change a skill.
    fn check_target(&self, root: &Root, children: &[fs::DirEntry]) -> Result<(), InstalledError> {
        let names: Vec<_> = children.iter().map(fs::DirEntry::file_name).collect();
        if is_a_skill(&root.path, &names) {
            return Err(InstalledError::RootIsSkill {
                root: root.path.clone(),
            });
        }
        // Packing leaves the private folder out.
        if root.real.starts_with(&self.scope.private) {
            return Ok(());
        }
        match self
            .authors_folders()
            .find(|(_, source)| root.real.starts_with(source))
        {
            Some((name, _)) => Err(InstalledError::RootInSource {
                root: root.path.clone(),
                name: name.clone(),
            }),
            None => Ok(()),
        }
    }

    fn classify(&self, survey: &RootSurvey, child: &fs::DirEntry) -> Child {
        let path = child.path();
        match child.file_type() {
            Ok(kind) if kind.is_dir() => {}
            Ok(kind) if kind.is_symlink() => return self.link(survey, &path),
            _ => return Child::Foreign(Foreign::Users),
        }
        match Receipt::read(&path) {
            Ok(Some(receipt)) if receipt.scope == self.scope.kind => {
                self.managed(survey, path, receipt)
            }
            Err(ReceiptError::NewerFormat(format)) => {
                let path = path.join(RECEIPT_FILE);
                Child::Foreign(Foreign::NewerReceipt(NewerFormat { path, format }))
            }
            _ => Child::Foreign(Foreign::Users),
        }
    }

    /// A link is ours if it has a linked skill's name, and leads straight to its working folder by
    /// an absolute path. A relative one is the team's or the user's.
    fn link(&self, survey: &RootSurvey, path: &Path) -> Child {
        let end = real(path);
        let is_linked =
            |(name, folder): &&(&Name, RealPath)| path.ends_with(name.as_str()) && *folder == end;
        let Some((name, _)) = self.working_folders.iter().find(is_linked) else {
            return Child::Foreign(Foreign::Link(end.into_path()));
        };
        let written = path.read_link().unwrap_or_default();
        let next = survey.root.real.join(&written);
        let next = real(&next.with_file_name("")).join(next.file_name().unwrap_or_default());
        if next.is_symlink() || written.is_relative() {
            return Child::Foreign(Foreign::Link(next));
        }
        Child::Link(OurLink::To((*name).clone(), end))
    }

    fn managed(&self, survey: &RootSurvey, path: PathBuf, receipt: Receipt) -> Child {
        let status = match Status::of(&path, &receipt, self.cache) {
            Ok(status) => status,
            Err(error) => return Child::Unreadable(receipt.name, error.into()),
        };
        let left_out_code = match left_out_code(self.machine, &path, &status) {
            Ok(code) => code,
            Err(error) => return Child::Unreadable(receipt.name, error),
        };
        let is_locked = self
            .locked
            .get(&receipt.name)
            .is_some_and(|pin| receipt.is_of(pin));
        let was_installed =
            survey.written.contains(&receipt.name) && self.state.has_tree(&receipt.tree);
        let is_linked = self
            .working_folders
            .iter()
            .any(|(name, _)| **name == receipt.name);
        let copy = Arc::new(ManagedCopy {
            is_accounted_for: is_locked || was_installed || (receipt.linked && is_linked),
            path,
            receipt,
            status,
            left_out_code,
        });
        if copy.receipt.linked {
            return Child::Link(OurLink::Copy(copy));
        }
        Child::Managed(copy)
    }
}
