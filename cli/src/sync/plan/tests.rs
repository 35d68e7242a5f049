//! A test for each row of the planner's table.

use skillpkg_index_format::FileList;

use super::*;
use crate::agents::Layout;
use crate::installed::pruning::RootRole;
use crate::installed::receipt::Receipt;
use crate::installed::status::Status;
use crate::project::roots::Root;
use crate::system::paths::real;
use crate::system::{NewerFormat, ScopeKind};
use crate::trust::{Reason, Refusal};

const PLACE: &str = "/a/pdf-2.0.0";

/// `pdf` 2.0.0 is pinned, and belongs in the target `/a`. The scope used to write to `/old`.
struct Case {
    survey: Survey,
    verdicts: Verdicts,
    adoptable: BTreeSet<PathBuf>,
    unedited: BTreeSet<PathBuf>,
    replaced: BTreeSet<Name>,
    is_off: bool,
}

fn pin() -> Pin {
    Pin::example("pdf", "2.0.0")
}

fn root(path: &str, is_target: bool) -> RootSurvey {
    RootSurvey {
        is_target,
        on: BTreeSet::from([pin().name]),
        ..RootSurvey::empty(Root::new(path.into(), Layout::Versioned), RootRole::Own)
    }
}

fn clean(path: &str, name: &str, version: &str) -> ManagedCopy {
    let Pin {
        name,
        version,
        tree,
        ..
    } = Pin::example(name, version);
    let mut receipt = Receipt::new(ScopeKind::Project, name, version, FileList::default());
    receipt.tree = tree;
    ManagedCopy {
        path: path.into(),
        receipt,
        status: Status::default(),
        is_accounted_for: true,
        left_out_code: Default::default(),
    }
}

fn edited(path: &str, version: &str) -> ManagedCopy {
    let mut copy = clean(path, "pdf", version);
    copy.status.edited.push("SKILL.md".parse().unwrap());
    copy
}

fn revocation() -> Refusal {
    let Pin { name, version, .. } = pin();
    Refusal {
        name,
        version,
        reason: Reason::revoked(None, None),
    }
}

impl Case {
    fn new() -> Self {
        let survey = Survey {
            roots: vec![root("/a", true), root("/old", false)],
        };
        Self {
            survey,
            verdicts: Verdicts::default(),
            adoptable: BTreeSet::new(),
            unedited: BTreeSet::new(),
            replaced: BTreeSet::new(),
            is_off: false,
        }
    }

    /// The target has the inactive folder `/inactive`.
    fn switching(is_off: bool) -> Self {
        let mut case = Self::new();
        case.is_off = is_off;
        case.survey.roots[0].counterpart = Some(2);
        case.survey.roots.push(RootSurvey {
            is_inactive: true,
            counterpart: Some(0),
            ..root("/inactive", true)
        });
        case
    }

    fn with(mut self, copy: ManagedCopy) -> Self {
        let mut roots = self.survey.roots.iter_mut();
        let root = roots
            .find(|root| copy.path.starts_with(&root.root.path))
            .unwrap();
        root.add(Arc::new(copy));
        self
    }

    fn with_foreign(mut self, foreign: Foreign) -> Self {
        self.survey.roots[0].foreign.insert(PLACE.into(), foreign);
        self
    }

    fn with_revoked(mut self, copy: ManagedCopy) -> Self {
        self.verdicts
            .revoked_copies
            .insert(copy.path.clone(), revocation());
        self.with(copy)
    }

