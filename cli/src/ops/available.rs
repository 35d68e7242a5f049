//! `install --list`: the skills that a repository, folder, zip or site has.

use serde::Serialize;
use skillpkg_index_format::Version;

use super::errors::ReadError;
use crate::project::Context;
use crate::sources::choice::one_of_each;
use crate::sources::{Sources, Spec};
use crate::system::{Diagnostics, Result};

#[derive(Serialize)]
pub struct Available {
    pub skills: Vec<AvailableSkill>,
}

#[derive(Serialize)]
pub struct AvailableSkill {
    pub name: String,
    pub version: Option<Version>,
    pub description: String,
    pub path: String,
}

pub fn available(
    context: Context,
    specs: &[Spec],
    diagnostics: &mut Diagnostics,
) -> Result<Available> {
    let mut sources = Sources::new(context);
    let mut skills = Vec::new();
    for spec in specs {
        let Spec::Source(source, _) = spec else {
            return Err(ReadError::ListNeedsSource.into());
        };
        for package in one_of_each(sources.find(source, &[], diagnostics)?).packages {
            skills.push(AvailableSkill {
                name: package.label(),
                path: package.place(),
                version: package.skill.version,
                description: package.skill.description,
            });
        }
    }
    Ok(Available { skills })
}
