//! Reading files as text, and writing back the ones that people edit.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use skillpkg_index_format::Digest;
use skillpkg_registry::disk::Pending;
use toml::de::DeTable;

use super::copy::is_occupied;
use super::errors::{ChangedMeanwhile, TextError};
use super::paths::real;
use super::{Code, Error, Result};

/// The limit for a text file that is read whole.
pub(crate) const MAX_BYTES: u64 = 16 << 20;

/// A file's bytes as text, without any byte order mark. An invalid byte becomes U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    skillpkg_registry::text::decode(bytes).text
}

/// Opens a regular file, and gives its size. A pipe or device is refused, because it might never end.
fn open(path: &Path) -> io::Result<(fs_err::File, u64)> {
    let metadata = fs_err::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other(format!(
            "`{}` is not a regular file",
            path.display()
        )));
    }
    Ok((fs_err::File::open(path)?, metadata.len()))
}

/// The first `limit` bytes of a regular file, for a caller to whom the rest cannot matter.
pub(crate) fn read_start(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, size) = open(path)?;
    let mut bytes = Vec::with_capacity(size.min(limit) as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// All of a regular file. One of more than `limit` bytes is refused unread.
pub(crate) fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, size) = open(path)?;
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.try_reserve_exact(size as usize + 1)?;
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(too_large(path, limit));
    }
    Ok(bytes)
}

/// The start of a file, if that is enough to show that it is no text.
pub(crate) fn start_if_binary(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let start = read_start(path, 8 << 10)?;
    Ok(decode(&start).contains('\0').then_some(start))
}

/// The error for a file of more than `limit` bytes.
pub(crate) fn too_large(path: &Path, limit: u64) -> io::Error {
    let limit = match limit {
        0..0x400 => format!("{limit} bytes"),
        0x400..0x10_0000 => format!("{} KiB", limit >> 10),
        _ => format!("{} MiB", limit >> 20),
    };
    let text = format!("`{}` is over the limit of {limit}", path.display());
    io::Error::new(io::ErrorKind::InvalidData, text)
}

/// [`read_bytes`], as text.
pub(crate) fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    Ok(decode(&read_bytes(path, limit)?).into_owned())
}

/// A part of a merge conflict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Ours,
    Base,
    Theirs,
}

/// A file that is read with LF line ends, and written back with the line ends and the byte order
/// mark that it had. It is always written as UTF-8.
#[derive(Clone)]
pub(crate) struct TextFile {
    pub path: PathBuf,
    /// `None` if there is no such file.
    pub text: Option<String>,
    /// The code of an error about its contents.
    code: Code,
    has_bom: bool,
    has_crlf: bool,
    /// Of its bytes as they were read.
    digest: Option<Digest>,
}

/// New contents for a file that people edit, written beside it.
pub(crate) struct Replacement {
    pending: Pending,
    old: TextFile,
}

impl Replacement {
    /// Puts them in place, unless the file has changed since it was read.
    pub(crate) fn commit(self) -> Result<()> {
        self.old.check_unchanged()?;
        Ok(self.pending.commit()?)
    }
}

