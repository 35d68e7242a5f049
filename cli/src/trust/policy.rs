//! What the policies say of one skill. It is a pure function of what is known about that.
//!
//! | rule | a release | a built-in one | a skill from a source |
//! |---|---|---|---|
//! | `sources` | its registry's address | `builtin` | its address |
//! | `deny` | its name, and any alias | the same | the same |
//! | `licenses` | as its index line says | the same | as its files say |
//! | `signers` | its signatures | passes | fails |
//! | `minimum-age` | since it was published | passes | since its commit; with none it fails |

use jiff::Timestamp;
use skillpkg_index_format::{Name, Release, Version};
use skillpkg_registry::Address;

use super::errors::{Doubt, Reason, Refusal};
use super::policy_errors::{Rule, Unknown, Violation};
use super::verdict::{Verdict, signature_fault, wait_since};
use crate::project::policy::{Policy, SkillPattern};
use crate::skill::license;
use crate::sources::facts::Facts;
use crate::system::{Error, Result};

pub(super) struct Skill<'a> {
    pub name: &'a Name,
    pub authors_name: &'a str,
    pub version: &'a Version,
    /// `None` for a copy that no lockfile has. Its receipt tells only its name and version.
    pub origin: Option<Origin<'a>>,
}

pub(super) struct Origin<'a> {
    pub address: &'a Address,
    pub details: Details<'a>,
}

pub(super) enum Details<'a> {
    /// A release that could be pinned. Its signature is checked once it is.
    Candidate(&'a Release),
    Release(&'a Release),
    Source(&'a Facts),
    /// A source that has not been read, with the reason if that was tried.
    UnreadSource(Option<&'a Error>),
    /// A release that the index at hand does not have, with the pinned content.
    Unlisted,
}

/// A refusal for each rule that `skill` breaks. With none, there may be a doubt.
pub(super) fn judge(policies: &[Policy], skill: &Skill, now: Timestamp) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    for policy in policies {
        let rules = match &skill.origin {
            Some(origin) => vec![
                sources(policy, origin.address),
                deny(policy, skill),
                licenses(policy, origin),
                signers(policy, origin),
                age(policy, origin, now),
            ],
            None => vec![deny(policy, skill)],
        };
        for rule in rules.into_iter().flatten() {
            let reason = Reason::Policy {
                violation: Box::new(Violation::new(policy, rule)),
                remedy: None,
            };
            let refusal = Refusal::new(skill.name, skill.version, reason);
            verdicts.push(Verdict::Refused(refusal));
        }
    }
    if verdicts.is_empty()
        && let Some(cause) = policies.iter().find_map(|it| missing_details(it, skill))
    {
        let doubt = Doubt::of_policy(skill.name, skill.version, cause);
        verdicts.push(Verdict::Unknown(doubt));
    }
    verdicts
}

/// Whether `verdict` is a refusal by a rule that the skill would break wherever it came from.
pub(super) fn refuses_anywhere(verdict: &Verdict) -> bool {
    let Verdict::Refused(Refusal {
        reason: Reason::Policy { violation, .. },
        ..
    }) = verdict
    else {
        return false;
    };
    matches!(
        violation.rule,
        Rule::Deny(_) | Rule::Licenses { .. } | Rule::MinimumAge(Some(_))
    )
}

/// Fails if a policy allows nothing from `address`, so that there is no need to go there.
pub(crate) fn check_address(policies: &[Policy], address: &Address) -> Result<()> {
    for policy in policies {
        if let Some(rule) = sources(policy, address) {
            return Err(Violation::new(policy, rule).into());
        }
    }
    Ok(())
}

fn sources(policy: &Policy, address: &Address) -> Option<Rule> {
    if policy.allows_source(address) {
        return None;
    }
    Some(Rule::Sources {
        address: address.to_string(),
        allowed: policy.rules.sources.clone().unwrap_or_default(),
    })
}

fn deny(policy: &Policy, skill: &Skill) -> Option<Rule> {
    let mut names = vec![skill.name.as_str(), skill.authors_name];
    let mut versions = vec![skill.version];
    if let Some(Details::Source(facts)) = skill.origin.as_ref().map(|it| &it.details) {
        names.extend(facts.name.iter().map(Name::as_str));
        versions.push(&facts.version);
    }
    let matches = |pattern: &&SkillPattern| {
        let has_version = |name: &&str| versions.iter().any(|it| pattern.matches(name, it));
        names.iter().any(has_version)
    };
    policy
        .rules
        .deny
        .iter()
        .find(matches)
        .cloned()
        .map(Rule::Deny)
}

fn licenses(policy: &Policy, origin: &Origin) -> Option<Rule> {
    let allowed = policy.rules.licenses.as_ref()?;
    let (stated, is_bundle) = match origin.details {
        Details::Candidate(release) | Details::Release(release) => {
            (release.recorded_license(), release.bundle)
        }
        Details::Source(facts) => (facts.license.as_deref(), facts.is_bundle),
        Details::UnreadSource(_) | Details::Unlisted => return None,
    };
    let found = stated.and_then(license::parse);
    // Nothing of a bundle is installed, so it need not have a licence.
    if is_bundle && found.is_none() {
        return None;
    }
    if let Some(found) = &found
        && found.evaluate(|needed| allowed.iter().any(|it| it.has(needed)))
    {
        return None;
    }
    Some(Rule::Licenses {
        found: found.map(|it| it.to_string()),
        allowed: allowed.iter().map(|it| it.0.to_string()).collect(),
    })
}

fn signers(policy: &Policy, origin: &Origin) -> Option<Rule> {
    let allowed = policy.rules.signers.as_ref()?;
    match origin.details {
        _ if is_builtin(origin) => None,
        Details::Release(release) => Some(Rule::Signers(Some(signature_fault(release, allowed)?))),
        Details::Source(_) | Details::UnreadSource(_) => Some(Rule::Signers(None)),
        Details::Candidate(_) | Details::Unlisted => None,
    }
}

fn age(policy: &Policy, origin: &Origin, now: Timestamp) -> Option<Rule> {
    let age = policy.minimum_age()?;
    let date = match origin.details {
        _ if is_builtin(origin) => return None,
        Details::Candidate(release) | Details::Release(release) => Some(release.published),
        Details::Source(facts) => facts.committed,
        Details::UnreadSource(_) | Details::Unlisted => return None,
    };
    match date {
        Some(date) => Some(Rule::MinimumAge(Some(wait_since(date, age, now)?))),
        None => Some(Rule::MinimumAge(None)),
    }
}

/// A built-in release is part of the program, and is trusted as far as that is.
fn is_builtin(origin: &Origin) -> bool {
    origin.address.is_within(&Address::builtin())
}

/// Why some rule of `policy` could not be applied, if one could not. A lockfile may claim any
/// address for any content, so `sources` too needs the word of the place itself.
fn missing_details(policy: &Policy, skill: &Skill) -> Option<Error> {
    let needs_origin = policy.asks_about_origin();
    match skill.origin.as_ref().map(|origin| &origin.details) {
        None if needs_origin => Some(Unknown::NotLocked.into()),
        Some(Details::Unlisted) if needs_origin => Some(Unknown::NotLookedUp.into()),
        Some(Details::UnreadSource(cause)) if policy.has_rules() => Some(
            cause
                .cloned()
                .unwrap_or_else(|| Unknown::NotLookedUp.into()),
        ),
        _ => None,
    }
}
