//! Gathering what the policies ask about a release, a pin or a copy.

use skillpkg_index_format::{Name, Release};

use super::errors::{Doubt, Remedy, Step};
use super::policy::{self, Details, Origin, Skill, check_address};
use super::{Trust, Verdict, with_remedy};
use crate::installed::receipt::Receipt;
use crate::project::Project;
use crate::project::lockfile::{Locked, Pin};
use crate::project::manifest::{BUILTIN, Source};
use crate::project::policy::Policy;
use crate::sources::facts::{KnownFacts, address_from, address_of};
use crate::sources::registries::ConfiguredRegistry;
use crate::sources::{Sources, Typed};
use crate::system::Result;

/// Fails if a policy allows nothing from a source of the manifest.
pub(crate) fn check_source(project: &Project, source: &Source) -> Result<()> {
    if project.policies.is_empty() {
        return Ok(());
    }
    let address = address_of(project.context, source)?;
    check_address(&project.policies, &address)
}

/// Fails if a policy allows nothing from a place that was typed, whatever that turns out to be.
pub(crate) fn check_typed(project: &Project, typed: &Typed) -> Result<()> {
    if project.policies.is_empty() {
        return Ok(());
    }
    let machine = project.context.machine;
    let mut first = Ok(());
    for source in typed.readings_on(machine).iter().rev() {
        let address = address_from(project.context, source, &machine.cwd);
        first = address.and_then(|it| check_address(&project.policies, &it));
        if first.is_ok() {
            break;
        }
    }
    first
}

/// Finds out what the policies ask about those of `pins` that have a source which they allow. This
/// may ask servers.
pub(crate) fn learn_facts<'p>(
    known: &mut KnownFacts,
    project: &Project,
    pins: impl IntoIterator<Item = &'p Pin>,
    sources: &mut Sources,
) {
    if project.policies.iter().any(Policy::has_rules) {
        let is_allowed = |source| check_source(project, source).is_ok();
        let pins = pins
            .into_iter()
            .filter(|pin| pin.source().is_some_and(is_allowed));
        known.learn(sources, &Vec::from_iter(pins));
    }
}

/// [`learn_facts`] for one project.
pub(crate) fn facts_of<'p>(
    project: &Project,
    pins: impl IntoIterator<Item = &'p Pin>,
    sources: &mut Sources,
) -> KnownFacts {
    let mut known = KnownFacts::default();
    learn_facts(&mut known, project, pins, sources);
    known
}

impl Trust<'_> {
    pub(super) fn policies_on_candidate(
        &self,
        registry: &ConfiguredRegistry,
        release: &Release,
    ) -> Vec<Verdict> {
        self.on_release(
            &release.name,
            registry,
            release,
            Details::Candidate(release),
        )
    }

    /// Whether `release` could be pinned under `name`.
    pub(super) fn policies_allow(&self, name: &Name, registry: &str, release: &Release) -> bool {
        self.registries.named(registry).is_ok_and(|registry| {
            let verdicts = self.on_release(name, registry, release, Details::Release(release));
            verdicts.is_empty()
        })
    }

    fn on_release(
        &self,
        name: &Name,
        registry: &ConfiguredRegistry,
        release: &Release,
        details: Details,
    ) -> Vec<Verdict> {
        let address = registry.registry.address();
        let skill = Skill {
            name,
            authors_name: release.name.as_str(),
            version: &release.version,
            origin: Some(Origin { address, details }),
        };
        policy::judge(self.policies, &skill, self.now)
    }

    pub(super) fn policies_on_pin(&self, pin: &Pin) -> Vec<Verdict> {
        if self.policies.is_empty() {
            return Vec::new();
        }
        let verdicts = self.try_on_pin(pin).unwrap_or_else(|cause| {
            vec![Verdict::Unknown(Doubt::of_policy(
                &pin.name,
                &pin.version,
                cause,
            ))]
        });
        match self.pins.get(&pin.name) {
            Some(locked) if locked.has_release_of(pin) => {
                let is_refused_anywhere = verdicts.iter().any(policy::refuses_anywhere);
                let add_remedy = |verdict| {
                    with_remedy(verdict, || self.remedy_for_pin(pin, is_refused_anywhere))
                };
                verdicts.into_iter().map(add_remedy).collect()
            }
            _ => verdicts,
        }
    }

    fn try_on_pin(&self, pin: &Pin) -> Result<Vec<Verdict>> {
        let judge = |address, details| {
            let skill = Skill {
                name: &pin.name,
                authors_name: pin.authors_name(),
                version: &pin.version,
                origin: Some(Origin { address, details }),
            };
            policy::judge(self.policies, &skill, self.now)
        };
        let (address, index);
        Ok(match &pin.from {
            Locked::Release { registry, .. } => {
                let registry = &self.registries.named(registry)?.registry;
                index = registry.index(pin.published_name())?;
                let release = index.get(&pin.version).filter(|it| it.tree == pin.tree);
                judge(
                    registry.address(),
                    release.map_or(Details::Unlisted, Details::Release),
                )
            }
            Locked::Source { source, .. } => {
                address = address_of(self.context, source)?;
                let details = match self.facts.and_then(|it| it.get(self.context, pin)) {
                    Some(Ok(facts)) => Details::Source(facts),
                    Some(Err(cause)) => Details::UnreadSource(Some(cause)),
                    None => Details::UnreadSource(None),
                };
                judge(&address, details)
            }
        })
    }

    fn remedy_for_pin(&self, pin: &Pin, is_refused_anywhere: bool) -> Remedy {
        let home = self.registries.of_pin(pin);
        if home.is_some_and(|it| self.allows_registry(it)) {
            return self.remedy_at_home(pin);
        }
        if is_refused_anywhere {
            return self.remedy(Step::Remove);
        }
        let mut others = self.registries.iter().filter(|it| it.name() != BUILTIN);
        let allowed = others.find(|it| self.allows_registry(it));
        let registry = allowed.map(|it| it.name().to_owned());
        self.remedy(Step::Replace { registry })
    }

    pub(crate) fn allows_registry(&self, registry: &ConfiguredRegistry) -> bool {
        check_address(self.policies, registry.registry.address()).is_ok()
    }

    /// A copy of a linked folder is the user's own work, as the folder is.
    pub(super) fn policies_on_copy(&self, receipt: &Receipt) -> Vec<Verdict> {
        if receipt.linked {
            return Vec::new();
        }
        if let Some(pin) = self.pin_of(receipt) {
            return self.policies_on_pin(pin);
        }
        let skill = Skill {
            name: &receipt.name,
            authors_name: receipt.published_name().as_str(),
            version: &receipt.version,
            origin: None,
        };
        policy::judge(self.policies, &skill, self.now)
    }
}
