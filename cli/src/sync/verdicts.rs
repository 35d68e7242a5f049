//! Judging the pins and the installed copies, before anything is planned.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::SignedDuration;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use skillpkg_index_format::Name;
use skillpkg_registry::{Client, ErrorKind};

use super::{OnBlocked, Request};
use crate::installed::survey::Survey;
use crate::project::lockfile::{Locked, Pin, Pins};
use crate::project::placement::Placement;
use crate::sources::Sources;
use crate::sources::registries::ConfiguredRegistry;
use crate::system::{Code, Diagnostics, Error, Result};
use crate::trust::{Freshness, NoRevocationNews, Refusal, Trust, Verdict, facts_of};

/// How long a restore may go without checking for revocations.
const RECENT: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default)]
pub(super) struct Verdicts {
    /// These stay in the lockfile, and get no folder.
    pub revoked_pins: BTreeMap<Name, Refusal>,
    /// Pins that are refused for another reason, or cannot be judged. Their folders stay as they are.
    pub untrusted: BTreeMap<Name, Error>,
    /// Those of them that a policy refuses.
    pub against_policy: BTreeSet<Name>,
    /// Installed folders that must go, whatever else happens to their skill.
    pub revoked_copies: BTreeMap<PathBuf, Refusal>,
}

/// Judges `pins` and the installed copies, after refreshing the indexes that need it.
pub(super) fn gather(
    request: &Request,
    pins: &Pins,
    placements: &[Placement],
    survey: &Survey,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Result<Verdicts> {
    // Switching a skill off needs no verdict, and must work whatever that would be.
    let mut switched_on = Pins::new();
    let mut pins = pins;
    if request.options.only_switches {
        let active = placements.iter().filter(|it| !survey.at(it).is_inactive);
        switched_on.extend(active.map(|it| (it.pin.name.clone(), it.pin.clone())));
        pins = &switched_on;
    }
    let facts = facts_of(request.project, pins.values(), sources);
    let judge = Judge {
        client: request.project.context.client,
        trust: request.trust().with_facts(&facts),
        only_switches: request.options.only_switches,
        only_warns: request.options.on_blocked == OnBlocked::Warn,
    };
    let mut verdicts = judge_pins(request, &judge, pins, placements, survey, diagnostics)?;
    fail_on_untrusted(request, pins, &verdicts, diagnostics)?;
    verdicts.add_copies(&judge.trust, pins, survey, diagnostics);
    Ok(verdicts)
}

fn judge_pins(
    request: &Request,
    judge: &Judge,
    pins: &Pins,
    placements: &[Placement],
    survey: &Survey,
    diagnostics: &mut Diagnostics,
) -> Result<Verdicts> {
    let mut by_registry: BTreeMap<&str, Vec<&Pin>> = BTreeMap::new();
    let mut of_sources = Vec::new();
    for pin in pins.values() {
        match pin.registry() {
            Some(registry) => by_registry.entry(registry).or_default().push(pin),
            None => of_sources.push(pin),
        }
    }
    let mut verdicts = Verdicts::default();
    let mut refreshes = Vec::new();
    for (name, pins) in by_registry {
        let will_download = will_download(judge.client, name, placements, survey);
        let answers = match request.registries.named(name) {
            Ok(registry) if judge.trust.allows_registry(registry) => {
                match judge.first_look(registry, &pins, will_download)? {
                    FirstLook::Settled(answers) => answers,
                    FirstLook::NeedsRefresh(reason) => {
                        refreshes.push(Refresh {
                            registry,
                            pins,
                            reason,
                        });
                        continue;
                    }
                }
            }
            _ => judge.all(&pins, Freshness::LastAccepted),
        };
        verdicts.add_pins(&pins, answers, diagnostics);
    }
    for (wanted, quick) in refreshes
        .iter()
        .zip(refresh_quickly(judge.client, &refreshes))
    {
        let answers = judge.after_refresh(wanted, quick, diagnostics)?;
        verdicts.add_pins(&wanted.pins, answers, diagnostics);
    }
    for pin in of_sources {
        let answer = judge.trust.pin(pin, Freshness::LastAccepted);
        verdicts.add_pin(pin, answer, diagnostics);
    }
    Ok(verdicts)
}

/// | an untrusted pin | what happens |
/// |---|---|
/// | is against a policy, and is locked or will not be pinned | it is blocked, and the others go on |
/// | is locked, and the command only warns | the same |
/// | is any other | an error |
fn fail_on_untrusted(
    request: &Request,
    pins: &Pins,
    verdicts: &Verdicts,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let on_blocked = request.options.on_blocked;
    for (name, error) in &verdicts.untrusted {
        let is_locked = request.project.lockfile.pins.get(name) == pins.get(name);
        let may_go_on = if verdicts.against_policy.contains(name) {
            is_locked || !on_blocked.pins_blocked_skills()
        } else {
            is_locked && on_blocked == OnBlocked::Warn
        };
        if !may_go_on {
            for refusal in verdicts.revoked_pins.values() {
                diagnostics.warn(refusal.clone());
            }
            return Err(error.clone());
        }
    }
    Ok(())
}

impl Verdicts {
    fn add_pins(&mut self, pins: &[&Pin], verdicts: Vec<Verdict>, diagnostics: &mut Diagnostics) {
        for (pin, verdict) in pins.iter().zip(verdicts) {
            self.add_pin(pin, verdict, diagnostics);
        }
    }

    fn add_pin(&mut self, pin: &Pin, verdict: Verdict, diagnostics: &mut Diagnostics) {
        match verdict {
            Verdict::Refused(refusal) if refusal.is_revocation() => {
                self.revoked_pins.insert(pin.name.clone(), refusal);
            }
            other => {
                if other.is_refused_by_policy() {
                    self.against_policy.insert(pin.name.clone());
                }
                if let Err(error) = other.require(diagnostics) {
                    self.untrusted.insert(pin.name.clone(), error);
                }
            }
        }
    }

    fn add_copies(
        &mut self,
        trust: &Trust,
        pins: &Pins,
        survey: &Survey,
        diagnostics: &mut Diagnostics,
    ) {
        for copy in survey.copies() {
            let name = &copy.receipt.name;
            if pins
                .get(name)
                .is_some_and(|pin| copy.receipt.has_release_of(pin))
            {
                if let Some(refusal) = self.revoked_pins.get(name) {
                    self.revoked_copies
                        .insert(copy.path.clone(), refusal.clone());
                }
                continue;
            }
            match trust.copy(&copy.receipt) {
                Verdict::Refused(refusal) => {
                    self.revoked_copies.insert(copy.path.clone(), refusal);
                }
                Verdict::Unknown(doubt) => diagnostics.warn(doubt),
                Verdict::Allowed | Verdict::Warning(_) => {}
            }
        }
    }
}

/// Whether `registry` has to be asked for an archive anyway.
fn will_download(
    client: &Client,
    registry: &str,
    placements: &[Placement],
    survey: &Survey,
) -> bool {
    placements.iter().any(|placement| {
        let pin = placement.pin;
        let Locked::Release { sha256, size, .. } = &pin.from else {
            return false;
        };
        let found = survey.at(placement);
        pin.registry() == Some(registry)
            && !found.holds(pin)
            && found.to_move(pin).is_none()
            && !client.cache().has(sha256, *size)
    })
}

/// What the index at hand makes of one registry's pins.
enum FirstLook {
    /// These verdicts stand without a refresh.
    Settled(Vec<Verdict>),
    NeedsRefresh(RefreshReason),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RefreshReason {
    /// Only a new revocation could change anything.
    Routine,
    /// The last index does not settle every pin.
    ForVerdict,
    ForDownload,
}

/// A registry whose index is to be refreshed for its pins.
struct Refresh<'a> {
    registry: &'a ConfiguredRegistry<'a>,
    pins: Vec<&'a Pin>,
    reason: RefreshReason,
}

type Answer = skillpkg_registry::Result<Freshness>;

impl Refresh<'_> {
    fn names(&self) -> Vec<Name> {
        self.registry.names_of(self.pins.iter().copied())
    }
}

