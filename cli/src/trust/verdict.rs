//! The one answer to "may this be used?". It is a pure function of the evidence.

use std::collections::BTreeMap;

use jiff::Timestamp;
use skillpkg_index_format::signature::{self, Signer};
use skillpkg_index_format::{Digest, IndexFile, Name, Release, Status, Version};

use super::Freshness;
use super::errors::{Concern, Doubt, Reason, Refusal, SignatureFault, Waiting};
use crate::installed::receipt::Receipt;
use crate::project::lockfile::{Locked, Pin};
use crate::project::manifest::{Age, BUILTIN};
use crate::system::{Diagnostics, Result};

/// What is judged.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    /// A release that could be pinned.
    Candidate(&'a Release),
    Pin(&'a Pin),
    /// An installed folder, or a skill from a source, which may be a copy of some release.
    Copy(Content<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct Content<'a> {
    pub name: &'a Name,
    pub published_name: &'a Name,
    pub version: &'a Version,
    pub tree: Digest,
}

impl<'a> From<&'a Receipt> for Content<'a> {
    fn from(receipt: &'a Receipt) -> Self {
        Self {
            name: &receipt.name,
            published_name: receipt.published_name(),
            version: &receipt.version,
            tree: receipt.tree,
        }
    }
}

impl<'a> From<&'a Pin> for Content<'a> {
    fn from(pin: &'a Pin) -> Self {
        Self {
            name: &pin.name,
            published_name: pin.published_name(),
            version: &pin.version,
            tree: pin.tree,
        }
    }
}

impl<'a> From<&'a Release> for Content<'a> {
    fn from(release: &'a Release) -> Self {
        Self {
            name: &release.name,
            published_name: &release.name,
            version: &release.version,
            tree: release.tree,
        }
    }
}

impl<'a> Subject<'a> {
    fn release(self) -> (&'a Name, &'a Version) {
        match self {
            Self::Candidate(release) => (&release.name, &release.version),
            Self::Pin(pin) => (&pin.name, &pin.version),
            Self::Copy(content) => (content.name, content.version),
        }
    }

    fn tree(self) -> Digest {
        match self {
            Self::Candidate(release) => release.tree,
            Self::Pin(pin) => pin.tree,
            Self::Copy(content) => content.tree,
        }
    }
}

/// The revoked releases of each content, lowest first.
pub(super) fn revoked_in(index: &IndexFile) -> BTreeMap<Digest, Vec<&Release>> {
    let mut revoked: BTreeMap<Digest, Vec<&Release>> = BTreeMap::new();
    for release in &index.releases {
        if release.status == Status::Revoked {
            revoked.entry(release.tree).or_default().push(release);
        }
    }
    revoked
}

/// Whether `release` publishes the content of `original` again, and so shares its revocation. The
/// releases before a revoked one are left to whoever revoked it.
pub(crate) fn repeats(release: &Release, original: &Release) -> bool {
    release.tree == original.tree
        && (release.version > original.version || release.published > original.published)
}

/// What one registry says of a skill, and what the user demands of that registry.
pub(crate) struct Evidence<'a> {
    pub registry: &'a str,
    pub index: Result<&'a IndexFile, &'a skillpkg_registry::Error>,
    /// The index's revoked releases, by their content.
    pub revoked: BTreeMap<Digest, Vec<&'a Release>>,
    pub freshness: Freshness,
    pub signers: Option<&'a [Signer]>,
    pub minimum_age: Option<&'a Age>,
    pub now: Timestamp,
}

#[must_use]
#[derive(Debug, Clone)]
pub(crate) enum Verdict {
    Allowed,
    /// It may be used, and the user should be told.
    Warning(Concern),
    Refused(Refusal),
    /// It may be revoked or against a policy, so it must not be used either.
    Unknown(Doubt),
}

