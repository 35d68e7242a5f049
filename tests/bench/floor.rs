//! The least that a restore can do: hash and unzip each archive of one folder into another, on two
//! threads.

use std::error::Error;
use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Mutex;
use std::{fs, thread};

use skillpkg_index_format::Digest;

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let (from, to) = paths
        .next()
        .zip(paths.next())
        .ok_or("usage: floor ARCHIVES FOLDER")?;
    let archives = Mutex::new(fs::read_dir(from)?);
    let next = || archives.lock().ok()?.next();
    let work = || -> Result<(), Box<dyn Error + Send + Sync>> {
        while let Some(archive) = next() {
            let bytes = fs::read(archive?.path())?;
            zip::ZipArchive::new(Cursor::new(&bytes))?
                .extract(to.join(Digest::of(&bytes).short()))?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let other = scope.spawn(work);
        work().and(other.join().map_err(|_| "a thread panicked")?)
    })
}
