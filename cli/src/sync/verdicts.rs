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

/// How long a restore may go without asking for news of revocations.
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

/// | an untrusted pin | what happens |
/// |---|---|
/// | is against a policy, and is locked or will not be pinned | it is blocked, and the others go on |
/// | is locked, and the command only warns | the same |
/// | is any other | an error |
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
    let mut by_registry: BTreeMap<&str, Vec<&Pin>> = BTreeMap::new();
    let mut of_sources = Vec::new();
    for pin in pins.values() {
        match pin.registry() {
            Some(registry) => by_registry.entry(registry).or_default().push(pin),
            None => of_sources.push(pin),
        }
    }
    let mut verdicts = Verdicts::default();
    let mut questions = Vec::new();
    for (name, pins) in by_registry {
        let will_download = will_download(judge.client, name, placements, survey);
        let answers = match request.registries.named(name) {
            Ok(registry) if judge.trust.allows_registry(registry) => {
                match judge.need_for_news(registry, &pins, will_download)? {
                    Need::None(answers) => answers,
                    Need::Some(urgency) => {
                        questions.push(Question {
                            registry,
                            pins,
                            urgency,
                        });
                        continue;
                    }
                }
            }
            _ => judge.all(&pins, Freshness::LastAccepted),
        };
        verdicts.add_pins(&pins, answers, diagnostics);
    }
    for (question, quick) in questions.iter().zip(ask_quickly(judge.client, &questions)) {
        let answers = judge.with_news(question, quick, diagnostics)?;
        verdicts.add_pins(&question.pins, answers, diagnostics);
    }
    for pin in of_sources {
        let answer = judge.trust.pin(pin, Freshness::LastAccepted);
        verdicts.add_pin(pin, answer, diagnostics);
    }
    let locked = &request.project.lockfile.pins;
    for (name, error) in &verdicts.untrusted {
        let is_locked = locked.get(name) == pins.get(name);
        let may_go_on = if verdicts.against_policy.contains(name) {
            is_locked || !request.options.on_blocked.pins_all_the_same()
        } else {
            is_locked && judge.only_warns
        };
        if !may_go_on {
            for refusal in verdicts.revoked_pins.values() {
                diagnostics.warn(refusal.clone());
            }
            return Err(error.clone());
        }
    }
    verdicts.add_copies(&judge.trust, pins, survey, diagnostics);
    Ok(verdicts)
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

enum Need {
    /// These verdicts stand without news.
    None(Vec<Verdict>),
    Some(Urgency),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Urgency {
    /// Only a new revocation could change anything.
    Routine,
    /// The last index does not settle every pin.
    ForVerdict,
    ForDownload,
}

/// A registry that is to be asked for news of its pins.
struct Question<'a> {
    registry: &'a ConfiguredRegistry<'a>,
    pins: Vec<&'a Pin>,
    urgency: Urgency,
}

type Answer = skillpkg_registry::Result<Freshness>;

impl Question<'_> {
    fn names(&self) -> Vec<Name> {
        self.registry.names_of(self.pins.iter().copied())
    }
}

/// Asks the routine questions, all at once, so that several silent servers cost no more than one.
fn ask_quickly(client: &Client, questions: &[Question]) -> Vec<Option<Answer>> {
    let ask = |question: &Question| {
        if question.urgency != Urgency::Routine {
            return None;
        }
        Some(Freshness::refresh_quickly(
            client,
            question.registry,
            &question.names(),
        ))
    };
    if questions.len() > 1
        && let Ok(pool) = ThreadPoolBuilder::new()
            .num_threads(questions.len())
            .build()
    {
        return pool.install(|| questions.par_iter().with_max_len(1).map(ask).collect());
    }
    questions.iter().map(ask).collect()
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
    fn need_for_news(
        &self,
        registry: &ConfiguredRegistry,
        pins: &[&Pin],
        will_download: bool,
    ) -> Result<Need> {
        if will_download {
            return Ok(Need::Some(Urgency::ForDownload));
        }
        // A switch must be instant, and what it moves is here already.
        if self.only_switches {
            let verdicts = self.all(pins, Freshness::LastAccepted);
            if verdicts.iter().all(is_settled) {
                return Ok(Need::None(verdicts));
            }
        }
        // A registry on this machine costs no network, so it is always asked.
        if registry.registry.address().path().is_some() {
            return Ok(Need::Some(Urgency::ForVerdict));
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
            Need::Some(Urgency::ForVerdict)
        } else if is_recent {
            Need::None(verdicts)
        } else {
            Need::Some(Urgency::Routine)
        })
    }

    /// Judges one registry's pins with its news. `quick` is its answer, if it has been asked already.
    ///
    /// | the index | what happens |
    /// |---|---|
    /// | is refreshed | it is gone by |
    /// | was rewritten, or cannot be reached for a download | an error, unless the command only warns |
    /// | cannot be reached otherwise | a warning, and the last one is gone by |
    fn with_news(
        &self,
        question: &Question,
        quick: Option<Answer>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Verdict>> {
        let Question { registry, pins, .. } = question;
        let refresh = || Freshness::refresh(self.client, registry, &question.names());
        let answer = match quick {
            // A quick question cannot prompt for a password.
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
            question.urgency == Urgency::ForDownload || Code::from(kind).is_integrity();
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