impl Verdict {
    pub(crate) fn is_revoked(&self) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.is_revocation())
    }

    pub(crate) fn is_refused_by_policy(&self) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.is_by_policy())
    }

    /// Adds the [`objection`] of other registries. Their revocation comes before all but the
    /// subject's own. Their doubt is a warning, so that a fault in one registry does not stop what
    /// another serves. The installed copy is still not run.
    pub(super) fn and_others(self, objection: Option<Self>) -> Self {
        match objection {
            Some(other) if other.is_revoked() && !self.is_revoked() => other,
            Some(Self::Unknown(doubt)) if matches!(self, Self::Allowed) => {
                Self::Warning(Concern::Elsewhere(Box::new(doubt)))
            }
            _ => self,
        }
    }

    /// Adds what the policies say. A revocation comes before that, since it takes the folder away,
    /// and so does any sign that the index cannot be trusted.
    pub(super) fn and_policies(self, by_policies: Vec<Self>) -> Self {
        let stands = match &self {
            Self::Allowed | Self::Warning(_) => false,
            Self::Refused(refusal) => {
                !matches!(refusal.reason, Reason::Yanked { .. } | Reason::TooYoung(_))
            }
            Self::Unknown(_) => true,
        };
        match by_policies.into_iter().next() {
            Some(first) if !stands => first,
            _ => self,
        }
    }

    /// Fails unless the subject may be used.
    pub(crate) fn require(self, diagnostics: &mut Diagnostics) -> Result<()> {
        match self {
            Self::Allowed => {}
            Self::Warning(concern) => diagnostics.warn(concern),
            Self::Refused(refusal) => return Err(refusal.into()),
            Self::Unknown(doubt) => return Err(doubt.into()),
        }
        Ok(())
    }

    /// For a command that only looks: anything but a plain yes is a warning.
    pub(crate) fn warn(self, diagnostics: &mut Diagnostics) {
        if let Err(error) = self.require(diagnostics) {
            diagnostics.warn(error);
        }
    }
}

/// The first row that applies decides.
///
/// | the release | a candidate | a pin | a copy |
/// |---|---|---|---|
/// | is in an index that cannot be read | unknown | unknown | unknown |
/// | is revoked, or repeats the content of one that is | refused | refused | refused |
/// | is not in the current index, or not in one that has `signers` | | refused | warning |
/// | is not in the index as last accepted | | warning | warning |
/// | differs from the lockfile's | | refused | allowed, as other content |
/// | lacks a signature that `signers` demands | allowed | refused | allowed |
/// | is yanked | refused | warning | allowed |
/// | is younger than `minimum-age` | refused | allowed | allowed |
/// | is of a deprecated skill | allowed | warning | allowed |
/// | is none of these | allowed | allowed | allowed |
///
/// A signature is checked once a release is pinned, so that a bad one fails loudly and does not
/// quietly lead to an older release.
pub(crate) fn judge(subject: Subject, evidence: &Evidence) -> Verdict {
    let (name, version) = subject.release();
    let refuse = |reason| Verdict::Refused(Refusal::new(name, version, reason));
    let index = match evidence.index {
        Ok(index) => index,
        Err(cause) => {
            return Verdict::Unknown(Doubt::new(name, version, cause.clone()));
        }
    };
    let listed = index.get(version);
    if let Some(same) = revoked_twin(subject.tree(), listed, evidence) {
        return refuse(Reason::revoked(
            same.reason.clone(),
            Some(same.version.clone()),
        ));
    }
    if let Subject::Copy(content) = subject
        && listed.is_some_and(|release| release.tree != content.tree)
    {
        return Verdict::Allowed;
    }
    if index.status(version) == Some(Status::Revoked) {
        let reason = listed.and_then(|release| release.reason.clone());
        return refuse(Reason::revoked(reason, None));
    }
    match (subject, listed) {
        (Subject::Candidate(release), _) => match candidate_fault(release, evidence) {
            Some(reason) => refuse(reason),
            None => Verdict::Allowed,
        },
        (Subject::Pin(pin), Some(release)) => judge_listed_pin(pin, release, evidence),
        (Subject::Pin(pin), None) => judge_unlisted_pin(pin, index, evidence),
        (Subject::Copy(_), Some(_)) => Verdict::Allowed,
        (Subject::Copy(_), None) => not_checked(evidence),
    }
}

