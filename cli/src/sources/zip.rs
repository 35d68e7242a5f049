//! A zip as people make them, as a volume: flat or wrapped, from Finder or from Windows.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Write};
use std::sync::Arc;

use skillpkg_index_format::archive::Problem;
use skillpkg_index_format::limits;
use zip::ZipArchive;

use super::tree::{Listing, Node, SourceTree};
use crate::{Code, Error, Result};

pub(super) struct Zip {
    name: String,
    archive: ZipArchive<Cursor<Arc<[u8]>>>,
    listing: Listing,
    /// Each file's position and size.
    entries: BTreeMap<String, (usize, u64)>,
}

fn refuse(problem: impl ToString) -> Error {
    Error::new(Code::BadArchive, problem.to_string())
        .hint("make the zip again; `skillpkg pack` can")
}

impl Zip {
    pub(super) fn open(bytes: Vec<u8>, location: &str) -> Result<Self> {
        if bytes.len() as u64 > limits::ZIPPED_BYTES {
            return Err(refuse(Problem::TooLargeZipped));
        }
        let unsound = |error: zip::result::ZipError| refuse(Problem::Zip(error.to_string()));
        let mut archive = ZipArchive::new(Cursor::new(Arc::from(bytes))).map_err(unsound)?;
        if archive.has_duplicate_names() || archive.has_overlapping_files().map_err(unsound)? {
            return Err(refuse(Problem::Zip("entries repeat or overlap".to_owned())));
        }
        let (mut listing, mut entries) = (Listing::default(), BTreeMap::new());
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(unsound)?;
            // Finder writes UTF-8 without saying so.
            let name = match str::from_utf8(entry.name_raw()) {
                Ok(name) => name.replace('\\', "/"),
                Err(_) => entry.name().map_err(unsound)?.replace('\\', "/"),
            };
            let path = name.trim_start_matches("./");
            if path.is_empty() || path.ends_with('/') {
                continue;
            }
            let mode = entry.unix_mode().unwrap_or(0);
            let node = match mode & 0o170_000 {
                0 | 0o100_000 => Node::File {
                    executable: mode & 0o100 != 0,
                },
                0o120_000 => Node::Link,
                _ => Node::Other("a special file"),
            };
            let drive = path.as_bytes().get(1) == Some(&b':');
            if drive || path.len() > 4096 || path.split('/').any(|p| matches!(p, "" | "." | "..")) {
                return Err(refuse(format!(
                    "the path `{path:.300}` leads out of the zip"
                )));
            } else if !listing.add(path, node) {
                return Err(refuse(format!("the path `{path}` is used twice")));
            }
            entries.insert(path.to_owned(), (index, entry.size()));
        }
        let file = location
            .split(['?', '#'])
            .next()
            .unwrap_or_default()
            .rsplit(['/', '\\'])
            .next();
        let name = file.unwrap_or_default().trim_end_matches(".zip").to_owned();
        Ok(Self {
            name,
            archive,
            listing,
            entries,
        })
    }

    fn entry(&self, file: &str) -> io::Result<(usize, u64)> {
        self.entries
            .get(file)
            .copied()
            .ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl SourceTree for Zip {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Node)>> {
        Ok(self.listing.list(folder))
    }

    fn size(&self, file: &str) -> io::Result<u64> {
        Ok(self.entry(file)?.1)
    }

    fn read(&self, file: &str) -> io::Result<Box<dyn Read + '_>> {
        let (index, size) = self.entry(file)?;
        let (mut archive, file) = (self.archive.clone(), file.to_owned());
        let mut inflate = move |to: &mut dyn Write| {
            let damaged = |why: String| io::Error::other(format!("`{file}` in the zip {why}"));
            let entry = archive
                .by_index(index)
                .map_err(|e| damaged(format!("cannot be read: {e}")))?;
            match io::copy(&mut entry.take(size.saturating_add(1)), to) {
                Ok(read) if read == size => Ok(()),
                _ => Err(damaged(
                    "differs from the size or checksum in its header".to_owned(),
                )),
            }
        };
        if size < 4 << 20 {
            let mut bytes = Vec::new();
            return inflate(&mut bytes).map(|()| Box::new(Cursor::new(bytes)) as _);
        }
        // An entry borrows its archive, so a large one is streamed from a thread that owns both.
        let (reader, mut writer) = io::pipe()?;
        Ok(Box::new(reader.chain(Verdict(Some(std::thread::spawn(
            move || inflate(&mut writer),
        ))))))
    }

    /// Whoever made the zip chose what is in it, and a published archive must give its own tree.
    fn heeds_gitignore(&self) -> bool {
        false
    }
}

/// Reads as empty if its thread succeeded, and otherwise fails as it did.
struct Verdict(Option<std::thread::JoinHandle<io::Result<()>>>);

impl Read for Verdict {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        let outcome = self.0.take().map_or(Ok(Ok(())), |thread| thread.join());
        outcome
            .unwrap_or_else(|_| Err(io::ErrorKind::InvalidData.into()))
            .map(|()| 0)
    }
}
