//! Packing: the same files always give the same bytes.

use std::io::{self, Cursor, Read};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::{Error, Problem, check, invalid_zip};
use crate::{Digest, FileList, FileRecord, SkillPath, limits};

/// A file to pack.
#[derive(Debug, Clone)]
pub struct Source {
    /// Its path in the skill.
    pub path: SkillPath,
    /// Its length in bytes.
    pub size: u64,
    /// Whether its mode lets it run. A file that starts with `#!/` is executable regardless.
    pub executable: bool,
}

/// How the files are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// Deflated.
    Deflate,
    /// As they are, so the archive's bytes do not depend on a compressor's version.
    None,
}

/// A finished archive.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Packed {
    /// The zip.
    pub bytes: Vec<u8>,
    /// What is in it.
    pub files: FileList,
}

/// Packs `sources`, with sorted entries and fixed times and modes. `open` gives each file's bytes.
pub fn pack<R: Read>(
    sources: &[Source],
    compression: Compression,
    mut open: impl FnMut(&SkillPath) -> io::Result<R>,
) -> Result<Packed, Error> {
    let mut sources: Vec<&Source> = sources.iter().collect();
    sources.sort_by_key(|source| &source.path);
    let problems = check(
        &sources
            .iter()
            .map(|s| (&s.path, s.size))
            .collect::<Vec<_>>(),
    );
    if !problems.is_empty() {
        return Err(Error::Refused(problems));
    }

    let mut zip = ZipWriter::new(Capped(Cursor::new(Vec::new())));
    let mut files = Vec::new();
    let capped = |error: io::Error| match error.kind() {
        io::ErrorKind::FileTooLarge => Problem::TooLargeZipped.into(),
        _ => Error::Io(error),
    };
    for source in sources {
        let mut reader = open(&source.path)?.take(source.size + 1);
        let mut head = Vec::new();
        reader.by_ref().take(3).read_to_end(&mut head)?;
        let executable = source.executable || head == b"#!/";
        let options = file_options(executable, compression);
        zip.start_file(source.path.as_str(), options)
            .map_err(|error| capped(io_of(error)))?;
        let (sha256, size) =
            Digest::of_copy(Filled(head.chain(reader)), &mut zip).map_err(capped)?;
        if size != source.size {
            return Err(
                io::Error::other(format!("`{}` changed while being read", source.path)).into(),
            );
        }
        files.push((source.path.clone(), FileRecord { sha256, executable }));
    }
    let bytes = zip
        .finish()
        .map_err(|error| capped(io_of(error)))?
        .0
        .into_inner();
    Ok(Packed {
        bytes,
        files: files.into_iter().collect(),
    })
}

fn file_options(executable: bool, compression: Compression) -> SimpleFileOptions {
    SimpleFileOptions::default()
        .system(System::Unix)
        .last_modified_time(DateTime::DEFAULT)
        .unix_permissions(if executable { 0o755 } else { 0o644 })
        .compression_method(match compression {
            Compression::Deflate => CompressionMethod::Deflated,
            Compression::None => CompressionMethod::Stored,
        })
}

fn io_of(error: zip::result::ZipError) -> io::Error {
    match error {
        zip::result::ZipError::Io(error) => error,
        other => io::Error::other(invalid_zip(other)),
    }
}

/// Fills each buffer before returning it. Deflate's output depends on how its input is cut up,
/// and a folder, a zip and a git blob would each cut it differently.
struct Filled<R>(R);

impl<R: Read> Read for Filled<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.0.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }
}

/// A buffer that fails the write that takes it past the limit, so an oversized skill is refused
/// early. Later writes succeed, which lets the zip writer close quietly when it is dropped.
struct Capped(Cursor<Vec<u8>>);

impl io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let fits = |buffer: &Cursor<Vec<u8>>| buffer.get_ref().len() as u64 <= limits::ZIPPED_BYTES;
        let fitted = fits(&self.0);
        let count = self.0.write(bytes)?;
        if fitted && !fits(&self.0) {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            Ok(count)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl io::Seek for Capped {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