/// Another release whose revocation covers the content `tree`. `listed` is what the index has under
/// the subject's version.
///
/// | the index lists that content under that version | it is covered by |
/// |---|---|
/// | no | any revoked release that has it |
/// | as revoked | none, since it has a reason of its own |
/// | otherwise | one that it [`repeats`] |
fn revoked_twin<'a>(
    tree: Digest,
    listed: Option<&Release>,
    evidence: &Evidence<'a>,
) -> Option<&'a Release> {
    let mut twins = evidence.revoked.get(&tree)?.iter().copied();
    match listed.filter(|release| release.tree == tree) {
        None => twins.next(),
        Some(release) if release.status == Status::Revoked => None,
        Some(release) => twins.find(|twin| repeats(release, twin)),
    }
}

/// What the `others`, which `content` does not come from, have against it: a revocation, or else
/// a doubt.
pub(super) fn objection(content: Content, others: &[Evidence]) -> Option<Verdict> {
    let mut doubt = None;
    for evidence in others {
        match judge(Subject::Copy(content), evidence) {
            Verdict::Refused(refusal) => {
                return Some(Verdict::Refused(
                    refusal.by_other_registry(evidence.registry),
                ));
            }
            unknown @ Verdict::Unknown(_) => doubt = Some(unknown),
            Verdict::Allowed | Verdict::Warning(_) => {}
        }
    }
    doubt
}

fn candidate_fault(release: &Release, evidence: &Evidence) -> Option<Reason> {
    if release.status == Status::Yanked {
        return Some(Reason::Yanked {
            reason: release.reason.clone(),
        });
    }
    waiting(release, evidence).map(Reason::TooYoung)
}

/// How long a release still has to wait, if it is younger than `minimum-age`.
pub(super) fn waiting(release: &Release, evidence: &Evidence) -> Option<Waiting> {
    let age = evidence.minimum_age.filter(|age| !age.duration.is_zero())?;
    wait_since(release.published, age, evidence.now)
}

/// How long it is until something of that `date` has the `age`, unless it has it `now`.
pub(super) fn wait_since(date: Timestamp, age: &Age, now: Timestamp) -> Option<Waiting> {
    let until = date.checked_add(age.duration).unwrap_or(Timestamp::MAX);
    if until <= now {
        return None;
    }
    let age = age.clone();
    Some(Waiting { age, until })
}

fn judge_listed_pin(pin: &Pin, release: &Release, evidence: &Evidence) -> Verdict {
    let checked = check_pin(pin, release, evidence.registry)
        .and_then(|()| check_signature(release, evidence.registry, evidence.signers));
    match checked {
        Err(refusal) => Verdict::Refused(refusal),
        Ok(()) if release.status == Status::Yanked => Verdict::Warning(Concern::Yanked {
            name: pin.name.clone(),
            version: pin.version.clone(),
            reason: release.reason.clone(),
            remedy: None,
        }),
        Ok(()) => deprecation(pin, evidence),
    }
}

pub(super) fn deprecation(pin: &Pin, evidence: &Evidence) -> Verdict {
    match evidence.index.map(IndexFile::deprecation) {
        Ok(Some(deprecation)) => Verdict::Warning(Concern::Deprecated {
            name: pin.name.clone(),
            deprecation: deprecation.clone(),
        }),
        _ => Verdict::Allowed,
    }
}

fn judge_unlisted_pin(pin: &Pin, index: &IndexFile, evidence: &Evidence) -> Verdict {
    if evidence.freshness == Freshness::LastAccepted && evidence.signers.is_none() {
        return not_checked(evidence);
    }
    // Built-in releases are never removed, so an unlisted one is from a later skillpkg.
    let reason = if index.status(&pin.version).is_some() || evidence.registry == BUILTIN {
        Reason::TooNew
    } else {
        Reason::NotListed {
            registry: evidence.registry.to_owned(),
        }
    };
    Verdict::Refused(Refusal::new(&pin.name, &pin.version, reason))
}

fn not_checked(evidence: &Evidence) -> Verdict {
    Verdict::Warning(Concern::NotChecked {
        registry: evidence.registry.to_owned(),
    })
}

