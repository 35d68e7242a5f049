//! Warnings about new copies that meet another copy of their name.

use std::collections::BTreeSet;

use super::messages::{Advice, CopyLabel, Reader};
use crate::agents::Rule;
use crate::installed::scan::Installed;
use crate::installed::shadowing::{Group, View};
use crate::system::Diagnostics;
use crate::system::paths::{RealPath, real};

/// `new` are the copies that the command wrote or named.
pub(super) fn warn(view: &View, new: &BTreeSet<RealPath>, diagnostics: &mut Diagnostics) {
    for mut group in view.groups() {
        group.copies.retain(|copy| copy.is_loaded());
        if group.copies.len() < 2 {
            continue;
        }
        let others = shadowed(&group, view.rule(), |copy| new.contains(&real(&copy.path)));
        if !others.is_empty() {
            let first = label(group.winner());
            diagnostics.warn(Advice::Shadows {
                name: group.name,
                reader: reader(view),
                first,
                others,
            });
        }
    }
}

/// The copies after the first that are worth a warning.
///
/// | a copy | is named |
/// |---|---|
/// | is identical to the first | only if two of a name crash the reader |
/// | differs, and the reader's rule has a winner | if it or the winner is new |
/// | differs, and the rule has none | if any copy is new |
fn shadowed(group: &Group, rule: Rule, is_new: impl Fn(&Installed) -> bool) -> Vec<CopyLabel> {
    if !group.copies.iter().any(|copy| is_new(copy.installed)) {
        return Vec::new();
    }
    let mut shadowed = Vec::new();
    for (copy, is_identical) in group.others(None) {
        let is_harmless = is_identical && rule != Rule::Crash;
        let is_unchanged = rule.has_winner() && !is_new(group.winner()) && !is_new(copy.installed);
        if !is_harmless && !is_unchanged {
            shadowed.push(label(copy.installed));
        }
    }
    shadowed
}

fn label(copy: &Installed) -> CopyLabel {
    CopyLabel {
        path: copy.path.clone(),
        version: copy.version.clone(),
    }
}

fn reader(view: &View) -> Reader {
    match view.agent {
        None => Reader::Skillpkg,
        Some(agent) if agent.is_placeholder() && !view.rule().has_winner() => Reader::Unknown,
        Some(agent) => Reader::Agent {
            id: agent.id.clone(),
            rule: view.rule(),
        },
    }
}
