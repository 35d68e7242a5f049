//! Whether a release may be used: revocation, yanking, signers, age and policy.
//!
//! [`verdict::judge`] and [`policy::judge`] decide. [`Trust`] only gathers the evidence for them,
//! from the indexes that this machine has accepted, and asks no server.

mod copies;
mod errors;
mod freshness;
mod policy;
mod policy_errors;
mod policy_evidence;
mod remedy;
mod sign;
mod verdict;

use jiff::Timestamp;
use skillpkg_index_format::{IndexFile, Name, Release};

pub(crate) use copies::{copies_to_use, judge_copies, require_usable, warn_about_copies};
#[cfg(test)]
pub(crate) use errors::Waiting;
pub(crate) use errors::{NoRevocationNews, Reason, Refusal};
pub(crate) use freshness::{Freshness, Refreshed};
pub(crate) use policy::check_address;
pub(crate) use policy_evidence::{check_source, check_typed, facts_of, learn_facts};
pub(crate) use sign::sign;
pub(crate) use verdict::{Verdict, check_pin, repeats};

use self::errors::{Concern, Doubt, Remedy, Step};
use self::remedy::Wanted;
use self::verdict::{Content, Evidence, Subject, judge, objection};
use crate::installed::receipt::Receipt;
use crate::project::lockfile::{Pin, Pins};
use crate::project::manifest::{Age, BUILTIN, Requirements};
use crate::project::policy::Policy;
use crate::project::{Context, Project};
use crate::sources::facts::KnownFacts;
use crate::sources::registries::{ConfiguredRegistry, Registries};

pub(crate) struct Trust<'a> {
    context: Context<'a>,
    registries: &'a Registries<'a>,
    policies: &'a [Policy],
    facts: Option<&'a KnownFacts>,
    pins: &'a Pins,
    skills: &'a Requirements,
    user_skills: &'a Requirements,
    /// Replaces every registry's `minimum-age`, and no policy's.
    minimum_age: Option<&'a Age>,
    now: Timestamp,
}

/// One skill's index in some registry, as it was last accepted.
struct AcceptedIndex<'a> {
    registry: &'a ConfiguredRegistry<'a>,
    index: skillpkg_registry::Result<IndexFile>,
}

impl<'a> Trust<'a> {
    pub(crate) fn new(project: &'a Project, registries: &'a Registries) -> Self {
        Self {
            context: project.context,
            registries,
            policies: &project.policies,
            facts: None,
            pins: &project.lockfile.pins,
            skills: &project.manifest.skills,
            user_skills: &project.user.skills,
            minimum_age: None,
            now: Timestamp::now(),
        }
    }

    /// Goes by the age that the user typed, if they did.
    pub(crate) fn with_minimum_age(self, minimum_age: Option<&'a Age>) -> Self {
        Self {
            minimum_age,
            ..self
        }
    }

    /// Without these, a skill from a source that a policy asks about cannot be judged.
    pub(crate) fn with_facts(self, facts: &'a KnownFacts) -> Self {
        Self {
            facts: Some(facts),
            ..self
        }
    }