impl TextFile {
    pub(crate) fn read(path: &Path, code: Code) -> Result<Self> {
        match read_start(path, MAX_BYTES + 1) {
            Ok(bytes) => Self::from_bytes(path, &bytes, code),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self {
                path: path.to_owned(),
                text: None,
                code,
                has_bom: false,
                has_crlf: false,
                digest: None,
            }),
            Err(error) => Err(error.into()),
        }
    }

    /// Like [`TextFile::read`], but it is an error if a link leads into a folder that has gone. The
    /// file is then not known to be empty, and may have held rules or pins.
    pub(crate) fn read_unless_lost(path: &Path, code: Code) -> Result<Self> {
        let file = Self::read(path, code)?;
        if !file.exists()
            && let Some(nearest) = path.ancestors().find(|it| is_occupied(it))
            && nearest.is_symlink()
            && !nearest.exists()
            && (nearest != path || !links_into_a_folder(path))
        {
            let link = nearest.to_owned();
            return Err(TextError::DeadLink { code, link }.into());
        }
        Ok(file)
    }

    /// Like [`TextFile::read`], but the text keeps its line ends, and is written with those that
    /// it is given.
    pub(crate) fn read_verbatim(path: &Path, code: Code) -> Result<Self> {
        let mut file = Self::read(path, code)?;
        if file.has_crlf {
            file.text = Some(read_text(path, MAX_BYTES)?);
            file.has_crlf = false;
        }
        Ok(file)
    }

    /// Reads a file that the user has named. It must exist, and may be a pipe.
    pub(crate) fn read_named(path: &Path, code: Code) -> Result<Self> {
        let mut bytes = Vec::new();
        fs_err::File::open(path)?
            .take(MAX_BYTES + 1)
            .read_to_end(&mut bytes)?;
        Self::from_bytes(path, &bytes, code)
    }

    pub(crate) fn from_bytes(path: &Path, bytes: &[u8], code: Code) -> Result<Self> {
        let path = path.to_owned();
        if bytes.len() as u64 > MAX_BYTES {
            return Err(TextError::TooLarge {
                code,
                path,
                limit: MAX_BYTES,
            }
            .into());
        }
        let decoded = skillpkg_registry::text::decode(bytes);
        if decoded.has_errors {
            return Err(TextError::NotText { code, path }.into());
        }
        Ok(Self {
            path,
            text: Some(decoded.text.replace("\r\n", "\n")),
            code,
            has_bom: decoded.has_bom,
            has_crlf: decoded.text.contains("\r\n"),
            digest: Some(Digest::of(bytes)),
        })
    }

    pub(crate) fn exists(&self) -> bool {
        self.text.is_some()
    }

    /// Fails if someone has changed, made or deleted the file since it was read.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        let digest = match read_start(&self.path, MAX_BYTES + 1) {
            Ok(bytes) => Some(Digest::of(bytes)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        if digest != self.digest {
            return Err(ChangedMeanwhile(self.path.clone()).into());
        }
        Ok(())
    }

    /// The number of the first line that is a merge conflict marker.
    pub(crate) fn conflict_line(&self) -> Option<usize> {
        let is_marker = |line: &str| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>");
        let index = self.text.as_ref()?.lines().position(is_marker)?;
        Some(index + 1)
    }

    /// The file as one side of a merge has it.
    pub(crate) fn one_side(&self, wanted: Side) -> Self {
        let mut side = self.clone();
        let Some(text) = &self.text else { return side };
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

    /// Parses the text as TOML. An error names the file and line, and does not quote the line.
    pub(crate) fn toml<T: DeserializeOwned>(&self) -> Result<T> {
        let text = self.text.as_deref().unwrap_or_default();
        toml::from_str(text).map_err(|error| self.toml_error(&error))
    }

    /// Like [`TextFile::toml`], and gives the keys at the top too.
    pub(crate) fn toml_with_keys<T: DeserializeOwned>(&self) -> Result<(T, Vec<String>)> {
        let text = self.text.as_deref().unwrap_or_default();
        let table = DeTable::parse(text).map_err(|error| self.toml_error(&error))?;
        let mut keys = Vec::from_iter(table.get_ref().keys().map(|key| key.get_ref().to_string()));
        keys.sort();
        let value = T::deserialize(toml::de::Deserializer::from(table));
        Ok((value.map_err(|error| self.toml_error(&error))?, keys))
    }

    fn toml_error(&self, error: &toml::de::Error) -> Error {
        let text = self.text.as_deref().unwrap_or_default();
        let before = error.span().and_then(|span| text.get(..span.start));
        let line = before.unwrap_or_default().matches('\n').count() + 1;
        self.syntax_error(line, error.message().to_owned())
    }

    pub(super) fn syntax_error(&self, line: usize, reason: String) -> Error {
        let error = TextError::Syntax {
            code: self.code,
            path: self.path.clone(),
            line,
            reason,
        };
        error.into()
    }

    /// Replaces the file, unless it holds `text` or has changed since it was read.
    pub(crate) fn write(&self, text: &str) -> Result<()> {
        match self.prepare(text)? {
            Some(replacement) => replacement.commit(),
            None => Ok(()),
        }
    }

    /// Writes `text` beside the file, unless that is what it holds. A link is written through.
    pub(crate) fn prepare(&self, text: &str) -> Result<Option<Replacement>> {
        if self.text.as_deref() == Some(text) {
            return Ok(None);
        }
        let mut text = text.to_owned();
        if self.has_crlf {
            text = text.replace('\n', "\r\n");
        }
        if self.has_bom {
            text.insert(0, '\u{feff}');
        }
        // It could not be read again.
        if text.len() as u64 > MAX_BYTES {
            return Err(too_large(&self.path, MAX_BYTES).into());
        }
        Ok(Some(Replacement {
            pending: Pending::new(&real(&self.path), text.as_bytes(), true)?,
            old: self.clone(),
        }))
    }
}

/// Whether the folder of the link's target is there, so that the target can be written.
fn links_into_a_folder(link: &Path) -> bool {
    let (Some(folder), Ok(target)) = (link.parent(), link.read_link()) else {
        return false;
    };
    folder.join(target).parent().is_some_and(Path::is_dir)
}
