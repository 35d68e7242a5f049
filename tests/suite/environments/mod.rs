//! What several commands do about a skill's packages, with the real uv, pip and npm.

mod added;
mod carried;
mod declared;
mod indexes;
mod infer;
mod locks;

use std::collections::BTreeMap;

use crate::support::*;

const SHOW: &str = "import alpha\nprint('alpha', alpha.VERSION)\n";

/// Gives the entry of `x`, which is the manifest's last, these keys.
fn add_keys(user: &User, keys: &str) {
    let manifest = user.read("skillpkg.toml");
    let (start, _entry) = manifest.split_once("\nx = ").unwrap();
    let entry = format!("x = {{ version = \"^1.0.0\", {keys} }}");
    user.write("skillpkg.toml", format!("{start}\n{entry}\n"));
}

/// All that a team commits.
fn shared_files(user: &User) -> BTreeMap<String, Vec<u8>> {
    let mut files = contents(user.path("skillpkg-locks"));
    for name in ["skillpkg.toml", "skillpkg.lock"] {
        files.insert(name.to_owned(), user.read(name).into_bytes());
    }
    files
}
