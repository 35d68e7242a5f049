//! Undoing the line endings that git gives a checkout on one machine alone.
//!
//! Git for Windows writes CRLF by default, and commits LF. A skill must have the same bytes
//! whichever teammate packs it, so it gets those of a checkout on Linux.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use gix::attrs::StateRef;
use gix::bstr::ByteSlice;
use gix::filter::plumbing::eol::Stats;
use gix::index::Entry;
use gix::worktree::stack::state::attributes::Source;

use super::tracked::{entry_of, top, unreadable};
use crate::Result;
use crate::platform::RealPath;

/// `bytes`, which are those of the file at `path`, with LF where git would commit that.
pub fn with_committed_line_endings(path: &Path, bytes: Vec<u8>) -> Result<Vec<u8>> {
    if !bytes.contains_str("\r\n") {
        return Ok(bytes);
    }
    let path = RealPath::of(path);
    let Some(top) = top(&path) else {
        return Ok(bytes);
    };
    let entry = entry_of(&path)?;
    let with_lf = bytes.replace("\r\n", "\n");

    static CHECKOUTS: Mutex<BTreeMap<PathBuf, Result<Checkout>>> = Mutex::new(BTreeMap::new());
    let mut checkouts = CHECKOUTS.lock().unwrap_or_else(PoisonError::into_inner);
    let checkout = checkouts.entry(top.to_owned());
    let checkout = checkout.or_insert_with(|| Checkout::open(top).map_err(unreadable(top)));
    let checkout = checkout.as_mut().map_err(|error| error.clone())?;

    let inside = path.strip_prefix(top).unwrap_or(&path);
    let is_converted = match checkout.rule_for(inside).map_err(unreadable(top))? {
        Rule::Keep => false,
        Rule::Text => true,
        Rule::Auto => {
            !Stats::from_bytes(&bytes).is_binary()
                && !entry.is_some_and(|entry| checkout.has_crlf(&entry))
        }
        Rule::None => entry.is_some_and(|entry| was_converted(&entry, &bytes, &with_lf)),
    };
    Ok(if is_converted { with_lf } else { bytes })
}

/// What the attributes and the configuration say of a file.
enum Rule {
    /// `-text`, or `eol=crlf`, which gives CRLF on every system.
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
        let attributes = repo.attributes_only(&no_index, Source::WorktreeThenIdMapping)?;
        let config = repo.config_snapshot();
        let has_autocrlf = config.boolean("core.autocrlf") == Some(true)
            || (config.string("core.autocrlf")).is_some_and(|it| it.eq_ignore_ascii_case(b"input"));
        Ok(Self {
            attributes: attributes.detach(),
            has_autocrlf,
            repo,
        })
    }

    fn rule_for(&mut self, inside: &Path) -> Result<Rule, gix::Error> {
        let mut found = self.attributes.selected_attribute_matches(["text", "eol"]);
        let file = self.attributes.at_path(inside, None, &self.repo.objects);
        file.map_err(gix::Error::from_error)?
            .matching_attributes(&mut found);
        let mut states = found.iter_selected().map(|it| it.assignment.state);
        let mut next = || states.next().unwrap_or(StateRef::Unspecified);
        let (text, eol) = (next(), next());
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
fn was_converted(entry: &Entry, bytes: &[u8], with_lf: &[u8]) -> bool {
    let id = gix::objs::compute_hash(entry.id.kind(), gix::objs::Kind::Blob, with_lf);
    entry.stat.size as usize == bytes.len() && id.is_ok_and(|id| id == entry.id)
}