    /// The plan in words.
    fn plan(&self, forced: BTreeSet<Name>) -> String {
        let pins = Pins::from([(pin().name, pin())]);
        let targets = self
            .survey
            .targets()
            .filter(|it| it.is_inactive == self.is_off);
        let placements = targets.map(|it| Placement::new(&pins[&pin().name], &it.root));
        let plan = plan(&Inputs {
            scope: ScopeKind::Project,
            pins: &pins,
            placements: &Vec::from_iter(placements),
            links: &[],
            current_links: BTreeSet::new(),
            only_switches: false,
            survey: &self.survey,
            verdicts: &self.verdicts,
            forced,
            replaced: self.replaced.clone(),
            dropped: BTreeSet::new(),
            spared: BTreeSet::new(),
            adoptable: self.adoptable.clone(),
            unedited: self.unedited.clone(),
        });
        let mut words: Vec<String> = plan.actions.iter().map(describe).collect();
        words.extend(plan.blocked.keys().map(|_| "blocked".to_owned()));
        words.extend(plan.modified.iter().map(|_| "modified".to_owned()));
        words.join(", ")
    }

    #[track_caller]
    fn gives(&self, without_force: &str, with_force: &str) {
        assert_eq!(self.plan(BTreeSet::new()), without_force);
        assert_eq!(self.plan(BTreeSet::from([pin().name])), with_force);
    }
}

fn describe(action: &Action) -> String {
    let words = match action {
        Action::Create { moved: None, .. } => "create".to_owned(),
        Action::Create {
            moved: Some(old), ..
        } => format!("create {:?}", old.edits),
        Action::Replace { old, .. } => format!("replace {:?}", old.edits),
        Action::Evict { .. } => "evict".to_owned(),
        Action::Adopt { .. } => "adopt".to_owned(),
        Action::Remove { copy, .. } => format!("remove {}", copy.path.display()),
        Action::Move { copy, .. } => format!("move {}", copy.path.display()),
        Action::Link(_) | Action::Unlink { .. } => unreachable!("no case has a link"),
    };
    if action.backup().is_some() {
        words + " after a backup"
    } else {
        words
    }
}

#[test]
fn a_revoked_skill_loses_its_copies() {
    let mut case = Case::new().with_revoked(clean(PLACE, "pdf", "2.0.0"));
    case.verdicts.revoked_pins.insert(pin().name, revocation());
    let removal = "remove /a/pdf-2.0.0 after a backup";
    case.gives(removal, removal);
}

#[test]
fn an_untrusted_skill_is_blocked() {
    let mut case = Case::new().with(clean("/a/pdf-1.0.0", "pdf", "1.0.0"));
    case.verdicts
        .untrusted
        .insert(pin().name, std::io::Error::other("damaged").into());
    case.gives("blocked", "blocked");
}

#[test]
fn a_link_to_the_copy_in_another_target_is_enough() {
    let mut case =
        Case::new().with_foreign(Foreign::Link(real("/b/pdf-2.0.0".as_ref()).into_path()));
    case.survey.roots.insert(1, root("/b", true));
    case.with(clean("/b/pdf-2.0.0", "pdf", "2.0.0"))
        .gives("", "");
}

#[test]
fn the_pinned_release_is_left_alone() {
    Case::new().with(clean(PLACE, "pdf", "2.0.0")).gives("", "");
}

#[test]
fn changes_to_the_pinned_release_are_kept_unless_forced() {
    Case::new()
        .with(edited(PLACE, "2.0.0"))
        .gives("modified", "replace Discard after a backup");
}

#[test]
fn a_source_a_newer_receipt_and_another_skill_are_never_replaced() {
    let newer = NewerFormat {
        path: PLACE.into(),
        format: 2,
    };
    Case::new()
        .with_foreign(Foreign::Source)
        .gives("blocked", "blocked");
    Case::new()
        .with_foreign(Foreign::NewerReceipt(newer))
        .gives("blocked", "blocked");
    let mut case = Case::new().with(clean(PLACE, "other", "1.0.0"));
    case.survey.roots[0].role = RootRole::Shared;
    case.gives("blocked", "blocked");
}

#[test]
fn an_imported_folder_with_the_same_content_is_adopted() {
    let mut case = Case::new().with_foreign(Foreign::Users);
    case.adoptable.insert(PLACE.into());
    case.gives("adopt", "adopt");
    case.verdicts
        .untrusted
        .insert(pin().name, std::io::Error::other("damaged").into());
    case.gives("blocked", "blocked");
}