/// Fails unless the index describes a release exactly as the lockfile does.
pub(crate) fn check_pin(pin: &Pin, release: &Release, registry: &str) -> Result<(), Refusal> {
    let Locked::Release { sha256, size, .. } = &pin.from else {
        return Ok(());
    };
    let field = if *sha256 != release.sha256 {
        "sha256"
    } else if *size != release.size {
        "size"
    } else if pin.tree != release.tree {
        "tree"
    } else if pin.dependencies != release.dependencies {
        "dependencies"
    } else if pin.is_bundle && !release.bundle {
        // The reverse is no fault, since an older lockfile does not mark bundles.
        "bundle"
    } else {
        return Ok(());
    };
    let reason = Reason::Mismatch {
        registry: registry.to_owned(),
        field,
    };
    Err(Refusal::new(&pin.name, &pin.version, reason))
}

/// Fails unless one of `signers`, if there is such a list, has signed the release.
pub(crate) fn check_signature(
    release: &Release,
    registry: &str,
    signers: Option<&[Signer]>,
) -> Result<(), Refusal> {
    let Some(fault) = signers.and_then(|allowed| signature_fault(release, allowed)) else {
        return Ok(());
    };
    let reason = Reason::BadSignature {
        registry: registry.to_owned(),
        fault,
    };
    Err(Refusal::new(&release.name, &release.version, reason))
}

/// `None` if one of the `allowed` keys has signed the release.
pub(super) fn signature_fault(release: &Release, allowed: &[Signer]) -> Option<SignatureFault> {
    // Each signature's key, or `None` for a signature that does not match the release.
    let keys = signature::signers(release);
    if keys.iter().flatten().any(|key| allowed.contains(key)) {
        return None;
    }
    Some(match keys.iter().flatten().next() {
        Some(key) => SignatureFault::OtherSigner {
            fingerprint: key.fingerprint(),
        },
        None if keys.is_empty() => SignatureFault::Unsigned,
        None => SignatureFault::Invalid,
    })
}

#[cfg(test)]
mod tests {
    use skillpkg_index_format::{Digest, FileList};

    use super::*;
    use crate::project::lockfile::example_release;
    use crate::system::{Code, Diagnostic, Machine, ScopeKind};

    /// A pin and a copy of `pdf` 1.0.0, and what the registry has to say.
    struct Case {
        pin: Pin,
        listed: Option<Release>,
        others: Vec<Release>,
        is_readable: bool,
        freshness: Freshness,
        signers: Option<Vec<Signer>>,
        minimum_age: Option<Age>,
    }

    #[derive(Debug, PartialEq)]
    enum Answer {
        Allowed,
        Warning(Code),
        Refused(Code),
        Unknown,
    }
    use Answer::*;

    impl Case {
        fn new() -> Self {
            Self {
                pin: Pin::example("pdf", "1.0.0"),
                listed: Some(example_release("pdf", "1.0.0")),
                others: Vec::new(),
                is_readable: true,
                freshness: Freshness::Current,
                signers: None,
                minimum_age: None,
            }
        }

        fn listed_as(change: impl FnOnce(&mut Release)) -> Self {
            let mut case = Self::new();
            change(case.listed.as_mut().unwrap());
            case
        }

        fn answer(&self, subject: Subject) -> Answer {
            let mut index = IndexFile::default();
            index.releases.extend(self.listed.clone());
            index.releases.extend(self.others.clone());
            index.releases.sort_by(|a, b| a.version.cmp(&b.version));
            let failure = std::io::Error::other("damaged").into();
            let evidence = Evidence {
                registry: "team",
                index: if self.is_readable {
                    Ok(&index)
                } else {
                    Err(&failure)
                },
                revoked: revoked_in(&index),
                freshness: self.freshness,
                signers: self.signers.as_deref(),
                minimum_age: self.minimum_age.as_ref(),
                now: "2020-01-02T00:00:00Z".parse().unwrap(),
            };
            let machine = Machine::example();
            match judge(subject, &evidence) {
                Verdict::Allowed => Allowed,
                Verdict::Warning(concern) => Warning(concern.describe(&machine).code),
                Verdict::Refused(refusal) => Refused(refusal.describe(&machine).code),
                Verdict::Unknown(_) => Unknown,
            }
        }

