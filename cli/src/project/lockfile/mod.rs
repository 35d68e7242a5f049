//! `skillpkg.lock`: exactly what a scope has.

mod format;
mod pin;

use std::path::Path;

use skillpkg_registry::disk::Pending;

#[cfg(test)]
pub(crate) use pin::example_release;
pub(crate) use pin::{Locked, Pin, Pins, dependants};

use self::format::UnknownFields;
use super::errors::LockfileError;
use crate::system::text::TextFile;
use crate::system::{Code, Result};

#[derive(Clone)]
pub(crate) struct Lockfile {
    file: TextFile,
    pub pins: Pins,
    unknown: UnknownFields,
}

impl Lockfile {
    /// Reads a lockfile. A missing one has no pins.
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let file = TextFile::read(path, Code::BadLockfile)?;
        if let Some(line) = file.conflict_line() {
            return Err(LockfileError::MergeConflict {
                path: path.to_owned(),
                line,
            }
            .into());
        }
        Self::parse(file)
    }

    fn parse(file: TextFile) -> Result<Self> {
        let (pins, unknown) = match file.text {
            Some(_) => format::parse(&file)?,
            None => Default::default(),
        };
        Ok(Self {
            file,
            pins,
            unknown,
        })
    }

    /// The pins of a lockfile that the user has named, which may be a pipe.
    pub(crate) fn load_other(path: &Path) -> Result<Pins> {
        Ok(Self::parse(TextFile::read_named(path, Code::BadLockfile)?)?.pins)
    }

    /// Reads both sides of a merge conflict. Where both pin a skill, the lockfile gets the higher
    /// version, and the other is returned beside it.
    pub(crate) fn load_conflicted(path: &Path) -> Result<(Self, Pins)> {
        let file = TextFile::read(path, Code::BadLockfile)?;
        let ours = Self::parse(one_side(&file, Side::Ours))?;
        let theirs = Self::parse(one_side(&file, Side::Theirs))?;
        let mut merged = Self {
            file,
            pins: Pins::new(),
            unknown: UnknownFields::default(),
        };
        let mut pins = Vec::new();
        for side in [&ours, &theirs] {
            merged.unknown.merge_top(&side.unknown);
            pins.extend(side.pins.values().map(|pin| (pin, &side.unknown)));
        }
        pins.sort_by_key(|(pin, _)| std::cmp::Reverse(&pin.version));
        let mut others = Pins::new();
        for (pin, unknown) in pins {
            merged.unknown.merge_skill(&pin.name, unknown);
            if merged.pins.contains_key(&pin.name) {
                others.insert(pin.name.clone(), pin.clone());
            } else {
                merged.pins.insert(pin.name.clone(), pin.clone());
            }
        }
        Ok((merged, others))
    }

    pub(crate) fn exists(&self) -> bool {
        self.file.exists()
    }

    /// Writes `pins` beside the file. One that has those pins is left as it is, in any layout.
    pub(crate) fn prepare(&self, pins: &Pins) -> Result<Option<Pending>> {
        if self.exists() && self.pins == *pins && self.file.conflict_line().is_none() {
            return Ok(None);
        }
        self.file.prepare(&format::render(pins, &self.unknown))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Ours,
    Base,
    Theirs,
}

/// The file as one side of a merge has it.
fn one_side(file: &TextFile, wanted: Side) -> TextFile {
    let mut side = file.clone();
    let Some(text) = &file.text else { return side };
    let mut kept = String::new();
    let mut inside = None;
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => inside = Some(Side::Ours),
            Some("|||||||") => inside = Some(Side::Base),
            Some("=======") => inside = Some(Side::Theirs),
            Some(">>>>>>>") => inside = None,
            _ if inside.is_none_or(|side| side == wanted) => kept += line,
            _ => {}
        }
    }
    side.text = Some(kept);
    side
}
