//! Renames that are undone unless all of them succeed.

use std::io;
use std::path::{Path, PathBuf};

use super::staging::ASIDE;
use crate::system::copy::is_occupied;
use crate::system::platform;

enum Step {
    Rename { from: PathBuf, to: PathBuf },
    Exchange { slot: PathBuf, live: PathBuf },
}

/// The steps taken so far. Dropping the journal undoes them.
#[derive(Default)]
pub(super) struct Journal(Vec<Step>);

impl Journal {
    pub(super) fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        platform::rename(from, to)?;
        self.0.push(Step::Rename {
            from: from.to_owned(),
            to: to.to_owned(),
        });
        Ok(())
    }

    /// Leaves what was at `slot` at `live`, and the reverse. It is one step where the file system
    /// can do that.
    pub(super) fn exchange(&mut self, slot: &Path, live: &Path) -> io::Result<()> {
        if platform::exchange(slot, live)? {
            self.0.push(Step::Exchange {
                slot: slot.to_owned(),
                live: live.to_owned(),
            });
            return Ok(());
        }
        let aside = slot.with_extension(ASIDE);
        self.rename(live, &aside)?;
        self.rename(slot, live)?;
        self.rename(&aside, slot)
    }

    /// Lets the steps stand.
    pub(super) fn keep(mut self) {
        self.0.clear();
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // Each folder is whole either way, so a step that cannot be undone is left done.
        for step in self.0.drain(..).rev() {
            match step {
                Step::Exchange { slot, live } => {
                    platform::exchange(&slot, &live).ok();
                }
                Step::Rename { from, to } => {
                    if !is_occupied(&from) {
                        platform::rename(&to, &from).ok();
                    }
                }
            }
        }
    }
}