    /// May each release in `index` be pinned? The highest comes first.
    pub(crate) fn candidates<'i>(
        &self,
        registry: &ConfiguredRegistry,
        index: &'i IndexFile,
    ) -> Vec<(&'i Release, Verdict)> {
        let evidence = self.evidence(registry, Ok(index), Freshness::Current);
        let Some(first) = index.releases.first() else {
            return Vec::new();
        };
        let others = self.other_indexes(registry.name(), &first.name);
        let others = self.evidence_of(&others);
        let judged = |release: &'i Release| {
            let verdict = judge(Subject::Candidate(release), &evidence)
                .and_others(objection(release.into(), &others));
            (
                release,
                verdict.and_policies(self.policies_on_candidate(registry, release)),
            )
        };
        index.releases.iter().rev().map(judged).collect()
    }

    /// May `pin` be installed?
    pub(crate) fn pin(&self, pin: &Pin, freshness: Freshness) -> Verdict {
        self.pin_without_policies(pin, freshness)
            .and_policies(self.policies_on_pin(pin))
    }

    /// All that speaks against `pin`, where [`Trust::pin`] gives only the most important thing.
    pub(crate) fn all_on_pin(&self, pin: &Pin, freshness: Freshness) -> Vec<Verdict> {
        let mut verdicts = vec![self.pin_at_home(pin, freshness)];
        if let Some(registry) = self.registries.of_pin(pin) {
            if !verdicts[0].is_revoked() {
                verdicts.extend(self.objection_to(pin));
            }
            if !matches!(
                verdicts[0],
                Verdict::Allowed | Verdict::Warning(Concern::Deprecated { .. })
            ) {
                let index = registry.registry.index(pin.published_name());
                let evidence = self.evidence(registry, index.as_ref(), freshness);
                verdicts.push(verdict::deprecation(pin, &evidence));
            }
        }
        verdicts.extend(self.policies_on_pin(pin));
        verdicts
    }

    fn pin_without_policies(&self, pin: &Pin, freshness: Freshness) -> Verdict {
        self.pin_at_home(pin, freshness)
            .and_others(self.objection_to(pin))
    }

    /// What the pin's own registry says. A pin from a source is judged as a copy of it would be.
    fn pin_at_home(&self, pin: &Pin, freshness: Freshness) -> Verdict {
        let Some(name) = pin.registry() else {
            return self.content(pin.into(), None, |_| self.remedy(Step::WaitOrRemove));
        };
        let registry = match self.registries.named(name) {
            Ok(registry) => registry,
            Err(cause) => return Verdict::Unknown(Doubt::new(&pin.name, &pin.version, cause)),
        };
        let index = registry.registry.index(pin.published_name());
        let evidence = self.evidence(registry, index.as_ref(), freshness);
        with_remedy(judge(Subject::Pin(pin), &evidence), || {
            remedy::find(self, &pin.name, &evidence, &self.wanted())
        })
    }

    /// What the other registries have against a registry's release. Each of them can revoke it.
    fn objection_to(&self, pin: &Pin) -> Option<Verdict> {
        let others = self.other_indexes(pin.registry()?, pin.published_name());
        let verdict = objection(pin.into(), &self.evidence_of(&others))?;
        Some(with_remedy(verdict, || self.remedy_at_home(pin)))
    }

    /// The built-in registry revokes nothing, and is left out.
    fn other_indexes(&self, home: &str, name: &Name) -> Vec<AcceptedIndex<'a>> {
        let mut indexes = Vec::new();
        for registry in self.registries.iter() {
            if registry.name() != home && registry.name() != BUILTIN {
                let index = registry.registry.index(name);
                indexes.push(AcceptedIndex { registry, index });
            }
        }
        indexes
    }

    fn evidence_of<'e>(&'e self, indexes: &'e [AcceptedIndex]) -> Vec<Evidence<'e>> {
        indexes
            .iter()
            .map(|it| self.evidence(it.registry, it.index.as_ref(), Freshness::LastAccepted))
            .collect()
    }

    /// May an installed folder be used?
    pub(crate) fn copy_to_use(&self, receipt: &Receipt) -> Verdict {
        self.copy(receipt)
            .and_policies(self.policies_on_copy(receipt))
    }

    fn pin_of(&self, receipt: &Receipt) -> Option<&Pin> {
        let pin = self.pins.get(&receipt.name);
        pin.filter(|pin| receipt.has_release_of(pin))
    }

    /// May an installed folder stay where it is? Only a revocation refuses that.
    pub(crate) fn copy(&self, receipt: &Receipt) -> Verdict {
        let pin = self.pin_of(receipt);
        self.content(receipt.into(), pin.and_then(Pin::registry), |evidence| {
            self.remedy_for_copy(receipt, pin, evidence)
        })
    }

    /// Any registry can revoke `content`, or leave that in doubt. Only its `home`, the registry
    /// that it is locked to, is expected to list it.
    fn content(
        &self,
        content: Content,
        home: Option<&str>,
        remedy: impl FnOnce(&Evidence) -> Remedy,
    ) -> Verdict {
        let mut answer = Verdict::Allowed;
        if let Some(Err(cause)) = home.map(|name| self.registries.named(name)) {
            answer = Verdict::Unknown(Doubt::new(content.name, content.version, cause));
        }
        // The built-in registry revokes nothing.
        for registry in self.registries.iter().filter(|it| it.name() != BUILTIN) {
            let index = registry.registry.index(content.published_name);
            let evidence = self.evidence(registry, index.as_ref(), Freshness::LastAccepted);
            let is_home = home == Some(registry.name());
            match (judge(Subject::Copy(content), &evidence), &answer) {
                (Verdict::Refused(mut refusal), _) => {
                    if home.is_some() && !is_home {
                        refusal = refusal.by_other_registry(registry.name());
                    }
                    return with_remedy(Verdict::Refused(refusal), || remedy(&evidence));
                }
                (unknown @ Verdict::Unknown(_), _) => answer = unknown,
                (warning @ Verdict::Warning(_), Verdict::Allowed) if is_home => answer = warning,
                (Verdict::Allowed | Verdict::Warning(_), _) => {}
            }
        }
        answer
    }

    fn remedy(&self, step: Step) -> Remedy {
        Remedy {
            scope: self.context.scope.kind,
            step,
        }
    }

    fn evidence<'e>(
        &'e self,
        registry: &'e ConfiguredRegistry,
        index: Result<&'e IndexFile, &'e skillpkg_registry::Error>,
        freshness: Freshness,
    ) -> Evidence<'e> {
        Evidence {
            registry: registry.name(),
            index,
            revoked: index.map(verdict::revoked_in).unwrap_or_default(),
            freshness,
            signers: registry.entry.signers.as_deref(),
            minimum_age: self.minimum_age.or(registry.entry.minimum_age.as_ref()),
            now: self.now,
        }
    }

    fn wanted(&self) -> Wanted<'a> {
        Wanted {
            scope: self.context.scope.kind,
            skills: self.skills,
            pins: self.pins,
        }
    }

    fn remedy_for_copy(&self, receipt: &Receipt, pin: Option<&Pin>, evidence: &Evidence) -> Remedy {
        let Receipt { name, scope, .. } = receipt;
        if *scope != self.context.scope.kind {
            // The other scope's lockfile is not read, so only its manifest is used.
            let pins = &Pins::new();
            let wanted = Wanted {
                scope: *scope,
                skills: self.user_skills,
                pins,
            };
            return remedy::find(self, name, evidence, &wanted);
        }
        match pin {
            None => self.remedy(Step::Install),
            Some(pin) => self.remedy_at_home(pin),
        }
    }

    /// Looks for another release in the pin's own registry.
    fn remedy_at_home(&self, pin: &Pin) -> Remedy {
        let Some(registry) = self.registries.of_pin(pin) else {
            return self.remedy(Step::WaitOrRemove);
        };
        let index = registry.registry.index(pin.published_name());
        let evidence = self.evidence(registry, index.as_ref(), Freshness::LastAccepted);
        remedy::find(self, &pin.name, &evidence, &self.wanted())
    }
}

/// Fails unless the release is signed as the registry's `signers` demand.
pub(crate) fn check_signature(
    registry: &ConfiguredRegistry,
    release: &Release,
) -> Result<(), Refusal> {
    verdict::check_signature(release, registry.name(), registry.entry.signers.as_deref())
}

fn with_remedy(mut verdict: Verdict, find: impl FnOnce() -> Remedy) -> Verdict {
    if let Verdict::Refused(Refusal {
        reason: Reason::Revoked { remedy, .. } | Reason::Policy { remedy, .. },
        ..
    })
    | Verdict::Warning(Concern::Yanked { remedy, .. }) = &mut verdict
    {
        *remedy = Some(Box::new(find()));
    }
    verdict
}
