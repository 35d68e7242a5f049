//! The packages and programs of a release, as `setup` and `setup --infer` would find them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use skillpkg_index_format::SkillPath;

use super::errors::Doubt;
use crate::skill::file_set::{self, FileSet};
use crate::skill::imports::offers::Offer;
use crate::skill::imports::{Ecosystem, Imports, NotInstalled};
use crate::skill::packages::{Added, Declared, carried, without_hashes};
use crate::skill::scripts::Language;
use crate::skill::{Skill, SkillFolder, top_names};
use crate::system::Result;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Package {
    pub ecosystem: Ecosystem,
    /// As it is declared.
    pub text: String,
}

#[derive(Default)]
pub(crate) struct PackageUse {
    pub declared: BTreeSet<Package>,
    /// Those that a mirror added, beside the frontmatter's.
    pub added_programs: Vec<String>,
    /// What the files use and nothing declares.
    pub undeclared: Vec<Offer>,
    /// The scripts that `run` could start, by their paths.
    pub languages: BTreeMap<String, Language>,
    /// Why there may be more.
    pub doubts: Vec<String>,
}

impl PackageUse {
    pub(super) fn of(name: &str, skill: &Skill, files: &FileSet, scratch: &Path) -> Result<Self> {
        let scratch = tempfile::tempdir_in(scratch)?;
        let path = &scratch.path().join(name);
        file_set::write(files, path)?;
        let top = top_names(files.keys().map(SkillPath::as_str));
        let folder = SkillFolder {
            path,
            name,
            skill,
            files: &top,
        };
        let imports = Imports::read(folder, None);
        let declared = imports.declared(&Added::default());
        // A fault in that file is among those of `declared`.
        let added = carried::read_added(path, &top).unwrap_or_default();
        let mut found = Self {
            added_programs: added.bins.iter().map(ToString::to_string).collect(),
            languages: imports.languages().collect(),
            ..Self::default()
        };
        found.add_declared(&declared);
        let requires = &skill.head.requires;
        let programs = requires.bins.iter().chain(&requires.any_bins);
        let programs: Vec<&String> = programs.chain(&found.added_programs).collect();
        let offered = imports.offers(&declared, &programs, &NotInstalled);
        found.undeclared = offered.offers;
        let not_checked = imports.not_checked.iter().chain(&offered.not_checked);
        found.doubts.extend(not_checked.map(ToString::to_string));
        // The system's errors name a file by its whole path, which is of no use to a reader.
        let in_scratch = format!("{}{}", path.display(), std::path::MAIN_SEPARATOR);
        for doubt in &mut found.doubts {
            *doubt = doubt.replace(&in_scratch, "");
        }
        Ok(found)
    }

    fn add_declared(&mut self, declared: &Declared) {
        for need in &declared.python {
            let requirements = &need.requirements;
            for line in &requirements.lines {
                self.add(
                    Ecosystem::Python,
                    without_hashes(&line.written).trim().to_owned(),
                );
            }
            for option in &requirements.index_options {
                let flag = option.split(' ').next().unwrap_or_default();
                self.doubts.push(Doubt::OtherIndex(flag).to_string());
            }
            self.doubts
                .extend(requirements.faults.iter().map(ToString::to_string));
        }
        for need in &declared.node {
            for (name, range) in need.dependencies() {
                self.add(Ecosystem::Node, format!("{name}@{range}"));
            }
            match need.check() {
                Err(fault) => self.doubts.push(fault.to_string()),
                Ok(()) if need.package.is_null() => {
                    self.doubts
                        .push(Doubt::MalformedPackageJson(&need.folder).to_string());
                }
                Ok(()) => {}
            }
        }
    }

    fn add(&mut self, ecosystem: Ecosystem, text: String) {
        self.declared.insert(Package { ecosystem, text });
    }
}
