//! Judging the pins and the installed copies, before anything is planned.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::SignedDuration;
use rayon::prelude::*;
use skillpkg_index_format::Name;
use skillpkg_registry::{Client, ErrorKind};

use super::{OnBlocked, Request};
use crate::installed::survey::Survey;
use crate::project::lockfile::{Locked, Pin, Pins};
use crate::project::placement::Placement;
use crate::sources::registries::ConfiguredRegistry;
use crate::system::{Code, Diagnostics, Error, Result};
use crate::trust::{Freshness, NoRevocationNews, Refusal, Trust, Verdict};

/// How long a restore may go without asking for news of revocations.
const RECENT: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default)]
pub(super) struct Verdicts {
    /// These stay in the lockfile, and get no folder.
    pub revoked_pins: BTreeMap<Name, Refusal>,
    /// Pins that are refused for another reason, or cannot be judged. Their folders stay as they are.
    pub untrusted: BTreeMap<Name, Error>,
    /// Installed folders that must go, whatever else happens to their skill.
    pub revoked_copies: BTreeMap<PathBuf, Refusal>,
}

/// An untrusted pin is an error, unless it was locked before and the command only warns.
pub(super) fn gather(
    request: &Request,
    pins: &Pins,
    placements: &[Placement],
    survey: &Survey,
    diagnostics: &mut Diagnostics,
) -> Result<Verdicts> {
    let judge = Judge {
        client: request.project.context.client,
        trust: request.trust(),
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
    for (name, pins) in by_registry {
        let answers = match request.registries.named(name) {
            Ok(registry) => {
                let will_download = will_download(judge.client, name, placements, survey);
                judge.with_news(registry, &pins, will_download, diagnostics)?
            }
            Err(_) => judge.all(&pins, Freshness::LastAccepted),
        };
        for (pin, answer) in pins.into_iter().zip(answers) {
            verdicts.add_pin(pin, answer, diagnostics);
        }
    }
    for pin in of_sources {
        let answer = judge.trust.pin(pin, Freshness::LastAccepted);
        verdicts.add_pin(pin, answer, diagnostics);
    }
    let locked = &request.project.lockfile.pins;
    for (name, error) in &verdicts.untrusted {
        if !judge.only_warns || locked.get(name) != pins.get(name) {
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
    fn add_pin(&mut self, pin: &Pin, verdict: Verdict, diagnostics: &mut Diagnostics) {
        match verdict {
            Verdict::Refused(refusal) if refusal.is_revocation() => {
                self.revoked_pins.insert(pin.name.clone(), refusal);
            }
            other => {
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
            if pins.get(name).is_some_and(|pin| copy.receipt.is_of(pin)) {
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
        pin.registry() == Some(registry)
            && !survey.at(placement).holds(pin)
            && !client.cache().has(sha256, *size)
    })
}

struct Judge<'a> {
    client: &'a Client,
    trust: Trust<'a>,
    only_warns: bool,
}

impl Judge<'_> {
    fn all(&self, pins: &[&Pin], freshness: Freshness) -> Vec<Verdict> {
        pins.par_iter()
            .with_min_len(8)
            .map(|pin| self.trust.pin(pin, freshness))
            .collect()
    }

    /// Judges one registry's pins, after refreshing its index if that is worth the time.
    ///
    /// | the index | what happens |
    /// |---|---|
    /// | is recent, settles every pin, and nothing is to be downloaded | no request |
    /// | is refreshed | it is gone by |
    /// | was rewritten, or cannot be reached for a download | an error, unless the command only warns |
    /// | cannot be reached otherwise | a warning, and the last one is gone by |
    fn with_news(
        &self,
        registry: &ConfiguredRegistry,
        pins: &[&Pin],
        will_download: bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Verdict>> {
        let names = registry.names_of(pins.iter().copied());
        if !will_download && is_recent(registry, &names)? {
            let verdicts = self.all(pins, Freshness::Current);
            if verdicts.iter().all(is_settled) {
                return Ok(verdicts);
            }
        }
        let error = match Freshness::refresh(self.client, registry, &names) {
            Ok(freshness) => return Ok(self.all(pins, freshness)),
            Err(error) => error,
        };
        self.client.checkpoint()?;
        let kind = error.kind();
        let is_serious = will_download || Code::from(kind).is_integrity();
        if is_serious && !self.only_warns {
            return Err(registry.error(error));
        }
        if kind != ErrorKind::Offline {
            diagnostics.warn(NoRevocationNews(registry.error(error)));
        }
        Ok(self.all(pins, Freshness::LastAccepted))
    }
}

/// A registry on this machine costs no network, so it is always asked.
fn is_recent(registry: &ConfiguredRegistry, names: &[Name]) -> Result<bool> {
    let is_on_disk = registry.registry.address().path().is_some();
    Ok(!is_on_disk
        && registry
            .registry
            .age(names)?
            .is_some_and(|age| age < RECENT))
}

/// Whether a newer index is unlikely to change a verdict. It may add a release or a signature.
fn is_settled(verdict: &Verdict) -> bool {
    match verdict {
        Verdict::Allowed | Verdict::Warning(_) => true,
        Verdict::Refused(refusal) => refusal.is_revocation(),
        Verdict::Unknown(_) => false,
    }
}
