//! Reading an archive, trusting nothing in it.

use std::cell::Cell;
use std::io::{self, Cursor, Read, Write};

use zip::ZipArchive;

use super::{Error, Problem, check, entry_file, invalid_zip};
use crate::frontmatter;
use crate::{Digest, FileList, FileRecord, SkillPath, limits};

/// A zip whose entries have passed the rulebook.
pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    entries: Vec<Entry>,
}

struct Entry {
    index: usize,
    path: SkillPath,
    size: u64,
    executable: bool,
}

impl<'a> Archive<'a> {
    /// Checks the zip's directory. No file is inflated yet.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.len() as u64 > limits::ZIPPED_BYTES {
            return Err(Problem::TooLargeZipped.into());
        }
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(invalid_zip)?;
        if zip.has_duplicate_names() {
            return Err(invalid_zip("two entries have the same name").into());
        }
        let entries = checked_entries(&zip)?;
        zip.validate_header_consistency().map_err(invalid_zip)?;
        if zip.has_overlapping_files().map_err(invalid_zip)? {
            return Err(invalid_zip("entries overlap").into());
        }
        Ok(Self { zip, entries })
    }

    /// Each file's path and size.
    pub fn paths(&self) -> impl Iterator<Item = (&SkillPath, u64)> {
        self.entries.iter().map(|entry| (&entry.path, entry.size))
    }

    /// Streams every file into the writer that `create` gives for its path and executable bit.
    pub fn unpack<W: Write>(
        &mut self,
        mut create: impl FnMut(&SkillPath, bool) -> io::Result<W>,
    ) -> Result<FileList, Error> {
        let mut files = Vec::with_capacity(self.entries.len());
        for entry in &self.entries {
            let sha256 = inflate(&mut self.zip, entry, create(&entry.path, entry.executable)?)?;
            files.push((
                entry.path.clone(),
                FileRecord {
                    sha256,
                    executable: entry.executable,
                },
            ));
        }
        Ok(files.into_iter().collect())
    }

    /// Digests every file without keeping it.
    pub fn files(&mut self) -> Result<FileList, Error> {
        self.unpack(|_, _| Ok(io::sink()))
    }

    /// One file's bytes, or `None` if the archive has no such file.
    pub fn read(&mut self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some(entry) = self
            .entries
            .iter()
            .find(|entry| entry.path.as_str() == path)
        else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        inflate(&mut self.zip, entry, &mut bytes)?;
        Ok(Some(bytes))
    }

    /// The start of `SKILL.md`, enough for [`frontmatter::Frontmatter::parse`]. It is empty for
    /// a skill that has only a `skill.py`.
    pub fn head(&mut self) -> Result<Vec<u8>, Error> {
        let name = entry_file(self.entries.iter().map(|entry| entry.path.as_str()));
        let markdown = name.filter(|name| *name != "skill.py");
        let mut bytes = Vec::new();
        if let Some(entry) = self
            .entries
            .iter()
            .find(|e| Some(e.path.as_str()) == markdown)
        {
            let file = self.zip.by_index(entry.index).map_err(invalid_zip)?;
            file.take(frontmatter::HEAD_BYTES)
                .read_to_end(&mut bytes)
                .map_err(|_| Problem::Damaged(entry.path.clone()))?;
        }
        Ok(bytes)
    }
}

/// The zip's files, if they follow the rules. Otherwise every problem with them.
fn checked_entries(zip: &ZipArchive<Cursor<&[u8]>>) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    let mut problems = Vec::new();
    for index in 0..zip.len() {
        let entry = zip.by_index_data(index).map_err(invalid_zip)?;
        let name =
            str::from_utf8(entry.name_raw()).map_err(|_| invalid_zip("a name is not UTF-8"))?;
        if name.ends_with('/') {
            continue;
        }
        let mode = entry.unix_mode().unwrap_or(0);
        if is_regular_file(mode) {
            match name.parse() {
                Ok(path) => entries.push(Entry {
                    index,
                    path,
                    size: entry.size(),
                    executable: mode & 0o100 != 0,
                }),
                Err(error) => problems.push(Problem::Path(error)),
            }
        } else {
            problems.push(Problem::NotAFile(name.to_owned()));
        }
        if entries.len() + problems.len() > limits::FILES {
            return Err(Problem::TooManyFiles.into());
        }
    }
    let files: Vec<_> = entries
        .iter()
        .map(|entry| (&entry.path, entry.size))
        .collect();
    problems.extend(check(&files));
    if !problems.is_empty() {
        return Err(Error::Refused(problems));
    }
    Ok(entries)
}

/// A zip that was not made on Unix gives its files no type.
fn is_regular_file(mode: u32) -> bool {
    matches!(mode & 0o170_000, 0 | 0o100_000)
}

fn inflate(
    zip: &mut ZipArchive<Cursor<&[u8]>>,
    entry: &Entry,
    to: impl Write,
) -> Result<Digest, Error> {
    let file = zip.by_index(entry.index).map_err(invalid_zip)?;
    let zip_failed = Cell::new(false);
    let reader = Watched {
        inner: file.take(entry.size + 1),
        failed: &zip_failed,
    };
    match Digest::of_copy(reader, to) {
        Ok((digest, size)) if size == entry.size => Ok(digest),
        Err(error) if !zip_failed.get() => Err(Error::Io(error)),
        _ => Err(Problem::Damaged(entry.path.clone()).into()),
    }
}

/// Notes a failed read, which tells a bad zip from a full disk.
struct Watched<'a, R> {
    inner: R,
    failed: &'a Cell<bool>,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner
            .read(buffer)
            .inspect_err(|_| self.failed.set(true))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_count_towards_the_limit_on_files() {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for number in 0..=limits::FILES {
            let options = zip::write::SimpleFileOptions::default();
            zip.add_symlink(number.to_string(), "x", options).unwrap();
        }
        let bytes = zip.finish().unwrap().into_inner();
        let Err(Error::Refused(problems)) = Archive::open(&bytes) else {
            panic!("it was not refused");
        };
        assert!(matches!(problems[..], [Problem::TooManyFiles]));
    }
}
