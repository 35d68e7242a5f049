//! Writing a marketplace into a folder, which may hold other things too.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillpkg_index_format::Name;

use super::{Contents, File, LIST_FILE, MarketplaceName, PLUGINS_FOLDER, Plugin, Select, list};
use crate::error::{ExportError, LibraryError, MarketplaceError};
use crate::{Exported, Registry, Result, disk, platform, text};

const RECORD_FILE: &str = ".skillpkg-marketplace.json";

/// What exports have written. Only those plugins' folders and entries are replaced or deleted.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// The name that the user has for the registry.
    registry: String,
    name: String,
    plugins: BTreeSet<Name>,
}

impl Record {
    /// Refuses a folder that has someone else's marketplace, or whose parts are links.
    fn read(folder: &Path) -> Result<Option<Self>> {
        for part in [PLUGINS_FOLDER, ".claude-plugin"] {
            if folder.join(part).is_symlink() {
                require_free(folder, part)?;
            }
        }
        let record = read_json(&folder.join(RECORD_FILE))?;
        if record.is_none() {
            require_free(folder, LIST_FILE)?;
        }
        Ok(record)
    }

    fn write(&self, folder: &Path) -> Result<()> {
        let bytes = serde_json::to_vec(self)?;
        Ok(disk::replace(&folder.join(RECORD_FILE), &bytes)?)
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = disk::read_if_present(path)? else {
        return Ok(None);
    };
    serde_json::from_str(&text::decode(&bytes).text).map_err(|error| {
        let (path, cause) = (path.to_owned(), LibraryError::new(&error));
        MarketplaceError::Damaged { path, cause }.into()
    })
}

/// The `title`, or else the name from the last export of this `registry`, or else the registry's.
fn choose_name(
    folder: &Path,
    old: Option<&Record>,
    registry: &str,
    title: Option<&str>,
) -> Result<MarketplaceName> {
    match (title, old) {
        (Some(title), _) => MarketplaceName::new(title),
        (None, None) => MarketplaceName::new(registry),
        (None, Some(old)) if old.registry == registry => MarketplaceName::new(&old.name),
        (None, Some(old)) => Err(MarketplaceError::OtherRegistry {
            folder: folder.to_owned(),
            registry: old.registry.clone(),
            name: old.name.clone(),
        }
        .into()),
    }
}

/// The `new` list, with what the user has added to the `old` one or changed at its top.
fn merge(old: Map<String, Value>, mut new: Value, ours: &BTreeSet<Name>) -> Value {
    let is_ours = |entry: &Value| ours.iter().any(|name| entry["name"] == name.as_str());
    for (key, value) in old {
        if key == "plugins" {
            if let (Value::Array(entries), Some(plugins)) = (value, new[key].as_array_mut()) {
                plugins.extend(entries.into_iter().filter(|entry| !is_ours(entry)));
            }
        } else if key != "name" {
            new[key] = value;
        }
    }
    new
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
    /// Writes the plugins that have changed since the last export to `folder`. `registry` is the
    /// user's name for this one. A plugin whose archives are not available stays as it is if its
    /// version does, and is otherwise left out.
    pub fn export_marketplace(
        &self,
        folder: &Path,
        registry: &str,
        title: Option<&str>,
        select: Select,
    ) -> Result<(Exported, Contents)> {
        let old = Record::read(folder)?;
        let old_list = read_json(&folder.join(LIST_FILE))?.unwrap_or_default();
        let name = &choose_name(folder, old.as_ref(), registry, title)?;
        let mut record = Record {
            registry: registry.to_owned(),
            name: name.0.clone(),
            ..old.unwrap_or_default()
        };
        self.require_git()?;
        self.refresh(&[])?;
        let (plugins, faults) = self.select_plugins(select)?;
        let wanted = names(&plugins);
        for new in wanted.difference(&record.plugins) {
            require_free(folder, &format!("{PLUGINS_FOLDER}/{new}"))?;
        }
        // An export that is interrupted can then be run again.
        record.plugins.extend(wanted);
        record.write(folder)?;

        let mut exported = Exported::default();
        let parent = folder.join(PLUGINS_FOLDER);
        let mut contents = self.each_plugin(name, &Vec::from_iter(&plugins), |plugin, files| {
            write_plugin(&parent.join(plugin.name()), &files, &mut exported)
        })?;
        let is_listed = |plugin: &&Plugin| {
            let skill = &plugin.release.name;
            if contents.failed.contains_key(skill) {
                let manifest = plugin.manifest(name);
                return is_written(&parent.join(plugin.name()).join(&manifest.path), &manifest);
            }
            !contents.unloadable.contains_key(skill)
        };
        let listed: Vec<&Plugin> = plugins.iter().filter(is_listed).collect();
        contents.failed.extend(faults);
        let list = merge(old_list, list(name, &listed), &record.plugins);
        let list = File::json(LIST_FILE, &list);
        if !is_written(&folder.join(&list.path), &list) {
            disk::replace(&folder.join(&list.path), &list.bytes)?;
            exported.written += 1;
        }
        let present = names(listed.iter().copied());
        for gone in record.plugins.difference(&present) {
            write_plugin(&parent.join(gone.as_str()), &[], &mut exported)?;
        }
        record.plugins = present;
        record.write(folder)?;
        exported.skills = listed.len();
        contents.plugins = listed.len();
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
