//! How an installed folder differs from its receipt.
//!
//! Hashing every file on every run would be the main cost of an install with nothing to do. So a
//! folder that was found clean is remembered by a fingerprint of its files' sizes, inodes and
//! change times, which no program can set back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use fs_err as fs;
use skillpkg_index_format::{Digest, RECEIPT_FILE, SkillPath};
use skillpkg_registry::disk;

use crate::environments::is_our_node_modules;
use crate::installed::receipt::Receipt;
use crate::skill::leave_out::{self, Extra, IGNORE_FILES, Rules};
use crate::system::platform;
use crate::{Context, Result};
use crate::{some_of, system::text::read_start};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Status {
    pub edited: Vec<SkillPath>,
    /// Where each edited file is, since the disk may spell its accents another way.
    pub spellings: BTreeMap<SkillPath, PathBuf>,
    pub missing: Vec<SkillPath>,
    pub added: Vec<PathBuf>,
    /// What packing would leave out and may be the user's, such as `.env`. It is no modification.
    pub private: Vec<PathBuf>,
    /// What programs made, such as `node_modules`, and empty folders.
    pub generated: Vec<PathBuf>,
    /// Whether one of those is a `node_modules` that `setup` did not make.
    pub own_modules: bool,
    /// Files whose executable bit is not the release's.
    pub modes: Vec<SkillPath>,
    /// Changes when anything but a generated file does.
    pub fingerprint: String,
}

impl Status {
    pub(crate) fn is_modified(&self) -> bool {
        !(self.edited.is_empty() && self.missing.is_empty() && self.added.is_empty())
    }

    /// Whether deleting the folder would lose something that the user wrote.
    pub(crate) fn holds_work(&self) -> bool {
        !(self.edited.is_empty() && self.added.is_empty() && self.private.is_empty())
            || self.own_modules
    }

    pub(crate) fn summary(&self) -> String {
        let edited = self.edited.iter().map(|path| format!("{path} edited"));
        let missing = self.missing.iter().map(|path| format!("{path} missing"));
        some_of(
            edited
                .chain(missing)
                .chain(self.added.iter().map(|path| format!("{} added", path.display()))),
        )
    }

    /// Compares `folder` with its receipt. With no cache, every file is hashed.
    pub(crate) fn of(
        folder: &Path,
        receipt: &Receipt,
        cache: Option<&StatusCache>,
    ) -> Result<Self> {
        let started = SystemTime::now();
        let Walk { mut status, present, newest } = Walk::of(folder, receipt)?;
        if !cache.is_some_and(|cache| cache.known.contains(&status.fingerprint)) {
            for (path, file) in present {
                let (sha256, _) = Digest::of_copy(fs::File::open(folder.join(&file))?, io::sink())?;
                if sha256 != receipt.files[&path].sha256 {
                    status.spellings.insert(path.clone(), file);
                    status.edited.push(path);
                }
            }
            status.edited.sort();
        }
        // A file that changed within the clock's last tick could change again unseen.
        let coarse =
            newest.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|t| t.subsec_nanos() == 0);
        let settled = newest + Duration::from_millis(if coarse { 2000 } else { 25 }) < started;
        if let Some(cache) = cache.filter(|_| settled && !status.is_modified()) {
            cache
                .clean
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(status.fingerprint.clone());
        }
        Ok(status)
    }
}

/// What a folder's names and metadata tell, before any file is read.
pub(crate) struct Walk {
    pub status: Status,
    /// The receipt's files that are there, each with its spelling on disk.
    present: Vec<(SkillPath, PathBuf)>,
    newest: SystemTime,
}

