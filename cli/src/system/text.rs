//! The text files that people edit, and the names that they mistype.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use skillpkg_registry::disk::Pending;

use crate::system::machine::real;
use crate::{Code, Error, Result};

const MAX_BYTES: u64 = 16 << 20;

/// At most `limit` bytes of a regular file. A pipe or device is refused, because it might never end.
pub(crate) fn read_start(path: &Path, limit: u64) -> std::io::Result<Vec<u8>> {
    let found = fs_err::metadata(path)?;
    if !found.is_file() {
        return Err(std::io::Error::other(format!("`{}` is not a regular file", path.display())));
    }
    let mut bytes = Vec::with_capacity(found.len().min(limit) as usize + 1);
    fs_err::File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file read without its byte order mark and with LF line ends, and written back as it was.
#[derive(Clone)]
pub(crate) struct TextFile {
    pub path: PathBuf,
    /// `None` if there is no such file.
    pub text: Option<String>,
    mark: bool,
    crlf: bool,
}

impl TextFile {
    pub(crate) fn absent(path: &Path) -> Self {
        Self { path: path.to_owned(), text: None, mark: false, crlf: false }
    }

    pub(crate) fn read(path: &Path, code: Code) -> Result<Self> {
        let bytes = match read_start(path, MAX_BYTES + 1) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Ok(Self::absent(path));
            }
            other => other?,
        };
        let bad = |why: &str| Error::new(code, format!("{} {why}", path.display()));
        if bytes.len() as u64 > MAX_BYTES {
            return Err(bad("is over the limit of 16 MiB"));
        }
        let text = String::from_utf8(bytes)
            .map_err(|_| bad("is not UTF-8; it may be UTF-16").hint("save it as UTF-8"))?;
        let (mark, crlf) = (text.starts_with('\u{feff}'), text.contains("\r\n"));
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Ok(Self { path: path.to_owned(), text: Some(text), mark, crlf })
    }

    /// The number of the first line that is a merge-conflict mark.
    pub(crate) fn conflict_line(&self) -> Option<usize> {
        let marked = |line: &str| ["<<<<<<<", ">>>>>>>"].iter().any(|mark| line.starts_with(mark));
        self.text.as_ref()?.lines().position(marked).map(|index| index + 1)
    }

    /// Parses the text as TOML. An error names the file and line, and quotes nothing.
    pub(crate) fn toml<T: DeserializeOwned>(&self, code: Code) -> Result<T> {
        let text = self.text.as_deref().unwrap_or_default();
        toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Error::new(code, format!("{}:{line}: {}", self.path.display(), error.message()))
        })
    }

    /// Writes `text` beside the file, unless that is what it holds. A link is written through.
    pub(crate) fn prepare(&self, text: &str) -> Result<Option<Pending>> {
        if self.text.as_deref() == Some(text) {
            return Ok(None);
        }
        let text = if self.crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
        let text = if self.mark { format!("\u{feff}{text}") } else { text };
        Ok(Some(Pending::new(&real(&self.path), text.as_bytes(), true)?))
    }
}

/// Adds "did you mean" to an error, if any of `known` is close to `typed`.
pub(crate) fn suggest<S: AsRef<str>>(
    error: Error,
    typed: &str,
    known: impl IntoIterator<Item = S>,
) -> Error {
    let typed = typed.to_lowercase();
    let distance = |name: &str| match strsim::osa_distance(&typed, name) {
        near if near <= (typed.len() / 4).clamp(1, 3) => Some(near),
        _ => (typed.len() > 2 && name.contains(&typed)).then_some(4),
    };
    let close = |name: S| Some((distance(name.as_ref())?, name.as_ref().to_owned()));
    let mut close: Vec<_> = known.into_iter().filter_map(close).collect();
    close.sort();
    close.dedup();
    let names: Vec<_> = close.iter().take(3).map(|(_, name)| format!("`{name}`")).collect();
    match names.is_empty() {
        true => error,
        false => error.hint(format!("did you mean {}?", names.join(" or "))),
    }
}

/// The first few of `items`, and how many more there are.
pub fn some_of<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_at_checked(8) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
