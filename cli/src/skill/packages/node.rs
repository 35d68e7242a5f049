//! What goes into one `node_modules`.

use serde_json::{Map, Value, json};
use skillpkg_index_format::Digest;

use super::{Folder, PACKAGE_BYTES};
use crate::system::text::read_start;

/// The keys of a `package.json` whose packages are installed.
const DEPENDENCY_LISTS: [&str; 3] = ["dependencies", "optionalDependencies", "peerDependencies"];

/// The first of these that a folder has counts.
const LOCKFILES: [&str; 2] = ["npm-shrinkwrap.json", "package-lock.json"];

#[derive(Clone)]
pub(crate) struct NodeNeed {
    /// The folder of its `package.json`, in the skill.
    pub folder: &'static str,
    pub package: Value,
    /// The lockfile beside it.
    pub lock: Option<Value>,
    pub digest: String,
}

impl NodeNeed {
    /// A file that is not JSON is read as `null`. It is set up, and npm says what is wrong with it.
    pub(super) fn read(folder: &Folder) -> Option<Self> {
        let parse = |text: String| serde_json::from_str::<Value>(&text).unwrap_or_default();
        let package = parse(folder.read("package.json")?);
        let has_packages = DEPENDENCY_LISTS
            .iter()
            .any(|key| list(&package, key).is_some());
        if !has_packages && !package.is_null() {
            return None;
        }
        let lockfile = LOCKFILES.iter().find(|name| folder.has(name));
        let lock = lockfile.map(|name| folder.read(name).map(parse).unwrap_or_default());
        Some(Self {
            folder: folder.name,
            digest: digest(folder, &package, lock.clone().unwrap_or_default()),
            package,
            lock,
        })
    }

    /// The name and the range or address of each package.
    pub(crate) fn dependencies(&self) -> impl Iterator<Item = (&str, &str)> {
        let lists = DEPENDENCY_LISTS.map(|key| list(&self.package, key));
        let entries = lists.into_iter().flatten().flatten();
        entries.filter_map(|(name, spec)| Some((name.as_str(), spec.as_str()?)))
    }
}

/// The object under `key`, unless it is empty.
fn list<'a>(package: &'a Value, key: &str) -> Option<&'a Map<String, Value>> {
    let list = package.get(key)?.as_object();
    list.filter(|list| !list.is_empty())
}

fn digest(folder: &Folder, package: &Value, mut lock: Value) -> String {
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
        if let Some(path) = spec.as_str().and_then(|spec| spec.strip_prefix("file:"))
            && let Ok(bytes) = read_start(&folder.path(path), PACKAGE_BYTES)
        {
            tarballs.push(Digest::of(bytes));
        }
    }
    Digest::of(json!([lists, lock, tarballs]).to_string()).to_string()
}