#[test]
fn an_unedited_copy_of_another_tool_is_evicted() {
    let mut case = Case::new().with_foreign(Foreign::Users);
    case.unedited.insert(PLACE.into());
    case.gives("evict after a backup", "evict after a backup");
}

#[test]
fn a_skill_that_takes_the_place_of_another_gets_nothing_of_the_users() {
    let mut case = Case::new().with(edited("/a/pdf-1.0.0", "1.0.0"));
    case.replaced.insert(pin().name);
    let replaced = "replace Abandon after a backup";
    case.gives(replaced, replaced);
}

#[test]
fn what_is_not_ours_is_evicted_only_by_force() {
    for foreign in [Foreign::Users, Foreign::Link("/elsewhere".into())] {
        Case::new()
            .with_foreign(foreign)
            .gives("blocked", "evict after a backup");
    }
}

#[test]
fn another_release_is_replaced() {
    let old = "/a/pdf-1.0.0";
    Case::new()
        .with(clean(old, "pdf", "1.0.0"))
        .gives("replace Merge", "replace Discard");
    let forced = "replace Discard after a backup";
    Case::new()
        .with(edited(old, "1.0.0"))
        .gives("replace Merge, modified", forced);
    Case::new()
        .with_revoked(edited(old, "1.0.0"))
        .gives("replace MergeOrDiscard, modified", forced);
}

#[test]
fn edits_follow_a_skill_out_of_a_root_that_is_left() {
    Case::new().with(edited("/old/pdf-2.0.0", "2.0.0")).gives(
        "create Merge, remove /old/pdf-2.0.0 after a backup, modified",
        "create, remove /old/pdf-2.0.0 after a backup",
    );
}

#[test]
fn a_copy_that_is_switched_is_moved_unless_it_comes_back_out_of_date() {
    let moved = "move /a/pdf-1.0.0";
    Case::switching(true)
        .with(edited("/a/pdf-1.0.0", "1.0.0"))
        .gives(moved, moved);
    let moved = "move /inactive/pdf-2.0.0";
    Case::switching(false)
        .with(edited("/inactive/pdf-2.0.0", "2.0.0"))
        .gives(moved, moved);
    Case::switching(false)
        .with(edited("/inactive/pdf-1.0.0", "1.0.0"))
        .gives(
            "create Merge, remove /inactive/pdf-1.0.0 after a backup, modified",
            "create, remove /inactive/pdf-1.0.0 after a backup",
        );
}

#[test]
fn a_missing_skill_is_created() {
    Case::new().gives("create", "create");
}

#[test]
fn a_second_copy_goes_even_from_a_shared_root() {
    let mut case = Case::new().with(clean("/a/pdf-1.0.0", "pdf", "1.0.0"));
    case.survey.roots[0].role = RootRole::Shared;
    case.with(clean(PLACE, "pdf", "2.0.0"))
        .gives("remove /a/pdf-1.0.0", "remove /a/pdf-1.0.0");
}

#[test]
fn a_copy_from_elsewhere_is_saved_before_it_goes() {
    let foreign = |copy| ManagedCopy {
        is_accounted_for: false,
        ..copy
    };
    let case = Case::new().with(foreign(clean("/a/pdf-1.0.0", "pdf", "1.0.0")));
    case.with(foreign(clean("/a/x-1.0.0", "x", "1.0.0"))).gives(
        "replace Merge after a backup, remove /a/x-1.0.0 after a backup",
        "replace Discard after a backup, remove /a/x-1.0.0 after a backup",
    );
}

#[test]
fn a_blocked_skill_keeps_its_copies_except_a_revoked_one() {
    let old = || clean("/a/pdf-1.0.0", "pdf", "1.0.0");
    let blocked = || Case::new().with_foreign(Foreign::Source);
    blocked().with(old()).gives("blocked", "blocked");
    let removal = "remove /a/pdf-1.0.0 after a backup, blocked";
    blocked().with_revoked(old()).gives(removal, removal);
}
