//! The least that a restore can do: check each archive of one folder, and unpack it into another
//! with a digest of each file. It uses two threads, and starts with the largest.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, thread};

use skillpkg_index_format::Digest;
use skillpkg_index_format::archive::Archive;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Result<()> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let (Some(from), Some(to)) = (paths.next(), paths.next()) else {
        return Err("usage: floor ARCHIVES FOLDER".into());
    };
    let mut archives = Vec::new();
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        archives.push((entry.metadata()?.len(), entry.path()));
    }
    archives.sort();
    let archives = Mutex::new(archives);
    let next = || archives.lock().ok()?.pop();
    let work = || -> Result<()> {
        while let Some((_, archive)) = next() {
            unpack(&fs::read(archive)?, &to)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let other = scope.spawn(work);
        work().and(other.join().map_err(|_| "a thread panicked")?)
    })
}

fn unpack(bytes: &[u8], to: &Path) -> Result<()> {
    let top = to.join(Digest::of(bytes).short());
    Archive::open(bytes)?.unpack(|path, _| {
        let path = top.join(path.as_str());
        fs::File::create(&path).or_else(|_| {
            fs::create_dir_all(path.parent().unwrap_or(&top))?;
            fs::File::create(&path)
        })
    })?;
    Ok(())
}
