//! Which skill belongs in which root. Whatever installs, checks or runs a locked skill asks here.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillpkg_index_format::Name;

use super::Context;
use super::lockfile::{Pin, Pins};
use super::manifest::Source;
use super::roots::Root;
use crate::system::paths::{RealPath, real};

/// One copy that should be on disk.
pub(crate) struct Placement<'a> {
    pub pin: &'a Pin,
    pub root: &'a Root,
    pub folder: PathBuf,
}

/// The folder of each skill whose source is a folder.
pub(crate) type SourceFolders = BTreeMap<Name, RealPath>;

pub(crate) fn source_folders(context: Context, pins: &Pins) -> SourceFolders {
    let mut folders = SourceFolders::new();
    for pin in pins.values() {
        if let Some(Source::Dir { location }) = pin.source() {
            let folder = context.machine.expand(location, &context.scope.folder);
            folders.insert(pin.name.clone(), real(&folder));
        }
    }
    folders
}

/// Every pin belongs in every target, except in one that holds the skill's source folder itself.
/// This reads nothing from the disk.
pub(crate) fn place<'a>(
    pins: &'a Pins,
    targets: &'a [Root],
    sources: &SourceFolders,
) -> Vec<Placement<'a>> {
    let mut placements = Vec::new();
    for root in targets {
        for pin in pins.values() {
            let source = sources.get(&pin.name);
            if source.and_then(|folder| folder.parent()) != Some(&root.real) {
                let folder = root.folder(&pin.name, &pin.version);
                placements.push(Placement { pin, root, folder });
            }
        }
    }
    placements
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::Layout;

    fn folders(sources: &SourceFolders) -> Vec<PathBuf> {
        let root = |path: &str, layout| Root::new(path.into(), layout);
        let targets = [
            root("/plain", Layout::Plain),
            root("/versioned", Layout::Versioned),
        ];
        let pin = Pin::example("pdf", "1.2.0");
        let pins = Pins::from([(pin.name.clone(), pin)]);
        place(&pins, &targets, sources)
            .into_iter()
            .map(|placement| placement.folder)
            .collect()
    }

    #[test]
    fn a_skill_goes_into_every_target_by_its_layout() {
        let expected = ["/plain/pdf", "/versioned/pdf-1.2.0"].map(PathBuf::from);
        assert_eq!(folders(&SourceFolders::new()), expected);
    }

    #[test]
    fn a_root_that_holds_the_source_gets_no_copy() {
        let sources =
            SourceFolders::from([("pdf".parse().unwrap(), real("/plain/draft".as_ref()))]);
        assert_eq!(folders(&sources), [PathBuf::from("/versioned/pdf-1.2.0")]);
    }
}
