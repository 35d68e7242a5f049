//! What agents would make of a skill that is not installed yet, for `check`.

use super::behavior::EntryFile;
use super::{Agent, AgentLint, Violation};
use crate::skill::lints::{Findings, LintedSkill};
use crate::system::Result;

/// How the agents to check for were picked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    /// The user named them, so the skill is meant for each.
    Named,
    /// They are all that are known. One counts only where the skill looks meant for it.
    All,
}

/// Checks the entry file. Agents that do the same with one fault share a finding.
pub(crate) fn check_entry_file(
    agents: &[&Agent],
    audience: Audience,
    linted: &LintedSkill,
    findings: &mut Findings,
) {
    let files = linted.top_files();
    let is_python_skill = linted.files.contains(&"skill.py") && linted.entry != "SKILL.md";
    let mut shared: Vec<(Violation, Vec<String>)> = Vec::new();
    for agent in agents {
        let reads_python = agent.behavior.entry_file() == EntryFile::Python;
        if audience == Audience::All && reads_python != is_python_skill {
            continue;
        }
        for violation in agent.violations(linted.skill, &files) {
            match shared.iter_mut().find(|(known, _)| *known == violation) {
                Some((_, ids)) => ids.push(agent.id.clone()),
                None => shared.push((violation, vec![agent.id.clone()])),
            }
        }
    }
    for (violation, agents) in shared {
        let lint = AgentLint::Incompatible { violation, agents };
        findings.warn(linted.entry, violation.line, lint);
    }
}

/// Checks the files that only some agent reads.
pub(crate) fn check_files(
    agents: &[&Agent],
    audience: Audience,
    linted: &LintedSkill,
    findings: &mut Findings,
) -> Result<()> {
    for agent in agents {
        agent.behavior.lint(linted, audience, findings)?;
    }
    Ok(())
}
