//! What goes into one `node_modules`.

use serde_json::{Map, Value, json};
use skillpkg_index_format::Digest;

use super::{Fault, Folder, NodePackage, digest_of_file};
use crate::system::paths::is_same_drive;

/// The keys of a `package.json` whose packages are installed.
const DEPENDENCY_LISTS: [&str; 3] = ["dependencies", "optionalDependencies", "peerDependencies"];

/// The first of these that a folder has counts.
pub(super) const LOCKFILES: [&str; 2] = ["npm-shrinkwrap.json", "package-lock.json"];

/// npm cannot install from these.
const FOREIGN_LOCKFILES: [&str; 4] = ["yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"];

/// Who chose the packages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ChosenBy {
    Author,
    /// The manifest has changed `package`, so the author's lockfile is only a preference.
    Manifest,
    PackageLock,
}

#[derive(Clone)]
pub(crate) struct NodeNeed {
    /// The folder of its `package.json`, in the skill.
    pub folder: String,
    pub package: Value,
    /// The lockfile beside it.
    pub lock: Option<Value>,
    /// Another package manager's lockfile, where there is none of npm's.
    pub foreign_lock: Option<&'static str>,
    pub chosen_by: ChosenBy,
    pub digest: String,
    /// Why its files could not be read, in which case nothing is known of its packages.
    pub(super) fault: Option<Fault>,
}

impl NodeNeed {
    /// A file that is not JSON is read as `null`. It is set up, and npm says what is wrong with it.
    ///
    /// The `added` packages go into the `node_modules` at the skill's top. One further down would
    /// hide them, so there they replace what it has of their names.
    pub(super) fn read(folder: &Folder, added: &[NodePackage]) -> Option<Self> {
        Self::parse(folder, added).unwrap_or_else(|fault| {
            Some(Self {
                folder: folder.name.to_owned(),
                package: Value::Null,
                lock: None,
                foreign_lock: None,
                chosen_by: ChosenBy::Author,
                digest: Digest::of(fault.to_string()).to_string(),
                fault: Some(fault),
            })
        })
    }

    fn parse(folder: &Folder, added: &[NodePackage]) -> Result<Option<Self>, Fault> {
        let parse = |text: String| serde_json::from_str::<Value>(&text).unwrap_or_default();
        let mut package = folder.read("package.json")?.map_or(json!({}), parse);
        let mut chosen_by = ChosenBy::Author;
        if let Value::Object(package) = &mut package {
            for added in added {
                if remove_dependency(package, &added.name) || folder.name.is_empty() {
                    add_dependency(package, added);
                    chosen_by = ChosenBy::Manifest;
                }
            }
        }
        let has_packages = DEPENDENCY_LISTS
            .iter()
            .any(|key| list(&package, key).is_some());
        if !has_packages && !package.is_null() {
            return Ok(None);
        }
        let lock = folder.read_first(&LOCKFILES)?.map(|(_, text)| parse(text));
        let mut foreign_lock = None;
        if lock.is_none() {
            foreign_lock = FOREIGN_LOCKFILES.into_iter().find(|name| folder.has(name));
        }
        Ok(Some(Self {
            folder: folder.name.to_owned(),
            digest: digest(folder, &package, lock.clone().unwrap_or_default())?,
            package,
            lock,
            foreign_lock,
            chosen_by,
            fault: None,
        }))
    }

    /// Fails if one of its files could not be read.
    pub(crate) fn check(&self) -> Result<(), Fault> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    /// A `package.json` that has only what decides which packages are installed.
    pub(crate) fn bare_package(&self) -> Map<String, Value> {
        let keys = DEPENDENCY_LISTS
            .iter()
            .chain(&["peerDependenciesMeta", "overrides"]);
        let entry = |key: &&str| Some(((*key).to_owned(), self.package.get(key)?.clone()));
        keys.filter_map(entry).collect()
    }

    /// The name and the range or address of each package.
    pub(crate) fn dependencies(&self) -> impl Iterator<Item = (&str, &str)> {
        let lists = DEPENDENCY_LISTS.map(|key| list(&self.package, key));
        let entries = lists.into_iter().flatten().flatten();
        entries.filter_map(|(name, spec)| Some((name.as_str(), spec.as_str()?)))
    }
}

/// Whether any list had it.
fn remove_dependency(package: &mut Map<String, Value>, name: &str) -> bool {
    let mut had_it = false;
    for key in DEPENDENCY_LISTS
        .iter()
        .chain(&["devDependencies", "overrides"])
    {
        if let Some(Value::Object(list)) = package.get_mut(*key) {
            had_it |= list.shift_remove(name).is_some();
        }
    }
    had_it
}

pub(crate) fn add_dependency(package: &mut Map<String, Value>, added: &NodePackage) {
    let list = package.entry("dependencies").or_insert(json!({}));
    if !list.is_object() {
        *list = json!({});
    }
    list[&added.name] = added.range().into();
}

/// The object under `key`, unless it is empty.
fn list<'a>(package: &'a Value, key: &str) -> Option<&'a Map<String, Value>> {
    let list = package.get(key)?.as_object();
    list.filter(|list| !list.is_empty())
}

fn digest(folder: &Folder, package: &Value, mut lock: Value) -> Result<String, Fault> {
    let keys = DEPENDENCY_LISTS.iter().chain(&["overrides"]);
    let lists: Vec<_> = keys.map(|key| list(package, key)).collect();
    // The skill's own version is twice in the lockfile, and is no reason to build again.
    for pointer in ["", "/packages/"] {
        if let Some(Value::Object(own)) = lock.pointer_mut(pointer) {
            own.shift_remove("version");
        }
    }
    let mut tarballs = Vec::new();
    for spec in lists.iter().flatten().flat_map(|list| list.values()) {
        if let Some(path) = spec.as_str().and_then(|spec| spec.strip_prefix("file:")) {
            let file = folder.path(path);
            if is_same_drive(&file, folder.skill) {
                tarballs.extend(digest_of_file(&file)?);
            }
        }
    }
    Ok(Digest::of(json!([lists, lock, tarballs]).to_string()).to_string())
}