/// Makes the routine refreshes, all at once, so that several silent servers cost no more than one.
fn refresh_quickly(client: &Client, refreshes: &[Refresh]) -> Vec<Option<Answer>> {
    let ask = |wanted: &Refresh| {
        if wanted.reason != RefreshReason::Routine {
            return None;
        }
        Some(Freshness::refresh_quickly(
            client,
            wanted.registry,
            &wanted.names(),
        ))
    };
    if refreshes.len() > 1
        && let Ok(pool) = ThreadPoolBuilder::new()
            .num_threads(refreshes.len())
            .build()
    {
        return pool.install(|| refreshes.par_iter().with_max_len(1).map(ask).collect());
    }
    refreshes.iter().map(ask).collect()
}

struct Judge<'a> {
    client: &'a Client,
    trust: Trust<'a>,
    only_switches: bool,
    only_warns: bool,
}

impl Judge<'_> {
    fn all(&self, pins: &[&Pin], freshness: Freshness) -> Vec<Verdict> {
        pins.par_iter()
            .with_min_len(8)
            .map(|pin| self.trust.pin(pin, freshness))
            .collect()
    }

    /// A recent index that settles every pin needs no request, unless something is to be downloaded.
    fn first_look(
        &self,
        registry: &ConfiguredRegistry,
        pins: &[&Pin],
        will_download: bool,
    ) -> Result<FirstLook> {
        if will_download {
            return Ok(FirstLook::NeedsRefresh(RefreshReason::ForDownload));
        }
        // A switch must be instant, and what it moves is here already.
        if self.only_switches {
            let verdicts = self.all(pins, Freshness::LastAccepted);
            if verdicts.iter().all(is_settled) {
                return Ok(FirstLook::Settled(verdicts));
            }
        }
        // A registry on this machine costs no network, so it is always asked.
        if registry.registry.address().path().is_some() {
            return Ok(FirstLook::NeedsRefresh(RefreshReason::ForVerdict));
        }
        let age = registry
            .registry
            .age(&registry.names_of(pins.iter().copied()))?;
        let is_recent = age.is_some_and(|age| age < RECENT);
        let freshness = if is_recent {
            Freshness::Current
        } else {
            Freshness::LastAccepted
        };
        let verdicts = self.all(pins, freshness);
        Ok(if !verdicts.iter().all(is_settled) {
            FirstLook::NeedsRefresh(RefreshReason::ForVerdict)
        } else if is_recent {
            FirstLook::Settled(verdicts)
        } else {
            FirstLook::NeedsRefresh(RefreshReason::Routine)
        })
    }

    /// Judges one registry's pins by a new index. `quick` is the outcome of a refresh that has been
    /// made already.
    ///
    /// | the index | what happens |
    /// |---|---|
    /// | is refreshed | it is used |
    /// | was rewritten, or cannot be reached for a download | an error, unless the command only warns |
    /// | cannot be reached otherwise | a warning, and the last one is used |
    fn after_refresh(
        &self,
        wanted: &Refresh,
        quick: Option<Answer>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Verdict>> {
        let Refresh { registry, pins, .. } = wanted;
        let refresh = || Freshness::refresh(self.client, registry, &wanted.names());
        let answer = match quick {
            // A quick refresh cannot prompt for a password.
            Some(Err(error))
                if self.client.settings.interactive && error.kind() == ErrorKind::Credentials =>
            {
                refresh()
            }
            Some(answer) => answer,
            None => refresh(),
        };
        let error = match answer {
            Ok(freshness) => return Ok(self.all(pins, freshness)),
            Err(error) => error,
        };
        self.client.checkpoint()?;
        let kind = error.kind();
        let is_serious =
            wanted.reason == RefreshReason::ForDownload || Code::from(kind).is_integrity();
        if is_serious && !self.only_warns {
            return Err(registry.error(error));
        }
        if kind != ErrorKind::Offline {
            diagnostics.warn(NoRevocationNews(registry.error(error)));
        }
        Ok(self.all(pins, Freshness::LastAccepted))
    }
}

/// Whether a newer index is unlikely to change a verdict. It may add a release or a signature.
fn is_settled(verdict: &Verdict) -> bool {
    match verdict {
        Verdict::Allowed | Verdict::Warning(_) => true,
        Verdict::Refused(refusal) => refusal.is_revocation(),
        Verdict::Unknown(_) => false,
    }
}
