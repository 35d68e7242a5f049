//! Undoing the line endings that git gives a checkout on one machine alone.
//!
//! Git for Windows writes CRLF by default, and commits LF. A skill must have the same bytes
//! whichever teammate packs it, so it gets those of a checkout on Linux.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use fs_err as fs;
use gix::attrs::StateRef;
use gix::filter::plumbing::eol::Stats;
use gix::index::Entry;
use gix::worktree::stack::state::{attributes, ignore};
use skillpkg_index_format::limits;

use super::tracked::{entry_of, top, unreadable};
use crate::Result;
use crate::platform::RealPath;

/// The bytes of the file at `path` with LF, if it has CRLF and git would commit it with LF.
pub fn with_committed_line_endings(path: &Path) -> Result<Option<Vec<u8>>> {
    if !is_text_with_crlf(path)? {
        return Ok(None);
    }
    let path = RealPath::of(path);
    // A worktree that is mounted without its repository is no checkout.
    let Some(top) = top(&path).filter(|top| gix::discover::is_git(&top.join(".git")).is_ok())
    else {
        return Ok(None);
    };
    let entry = entry_of(&path)?;
    let rule = rule_for(top, &path, entry.as_ref())?;
    if matches!((rule, &entry), (Rule::Keep, _) | (Rule::None, None)) {
        return Ok(None);
    }
    let mut bytes = fs::read(&*path)?;
    if rule == Rule::Auto && Stats::from_bytes(&bytes).is_binary() {
        return Ok(None);
    }
    let size_on_disk = bytes.len();
    remove_cr_before_lf(&mut bytes);
    if rule == Rule::None && !entry.is_some_and(|it| was_converted(&it, size_on_disk, &bytes)) {
        return Ok(None);
    }
    Ok(Some(bytes))
}

/// Whether it has CRLF, and no zero byte before that. One that no skill can hold is not read.
fn is_text_with_crlf(path: &Path) -> io::Result<bool> {
    let file = fs::File::open(path)?;
    if file.metadata()?.len() > limits::UNPACKED_BYTES {
        return Ok(false);
    }
    let mut file = BufReader::new(file);
    loop {
        let chunk = file.fill_buf()?;
        let Some(at) = memchr::memchr2(b'\r', 0, chunk) else {
            if chunk.is_empty() {
                return Ok(false);
            }
            let length = chunk.len();
            file.consume(length);
            continue;
        };
        if chunk[at] == 0 {
            return Ok(false);
        }
        file.consume(at + 1);
        if file.fill_buf()?.starts_with(b"\n") {
            return Ok(true);
        }
    }
}

fn remove_cr_before_lf(bytes: &mut Vec<u8>) {
    let mut kept = 0;
    for at in 0..bytes.len() {
        if !bytes[at..].starts_with(b"\r\n") {
            bytes[kept] = bytes[at];
            kept += 1;
        }
    }
    bytes.truncate(kept);
}

/// A checkout's settings are read once in a run.
fn rule_for(top: &Path, path: &Path, entry: Option<&Entry>) -> Result<Rule> {
    static CHECKOUTS: Mutex<BTreeMap<PathBuf, Result<Checkout>>> = Mutex::new(BTreeMap::new());
    let mut checkouts = CHECKOUTS.lock().unwrap_or_else(PoisonError::into_inner);
    let checkout = checkouts.entry(top.to_owned());
    let checkout = checkout.or_insert_with(|| Checkout::open(top).map_err(unreadable(top)));
    let checkout = checkout.as_mut().map_err(|error| error.clone())?;
    let inside = path.strip_prefix(top).unwrap_or(path);
    match checkout.rule_for(inside, entry).map_err(unreadable(top))? {
        Rule::Auto if entry.is_some_and(|entry| checkout.has_crlf(entry)) => Ok(Rule::Keep),
        rule => Ok(rule),
    }
}

/// What the attributes and the configuration say of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    /// `-text`; `eol=crlf`, which gives CRLF on every system; or git ignores the file.
    Keep,
    /// `text`, or `eol=lf`.
    Text,
    /// `text=auto`, or `core.autocrlf`: LF, unless it is binary or was committed with CRLF.
    Auto,
    None,
}

struct Checkout {
    repo: gix::Repository,
    attributes: gix::worktree::Stack,
    has_autocrlf: bool,
}

impl Checkout {
    /// Settings and objects are only read, so no program that the checkout names is run.
    fn open(top: &Path) -> Result<Self, gix::Error> {
        let mut options = gix::open::Options::default();
        // That is where Git for Windows turns `core.autocrlf` on.
        options.permissions.config.git_binary = true;
        let repo = gix::open_opts(top, options)?;
        let no_index = gix::index::State::new(repo.object_hash());
        let attributes = repo.attributes(
            &no_index,
            attributes::Source::WorktreeThenIdMapping,
            ignore::Source::WorktreeThenIdMappingIfNotSkipped,
            None,
        )?;
        let config = repo.config_snapshot();
        let has_autocrlf = config.boolean("core.autocrlf") == Some(true)
            || (config.string("core.autocrlf")).is_some_and(|it| it.eq_ignore_ascii_case(b"input"));
        Ok(Self {
            attributes: attributes.detach(),
            has_autocrlf,
            repo,
        })
    }

    fn rule_for(&mut self, inside: &Path, entry: Option<&Entry>) -> Result<Rule, gix::Error> {
        let names = ["text", "crlf", "eol"];
        let mut found = self.attributes.selected_attribute_matches(names);
        let file = self.attributes.at_path(inside, None, &self.repo.objects);
        let file = file.map_err(gix::Error::from_error)?;
        if entry.is_none() && file.is_excluded() {
            return Ok(Rule::Keep);
        }
        file.matching_attributes(&mut found);
        let mut states = found.iter_selected().map(|it| it.assignment.state);
        let [text, old_name, eol] = names.map(|_| states.next().unwrap_or(StateRef::Unspecified));
        let text = if text.is_unspecified() {
            old_name
        } else {
            text
        };
        let is = |state: StateRef, value: &str| state.as_bstr().is_some_and(|it| it == value);
        Ok(if text.is_unset() || is(eol, "crlf") {
            Rule::Keep
        } else if is(text, "auto") {
            Rule::Auto
        } else if text.is_set() || is(eol, "lf") {
            Rule::Text
        } else if self.has_autocrlf {
            Rule::Auto
        } else {
            Rule::None
        })
    }

    /// As with git, a file whose object cannot be read has none.
    fn has_crlf(&self, entry: &Entry) -> bool {
        self.repo.find_blob(entry.id).is_ok_and(|blob| {
            let stats = Stats::from_bytes(&blob.data);
            stats.crlf > 0 && !stats.is_binary()
        })
    }
}

/// Whether a git whose settings we cannot see, such as an editor's own, took this very file for the
/// one with LF.
fn was_converted(entry: &Entry, size_on_disk: usize, with_lf: &[u8]) -> bool {
    let id = gix::objs::compute_hash(entry.id.kind(), gix::objs::Kind::Blob, with_lf);
    entry.stat.size as usize == size_on_disk && id.is_ok_and(|id| id == entry.id)
}
