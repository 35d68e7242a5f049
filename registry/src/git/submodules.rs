//! Reading a `.gitmodules` file.

use std::collections::BTreeMap;

/// The address of each submodule, by its folder. What git could not read names none.
pub fn submodule_addresses(gitmodules: &str) -> BTreeMap<String, String> {
    let mut addresses = BTreeMap::new();
    let Ok(file) = gix::config::File::try_from(gitmodules) else {
        return addresses;
    };
    for section in file.sections_by_name("submodule").into_iter().flatten() {
        if let (Some(path), Some(url)) = (section.value("path"), section.value("url")) {
            addresses.insert(path.to_string(), url.to_string());
        }
    }
    addresses
}
