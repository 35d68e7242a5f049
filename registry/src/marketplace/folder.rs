//! Writing a marketplace into a folder, which may hold other things too.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::{Deserialize, Serialize};
use skillpkg_index_format::Name;

use super::{
    Contents, File, LIST_FILE, MarketplaceName, PLUGINS_FOLDER, Plugin, Select, list_file,
};
use crate::error::{ExportError, MarketplaceError};
use crate::{Exported, Registry, Result, disk, platform};

const RECORD_FILE: &str = ".skillpkg-marketplace.json";

/// The plugins that exports have written. Only their folders are replaced or deleted.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    plugins: BTreeSet<Name>,
}

impl Record {
    /// Refuses a folder that has someone else's marketplace.
    fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(RECORD_FILE);
        match disk::read_if_present(&path)? {
            Some(bytes) => serde_json::from_slice(&bytes)
                .map_err(|_| MarketplaceError::DamagedRecord { path }.into()),
            None => require_free(folder, LIST_FILE).map(|()| Self::default()),
        }
    }

    fn write(&self, folder: &Path) -> Result<()> {
        Ok(disk::replace(
            &folder.join(RECORD_FILE),
            &serde_json::to_vec(self)?,
        )?)
    }
}

fn require_free(folder: &Path, path: &str) -> Result<()> {
    if folder.join(path).symlink_metadata().is_ok() {
        let (folder, file) = (folder.to_owned(), path.to_owned());
        return Err(ExportError::Occupied { folder, file }.into());
    }
    Ok(())
}

fn names<'p>(plugins: impl IntoIterator<Item = &'p Plugin>) -> BTreeSet<Name> {
    let names = plugins.into_iter().map(|plugin| plugin.name().parse());
    names.flatten().collect()
}

impl Registry<'_> {
    /// Writes the plugins that have changed since the last export to `folder`.
    pub fn export_marketplace(
        &self,
        folder: &Path,
        name: &MarketplaceName,
        select: Select,
    ) -> Result<(Exported, Contents)> {
        let mut record = Record::read(folder)?;
        let plugins = select(&self.whole_index()?);
        let wanted = names(&plugins);
        for new in wanted.difference(&record.plugins) {
            require_free(folder, &format!("{PLUGINS_FOLDER}/{new}"))?;
        }
        // An export that is interrupted can then be run again.
        record.plugins.extend(wanted);
        record.write(folder)?;

        let mut exported = Exported::default();
        let mut contents = Contents::default();
        let mut listed = Vec::new();
        let parent = folder.join(PLUGINS_FOLDER);
        self.each_plugin(
            name,
            &Vec::from_iter(&plugins),
            &mut contents,
            |plugin, files| {
                listed.push(plugin);
                write_plugin(&parent.join(plugin.name()), &files, &mut exported)
            },
        )?;
        let list = list_file(name, &listed);
        if !is_written(&folder.join(&list.path), &list) {
            disk::replace(&folder.join(&list.path), &list.bytes)?;
            exported.written += 1;
        }
        let present = names(listed.iter().copied());
        for gone in record.plugins.difference(&present) {
            write_plugin(&parent.join(gone.as_str()), &[], &mut exported)?;
        }
        Record { plugins: present }.write(folder)?;
        (exported.skills, contents.plugins) = (listed.len(), listed.len());
        Ok((exported, contents))
    }
}

/// Makes `folder` hold exactly `files`. If anything in it differs, all of it is written again.
fn write_plugin(folder: &Path, files: &[File], exported: &mut Exported) -> Result<()> {
    let mut others = BTreeSet::new();
    find_files(folder, &mut others)?;
    for file in files {
        others.remove(&folder.join(&file.path));
    }
    let is_whole = files
        .iter()
        .all(|it| is_written(&folder.join(&it.path), it));
    if is_whole && others.is_empty() && !files.is_empty() {
        return Ok(());
    }
    disk::remove(folder)?;
    for file in files {
        let path = folder.join(&file.path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        platform::create(&path, file.executable)?.write_all(&file.bytes)?;
    }
    exported.written += files.len();
    exported.removed += others.len();
    Ok(())
}

fn is_written(path: &Path, file: &File) -> bool {
    let is_like_it = |found: std::fs::Metadata| {
        found.is_file()
            && found.len() == file.bytes.len() as u64
            && platform::is_executable(&found).is_none_or(|bit| bit == file.executable)
    };
    path.symlink_metadata().is_ok_and(is_like_it)
        && std::fs::read(path).is_ok_and(|bytes| bytes == file.bytes)
}

/// A link counts as a file, and is not followed.
fn find_files(path: &Path, found: &mut BTreeSet<PathBuf>) -> Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => {
            for entry in fs::read_dir(path)? {
                find_files(&entry?.path(), found)?;
            }
        }
        Ok(_) => drop(found.insert(path.to_owned())),
        Err(_) => {}
    }
    Ok(())
}
