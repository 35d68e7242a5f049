//! The skills of a source, as they are shown to someone who has to choose.

use std::collections::BTreeMap;

use serde::Serialize;
use skillpkg_index_format::Version;

use super::choice::Namesakes;
use super::errors::ChoiceNote;
use super::rank::Aside;
use super::{Package, choice};
use crate::system::Diagnostics;

#[derive(Default, Serialize)]
pub struct Available {
    pub skills: Vec<AvailableSkill>,
    /// The copies of those, and the folders that are no skills of their own.
    pub others: Vec<AvailableSkill>,
}

#[derive(Serialize)]
pub struct AvailableSkill {
    pub name: String,
    pub version: Option<Version>,
    pub description: String,
    pub path: String,
    /// Why `--skill "*"` does not take it.
    pub aside: Option<Aside>,
    /// What has to be said beside its name, if that is not enough to know it by.
    #[serde(skip)]
    pub remark: Option<String>,
}

impl AvailableSkill {
    /// One that is offered. Its path is remarked on if it has rivals among its `namesakes`.
    pub(super) fn among(package: &Package, namesakes: &Namesakes) -> Self {
        let mut remark = None;
        if !namesakes.rivals.is_empty() {
            remark = Some(package.path_to_type());
        }
        Self::new(package, None, remark)
    }

    fn set_aside(package: &Package, aside: Aside) -> Self {
        let remark = format!("{}, {aside}", package.path());
        Self::new(package, Some(aside), Some(remark))
    }

    fn new(package: &Package, aside: Option<Aside>, remark: Option<String>) -> Self {
        Self {
            name: package.label(),
            version: package.skill.version.clone(),
            description: package.skill.description.clone(),
            path: package.place(),
            aside,
            remark,
        }
    }
}

impl Available {
    /// Adds the skills of one source. Those that are set aside come last.
    pub(crate) fn add(&mut self, packages: Vec<Package>, diagnostics: &mut Diagnostics) {
        let mut rows = Vec::new();
        let mut counts: BTreeMap<Aside, usize> = BTreeMap::new();
        for namesakes in choice::by_name(packages) {
            for (position, package) in namesakes.all().enumerate() {
                if position <= namesakes.rivals.len() && package.is_listed() {
                    rows.push(match package.aside {
                        Some(aside) => AvailableSkill::set_aside(package, aside),
                        None => AvailableSkill::among(package, &namesakes),
                    });
                } else {
                    let aside = package.aside.unwrap_or(Aside::Copy);
                    *counts.entry(aside).or_default() += 1;
                    self.others.push(AvailableSkill::set_aside(package, aside));
                }
            }
        }
        rows.sort_by_key(|row| row.aside);
        self.skills.extend(rows);
        if !counts.is_empty() {
            diagnostics.note(ChoiceNote::NotListed(counts));
        }
    }
}