impl Walk {
    pub(crate) fn of(folder: &Path, receipt: &Receipt) -> Result<Self> {
        let mut walk =
            Self { status: Status::default(), present: Vec::new(), newest: SystemTime::UNIX_EPOCH };
        let mut marks = vec![receipt.tree.to_string()];
        let mut mark = |path: &Path, file: &Metadata, newest: &mut SystemTime| {
            let (time, inode) = platform::change_mark(file);
            let nanos = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
            *newest = time.max(*newest);
            marks.push(format!("{} {} {nanos} {inode}", path.display(), file.len()));
        };
        let mut folders = vec![(PathBuf::new(), Rules::default(), false, false)];
        while let Some((inside, mut rules, private, foreign)) = folders.pop() {
            let here = folder.join(&inside);
            for name in IGNORE_FILES {
                // Only the release's own rules count, or an edit could hide added files.
                let record = key(&inside.join(name)).and_then(|path| receipt.files.get(&path));
                let bytes = record.and_then(|_| read_start(&here.join(name), 1 << 20).ok());
                if let Some(bytes) =
                    bytes.filter(|bytes| record.is_some_and(|r| r.sha256 == Digest::of(bytes)))
                {
                    rules.add(&here, name, &bytes);
                }
            }
            let children: Vec<_> = fs::read_dir(&here)?.collect::<io::Result<_>>()?;
            if children.is_empty() && !private && inside.parent().is_some() {
                walk.status.generated.push(inside.clone());
            }
            let names: Vec<_> = children.iter().map(fs::DirEntry::file_name).collect();

            for child in children {
                let (name, is_folder) = (child.file_name(), child.file_type()?.is_dir());
                let (path, status) = (inside.join(&name), &mut walk.status);
                // Where both spellings of an accent exist, only the receipt's own is the release's file.
                let is_twin = |known: &SkillPath| {
                    let exact = Path::new(known.as_str());
                    exact.file_name() != Some(&name)
                        && names.iter().any(|other| exact.file_name() == Some(other))
                };
                let known = key(&path).filter(|known| !private && !foreign && !is_twin(known));
                if let Some((known, record)) =
                    known.as_ref().and_then(|k| receipt.files.get_key_value(k))
                    && child.file_type()?.is_file()
                {
                    let file = child.metadata()?;
                    if platform::is_executable(&file).is_some_and(|bit| bit != record.executable) {
                        status.modes.push(known.clone());
                    }
                    mark(&path, &file, &mut walk.newest);
                    walk.present.push((known.clone(), path));
                    continue;
                }
                let holds_ours = |folder: &SkillPath| {
                    let prefix = format!("{folder}/");
                    let after =
                        (std::ops::Bound::Included(prefix.as_str()), std::ops::Bound::Unbounded);
                    let next = receipt.files.range::<str, _>(after).next();
                    next.is_some_and(|(next, _)| next.as_str().starts_with(&prefix))
                };
                let extra = match leave_out::by_name(&name.to_string_lossy(), is_folder) {
                    _ if is_folder && known.as_ref().is_some_and(holds_ours) => None,
                    _ if private => None,
                    None if is_folder && child.path().join("pyvenv.cfg").exists() => {
                        Some(Extra::Private)
                    }
                    None => rules.ignoring(&child.path(), is_folder).map(|_| Extra::Private),
                    by_name => by_name,
                };
                match extra {
                    _ if name == RECEIPT_FILE && inside.parent().is_none() => continue,
                    Some(Extra::Generated) => {
                        status.own_modules |=
                            name == "node_modules" && !is_our_node_modules(&child.path());
                        status.generated.push(path);
                        continue;
                    }
                    Some(Extra::Private) => status.private.push(path.clone()),
                    None if !is_folder && !private => status.added.push(path.clone()),
                    None => {}
                }
                match is_folder {
                    // A venv or a repository is too large to watch.
                    true if extra.is_some()
                        && (name == ".git" || child.path().join("pyvenv.cfg").exists()) => {}
                    true => folders.push((
                        path,
                        rules.clone(),
                        private || extra.is_some(),
                        known.is_none(),
                    )),
                    false => mark(&path, &child.metadata()?, &mut walk.newest),
                }
            }
        }
        let present: BTreeSet<&SkillPath> = walk.present.iter().map(|(path, _)| path).collect();
        walk.status.missing =
            receipt.files.keys().filter(|path| !present.contains(path)).cloned().collect();
        walk.status.added.sort();
        marks.sort();
        walk.status.fingerprint = Digest::of(marks.join("\n")).to_string();
        Ok(walk)
    }
}

/// How a receipt would spell a path on disk.
fn key(path: &Path) -> Option<SkillPath> {
    path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/").parse().ok()
}

/// The fingerprints of one scope's folders that are known to be clean.
pub(crate) struct StatusCache {
    path: PathBuf,
    known: BTreeSet<String>,
    clean: Mutex<BTreeSet<String>>,
}

impl StatusCache {
    pub(crate) fn load(context: &Context) -> Self {
        let path = context.machine.cache_dir.join("status").join(context.scope.id());
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        Self { path, known: text.lines().map(str::to_owned).collect(), clean: Mutex::default() }
    }

    /// A cache that cannot be written costs only time.
    pub(crate) fn save(self) {
        let clean = self.clean.into_inner().unwrap_or_else(PoisonError::into_inner);
        if clean != self.known {
            disk::replace(&self.path, Vec::from_iter(clean).join("\n").as_bytes()).ok();
        }
    }
}
