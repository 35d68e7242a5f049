//! `why`: what needs a skill.

use std::collections::BTreeSet;

use serde::Serialize;
use skillpkg_index_format::{Name, Range, Version};

use crate::installed::locked::LockedCopies;
use crate::project::activation::Off;
use crate::project::{Context, Project};
use crate::system::{Diagnostics, Result};

#[derive(Serialize)]
pub struct Why {
    /// The skill that was asked about, and then each that leads to it.
    pub skills: Vec<NeededSkill>,
}

#[derive(Serialize)]
pub struct NeededSkill {
    pub name: Name,
    pub version: Version,
    pub bundle: bool,
    pub off: Option<Off>,
    /// The range with which the manifest asks for it, if it does.
    pub in_manifest: Option<Range>,
    pub needed_by: Vec<Need>,
}

#[derive(Serialize)]
pub struct Need {
    pub name: Name,
    pub range: Range,
}

pub fn why(context: Context, name: &Name, diagnostics: &mut Diagnostics) -> Result<Why> {
    let project = Project::load(context, diagnostics)?;
    let off = LockedCopies::of(&project).off()?;
    let mut skills = Vec::new();
    let mut queue = vec![project.pin(name)?];
    let mut seen = BTreeSet::from([name]);
    while let Some(pin) = queue.pop() {
        let mut needed_by = Vec::new();
        for other in project.lockfile.pins.values() {
            if let Some(range) = other.dependencies.get(&pin.name) {
                let (name, range) = (other.name.clone(), range.clone());
                needed_by.push(Need { name, range });
                if seen.insert(&other.name) {
                    queue.push(other);
                }
            }
        }
        skills.push(NeededSkill {
            name: pin.name.clone(),
            version: pin.version.clone(),
            bundle: pin.is_bundle,
            off: off.get(&pin.name).copied(),
            in_manifest: project.manifest.skills.get(&pin.name).map(|it| it.range()),
            needed_by,
        });
    }
    Ok(Why { skills })
}
