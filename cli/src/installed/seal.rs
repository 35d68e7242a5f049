//! Telling a venv or `node_modules` that was built here from one that came with a project.
//!
//! Any marker inside a project can be forged. So `setup` leaves a seal in what it builds: the time,
//! and a digest of that with a secret that is kept in the user's data folder.

use std::fs::Metadata;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use fs_err as fs;
use skillpkg_index_format::Digest;
use skillpkg_registry::{checkout, disk};

use super::{STORE_LOG, STORE_RECORD, STORES};
use crate::project::Scope;
use crate::system::copy::{is_folder, is_occupied};
use crate::system::paths::real;
use crate::system::platform::birth_time;
use crate::system::text::{read_bytes, read_text};
use crate::system::{Machine, platform};

const SEAL: &str = ".skillpkg-seal";
const SEAL_BYTES: u64 = 200;
const KEY_BYTES: usize = 32;
/// How long after writing a file an editor may still rename it or set its permissions.
const MOMENT: Duration = Duration::from_secs(2);
/// How long a setup may go on after its last line in the log.
const COPYING_TIME: Duration = Duration::from_secs(60);

/// Records that all that is in `folder` now was built here.
pub(crate) fn seal(machine: &Machine, folder: &Path) -> io::Result<()> {
    let key = create_key(machine)?;
    let path = folder.join(SEAL);
    disk::remove(&path)?;
    let mut file = fs::File::create_new(&path)?;
    // The file system's clock, which may be a server's, is the one that will be compared with.
    let time = file.metadata()?.modified()?;
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH);
    let nanos = since_epoch.unwrap_or_default().as_nanos() as u64;
    file.write_all(text_of(&key, nanos).as_bytes())?;
    file.file().set_modified(time)
}

fn text_of(key: &[u8], nanos: u64) -> String {
    let digest = Digest::of([&nanos.to_be_bytes(), key].concat());
    format!("{nanos} {digest}\n")
}

/// Whether the packages in `folder` may be run. Where that cannot be told, they may not.
///
/// | the folder has | it was built here if |
/// |---|---|
/// | a seal | the seal was made here, and no file in it that git tracks is newer |
/// | none, as from an older skillpkg or an agent | it was not unpacked from an archive, and all in it that git tracks was written during a `setup` |
pub(crate) fn is_built_here(machine: &Machine, folder: &Path) -> bool {
    let Ok(tracked) = checkout::tracked(&real(folder)) else {
        return false;
    };
    if !is_folder(folder) {
        return false;
    }
    let present = tracked.iter().filter_map(|it| it.symlink_metadata().ok());
    let Ok(times): io::Result<Vec<SystemTime>> = present.map(|file| file.modified()).collect()
    else {
        return false;
    };
    if is_occupied(&folder.join(SEAL)) {
        return sealed_at(machine, folder)
            .is_some_and(|sealed| times.iter().all(|it| *it <= sealed));
    }
    let has_all = |setup: &RangeInclusive<SystemTime>| times.iter().all(|it| setup.contains(it));
    has_only_local_files(folder)
        && (times.is_empty() || last_setups(machine, folder).iter().any(has_all))
}

/// When `setup` last ran for each skill of the user's and of the project around `folder`. An older
/// skillpkg did not keep `node_modules` out of git, so a team that commits its roots tracks them.
fn last_setups(machine: &Machine, folder: &Path) -> Vec<RangeInclusive<SystemTime>> {
    let mut scopes = vec![Scope::user(machine)];
    scopes.extend(Scope::project_around(folder));
    let mut setups = Vec::new();
    for scope in scopes {
        let stores = std::fs::read_dir(scope.private.join(STORES));
        for store in stores.into_iter().flatten().flatten() {
            setups.extend(last_setup(&real(&store.path())));
        }
    }
    setups
}

/// A setup starts a new log, and ends by saving its record.
fn last_setup(store: &Path) -> Option<RangeInclusive<SystemTime>> {
    let log = store.join(STORE_LOG).symlink_metadata().ok()?;
    let record = store.join(STORE_RECORD).symlink_metadata().ok()?;
    let is_untracked = checkout::tracked(store).is_ok_and(|files| files.is_empty());
    let (logged, end) = (log.modified().ok()?, record.modified().ok()?);
    let is_one_run = end.duration_since(logged).is_ok_and(|it| it < COPYING_TIME);
    if !(is_untracked && is_one_run && was_written_here(&log) && was_written_here(&record)) {
        return None;
    }
    Some(birth_time(&log).unwrap_or(logged)..=end)
}

/// The time in a folder's seal, if that was made here: with our key, or by another user at the very
/// moment when its file was created. No copy of it has that moment.
fn sealed_at(machine: &Machine, folder: &Path) -> Option<SystemTime> {
    let path = folder.join(SEAL);
    let text = read_text(&path, SEAL_BYTES).ok()?;
    let nanos = text.split(' ').next()?.parse().ok()?;
    let time = SystemTime::UNIX_EPOCH + Duration::from_nanos(nanos);
    let has_our_key = read_key(machine).is_some_and(|key| text == text_of(&key, nanos));
    let is_original = birth_time(&path.symlink_metadata().ok()?) == Some(time);
    (has_our_key || is_original).then_some(time)
}

/// Whether there are files at the folder's top, and all [`was_written_here`].
fn has_only_local_files(folder: &Path) -> bool {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let found = entries.filter_map(|entry| entry.metadata().ok());
    let files: Vec<Metadata> = found.filter(Metadata::is_file).collect();
    !files.is_empty() && files.iter().all(was_written_here)
}

/// A file from an archive has the archive's time, which is before the file was created or after it
/// last changed. Where the first is not known, the file must have changed last by being written.
/// Windows knows neither, so there no file counts.
pub(crate) fn was_written_here(file: &Metadata) -> bool {
    if !platform::HAS_CHANGE_TIME {
        return false;
    }
    let Ok(modified) = file.modified() else {
        return false;
    };
    let (changed, _) = platform::change_mark(file);
    let Ok(time_between) = changed.duration_since(modified) else {
        return false;
    };
    match birth_time(file) {
        Some(created) => created <= modified,
        None => time_between < MOMENT,
    }
}

fn key_path(machine: &Machine) -> PathBuf {
    machine.data_dir.join("seal.key")
}

fn read_key(machine: &Machine) -> Option<Vec<u8>> {
    let key = read_bytes(&key_path(machine), KEY_BYTES as u64).ok()?;
    (key.len() == KEY_BYTES).then_some(key)
}

/// The key, which is made if there is none. Of two processes that make one, the first wins.
fn create_key(machine: &Machine) -> io::Result<Vec<u8>> {
    if let Some(key) = read_key(machine) {
        return Ok(key);
    }
    let path = key_path(machine);
    let mut key = [0; KEY_BYTES];
    getrandom::fill(&mut key).map_err(io::Error::other)?;
    fs::create_dir_all(&machine.data_dir)?;
    let mut file = tempfile::NamedTempFile::with_prefix_in(".seal-", &machine.data_dir)?;
    file.write_all(&key)?;
    platform::sync_file(file.as_file())?;
    if let Err(error) = file.persist_noclobber(&path)
        && read_key(machine).is_none()
    {
        // What is there is damaged.
        error.file.persist(&path)?;
    }
    read_bytes(&path, KEY_BYTES as u64)
}