        fn pin_and_copy(&self) -> [Answer; 2] {
            let Pin {
                name,
                version,
                tree,
                ..
            } = self.pin.clone();
            let mut receipt = Receipt::new(ScopeKind::Project, name, version, FileList::default());
            receipt.tree = tree;
            [Subject::Pin(&self.pin), Subject::Copy((&receipt).into())]
                .map(|subject| self.answer(subject))
        }

        fn all(&self) -> [Answer; 3] {
            let [pin, copy] = self.pin_and_copy();
            [
                self.answer(Subject::Candidate(self.listed.as_ref().unwrap())),
                pin,
                copy,
            ]
        }
    }

    #[test]
    fn an_unreadable_index_allows_nothing() {
        let case = Case {
            is_readable: false,
            ..Case::new()
        };
        assert_eq!(case.all(), [Unknown, Unknown, Unknown]);
    }

    #[test]
    fn a_revoked_release_is_always_refused() {
        let case = Case::listed_as(|release| release.status = Status::Revoked);
        assert_eq!(case.all(), [Code::Revoked; 3].map(Refused));
    }

    #[test]
    fn a_release_that_repeats_any_revoked_one_is_refused() {
        let revoked = |version, published: &str| {
            let mut release = example_release("pdf", version);
            release.tree = example_release("pdf", "1.0.0").tree;
            release.status = Status::Revoked;
            release.published = published.parse().unwrap();
            release
        };
        let (before, after) = ("2000-01-01T00:00:00Z", "2030-01-01T00:00:00Z");
        let with = |others| {
            Case {
                others,
                ..Case::new()
            }
            .all()
        };
        let refused = [Code::Revoked; 3].map(Refused);
        assert_eq!(with(vec![revoked("0.9.0", after)]), refused);
        assert_eq!(
            with(vec![revoked("2.0.0", after)]),
            [Allowed, Allowed, Allowed]
        );
        assert_eq!(
            with(vec![revoked("2.0.0", after), revoked("3.0.0", before)]),
            refused
        );
    }

    #[test]
    fn a_pin_must_be_in_a_current_or_signed_index() {
        let expected = [Refused(Code::NotFound), Warning(Code::Unverified)];
        let current = Case {
            listed: None,
            ..Case::new()
        };
        assert_eq!(current.pin_and_copy(), expected);
        let signed = Case {
            freshness: Freshness::LastAccepted,
            signers: Some(Vec::new()),
            ..current
        };
        assert_eq!(signed.pin_and_copy(), expected);
    }

    #[test]
    fn a_release_that_this_machine_has_not_seen_gets_a_warning() {
        let case = Case {
            listed: None,
            freshness: Freshness::LastAccepted,
            ..Case::new()
        };
        assert_eq!(case.pin_and_copy(), [Code::Unverified; 2].map(Warning));
    }

    #[test]
    fn a_pin_must_be_what_the_index_says() {
        let case = Case::listed_as(|release| release.tree = Digest::of("other"));
        assert_eq!(
            case.pin_and_copy(),
            [Refused(Code::DigestMismatch), Allowed]
        );
    }

    #[test]
    fn a_signature_is_demanded_of_a_pin() {
        let case = Case {
            signers: Some(Vec::new()),
            ..Case::new()
        };
        assert_eq!(case.all(), [Allowed, Refused(Code::BadSignature), Allowed]);
    }

    #[test]
    fn a_yanked_release_is_not_picked_but_may_stay() {
        let case = Case::listed_as(|release| release.status = Status::Yanked);
        assert_eq!(
            case.all(),
            [Refused(Code::Yanked), Warning(Code::Yanked), Allowed]
        );
    }

    #[test]
    fn a_young_release_is_not_picked_but_may_stay() {
        let case = Case {
            minimum_age: "2d".parse().ok(),
            ..Case::new()
        };
        assert_eq!(case.all(), [Refused(Code::TooYoung), Allowed, Allowed]);
    }

    #[test]
    fn any_other_release_is_allowed() {
        let case = Case {
            minimum_age: "1d".parse().ok(),
            ..Case::new()
        };
        assert_eq!(case.all(), [Allowed, Allowed, Allowed]);
    }
}
